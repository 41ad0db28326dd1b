PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)
BIN := .venv/bin
# A run needs only the first. The second adds every extra, and the tools for tests and lint.
LIGHT := .venv/.installed
INSTALLED := .venv/.installed-dev
# Python compiles a module when it is first used, and most of what is installed never is.
PIP_INSTALL := $(BIN)/python -m pip install --quiet --no-compile --constraint requirements.txt
CPU_TORCH := $(shell grep '^torch==' requirements.txt)+cpu
# The tests start hundreds of processes, and each would compile the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install repro test test-slow lint reference verify

install: $(INSTALLED)

repro: $(LIGHT) | .git
	$(BIN)/dvc repro

test: $(INSTALLED) | .git
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile

test-slow: $(INSTALLED) | .git
	$(BIN)/pytest -n auto --maxprocesses 3 --dist loadfile -m slow

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

# Rewrites the two files that follow from the schema in src/fairrefuse/config.
reference: $(LIGHT)
	$(BIN)/fairrefuse parameters --yaml > params.yaml
	$(BIN)/fairrefuse parameters > docs/parameters.md

verify: $(LIGHT) | .git
	$(BIN)/fairrefuse verify

$(LIGHT): pyproject.toml requirements.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
# On Linux, PyPI's torch brings gigabytes of CUDA, which only `GPU=1` asks for. pip's own sources are tried first.
ifeq ($(shell uname -s)$(GPU),Linux)
	-$(PIP_INSTALL) --no-deps $(CPU_TORCH) 2>/dev/null || \
	  $(PIP_INSTALL) --no-deps --index-url https://download.pytorch.org/whl/cpu $(CPU_TORCH)
endif
	$(PIP_INSTALL) --editable .
	touch $@

$(INSTALLED): $(LIGHT)
	$(PIP_INSTALL) --requirement requirements.txt
	touch $@

# A downloaded archive has no history, and DVC's experiments need a commit.
.git:
	git init --quiet
	git add --all
	git -c user.name=fairrefuse -c user.email= commit --quiet --message "Start from a download"
