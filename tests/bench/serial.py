"""The share of a job's CPU time that only one thread can do, from the accounts of serial.c.

Serial work is a pipeline's claims and in-order stages, work under a lock, and all that the caller
does outside the stages. Writes are shown apart: any thread may make one, but most file systems
copy into one file for one thread at a time. Time spent waiting counts for nothing.
"""

import subprocess
import tempfile
from collections import defaultdict

from cache import HOME, PROJECT
from contest import Contender, execute, load

PROBE = "build/bench/serial/secsort"
SERIAL_KINDS = ("ordered", "locked", "caller")
LEAST_SHARE_SHOWN = 0.002

Accounts = dict[tuple[str, str], float]  # seconds, by kind of work and function


def function_names(addresses: list[str]) -> list[str]:
    command = ["addr2line", "-f", "-e", f"{PROJECT / PROBE}.so", *addresses]
    return subprocess.check_output(command, text=True).splitlines()[::2]


def run_probe(contender: Contender) -> Accounts:
    command = tuple(load(PROBE) if x == load("secsort") else x for x in contender.command)
    with tempfile.TemporaryDirectory(dir=HOME, prefix="run-") as folder:
        printed, _ = execute(command, folder)
    labels = [label for label in printed if label.startswith("cpu:")]
    names = function_names([label.split(":")[2] for label in labels])
    accounts: Accounts = defaultdict(float)
    for label, name in zip(labels, names, strict=True):
        kind = label.split(":")[1]
        if kind != "waiting":
            accounts[kind, name] += float(printed[label])
    return accounts


def seconds_in(accounts: Accounts, *kinds: str) -> float:
    return sum(seconds for (kind, _), seconds in accounts.items() if kind in kinds)


def measure(name: str, contender: Contender, runs: int) -> float:
    """Prints where the serial work is, and returns its share."""
    accounts = min((run_probe(contender) for _ in range(runs)), key=lambda x: sum(x.values()))
    total = sum(accounts.values())
    serial, writing = seconds_in(accounts, *SERIAL_KINDS), seconds_in(accounts, "writing")
    parts = [
        f"{function} ({kind}) {seconds / total:.1%}"
        for (kind, function), seconds in sorted(accounts.items(), key=lambda x: -x[1])
        if kind in SERIAL_KINDS and seconds >= LEAST_SHARE_SHOWN * total
    ]
    print(
        f"{name:14} {total * 1000:5.0f} ms  serial {serial / total:5.1%}"
        f"  writes {writing / total:5.1%}  {', '.join(parts)}",
        flush=True,
    )
    return serial / total
