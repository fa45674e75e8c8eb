PYTHON ?= python3
BIN := .venv/bin
NODE := PATH="$(CURDIR)/.node/bin:$$PATH"

.PHONY: run setup test lint browser wheel pin

run: setup
	exec $(BIN)/sketchweb up $(ARGS)

setup: .venv/installed

test: setup node_modules/installed browser
	$(BIN)/pytest $(ARGS)

lint: setup node_modules/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(NODE) npx eslint .
	$(NODE) npx tsc

wheel: setup
	$(BIN)/hatchling build --target wheel

# Rewrites requirements.txt after a change to pyproject.toml. Needs uv.
pin:
	uv pip compile --quiet --universal --python-version 3.11 --extra dev --no-annotate \
		--custom-compile-command "make pin" --output-file requirements.txt pyproject.toml

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -c 'import sys; sys.exit("Sketchweb needs Python 3.11 or newer." if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.txt
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@

node_modules/installed: package-lock.json | setup
	$(BIN)/python -m sketchweb.launcher.programs .node 'nodejs 24.*'
	$(NODE) npm ci --silent
	touch $@

browser: setup
	@command -v chromium >/dev/null || command -v chromium-browser >/dev/null \
		|| { [ "$$(id -u)" = 0 ] && grep -qx ID=debian /etc/os-release && apt-get update -qq && apt-get install -qq chromium; } \
		|| $(BIN)/playwright install chromium
	$(BIN)/python -m tests.browser.firefox
