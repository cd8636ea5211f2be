"""Every case of the benchmark: what is measured, against what, at which sizes, with what aim."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import application
import hard_queries
import in_sqlite
import peers
import reducers
from cache import Data
from contest import AS_TSV, IN_MEMORY, ON_INTEGERS, ON_WORDS, Contender, Output, load
from in_sqlite import Queries
from peers import Job, Lists

SMALL_SIZES = (10, 10_000)
MILLION = 1_000_000
BUDGET_MB = 256


@dataclass(frozen=True)
class Case:
    name: str
    title: str
    through: str
    field: Callable[[Data], list[Contender]]
    aim: float | None = None  # the least lead wanted at full size
    rows: int = 2 * MILLION  # full size
    small_sizes: tuple[int, ...] = ()


def also_small(case: Case) -> Case:
    return replace(case, small_sizes=SMALL_SIZES)


def at_ten_million(*cases: Case) -> list[Case]:
    return [replace(case, rows=10 * MILLION) for case in cases]


def race(name: str, title: str, job: Job, aim: float = 4) -> Case:
    def field(data: Data) -> list[Contender]:
        rivals = [peers.duckdb(job, data), peers.clickhouse(job, data), peers.polars(job, data)]
        return [peers.secsort(job, data), *rivals]

    return Case(name, title, "secsort_file_write", field, aim)


def csv_written(data: Data) -> list[Contender]:
    """ClickHouse is left out, as it quotes every string and so gives other bytes."""
    job = Job("ints", writes_csv=True)
    as_tsv = replace(peers.secsort(Job("ints"), data, AS_TSV), output=Output.UNCHECKED)
    return [peers.secsort(job, data), as_tsv, peers.duckdb(job, data), peers.polars(job, data)]


def against_datamash(data: Data) -> list[Contender]:
    job = Job("ints")
    return [peers.secsort(job, data), peers.sort_and_datamash(job, data, f"{BUDGET_MB}M")]


def spelled(shape: str, title: str, in_duckdb: str) -> Case:
    """Values that sort by what they mean and keep their spelling. `in_duckdb` converts one."""
    pairs = f"list({{'by': {in_duckdb}, 'v': c2}})"
    lists = Lists(duckdb=f"array_to_string(list_transform(list_sort({pairs}), lambda x: x.v), ';')")

    def field(data: Data) -> list[Contender]:
        job = Job(shape, "ss", "sep=semicolon", lists)
        integers = replace(peers.secsort(Job("ints"), data, ON_INTEGERS), output=Output.UNCHECKED)
        return [peers.secsort(job, data), integers, peers.duckdb(job, data)]

    return Case(shape.replace("_", "-"), title, "secsort_file_write", field, 3)


def spill(shape: str, title: str, with_clickhouse: bool = False) -> Case:
    def field(data: Data) -> list[Contender]:
        job = Job(shape)
        contenders = [
            peers.secsort(replace(job, options=f"memory={BUDGET_MB}MB"), data),
            peers.secsort(replace(job, options="memory=16GB"), data, IN_MEMORY),
        ]
        if with_clickhouse:
            contenders.append(peers.clickhouse(job, data, spill_bytes=BUDGET_MB << 20))
        return contenders

    aim = 3 if with_clickhouse else None
    return Case(f"spill-{shape}", title, "secsort_file_write", field, aim, 100 * MILLION)


def table(name: str, title: str, options: str, queries: Queries, aim: float | None = None) -> Case:
    ours = f"SELECT * FROM secsort('t', '{options}')"
    return Case(name, title, "secsort", replace(queries, ours=ours), aim)


def plain(sql: str = in_sqlite.GROUP_CONCAT, name: str = "group_concat") -> Queries:
    return Queries("", sql, plain_name=name)


def collated(shape: str, collation: str, *set_up: str) -> Queries:
    sql = f"SELECT k, group_concat(v ORDER BY v COLLATE {collation}) FROM t GROUP BY k"
    return replace(plain(sql, "group_concat with COLLATE"), shape=shape, set_up=set_up)


def grouped(name: str, title: str, shape: str, aim: float) -> Case:
    ours = "SELECT k, secsort_group(v) FROM t GROUP BY k"
    bound = "SELECT k, count(v) FROM t GROUP BY k"
    return Case(name, title, "secsort_group", Queries(ours, bound=bound, shape=shape), aim)


def beside_integers(name: str, title: str, queries: Queries, on_integers: Queries) -> Case:
    def field(data: Data) -> list[Contender]:
        integers = replace(on_integers(data)[0], name=ON_INTEGERS, output=Output.UNCHECKED)
        return [*queries(data), integers]

    return replace(hard(name, title, queries), field=field)


def without_case(data: Data) -> list[Contender]:
    usual = peers.secsort(Job("text", "ss"), data, ON_WORDS)
    return [peers.secsort(Job("text", "ss", "collate=nocase"), data), usual]


def hard(name: str, title: str, queries: Queries, rows: int = MILLION) -> Case:
    through = "secsort_group" if "secsort_group" in queries.ours else "secsort"
    return Case(name, title, through, queries, rows=rows)


def asked(name: str, title: str, question: application.Question, most_time: float) -> Case:
    """`most_time` is the aim, as a multiple of plain SQL's time."""
    return Case(name, title, "secsort", question, 1 / most_time, 400_000)


