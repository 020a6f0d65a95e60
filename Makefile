# Every target installs and builds what it needs, under .toolchain/ and build/. None needs root.

JOBS ?= $(shell nproc)

TOOLS := $(CURDIR)/.toolchain
CMAKE := PATH="$(TOOLS)/build/bin:$$PATH" cmake
PYTHON := "$(TOOLS)/reference/bin/python"

.PHONY: build test lint format bench reproduce-table2 synthetic-converged dimension-benchmark clean
.NOTPARALLEL:

build: build/build.ninja
	@$(CMAKE) --build build --parallel $(JOBS)

reproduce-table2: build
	@scripts/reproduce table2

synthetic-converged dimension-benchmark: build
	@scripts/reproduce $(subst -,_,$@)

test: build .toolchain/reference/installed.yml
	@$(CMAKE) --build build --parallel $(JOBS) --target tests
	build/tests/engine_tests --gtest_brief=1
	build/tests/library_tests --gtest_brief=1
	$(PYTHON) -m pytest

bench: build .toolchain/reference/installed.yml
	@$(CMAKE) --build build --parallel $(JOBS) --target pass_benchmark run_passes
	$(PYTHON) -m tests.reference.compare_passes build/tests

lint: build/build.ninja .toolchain/lint/installed.yml
	@PATH="$(TOOLS)/lint/bin:$$PATH" JOBS=$(JOBS) scripts/lint

format: .toolchain/lint/installed.yml
	@PATH="$(TOOLS)/lint/bin:$$PATH" scripts/lint --fix-format

clean:
	rm -rf build

build/build.ninja: .toolchain/build/installed.yml
	@env -u CFLAGS -u CXXFLAGS -u LDFLAGS -u CMAKE_PREFIX_PATH $(CMAKE) --fresh -S . -B build -G Ninja \
	  --log-level=ERROR -DCMAKE_BUILD_TYPE=Release -DCMAKE_PREFIX_PATH="$(TOOLS)/build" \
	  -DCMAKE_C_COMPILER=x86_64-conda-linux-gnu-gcc -DCMAKE_CXX_COMPILER=x86_64-conda-linux-gnu-g++

.toolchain/build/installed.yml: environment.yml
	@scripts/create-environment $< $(@D)

.toolchain/%/installed.yml: environments/%.yml
	@scripts/create-environment $< $(@D)
