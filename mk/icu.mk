# secsort_icu.so, which `make` builds too where ICU is installed (libicu-dev). Set ICU=yes or ICU=
# to decide for it, and ICU_LIBS if the libraries are elsewhere.

ICU ?= $(filter /%,$(shell $(CC) -print-file-name=libicui18n.so 2>/dev/null))
ICU_LIBS ?= -licui18n -licuuc
ICU_LOADABLE = $(if $(filter release,$(FLAVOUR)),,$(BUILD)/)secsort_icu.so

$(ICU_LOADABLE): $(BUILD)/ext/icu/secsort_icu.o
	$(CC) $(CFLAGS) $(FLAVOUR_FLAGS) $(SHARED_LDFLAGS) $(LDFLAGS) -o $@ $^ $(ICU_LIBS)

ifneq ($(ICU),)
all test-programs: $(ICU_LOADABLE)
endif
