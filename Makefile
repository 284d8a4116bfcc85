PYTHON ?= python3
BIN := .venv/bin
# Compiled as it is installed, so that the first run is as quick as later ones.
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode
PINNED := $(INSTALL) --python .venv --constraints constraints.txt --build-constraints constraints.txt
NPM_INSTALL := npm install --no-package-lock --no-audit --no-fund --loglevel=error

.PHONY: demo test lint test-integration test-installs pins sites schema fuzz mutate bench soak

demo: .venv/installed
	@$(BIN)/python examples/demo.py

test: lint
	$(BIN)/runbook-gateway check --alerts deploy/alerts.yaml --alerts examples/alerts.yaml
	rm -f .coverage .coverage.*
	$(BIN)/coverage run -m pytest -q -n auto

lint: .venv/installed-dev
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# Needs the programs that .ci/run installs.
test-integration: .venv/installed-dev tests/outside/node_modules tests/agents/node_modules build/holmes/installed
	$(BIN)/coverage run -m pytest -q -n auto -m integration

test-installs: .venv/installed-dev
	.ci/installs

# Moves every pin to the newest version that pyproject.toml allows, for every platform and Python.
pins: | $(BIN)/uv
	$(BIN)/uv pip compile --quiet --upgrade --universal --python-version 3.11 --no-annotate --custom-compile-command 'make pins' \
		--all-extras --group dev --group mutate --group installing --output-file constraints.txt pyproject.toml

# Builds the sites in tests/sites with their real generators. Needs Node.js, mdBook, Hugo and Jekyll.
sites: build/sites/installed tests/sites/node_modules
	PATH="$(CURDIR)/build/sites/bin:$(CURDIR)/tests/sites/node_modules/.bin:$$PATH" python tests/sites/build.py $(ARGS)

schema: .venv/installed
	for name in front-matter config; do $(BIN)/runbook-gateway schema $$name > schema/$$name.schema.json; done

fuzz: .venv/installed-dev
	$(BIN)/pytest -q -n auto --hypothesis-profile=fuzz tests/*/test_properties*.py
	$(BIN)/python benchmarks/worst_cases.py

# ARGS names the areas, which .ci/mutate.py lists. By default, all.
mutate: .venv/installed-dev
	$(PINNED) --group mutate
	$(BIN)/python .ci/mutate.py $(ARGS)

# Needs Node.js, wrk and PostgreSQL.
bench: .venv/installed-dev build/peers/installed benchmarks/peers/node_modules
	$(BIN)/python benchmarks/speed.py $(ARGS)

# Needs nginx, wrk and PostgreSQL. ARGS is the number of minutes.
soak: .venv/installed-dev
	$(BIN)/python benchmarks/soak.py $(ARGS)

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: make PYTHON=...")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt uv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/uv
	$(PINNED) --editable .
	$(BIN)/python -m compileall -q src
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/uv
	$(PINNED) --editable '.[semantic,postgres,dynamodb]' --group dev
	$(BIN)/python -m compileall -q src
	@touch $@ .venv/installed

%/node_modules: %/package.json
	cd $* && $(NPM_INSTALL)
	@touch $@

# Apart, because it needs other versions of many of our dependencies.
build/holmes/installed: | $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(@D)
	$(BIN)/uv pip install --quiet --python $(@D) holmesgpt==0.45.0
	@touch $@

build/sites/installed: tests/sites/requirements.txt | $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(@D)
	$(INSTALL) --python $(@D) --requirements $<
	@touch $@

# Apart, because they need different versions of fastmcp. With uvloop and httptools, as the gateway has.
build/peers/installed: | $(BIN)/uv
	for peer in vault fastmcp; do $(BIN)/uv venv --quiet --clear --python $(BIN)/python $(@D)/$$peer; done
	$(INSTALL) --python $(@D)/vault markdown-vault-mcp==5.1.0
	$(INSTALL) --python $(@D)/fastmcp fastmcp==4.2.12 uvloop httptools
	@touch $@
