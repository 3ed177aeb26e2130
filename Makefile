PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: install reports test bench pins oldest

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) install.py
	@touch $@

reports: $(INSTALLED)
	$(BIN)/casebook run postcodes mnist glass scotty scotty-flights demand demand-roster \
		scotty-lesson glass-lesson mnist-lesson --force --out reports

test: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses 2 --dist worksteal

# The quick reports on the lowest versions that pyproject.toml admits.
oldest: $(INSTALLED)
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv/oldest
	$(BIN)/uv pip install --quiet --python .venv/oldest --resolution lowest-direct \
		--only-binary :all: --no-binary casebook '.[tensorboard]'
	.venv/oldest/bin/casebook run $(basename $(notdir $(wildcard params/*-quick.yaml))) \
		--out .venv/oldest/runs

bench: $(INSTALLED)
	$(BIN)/python -m benchmarks $(ONLY)

# TensorFlow pins h5py itself, differently for each Python.
pins: $(INSTALLED)
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --extra dev \
		--no-header --no-annotate --no-emit-package h5py pyproject.toml --output-file constraints.txt
