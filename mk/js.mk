# make lint-js        ESLint, Prettier, and TypeScript's check of the types in comments
# make format-js      rewrites the layout

# node:sqlite needs a newer Node than Debian has.
NODE_PREFIX = build/conda/node
NODE = $(NODE_PREFIX)/.complete
WITH_NODE = PATH="$(abspath $(NODE_PREFIX)/bin):$(abspath node_modules/.bin):$$PATH"
JS_TOOLS = node_modules/.package-lock.json
JS_FILES = '{js,tests,examples}/**/*.{js,cjs,ts}' eslint.config.js 'examples/browser/*.{html,css}'

.PHONY: lint-js format-js

$(NODE):
	@mk/conda-env $(@D) 'nodejs>=24'

$(JS_TOOLS): package-lock.json | $(NODE)
	@$(WITH_NODE) npm ci --silent --no-audit --no-fund

lint-js: $(JS_TOOLS)
	$(WITH_NODE) prettier --log-level warn --check $(JS_FILES)
	$(WITH_NODE) eslint --max-warnings 0 .
	$(WITH_NODE) tsc

format-js: $(JS_TOOLS)
	$(WITH_NODE) prettier --log-level warn --write $(JS_FILES)
