# The libraries that secsort links. A build for this machine takes them from the system. A build for
# a PLATFORM compiles each one from source, once, into build/libraries/PLATFORM/.

LIBRARY_FOLDER = build/libraries/$(PLATFORM)

ifeq ($(PLATFORM),)
  # `make deps` builds this. Without it, secsort.so needs the system's shared ISA-L where it runs.
  IGZIP ?= /usr/local/lib/libigzip.a
  LIBS ?= $(shell [ -e "$(IGZIP)" ] && echo $(IGZIP) || echo -lisal) -l:libzstd.a $(SYSTEM_LIBS)
  SQLITE_LIBS ?= -lsqlite3
else
  LIBRARY_HEADERS = build/libraries/include
  LIBRARY_CFLAGS = -isystem $(LIBRARY_HEADERS)
  BUILT_LIBRARIES = $(LIBRARY_FOLDER)/libigzip.a $(LIBRARY_FOLDER)/libzstd.a
  BUILT_SQLITE = $(LIBRARY_FOLDER)/libsqlite3.a
  LIBS = $(BUILT_LIBRARIES) $(SYSTEM_LIBS)
  SQLITE_LIBS = $(BUILT_SQLITE)
endif

# The command runs one statement in SQLite, so there its size matters more than its speed.
SQLITE_CFLAGS ?= -Os -DSQLITE_ENABLE_MATH_FUNCTIONS

build/sources/%:
	@mk/fetch-source $* $@

build/libraries/include: | $(addprefix build/sources/,libisal libzstd xxhash sqlite)
	@mkdir -p $@.new/isa-l
	@cp build/sources/libisal/include/*.h $@.new/isa-l
	@cp build/sources/libzstd/lib/*.h build/sources/xxhash/xxhash.h build/sources/sqlite/*.h $@.new
	@mv $@.new $@

build_library = SYSTEM=$(SYSTEM) PROCESSOR=$(PROCESSOR) AR='$(AR)' \
  CC='$(CC) -g0 $(SYSTEM_CFLAGS) $(1)' mk/build-library $(firstword $|) $@

$(LIBRARY_FOLDER)/libigzip.a: | build/sources/libisal $(TOOLCHAIN)
	@$(call build_library,-fvisibility=hidden)

$(LIBRARY_FOLDER)/libzstd.a: | build/sources/libzstd $(TOOLCHAIN)
	@$(call build_library,-fvisibility=hidden)

$(LIBRARY_FOLDER)/libsqlite3.a: | build/sources/sqlite $(TOOLCHAIN)
	@$(call build_library,$(SQLITE_CFLAGS))
