# secsort_icu.so, which `make` builds too where ICU is installed (libicu-dev). Set ICU=yes or ICU=
# to decide for it, and ICU_LIBS if the libraries are elsewhere.

ICU ?= $(if $(PLATFORM),,$(filter /%,$(shell $(CC) -print-file-name=libicui18n.so 2>/dev/null)))
ICU_LIBS ?= -licui18n -licuuc
ICU_LOADABLE = $(PRODUCTS)secsort_icu$(LOADABLE_SUFFIX)

$(ICU_LOADABLE): $(BUILD)/ext/icu/secsort_icu.o
	@mkdir -p $(@D)
	$(LINK) $(SHARED_LDFLAGS) -o $@ $^ $(ICU_LIBS)

ifneq ($(ICU),)
all test-programs: $(ICU_LOADABLE)
endif