BY_TIME = Lists(
    duckdb="array_to_string(list_transform(list_sort(list({'t': c3, 'v': $})), lambda x: x.v),"
    " ',')",
    clickhouse="arrayStringConcat(arrayMap(x -> x.2, arraySort(groupArray((c3, $)))), ',')",
    polars="sort_by(['c3', 'c2'])",
)
TOP_THREE = Lists(
    duckdb="array_to_string(max($, 3), ',')",
    clickhouse="arrayStringConcat(arrayMap(x -> -x, groupArraySorted(3)(-$)), ',')",
    polars="sort(descending=True).head(3)",
)
TWO_PLACES = Lists(
    clickhouse="arrayStringConcat(arrayMap(x -> toDecimalString(x, 2),"
    " arraySort(groupArray($))), ',')"
)
NA_TAIL = " || repeat(',NA', count(*) - count($))"
NA_LAST = Lists(
    duckdb=Lists.duckdb + NA_TAIL,
    clickhouse=Lists.clickhouse + NA_TAIL,
    polars="sort(nulls_last=True)",
    polars_items=".list.eval(pl.element().fill_null('NA'))",
)

EVENTS = Job("events", "ssi", "value=c2, order=(c3, c2)", BY_TIME)
LATER_EVENTS = replace(EVENTS, where="c3 >= 1720000000000")
JSON_EVENTS = replace(EVENTS, shape="json_events", extension="jsonl")
# The peers split a log at spaces, which makes two columns of its time.
WEB_LOG = Job("web_log", "ssssssiiss", "key=host, value=bytes", value="c8", extension="log")
FLOW = Job("flow", "iiii", "rows, key=(), order=(c4 desc, c1, c2)", row_order=("c4", "c1", "c2"))
TWO_KEYS = Job("twokeys", "ssi", "key=(c1, c2)", keys=("c1", "c2"), value="c3")
TWO_OF_TWENTY = Job(
    "columns", "si" * 10, "header, key=c3, value=c12", keys=("c3",), value="c12", extension="csv"
)

ROW_NUMBER = """SELECT k, group_concat(v ORDER BY place) FROM (
  SELECT k, v, row_number() OVER (PARTITION BY k ORDER BY v DESC) AS place FROM t
) WHERE place <= 3 GROUP BY k"""
DISTINCT = "SELECT k, group_concat(DISTINCT v ORDER BY v) FROM t GROUP BY k"
JSON = "SELECT k, json_group_array(v ORDER BY v) FROM t GROUP BY k"
ROWS = replace(plain("SELECT k, v FROM t ORDER BY k, v", "ORDER BY"), bound="SELECT k, v FROM t")
PINYIN = collated("names", "pinyin", load("secsort_icu"), "SELECT secsort_locale('zh', 'pinyin')")
MODULE = Queries("SELECT * FROM m", set_up=("CREATE VIRTUAL TABLE temp.m USING secsort(t)",))
LISTS = Queries("SELECT * FROM secsort('t')")
# SQLite scans this one itself, as it does a table in memory or with changes in its log.
FROM_TEMP = replace(LISTS, set_up=("CREATE TEMP TABLE t AS SELECT * FROM main.t",))
ONE_GROUP = Queries(
    "SELECT secsort_group(v) FROM t",
    "SELECT group_concat(v ORDER BY v) FROM t",
    bound="SELECT count(v) FROM t",
)
WINDOW = Queries(
    "SELECT secsort_group(v) OVER (ORDER BY rowid ROWS 99 PRECEDING) FROM t",
    "SELECT (SELECT group_concat(v ORDER BY v) FROM t AS near"
    " WHERE near.rowid BETWEEN t.rowid - 99 AND t.rowid) FROM t",
    bound="SELECT count(v) OVER (ORDER BY rowid ROWS 99 PRECEDING) FROM t",
    plain_name="correlated subquery",
)

