SHELL := bash
.SHELLFLAGS := -euo pipefail -c
PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
PYTEST := $(BIN)/python -m pytest --quiet --numprocesses auto --maxprocesses 4 --dist loadfile
# These wait for hangs, or compare many whole runs. With them, `make test` would take over five minutes on two cores.
LONG := tests/gate/test_generated.py tests/gate/changes/test_nested_changes.py tests/mutation/test_against_edits.py
LONG += tests/proving/test_python_termination.py tests/python/test_against_cpython.py tests/test_examples.py
LONG += tests/testing/runner/test_supervision.py tests/testing/junit/test_junit_agreement.py
LONG += tests/frontends/github/test_ledger.py tests/evidence/test_soundness.py
# Without cached bytecode, each of the processes that the checks start would compile its modules again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install run-example test test-long test-fast test-newest test-oldest lint figures check-coverage check-self
.PHONY: check-install check-reports check-action formal canfail soundness bench evidence format clean

install: $(VENV)/.installed-dev

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable . pytest
	$(BIN)/python -m compileall -q kern
	touch $@

$(VENV)/.installed-dev: $(VENV)/.installed
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@

$(VENV)/.installed-measure: $(VENV)/.installed-dev
	$(BIN)/python -m pip install --quiet --editable '.[dev,measure]'
	touch $@

run-example: $(VENV)/.installed
	@PATH="$(CURDIR)/$(BIN):$$PATH" examples/shop/story.sh
	$(BIN)/kern prove contracts/fixed/withdraw.smt2
	@PATH="$(CURDIR)/$(BIN):$$PATH" examples/bank/story.sh

test: install
	$(PYTEST) $(addprefix --ignore=,$(LONG))

test-long: install
	$(PYTEST) $(LONG)

test-fast: install
	$(PYTEST) --fast

test-newest:
	.ci/test-newest $(ARGS)

test-oldest:
	.ci/test-oldest $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict kern
	$(BIN)/lint-imports

figures: install
	$(BIN)/python evidence/figures.py

check-coverage:
	.ci/check-coverage

check-self:
	.ci/check-self

check-install:
	.ci/check-install

check-reports:
	.ci/check-reports $(ARGS)

check-action:
	.ci/check-action $(ARGS)

formal: install
	.ci/check-formal $(SUBJECTS)

canfail: install
	$(BIN)/python .ci/canfail $(ONLY)

soundness: $(VENV)/.installed-measure
	PYTHON=$(BIN)/python evidence/soundness/run $(ARGS)

bench: $(VENV)/.installed-measure
	$(BIN)/python evidence/bench.py "$(or $(CORPUS),$(error name a folder of benchmarks: make bench CORPUS=DIR))"

evidence: $(VENV)/.installed-measure
	$(BIN)/python evidence/regenerate.py $(if $(CORPUS),"$(CORPUS)")

format: install
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

clean:
	rm -rf $(VENV) build dist .*_cache .hypothesis formal/.lake
