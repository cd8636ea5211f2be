# make wasm           builds SQLite with secsort in it, as an ES module in build/wasm/module/, and
#                     puts a copy beside the page in examples/browser/
# make test-wasm      tests the module in Node; TESTS= and ROUNDS= as for `make test`
# make test-page      tests that page in headless Chromium
# make bench-wasm     times the main job there, beside group_concat; ROWS= sets its size
#
# See docs/webassembly.md.

WASM_MODULE = build/wasm/module
WASM_ENGINE = build/wasm/engine.js

.PHONY: wasm test-wasm test-page bench-wasm

build/conda/emscripten/.complete:
	@mk/conda-env $(@D) emscripten=4.0.9

ifeq ($(PLATFORM),wasm)
.DEFAULT_GOAL = $(WASM_ENGINE)
export PATH := $(EMSCRIPTEN)/bin:$(PATH)

# Above -O1, linking needs a newer Binaryen than conda-forge's. The objects are optimised already.
# The JavaScript loads the engine by itself, so none of Emscripten's code for Node is wanted.
$(WASM_ENGINE): $(OBJECTS) js/wasm/engine.d.ts | $(BUILT_LIBRARIES) $(BUILT_SQLITE)
	$(CC) -O1 -g0 -Wl,--strip-all,--compress-relocations --no-entry -Wno-version-check -o $@ \
	  $(OBJECTS) $(SQLITE_LIBS) $(LIBS) -sEXPORT_ES6 -sENVIRONMENT=web,worker \
	  -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=2GB -sSTACK_SIZE=8MB -sALLOW_TABLE_GROWTH \
	  -sINCOMING_MODULE_JS_API=instantiateWasm,stdin -sDYNAMIC_EXECUTION=0 \
	  -sEXPORTED_RUNTIME_METHODS=FS,HEAPU8,HEAPU32,UTF8ToString,addFunction \
	  -sEXPORTED_FUNCTIONS=$$(grep -o '^  _[a-z0-9_]*' js/wasm/engine.d.ts | xargs | tr ' ' ,)
endif

wasm:
	+@$(MAKE_IN_PARALLEL) --silent PLATFORM=wasm
	@rm -rf $(WASM_MODULE) examples/browser/wasm
	@mkdir -p $(WASM_MODULE)
	@cp js/wasm/* build/wasm/engine.js build/wasm/engine.wasm $(WASM_MODULE)
	@mk/notices wasm > $(WASM_MODULE)/NOTICES.txt
	@cp -R $(WASM_MODULE) examples/browser/wasm

# docs/testing.md says why these files are left out.
NOT_WASM_TESTS = auto collations command connections docs expressions_property faults gzip_large \
  interrupts large_output locales memory on_windows pages paths process stored tables trust writers
WASM_TESTS = $(filter-out $(NOT_WASM_TESTS),$(sort $(basename $(notdir $(wildcard tests/*.test)))))

test-wasm: wasm $(LOADABLE) build/bench/gen $(NODE)
	@$(WITH_NODE) node --test tests/js/wasm.test.js tests/js/same_bytes.test.js
	@$(WITH_NODE) ROUNDS=$(or $(ROUNDS),0.15) $(RUN_TESTS) wasm $(or $(TESTS),$(WASM_TESTS))

test-page: wasm $(JS_TOOLS)
	@command -v "$${CHROMIUM:-chromium}" >/dev/null || mk/install-packages chromium
	@$(WITH_NODE) node --test tests/js/page.test.js

bench-wasm: wasm $(LOADABLE) build/bench/gen $(NODE)
	@$(WITH_NODE) node tests/bench/wasm.js $(ROWS)
