PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet
FLOORS := $(VENV)/floors/bin/python
BIOME := npx --yes @biomejs/biome@2.6.12

# Each worker gets a run of neighbouring tests, which share their fits and compiled kernels.
PYTEST := -m pytest -q -n auto --dist worksteal

.PHONY: demo test test-floors lint bench bench-check

demo: $(VENV)/.eout
	$(BIN)/eout demo

test: $(VENV)/.test
	$(BIN)/python $(PYTEST)

# The tests again, on the oldest version of each dependency that pyproject.toml allows.
test-floors:
	$(PYTHON) -m venv $(VENV)/floors
	grep -oE '[a-z0-9-]+>=[0-9][0-9.]*' pyproject.toml | sed 's/>=/==/' > $(VENV)/floors/pins.txt
	$(FLOORS) -m pip install --quiet --upgrade "pip>=25.1"
	$(FLOORS) -m pip install --quiet --constraint $(VENV)/floors/pins.txt --editable ".[dask]" --group test
	$(FLOORS) $(PYTEST)

lint: $(VENV)/.test $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIOME) ci --error-on-warnings

bench: $(VENV)/.peers
	OMP_NUM_THREADS=1 POLARS_MAX_THREADS=1 $(BIN)/python -m benchmarks.speed $(ARGS)
	$(BIN)/python -m benchmarks.processes $(ARGS)
	$(BIN)/python -m benchmarks.scale cluster

# Only that the benchmarks still run, and agree with their peers, at a tiny size.
bench-check: $(VENV)/.test $(VENV)/.peers
	$(BIN)/python -m benchmarks.speed --tiny
	$(BIN)/python -m benchmarks.processes start_up cold_start
	$(BIN)/python -m benchmarks.scale --tiny

$(VENV)/.eout: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(PIP) --upgrade "pip>=25.1"
	$(PIP) --editable .
	touch $@

$(VENV)/.test: $(VENV)/.eout
	$(PIP) --editable ".[dask]" --group test
	touch $@

$(VENV)/.lint $(VENV)/.peers: $(VENV)/.%: $(VENV)/.eout
	$(PIP) --group $*
	touch $@
