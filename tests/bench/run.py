"""Measures secsort beside the best alternative for each case, and checks their outputs equal."""

import argparse
import statistics
import sys

import report
import serial
from cache import Data, install_peers
from cases import CASES, GROUPS, Case
from contest import Contest, ContestError
from results import Figures, Results, describe_machine, lead, spell_ratio, spell_time


def parse_arguments() -> argparse.Namespace:
    listing = (f"  {group}: {' '.join(x.name for x in cases)}" for group, cases in GROUPS.items())
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="groups and their cases:\n" + "\n".join(listing),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "names",
        nargs="*",
        help="cases or groups; all by default. After the word serial, their serial shares instead",
    )
    parser.add_argument("--rows", type=int, nargs="+", help="these sizes, not each case's own")
    parser.add_argument("--full", action="store_true", help="only each case's full size")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--runs", type=int, default=3, help="take the best of so many")
    parser.add_argument("--prepare", action="store_true", help="only make the inputs")
    parser.add_argument("--record", action="store_true", help="keep the figures, and then --report")
    parser.add_argument("--report", action="store_true", help="only put kept figures in the manual")
    arguments = parser.parse_args()
    arguments.serial = arguments.names[:1] == ["serial"]
    if arguments.serial:
        arguments.names, arguments.full = arguments.names[1:] or ["race", "reduce"], True
    for name in arguments.names:
        if name not in GROUPS and name not in CASES:
            parser.error(f"no case or group is named {name}; --help lists them")
    if min([arguments.runs, *(arguments.rows or [])]) < 1:
        parser.error("--rows and --runs are at least 1")
    return arguments


def chosen(arguments: argparse.Namespace) -> list[tuple[Case, int]]:
    names = arguments.names or GROUPS
    cases = [case for name in names for case in GROUPS.get(name) or [CASES[name]]]
    return [
        (case, rows)
        for case in cases
        for rows in arguments.rows or (*(() if arguments.full else case.small_sizes), case.rows)
    ]


def show(case: Case, rows: int, figures: Figures) -> None:
    ratio = lead(figures)
    short = ratio and case.aim and rows == case.rows and ratio < case.aim
    verdict = spell_ratio(ratio) + (f" <{case.aim:.2g}" if short else "")
    times = (f"{who} {spell_time(s)} {mb} MB" for who, (s, mb) in figures.items())
    print(f"{case.name:14} {rows:11,} {verdict:>9}  {' | '.join(times)}", flush=True)


def measure(arguments: argparse.Namespace) -> bool:
    """Whether every case ran and gave equal outputs."""
    contest, results, failed = Contest(arguments.runs), Results.load(), []
    race_leads = []
    if arguments.record:
        results.machine = describe_machine()
    for case, rows in chosen(arguments):
        try:
            figures = contest.measure(case.field(Data(rows, arguments.seed)))
        except ContestError as error:
            print(f"{case.name:14} {rows:11,} FAILED: {error}", flush=True)
            failed.append(case.name)
            continue
        show(case, rows, figures)
        if case in GROUPS["race"] and rows not in case.small_sizes:
            race_leads.append(lead(figures) or 1)
        if arguments.record:
            results.add(case, rows, figures)
            results.save()
    if len(race_leads) > 1:
        print("race, geometric mean:", spell_ratio(statistics.geometric_mean(race_leads)))
    if failed:
        print("failed:", *dict.fromkeys(failed))
    return not failed


def main() -> int:
    arguments, succeeded = parse_arguments(), True
    if not arguments.report:
        install_peers()
        if arguments.prepare:
            for case, rows in chosen(arguments):
                case.field(Data(rows, arguments.seed))
        elif arguments.serial:
            for case, rows in chosen(arguments):
                serial.show(case.name, case.field(Data(rows, arguments.seed))[0], arguments.runs)
        else:
            succeeded = measure(arguments)
    if arguments.record or arguments.report:
        report.write(Results.load())
    return 0 if succeeded else 1


if __name__ == "__main__":
    sys.exit(main())
