PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test test-bounds test-frameworks docs bench

run: .venv/installed
	$(BIN)/python scripts/train.py $(ARGS)

test: .venv/test-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -q -n 2

# Kernels index without checks, so this is where an access out of bounds shows.
test-bounds: .venv/test-installed
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -q -n 2 tests/agents/test_any_order.py tests/agents/test_every_learner.py \
		tests/env/test_sampling.py tests/envs/test_parallel.py tests/envs/test_vector.py tests/envs/test_run.py

# RLlib walks sets of agent names, so its runs repeat only under a fixed hash seed.
test-frameworks: .venv-frameworks/installed
	PYTHONHASHSEED=0 .venv-frameworks/bin/pytest -q tests/envs tests/frameworks

# Any warning, such as a broken link, fails the build.
docs: .venv/docs-installed
	rm -rf site
	$(BIN)/sphinx-build --quiet --fail-on-warning docs site
	@echo "Open site/index.html"

bench: .venv/openspiel-installed .venv-peers/installed .venv-sgamesolver/installed
	$(BIN)/python scripts/benchmark/ratios.py

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/%-installed: .venv/installed
	$(BIN)/pip install --quiet --editable '.[$*]'
	touch $@

.venv-peers/installed:
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet cvxpy jax open_spiel quantecon
	touch $@

# sgamesolver needs NumPy 1, and its compiled methods are built against the NumPy that is installed.
.venv-sgamesolver/installed:
	$(PYTHON) -m venv .venv-sgamesolver
	.venv-sgamesolver/bin/pip install --quiet 'numpy<2' cython setuptools wheel scipy pandas matplotlib
	.venv-sgamesolver/bin/pip install --quiet --no-build-isolation sgamesolver==1.0.2
	touch $@

.venv-frameworks/installed: pyproject.toml tests/frameworks/constraints.txt
	$(PYTHON) -m venv .venv-frameworks
	.venv-frameworks/bin/pip install --quiet --constraint tests/frameworks/constraints.txt torch
	.venv-frameworks/bin/pip install --quiet --constraint tests/frameworks/constraints.txt --editable '.[frameworks,openspiel]' \
		cvxpy hypothesis pygame-ce pytest quantecon
	touch $@
