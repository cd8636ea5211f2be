"""Queries at which plain SQL is at its best: long windows, extreme REALs, and NOCASE."""

from in_sqlite import Queries

RUNNING_DISTINCT = Queries(
    "SELECT secsort_group(v % 50, 'distinct, order=()') OVER (ORDER BY rowid) FROM t",
    """SELECT group_concat(c) FILTER (WHERE n = 1) OVER (ORDER BY i) FROM (
      SELECT rowid AS i, v % 50 AS c, row_number() OVER (PARTITION BY v % 50 ORDER BY rowid) AS n
      FROM t)""",
    bound="SELECT count(v) OVER (ORDER BY rowid) FROM t",
    plain_name="group_concat with FILTER",
)

LONG_FRAME = "OVER (ORDER BY rowid ROWS 49999 PRECEDING)"
TOP_OF_LONG_FRAME = Queries(
    f"SELECT CAST(secsort_group(v, 'limit=3, memory=8MB') {LONG_FRAME} AS INTEGER) FROM t",
    f"SELECT min(v) {LONG_FRAME} FROM t",
    bound=f"SELECT count(v) {LONG_FRAME} FROM t",
    plain_name="min",
)

TINY_REALS = Queries(
    "SELECT * FROM secsort('SELECT k, v * 1e-300 FROM t')",
    "SELECT k, group_concat(v * 1e-300 ORDER BY v * 1e-300) FROM t GROUP BY k",
)
TINY_REALS_GROUPED = Queries(
    "SELECT k, secsort_group(v * 1e-300) FROM t GROUP BY k",
    TINY_REALS.plain,
    shape="clustered",
)

NOCASE_UNIQUE = Queries(
    "SELECT * FROM secsort('SELECT k, v || rowid FROM t', 'collate=nocase, memory=8MB')",
    "SELECT k, group_concat(v || rowid ORDER BY v || rowid COLLATE NOCASE) FROM t GROUP BY k",
    shape="versions",
)
NOCASE_FIRST_TEN = Queries(
    "SELECT value FROM secsort('t', 'rows, key=(), value=v, collate=nocase') LIMIT 10",
    "SELECT v FROM t ORDER BY v COLLATE NOCASE LIMIT 10",
    shape="versions",
    plain_name="ORDER BY",
)


def collated_groups(collation: str, size: int) -> Queries:
    groups = f"FROM t GROUP BY rowid / {size}"
    return Queries(
        f"SELECT secsort_group(v, 'collate={collation}') {groups}",
        f"SELECT group_concat(v ORDER BY v COLLATE {collation}) {groups}",
        bound=f"SELECT count(v) {groups}",
        shape="versions",
    )
