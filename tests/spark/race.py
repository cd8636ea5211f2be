"""race.py ROWS: times examples/spark beside Spark's own sort_array(collect_list())."""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import secsort_spark
from pyspark.sql import SparkSession
from pyspark.sql import functions as sql

PARTS = 2
RUNS = 2  # the first also warms up the JVMs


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


def race(spark: SparkSession, rows: str) -> None:
    best: dict[str, float] = {}
    with TemporaryDirectory() as folder:
        source = Path(folder, "ints.tsv")
        with source.open("wb") as file:
            subprocess.run(["build/bench/gen", "ints", rows, "1"], stdout=file, check=True)
        # One split for each core, for both.
        spark.conf.set("spark.sql.files.maxPartitionBytes", source.stat().st_size // PARTS + 1)
        for run in range(RUNS):
            outputs = []
            for way in (with_collect_list, with_secsort):
                dest, start = Path(folder, f"{way.__name__}-{run}"), time.perf_counter()
                way(spark, str(source), str(dest))
                seconds = time.perf_counter() - start
                print(f"run {run + 1}, {way.__name__}: {seconds:.1f} s", flush=True)
                best[way.__name__] = min(seconds, best.get(way.__name__, seconds))
                outputs.append(lines_in(dest))
            if outputs[0] != outputs[1]:
                sys.exit("the outputs differ")
    ratio = best["with_collect_list"] / best["with_secsort"]
    print(f"Spark {spark.version}, best of {RUNS}: secsort is {ratio:.1f}x as fast")


if __name__ == "__main__":
    with SparkSession.builder.getOrCreate() as session:
        race(session, sys.argv[1])
