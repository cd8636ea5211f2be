"""Contenders that run inside the sqlite3 shell: secsort's SQL, plain SQL, and SQLite's bounds."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from cache import IMPORT_MODE, Data
from contest import BOUND, OURS, Contender, Output, beside, load, repeats_for, shell, sql_text

LAP = "SELECT lap()"
GROUP_CONCAT = "SELECT k, group_concat(v ORDER BY v) FROM t GROUP BY k"
SCAN = "SELECT count(k), count(v) FROM t"

# Plain SQL at its best: SQLite's sorter may use every core.
SET_UP = (load("secsort"), f"PRAGMA threads = {len(os.sched_getaffinity(0))}")


def query(name: str, sql: str, data: Data, shape: str, set_up: tuple[str, ...] = ()) -> Contender:
    """Prepares `sql` over table t and fetches its rows."""
    path, repeats = data.database(shape), repeats_for(data.rows, most=2000)
    timed = [LAP, f"SELECT drain({sql_text(sql)}, {repeats})", LAP]
    command = shell(*SET_UP, *set_up, "BEGIN", *timed, database=beside(path))
    output = Output.UNCHECKED if name == BOUND else Output.PRINTED_DIGEST
    return Contender(name, command, path, repeats, output)


@dataclass(frozen=True)
class Queries:
    """Two spellings of one result, and the part of the work that is SQLite's in either."""

    ours: str
    plain: str = GROUP_CONCAT
    bound: str = SCAN
    shape: str = "ints"
    plain_name: str = "group_concat"
    set_up: tuple[str, ...] = ()

    def __call__(self, data: Data) -> list[Contender]:
        return [
            query(OURS, self.ours, data, self.shape, self.set_up),
            query(self.plain_name, self.plain, data, self.shape, self.set_up),
            query(BOUND, self.bound, data, self.shape),
        ]


def script(
    name: str, steps: Callable[[int], list[str]], data: Data, source: Path, check: str = ""
) -> Contender:
    """Times shell commands. `steps(i)` leaves its output in file i, unless `check` selects it."""
    repeats = repeats_for(data.rows)
    timed = [step for i in range(repeats) for step in steps(i)]
    after = [f"SELECT drain({sql_text(check)}, 1)"] if check else []
    database = beside(source) if source.suffix == ".db" else ":memory:"
    command = shell(*SET_UP, LAP, *timed, ".mode list", LAP, *after, database=database)
    output = Output.PRINTED_DIGEST if check else Output.FILE
    return Contender(name, command, source, repeats, Output.UNCHECKED if name == BOUND else output)


def printing(sql: str, file: int) -> list[str]:
    return [".mode list", r'.separator "\t" "\n"', f".once {file}", sql]


def importing(path: Path) -> list[str]:
    create = ["DROP TABLE IF EXISTS t", "CREATE TABLE t(k TEXT, v INTEGER)"]
    return [*create, *IMPORT_MODE, f".import {beside(path)} t"]


def import_and_group(data: Data) -> Contender:
    path = data.file("ints")
    return script(
        ".import and group_concat",
        lambda i: importing(path) + printing(GROUP_CONCAT, i),
        data,
        path,
    )


def file_fetched(data: Data) -> list[Contender]:
    path, repeats = data.file("ints"), repeats_for(data.rows, most=2000)
    sql = f"SELECT * FROM secsort_file('{beside(path)}')"
    command = shell(*SET_UP, LAP, f"SELECT drain({sql_text(sql)}, {repeats})", LAP)
    return [Contender(OURS, command, path, repeats, Output.PRINTED_DIGEST), import_and_group(data)]


def file_printed(data: Data) -> list[Contender]:
    path = data.file("ints")
    sql = f"SELECT * FROM secsort_file('{beside(path)}')"
    return [script(OURS, lambda i: printing(sql, i), data, path), import_and_group(data)]


def table_written(data: Data) -> list[Contender]:
    path = data.database("ints")
    return [
        script(OURS, lambda i: [f"SELECT * FROM secsort_write('t', '{i}')"], data, path),
        script("group_concat", lambda i: printing(GROUP_CONCAT, i), data, path),
        query(BOUND, SCAN, data, "ints"),
    ]


def file_imported(data: Data) -> list[Contender]:
    path, drop = data.file("ints"), "DROP TABLE IF EXISTS t"
    read = [
        drop,
        f"CREATE VIRTUAL TABLE temp.f USING secsort_read('{beside(path)}', columns=(k, v INTEGER))",
        "CREATE TABLE t AS SELECT * FROM f",
        "DROP TABLE f",
    ]
    insert = f"CREATE TABLE t AS SELECT 'str12345', value FROM generate_series(1, {data.rows})"
    return [
        script(OURS, lambda _: read, data, path, check="SELECT * FROM t"),
        script(".import", lambda _: importing(path), data, path, check="SELECT * FROM t"),
        script(BOUND, lambda _: [drop, insert], data, path),
    ]


def loading(_: Data) -> list[Contender]:
    return [Contender(OURS, shell(LAP, load("secsort"), LAP), None, 1, Output.UNCHECKED)]
