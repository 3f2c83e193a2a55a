PYTHON ?= python3
VENV := .venv
PINS := constraints.txt
EXTRAS := dev,lab
OLDEST := python3.11
TO := build/pretrained
BIN := $(VENV)/bin
READY := $(VENV)/.installed
MODULES := node_modules/.package-lock.json

# Naming another interpreter replaces the environment. Naming none keeps it, while it still runs.
identify = $(shell $(1) -c 'import os, sys; print(os.path.realpath(sys.executable))' 2>/dev/null)
HAVE := $(call identify,$(BIN)/python)
WANT := $(if $(filter file,$(origin PYTHON)),$(HAVE),$(call identify,$(PYTHON)))
ifneq ($(or $(HAVE),none),$(WANT))
.PHONY: $(BIN)/pip
endif

# Jupyter finds the kernel and its python on the PATH. PYTHON must not be found there.
OUTSIDE := PATH="$(PATH)"
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: book serve env lint check test scripts floors floor-tests pages lab bench models clean

book: $(READY)
	$(BIN)/jupyter-book build book --warningiserror --keep-going

# Search and the notebooks' downloads need a server. The rest works from the files.
serve: book
	$(BIN)/python -m http.server --bind 127.0.0.1 --directory book/_build/html

env: $(READY)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy

PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses logical --maxprocesses 4 --dist worksteal

check: lint
	$(PYTEST) -m "not slow"

test: lint
	$(PYTEST)

# Lints and type-checks the JavaScript. Only this and `make pages` need Node.
scripts: $(MODULES)
	npm run --silent check

$(MODULES): package.json package-lock.json
	npm ci --silent --no-audit --no-fund

# The tests on the oldest versions that pyproject.toml allows, in an environment of their own.
# Some of them: make floors TESTS=tests/test_sweeps.py
floors: build/floors.txt
	@$(OUTSIDE) $(MAKE) floor-tests VENV=build/floors PINS=$< EXTRAS=dev,lab,photos PYTHON=$(OLDEST)

floor-tests: $(READY)
	$(BIN)/pytest $(TESTS)

build/floors.txt: pyproject.toml
	mkdir -p build
	sed -n 's/.*"\([a-z][a-z-]*\)>=\([0-9.a-z]*\).*/\1==\2/p' $< > $@

# After `make book`: drives the pages and a study's experiment, in Chromium and Firefox.
pages: $(READY) $(MODULES)
	$(BIN)/pytest tests/findings tests/pages

lab: $(READY)
	$(BIN)/jupyter lab book/index.ipynb --LabApp.app_settings_dir="$(CURDIR)/.jupyterlab"

bench: $(READY)
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/scoring.py
	$(BIN)/python benchmarks/recovery.py

# One by one: make models NAMES="uniform odd". Two at a time: make models JOBS=2.
# The results go to TO, and replace no shipped file.
models: $(READY)
	$(BIN)/python -m numbook models $(NAMES) --to "$(TO)" --work .training --jobs $(or $(JOBS),1)

clean:
	rm -rf book/_build

# Where the pinned PyTorch has wheels. Darwin 23 is macOS 14.
PYTHON_FITS := import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 14))
MAC_FITS := import os; u = os.uname(); raise SystemExit(u.sysname == "Darwin" and \
	(u.machine != "arm64" or int(u.release.split(".")[0]) < 23))
# A working environment waits aside until its replacement works, and otherwise comes back.
ASIDE := $(VENV).previous
RESTORE := { if [ -d $(ASIDE) ]; then rm -rf $(VENV); mv $(ASIDE) $(VENV); fi; exit 1; }

$(BIN)/pip:
	@$(OUTSIDE) $(PYTHON) -c '$(PYTHON_FITS)' || \
		{ echo "make needs Python 3.11 to 3.14. Name one, as in: make PYTHON=python3.12"; exit 1; }
	@$(OUTSIDE) $(PYTHON) -c '$(MAC_FITS)' || \
		{ echo "make needs macOS 14 and a Python for Apple silicon. See book/manual/install.md."; exit 1; }
	@if [ -e $(READY) ]; then rm -rf $(ASIDE); mv $(VENV) $(ASIDE); fi
	@$(OUTSIDE) $(PYTHON) -m venv --clear $(VENV) || $(RESTORE)

$(READY): $(BIN)/pip pyproject.toml $(PINS)
	$(BIN)/python -m pip install --quiet --constraint $(PINS) --editable ".[$(EXTRAS)]" || $(RESTORE)
	touch $@
	@rm -rf $(ASIDE)
