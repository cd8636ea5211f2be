"""Writes the recorded figures into the manual, between `<!-- NAME -->` and `<!-- /NAME -->`."""

import re
import statistics
import textwrap
from collections.abc import Iterable
from pathlib import Path

import chart
from cache import PROJECT
from cases import BUDGET_MB, CASES, GROUPS, MILLION, SMALL_SIZES, Case
from contest import BOUND, IN_MEMORY, OURS
from results import Figures, Results, best_rival, lead, spell_ratio, spell_time

COMPARED = [case for case in CASES.values() if case.small_sizes]


def table(heads: list[str], rows: Iterable[list[str]]) -> str:
    return "\n".join("| " + " | ".join(row) + " |" for row in [heads, ["---"] * len(heads), *rows])


def bullets(items: Iterable[str]) -> str:
    return "\n".join(textwrap.fill(f"- {item}", 100, subsequent_indent="  ") for item in items)


def spell_rows(rows: int) -> str:
    return f"{rows / MILLION:g} million" if rows >= MILLION else f"{rows:,}"


def label(case: Case) -> str:
    return f"{case.title} (`{case.name}`)"


def time_and_memory(figures: Figures, name: str) -> str:
    if name not in figures:
        return ""
    return f"{spell_time(figures[name].seconds)}, {figures[name].megabytes:,} MB"


def time_and_lead(figures: Figures) -> str:
    if not figures:
        return ""
    return f"{spell_time(figures[OURS].seconds)}, **{spell_ratio(lead(figures))}**"


def measured(results: Results, cases: list[Case]) -> list[tuple[Case, Figures]]:
    return [(case, results.at(case)) for case in cases if results.at(case)]


def race_table(results: Results) -> str:
    names = list(chart.COLOURS)
    rows = (
        [label(case), *(time_and_memory(figures, x) for x in names), spell_ratio(lead(figures))]
        for case, figures in measured(results, GROUPS["race"])
    )
    return table(["Job", *names, "Lead"], rows)


def feature_table(results: Results) -> str:
    def row(case: Case, figures: Figures) -> list[str]:
        rival, rows = best_rival(figures) or OURS, results.full_size(case)
        size = "" if rows == 10 * MILLION else f" at {spell_rows(rows)} rows"
        return [
            label(case),
            f"`{case.through}`",
            *(time_and_lead(results.at(case, small)) for small in SMALL_SIZES),
            time_and_lead(figures) + size,
            f"{rival}, {spell_time(figures[rival].seconds)}",
            f"{case.aim:g}x" if case.aim else "",
            spell_ratio(lead(figures, of=BOUND)),
        ]

    sizes = [f"{spell_rows(rows)} rows" for rows in (*SMALL_SIZES, 10 * MILLION)]
    heads = ["Case", "Through", *sizes, "Best alternative at full size", "Aim", "Bound"]
    return table(heads, (row(*entry) for entry in measured(results, COMPARED)))


def application_table(results: Results) -> str:
    def row(case: Case, figures: Figures) -> list[str]:
        ours, plain = figures[OURS].seconds, figures[best_rival(figures) or OURS].seconds
        most = f"{1 / case.aim:g}x" if case.aim else ""
        return [label(case), spell_time(ours), spell_time(plain), spell_ratio(ours / plain), most]

    heads = ["Question", "secsort", "Plain SQL", "Time over plain SQL's", "Aim, at most"]
    return table(heads, (row(*entry) for entry in measured(results, GROUPS["application"])))


