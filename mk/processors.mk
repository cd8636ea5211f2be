# The main tests on other processors, under qemu-user on x86-64 Debian.

PROCESSOR_TESTS = sql ordering listing partitions docs property $(notdir $(wildcard tests/file*.test))
AARCH64_ROOT = $(abspath build/aarch64-root)
# Emulation is some ten times slower.
FEWER_ROUNDS = ROUNDS=$(or $(ROUNDS),0.15)

.PHONY: test-no-avx2 test-aarch64

# The very same secsort.so, on the first x86-64 processors.
test-no-avx2: flavour-release
	@$(FEWER_ROUNDS) EMULATOR='qemu-x86_64 -cpu qemu64' SQLITE3=$$(command -v $(SQLITE3)) \
	  $(RUN_TESTS) release $(or $(TESTS),$(PROCESSOR_TESTS))

test-aarch64:
	@mk/unpack-foreign $(AARCH64_ROOT) arm64 libc6 zlib1g libisal2 libisal-dev libzstd-dev \
	  sqlite3 libsqlite3-0 libsqlite3-dev libreadline8 libtinfo6 tcl8.6 libtcl8.6 libsqlite3-tcl
	+@$(MAKE_IN_PARALLEL) --silent FLAVOUR=aarch64 CC=aarch64-linux-gnu-gcc IGZIP= \
	  LDFLAGS=-L$(AARCH64_ROOT)/usr/lib/aarch64-linux-gnu all
	@$(FEWER_ROUNDS) EMULATOR='qemu-aarch64 -L $(AARCH64_ROOT)' \
	  HOST_TCLSH=$(AARCH64_ROOT)/usr/bin/tclsh8.6 SQLITE3=$(AARCH64_ROOT)/usr/bin/sqlite3 \
	  $(RUN_TESTS) aarch64 $(or $(TESTS),$(PROCESSOR_TESTS))
