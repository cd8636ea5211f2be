"""examples/spark on two executors, and Hadoop itself, against secsort on one machine."""

import bz2
import gzip
import os
import shutil
import signal
import subprocess
import unittest
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pyspark import TaskContext
from pyspark.sql import SparkSession
from secsort_spark import Job, JobError, Route, prepare, run, unmounted_route

SPLIT_BYTES = 50_000


def generated(shape: str, rows: int, seed: int = 1) -> bytes:
    return subprocess.check_output(["build/bench/gen", shape, str(rows), str(seed)])


def contents(directory: Path) -> dict[str, bytes]:
    """Without the checksums that Hadoop's local file system keeps beside each file."""
    return {path.name: path.read_bytes() for path in directory.iterdir() if path.suffix != ".crc"}


@dataclass(frozen=True)
class DyingJob(Job):  # type: ignore[misc]
    """The first task of each stage is killed on its first attempt, with its output begun."""

    graves: Path

    def dying(self, stage: str, output: Any) -> Any:  # noqa: ANN401
        task = TaskContext.get()
        for item in output:
            yield item
            if task.partitionId() == 0 and task.attemptNumber() == 0:
                (self.graves / stage).touch()
                os.kill(os.getpid(), signal.SIGKILL)

    def map_split(self, split: Any, pieces: Any) -> Any:  # noqa: ANN401
        return self.dying("map", super().map_split(split, pieces))

    def reduce_part(self, blocks: Any) -> Any:  # noqa: ANN401
        return self.dying("reduce", super().reduce_part(blocks))


class Scratch(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(TemporaryDirectory()))
        self.source, self.dest = self.folder / "the input", self.folder / "out"
        self.source.mkdir()

    def given(self, rows: bytes, name: str = "a.tsv") -> None:
        (self.source / name).write_bytes(rows)

    def assert_same_as_one_machine(self, options: str) -> None:
        local = self.folder / "local"
        shutil.rmtree(local, ignore_errors=True)
        subprocess.run(["bin/secsort", "-i", self.source, "-o", local, options], check=True)
        expected = contents(local)
        self.assertTrue(any(expected.values()))
        self.assertEqual(contents(self.dest), expected)


class Commands(Scratch):
    def test_spark_submit(self) -> None:
        self.given(generated("ints", 10_000))
        job = ["examples/spark/secsort_spark.py", str(self.source), str(self.dest), "partitions=3"]
        alone = {name: value for name, value in os.environ.items() if "PYSPARK" not in name}
        subprocess.run(["tests/spark/submit", *job], env=alone, check=True)
        self.assert_same_as_one_machine("partitions=3")

    def test_hadoop_writes_the_same_part_files(self) -> None:
        self.given(generated("chinese", 2_000) + generated("few", 5_000))
        classes = f"{self.folder}:{os.environ['SPARK_HOME']}/jars/*:tests/spark"
        program = "tests/spark/SecondarySort.java"
        subprocess.run(
            ["javac", "-proc:none", "-cp", classes, "-d", self.folder, program], check=True
        )
        arguments = [str(self.source), str(self.dest), "101"]  # so many that some are empty
        subprocess.run(["java", "-cp", classes, "SecondarySort", *arguments], check=True)
        self.assertIn(b"", [rows for name, rows in contents(self.dest).items() if "part" in name])
        self.assert_same_as_one_machine("partitions=101")


