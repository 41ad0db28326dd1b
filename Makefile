PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)
BIN := .venv/bin
INSTALLED := .venv/.installed
# The tests start hundreds of processes, and each would compile the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install repro test test-slow lint reference verify

install: $(INSTALLED)

repro: $(INSTALLED) | .git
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
reference: $(INSTALLED)
	$(BIN)/fairrefuse parameters --yaml > params.yaml
	$(BIN)/fairrefuse parameters > docs/parameters.md

verify: $(INSTALLED) | .git
	$(BIN)/fairrefuse verify

$(INSTALLED): pyproject.toml requirements.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -r requirements.txt -e .
	touch $@

# A downloaded archive has no history, and DVC's experiments need a commit.
.git:
	git init --quiet
	git add --all
	git -c user.name=fairrefuse -c user.email= commit --quiet --message "Start from a download"
