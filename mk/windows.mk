# make test-windows    runs the tests under Wine, in conda-forge's Windows builds of Tcl and SQLite
# make lint-windows    runs clang-tidy on the code that only Windows compiles

WINDOWS = windows-x86_64
WINDOWS_PROGRAMS = $(abspath build/conda/windows)
WINE = $(abspath mk/wine)

.PHONY: wine windows-programs test-windows lint-windows

# After this, $(WINE) runs $(WINDOWS_PROGRAMS)/python.exe, and what is in Library/bin there.
# A newer Python cannot make a virtual environment, as it calls a function that Wine 8 lacks.
wine:
	@mk/install-packages wine wine64
	@mk/conda-env $(WINDOWS_PROGRAMS) --platform win-64 sqlite python=3.11 tk=8.6 zstd
	@$(WINE) cmd /c exit

ifeq ($(SYSTEM),windows)
WINDOWS_HOSTS = $(addprefix $(BUILD)/,console.exe pipe.exe)
windows-programs: all $(WINDOWS_HOSTS) $(BUILD)/connections.exe

$(WINDOWS_HOSTS): $(BUILD)/%.exe: $(BUILD)/tests/hosts/windows/%.o
	$(LINK) -municode -o $@ $^

$(BUILD)/connections.exe: $(BUILD)/tests/hosts/connections.o $(OBJECTS) | $(BUILT_LIBRARIES) $(BUILT_SQLITE)
	$(LINK) -o $@ $^ $(SQLITE_LIBS) $(LIBS)
endif

test-windows: wine
	+@$(MAKE_IN_PARALLEL) --silent PLATFORM=$(WINDOWS) windows-programs
	@ROUNDS=$(or $(ROUNDS),0.3) EMULATOR=$(WINE) HOST_TCLSH=$(WINDOWS_PROGRAMS)/Library/bin/tclsh.exe \
	  SQLITE3= $(RUN_TESTS) $(WINDOWS) $(TESTS)

# These compile only against the headers of Windows, which come with zig.
WINDOWS_C_FILES = $(wildcard ext/os/windows/*.c tests/hosts/windows/*.c)

lint-windows: $(ZIG)
	@clang-tidy --quiet $(WINDOWS_C_FILES) -- -std=c11 -Wall -Wextra -Iext -fno-caret-diagnostics \
	  --target=x86_64-w64-windows-gnu -D_UCRT -isystem build/conda/zig/lib/zig/libc/include/any-windows-any
