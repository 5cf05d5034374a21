PYTHON ?= python3
BIN := .venv/bin

.PHONY: book serve test install clean

book: install
	$(BIN)/python book/_support/build.py

serve:
	$(PYTHON) -m http.server --bind 127.0.0.1 --directory _build/html 8000

test: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest

install: .venv/installed

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt -e .
	$(BIN)/python -m compileall -q nesy
	touch $@

clean:
	rm -rf _build
