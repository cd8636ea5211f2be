# The libraries that secsort links. A build for this machine takes them from the system. A build for
# a PLATFORM compiles each one from source, once, into build/libraries/PLATFORM/.

LIBRARY_FOLDER = build/libraries/$(or $(PLATFORM),native)
# The static library if there is one, so that secsort.so can be copied to another machine by itself.
static_or_shared = $(or $(firstword $(shell ls $(1) 2>/dev/null)),$(2))

ifeq ($(PLATFORM)$(SYSTEM),macos)
  # Apple's own SQLite cannot load extensions, and its headers cannot build one.
  HOMEBREW := $(shell brew --prefix)
  LIBRARY_CFLAGS = -isystem $(HOMEBREW)/opt/sqlite/include -isystem $(HOMEBREW)/include
  LIBS ?= $(call static_or_shared,$(HOMEBREW)/lib/libisal.a,$(HOMEBREW)/lib/libisal.dylib) \
    $(call static_or_shared,$(HOMEBREW)/lib/libzstd.a,$(HOMEBREW)/lib/libzstd.dylib) $(SYSTEM_LIBS)
  SQLITE_LIBS ?= -L$(HOMEBREW)/opt/sqlite/lib -lsqlite3
  SQLITE3 ?= $(HOMEBREW)/opt/sqlite/bin/sqlite3
else ifeq ($(PLATFORM),)
  # Debian has ISA-L only as a shared library, so there `make deps` builds this.
  IGZIP ?= $(LIBRARY_FOLDER)/libigzip.a
  LIBS ?= $(call static_or_shared,$(call on_library_path,libisal.a) $(IGZIP),-lisal) \
    $(call static_or_shared,$(call on_library_path,libzstd.a),-lzstd) $(SYSTEM_LIBS)
  on_library_path = $$($(CC) -print-file-name=$(1))
  SQLITE_LIBS ?= -lsqlite3
else
  LIBRARY_HEADERS = build/libraries/include
  LIBRARY_CFLAGS = -isystem $(LIBRARY_HEADERS)
  BUILT_LIBRARIES = $(LIBRARY_FOLDER)/libigzip.a $(LIBRARY_FOLDER)/libzstd.a
  BUILT_SQLITE = $(LIBRARY_FOLDER)/libsqlite3.a
  LIBS = $(BUILT_LIBRARIES) $(SYSTEM_LIBS)
  SQLITE_LIBS = $(BUILT_SQLITE)
endif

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
