"""Writes the recorded figures into the manual, between `<!-- NAME -->` and `<!-- /NAME -->`."""

import re
import statistics
import textwrap
from collections.abc import Iterable
from pathlib import Path

import chart
from cache import PROJECT
from cases import BUDGET_MB, CASES, GROUPS, MILLION, Case
from contest import IN_MEMORY, OURS
from results import Figures, Results, best_rival, lead, spell_ratio, spell_time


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


def measured(results: Results, *groups: str) -> list[tuple[Case, Figures]]:
    cases = (case for group in groups for case in GROUPS[group])
    return [(case, results.at(case)) for case in cases if results.at(case)]


def race_table(results: Results, group: str) -> str:
    def row(case: Case, figures: Figures) -> list[str]:
        rows = results.full_size(case)
        size = "" if rows == 10 * MILLION else f", {spell_rows(rows)} rows"
        cells = (time_and_memory(figures, name) for name in chart.COLOURS)
        return [label(case) + size, *cells, spell_ratio(lead(figures))]

    heads = ["Job", *chart.COLOURS, "Lead"]
    return table(heads, (row(*entry) for entry in measured(results, group)))


def rival_table(results: Results, entries: Iterable[tuple[Case, int]]) -> str:
    """secsort beside the fastest alternative, for each case and size that has one."""
    rows = []
    for case, size in entries:
        figures = results.at(case, size)
        if rival := best_rival(figures):
            ours, theirs = (spell_time(figures[name].seconds) for name in (OURS, rival))
            cells = [f"`{case.through}`", spell_rows(size), ours, f"{rival}, {theirs}"]
            rows.append([label(case), *cells, spell_ratio(lead(figures))])
    return table(["Job", "Through", "Rows", "secsort", "Fastest alternative", "Lead"], rows)


def full_size_table(results: Results, *groups: str) -> str:
    cases = (case for case, _ in measured(results, *groups))
    return rival_table(results, ((case, results.full_size(case)) for case in cases))


def small_table(results: Results) -> str:
    entries = ((case, size) for case in CASES.values() for size in case.small_sizes)
    return rival_table(results, entries)


def application_table(results: Results) -> str:
    def row(case: Case, figures: Figures) -> list[str]:
        names = (OURS, best_rival(figures) or OURS)
        return [label(case), *(spell_time(figures[name].seconds) for name in names)]

    heads = ["Question", "secsort", "Plain SQL"]
    return table(heads, (row(*entry) for entry in measured(results, "application")))


def spill_table(results: Results) -> str:
    columns = {
        OURS: f"secsort at {BUDGET_MB}MB",
        IN_MEMORY: IN_MEMORY,
        "ClickHouse": f"ClickHouse, spilling at {BUDGET_MB} MB",
    }
    rows = (
        [label(case), spell_rows(results.full_size(case))]
        + [time_and_memory(figures, name) for name in columns]
        for case, figures in measured(results, "spill")
    )
    return table(["Job", "Rows", *columns.values()], rows)


def serial_shares(results: Results) -> str:
    shares = results.serial_shares
    if not shares:
        return "`make bench BENCH=serial` measures that share."
    worst = max(shares, key=shares.__getitem__)
    return textwrap.fill(
        f"Over the jobs of the first two tables, that share is"
        f" {statistics.median(shares.values()):.1%} at the median, and at most"
        f" {shares[worst]:.1%} (`{worst}`). `make bench BENCH=serial` shows it for each.",
        100,
    )


def headlines(results: Results) -> str:
    lines = []
    for group, jobs in (("race", "Lists"), ("reduce", "Filters and totals")):
        if leads := [lead(figures) or 1 for _, figures in measured(results, group)]:
            mean = spell_ratio(statistics.geometric_mean(leads))
            least, most = spell_ratio(min(leads)), spell_ratio(max(leads))
            lines.append(
                f"{jobs}, file to file: **{mean} as fast** as the best of DuckDB, ClickHouse and"
                f" Polars (geometric mean; from {least} to {most})."
            )
    if figures := results.at(CASES["table"]):
        ratio = spell_ratio(lead(figures))
        lines.append(f"Lists from a table: **{ratio} as fast** as `group_concat(v ORDER BY v)`.")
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
    blocks = {
        "headlines": headlines(results),
        "setting": setting(results),
        "lists": race_table(results, "race"),
        "totals": race_table(results, "reduce"),
        "files": full_size_table(results, "shapes", "files"),
        "tables": full_size_table(results, "sql", "reduce-table"),
        "small": small_table(results),
        "application": application_table(results),
        "spill": spill_table(results),
        "serial": serial_shares(results),
    }
    for page in ("README.md", "docs/performance.md"):
        fill(PROJECT / page, blocks)
    if race := measured(results, "race"):
        rows = spell_rows(results.full_size(race[0][0]))
        heading = f"{rows} rows, TSV file to TSV file: time, and the lead over the fastest peer"
        jobs = {case.title: figures for case, figures in race}
        (PROJECT / "docs/race.svg").write_text(chart.draw(heading, jobs))
