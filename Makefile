# Every target installs what it needs: Debian's packages through apt, and Python's into .venv.
# `make help` lists the targets, and CONTRIBUTING.md explains them.

PYTHON ?= python3
JOBS ?= $(shell nproc)
# Extra arguments for pytest, the benchmark, the fuzzers or clang-tidy's script.
ARGS ?=
# Where `make install` puts things.
PREFIX ?= /usr/local

BIN := .venv/bin
export PYTHONPATH := $(CURDIR)/build/release/python
FIND_SOURCES := find bench examples include python shell src tests -name '*.cc' -o -name '*.h'
CONCURRENT_LAYERS := base memory schedule storage api

# Python packages by purpose. Their versions are in scripts/python-versions.txt.
packages.build := nanobind pyarrow
packages.data := tpcgen-cli
packages.test := duckdb flask flask-cors moto[s3] numpy pandas polars psutil psycopg pyte pytest ray
packages.wheel := auditwheel build patchelf scikit-build-core wheel
packages.lint := mypy ruff
packages.bench := chdb datafusion duckdb duckdb-cli numpy pandas polars psutil tableauhyperapi
installed = $(1:%=.venv/%.installed)

.PHONY: install wheel test-packages
.PHONY: build demo test bench gpu-bundle lint format tsan sanitize fuzz clean help system-packages
.NOTPARALLEL:

build: $(call installed,build) ## Build, and put the command and the module into .venv
	cmake --preset release --log-level=WARNING
	cmake --build build/release -j $(JOBS) --target swathe swathe_python swathe_cuda
	ln -sf $(CURDIR)/build/release/swathe $(BIN)/swathe
	echo '$(PYTHONPATH)' >"$$($(BIN)/python -c 'import site; print(*site.getsitepackages()[:1])')/swathe.pth"

demo: build $(call installed,data) ## Generate TPC-H data, run a few queries and show a profile
	$(BIN)/python -m bench.demo

test: build $(call installed,data test) ## Run every test
	cmake --build build/release -j $(JOBS)
	ctest --test-dir build/release -j $(JOBS) --output-on-failure
	$(BIN)/python -m pytest -q $(ARGS)

fuzz: build $(call installed,test) ## Compare random queries with the reference engine, for 10 minutes
	PYTHONPATH=$(PYTHONPATH):tests $(BIN)/python -m fuzz $(ARGS)

bench: build $(call installed,data bench) ## Time swathe beside other engines, for hours; try ARGS=--help
ifneq ($(ARGS),)
	$(BIN)/python -m bench $(ARGS)
else
	for scale in 0.01 0.1 1; do \
	  $(BIN)/python -m bench --suites compiled --source tables --scale $$scale --repeats 2 \
	    --queries q01 case_sum \
	    --engines swathe-jit swathe-vector swathe-volcano duckdb hyper datafusion polars chdb \
	    --output build/bench/compiled-$$scale || exit 1; \
	done
	cmake --build build/release -j $(JOBS) --target small_queries machine_limits
	build/release/bench/small_queries
	for part in small_queries routines files frames startup limits; do $(BIN)/python -m bench.$$part || exit 1; done
	$(BIN)/python -m bench.everything
endif

install: build ## Install the command, the library and its headers in PREFIX
	cmake --install build/release --prefix $(PREFIX)

wheel: $(call installed,build wheel) ## Build a self-contained wheel and the sdist, in build/dist
	CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) $(BIN)/python scripts/build_wheel.py

test-packages: build wheel $(call installed,test) ## Install swathe in each way, and use it
	$(BIN)/python -m pytest -q tests/packages $(ARGS)

gpu-bundle: build $(call installed,data test) ## Pack what tests and times swathe on a host with a GPU
	PYTHONPATH=$(PYTHONPATH):tests $(BIN)/python -m bench.bundle.pack $(ARGS)

lint: build $(call installed,test lint) ## Check formatting, types and layering, and run clang-tidy
	$(FIND_SOURCES) | xargs clang-format-19 --dry-run --Werror
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	$(BIN)/python scripts/check_layers.py
	cmake --build build/release -j $(JOBS)
	$(BIN)/python scripts/tidy.py --jobs $(JOBS) $(ARGS)

format: $(call installed,lint) ## Format the C++ and the Python
	$(FIND_SOURCES) | xargs clang-format-19 -i
	$(BIN)/ruff format

tsan: $(call installed,build) ## Run the concurrent layers' tests under ThreadSanitizer
	cmake --preset tsan --log-level=WARNING
	cmake --build build/tsan -j $(JOBS) --target $(CONCURRENT_LAYERS:%=%_test)
	for layer in $(CONCURRENT_LAYERS); do \
	  TSAN_OPTIONS=halt_on_error=1:suppressions=tests/tsan-suppressions.txt \
	    build/tsan/tests/$${layer}_test --gtest_brief=1 || exit 1; \
	done

sanitize: $(call installed,build data test) ## Run the tests under ASan with UBSan, then under TSan
	JOBS=$(JOBS) scripts/sanitize asan $(ARGS)
	JOBS=$(JOBS) scripts/sanitize tsan $(ARGS)

clean: ## Remove what was built
	rm -rf build

help:
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile

system-packages:
	@scripts/install-system-packages

$(BIN)/python: | system-packages
	$(PYTHON) -m venv .venv

.venv/%.installed: scripts/python-versions.txt Makefile | $(BIN)/python system-packages
	$(BIN)/python -m pip install -q --disable-pip-version-check -c $< $(packages.$*)
	touch $@
