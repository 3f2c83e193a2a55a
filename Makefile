PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed
# Jupyter finds the kernel and its python on the PATH.
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: book test pages lab bench models clean

book: $(READY)
	$(BIN)/jupyter-book build book --all --warningiserror --keep-going

test: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest

# After `make book`: drives the pages in Chromium.
pages: $(READY)
	$(BIN)/pytest tests/pages

lab: $(READY)
	$(BIN)/jupyter lab book

bench: $(READY)
	$(BIN)/python benchmarks/speed.py

# One by one: make models NAMES="uniform odd". Two at a time: make models JOBS=2.
models: $(READY)
	$(BIN)/python -m numlib.pretrained $(NAMES) --jobs $(or $(JOBS),1)

clean:
	rm -rf book/_build

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev,lab]"
	touch $@
