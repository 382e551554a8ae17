PYTHON ?= python3
BIN := .venv/bin
export DAGSTER_HOME ?= $(CURDIR)/dagster_home
export VOIDLY_DATA ?= $(CURDIR)/data

.PHONY: run test test-slow lint ui benchmark lock

run: .venv/installed
	$(BIN)/voidly run --demo

test: .venv/installed
	$(BIN)/pytest -n 2 --dist loadgroup

test-slow: .venv/installed
	$(BIN)/pytest -n 2 --dist loadgroup -m slow

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

ui: .venv/installed
	PATH="$(CURDIR)/$(BIN):$$PATH" dagster dev --workspace workspace.yaml

benchmark: .venv/installed
	$(BIN)/python -m benchmarks

.venv/installed: pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[cluster,dev]'
	touch $@

# Pins whatever is installed. Torch's build suffix and the XGBoost flavour vary by machine.
lock:
	$(BIN)/pip freeze --exclude-editable | sed -E 's/\+cpu$$//; s/^xgboost(-cpu)?(==.*)/xgboost\2\nxgboost-cpu\2/' > requirements.lock
