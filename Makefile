# Needs Python 3.11 or later, git and make. Everything else goes into .venv.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready
# Without cached bytecode, each worker compiles the package and all the tests on every run.
PYTEST := PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -q -n auto --dist worksteal

.PHONY: demo test test-slow test-new-git test-clients test-pipelines lint lint-here lint-windows docs bench pins

demo: $(READY)
	@$(BIN)/python tools/demo.py

test: $(READY)
	$(PYTEST) -m "not slow"

# The kill, fuzz, install, browser and model tests, and the long ones that start many processes.
test-slow: $(READY)
	$(PYTEST) -m slow

# The tests of git again, under the git in the folder NEW_GIT.
test-new-git: $(READY)
	PATH="$(NEW_GIT):$$PATH" $(PYTEST) -m "not slow" tests/git tests/cli/test_git.py

# Real clients against a scripted model. Needs Linux, Node 20, unshare and ip.
test-clients: $(READY)
	mkdir -p .venv/clients && cp tests/extras/clients_live/package.json .venv/clients
	npm install --prefix .venv/clients --ignore-scripts --no-audit --no-fund
	LIVE_CLIENTS=.venv/clients $(BIN)/pytest -q tests/extras/clients_live

# Real gitlab-ci-local and commitlint. Needs Node 22 and rsync.
test-pipelines: $(READY)
	mkdir -p .venv/pipelines && cp tests/pipelines_live/package.json .venv/pipelines
	npm install --prefix .venv/pipelines --ignore-scripts --no-audit --no-fund
	LIVE_PIPELINES=.venv/pipelines $(BIN)/pytest -q tests/pipelines_live

lint: lint-here lint-windows

lint-here: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Finds calls that Windows lacks and that no platform check guards.
lint-windows: $(READY)
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32 checker

docs: $(READY)
	$(BIN)/python tools/config_schema.py
	$(BIN)/python tools/reference_docs.py
	$(BIN)/python tools/plugin.py
	$(BIN)/python tools/manual_text.py

bench: $(READY)
	$(BIN)/python benchmarks/run.py

# Needs uv.
pins:
	uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate \
		pyproject.toml --all-extras --group dev -o requirements-dev.txt

$(READY): pyproject.toml requirements-dev.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Threadbook needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q -r requirements-dev.txt
	$(BIN)/python -m pip install -q --no-deps --no-build-isolation -e .
	@touch $@
