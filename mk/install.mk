# make install, uninstall    under PREFIX, staged in DESTDIR
# make libsecsort.a          the static library
# make single                build/single/secsort.c and secsort.h
# make dist                  secsort-VERSION.tar.gz, of the last commit
# make check-install         tries all of these outside the checkout

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
LDCONFIG ?= PATH="$$PATH:/sbin" ldconfig

BIN_FOLDER = $(DESTDIR)$(PREFIX)/bin
INCLUDE_FOLDER = $(DESTDIR)$(PREFIX)/include
LIB_FOLDER = $(DESTDIR)$(LIBDIR)

.PHONY: install uninstall single check-single dist check-install

single: build/single/secsort.c build/single/secsort.h

# So that `sudo make install` makes no folder in build/ that its user cannot clean.
ifeq ($(PLATFORM),)
all demo: single
endif

build/single/secsort.c: mk/amalgamate.awk $(SOURCES) $(wildcard ext/*.h ext/*/*.h ext/*/*/*.h ext/*/*/*/*.h)
	@mkdir -p $(@D)
	@awk -f $< $(SOURCES) > $@

build/single/secsort.h: ext/secsort.h
	@mkdir -p $(@D)
	@cp $< $@

# Two files that use one name break `make install`, so the tests look for that too.
test: check-single
check-single: build/single/secsort.c | $(AFTER_DEPS)
	@$(CC) $(REQUIRED_CFLAGS) $(CPPFLAGS) -fsyntax-only $<

# Made from the single file, in which no name of ours can clash with a host's.
libsecsort.a: build/single/secsort.c | $(AFTER_DEPS)
	$(CC) $(REQUIRED_CFLAGS) $(CPPFLAGS) $(CFLAGS) -DSQLITE_CORE -c -o build/single/secsort.o $<
	rm -f $@ && $(AR) rcs $@ build/single/secsort.o

# The loader's cache lists a file only if a name that starts with "lib" leads to it.
refresh_loader_cache = $(if $(DESTDIR),,[ "$$(id -u)" -ne 0 ] || $(LDCONFIG))

install: all libsecsort.a
	install -d "$(BIN_FOLDER)" "$(INCLUDE_FOLDER)" "$(LIB_FOLDER)/pkgconfig"
	for file in secsort.so $$(ls secsort_icu.so 2>/dev/null); do \
	  install -m 644 $$file "$(LIB_FOLDER)" && ln -sf $$file "$(LIB_FOLDER)/lib$$file.0" || exit; \
	done
	install -m 644 libsecsort.a "$(LIB_FOLDER)"
	install -m 644 ext/secsort.h "$(INCLUDE_FOLDER)"
	sed 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@VERSION@|$(VERSION)|; s|@LIBS@|-lisal -lzstd $(SYSTEM_LIBS)|' \
	  mk/secsort.pc.in > "$(LIB_FOLDER)/pkgconfig/secsort.pc"
	chmod 644 "$(LIB_FOLDER)/pkgconfig/secsort.pc"
	install -m 755 $(COMMAND) "$(BIN_FOLDER)"
	$(refresh_loader_cache)

uninstall:
	rm -f "$(BIN_FOLDER)/secsort" "$(INCLUDE_FOLDER)/secsort.h"
	for file in secsort.so libsecsort.so.0 secsort_icu.so libsecsort_icu.so.0 libsecsort.a \
	  pkgconfig/secsort.pc; do rm -f "$(LIB_FOLDER)/$$file" || exit; done
	$(refresh_loader_cache)

dist:
	git archive --prefix=secsort-$(VERSION)/ --output=secsort-$(VERSION).tar.gz HEAD

check-install: dist
	@mk/install-packages pkg-config
	+@CC="$(CC)" MAKE="$(MAKE_IN_PARALLEL)" tests/install/check secsort-$(VERSION).tar.gz
