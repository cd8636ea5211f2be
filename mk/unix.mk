# The suite on the other kinds of Unix that a Linux machine can stand in for.

MUSL_HOSTS = $(abspath build/musl-hosts)

.PHONY: flavour-posix test-posix test-musl

# What macOS runs, but on Linux. Only the objects of ext/os/generic are not those of the plain build.
flavour-posix: flavour-release
	+@$(MAKE_IN_PARALLEL) --silent FLAVOUR=posix BUILD=$(BUILD) OS_FOLDERS='posix generic' test-programs

test-posix: flavour-posix
	@$(RUN_TESTS) posix $(TESTS)

# The released files, in a tclsh and a sqlite3 that are linked to musl.
test-musl: platform-musl-x86_64 | build/sources/tcl8.6 build/sources/sqlite3
	@mk/install-packages musl-tools
	@mk/musl-hosts $(MUSL_HOSTS)
	+@$(MAKE_IN_PARALLEL) --silent PLATFORM=musl-x86_64 CC=musl-gcc \
	  CPPFLAGS='-I$(MUSL_HOSTS)/include -fvisibility=default' \
	  LDFLAGS='-L$(MUSL_HOSTS)/lib -Wl,-rpath,$(MUSL_HOSTS)/lib' SQLITE_LIBS=-lsqlite3 test-programs
	@HOST_TCLSH=$(MUSL_HOSTS)/bin/tclsh8.6 SQLITE3=$(MUSL_HOSTS)/bin/sqlite3 \
	  $(RUN_TESTS) musl-x86_64 $(TESTS)
