# make release        every archive and package, with SHA256SUMS, in dist/. It publishes nothing.
# make wheel          only the Python wheels; WHEEL_PLATFORMS=linux-x86_64 makes fewer
# make test-wheel     installs wheels in fresh environments, on Linux and under Wine
# make test-release-files    checks what `make release` wrote
# make compare-platforms     the same jobs must give the same bytes on each platform that runs here
# make bench-platforms       times the main job on each; BENCH='--rows 1000000' for a smaller one

WHEEL_PLATFORMS ?= $(NATIVE_PLATFORMS)

MANYLINUX = manylinux_$(subst .,_,$(OLDEST_GLIBC))
MACOSX = macosx_$(subst .,_,$(OLDEST_MACOS))
WHEEL_TAG_linux-x86_64 = manylinux2014_x86_64.$(MANYLINUX)_x86_64
WHEEL_TAG_linux-aarch64 = manylinux2014_aarch64.$(MANYLINUX)_aarch64
WHEEL_TAG_musl-x86_64 = musllinux_1_2_x86_64
WHEEL_TAG_musl-aarch64 = musllinux_1_2_aarch64
WHEEL_TAG_macos-x86_64 = $(MACOSX)_x86_64
WHEEL_TAG_macos-aarch64 = $(MACOSX)_arm64
WHEEL_TAG_windows-x86_64 = win_amd64

# The build that pip makes: see python/wheels.py.
FLAGS_python = -g0

.PHONY: release wheel test-wheel test-release-files runnable-platforms compare-platforms \
  bench-platforms

build/NOTICES.txt: mk/notices | platform-linux-x86_64 build/conda/emscripten/.complete
	@mk/notices $(PLATFORMS) > $@

$(NATIVE_PLATFORMS:%=build/%/NOTICES.txt): build/%/NOTICES.txt: mk/notices | platform-%
	@mk/notices $* > $@

wheel: $(WHEEL_PLATFORMS:%=wheel-%)

wheel-%: platform-% build/%/NOTICES.txt python-package
	@$(PYTHON) python/wheels.py dist $* $(WHEEL_TAG_$*)

archive-%: platform-% build/%/NOTICES.txt python-package
	@cd build/$* && ../../mk/pack secsort-$(VERSION)-$* NOTICES.txt bin \
	  $$(ls secsort.so secsort.dylib secsort.dll 2>/dev/null)

archive-wasm: wasm
	@mk/pack secsort-$(VERSION)-wasm $(WASM_MODULE)/*

release: $(PLATFORMS:%=archive-%) $(NATIVE_PLATFORMS:%=wheel-%) npm
	@git diff --quiet HEAD || echo "The source archive lacks the changes that are not committed." >&2
	@git archive --prefix=secsort-$(VERSION)/ --output=dist/secsort-$(VERSION)-source.tar.gz HEAD
	@cd dist && sha256sum secsort-$(VERSION)[-.]* | tee SHA256SUMS

test-release-files: release
	@$(PYTHON) tests/platforms/release_files.py $(VERSION) $(OLDEST_GLIBC) $(NATIVE_PLATFORMS)

test-wheel: wheel-linux-x86_64 wheel-windows-x86_64 wine
	@mk/install-packages python3-venv git
	@WINE=$(WINE) WINDOWS_PYTHON=$(WINDOWS_PROGRAMS)/python.exe VERSION=$(VERSION) \
	  $(PYTHON) tests/platforms/wheel_installs.py

runnable-platforms: all build/bench/gen flavour-posix wine wasm $(NODE) python-package \
  $(filter-out platform-macos-%,$(NATIVE_PLATFORMS:%=platform-%))
	@mk/install-packages musl qemu-user
	@mk/unpack-foreign build/aarch64-libc arm64 libc6 musl

compare-platforms: runnable-platforms
	@$(WITH_NODE) $(PYTHON) tests/platforms/compare.py

bench-platforms: runnable-platforms
	@$(WITH_NODE) $(PYTHON) tests/platforms/compare.py --time $(BENCH)
