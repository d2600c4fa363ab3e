PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test check bench system

run: system .venv/.ready
	$(BIN)/nature-lab

# Containers often forbid keeping bytecode. Each of the many processes that tests start would then compile the lab anew.
test: system .venv/.ready-dev
	PYTHONDONTWRITEBYTECODE= $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4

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
