# make bench: secsort beside the best alternative, case by case. See docs/performance.md.
#
# make bench BENCH='race --rows 1000000'    some cases only; BENCH=--help lists them
# make bench BENCH=serial                   the share of each job that only one thread can do

BENCH_TOOLS = build/bench/gen build/bench/stopwatch.so build/bench/serial/secsort.so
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

# The product's own objects, with each call that serial.c has a wrapper for sent there.
build/bench/serial/secsort.so: $(BUILD)/tests/bench/serial.o $(OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(SHARED_LDFLAGS) $$(nm $< | sed -n 's/.* T __wrap_/-Wl,--wrap=/p') -o $@ $^ $(LIBS)

-include $(BUILD)/tests/bench/serial.d
