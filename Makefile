PYTHON ?= python3
BIN := .venv/bin
# One thread each, since two PyTorch processes that each want every core hold each other up.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

.PHONY: run demo test quick-test lint benchmarks

run: .venv/installed
	$(BIN)/embryo serve --open

demo: .venv/installed
	$(BIN)/embryo serve --open --demo

test: .venv/installed-dev
	$(PYTEST)

quick-test: .venv/installed-dev
	$(PYTEST) -m "not slow and not browser"

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: .venv/installed-dev .venv-keras/installed
	$(BIN)/python -m benchmarks

# The project goes first, so that a Python it does not support is named before anything is fetched.
.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-deps --editable .
	$(BIN)/pip install --quiet --only-binary :all: -r requirements.txt
	$(BIN)/python -m compileall -q embryo_core
	touch $@

.venv/installed-dev: .venv/installed requirements-dev.txt
	$(BIN)/pip install --quiet -r requirements-dev.txt
	touch $@

# Keras 2, for the speed baseline and to check the eMLife conversion against. It needs Python 3.11.
.venv-keras/installed:
	$(PYTHON) -m venv .venv-keras
	.venv-keras/bin/pip install --quiet 'tensorflow-cpu==2.15.*' pillow
	touch $@
