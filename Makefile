PYTHON ?= python3
INPUT ?= examples/synthetic.mp4
BIN := .venv/bin
READY := .venv/.installed
# Most tests wait on one thread, so a process for each core uses the cores best.
PROCESSES ?= 2
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses $(PROCESSES) --dist loadfile

# Users get YuNet from its hub, so figures are measured with it even where that cannot be reached.
ifneq ($(wildcard ../shared/models),)
MEASURED := bench bench-paths figures verifier-figures repair-figures long-figures dialogue-figures starter
$(MEASURED): export CUEBOARD_MODELS ?= $(abspath ../shared/models)
endif

.PHONY: demo test-unit test test-slow test-wheel lint lock bench bench-paths figures verifier-figures repair-figures long-figures dialogue-figures starter

$(READY): pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --no-deps --requirement requirements.lock
	$(BIN)/python -m pip install --no-deps --no-build-isolation --editable .
	touch $@

# Keeps the versions that still fit. ARGS=--upgrade takes the newest, ARGS='-P av' the newest of one.
lock:
	test -x $(BIN)/uv || $(MAKE) $(READY)
	$(BIN)/uv pip compile pyproject.toml --extra dev --universal --python-version 3.14 --quiet \
		--no-annotate --custom-compile-command 'make lock' --output-file requirements.lock $(ARGS)

# A fresh run folder each time, so that the demo always runs the code as it is now.
demo: $(READY)
	mkdir -p out
	$(BIN)/cueboard run "$(INPUT)" --out "$$(mktemp -d out/demo-XXXX)"

test-unit: $(READY)
	$(PYTEST) -m unit $(ARGS)

test: test-unit
	$(PYTEST) -m 'integration and not slow' $(ARGS)

# As a user installs it: the wheel, with the newest versions that pyproject.toml allows.
test-wheel: $(READY)
	$(BIN)/python -m scripts.tools.try_wheel

test-slow: $(READY)
	$(BIN)/python -m pip install --quiet --editable '.[openai-whisper]'
	$(PYTEST) -m slow --durations 20 $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

figures: $(READY)
	$(BIN)/python -m scripts.figures.accuracy $(ARGS)

verifier-figures: $(READY)
	$(BIN)/python -m scripts.figures.verifier $(ARGS)

repair-figures: $(READY)
	$(BIN)/python -m scripts.figures.repair $(ARGS)

long-figures: $(READY)
	$(BIN)/python -m scripts.figures.long_recordings $(ARGS)

dialogue-figures: $(READY)
	$(BIN)/python -m scripts.figures.dialogue $(ARGS)

starter: $(READY)
	$(BIN)/python -m scripts.tools.fit_voiceprints
	$(BIN)/python -m scripts.tools.build_starter
	$(BIN)/python -m scripts.tools.calibrate_default

bench: $(READY)
	$(BIN)/python -m scripts.benchmarks.speed $(ARGS)

bench-paths: $(READY)
	$(BIN)/python -m scripts.benchmarks.paths $(ARGS)
