# What differs from one platform to the next.
#
# make                        builds for this machine, with its own compiler and libraries
# make PLATFORM=NAME          builds for that one into build/NAME/, with every library linked in
#
# A platform's name is SYSTEM-PROCESSOR. See docs/installing.md.

NATIVE_PLATFORMS = linux-x86_64 linux-aarch64 musl-x86_64 musl-aarch64 macos-x86_64 macos-aarch64 \
  windows-x86_64
PLATFORMS = $(NATIVE_PLATFORMS) wasm
PLATFORM =
ZIG = $(abspath build/conda/zig/bin/zig)

ifeq ($(PLATFORM),)
  KERNEL := $(shell uname -s)
  SYSTEM := $(if $(filter Linux,$(KERNEL)),linux,$(if $(filter Darwin,$(KERNEL)),macos,unix))
  PROCESSOR := $(patsubst arm64,aarch64,$(shell uname -m))
else ifneq ($(filter $(PLATFORM),$(PLATFORMS)),)
  SYSTEM := $(word 1,$(subst -, ,$(PLATFORM)))
  PROCESSOR := $(word 2,$(subst -, ,$(PLATFORM)))
  FLAVOUR ?= $(PLATFORM)
  CFLAGS ?= -O2 -g0
  LDFLAGS ?= -s
  # TOOLCHAIN is a file whose rule installs CC and AR.
  TOOLCHAIN = $(ZIG)
  CC = $(ZIG) cc -target $(PROCESSOR)-$(ZIG_SYSTEM) $(ZIG_FLAGS_$(PROCESSOR))
  # This only lets the functions that ask for AVX-512 have its full width.
  ZIG_FLAGS_x86_64 = -mcpu=baseline+evex512
  AR = $(ZIG) ar
else
  $(error PLATFORM must be one of: $(PLATFORMS))
endif

# The command runs one statement in SQLite, so there its size matters more than its speed.
SQLITE_CFLAGS = -Os -DSQLITE_ENABLE_MATH_FUNCTIONS

# Any Unix. The systems below say only where they differ.
OS_FOLDERS = posix generic
LOADABLE_SUFFIX = .so
COMMAND_SUFFIX =
THREADS = -pthread
SYSTEM_CFLAGS = -fPIC
SYSTEM_LIBS = -lm
# SQLite loads extensions with global symbols, so all but the entry points stay hidden.
# A bare `.load secsort` finds /usr/local/lib only through the loader's cache, which goes by soname.
SHARED_LDFLAGS = -shared -Wl,-z,defs,-z,nodelete,--version-script=mk/exports.map,-soname,$(@F)

ifeq ($(SYSTEM),linux)
  OS_FOLDERS = posix linux
  ZIG_SYSTEM = linux-gnu.$(OLDEST_GLIBC)
else ifeq ($(SYSTEM),musl)
  OS_FOLDERS = posix linux
  ZIG_SYSTEM = linux-musl -dynamic
  # The tests' tclsh and shell share this SQLite with the command.
  SQLITE_CFLAGS += -DSQLITE_ENABLE_FTS5 -DSQLITE_ENABLE_STMTVTAB
else ifeq ($(SYSTEM),macos)
  ZIG_SYSTEM = macos.$(OLDEST_MACOS)
  LOADABLE_SUFFIX = .dylib
  SHARED_LDFLAGS = -dynamiclib -install_name @rpath/$(@F)
  SYSTEM_LIBS = $(if $(PLATFORM),mk/libiconv.tbd,-liconv)
else ifeq ($(SYSTEM),windows)
  OS_FOLDERS = windows
  ZIG_SYSTEM = windows-gnu
  LOADABLE_SUFFIX = .dll
  COMMAND_SUFFIX = .exe
  THREADS =
  SYSTEM_CFLAGS =
  SYSTEM_LIBS = -ladvapi32 -lntdll
  SHARED_LDFLAGS = -shared mk/exports.def
else ifeq ($(SYSTEM),wasm)
  # mk/wasm.mk installs Emscripten, and links the module.
  EMSCRIPTEN = $(abspath build/conda/emscripten)
  TOOLCHAIN = build/conda/emscripten/.complete
  CC = $(EMSCRIPTEN)/bin/emcc
  AR = $(EMSCRIPTEN)/bin/llvm-ar
  THREADS =
  SYSTEM_CFLAGS = -msimd128 -DSQLITE_CORE -DSECSORT_OMIT_THREADS
  SQLITE_CFLAGS += -O2 -DSQLITE_THREADSAFE=0 -DSQLITE_OMIT_LOAD_EXTENSION -DSQLITE_ENABLE_FTS5
endif

# On macOS, the linker prefers the system's functions to those of zig's runtime.
ifneq ($(filter linux-% musl-% windows-%,$(PLATFORM)),)
  OS_FOLDERS += zig
endif

OLDEST_GLIBC = 2.17
OLDEST_MACOS = 11.0

# Its objects and libraries are shared by every target that needs the platform.
platform-%: | $(ZIG) build/libraries/include
	+@$(MAKE_IN_PARALLEL) --silent PLATFORM=$*

$(ZIG):
	@mk/conda-env build/conda/zig zig=0.15
