# make            builds secsort.so and bin/secsort
# make deps       installs the packages that building and testing need
# make demo       runs the main job on a sample
# make test       runs the tests
#
# The files in mk/ hold the other targets.

.DEFAULT_GOAL = all
SETTINGS = mk/platforms.mk mk/libraries.mk
include $(SETTINGS)

FLAVOUR ?= release
BUILD ?= build/$(FLAVOUR)
# The plain build leaves its products at the top, and every other in its own folder.
PRODUCTS = $(if $(filter release,$(FLAVOUR)),,build/$(FLAVOUR)/)
LOADABLE ?= $(PRODUCTS)secsort$(LOADABLE_SUFFIX)
SQLITE3 ?= sqlite3
VERSION := $(shell sed -n 's/^.define SECSORT_VERSION "\(.*\)"/\1/p' ext/secsort.h)

CFLAGS ?= -O2 -g
# A fused multiply and add would round differently from one processor to the next.
REQUIRED_CFLAGS = -std=c11 -D_GNU_SOURCE -Wall -Wextra -Wno-psabi $(WERROR) -Iext -fvisibility=hidden \
  -ffp-contract=off $(SYSTEM_CFLAGS) $(THREADS) $(LIBRARY_CFLAGS)
LINK = $(CC) $(CFLAGS) $(FLAVOUR_FLAGS) $(THREADS) $(LDFLAGS)

SOURCES := $(filter-out ext/icu/% ext/os/%,$(wildcard ext/*.c ext/*/*.c ext/*/*/*.c ext/*/*/*/*.c))
SOURCES := $(sort $(SOURCES) $(wildcard $(OS_FOLDERS:%=ext/os/%/*.c)))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)

# `make -j deps demo` must install before it compiles.
AFTER_DEPS := $(filter deps,$(MAKECMDGOALS))

.PHONY: all deps demo clean
.DELETE_ON_ERROR:

all: $(LOADABLE)

$(LOADABLE): $(OBJECTS) | $(BUILT_LIBRARIES)
	@mkdir -p $(@D)
	$(LINK) $(SHARED_LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/%.o: %.c | $(AFTER_DEPS) $(TOOLCHAIN) $(LIBRARY_HEADERS)
	@mkdir -p $(@D)
	$(CC) $(REQUIRED_CFLAGS) $(CPPFLAGS) $(CFLAGS) $(FLAVOUR_FLAGS) -MMD -MP -c -o $@ $<

deps:
ifeq ($(SYSTEM),macos)
	brew install sqlite xxhash isa-l zstd
else
	@mk/install-packages gcc libc6-dev sqlite3 libsqlite3-dev libxxhash-dev libisal-dev libzstd-dev \
	  tcl libsqlite3-tcl zstd zlib1g-dev
	@! command -v apt-get >/dev/null || $(MAKE) --silent PLATFORM= build/libraries/native/libigzip.a || \
	  echo "ISA-L will be linked as a shared library." >&2
endif

demo: $(LOADABLE)
	$(SQLITE3) -tabs :memory: '.load ./secsort' "SELECT * FROM secsort_file('examples/data/pairs.tsv')"

clean:
	rm -rf bin build dist examples/browser/wasm $(LOADABLE) $(ICU_LOADABLE) libsecsort.a secsort-*.tar.gz

include $(filter-out $(SETTINGS),$(sort $(wildcard mk/*.mk)))
-include $(OBJECTS:.o=.d)
