# make lint: format, layers, static analysis and types. make format rewrites what can be rewritten.

RUFF ?= ruff
PROJECT_FILES = $(shell find * .ci -name build -prune -o -name node_modules -prune -o -type f -print)
C_FILES = $(filter %.c %.h,$(PROJECT_FILES))
scripts_for = $(shell awk '/^..\/.*[ \/]($(1))$$/ { print FILENAME } { nextfile }' $(PROJECT_FILES))
PYTHON_FILES = $(sort $(filter %.py,$(PROJECT_FILES)) $(call scripts_for,python3))
SHELL_FILES = $(sort $(filter %.sh,$(PROJECT_FILES)) $(call scripts_for,sh|bash))

.PHONY: lint lint-format lint-layers lint-c lint-python lint-shell format
lint: lint-format lint-layers lint-c lint-python lint-shell

lint-format:
	@clang-format --dry-run --Werror $(C_FILES)

lint-layers: $(OBJECTS)
	@mk/check-layers $^

# clang-tidy also reports clang's own warnings, as errors.
lint-c:
	@printf '%s\n' $(filter-out $(WINDOWS_C_FILES),$(filter %.c,$(C_FILES))) | \
	  xargs -P $(JOBS) -I {} clang-tidy --quiet {} -- $(REQUIRED_CFLAGS) -fno-caret-diagnostics

lint-python:
	$(RUFF) check --no-cache $(PYTHON_FILES)
	$(RUFF) format --no-cache --check $(PYTHON_FILES)
	@for file in $(PYTHON_FILES); do mypy --no-error-summary $$file || exit; done

lint-shell:
	shellcheck $(SHELL_FILES)

format:
	clang-format -i $(C_FILES)
	$(RUFF) format --no-cache $(PYTHON_FILES)