GROUPS = {
    "race": at_ten_million(
        also_small(race("ints", "100 integers a key", Job("ints"), 6)),
        race("few", "100 keys", Job("few", "ii"), 6),
        race("many", "2 values a key", Job("many"), 6),
        race("skew", "hot keys, long prefix", Job("skew"), 6),
        race("text", "100 words a key", Job("text", "ss"), 6),
        race("events", "pages in time order", EVENTS, 6),
        race("top3", "top 3 for each key", Job("ints", "si", "desc, limit=3", TOP_THREE), 6),
        race("flow", "whole rows by total", FLOW, 6),
    ),
    "shapes": [
        race("decimals", "decimals", Job("decimals", "sd", lists=TWO_PLACES)),
        race("timestamps", "ISO timestamps", Job("timestamps", "ss")),
        spelled("offsets", "ISO times with offsets", "c2::TIMESTAMPTZ"),
        spelled("us_dates", "US dates", "strptime(c2, '%m/%d/%Y')"),
        spelled("money", "money", "replace(c2[2:], ',', '')::DECIMAL(9,2)"),
        race("uuid", "UUID keys", Job("uuid")),
        race("chinese", "Chinese keys", Job("chinese")),
        race("urls", "URL keys", Job("urls")),
        race("wide", "200-byte values", Job("wide", "ss")),
        race("twokeys", "two-column keys", TWO_KEYS),
        race("sorted", "sorted input", Job("sorted")),
        race("reversed", "reversed input", Job("reversed")),
        race("equal", "all rows equal", Job("equal")),
        race("giant", "one giant group", Job("giant")),
        race("na", "numbers with 1% NA", Job("na", "sn", lists=NA_LAST)),
    ],
    "reduce": at_ten_million(
        *(
            Case(name, title, "secsort_file_write", question.from_file, 3)
            for name, (title, question) in reducers.QUESTIONS.items()
        ),
        Case("q8", "top 2 rows for 100,000 keys", "secsort_file_write", reducers.top_two, 3),
        race("paths", "pages in time order, filtered", LATER_EVENTS),
    ),
    "reduce-table": [
        Case(f"table-{name}", title, "secsort", question.from_table, 8)
        for name, (title, question) in reducers.QUESTIONS.items()
    ],
    "sorted-reduce": at_ten_million(
        *(race(name, title, job, 3) for name, (title, job) in reducers.AFTER_THE_SORT.items())
    ),
    "files": [
        race("quoted", "quoted CSV, header", Job("quoted", options="header", extension="csv")),
        race("columns", "2 columns of 20", TWO_OF_TWENTY),
        *at_ten_million(race("gzip", "gzip", Job("ints", extension="tsv.gz"), 4)),
        race("jsonl", "JSON Lines", JSON_EVENTS),
        race("log", "a web log", WEB_LOG),
        Case("csv-out", "written as CSV", "secsort_file_write", csv_written, 3),
        race("gzip-out", "written as gzip", Job("ints", writes_gzip=True), 2),
        Case("datamash", "TSV, against Unix tools", "secsort_file_write", against_datamash),
        Case("fetch", "lists fetched by a program", "secsort_file", in_sqlite.file_fetched),
        Case("print", "lists printed by the shell", "secsort_file", in_sqlite.file_printed, 10),
        Case("import", "import into a table", "secsort_read", in_sqlite.file_imported, 2),
    ],
    "sql": [
        also_small(table("table", "lists from a table", "", plain(), 6)),
        table("limit", "top 3 for each key", "desc, limit=3", plain(ROW_NUMBER, "row_number"), 10),
        table("distinct", "distinct values", "distinct", plain(DISTINCT)),
        table("json", "JSON arrays", "format=json", plain(JSON, "json_group_array")),
        table("rows", "whole rows", "rows", ROWS),
        table("natural", "natural order", "collate=natural", collated("versions", "uint"), 5),
        table("host", "a program's own collation", "collate=uint", collated("versions", "uint"), 2),
        table("pinyin", "pinyin order", "collate=pinyin", PINYIN, 2),
        Case("temp-table", "lists from a temp table", "secsort", FROM_TEMP, 5),
        Case("module", "a virtual table", "secsort", MODULE, 6),
        also_small(Case("write", "table to file", "secsort_write", in_sqlite.table_written)),
        Case("one-group", "one big group", "secsort_group", ONE_GROUP, 4),
        also_small(grouped("group-by", "GROUP BY, 100 a key", "ints", 1)),
        grouped("tiny-groups", "GROUP BY, 2 a key", "many", 1),
        grouped("indexed", "indexed GROUP BY, 1,000 a key", "clustered", 2),
        Case("window", "sliding window of 100", "secsort_group", WINDOW, 5, 200_000),
        Case("load", "loading the extension", "load_extension", in_sqlite.loading, None, 0),
    ],
    "hard": [
        hard("running", "running distinct", hard_queries.RUNNING_DISTINCT, 200_000),
        hard("long-frame", "top 3 of a frame of 50,000", hard_queries.TOP_OF_LONG_FRAME),
        beside_integers("prices", "REAL prices", replace(LISTS, shape="decimals"), LISTS),
        beside_integers(
            "sevenths",
            "REALs of 17 digits, by GROUP BY",
            hard_queries.indexed_groups("v / 7.0"),
            hard_queries.indexed_groups("v / 7"),
        ),
        hard("short-frame", "a frame of 3", hard_queries.SHORT_FRAME),
        Case("nocase-file", "NOCASE, from a file", "secsort_file_write", without_case),
        hard("reals", "REALs near 1e-300", hard_queries.TINY_REALS),
        hard("reals-grouped", "the same by GROUP BY", hard_queries.TINY_REALS_GROUPED),
        hard("nocase", "NOCASE, unique texts in 8 MB", hard_queries.NOCASE_UNIQUE),
        hard("nocase-ten", "NOCASE, the first 10 rows", hard_queries.NOCASE_FIRST_TEN),
        hard("nocase-groups", "NOCASE, 35 a key", hard_queries.collated_groups("nocase", 35)),
        hard("host-groups", "a host's collation, 3 a key", hard_queries.collated_groups("uint", 3)),
        hard("host-lists", "the same, 100 a key", hard_queries.collated_groups("uint", 100)),
        hard("join-in", "a join on IN", hard_queries.JOIN_ON_IN),
        hard("join-nocase", "a join from a NOCASE column", hard_queries.JOIN_FROM_NOCASE, 200_000),
        hard("join-rows", "a join to rows on key and value", hard_queries.JOIN_TO_ROWS),
        hard("join-next", "a self-join on n + 1", hard_queries.JOIN_TO_NEXT_ROW),
    ],
    "application": [
        asked("one-list", "one key's whole list", application.ONE_LIST, 2),
        asked("one-top", "one key's top 3", application.ONE_TOP, 3),
        asked("twenty-tops", "top 3 of 20 keys, by a join", application.TWENTY_TOPS, 2),
        asked("every-top", "top 3 of every key", application.EVERY_TOP, 2),
        asked("listed-keys", "the lists of 3 keys, by IN", application.LISTED_KEYS, 1.5),
        asked("key-range", "the lists of 10 keys, by BETWEEN", application.RANGE_OF_KEYS, 1.5),
        asked("key-page", "the lists of 10 keys, by LIMIT", application.PAGE_OF_KEYS, 1.5),
        asked("ten-rows", "a job of 10 rows", application.TEN_ROWS, 1.5),
    ],
    "spill": [
        spill("ints", "100 integers a key", with_clickhouse=True),
    ],
    "spill-shapes": [
        spill("many", "2 values a key", with_clickhouse=True),
        spill("skew", "hot keys, long prefix", with_clickhouse=True),
        spill("sorted", "sorted input"),
        spill("reversed", "reversed input"),
        spill("equal", "all rows equal"),
    ],
}

# These guard against slow paths. They take long, so the manual does without them.
UNRECORDED_GROUPS = ("sorted-reduce", "hard", "spill-shapes")

CASES = {case.name: case for group in GROUPS.values() for case in group}
