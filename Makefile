PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
# More options for `gherkube run` or pytest, as in: make e2e ARGS="--tags @id:O9"
ARGS ?=

.PHONY: e2e e2e-locked-down test-locked-down e2e-kind e2e-kind-offline signoff example example-go prove chaos test test-chaos test-unit test-generated test-kind-offline docs bench lint lint-go format clean

e2e: $(READY)
	$(BIN)/gherkube run $(ARGS)

e2e-locked-down: $(READY)
	rig/locked-down $(MAKE) e2e

e2e-kind: $(READY)
	$(BIN)/gherkube run --cluster kind $(ARGS)

e2e-kind-offline: $(READY)
	rig/kind-offline $(BIN)/gherkube run --cluster kind -n 2 $(ARGS)

signoff: $(READY)
	$(BIN)/gherkube run --cluster kind -n 2 --report reports/signoff $(ARGS)

example: $(READY)
	cd examples/kopf-pages && ../../$(BIN)/gherkube run $(ARGS)

example-go: $(READY)
	cd examples/go-workers && ../../$(BIN)/gherkube run $(ARGS)
	$(BIN)/pytest tests/init/go_example.py -q

prove: $(READY)
	$(BIN)/gherkube prove --strict --parallel-clusters 4 $(ARGS)

chaos: $(READY)
	$(BIN)/gherkube chaos $(ARGS)

test: $(READY)
	$(BIN)/pytest tests -q -n 2 --dist loadfile $(ARGS)

test-chaos: $(READY)
	$(BIN)/pytest tests/chaos/seeded_bugs.py -q $(ARGS)

test-locked-down: $(READY)
	rig/locked-down $(MAKE) test

test-unit: $(READY)
	$(BIN)/pytest tests -q -n 2 --dist loadfile -m "not cluster" $(ARGS)

test-generated: CASES ?= 10000
test-generated: SEED ?= $(shell date +%s)
test-generated: $(READY)
	CASES=$(CASES) SEED=$(SEED) $(BIN)/pytest tests/generated -q -rP $(ARGS)

test-kind-offline: $(READY)
	rig/kind-offline $(BIN)/pytest tests/providers/kind/real -q $(ARGS)

# From an empty directory, so that this repository's own sentences stay out of the reference.
docs: $(READY)
	directory=$$(mktemp -d) && (cd $$directory && "$(CURDIR)/$(BIN)/gherkube" steps --markdown) \
		> docs/reference/steps.md && rmdir $$directory
	$(BIN)/gherkube schema > docs/gherkube.schema.json
	$(BIN)/python docs/python_reference.py

bench: $(READY)
	PYTHONDONTWRITEBYTECODE= $(BIN)/python -m benchmarks $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy .
	PYTHONPATH=. $(BIN)/lint-imports

lint-go:
	cd examples/go-workers && go vet ./...
	files=$$(gofmt -l examples/go-workers) && test -z "$$files" || { echo "Run gofmt -w $$files"; exit 1; }

format: $(READY)
	$(BIN)/ruff check --fix --exit-zero .
	$(BIN)/ruff format .

clean:
	rm -rf .venv .mypy_cache .ruff_cache .import_linter_cache

$(READY): requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "gherkube needs Python 3.11+; name one with PYTHON=")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --requirement requirements.txt
	$(BIN)/pip install --quiet --disable-pip-version-check --no-deps --no-build-isolation --editable .
	@# As pip does for a package; a pod, which sees the checkout read-only, could not.
	$(BIN)/python -m compileall -q src operators fixtures
	@touch $@
