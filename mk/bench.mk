# make bench: secsort beside the best alternative, case by case. See docs/performance.md.
#
# make bench BENCH='race --rows 1000000'    some cases only; BENCH=--help lists them

BENCH_TOOLS = build/bench/gen build/bench/stopwatch.so
BENCH_CFLAGS = -std=c11 -D_GNU_SOURCE -Wall -Wextra $(WERROR) -O2

.PHONY: bench

bench: all $(BENCH_TOOLS)
	@mk/install-packages python3 datamash
	@python3 tests/bench/run.py $(BENCH)

build/bench/gen: tests/bench/gen.c | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(CC) $(BENCH_CFLAGS) -o $@ $< -lm

build/bench/stopwatch.so: tests/bench/stopwatch.c | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(CC) $(BENCH_CFLAGS) -shared -fPIC -o $@ $<
