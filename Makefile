# make            builds secsort.so and bin/secsort
# make deps       installs the packages that building and testing need
# make demo       runs the main job on a sample
# make test       runs the tests
#
# The files in mk/ hold the other targets.

FLAVOUR ?= release
BUILD ?= build/$(FLAVOUR)
LOADABLE ?= $(if $(filter release,$(FLAVOUR)),,$(BUILD)/)secsort.so
SQLITE3 ?= sqlite3

CFLAGS ?= -O2 -g
REQUIRED_CFLAGS = -std=c11 -D_GNU_SOURCE -Wall -Wextra $(WERROR) -Iext -fPIC -fvisibility=hidden -pthread
# SQLite loads extensions with global symbols, so all but the entry points stay hidden.
SHARED_LDFLAGS = -shared -pthread -Wl,-z,defs,-z,nodelete,--exclude-libs,ALL
# `make deps` builds this. Without it, secsort.so needs the system's shared ISA-L where it runs.
IGZIP ?= /usr/local/lib/libigzip.a
LIBS ?= $(shell [ -e "$(IGZIP)" ] && echo $(IGZIP) || echo -lisal) -l:libzstd.a -lm

SOURCES := $(filter-out ext/icu/%,$(sort $(wildcard ext/*.c ext/*/*.c ext/*/*/*.c ext/*/*/*/*.c)))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)

# `make -j deps demo` must install before it compiles.
AFTER_DEPS := $(filter deps,$(MAKECMDGOALS))

.PHONY: all deps demo clean
.DELETE_ON_ERROR:

all: $(LOADABLE)

$(LOADABLE): $(OBJECTS)
	$(CC) $(CFLAGS) $(FLAVOUR_FLAGS) $(SHARED_LDFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/%.o: %.c | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(CC) $(REQUIRED_CFLAGS) $(CPPFLAGS) $(CFLAGS) $(FLAVOUR_FLAGS) -MMD -MP -c -o $@ $<

deps:
	@mk/install-packages gcc libc6-dev sqlite3 libsqlite3-dev libxxhash-dev libisal-dev libzstd-dev \
	  tcl libsqlite3-tcl zstd zlib1g-dev
	@mk/install-igzip $(IGZIP) || echo "ISA-L will be linked as a shared library." >&2

demo: $(LOADABLE)
	$(SQLITE3) -tabs :memory: '.load ./secsort' "SELECT * FROM secsort_file('examples/data/pairs.tsv')"

clean:
	rm -rf bin build secsort.so secsort_icu.so libsecsort.a secsort-*.tar.gz

include $(sort $(wildcard mk/*.mk))
-include $(OBJECTS:.o=.d)
