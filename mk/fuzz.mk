# make fuzz [FUZZ_SECONDS=600]: runs each libFuzzer target in tests/fuzz; fuzz-NAME runs one.
#
# tests/fuzz/NAME.c is linked with all of ext/ and with SQLite. Inputs in tests/fuzz/NAME/ are its
# seeds, and tests/fuzz/NAME.dict is its dictionary. What it finds goes to build/fuzz/.

FUZZ_CC ?= clang
FUZZ_SECONDS ?= 60
FUZZERS := $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FLAGS_fuzz = $(SANITIZERS) -fsanitize=fuzzer-no-link -DSECSORT_TINY -DSQLITE_CORE

.PHONY: fuzz
fuzz: $(FUZZERS:%=fuzz-%)

fuzz-%: tests/fuzz/%.c
	+@$(MAKE_IN_PARALLEL) --silent FLAVOUR=fuzz CC=$(FUZZ_CC) build/fuzz/$*-fuzzer
	@mkdir -p build/fuzz/$*-corpus
	build/fuzz/$*-fuzzer -max_total_time=$(FUZZ_SECONDS) -timeout=20 -verbosity=0 \
	  -print_final_stats=1 -artifact_prefix=build/fuzz/$*- \
	  $(addprefix -dict=,$(wildcard tests/fuzz/$*.dict)) build/fuzz/$*-corpus $(wildcard tests/fuzz/$*/)

$(FUZZERS:%=$(BUILD)/%-fuzzer): $(BUILD)/%-fuzzer: $(BUILD)/tests/fuzz/%.o $(OBJECTS)
	$(CC) $(FLAVOUR_FLAGS) -fsanitize=fuzzer -pthread -o $@ $^ -lsqlite3 $(LIBS)

-include $(FUZZERS:%=$(BUILD)/tests/fuzz/%.d)
