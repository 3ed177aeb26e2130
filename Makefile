PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: install reports test bench pins

install: $(INSTALLED)

# Without compiled bytecode, importing TensorFlow takes more than twice as long.
$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode \
		--constraint constraints.txt --editable '.[dev]'
	touch $@

reports: $(INSTALLED)
	$(BIN)/casebook run postcodes mnist glass scotty scotty-flights scotty-lesson glass-lesson \
		--force --out reports

test: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses 2 --dist worksteal

bench: $(INSTALLED)
	$(BIN)/python -m benchmarks $(ONLY)

# TensorFlow pins h5py itself, differently for each Python.
pins: $(INSTALLED)
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --extra dev \
		--no-header --no-annotate --no-emit-package h5py pyproject.toml --output-file constraints.txt
