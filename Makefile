PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: setup demo test test-install lint ui bench

setup: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: $(INSTALLED)
	$(BIN)/python train.py -m source=simulated data=wpshrl,pdo model=lr,nn_ensemble,gru

test: $(INSTALLED)
	$(BIN)/pytest --quiet --numprocesses auto --maxprocesses 4

test-install: $(INSTALLED)
	bash .ci/try-installs

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

ui: $(INSTALLED)
	$(BIN)/sstcast ui $(if $(PORT),--port $(PORT))

bench: $(INSTALLED)
	$(BIN)/python benchmarks/ensemble.py
