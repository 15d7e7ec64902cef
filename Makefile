PYTHON ?= $(firstword $(shell command -v python3.11) python3)
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/.installed-demo
	$(BIN)/inspector demo --seconds 20

test: .venv/.installed-dev
	$(BIN)/pytest

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv .venv

# The stem names an extra of pyproject.toml, so the demo does not wait for the test tools.
.venv/.installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[$*]"
	touch $@
