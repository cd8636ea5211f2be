# The tests, and the flavours of the build that they run on. See docs/testing.md.
#
# make test TESTS='order listing'     some files only
# make test MATCH='*gap*' SEED=7      some tests only; other random data
# make test-release, test-tiny, test-asan, test-tsan, test-newest, test-lean

TCLSH ?= tclsh
JOBS ?= $(shell nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)
export MATCH SEED ROUNDS JOBS SQLITE3

# A sanitizer's report needs only line numbers, and -g1 compiles them sooner than -g.
SANITIZERS = -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
# Under SECSORT_TINY a few rows cross chunks, start threads and spill: see ext/base/sizes.h.
FLAGS_tiny = -O1 -DSECSORT_TINY
FLAGS_asan = $(SANITIZERS)
FLAGS_asan-tiny = $(SANITIZERS) -DSECSORT_TINY
FLAGS_tsan-tiny = -O1 -g1 -fsanitize=thread -DSECSORT_TINY
FLAVOUR_FLAGS = $(FLAGS_$(FLAVOUR))

MAKE_IN_PARALLEL = $(MAKE) --no-print-directory $(if $(findstring -j,$(MAKEFLAGS)),,-j$(JOBS))
RUN_TESTS = $(TCLSH) tests/run.tcl
sanitizer_runtime = SANITIZER_RUNTIME=$$($(CC) -print-file-name=lib$(1).so)

.PHONY: test test-release test-tiny test-asan test-tsan test-newest test-lean test-programs

HOSTS = $(addprefix build/$(FLAVOUR)/,faults connections forks)

# What the tests need of one flavour.
test-programs: $(if $(filter release,$(FLAVOUR)),all,$(LOADABLE)) $(HOSTS)

$(HOSTS): build/$(FLAVOUR)/%: $(BUILD)/tests/hosts/%.o $(OBJECTS) | $(BUILT_LIBRARIES) $(BUILT_SQLITE)
	@mkdir -p $(@D)
	$(LINK) $(WRAPS) -o $@ $^ $(SQLITE_LIBS) -lz $(LIBS)

# The product's own objects, with each call that inject.c has a wrapper for sent there.
build/$(FLAVOUR)/faults: $(BUILD)/tests/hosts/inject.o
build/$(FLAVOUR)/faults: WRAPS = $(shell nm $(BUILD)/tests/hosts/inject.o | sed -n 's/.* T __wrap_/-Wl,--wrap=/p')

-include $(wildcard $(BUILD)/tests/hosts/*.d)

flavour-%: | $(AFTER_DEPS)
	+@$(MAKE_IN_PARALLEL) --silent FLAVOUR=$* test-programs

test: flavour-release flavour-tiny
	@$(RUN_TESTS) 'release tiny' $(TESTS)

test-release test-tiny: test-%: flavour-%
	@$(RUN_TESTS) $* $(TESTS)

test-asan: flavour-asan flavour-asan-tiny
	@$(call sanitizer_runtime,asan) $(RUN_TESTS) 'asan asan-tiny' $(TESTS)

test-tsan: flavour-tsan-tiny
	@$(call sanitizer_runtime,tsan) $(RUN_TESTS) tsan-tiny $(TESTS)

# Tcl's binding links to libsqlite3.so.0, so the library path decides which SQLite it runs.
NEWEST_SQLITE ?= build/conda/sqlite
test-newest: flavour-release
	@mk/conda-env $(NEWEST_SQLITE) sqlite
	@SQLITE_PREFIX=$(abspath $(NEWEST_SQLITE)) $(RUN_TESTS) release $(TESTS)

LEAN_TESTS = sql tables lookups planner trust aggregate ordering listing files_read
test-lean: flavour-release | build/sources/sqlite
	@mk/lean-sqlite build/lean-sqlite
	@SQLITE_PREFIX=$(abspath build/lean-sqlite) $(RUN_TESTS) release $(or $(TESTS),$(LEAN_TESTS))
