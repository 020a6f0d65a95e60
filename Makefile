# Every target installs and builds what it needs, under .toolchain/ and build/. None needs root.

JOBS ?= $(shell nproc)

TOOLS := $(CURDIR)/.toolchain
CMAKE := PATH="$(TOOLS)/build/bin:$$PATH" cmake
PYTHON := "$(TOOLS)/reference/bin/python"
BENCH := --benchmark_counters_tabular=true $(ARGS)

.PHONY: build test lint format bench bench-peer reproduce-table2 synthetic-converged dimension-benchmark clean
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

# ARGS go to Google Benchmark, as in ARGS=--benchmark_filter=cifar10.
bench: build
	@$(CMAKE) --build build --parallel $(JOBS) --target pass_benchmark stage_benchmark
	build/tests/pass_benchmark $(BENCH) --benchmark_out=build/passes.json cpu cloud:1,32 \
	  data/fashion-ddpm:1,32 data/architectures/cifar10.json:1,8 data/architectures/celebahq.json:1,2
	build/tests/stage_benchmark $(BENCH) --benchmark_out=build/stages.json tests/benchmarks/stages/*.yaml

bench-peer: build .toolchain/reference/installed.yml
	@$(CMAKE) --build build --parallel $(JOBS) --target pass_benchmark run_passes
	$(PYTHON) -m tests.reference.peer.compare $(ARGS)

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
