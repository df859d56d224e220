PYTHON ?= python3
BIN := .venv/bin
WORK ?= build/recipe-k2

.PHONY: demo test lint grammars recipe-k2

demo: .venv/installed
	@echo 'A synthetic bulletin, as PocketSphinx heard it. Look for "(not on the best path)".' >&2
	$(BIN)/lattice-ie extract sample/lattices --data sample --topic-grammar sample/topics.tsv --format table

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

grammars: .venv/installed
	for language in en fr de pt; do \
		$(BIN)/lattice-ie grammar compile grammars/$$language/grammar.py \
			-o lattice_ie/grammar/built_in/$$language.grammar || exit; \
	done

recipe-k2: .venv/installed-transformers
	@test -e "$(CLIPS)" || { echo 'usage: make recipe-k2 CLIPS=FOLDER [WORK=FOLDER] [OPTIONS=...]' >&2; exit 2; }
	k2=$$(tools/set_up_k2.sh) && PATH="$(abspath $(BIN)):$$PATH" \
		recipes/k2/run.sh --k2-python "$$k2" $(OPTIONS) "$(CLIPS)" "$(WORK)"

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	$(BIN)/python -m compileall -q lattice_ie
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

.venv/installed-transformers: .venv/installed
	$(BIN)/pip install --quiet --editable '.[transformers]'
	touch $@
