# make npm            writes dist/secsort-VERSION.tgz, with every platform's build and WebAssembly
# make test-npm       installs that in a fresh folder, and runs the main job there
#
# NPM_PLATFORMS=linux-x86_64 packs fewer builds.

NPM_PLATFORMS ?= $(NATIVE_PLATFORMS)
NPM_FOLDER = build/npm
NPM_PACKAGE = dist/secsort-$(VERSION).tgz

.PHONY: npm test-npm

npm: wasm $(NPM_PLATFORMS:%=platform-%) build/NOTICES.txt $(JS_TOOLS)
	@rm -rf $(NPM_FOLDER)
	@mkdir -p $(NPM_FOLDER) dist
	@cp -R js/package.json js/README.md js/node build/NOTICES.txt $(NPM_FOLDER)
	@cp -R $(WASM_MODULE) $(NPM_FOLDER)/wasm
	@for platform in $(NPM_PLATFORMS); do \
	  mkdir -p $(NPM_FOLDER)/binaries/$$platform && \
	  cp $$(ls build/$$platform/secsort.* | grep -E '\.(so|dylib|dll)$$') \
	    $(NPM_FOLDER)/binaries/$$platform || exit; \
	done
	$(WITH_NODE) tsc --project js --outDir $(NPM_FOLDER)
	@export $(WITH_NODE) && cd $(NPM_FOLDER) && npm pkg set version=$(VERSION) && \
	  npm pack --silent --pack-destination $(abspath dist)

test-npm: npm
	@$(WITH_NODE) PACKAGE=$(abspath $(NPM_PACKAGE)) PLATFORMS='$(NPM_PLATFORMS)' \
	  node --test tests/js/npm.test.js
