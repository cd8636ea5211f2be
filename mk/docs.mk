# make test-docs: the manual's examples, with the other tools that it compares secsort to.

.PHONY: test-docs

DUCKDB_ENV ?= build/conda/duckdb

test-docs: flavour-release
	@mk/install-packages datamash bedtools
	@mk/conda-env $(DUCKDB_ENV) duckdb-cli
	@PATH="$$PATH:$(abspath $(DUCKDB_ENV))/bin" $(RUN_TESTS) release docs
