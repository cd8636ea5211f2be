"""Measures secsort beside the best alternative for each case, and checks their outputs equal."""

import argparse
import statistics
import sys

import report
import serial
from cache import Data, install_peers
from cases import CASES, GROUPS, UNRECORDED_GROUPS, Case
from contest import Contest, ContestError
from results import Figures, Results, describe_machine, lead, spell_ratio, spell_time

SERIAL_GROUPS = ("race", "reduce")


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
        help="cases or groups; by default those that the manual shows."
        " After the word serial, their serial shares instead",
    )
    parser.add_argument("--rows", type=int, nargs="+", help="these sizes, not each case's own")
    parser.add_argument("--full", action="store_true", help="only each case's full size")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--runs", type=int, default=3, help="take the best of so many")
    parser.add_argument("--prepare", action="store_true", help="only make the inputs")
    parser.add_argument(
        "--record",
        action="store_true",
        help="keep the figures and put them in the manual; without names, replace them all",
    )
    parser.add_argument(
        "--resume", action="store_true", help="as --record, but only what has no figure yet"
    )
    parser.add_argument("--report", action="store_true", help="only put kept figures in the manual")
    arguments = parser.parse_args()
    arguments.record |= arguments.resume
    arguments.serial = arguments.names[:1] == ["serial"]
    if arguments.serial:
        arguments.names, arguments.full = arguments.names[1:] or SERIAL_GROUPS, True
    for name in arguments.names:
        if name not in GROUPS and name not in CASES:
            parser.error(f"no case or group is named {name}; --help lists them")
    if min([arguments.runs, *(arguments.rows or [])]) < 1:
        parser.error("--rows and --runs are at least 1")
    return arguments


def chosen(arguments: argparse.Namespace) -> list[tuple[Case, int]]:
    names = arguments.names or [name for name in GROUPS if name not in UNRECORDED_GROUPS]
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


def measure(arguments: argparse.Namespace, results: Results) -> bool:
    """Whether every case ran and gave equal outputs."""
    contest, failed, race_leads = Contest(arguments.runs), [], []
    for case, rows in chosen(arguments):
        if arguments.resume and results.at(case, rows):
            continue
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


def measure_serial_shares(arguments: argparse.Namespace, results: Results) -> None:
    shown = [case for group in SERIAL_GROUPS for case in GROUPS[group]]
    for case, rows in chosen(arguments):
        is_kept = arguments.record and case in shown and rows not in case.small_sizes
        if not (is_kept or arguments.serial):
            continue
        if arguments.resume and case.name in results.serial_shares:
            continue
        ours = case.field(Data(rows, arguments.seed))[0]
        share = serial.measure(case.name, ours, arguments.runs)
        if is_kept:
            results.serial_shares[case.name] = share
            results.save()


def results_to_add_to(arguments: argparse.Namespace) -> Results:
    """A whole recording starts empty, so that no figure of older code stays behind."""
    results = Results.load() if arguments.names or arguments.resume else Results()
    if arguments.record:
        results.machine = describe_machine()
    return results


def main() -> int:
    arguments, succeeded = parse_arguments(), True
    if not arguments.report:
        install_peers()
        if arguments.prepare:
            for case, rows in chosen(arguments):
                case.field(Data(rows, arguments.seed))
        else:
            results = results_to_add_to(arguments)
            succeeded = arguments.serial or measure(arguments, results)
            measure_serial_shares(arguments, results)
    if arguments.record or arguments.report:
        report.write(Results.load())
    return 0 if succeeded else 1


if __name__ == "__main__":
    sys.exit(main())
