"""The recorded figures in results.json, and the ratios and spellings that all reports share."""

import json
import os
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from cache import CHDB, DUCKDB, PYTHON, SOURCES, SQLITE3
from cases import CASES, Case
from contest import OURS, Figure, is_rival

PATH = SOURCES / "results.json"

Figures = dict[str, Figure]  # by contender


def best_rival(figures: Figures) -> str | None:
    rivals = [name for name in figures if is_rival(name)]
    return min(rivals, key=figures.__getitem__) if rivals else None


def lead(figures: Figures, of: str = OURS) -> float | None:
    """How many times faster one contender is than the best rival."""
    rival = best_rival(figures)
    return figures[rival].seconds / figures[of].seconds if rival and of in figures else None


def spell_time(seconds: float) -> str:
    if seconds < 9.95e-6:
        return f"{seconds * 1e6:.1f} µs"
    if seconds < 0.9995e-3:
        return f"{seconds * 1e6:.0f} µs"
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def spell_ratio(ratio: float | None) -> str:
    if ratio is None:
        return ""
    return f"{ratio:.{2 if ratio < 1 else 1 if ratio < 100 else 0}f}x"


def describe_machine() -> str:
    def version(*command: str | Path) -> str:
        found = re.search(r"\d+\.\d+(\.\d+)?", subprocess.check_output(command, text=True))
        return found[0] if found else "unknown"

    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    gigabytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    ask_clickhouse = "require(process.argv[1]).query('SELECT version()', 'TSV')"
    return (
        f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else os.uname().machine}"
        f" with {gigabytes:.0f} GB, SQLite {version(SQLITE3, '-version')},"
        f" DuckDB {version(DUCKDB, '-version')},"
        f" ClickHouse {version('node', '-p', ask_clickhouse, CHDB)} and"
        f" Polars {version(PYTHON, '-c', 'import polars; print(polars.__version__)')}"
    )


@dataclass
class Results:
    machine: str = ""
    measured: dict[tuple[str, int], Figures] = field(default_factory=dict)  # by case and rows
    serial_shares: dict[str, float] = field(default_factory=dict)  # by case

    @staticmethod
    def load() -> "Results":
        if not PATH.exists():
            return Results()
        stored = json.loads(PATH.read_text())
        measured = {
            (name, rows): {who: Figure(*figure) for who, figure in figures.items()}
            for name, rows, figures in stored["measured"]
            if name in CASES
        }
        return Results(stored["machine"], measured, stored.get("serial_shares", {}))

    def save(self) -> None:
        lines = ",\n".join(
            json.dumps([*key, {who: [float(f"{s:.4g}"), mb] for who, (s, mb) in figures.items()}])
            for key, figures in sorted(self.measured.items())
        )
        shares = json.dumps({name: round(share, 4) for name, share in self.serial_shares.items()})
        PATH.write_text(
            f'{{"machine": {json.dumps(self.machine)},\n"serial_shares": {shares},\n'
            f'"measured": [\n{lines}\n]}}\n'
        )

    def add(self, case: Case, rows: int, figures: Figures) -> None:
        """A case has one full size, so a run at another replaces it."""
        if rows not in case.small_sizes:
            self.measured.pop((case.name, self.full_size(case)), None)
        self.measured[case.name, rows] = figures

    def full_size(self, case: Case) -> int:
        sizes = (rows for name, rows in self.measured if name == case.name)
        return max((rows for rows in sizes if rows not in case.small_sizes), default=case.rows)

    def at(self, case: Case, rows: int | None = None) -> Figures:
        return self.measured.get((case.name, self.full_size(case) if rows is None else rows), {})
