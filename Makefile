PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test check bench system

run: system .venv/.ready
	$(BIN)/nature-lab

test: system .venv/.ready-dev
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4

check: system .venv/.ready-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: system .venv/.ready-peers
	$(BIN)/python -m benchmarks $(ARGS)

system:
	@sh scripts/system-packages.sh $(PYTHON)

.venv/.ready: pyproject.toml | system
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --editable .
	@touch $@

.venv/.ready-%: .venv/.ready
	$(BIN)/python -m pip install --editable ".[$*]"
	@touch $@