def spill_table(results: Results) -> str:
    def row(case: Case, figures: Figures) -> list[str]:
        seconds, rows = figures[OURS].seconds, results.full_size(case)
        cells = [label(case), spell_rows(rows), time_and_memory(figures, OURS)]
        for name in others:
            ratio = f" ({spell_ratio(figures[name].seconds / seconds)})" if name in figures else ""
            cells.append(time_and_memory(figures, name) + ratio)
        smaller = CASES[case.name.removeprefix("spill-")]
        if not results.at(smaller):
            return [*cells, ""]
        each_row = results.at(smaller)[OURS].seconds / results.full_size(smaller)
        return [*cells, spell_ratio(figures[IN_MEMORY].seconds / rows / each_row)]

    others = [IN_MEMORY, "ClickHouse", "sort and datamash"]
    heads = ["Input", "Rows", f"secsort at {BUDGET_MB}MB", *others, "Growth"]
    return table(heads, (row(*entry) for entry in measured(results, GROUPS["spill"])))


def shortfalls(results: Results) -> str:
    losses, misses = [], []
    for case in CASES.values():
        for rows in (*case.small_sizes, results.full_size(case)):
            figures = results.at(case, rows)
            ratio = lead(figures)
            if ratio is not None and ratio < 1:
                against = f"{spell_ratio(ratio)} against {best_rival(figures)}"
                losses.append(f"`{case.name}` at {spell_rows(rows)} rows ({against})")
        ratio = lead(results.at(case))
        if ratio and case.aim and 1 <= ratio < case.aim:
            misses.append(f"`{case.name}` ({ratio:.2f}x of {case.aim:g}x)")
    return bullets(
        [
            f"Slower than the alternative: {', '.join(losses) or 'no case measured'}.",
            f"Faster, but short of the aim: {', '.join(misses) or 'no case measured'}.",
        ]
    )


def headlines(results: Results) -> str:
    lines = []
    for group, jobs in (("race", "Lists"), ("reduce", "Filters and totals")):
        if leads := [lead(figures) or 1 for _, figures in measured(results, GROUPS[group])]:
            mean = spell_ratio(statistics.geometric_mean(leads))
            least, most = spell_ratio(min(leads)), spell_ratio(max(leads))
            lines.append(
                f"{jobs}, file to file: **{mean} the fastest of DuckDB, ClickHouse and Polars** in"
                f" geometric mean, from {least} to {most} by job."
            )
    if figures := results.at(CASES["table"]):
        lines.append(f"On a table, **{spell_ratio(lead(figures))} `group_concat(v ORDER BY v)`**.")
    if figures := results.at(CASES["spill-ints"]):
        lines.append(
            f"{spell_rows(results.full_size(CASES['spill-ints']))} rows in"
            f" {spell_time(figures[OURS].seconds)} with `memory={BUDGET_MB}MB`,"
            f" at a peak of {figures[OURS].megabytes} MB."
        )
    return bullets(lines)


def setting(results: Results) -> str:
    words = f"Measured on {results.machine}."
    if figures := results.at(CASES["load"]):
        words += f" Loading the extension takes {spell_time(figures[OURS].seconds)}."
    return textwrap.fill(words, 100)


def fill(page: Path, blocks: dict[str, str]) -> None:
    def block(found: re.Match[str]) -> str:
        return f"<!-- {found[1]} -->\n{blocks[found[1]]}\n<!-- /{found[1]} -->"

    marked = rf"(?s)<!-- ({'|'.join(blocks)}) -->.*?<!-- /\1 -->"
    page.write_text(re.sub(marked, block, page.read_text()))


def write(results: Results) -> None:
    makers = (
        race_table,
        feature_table,
        application_table,
        spill_table,
        shortfalls,
        headlines,
        setting,
    )
    blocks = {make.__name__: make(results) for make in makers}
    for page in ("README.md", "docs/performance.md"):
        fill(PROJECT / page, blocks)
    if race := measured(results, GROUPS["race"]):
        rows = spell_rows(results.full_size(race[0][0]))
        heading = f"{rows} rows, TSV file to TSV file: time, and the lead over the fastest peer"
        jobs = {case.title: figures for case, figures in race}
        (PROJECT / "docs/race.svg").write_text(chart.draw(heading, jobs))
