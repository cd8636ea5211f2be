"""Runs the same jobs on each platform that runs on x86-64 Linux, and fails unless all give the same
bytes. With --time, it prints each one's time for the main job instead. See mk/release.mk."""

import argparse
import hashlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
BUILD = PROJECT / "build"
QEMU: list[str | Path] = ["qemu-aarch64", "-L", BUILD / "aarch64-libc"]

# Each takes the arguments OPTIONS -i INPUT -o OUTPUT. The first is the plain build.
COMMANDS: dict[str, list[str | Path]] = {
    "Linux, built with make": [PROJECT / "bin/secsort"],
    "Linux, from the release": [BUILD / "linux-x86_64/bin/secsort"],
    "musl": [BUILD / "musl-x86_64/bin/secsort"],
    "the code for macOS, run on Linux": [BUILD / "posix/bin/secsort"],
    "Windows, under Wine": [PROJECT / "mk/wine", BUILD / "windows-x86_64/bin/secsort.exe"],
    "WebAssembly, in Node": ["node", PROJECT / "tests/platforms/in_wasm.js"],
}
EMULATED = {
    "Linux on aarch64": [*QEMU, BUILD / "linux-aarch64/bin/secsort"],
    "musl on aarch64": [*QEMU, BUILD / "musl-aarch64/bin/secsort"],
}

# A shape of tests/bench/gen.c, and options.
MAIN_JOB = ("ints", "collate=auto")
REALS_JOB = ("g1", "key=id1, value=(sum(v3), avg(v3 * 0.1 + v1), stddev(v3), median(v3))")
JOBS = [
    MAIN_JOB,
    ("ints", "memory=2MB"),
    ("text", "desc, limit=3"),
    ("offsets", "format=json"),
    REALS_JOB,
]


def generate(folder: Path, shape: str, rows: int) -> str:
    name = f"{shape}-{rows}"
    with (folder / name).open("wb") as file:
        subprocess.run([BUILD / "bench/gen", shape, str(rows), "1"], stdout=file, check=True)
    return name


def run(command: list[str | Path], folder: Path, source: str, options: str) -> tuple[str, float]:
    """The digest of the job's output, and the seconds that it took."""
    started = time.perf_counter()
    subprocess.run([*command, options, "-i", source, "-o", "out"], cwd=folder, check=True)
    seconds = time.perf_counter() - started
    output = (folder / "out").read_bytes()
    (folder / "out").unlink()
    if not output:
        sys.exit(f"{command} wrote nothing")
    return hashlib.sha256(output).hexdigest(), seconds


def require_same(digests: dict[str, str], job: str) -> None:
    if len(set(digests.values())) > 1:
        sys.exit("\n".join([f"FAIL {job}", *(f"{y[:16]} {x}" for x, y in digests.items())]))
    print(f"ok   {job}: the same bytes on {len(digests)} platforms")


def compare_bytes(folder: Path, rows: int) -> None:
    for shape, options in JOBS:
        commands = COMMANDS | EMULATED
        if (shape, options) == REALS_JOB:
            # A REAL has as many digits as SQLite gives it, and these two use the system's SQLite.
            del commands["Linux, built with make"], commands["the code for macOS, run on Linux"]
        source = generate(folder, shape, rows)
        digests = {name: run(x, folder, source, options)[0] for name, x in commands.items()}
        require_same(digests, f"{shape} with {options}")


def compare_times(folder: Path, rows: int, runs: int) -> None:
    """They take turns. A job of 10 rows tells how long starting takes, which is left out."""
    shape, options = MAIN_JOB
    small, large = generate(folder, shape, 10), generate(folder, shape, rows)
    starts: dict[str, list[float]] = {name: [] for name in COMMANDS}
    times: dict[str, list[float]] = {name: [] for name in COMMANDS}
    digests = {}
    for _ in range(runs):
        for name, command in COMMANDS.items():
            starts[name].append(run(command, folder, small, options)[1])
            digests[name], seconds = run(command, folder, large, options)
            times[name].append(seconds)
    require_same(digests, f"the main job on {rows:,} rows")
    best = {name: min(times[name]) - min(starts[name]) for name in COMMANDS}
    linux = next(iter(best.values()))
    print("| Platform | Seconds | Time over Linux's |\n|---|---|---|")
    for name, seconds in best.items():
        print(f"| {name} | {seconds:.2f} | {seconds / linux:.2f}x |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--time", action="store_true")
    parser.add_argument("--rows", type=int, help="10,000,000 to time, and 300,000 to compare")
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.time:
            compare_times(Path(scratch), arguments.rows or 10_000_000, arguments.runs)
        else:
            compare_bytes(Path(scratch), arguments.rows or 300_000)


if __name__ == "__main__":
    main()
