"""Queries at which plain SQL is at its best: long windows, extreme REALs, NOCASE, and joins."""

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

SHORT_FRAME = Queries(
    "SELECT secsort_group(v, 'order=()') OVER (ORDER BY rowid ROWS 2 PRECEDING) FROM t",
    "SELECT group_concat(v) OVER (ORDER BY rowid ROWS 2 PRECEDING) FROM t",
    bound="SELECT count(v) OVER (ORDER BY rowid ROWS 2 PRECEDING) FROM t",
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


def indexed_groups(value: str) -> Queries:
    return Queries(
        f"SELECT k, secsort_group({value}) FROM t GROUP BY k",
        f"SELECT k, group_concat({value} ORDER BY {value}) FROM t GROUP BY k",
        bound=f"SELECT k, count({value}) FROM t GROUP BY k",
        shape="clustered",
    )


def collated_groups(collation: str, size: int) -> Queries:
    groups = f"FROM t GROUP BY rowid / {size}"
    return Queries(
        f"SELECT secsort_group(v, 'collate={collation}') {groups}",
        f"SELECT group_concat(v ORDER BY v COLLATE {collation}) {groups}",
        bound=f"SELECT count(v) {groups}",
        shape="versions",
    )


# Joins to the results of a source that has no index.
GROUPED = "(SELECT k, group_concat(v ORDER BY v) AS value FROM {} GROUP BY k)"
BY_ROWID = "(SELECT rowid / 100 AS k, v FROM t)"
KEYS = "(SELECT value AS k FROM generate_series(0, (SELECT max(rowid) / 100 FROM t))) AS u"
JOIN_ON_IN = Queries(
    f"SELECT count(value), sum(length(value)) FROM {KEYS}"
    f" LEFT JOIN secsort('{BY_ROWID}') ON key IN (u.k, u.k + 1)",
    f"WITH lists AS MATERIALIZED {GROUPED.format(BY_ROWID)} SELECT count(value), sum(length(value))"
    f" FROM (SELECT k FROM {KEYS} UNION ALL SELECT k + 1 FROM {KEYS}) JOIN lists USING (k)",
)
NAMES = (
    "CREATE TEMP TABLE u(k TEXT COLLATE NOCASE)",
    "INSERT INTO u SELECT upper(k) FROM t LIMIT 2000",
)
JOIN_FROM_NOCASE = Queries(
    "SELECT count(*), sum(length(value)) FROM u LEFT JOIN secsort('t') ON u.k = key",
    f"SELECT count(*), sum(length(value)) FROM u LEFT JOIN {GROUPED.format('t')} AS s ON u.k = s.k",
    shape="many",
    set_up=NAMES,
)
JOIN_TO_ROWS = Queries(
    "SELECT count(*) FROM t JOIN secsort('t', 'rows') ON key = t.k AND value = t.v",
    "SELECT count(*) FROM t JOIN t AS s ON s.k = t.k AND s.v = t.v",
    plain_name="automatic index",
)
JOIN_TO_NEXT_ROW = Queries(
    "SELECT sum(b.value - a.value) FROM secsort('t', 'rows') AS a"
    " JOIN secsort('t', 'rows') AS b ON b.key = a.key AND b.n = a.n + 1",
    "SELECT sum(step) FROM (SELECT v - lag(v) OVER (PARTITION BY k ORDER BY v) AS step FROM t)",
    plain_name="lag",
)
