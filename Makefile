PYTHON ?= python3
BIN := .venv/bin
export DBT_SEND_ANONYMOUS_USAGE_STATS := false
# The tests start the program hundreds of times, and each start would compile it again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo install test test-slow lint docs

demo: install
	$(BIN)/warehouse demo

install: .venv/installed

test: .venv/installed-dev
	$(BIN)/pytest -n auto --dist loadscope

test-slow: .venv/installed-dev
	$(BIN)/pytest -n auto --dist loadscope -m slow

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/sqlfluff lint --processes 0 macros models tests/dbt
	$(BIN)/sqlfluff lint --processes 0 --templater placeholder queries

docs: .venv/installed
	$(BIN)/python docs/reference/generate.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -c constraints.txt -e .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -c constraints.txt uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python -c constraints.txt -e ".[dev]"
	touch $@ .venv/installed
