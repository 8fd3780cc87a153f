PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-faults test-floors lint bench bench-hostile evaluate dashboards install

demo: install
	$(BIN)/rasid demo

test: $(VENV)/.with-test,train
	$(BIN)/pytest $(ARGS)

# RASID_FAULT_SEED and RASID_FAULT_RUNS choose the runs.
test-faults: $(VENV)/.with-test
	$(BIN)/pytest -m faults tests/faults

test-floors: $(VENV)/.with-test
	$(BIN)/python scripts/check_floors.py

lint: $(VENV)/.with-test,train $(VENV)/.with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.with-test,train $(VENV)/.with-bench
	$(BIN)/python -m tests.benchmarks $(ARGS)

bench-hostile: install
	$(BIN)/python -m tests.benchmarks.hostile

evaluate: $(VENV)/.with-test,train
	$(BIN)/python -m tests.benchmarks.detection

dashboards: $(VENV)/.with-test
	$(BIN)/python -m deploy.dashboards

install: $(VENV)/.installed

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15) and "Rasid needs Python 3.15 or later: set PYTHON")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.PRECIOUS: $(VENV)/.with-%
$(VENV)/.with-%: $(VENV)/.installed
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@
