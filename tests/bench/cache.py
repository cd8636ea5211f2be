"""The peers, inputs and databases, each made once and kept in $SECSORT_BENCH."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

SOURCES = Path(__file__).resolve().parent
PROJECT = SOURCES.parent.parent
HOME = Path(os.environ.get("SECSORT_BENCH", Path.home() / ".cache/secsort-bench")).resolve()
GEN = PROJECT / "build/bench/gen"
SQLITE3 = HOME / "sqlite/bin/sqlite3"
DUCKDB = HOME / "peers/bin/duckdb"
PYTHON = HOME / "peers/bin/python"
CHDB = HOME / "node_modules/chdb"

# The shell's fastest import: it splits lines without looking for quotes.
IMPORT_MODE = [".mode ascii", r'.separator "\t" "\n"']


# The shapes that are CSV with a header, and a letter for each column's type: see peers.py.
NAMED_SHAPES = {
    "g1": dict(
        zip(["id1", "id2", "id3", "id4", "id5", "id6", "v1", "v2", "v3"], "sssiiiiif", strict=True)
    ),
    "calls": {"phone": "i", "up": "i", "down": "i"},
}
SQL_TYPES = {"s": "TEXT", "i": "INTEGER", "f": "REAL"}


def install_peers() -> None:
    if not shutil.which("npm"):
        sys.exit("the benchmark needs npm, for ClickHouse")
    HOME.mkdir(parents=True, exist_ok=True)
    environments = {
        "peers": ["duckdb-cli>=1.5", "polars>=1.44", "python=3.12"],
        "sqlite": ["sqlite>=3.53"],
    }
    for name, packages in environments.items():
        subprocess.run([PROJECT / "mk/conda-env", HOME / name, *packages], check=True)
    if not CHDB.exists():
        subprocess.run(["npm", "install", "--silent", "--prefix", HOME, "chdb@3"], check=True)


def kept(name: str, make: Callable[[Path], object]) -> Path:
    """The file of that name, which `make` writes if it is missing."""
    path = HOME / name
    if not path.exists():
        draft = HOME / f"{name}.{os.getpid()}.draft"
        try:
            make(draft)
            draft.rename(path)
        finally:
            draft.unlink(missing_ok=True)
    return path


def kept_output(name: str, *command: str | Path) -> Path:
    def make(draft: Path) -> None:
        with draft.open("wb") as file:
            subprocess.run(command, stdout=file, check=True)

    return kept(name, make)


@dataclass(frozen=True)
class Data:
    """The inputs of one size and seed. gen.c defines the shapes."""

    rows: int
    seed: int

    def name(self, shape: str, extension: str) -> str:
        return f"{shape}-{self.rows}-{self.seed}.{extension}"

    def file(self, shape: str, extension: str = "tsv") -> Path:
        name = self.name(shape, extension)
        if extension.endswith(".gz"):
            return kept_output(name, "gzip", "-c", self.file(shape, extension.removesuffix(".gz")))
        return kept_output(name, GEN, shape, str(self.rows), str(self.seed))

    def database(self, shape: str) -> Path:
        """The shape as table t, with columns k and v unless it has names. The one that comes in
        key order has an index on k."""
        value_type = {"versions": "TEXT", "names": "TEXT", "decimals": "REAL"}.get(shape, "INTEGER")

        def filling() -> list[str]:
            if shape not in NAMED_SHAPES:
                create = f"CREATE TABLE t(k TEXT, v {value_type})"
                return [create, *IMPORT_MODE, f".import {self.file(shape).name} t"]
            columns = ", ".join(f"{name} {SQL_TYPES[x]}" for name, x in NAMED_SHAPES[shape].items())
            path = self.file(shape, "csv")
            return [f"CREATE TABLE t({columns})", f".import --csv --skip 1 {path.name} t"]

        def make(draft: Path) -> None:
            script = [
                "PRAGMA journal_mode = OFF",
                *filling(),
                "CREATE INDEX by_key ON t(k)" if shape == "clustered" else "",
            ]
            subprocess.run(
                [SQLITE3, "-bail", draft, *script], cwd=HOME, stdout=subprocess.DEVNULL, check=True
            )

        return kept(self.name(shape, "db"), make)
