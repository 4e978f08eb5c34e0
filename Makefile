PYTHON ?= python3
VENV ?= .venv
# Add sb3,sb3-dev to run the Stable-Baselines3 tests too. They bring PyTorch.
EXTRAS ?= dev,cluster
OUT ?= results/breakaway

BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt
TOOLS := $(VENV)/installed-$(EXTRAS)

.PHONY: demo test lint

demo: $(VENV)/installed
	$(BIN)/relift run breakaway --out $(OUT)

test: $(TOOLS)
	$(BIN)/python -m pytest -q -n 2

lint: $(TOOLS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e .
	touch $@

$(TOOLS): pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e ".[$(EXTRAS)]"
	touch $@
