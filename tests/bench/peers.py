"""One file-to-file job in the words of secsort and of each peer, in its fastest known spelling."""

from dataclasses import dataclass, field

from cache import CHDB, DUCKDB, PYTHON, Data
from contest import OURS, Contender, Output, beside, load, repeats_for, shell, sql_text

# By letter: text, integer, float, decimal, and an integer that may be NA.
DUCKDB_TYPES = {"s": "VARCHAR", "i": "BIGINT", "f": "DOUBLE", "d": "DECIMAL(9,2)", "n": "BIGINT"}
CLICKHOUSE_TYPES = {
    "s": "String",
    "i": "Int64",
    "f": "Float64",
    "d": "Decimal(9,2)",
    "n": "Nullable(Int64)",
}
POLARS_TYPES = {
    "s": "pl.String",
    "i": "pl.Int64",
    "f": "pl.Float64",
    "d": "pl.Decimal(9,2)",
    "n": "pl.Int64",
}


@dataclass(frozen=True)
class Lists:
    """How each peer makes a group's list from the value column, which `$` stands for."""

    duckdb: str = "array_to_string(list_sort(list($)), ',')"
    clickhouse: str = "arrayStringConcat(arraySort(groupArray($)), ',')"
    polars: str = "sort()"
    polars_items: str = ""  # applied to the list once its items are text


@dataclass(frozen=True)
class Job:
    shape: str
    types: str = "si"  # a letter for each column
    options: str = ""  # secsort's
    lists: Lists = field(default_factory=Lists)
    keys: tuple[str, ...] = ("c1",)
    value: str = "c2"
    where: str = ""  # which rows are listed, in SQL
    row_order: tuple[str, ...] = ()  # whole rows by these, the first descending, and no lists
    extension: str = "tsv"  # a csv has a header and may have quotes; or jsonl; or log
    names: tuple[str, ...] = ()  # of the columns, if they are not c1, c2, ...
    spellings: dict[str, str] = field(default_factory=dict)  # each peer's whole query, over `$`
    writes_csv: bool = False  # without a header; otherwise TSV
    writes_gzip: bool = False

    @property
    def output(self) -> Output:
        return Output.GZIP_FILE if self.writes_gzip else Output.FILE

    def columns(self, types: dict[str, str]) -> dict[str, str]:
        names = self.names or [f"c{i + 1}" for i in range(len(self.types))]
        return {name: types[letter] for name, letter in zip(names, self.types, strict=True)}

    def query(self, peer: str, source: str, lists: str) -> str:
        if self.spellings:
            return self.spellings[peer].replace("$", source)
        if self.row_order:
            first, *rest = self.row_order
            return f"SELECT * FROM {source} ORDER BY {first} DESC, {', '.join(rest)}"
        keys, items = ", ".join(self.keys), lists.replace("$", self.value)
        source += f" WHERE {self.where}" if self.where else ""
        return f"SELECT {keys}, {items} FROM {source} GROUP BY {keys} ORDER BY {keys}"


def secsort(job: Job, data: Data, name: str = OURS) -> Contender:
    path, repeats = data.file(job.shape, job.extension), repeats_for(data.rows)
    options = [job.options] if job.options else []
    options += [f"where=({job.where})"] if job.where else []
    options += ["output=csv, write_header=no"] if job.writes_csv else []
    options += ["compress=gzip"] if job.writes_gzip else []
    sql = f"SELECT * FROM secsort_file_write('{beside(path)}', ?1 || '', '{', '.join(options)}')"
    timed = ["SELECT lap()", f"SELECT drain({sql_text(sql)}, {repeats})", "SELECT lap()"]
    return Contender(name, shell(load("secsort"), *timed), path, repeats, job.output)


def duckdb(job: Job, data: Data) -> Contender:
    path, repeats = data.file(job.shape, job.extension), repeats_for(data.rows)
    reader = {
        "csv": "read_csv('{}', header=true, escape='\"'",
        "log": "read_csv('{}', delim=' ', header=false, quote='\"'",
        "jsonl": "read_ndjson('{}'",
    }.get(job.extension, "read_csv('{}', delim='\t', header=false, quote=''")
    missing = ", nullstr='NA'" if "n" in job.types else ""
    source = (
        f"{reader.format(beside(path))}{missing}, auto_detect=false,"
        f" columns={job.columns(DUCKDB_TYPES)})"
    )
    query = job.query("duckdb", source, job.lists.duckdb)
    written = "" if job.writes_csv else ", delimiter '\t', quote ''"
    written += ", compression gzip" if job.writes_gzip else ""
    script = [
        "SET VARIABLE start = epoch_us(now())",
        *(f"COPY ({query}) TO '{i}' (format csv, header false{written})" for i in range(repeats)),
        "SELECT 'seconds ' || (epoch_us(now()) - getvariable('start')) / 1e6",
    ]
    return Contender("DuckDB", (DUCKDB, "-list", "-c", ";".join(script)), path, repeats, job.output)


