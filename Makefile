PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
PEERS := .venv/.peers

.PHONY: setup demo test test-slow test-install test-versions lint docs ui bench check-gpu skill skill-oceans skill-pretraining xro reproduce reproduce-cells

setup: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: $(INSTALLED)
	$(BIN)/python train.py -m source=simulated data=wpshrl,pdo model=lr,nn_ensemble,gru

# The workers have a core each, so threads inside the linear algebra would only wait for each other.
PYTEST = OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --quiet --numprocesses auto --maxprocesses 4 --dist worksteal

test: $(INSTALLED)
	$(PYTEST) -m 'not slow'

test-slow: $(INSTALLED)
	$(PYTEST) -m slow

test-install: $(INSTALLED)
	bash .ci/try-installs

# The lowest versions allowed, and Python 3.13. TORCH=true adds torch, with 6 GB of downloads; ARGS=tests runs all.
test-versions: $(INSTALLED)
	bash .ci/try-versions $(ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(INSTALLED)
	$(BIN)/python docs/build_api.py

ui: $(INSTALLED)
	$(BIN)/sstcast ui $(if $(PORT),--port $(PORT))

# Each step skips what is finished, so both go on where they stopped. SOURCE=simulated needs no download.
TRAIN = $(BIN)/python train.py source=$(or $(SOURCE),observed) experiment=$(1)
REPORT = $(BIN)/python evaluate.py run=all tracking.experiment=$(1) hydra.run.dir=outputs/reproduce/$(1)
EXPLAIN = $(BIN)/python explain.py resume=true tracking.experiment=$(1) hydra.run.dir=outputs/reproduce/$(1)/explained
TAG = $(if $(filter simulated,$(SOURCE)),-simulated)

reproduce: $(INSTALLED)
	$(call TRAIN,study_a)
	$(call REPORT,study_a)
	$(call EXPLAIN,study_a) run=all
	$(call TRAIN,study_a_sizes)
	$(call REPORT,study_a_sizes)
	$(call TRAIN,study_b)
	$(call REPORT,study_b)
	$(call EXPLAIN,study_b) 'run=[pdo-gru$(TAG),pdo-gru-paper$(TAG)]'

reproduce-cells: $(INSTALLED)
	$(call TRAIN,study_b_cells)
	$(call REPORT,study_b_cells)

$(PEERS): $(INSTALLED)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[bench]'
	touch $@

BENCHMARKS ?= ensemble cells one_gru trials eofs ridge shapley scores dynamical tables daily_rain second_core

# All of them run, whichever fails.
bench: $(PEERS)
	status=0; for name in $(BENCHMARKS); do $(BIN)/python benchmarks/$$name.py || status=1; done; exit $$status

# Installs nothing: without `make setup` it uses the machine's own Python. ARGS=--rehearse needs no GPU.
check-gpu:
	$(if $(wildcard $(INSTALLED)),$(BIN)/python,$(PYTHON)) benchmarks/check_gpu.py $(ARGS)

# SSTCAST_SKILL_DATA is the folder that holds countries/ and dynamical/.
# ARGS='--methods auto --records 1950' takes ten seconds.
skill: $(INSTALLED)
	$(BIN)/python benchmarks/skill.py $(ARGS)
	$(if $(ARGS),,$(BIN)/python benchmarks/known_truth.py)
	$(if $(ARGS),,$(BIN)/python benchmarks/dynamical_skill.py)

# For these, SSTCAST_SKILL_DATA must also hold climate_models/ and enso/. ARGS=--test scores the test years.
skill-oceans: $(INSTALLED)
	$(BIN)/python benchmarks/ocean_skill.py $(ARGS)

skill-pretraining: $(INSTALLED)
	$(BIN)/python benchmarks/pretraining.py ocean $(ARGS)
	$(BIN)/python benchmarks/pretraining.py rain

xro: $(PEERS)
	$(BIN)/python benchmarks/xro.py
