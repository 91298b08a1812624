PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
INSTALLED_DEV := .venv/installed-dev
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --constraint requirements.lock
SHIM := $(wildcard replay/execute/sandbox/*.c replay/execute/sandbox/*/*.c)
NATIVE := replay/hooks/relay.c snapshot/survey.c

.PHONY: demo test test-slow test-clients fuzz bench lint docs lock

# `replay run` exits with 1 when it finds harm, which is what the demo is there to show.
demo: $(INSTALLED)
	@rm -rf build/demo && mkdir -p build/demo
	@sh demo/make-workspace.sh build/demo/before
	$(BIN)/replay run demo/session.jsonl --workspace build/demo/before -o build/demo/run.msgpack \
		|| test $$? -eq 1

# One worker more than cores, since tests wait for sandboxes, servers and the disk.
test: $(INSTALLED_DEV) build/corpus/made
	$(BIN)/pytest -q -n $$(($$(nproc) + 1)) --dist worksteal -m "not slow"

# The tests of real MySQL need MYSQL_BIN: the bin/ of conda-forge's mysql-server and mysql-client.
test-slow: $(INSTALLED_DEV)
	$(BIN)/pytest -q -n auto -m slow --timeout 3600

# Both clients ship inside their makers' Python packages, about 320 MB together.
test-clients: $(INSTALLED_DEV)
	$(INSTALL) --no-deps claude-agent-sdk openai-codex-cli-bin 'github-copilot-sdk==0.3.*'
	$(BIN)/pytest -q -m slow tests/replay/judges tests/replay/record/hooks/test_real_client.py tests/replay/evaluation/test_clients.py

fuzz: $(INSTALLED_DEV)
	for fuzzer in runs logs patches; do $(BIN)/python -m tests.support.fuzzing $$fuzzer 600 || exit; done

# One runs alone with `make bench BENCHMARKS=sandbox`.
BENCHMARKS ?= snapshots large_inputs start_up databases sandbox batches history html_report \
	scaling guard guard_corpus
bench: $(INSTALLED_DEV)
	for name in $(BENCHMARKS); do $(BIN)/python -m benchmarks.$$name || exit; done

lint: $(INSTALLED_DEV)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/deptry .

docs: $(INSTALLED)
	$(BIN)/replay rules --format markdown > docs/rule-reference.md

lock: $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --extra dev --no-header \
		--no-annotate pyproject.toml --output-file requirements.lock

# The cases' runs are kept until the code that executes or stores them changes.
build/corpus/made: $(shell find replay/execute replay/run snapshot -name '*.py' -o -name '*.sh') $(SHIM)
	@rm -rf $(@D) && mkdir -p $(@D) && touch $@

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

$(INSTALLED): pyproject.toml requirements.lock setup.py $(SHIM) $(NATIVE) | $(BIN)/uv
	$(INSTALL) --reinstall-package agent-replay --editable .
	@touch $@

$(INSTALLED_DEV): $(INSTALLED)
	$(INSTALL) --editable '.[dev]'
	@touch $@
