SHELL := bash
.SHELLFLAGS := -euo pipefail -c
PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

.PHONY: install run-example test lint figures check-install formal format clean

install: $(VENV)/.installed

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	$(BIN)/python -m compileall -q kern
	touch $@

run-example: install
	$(BIN)/kern prove contracts/fixed/withdraw.smt2
	@PATH="$(CURDIR)/$(BIN):$$PATH" examples/bank/story.sh

test: install
	$(BIN)/python -m pytest --quiet --numprocesses auto --maxprocesses 4 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict kern
	$(BIN)/lint-imports

figures: install
	$(BIN)/python evidence/figures.py

check-install:
	.ci/check-install

formal: install
	.ci/check-formal $(SUBJECTS)

format: install
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

clean:
	rm -rf $(VENV) build dist .*_cache .hypothesis formal/.lake
