# Each target installs what it needs. See CONTRIBUTING.md.

CXX_FILES = $(shell find src tests bench examples -name '*.cpp' -o -name '*.hpp')
SCRIPTS = $(shell grep -rlx '\#!/usr/bin/env bash' .ci examples scripts tests/integration)
# One for each core, but a compiler may take 2 GB.
JOBS ?= $(shell awk -v n=$$(nproc) '/^MemTotal/ {fit = int($$2 / 2e6); print (fit < 1 ? 1 : fit < n ? fit : n)}' /proc/meminfo)

# For `make bench`: a Python environment with bench/requirements.txt, a folder for the data, and more options.
BENCH_VENV ?= build/venv/bench
BENCH_DATA ?= build/bench/data
BENCH_OPTIONS ?=

# For `make fuzz`: how long each target runs, and which; by default all.
FUZZ_SECONDS ?= 60
FUZZ_TARGETS ?=

INTEGRATION_VENV = build/venv/integration
LINT_VENV = build/venv/lint

CONSOLE_FILES = $(shell find console/src console/public) console/index.html console/vite.config.ts
NODE_MODULES = console/node_modules/.package-lock.json
NPM = npm --prefix console --loglevel error

.PHONY: all demo package test integration sanitize races fuzz bench lint format clean build-packages
.NOTPARALLEL:

all: build/build.ninja build/console/index.html
	cmake --build --preset release -j $(JOBS) --target cubit write_sample

demo: all
	examples/shop/demo build/cubit build/write_sample build/demo

package: all
	@scripts/install-packages package
	cpack --config build/CPackConfig.cmake

test: build/build.ninja
	cmake --build --preset release -j $(JOBS)
	ctest --preset release -j $(JOBS)

integration: all $(INTEGRATION_VENV)/pyvenv.cfg
	@scripts/install-packages integration browser
	cmake --build --preset release -j $(JOBS) --target answers_test catalog_test engine_test
	for test in tests/integration/*_test; do echo "$$test"; "$$test" || exit; done
	$(INTEGRATION_VENV)/bin/pytest tests/integration
	$(NPM) test

sanitize: build-sanitize/build.ninja
	cmake --build --preset sanitize -j $(JOBS)
	ctest --preset sanitize -j $(JOBS)

races: build-races/build.ninja
	cmake --build --preset races -j $(JOBS)
	ctest --preset races -j $(JOBS)

fuzz: build-fuzz/build.ninja
	cmake --build --preset fuzz -j $(JOBS)
	scripts/fuzz $(FUZZ_SECONDS) $(FUZZ_TARGETS)

bench: all $(BENCH_VENV)/pyvenv.cfg
	@scripts/install-packages bench
	cmake --build --preset release -j $(JOBS) --target cubit_load plain_duckdb
	$(BENCH_VENV)/bin/python -m bench --data $(BENCH_DATA) $(BENCH_OPTIONS)

lint: build-packages $(LINT_VENV)/pyvenv.cfg $(NODE_MODULES)
	@scripts/install-packages lint
	scripts/check-layout
	@clang-format-19 --dry-run --Werror $(CXX_FILES)
	shellcheck --external-sources $(SCRIPTS) packaging/completions/cubit.bash
	$(LINT_VENV)/bin/ruff format --check
	$(LINT_VENV)/bin/ruff check
	$(LINT_VENV)/bin/mypy
	$(NPM) run lint
	cmake --preset lint --log-level=WARNING
	run-clang-tidy-22 -p build-lint -j $(JOBS) -quiet -hide-progress -extra-arg=-fno-caret-diagnostics

format: $(LINT_VENV)/pyvenv.cfg $(NODE_MODULES)
	@scripts/install-packages lint
	@clang-format-19 -i $(CXX_FILES)
	$(LINT_VENV)/bin/ruff format
	$(NPM) run format

clean:
	rm -rf build build-fuzz build-lint build-races build-sanitize console/node_modules

build-packages:
	@scripts/install-packages build

$(NODE_MODULES): console/package-lock.json | build-packages
	$(NPM) ci --ignore-scripts

build/console/index.html: $(CONSOLE_FILES) $(NODE_MODULES)
	$(NPM) run build

build/build.ninja: PRESET = release
build-sanitize/build.ninja: PRESET = sanitize
build/build.ninja build-sanitize/build.ninja: | build-packages
	cmake --preset $(PRESET)

build-races/build.ninja build-fuzz/build.ninja: build-%/build.ninja: | build-packages
	@scripts/install-packages clang
	cmake --preset $*

build/venv/bench/pyvenv.cfg: bench/requirements.txt
$(INTEGRATION_VENV)/pyvenv.cfg: tests/integration/requirements.txt
$(LINT_VENV)/pyvenv.cfg: scripts/lint-requirements.txt
build/venv/bench/pyvenv.cfg $(INTEGRATION_VENV)/pyvenv.cfg $(LINT_VENV)/pyvenv.cfg:
	@scripts/install-packages python
	python3 -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --requirement $^ || { rm -f $@; exit 1; }
