PYTHON ?= python3
BIN := .venv/bin
TESTS ?= not long
PINS := benchmarks/requirements.txt

.PHONY: track install test test-all lint pytest test-packages test-firefox test-gpu evaluate-gpu

# Measure new commits and publish the site. asv installs the libraries in its own environment.
track: .venv/base
	@sh scripts/system-packages.sh drivers || true
	$(BIN)/flopwatch track

# The libraries in .venv too, for `flopwatch bench` and `flopwatch devices`.
install: .venv/full
	@sh scripts/system-packages.sh drivers || true

# Side by side, since pip, apt and mypy each use only one core.
test:
	@$(MAKE) --no-print-directory --jobs 2 lint pytest

test-all:
	@$(MAKE) --no-print-directory test TESTS=

lint: .venv/full
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	@sh scripts/lint.sh

pytest: .venv/full test-packages
	$(BIN)/pytest --numprocesses 2 --dist worksteal -m "$(TESTS)"

test-packages: | $(BIN)/pip
	@sh scripts/system-packages.sh drivers browser || test -z "$$CI"

# Later releases of Playwright send a command that Firefox ESR does not know.
test-firefox: .venv/full
	$(BIN)/pip install --quiet --upgrade --target .venv/firefox 'playwright==1.61.*'
	PYTHONPATH=.venv/firefox FLOPWATCH_FIREFOX=$$(command -v firefox-esr || command -v firefox) \
		$(BIN)/pytest --numprocesses 2 tests/site

test-gpu: .venv/full
	FLOPWATCH_REQUIRE_GPU=1 $(BIN)/pytest -m gpu

evaluate-gpu: .venv/full
	$(BIN)/python -m evaluation.gpu
	$(BIN)/python -m evaluation.kernels

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15) and "Python 3.15 or later is needed; name it with PYTHON=")'
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || PYTHON=$(PYTHON) sh scripts/system-packages.sh venv
	$(PYTHON) -m venv .venv

.venv/base: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/full: pyproject.toml $(PINS) | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint $(PINS) --editable '.[dev]'
	$(BIN)/python scripts/install_libraries.py
	@# Numba needs an older NumPy than the suite's, so it gets a folder of its own.
	$(BIN)/pip install --quiet --upgrade --target .venv/numba --only-binary :all: 'numba>=0.68' || test -z "$$CI"
	@touch $@ .venv/base
