PYTHON ?= python3
BIN := .venv/bin
SYNC := $(BIN)/uv sync --quiet --frozen --inexact --compile-bytecode --python $(BIN)/python
STUDIES := $(basename $(notdir $(wildcard protocols/*.yaml)))

.PHONY: setup dense pilot-models programme lint test test-real picture bench $(STUDIES)

setup: .venv/ready

.venv/ready: pyproject.toml uv.lock
	test -x $(BIN)/uv || { $(PYTHON) -m venv .venv && $(BIN)/pip install --quiet uv; }
	$(SYNC)
	touch $@

# make study-5 [MODEL=… BASE_URL=… MAX_USD=… MAX_TOKENS=… JOBS=… OUT=…]
# MODEL and BASE_URL may hold several LEVEL=VALUE words. With several studies, OUT holds a deposit for each, and the caps apply to each.
ALONE := $(if $(or $(word 2,$(MAKECMDGOALS)),$(filter programme,$(MAKECMDGOALS))),,yes)
option = $(foreach value,$(2),$(1) '$(value)')
$(STUDIES): DEPOSIT = $(if $(and $(OUT),$(ALONE)),$(OUT),$(or $(OUT),deposits)/$@$(if $(MODEL),-$(notdir $(lastword $(MODEL:.yaml=)))))
$(STUDIES): setup
	$(strip $(BIN)/harness run $@ --out '$(DEPOSIT)' $(call option,--model,$(MODEL)) \
		$(call option,--base-url,$(BASE_URL)) $(call option,--max-usd,$(MAX_USD)) \
		$(call option,--max-tokens,$(MAX_TOKENS)) $(call option,--jobs,$(JOBS)))
	$(BIN)/verify '$(DEPOSIT)'
	$(BIN)/harness replay '$(DEPOSIT)'
	$(AFTERWARDS)

programme: study-1 study-2 study-3 study-4 study-5 study-6 surface replay

ledger: AFTERWARDS = $(BIN)/harness require '$(DEPOSIT)' '*-shed'

# It needs a running Ollama. The models are downloaded and created there first, unless MODEL replaces them.
pilot-2: $(if $(MODEL),,pilot-models)

pilot-models: setup
	$(SYNC) --group models
	$(BIN)/python -m local_models smollm2-1.7b-q4 smollm3-3b-q4

recall-release: AFTERWARDS = $(BIN)/harness release '$(DEPOSIT)'
recall-release: dense

dense: setup
	$(SYNC) --extra dense

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: setup
	$(BIN)/pytest -q -n auto

PEER := .cache/inspect

test-real: setup $(PEER)/ready
	$(SYNC) --group real --extra dense --extra mem0
	$(BIN)/pytest -q -m real -n 2 --dist loadfile

$(PEER)/ready: | setup
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(PEER)
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(PEER)/bin/python inspect-ai==0.3.298 openai
	touch $@

picture: setup
	$(SYNC) --group real
	$(BIN)/python -m benchmarks.picture

bench: setup $(PEER)/ready
	$(SYNC) --group real
	$(BIN)/python -m benchmarks.overhead $(PEER)/bin/python
	$(BIN)/python -m benchmarks.scale
	$(BIN)/python -m benchmarks.inputs
	$(BIN)/python -m benchmarks.longmemeval
	$(BIN)/python -m benchmarks.savings
	$(BIN)/python -m benchmarks.coverage
	$(BIN)/python -m benchmarks.sizes
	$(BIN)/python -m benchmarks.threats
	$(BIN)/python -m benchmarks.ledger
