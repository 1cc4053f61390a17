PYTHON ?= python3
BIN := .venv/bin
SYNC := $(BIN)/uv sync --quiet --frozen --inexact --compile-bytecode --python $(BIN)/python
STUDIES := $(basename $(notdir $(wildcard protocols/*.yaml)))

.PHONY: setup dense lint test test-real $(STUDIES)

setup: .venv/ready

.venv/ready: pyproject.toml uv.lock
	test -x $(BIN)/uv || { $(PYTHON) -m venv .venv && $(BIN)/pip install --quiet uv; }
	$(SYNC)
	touch $@

# make study-5 [MODEL=… BASE_URL=… MAX_USD=… MAX_TOKENS=… JOBS=… OUT=…]
option = $(if $(2),$(1) '$(2)')
$(STUDIES): DEPOSIT = $(or $(OUT),deposits/$@$(if $(MODEL),-$(notdir $(basename $(MODEL)))))
$(STUDIES): setup
	$(strip $(BIN)/harness run $@ --out '$(DEPOSIT)' $(call option,--model,$(MODEL)) \
		$(call option,--base-url,$(BASE_URL)) $(call option,--max-usd,$(MAX_USD)) \
		$(call option,--max-tokens,$(MAX_TOKENS)) $(call option,--jobs,$(JOBS)))
	$(BIN)/verify '$(DEPOSIT)'
	$(BIN)/harness replay '$(DEPOSIT)'
	$(AFTERWARDS)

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

test-real: setup
	$(SYNC) --group real --extra dense
	$(BIN)/pytest -q -m real