class OnCluster(Scratch):
    spark: SparkSession

    @classmethod
    def setUpClass(cls) -> None:
        cls.spark = cls.enterClassContext(SparkSession.builder.getOrCreate())
        cls.spark.conf.set("spark.sql.files.maxPartitionBytes", SPLIT_BYTES)

    def prepared(self, options: str, route: Route | None = None) -> Job:
        return prepare(self.spark, str(self.source), options, route)

    def run_job(self, job: Job) -> None:
        run(self.spark, job, str(self.source), str(self.dest))

    def assert_same_on_spark(self, options: str) -> None:
        self.run_job(self.prepared(options))
        self.assert_same_as_one_machine(options)

    def assert_same_by_routes(self, options: str, *routes: Route) -> None:
        for route in routes:
            with self.subTest(route):
                shutil.rmtree(self.dest, ignore_errors=True)
                self.run_job(self.prepared(options, route))
                self.assert_same_as_one_machine(options)

    def test_input_order_holds_across_splits_and_files(self) -> None:
        self.given(gzip.compress(generated("ints", 3_000, 2)), "a.tsv.gz")
        self.given(generated("ints", 10_000), "b[1].tsv")
        self.given(b"", "_SUCCESS")
        self.given(b"", "c.tsv")
        self.given(gzip.compress(b"str1\t1\n") + gzip.compress(b"str1\t2"), "d %20.tsv.gz")
        self.assert_same_by_routes("partitions=3, order=()", *Route)

    def test_input_order_holds_across_the_blocks_of_a_split(self) -> None:
        self.given(gzip.compress(generated("ints", 200_000), compresslevel=1), "a.tsv.gz")
        self.assert_same_by_routes("partitions=1, order=()", Route.MOUNTED, Route.LINES)

    def test_the_route_follows_the_files(self) -> None:
        self.given(gzip.compress(b"a\t1\n"), "a.tsv.gz")
        self.assertIs(self.prepared("").route, Route.MOUNTED)
        self.assertIs(unmounted_route(self.spark, str(self.source)), Route.WHOLE)
        self.given(generated("ints", 10_000), "b.tsv")
        self.assertIs(unmounted_route(self.spark, str(self.source)), Route.LINES)
        self.given(bz2.compress(b"a\t1\n"), "c.tsv.bz2")
        self.assertIs(self.prepared("").route, Route.LINES)

    def test_header_names_positions_and_a_key_that_is_not_first(self) -> None:
        for seed in (1, 2):
            self.given(b"user\tthe page\tat\r\n" + generated("events", 3_000, seed), f"{seed}.tsv")
        self.assert_same_on_spark(
            "partitions=2, partitioner=java, key='the page' desc, value=c1, order=(at desc, c1),"
            " distinct, limit=3, sep=', ', write_header"
        )

    def test_filters_and_expressions(self) -> None:
        self.given(b"user\tpage\tat\n" + generated("events", 6_000))
        self.assert_same_on_spark(
            "partitions=3, where=(at % 3 <> 0 AND page NOT LIKE '%,%'), write_header,"
            " key=(length(page) - 9 AS size, upper(substr(c1, -1))), order=-at, limit=5"
        )

    def test_reducers_as_csv(self) -> None:
        self.given(generated("events", 6_000))
        self.assert_same_on_spark(
            "partitions=2, partition=length(c2) % 2, key=2, value=(count(), max(c3) - min(c3)),"
            " having=(sum(c3 % 7) > 3), output=csv"
        )

    def test_the_top_groups_in_one_part(self) -> None:
        self.given(generated("few", 10_000))
        self.assert_same_on_spark(
            "partitions=1, value=count() AS n, order_groups=n desc, limit_groups=3"
        )

    def test_a_quote_past_the_sample_fails_the_job(self) -> None:
        self.given(generated("ints", 5_000) + b'"a"\t1\n')
        with self.assertRaisesRegex(Exception, "quote=no"):
            self.run_job(self.prepared("partitions=2"))

    def test_the_clusters_settings_change_no_result(self) -> None:
        for name, value in {
            "spark.sql.execution.arrow.useLargeVarTypes": "true",
            "spark.sql.files.maxPartitionNum": "1",
        }.items():
            self.spark.conf.set(name, value)
            self.addCleanup(self.spark.conf.unset, name)
        for seed in (1, 2):
            self.given(b"user\tpage\tat\n" + generated("events", 3_000, seed), f"{seed}.tsv")
        options = "partitions=2, key=user, value=page, order=at"
        self.assert_same_by_routes(options, Route.WHOLE, Route.LINES)

    def test_lines_that_meet_or_span_the_ends_of_splits(self) -> None:
        sizes = (SPLIT_BYTES, SPLIT_BYTES - 1, 5, SPLIT_BYTES - 3, 2 * SPLIT_BYTES + 9, 4)
        lines = (b"%d\t" % i + b"x" * (size - 3) + b"\n" for i, size in enumerate(sizes))
        self.given(b"".join(lines)[:-1], "b[1] %20.tsv")
        self.assert_same_on_spark("partitions=2, header=no")

    def test_a_damaged_file_fails_the_job(self) -> None:
        self.spark.conf.set("spark.sql.files.ignoreCorruptFiles", "true")
        self.given(generated("ints", 100))
        self.given(gzip.compress(generated("ints", 3_000))[:-2_000], "b.tsv.gz")
        for route in Route:
            with self.subTest(route), self.assertRaisesRegex(Exception, r"b\.tsv\.gz"):
                self.run_job(self.prepared("partitions=2", route))
            shutil.rmtree(self.dest, ignore_errors=True)

    def test_nulls_quotes_and_empty_parts(self) -> None:
        self.given(b'a\t2\nNA\tNA\n\t5\na\t"1\n\na\tNA\n')
        self.assert_same_on_spark("partitions=4, null=NA, nulls=keep, format=json")

    def test_whole_rows_in_the_sources_own_parts(self) -> None:
        self.given(b"a\t1\t30\nb\t0\t4\nc\t1\t200\n")
        self.assert_same_on_spark("partitions=2, partition=c2, rows, key=(), order=c3 desc")

    def test_killed_tasks_are_retried_to_the_same_bytes(self) -> None:
        self.given(generated("ints", 10_000))
        self.run_job(DyingJob(**vars(self.prepared("partitions=2")), graves=self.folder))
        self.assertTrue((self.folder / "map").exists() and (self.folder / "reduce").exists())
        self.assert_same_as_one_machine("partitions=2")

    def test_a_bad_row_fails_the_job(self) -> None:
        self.given(generated("ints", 5_000) + b"one\ttoo\tmany\n")
        with self.assertRaisesRegex(Exception, r"secsort: .*a\.tsv \(from byte 50000\)"):
            self.run_job(self.prepared("partitions=2"))
        self.assertEqual([*self.dest.glob("_SUCCESS"), *self.dest.glob("part-*")], [])

    def test_no_split_drops_its_last_row_as_a_footer(self) -> None:
        self.given(b"Total\t1\n" * 10_000)
        with self.assertRaisesRegex(Exception, "drop its footer with where="):
            self.run_job(self.prepared("header=no, footer=skip"))

    def test_what_would_differ_is_refused(self) -> None:
        self.given(b"a,1\nb,2\n")
        for options, cause in {
            "": "tab-separated",
            "dsec": "dsec.*desc",
            "partitions=2, partitioner=range": "range",
            "key=c1 collate nocase": "COLLATE",
            "key=random() % 2": "random",
            "partitions=2, limit_groups=1": "partitions=1",
            "compress=gzip": "compress",
            "delimiter=tab, key=filename": "filename",
            "delimiter=tab, where=(nosuch > 1)": "no such column 'nosuch'",
        }.items():
            with self.subTest(options), self.assertRaisesRegex(JobError, cause):
                self.prepared(options)


if __name__ == "__main__":
    unittest.main(verbosity=2, warnings="ignore")
