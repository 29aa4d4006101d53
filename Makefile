PYTHON ?= python3
INPUT ?= examples/synthetic.mp4
BIN := .venv/bin
READY := .venv/.installed

# Users get YuNet from its hub, so figures are measured with it even where that cannot be reached.
ifneq ($(wildcard ../shared/models),)
MEASURED := bench bench-paths figures verifier-figures repair-figures long-figures dialogue-figures starter
$(MEASURED): export CUEBOARD_MODELS ?= $(abspath ../shared/models)
endif

.PHONY: demo test test-slow test-wheel lint lock bench bench-paths figures verifier-figures repair-figures long-figures dialogue-figures starter

$(READY): pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --no-deps --requirement requirements.lock
	$(BIN)/python -m pip install --no-deps --no-build-isolation --editable .
	touch $@

# Keeps the versions that still fit. ARGS=--upgrade takes the newest, ARGS='-P av' the newest of one.
lock:
	test -x $(BIN)/uv || $(MAKE) $(READY)
	$(BIN)/uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 --quiet \
		--no-annotate --custom-compile-command 'make lock' --output-file requirements.lock $(ARGS)

# A fresh run folder each time, so that the demo always runs the code as it is now.
demo: $(READY)
	mkdir -p out
	$(BIN)/cueboard run "$(INPUT)" --out "$$(mktemp -d out/demo-XXXX)"

test: $(READY)
	$(BIN)/pytest $(ARGS)

# As a user installs it: the wheel, with the newest versions that pyproject.toml allows.
test-wheel: $(READY)
	$(BIN)/python scripts/try_wheel.py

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
