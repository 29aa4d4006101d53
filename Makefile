PYTHON ?= python3
INPUT ?= examples/synthetic.mp4
BIN := .venv/bin
READY := .venv/.installed

.PHONY: demo test test-slow lint bench bench-paths figures verifier-figures repair-figures long-figures dialogue-figures starter

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --editable '.[dev]'
	touch $@

# A fresh run folder each time, so that the demo always runs the code as it is now.
demo: $(READY)
	mkdir -p out
	$(BIN)/cueboard run "$(INPUT)" --out "$$(mktemp -d out/demo-XXXX)"

test: $(READY)
	$(BIN)/pytest

test-slow: $(READY)
	$(BIN)/python -m pip install --quiet --editable '.[openai-whisper]'
	$(BIN)/pytest -m slow

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

figures: $(READY)
	$(BIN)/python scripts/figures.py $(ARGS)

verifier-figures: $(READY)
	$(BIN)/python scripts/verifier_figures.py $(ARGS)

repair-figures: $(READY)
	$(BIN)/python scripts/repair_figures.py $(ARGS)

long-figures: $(READY)
	$(BIN)/python scripts/long_figures.py $(ARGS)

dialogue-figures: $(READY)
	$(BIN)/python scripts/dialogue_figures.py $(ARGS)

starter: $(READY)
	$(BIN)/python scripts/fit_voiceprints.py
	$(BIN)/python scripts/build_starter.py
	$(BIN)/python scripts/calibrate_default.py

bench: $(READY)
	$(BIN)/python scripts/bench.py $(ARGS)

bench-paths: $(READY)
	$(BIN)/python scripts/bench_paths.py $(ARGS)
