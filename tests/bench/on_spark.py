"""Times examples/spark beside Spark's own sort_array(collect_list())."""

import argparse
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import report
import secsort_spark
from cache import GEN, PROJECT
from pyspark.sql import SparkSession
from pyspark.sql import functions as sql

PARTS = 2
RUNS = 3  # the first also warms up the JVMs


def with_secsort(spark: SparkSession, source: str, dest: str) -> None:
    job = secsort_spark.prepare(spark, source, f"partitions={PARTS}")
    secsort_spark.run(spark, job, source, dest)


def with_collect_list(spark: SparkSession, source: str, dest: str) -> None:
    spark.conf.set("spark.sql.adaptive.enabled", False)  # it could merge the parts into one task
    # Shuffling first spares a partial aggregation that would shrink nothing.
    rows = spark.read.csv(source, "k string, v long", sep="\t", quote="").repartition(PARTS, "k")
    values = sql.sort_array(sql.collect_list("v")).cast("array<string>")
    lists = rows.groupBy("k").agg(sql.array_join(values, ",").alias("list"))
    lists.sortWithinPartitions("k").select(sql.concat_ws("\t", "k", "list")).write.text(dest)


def lines_in(directory: Path) -> list[bytes]:
    """Sorted, as the two ways send a key to different parts."""
    return sorted(x for part in directory.glob("part-*") for x in part.read_bytes().splitlines())


def race(spark: SparkSession, rows: int, folder: Path) -> tuple[float, float]:
    """The best seconds of Spark's own way, and of secsort."""
    source = folder / "ints.tsv"
    with source.open("wb") as file:
        subprocess.run([GEN, "ints", str(rows), "1"], stdout=file, check=True)
    # One split for each core, for both.
    spark.conf.set("spark.sql.files.maxPartitionBytes", source.stat().st_size // PARTS + 1)
    own: list[float] = []
    ours: list[float] = []
    for run in range(1, RUNS + 1):
        outputs = []
        for way, seconds in ((with_collect_list, own), (with_secsort, ours)):
            dest, start = folder / f"{way.__name__}-{run}", time.perf_counter()
            way(spark, str(source), str(dest))
            seconds.append(time.perf_counter() - start)
            print(f"run {run}, {way.__name__}: {seconds[-1]:.1f} s", flush=True)
            outputs.append(lines_in(dest))
        if outputs[0] != outputs[1]:
            sys.exit("the outputs differ")
    return min(own), min(ours)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--record", action="store_true", help="put the result in the manual")
    arguments = parser.parse_args()
    with SparkSession.builder.getOrCreate() as spark, TemporaryDirectory() as folder:
        own, ours = race(spark, arguments.rows, Path(folder))
        result = (
            f"On Spark {spark.version}, {report.spell_rows(arguments.rows)} rows of `ints` take"
            f" {ours:.1f} s with secsort and {own:.1f} s with\n`sort_array(collect_list())`:"
            f" a lead of **{own / ours:.1f}x**."
        )
    print(result)
    if arguments.record:
        report.fill(PROJECT / "docs/performance.md", {"spark": result})


if __name__ == "__main__":
    main()
