# make examples       runs each example, and compares its output with its expected.txt
# make test-spark     tests examples/spark on two local executors, and part files against Hadoop's
# make bench-spark    times it beside Spark's own sort_array(collect_list()); BENCH=--help for more

EXAMPLES = shell c python node tcl
# Debian's Python can load extensions. One from pyenv may not.
PYTHON ?= /usr/bin/python3

RUN_shell = $(SQLITE3) -bail -init /dev/null < examples/shell/import.sql
RUN_c = build/examples/sizes
RUN_python = $(PYTHON) examples/python/best_scores.py
RUN_node = node examples/node/visits.js
RUN_tcl = $(TCLSH) examples/tcl/by_length.tcl

.PHONY: examples $(EXAMPLES:%=example-%) python-package spark-environment test-spark bench-spark

examples: $(EXAMPLES:%=example-%)

$(EXAMPLES:%=example-%): example-%: $(LOADABLE)
	@mkdir -p build/examples
	$(RUN_$*) > build/examples/$*.txt
	@diff -u examples/$*/expected.txt build/examples/$*.txt

example-c: build/examples/sizes
example-python: python-package
example-node: examples/node/node_modules/better-sqlite3

build/examples/sizes: examples/c/sizes.c libsecsort.a
	@mkdir -p $(@D)
	$(CC) -Wall -Wextra $(WERROR) $(CFLAGS) -Iext -o $@ $^ -lsqlite3 $(LIBS) -pthread

python-package:
	@mk/install-packages python3

examples/node/node_modules/better-sqlite3:
	@command -v npm >/dev/null || { echo "The Node example needs Node.js 20 or later, with npm." >&2; exit 1; }
	cd examples/node && npm install --no-audit --no-fund

SPARK_PREFIX ?= build/conda/spark
SUBMIT = SPARK_PREFIX="$(abspath $(SPARK_PREFIX))" tests/spark/submit

spark-environment:
	@mk/conda-env $(SPARK_PREFIX) pyspark=4.1 pyarrow=24 python=3.14 openjdk=17

test-spark: all build/bench/gen spark-environment
	$(SUBMIT) tests/spark/check.py

bench-spark: $(LOADABLE) build/bench/gen spark-environment
	$(SUBMIT) tests/bench/on_spark.py $(BENCH)