CLICKHOUSE_HOST = """
const [library, sql, repeats] = process.argv.slice(1), chdb = require(library);
const session = new chdb.Session();
session.query('SELECT 1');
const start = performance.now();
for (let i = 0; i < repeats; i++) session.query(sql.replace('@', i), 'TSV');
console.log('seconds', (performance.now() - start) / 1000);
session.cleanup();
"""


def clickhouse(job: Job, data: Data, spill_bytes: int = 0) -> Contender:
    path, repeats = data.file(job.shape, job.extension), repeats_for(data.rows)
    schema = ", ".join(f"{name} {kind}" for name, kind in job.columns(CLICKHOUSE_TYPES).items())
    reader = {"csv": "CSVWithNames", "log": "CSV", "jsonl": "JSONEachRow"}.get(job.extension, "TSV")
    source = f"file('{beside(path)}', {reader}, '{schema}')"
    settings = ["format_tsv_null_representation='NA'"] if "n" in job.types else []
    if job.extension == "log":
        settings += [
            "format_csv_delimiter=' '",
            "input_format_csv_allow_whitespace_or_tab_as_delimiter=1",
        ]
    if spill_bytes:
        settings += [f"max_bytes_before_external_{x}={spill_bytes}" for x in ("group_by", "sort")]
    query = job.query("clickhouse", source, job.lists.clickhouse)
    if settings:
        query += f" SETTINGS {', '.join(settings)}"
    compression = " COMPRESSION 'gzip'" if job.writes_gzip else ""
    sql = f"{query} INTO OUTFILE '@'{compression} FORMAT TSV"
    command = ("node", "-e", CLICKHOUSE_HOST, CHDB, sql, str(repeats))
    return Contender("ClickHouse", command, path, repeats, job.output)


def polars(job: Job, data: Data) -> Contender:
    path, repeats = data.file(job.shape, job.extension), repeats_for(data.rows)
    schema = ", ".join(f"{name!r}: {kind}" for name, kind in job.columns(POLARS_TYPES).items())
    reader = {
        "csv": "scan_csv('{}', has_header=True",
        "log": "scan_csv('{}', separator=' ', has_header=False",
        "jsonl": "scan_ndjson('{}'",
    }.get(job.extension, r"scan_csv('{}', separator='\t', has_header=False, quote_char=None")
    missing = ", null_values='NA'" if "n" in job.types else ""
    if job.spellings:
        plan = job.spellings["polars"]
    elif job.row_order:
        descending = [name == job.row_order[0] for name in job.row_order]
        plan = f"sort({job.row_order}, descending={descending})"
    else:
        value = f"pl.col({job.value!r})"
        plan = f"filter(pl.sql_expr({job.where!r}))." if job.where else ""
        plan += (
            f"group_by({job.keys}).agg({value}.{job.lists.polars}).with_columns({value}"
            f".cast(pl.List(pl.String)){job.lists.polars_items}.list.join(',')).sort({job.keys})"
        )
    written = "" if job.writes_csv else r", separator='\t', quote_style='never'"
    written += ", compression='gzip', check_extension=False" if job.writes_gzip else ""
    program = f"""
import time, polars as pl
c = pl.col
start = time.perf_counter()
for i in range({repeats}):
    rows = pl.{reader.format(beside(path))}{missing}, schema={{{schema}}}).{plan}
    rows.sink_csv(str(i), include_header=False{written})
print('seconds', time.perf_counter() - start)
"""
    return Contender("Polars", (PYTHON, "-c", program), path, repeats, job.output)


def sort_and_datamash(job: Job, data: Data, buffer_size: str) -> Contender:
    path = data.file(job.shape, job.extension)
    pipeline = (
        f"sort -S{buffer_size} -t$'\\t' -k1,1 -k2,2n {beside(path)} | datamash -g1 collapse 2"
    )
    script = f"export LC_ALL=C; TIMEFORMAT='seconds %R'; {{ time {pipeline} >0; }} 2>&1"
    return Contender("sort and datamash", ("bash", "-o", "pipefail", "-c", script), path, 1)
