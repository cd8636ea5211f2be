"""Times examples/spark beside Spark's own sort_array(collect_list())."""

import argparse
import gzip
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import report
import secsort_spark
from cache import GEN, PROJECT
from pyspark.sql import SparkSession
from pyspark.sql import functions as sql
from secsort_spark import Route

PARTS = 2
GZIP_FILES = 8
# The last of each is the route that such input takes from HDFS or S3.
ROUTES = {"plain": (Route.MOUNTED, Route.LINES), "gzip": (Route.MOUNTED, Route.WHOLE)}
TITLES = {"plain": "one plain file", "gzip": f"{GZIP_FILES} gzip files"}


def with_secsort(route: Route, spark: SparkSession, source: str, dest: str) -> None:
    job = secsort_spark.prepare(spark, source, f"partitions={PARTS}", route)
    secsort_spark.run(spark, job, source, dest)


def with_collect_list(spark: SparkSession, source: str, dest: str) -> None:
    spark.conf.set("spark.sql.adaptive.enabled", False)  # it could merge the parts into one task
    spark.conf.unset("spark.sql.files.openCostInBytes")  # which secsort's job raises
    # Shuffling first spares a partial aggregation that would shrink nothing.
    rows = spark.read.csv(source, "k string, v long", sep="\t", quote="").repartition(PARTS, "k")
    values = sql.sort_array(sql.collect_list("v")).cast("array<string>")
    lists = rows.groupBy("k").agg(sql.array_join(values, ",").alias("list"))
    lists.sortWithinPartitions("k").select(sql.concat_ws("\t", "k", "list")).write.text(dest)


def lines_in(directory: Path) -> list[bytes]:
    """Sorted, as the two ways send a key to different parts."""
    return sorted(x for part in directory.glob("part-*") for x in part.read_bytes().splitlines())


def write_input(kind: str, rows: int, source: Path) -> None:
    text = subprocess.check_output([GEN, "ints", str(rows), "1"])
    source.mkdir()
    if kind == "plain":
        (source / "ints.tsv").write_bytes(text)
        return
    ends = [text.rindex(b"\n", 0, len(text) * (i + 1) // GZIP_FILES) + 1 for i in range(GZIP_FILES)]
    for i, (start, end) in enumerate(zip([0, *ends], ends, strict=False)):
        (source / f"{i}.tsv.gz").write_bytes(gzip.compress(text[start:end], compresslevel=1))


def race(spark: SparkSession, kind: str, rows: int, runs: int, folder: Path) -> list[list[str]]:
    """The rows of the table for one kind of input."""
    source = folder / kind
    write_input(kind, rows, source)
    # One split for each core, for all.
    size = sum(file.stat().st_size for file in source.iterdir())
    spark.conf.set("spark.sql.files.maxPartitionBytes", size // PARTS + 1)
    ways = {"collect_list": with_collect_list}
    ways |= {route.name: partial(with_secsort, route) for route in ROUTES[kind]}
    best = dict.fromkeys(ways, float("inf"))
    for run in range(1, runs + 1):
        outputs = []
        for name, way in ways.items():
            dest, start = folder / f"{kind}-{name}-{run}", time.perf_counter()
            way(spark, str(source), str(dest))
            seconds = time.perf_counter() - start
            best[name] = min(best[name], seconds)
            print(f"{kind}, run {run}, {name}: {seconds:.1f} s", flush=True)
            outputs.append(lines_in(dest))
        if any(output != outputs[0] for output in outputs):
            sys.exit("the outputs differ")
    own = best["collect_list"]
    ours = {route: best[route.name] for route in ROUTES[kind]}
    return [
        [TITLES[kind], route.value, f"{seconds:.1f} s", f"{own:.1f} s", f"{own / seconds:.1f}x"]
        for route, seconds in ours.items()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--runs", type=int, default=3, help="the first also warms up the JVMs")
    parser.add_argument("--input", choices=ROUTES, nargs="+", default=list(ROUTES))
    parser.add_argument("--record", action="store_true", help="put the result in the manual")
    arguments = parser.parse_args()
    with SparkSession.builder.getOrCreate() as spark, TemporaryDirectory() as folder:
        rows = [
            row
            for kind in arguments.input
            for row in race(spark, kind, arguments.rows, arguments.runs, Path(folder))
        ]
        size = report.spell_rows(arguments.rows)
        heads = ["Input", "Route", "secsort", "`sort_array(collect_list())`", "Lead"]
        result = (
            f"On Spark {spark.version}, for {size} rows of `ints`:\n\n{report.table(heads, rows)}"
        )
    print(result)
    if arguments.record:
        report.fill(PROJECT / "docs/performance.md", {"spark": result})


if __name__ == "__main__":
    main()
