"""Runs the contenders of one case in turn, and checks that they all give the same bytes.

A contender is a process that times its own work, so that no start-up counts. It prints
`seconds S`, and either prints `digest D` or leaves its output in a file named 0. It runs in an
empty folder beside the inputs, and names them by `beside`.
"""

import os
import subprocess
import tempfile
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from cache import DUCKDB, HOME, PROJECT, SQLITE3

OURS = "secsort"
BOUND = "SQLite's bound"
IN_MEMORY = "secsort in memory"
AS_TSV = "secsort as TSV"
ON_INTEGERS = "secsort on integers"
ON_WORDS = "secsort without NOCASE"

SLOW_SECONDS = 5  # whatever takes longer runs once
FAR_BEHIND = 1.4  # and so does a rival this many times slower than the best rival
LIKE_SIZE = 1.1  # our compressed file may be this many times the size of the best rival's


class Output(Enum):
    PRINTED_DIGEST = 1
    FILE = 2
    UNCHECKED = 3  # for a bound, which does only part of the job
    GZIP_FILE = 4


@dataclass(frozen=True)
class Contender:
    name: str
    command: tuple[str | Path, ...]
    source: Path | None  # the input, to be in the page cache before the clock starts
    repeats: int  # how often the command does the job
    output: Output = Output.FILE
    # For a file whose order and last digits may differ: its counts of keys and of numbers.
    totals_of: tuple[int, int] | None = None


class Figure(NamedTuple):
    seconds: float
    megabytes: int  # peak resident size of the whole process


class Sample(NamedTuple):
    figure: Figure
    digest: str | None
    compressed_size: int


class ContestError(Exception):
    pass


def is_rival(name: str) -> bool:
    return name not in (OURS, BOUND, IN_MEMORY, AS_TSV, ON_INTEGERS, ON_WORDS)


def beside(source: Path) -> str:
    """A name for an input that needs no quoting in any peer's language."""
    return f"../{source.name}"


def repeats_for(rows: int, most: int = 10) -> int:
    return max(1, min(100_000 // max(rows, 1), most))


def sql_text(text: str | Path) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def load(extension: str) -> str:
    return f"SELECT load_extension({sql_text(PROJECT / extension)})"


def shell(*script: str, database: str = ":memory:") -> tuple[str | Path, ...]:
    """The newest sqlite3 shell with the functions of stopwatch.c."""
    return (SQLITE3, "-batch", "-bail", "-list", database, load("build/bench/stopwatch"), *script)


def execute(command: tuple[str | Path, ...], folder: str) -> tuple[dict[str, str], int]:
    """The last value printed under each label, and the peak megabytes."""
    process = subprocess.Popen(
        command, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True
    )
    assert process.stdout
    with process.stdout as lines:
        printed = {label: value for label, _, value in (x.strip().partition(" ") for x in lines)}
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise ContestError(f"{Path(command[0]).name} ended with status {process.returncode}")
    return printed, usage.ru_maxrss // 1024


def weighted_totals(key_count: int, number_count: int) -> tuple[str | Path, ...]:
    """A command whose digest of file 0 has each column's total, with a weight for each key."""
    keys = {f"k{i}": "VARCHAR" for i in range(key_count)}
    numbers = {f"n{i}": "DOUBLE" for i in range(number_count)}
    weight = f"(hash({', '.join(keys)}) % 1000 + 1)"
    totals = ", ".join(
        f"printf('%.8e', fsum({name} * {weight}) FILTER (isfinite({name})))" for name in numbers
    )
    rows = f"read_csv('0', delim='\t', header=false, auto_detect=false, columns={keys | numbers})"
    return (
        DUCKDB,
        "-list",
        "-c",
        f"SELECT concat_ws(' ', 'digest', count(*), {totals}) FROM {rows}",
    )


def run_once(contender: Contender) -> Sample:
    with tempfile.TemporaryDirectory(dir=HOME, prefix="run-") as folder:
        printed, megabytes = execute(contender.command, folder)
        compressed_size = 0
        if contender.output is Output.GZIP_FILE:
            compressed = Path(folder, "0").rename(Path(folder, "0.gz"))
            compressed_size = compressed.stat().st_size
            subprocess.run(["gzip", "-d", compressed], check=True)
        if contender.totals_of:
            printed |= execute(weighted_totals(*contender.totals_of), folder)[0]
        elif contender.output in (Output.FILE, Output.GZIP_FILE):
            printed |= execute(shell("SELECT file_digest('0')"), folder)[0]
    digest = None if contender.output is Output.UNCHECKED else printed["digest"]
    figure = Figure(float(printed["seconds"]) / contender.repeats, megabytes)
    return Sample(figure, digest, compressed_size)


class Contest:
    """Keeps every sample, so that a baseline which several cases share is measured once."""

    def __init__(self, runs: int) -> None:
        self.runs = runs
        self.samples: dict[Contender, list[Sample]] = {}

    def best(self, contender: Contender) -> Figure:
        return min(sample.figure for sample in self.samples[contender])

    def wants_run(self, contender: Contender, field: list[Contender]) -> bool:
        done = len(self.samples.get(contender, []))
        if done == 0 or done >= self.runs:
            return done == 0
        seconds = self.best(contender).seconds
        if is_rival(contender.name):
            rivals = [other for other in field if is_rival(other.name) and other in self.samples]
            if seconds > FAR_BEHIND * min(self.best(rival).seconds for rival in rivals):
                return False
        return seconds < SLOW_SECONDS

    def check_sizes(self, field: list[Contender]) -> None:
        """Compressing less is no way to win."""
        if field[0].output is not Output.GZIP_FILE:
            return
        rival = min((other for other in field if is_rival(other.name)), key=self.best)
        ours, theirs = (self.samples[x][0].compressed_size for x in (field[0], rival))
        if ours > LIKE_SIZE * theirs + 64:
            raise ContestError(f"the file has {ours:,} bytes, and {rival.name}'s {theirs:,}")

    def measure(self, field: list[Contender]) -> dict[str, Figure]:
        for source in {contender.source for contender in field if contender.source}:
            subprocess.run(["cat", source], stdout=subprocess.DEVNULL, check=True)
        for _ in range(self.runs):
            for contender in field:
                if self.wants_run(contender, field):
                    sample = run_once(contender)
                    self.samples.setdefault(contender, []).append(sample)
        digests = {(c.name, s.digest) for c in field for s in self.samples[c] if s.digest}
        if len({digest for _, digest in digests}) > 1:
            raise ContestError(f"the outputs differ: {sorted(digests)}")
        self.check_sizes(field)
        return {contender.name: self.best(contender) for contender in field}
