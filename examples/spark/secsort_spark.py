"""secsort on a Spark cluster: the options and the part files of secsort_file_write.

    spark-submit --files secsort.so secsort_spark.py SOURCE DEST 'partitions=8, desc, limit=3'

A map task has secsort deal the rows of one split into blocks of bytes for each part. Spark shuffles
the blocks, and a reduce task has secsort do the job on its part's blocks. See docs/spark.md.
"""

import argparse
import gzip
import re
import sqlite3
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from enum import Enum
from io import BufferedIOBase, BytesIO
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import unquote, urlsplit

import pyarrow as pa
from pyspark import RDD, SparkFiles, StorageLevel, TaskContext
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql

TOKEN = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|\[[^]]*]|\w+(?:'\w+)?|.""", re.DOTALL)
OPENING_QUOTE = re.compile(rb'"(?<![^\t\n]")')  # at the start of a cell
TSV = {"input": "csv", "delimiter": "tab", "quote": "no"}
READING = (*TSV, "header", "footer", "skip", "comment", "encoding", "bad_rows", "columns")
BOTH_STAGES = ("null", "decimal", "dates", "threads", "memory", "temp")
MAPPING = ("where", "key", "partitions", "partitioner", "partition")
NAMING = ("where", "key", "value", "order", "partition", "having", "order_groups")
NO_QUOTING = "secsort: on Spark the input must be tab-separated, without quoting or escapes"
SAMPLE_LINES = 1000
BLOCK_SIZE = 1 << 20
BLOCK_CODEC = "zstd"
SPLIT_LEAST = 4 << 20
WHOLE_FILE_MOST = 32 << 20
GZIP = (".gz", ".gzip")
OTHER_CODECS = (".bz2", ".deflate", ".lz4", ".snappy", ".zst", ".zstd")
BLOCK_SCHEMA = "part int, file string, start long, number int, rows binary"

Options = dict[str, str]  # each value as it was spelled
Columns = dict[str, str]  # declared types by name
Bytes = bytes | memoryview
Split = tuple[str, int]  # a file, and the byte at which the split starts
Block = tuple[int, tuple[Split, int, bytes]]  # a part, a split, a number within those, and rows


class JobError(Exception):
    pass


class Route(Enum):
    """How the input reaches the map tasks, fastest first. Spark takes longer to pass a line on than
    secsort does to sort it."""

    MOUNTED = "the tasks read the files"
    WHOLE = "Spark reads whole files"
    LINES = "Spark reads lines"


def parse(text: str) -> Options:
    """Splits option text at its outer commas. Checking it is left to secsort."""
    items, depth = [""], 0
    for token in TOKEN.findall(text):
        depth += (token == "(") - (token == ")")
        if token == "," and depth == 0:
            items.append("")
        else:
            items[-1] += token
    pairs = (item.partition("=") for item in items if item.strip())
    return {name.strip().lower(): value.strip() or "yes" for name, _, value in pairs}


def spell(options: Options) -> str:
    return ", ".join(f"{name}={value}" for name, value in options.items())


def only(options: Options, *names: str) -> Options:
    return {name: value for name, value in options.items() if name in names}


def quoted(name: object) -> str:
    return '"' + str(name).replace('"', '""') + '"'


def unquoted(token: str) -> str:
    return token[1:-1].replace(token[0] * 2, token[0]) if token[0] in "'\"" else token


def words(options: Options, *names: str) -> set[str]:
    """The tokens of those options, in lower case and without double quotes."""
    text = " ".join(only(options, *names).values())
    return {token.strip('"').lower() for token in TOKEN.findall(text)}


def declaration(columns: Columns) -> str:
    return f"({', '.join(f'{quoted(name)} {kind}' for name, kind in columns.items())})"


def connect() -> "closing[sqlite3.Connection]":
    """Loads the secsort.so that came with the job, or else that of the installed wheel."""
    db = sqlite3.connect(":memory:")
    for extension in Path(SparkFiles.get("secsort.so")), Path("secsort.so").absolute():
        if extension.exists():
            db.enable_load_extension(True)
            db.load_extension(str(extension))
            return closing(db)
    import secsort

    secsort.load(db)
    return closing(db)


def write_parts(source: Path, dest: Path, options: str) -> list[Path]:
    with connect() as db:
        db.execute("SELECT * FROM secsort_file_write(?, ?, ?)", (str(source), str(dest), options))
    return sorted(dest.glob("part-r-*"))


def peek(module: str, path: Path, options: Options, rows: int = 0) -> tuple[Columns, list[Any]]:
    """The columns and first rows of one of secsort's virtual tables."""
    arguments = f"{quoted(path)}, {quoted(spell(options))}"
    with connect() as db:
        db.execute(f"CREATE VIRTUAL TABLE temp.t USING {module}({arguments})")
        columns = dict(db.execute("SELECT name, type FROM pragma_table_info('t')"))
        return columns, db.execute("SELECT * FROM t LIMIT ?", (rows,)).fetchall()


def line_bytes(lines: pa.BinaryArray | pa.LargeBinaryArray) -> memoryview:
    """An Arrow array keeps its items end to end, so this copies nothing."""
    _, offsets, data = lines.buffers()
    ends = memoryview(offsets).cast("q" if pa.types.is_large_binary(lines.type) else "i")
    return memoryview(data)[ends[lines.offset] : ends[lines.offset + len(lines)]]


def packed(rows: bytes) -> bytes:
    """The JVM copies a block many times on its way, so a smaller one is quicker."""
    return bytes(pa.Codec(BLOCK_CODEC, 1).compress(rows, asbytes=True))


def unpacked(block: bytes) -> bytes:
    return bytes(pa.CompressedInputStream(pa.BufferReader(block), BLOCK_CODEC).read())


def is_gzip(name: str) -> bool:
    return name.lower().endswith(GZIP)


def read_blocks(file: BufferedIOBase) -> Iterator[bytes]:
    """Each ends where a line does."""
    while lines := file.read(BLOCK_SIZE) + file.readline():
        yield lines


def read_whole(name: str, file: BufferedIOBase) -> Iterator[bytes]:
    try:
        yield from read_blocks(gzip.GzipFile(fileobj=file) if is_gzip(name) else file)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise JobError(f"secsort: cannot unpack {name}: {error}") from None


def read_range(split: Split, end: int) -> Iterator[bytes]:
    """The lines that start within the range, some at a time. As in Hadoop, `end` is within it, and
    a gzip file is one range."""
    path, start = split
    with Path(path).open("rb") as file:
        if is_gzip(path):
            yield from read_whole(path, file)
            return
        if start > 0:
            file.seek(start)
            file.readline()
        while (left := end - file.tell()) >= 0:
            lines = file.read(min(left, BLOCK_SIZE)) + file.readline()
            if not lines:
                return
            yield lines


@dataclass(frozen=True)
class Job:
    """What the tasks need to know, all settled on the driver."""

    route: Route
    files: list[str]  # paths, if they are mounted
    parts: int
    columns: Columns
    reading: Options  # for the split that starts a file
    mapping: Options
    reducing: Options
    key_cells: int  # that the map stage writes before the row's own
    quotes_in_doubt: bool  # no option and no sampled cell says whether they are data

    def map_split(self, split: Split, pieces: Iterable[Bytes]) -> Iterator[Block]:
        with TemporaryDirectory() as folder:
            lines = Path(folder, "split")
            with lines.open("wb") as file:
                for piece in pieces:
                    if self.quotes_in_doubt and OPENING_QUOTE.search(piece):
                        raise JobError(f"{NO_QUOTING}; give quote=no if quotes are data")
                    file.write(piece)
            if lines.stat().st_size == 0:
                return
            for part, path in enumerate(self.deal(lines, *split)):
                with path.open("rb") as dealt:
                    for number, rows in enumerate(read_blocks(dealt)):
                        yield part, (split, number, packed(self.without_key_cells(rows)))

    def map_range(self, split: Split, end: int) -> Iterator[Block]:
        return self.map_split(split, read_range(split, end))

    def map_file(self, url: str, content: bytes) -> Iterator[Block]:
        name = unquote(url)
        return self.map_split((name, 0), read_whole(name, BytesIO(content)))

    def map_batches(self, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        pieces = (line_bytes(batch["line"]) for batch in batches)
        if (first := next(pieces, None)) is None:
            return
        url, offset, lines = bytes(first).split(b"\t", 2)
        split = (unquote(url), int(offset))
        for part, ((file, start), number, rows) in self.map_split(split, chain([lines], pieces)):
            block = {
                "part": pa.scalar(part, pa.int32()),
                "file": file,
                "start": start,
                "number": pa.scalar(number, pa.int32()),
                "rows": rows,
            }
            yield pa.RecordBatch.from_pylist([block])

    def without_key_cells(self, rows: bytes) -> bytes:
        """The reduce stage gets the source's own rows, so every option means there what it says."""
        if not self.key_cells:
            return rows
        return b"".join(re.findall(rb"(?:[^\t]*\t){%d}(.*\n)" % self.key_cells, rows))

    def deal(self, split: Path, file: str, start: int) -> list[Path]:
        reading = self.reading
        try:
            if start > 0:
                # No task knows whether its last row is the file's, so it might drop data.
                if words(reading, "footer") & {"skip", "'skip'"}:
                    raise JobError(f"secsort: {file} is split, so drop its footer with where=")
                reading = reading | {"skip": "0", "header": "no"}
            elif reading["header"] == "yes":
                names = list(peek("secsort_read", split, reading)[0])
                if names != list(self.columns):
                    raise JobError(
                        f"secsort: {file} has other columns than the first file: {names}"
                    )
            options = reading | self.mapping | {"columns": declaration(self.columns)}
            return write_parts(split, split.with_name("parts"), spell(options))
        except sqlite3.Error as error:
            place = f"{file} (from byte {start})" if start else file
            raise JobError(str(error).replace(str(split), place)) from None

    def reduce_part(self, blocks: Iterable[Block]) -> Iterator[tuple[None, str]]:
        with TemporaryDirectory() as folder:
            source, arrived = Path(folder, "blocks"), {}
            source.mkdir()
            for arrival, (_, (split, number, rows)) in enumerate(blocks):
                arrived[split, number] = path = Path(folder, str(arrival))
                path.write_bytes(self.with_null_rows_spelled(unpacked(rows)))
            # secsort reads a folder in name order, so ties stay in input order.
            (source / "0").touch()
            for place, origin in enumerate(sorted(arrived)):
                arrived[origin].rename(source / f"{place:010}")
            parts = write_parts(source, Path(folder, "parts"), spell(self.reducing))
            with parts[TaskContext.get().partitionId()].open("rb") as file:
                for lines in read_blocks(file):
                    yield None, lines[:-1].decode()  # the output format ends the last line

    def with_null_rows_spelled(self, rows: bytes) -> bytes:
        """A row of nothing but NULLs was written as bare tabs, which a reader passes over."""
        if "null" not in self.reducing:
            return rows
        texts = re.findall(r"""'(?:[^']|'')*'|"(?:[^"]|"")*"|[^\s(),]+""", self.reducing["null"])
        null = max(map(unquoted, texts), key=len).encode()
        return re.sub(rb"(?m)^(?=\t*\n)", lambda _: null, rows)


def refuse_what_needs_one_machine(options: Options) -> None:
    if "overwrite" in options:
        raise JobError("secsort: there is no overwrite on Spark; remove the directory first")
    if "range" in options.get("partitioner", "").lower():
        raise JobError("secsort: partitioner=range needs one machine; use hadoop or java")
    if "collate" in words(options, "key"):
        raise JobError("secsort: a key with COLLATE needs one machine")
    if {"random", "randomblob"} & words(options, "key", "partition"):
        raise JobError("secsort: a random key or part needs one machine")
    if only(options, "order_groups", "limit_groups") and unquoted(options["partitions"]) != "1":
        raise JobError("secsort: on Spark, order_groups= and limit_groups= need partitions=1")
    if "compress" in options:
        raise JobError("secsort: there is no compress= on Spark")
    if "escape" in options or words(options, "input") - {"csv"}:
        raise JobError(NO_QUOTING)


def needs_header(sample: Path, options: Options) -> bool:
    """Whether the options name a column that only a header could give."""
    naming = only(options, *READING, *NAMING, "partitions") | {"header": "no"}
    try:
        peek("secsort_file", sample, naming)
    except sqlite3.Error as error:
        return "no such column" in str(error)
    return False


def find_reading(sample: Path, options: Options) -> Options:
    """Pins down what secsort finds in the first lines, so that no task guesses for itself."""
    given = only(options, *READING)
    lenient = {"bad_rows": "skip"}  # the task that meets a bad row reports it
    if "header" not in given and needs_header(sample, options):
        given["header"] = "yes"
    found = peek("secsort_read", sample, given | lenient, SAMPLE_LINES)
    for header in ("no", "yes"):
        pinned = given | TSV | {"header": header}
        if peek("secsort_read", sample, pinned | lenient, SAMPLE_LINES) == found:
            return pinned
    raise JobError(NO_QUOTING)


def plan(route: Route, files: list[str], sample: Path, text: str) -> Job:
    """Shares the options out between the stages, going by the input's first lines."""
    options = {"partitions": "1"} | parse(text)
    nothing = sample.with_name("nothing")
    nothing.touch()
    write_parts(nothing, sample.with_name("checked"), text)  # for secsort's own errors
    refuse_what_needs_one_machine(options)

    reading = find_reading(sample, options)
    columns = peek("secsort_read", sample, reading)[0]
    if "filename" in words(options, *NAMING) - {name.lower() for name in columns}:
        raise JobError("secsort: there is no filename column on Spark")

    def columns_of(terms: Options) -> list[str]:
        return list(peek("secsort_file", sample, reading | terms)[0])

    columns_of(only(options, *NAMING, "partitions"))  # for a name that is no column
    mapping = only(options, *MAPPING, *BOTH_STAGES)
    mapping |= {"rows": "yes", "order": "()", "format": "plain"}
    if columns_of(mapping) != list(columns):  # the key is more than the first columns
        mapping["value"] = f"({', '.join(map(quoted, columns))})"
    reducing = {name: value for name, value in options.items() if name not in (*READING, "where")}
    reducing |= TSV | {"header": "no", "footer": "keep", "columns": declaration(columns)}
    one_core = {"threads": "1"}
    return Job(
        route=route,
        files=files,
        parts=int(unquoted(options["partitions"])),
        columns=columns,
        reading=reading,
        mapping=one_core | mapping,
        reducing=one_core | reducing,
        key_cells=len(columns_of(mapping)) - len(columns),
        quotes_in_doubt="quote" not in options and not OPENING_QUOTE.search(sample.read_bytes()),
    )


def split_size(spark: SparkSession) -> int:
    return int(spark._jsparkSession.sessionState().conf().filesMaxPartitionBytes())  # noqa: SLF001


def configure_readers(spark: SparkSession) -> None:
    for name, value in {
        "openCostInBytes": split_size(spark),  # these two keep splits from sharing a task
        "maxPartitionNum": 2**31 - 1,
        "ignoreCorruptFiles": False,  # and these keep rows from being lost in silence
        "ignoreMissingFiles": False,
    }.items():
        spark.conf.set(f"spark.sql.files.{name}", value)


def read_lines(spark: SparkSession, source: str) -> DataFrame:
    return spark.read.text(source).select(
        sql.concat("value", sql.lit("\n")).cast("binary").alias("line")
    )


def read_files(spark: SparkSession, source: str) -> DataFrame:
    return spark.read.format("binaryFile").load(source)


def choose_route(spark: SparkSession, source: str, urls: list[str]) -> Route:
    if any(url.lower().endswith(OTHER_CODECS) for url in urls):
        return Route.LINES
    if all(urlsplit(url).scheme == "file" for url in urls):
        return Route.MOUNTED
    return unmounted_route(spark, source)


def unmounted_route(spark: SparkSession, source: str) -> Route:
    """A whole file is one split, and the JVM holds several copies of it."""
    most = min(split_size(spark), WHOLE_FILE_MOST)
    too_large = read_files(spark, source).where(sql.col("_metadata.file_size") > most)
    return Route.WHOLE if too_large.isEmpty() else Route.LINES


def first_lines(spark: SparkSession, file: str, route: Route) -> bytes:
    if route is Route.MOUNTED:
        blocks = read_range((file, 0), sys.maxsize)
        return b"".join(islice(chain.from_iterable(map(BytesIO, blocks)), SAMPLE_LINES))
    rows = read_lines(spark, re.sub(r"[][{}*?\\]", r"\\\g<0>", file)).head(SAMPLE_LINES)
    return b"".join(row.line for row in rows)


def prepare(spark: SparkSession, source: str, options: str, route: Route | None = None) -> Job:
    """Takes the fastest route that the input allows, unless it is given one."""
    configure_readers(spark)
    urls = spark.read.text(source).inputFiles()
    route = route or choose_route(spark, source, urls)
    files = sorted(unquote(urlsplit(url).path if route is Route.MOUNTED else url) for url in urls)
    for file in files:
        if head := first_lines(spark, file, route):
            break
    else:
        raise JobError(f"secsort: {source} holds no rows")
    with TemporaryDirectory() as folder:
        sample = Path(folder, "sample")
        sample.write_bytes(head)
        try:
            return plan(route, files if route is Route.MOUNTED else [], sample, options)
        except sqlite3.Error as error:
            raise JobError(str(error).replace(str(sample), file)) from None


def map_mounted_files(spark: SparkSession, job: Job) -> "RDD[Block]":
    """The splits are as large as Spark's own would be."""
    sizes = {path: Path(path).stat().st_size for path in job.files}
    share = sum(sizes.values()) // spark.sparkContext.defaultParallelism + 1
    step = min(split_size(spark), max(share, SPLIT_LEAST))
    ranges = [
        ((path, start), start + step)
        for path, size in sizes.items()
        for start in ([0] if is_gzip(path) else range(0, size, step))
    ]
    tasks = spark.sparkContext.parallelize(ranges, len(ranges))
    return tasks.flatMap(lambda task: job.map_range(*task)).partitionBy(job.parts, int)


def map_whole_files(spark: SparkSession, job: Job, source: str) -> "RDD[Block]":
    files = read_files(spark, source).select(sql.input_file_name(), "content").rdd
    return files.flatMap(lambda file: job.map_file(*file)).partitionBy(job.parts, int)


def map_lines(spark: SparkSession, job: Job, source: str) -> "RDD[Block]":
    """A split's first line starts with where it came from, as more columns would cost every row."""
    spark.conf.set("spark.sql.adaptive.enabled", False)  # a part with no rows still needs its task
    is_first = sql.monotonically_increasing_id() % (1 << 33) == 0
    origin = sql.format_string("%s\t%d\t", sql.input_file_name(), sql.input_file_block_start())
    line = sql.when(is_first, sql.concat(origin.cast("binary"), "line")).otherwise(sql.col("line"))
    lines = read_lines(spark, source).select(line.alias("line"))
    by_part = lines.mapInArrow(job.map_batches, BLOCK_SCHEMA).repartitionById(job.parts, "part").rdd
    return by_part.map(lambda row: (row.part, ((row.file, row.start), row.number, row.rows)))


def run(spark: SparkSession, job: Job, source: str, dest: str) -> None:
    if job.route is Route.MOUNTED:
        blocks = map_mounted_files(spark, job)
    elif job.route is Route.WHOLE:
        blocks = map_whole_files(spark, job, source)
    else:
        blocks = map_lines(spark, job, source)
    # Before it saves an RDD, PySpark runs the first task alone to look at one item. So that it is
    # not run twice, all of them run now, and their results are kept.
    results = blocks.mapPartitions(job.reduce_part).persist(StorageLevel.DISK_ONLY)
    try:
        results.count()
        results.saveAsNewAPIHadoopFile(
            dest,
            "org.apache.hadoop.mapreduce.lib.output.TextOutputFormat",
            "org.apache.hadoop.io.NullWritable",
            "org.apache.hadoop.io.Text",
        )
    finally:
        results.unpersist()


def main() -> None:
    parser = argparse.ArgumentParser(description="secsort on a Spark cluster")
    parser.add_argument("source", help="a TSV file, a glob or a directory")
    parser.add_argument("dest", help="the directory of part files to make")
    parser.add_argument("options", nargs="?", default="", help="as for secsort_file_write")
    arguments = parser.parse_args()
    with SparkSession.builder.appName("secsort").getOrCreate() as spark:
        try:
            job = prepare(spark, arguments.source, arguments.options)
        except JobError as error:
            sys.exit(str(error))
        run(spark, job, arguments.source, arguments.dest)


if __name__ == "__main__":
    main()
