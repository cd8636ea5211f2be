"""Group-by questions, in the words of secsort and of each peer.

q1 to q10 are those of db-benchmark, but timed from the file. The peers need not order their groups,
and round in their own ways, so outputs are compared by their weighted totals.
"""

from dataclasses import dataclass, replace

import in_sqlite
import peers
from cache import NAMED_SHAPES, Data
from contest import Contender
from peers import Job, Lists

STDDEV_IN_SQL = "sqrt((total(v3 * v3) - total(v3) * avg(v3)) / (count(v3) - 1))"


def race(data: Data, shape: str, options: str, spellings: dict[str, str]) -> list[Contender]:
    columns = NAMED_SHAPES[shape]
    types, names = "".join(columns.values()), tuple(columns)
    job = Job(shape, types, options, extension="csv", names=names, spellings=spellings)
    rivals = [peers.duckdb(job, data), peers.clickhouse(job, data), peers.polars(job, data)]
    return [peers.secsort(job, data), *rivals]


@dataclass(frozen=True)
class Question:
    keys: str
    reducers: str  # as secsort and SQL both spell them
    polars: str
    clickhouse: str = ""  # where it spells them otherwise
    by_total: bool = False  # the last reducer is named total, and orders the groups

    @property
    def options(self) -> str:
        order = ", order_groups=total desc" if self.by_total else ""
        return f"key=({self.keys}), value=({self.reducers}){order}"

    def sql(self, reducers: str, source: str) -> str:
        order = f" ORDER BY total DESC, {self.keys}" if self.by_total else ""
        return f"SELECT {self.keys}, {reducers} FROM {source} GROUP BY {self.keys}{order}"

    @property
    def shape(self) -> str:
        return "calls" if self.by_total else "g1"

    @property
    def counts(self) -> tuple[int, int]:
        """Of the keys and of the results."""
        return self.keys.count(",") + 1, self.reducers.count(",") + 1

    def from_file(self, data: Data) -> list[Contender]:
        plan = f"group_by({self.keys.split(', ')}).agg({self.polars})"
        if self.by_total:
            plan += f".sort(['total', {self.keys!r}], descending=[True, False])"
        spellings = {
            "duckdb": self.sql(self.reducers, "$"),
            "clickhouse": self.sql(self.clickhouse or self.reducers, "$"),
            "polars": plan,
        }
        field = race(data, self.shape, self.options, spellings)
        return field if self.by_total else [replace(x, totals_of=self.counts) for x in field]

    def from_table(self, data: Data) -> list[Contender]:
        """Both sides total their results, since SQLite rounds a sum at each step."""
        key_count, result_count = self.counts
        names = [f"c{i}" for i in range(key_count + result_count)]
        totals = ", ".join(f"printf('%.8e', total({name}))" for name in names[key_count:])

        def totalled(rows: str) -> str:
            return f"WITH r({', '.join(names)}) AS ({rows}) SELECT count(*), {totals} FROM r"

        read = ", ".join(
            f"count({name})" for name in NAMED_SHAPES[self.shape] if name in self.options
        )
        return in_sqlite.Queries(
            ours=totalled("SELECT * FROM m"),
            plain=totalled(self.sql(self.reducers.replace("stddev(v3)", STDDEV_IN_SQL), "t")),
            bound=f"SELECT {read} FROM t",
            shape=self.shape,
            plain_name="GROUP BY",
            set_up=(f"CREATE VIRTUAL TABLE temp.m USING secsort(t, {self.options})",),
        )(data)


QUESTIONS = {
    "q1": ("100 sums", Question("id1", "sum(v1)", "c.v1.sum()")),
    "q2": ("10,000 sums by two keys", Question("id1, id2", "sum(v1)", "c.v1.sum()")),
    "q3": (
        "100,000 sums and means",
        Question("id3", "sum(v1), avg(v3)", "c.v1.sum(), c.v3.mean()"),
    ),
    "q4": (
        "three means for 100 keys",
        Question("id4", "avg(v1), avg(v2), avg(v3)", "c.v1.mean(), c.v2.mean(), c.v3.mean()"),
    ),
    "q5": (
        "three sums for 100,000 keys",
        Question("id6", "sum(v1), sum(v2), sum(v3)", "c.v1.sum(), c.v2.sum(), c.v3.sum()"),
    ),
    "q6": (
        "medians and deviations",
        Question(
            "id4, id5",
            "median(v3), stddev(v3)",
            "m=c.v3.median(), s=c.v3.std()",
            clickhouse="quantileExactInclusive(0.5)(v3), stddevSamp(v3)",
        ),
    ),
    "q7": ("100,000 ranges", Question("id3", "max(v1) - min(v2)", "c.v1.max() - c.v2.min()")),
    "q10": (
        "a group for each row",
        Question("id1, id2, id3, id4, id5, id6", "sum(v3), count()", "c.v3.sum(), pl.len()"),
    ),
    "traffic": (
        "totals, largest first",
        Question(
            "phone",
            "sum(up), sum(down), sum(up + down) AS total",
            "c.up.sum(), c.down.sum(), total=(c.up + c.down).sum()",
            by_total=True,
        ),
    ),
}


def top_two(data: Data) -> list[Contender]:
    """db-benchmark's q8."""
    spellings = {
        "duckdb": "SELECT id6, unnest(max(v3, 2)) FROM $ GROUP BY id6",
        "clickhouse": "SELECT id6, -arrayJoin(groupArraySorted(2)(-v3)) FROM $ GROUP BY id6",
        "polars": "group_by('id6').agg(c.v3.top_k(2)).explode('v3', empty_as_null=False)",
    }
    field = race(data, "g1", "key=id6, value=v3, desc, limit=2, rows", spellings)
    return [replace(x, totals_of=(1, 1)) for x in field]


def by_first_column(job: Job, duckdb: str, clickhouse: str, polars: str) -> Job:
    sql = "SELECT c1, {} FROM $ GROUP BY c1 ORDER BY c1"
    spellings = {
        "duckdb": sql.format(duckdb.replace("$", "c2")),
        "clickhouse": sql.format(clickhouse.replace("$", "c2")),
        "polars": f"group_by('c1').agg({polars}).sort('c1')",
    }
    return replace(job, spellings=spellings)


# Reducers that the combiner cannot take, so that every row is sorted.
AFTER_THE_SORT = {
    "counted": (
        "lists with counts and sums",
        by_first_column(
            Job("ints", "si", "value=(c2, count(), sum(c2))"),
            f"{Lists.duckdb}, count(), sum($)",
            f"{Lists.clickhouse}, count(), sum($)",
            "c.c2.sort(), pl.len(), s=c.c2.sum())"
            ".with_columns(c.c2.cast(pl.List(pl.String)).list.join(',')",
        ),
    ),
    "ends": (
        "each user's first and last page",
        by_first_column(
            Job("events", "ssi", "value=(first(c2), last(c2)), order=c3"),
            "arg_min($, c3), arg_max($, c3)",
            "argMin($, c3), argMax($, c3)",
            "a=c.c2.min_by('c3'), z=c.c2.max_by('c3')",
        ),
    ),
    "pages": (
        "each user's count of distinct pages",
        by_first_column(
            Job("events", "ssi", "value=count(DISTINCT c2)"),
            "count(DISTINCT $)",
            "uniqExact($)",
            "c.c2.n_unique()",
        ),
    ),
}
