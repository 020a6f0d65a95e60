# Every target installs and builds what it needs, under .toolchain/ and build/. None needs root.

JOBS ?= $(shell nproc)
# The version of PyTorch that `make wheel` builds for.
TORCH ?= 2.16
# pytest's markers.
TESTS := not long
FASHION_MNIST ?= /usr/share/datasets/fashion-mnist

# The wheel's build sets these two: its own folder, and PyTorch's.
BUILD := build
PYTORCH :=

TOOLS := $(CURDIR)/.toolchain
CMAKE := PATH="$(TOOLS)/build/bin:$$PATH" cmake
PYTHON := "$(TOOLS)/reference/bin/python"
BENCH := --benchmark_counters_tabular=true $(ARGS)

SYNTHETIC := table1 figure1 figure2 figure3 figure4 figure5

.PHONY: build install package wheel test-wheel test test-long test-slurm lint format bench bench-peer bench-engine clean \
  synthetic-converged dimension-benchmark uses manifolds \
  $(addprefix reproduce-,all $(SYNTHETIC) table2 table3 table4 figure6 figure7)
.NOTPARALLEL:
.PRECIOUS: .toolchain/%/installed.yml .toolchain/torch-%/installed

build: $(BUILD)/build.ninja
	@$(if $(PYTORCH),$(CMAKE) -B $(BUILD) -S . --log-level=ERROR -DDGPROBE_TORCH="$(PYTORCH)")
	@$(CMAKE) --build $(BUILD) --parallel $(JOBS)

install: build
	@PATH="$(TOOLS)/build/bin:$$PATH:$(TOOLS)" scripts/install "$(PREFIX)"

package: .toolchain/packaging/installed.yml
	PATH="$(TOOLS)/packaging/bin:$$PATH" CPU_COUNT=$(JOBS) rattler-build build --recipe packaging/recipe.yaml \
	  --channel conda-forge --output-dir build-package

wheel: .toolchain/torch-$(TORCH)/installed
	JOBS=$(JOBS) $(<D)/bin/pip wheel --verbose --no-deps --wheel-dir dist/torch-$(TORCH) .

reproduce-all: build
	@echo "Unless they are cached, this downloads google/ddpm-cifar10-32 (143 MB) and"
	@echo "google/ddpm-celebahq-256 (455 MB) from Hugging Face. On two cores it takes about an hour for"
	@echo "CelebA-HQ, and 10 minutes for the rest. If it is stopped, it goes on from what had finished."
	@scripts/reproduce all paper

$(addprefix reproduce-,$(SYNTHETIC)): reproduce-%: build
	@scripts/reproduce $* synthetic $*

reproduce-table2: build
	@scripts/reproduce table2

reproduce-table3: build
	@scripts/reproduce table3 table3 table3 table3_calibrated

reproduce-table4: build
	@scripts/reproduce table4 paper table4

reproduce-figure6: build
	@scripts/reproduce figure6 cifar10 figure

reproduce-figure7: build
	@scripts/reproduce figure7 celebahq figure

synthetic-converged dimension-benchmark: build
	@scripts/reproduce $(subst -,_,$@)

uses: build .toolchain/reference/uses.txt
	@$(PYTHON) scripts/uses_data.py "$(FASHION_MNIST)" build/uses
	@scripts/reproduce uses

manifolds: build build/manifolds/peers.csv
	@scripts/reproduce manifolds

build/manifolds/peers.csv: scripts/manifolds_data.py | .toolchain/manifolds/installed.yml
	.toolchain/manifolds/bin/python $< "$(FASHION_MNIST)" $(@D)

test: build .toolchain/reference/networks.txt
	@$(CMAKE) --build build --parallel $(JOBS) --target tests
	build/tests/engine_tests --gtest_brief=1
	build/tests/library_tests --gtest_brief=1
	OMP_WAIT_POLICY=passive $(PYTHON) -m pytest --numprocesses 2 --dist loadfile -m "$(TESTS)"

test-long:
	@$(MAKE) test TESTS=long

# ARGS go to Google Benchmark, as in ARGS=--benchmark_filter=cifar10.
bench: build
	@$(CMAKE) --build build --parallel $(JOBS) --target pass_benchmark stage_benchmark
	build/tests/pass_benchmark $(BENCH) --benchmark_out=build/passes.json cpu cloud:1,32 \
	  data/fashion-ddpm:1,32 data/architectures/cifar10.json:1,8 data/architectures/celebahq.json:1,2
	build/tests/stage_benchmark $(BENCH) --benchmark_out=build/stages.json tests/benchmarks/stages/*.yaml

bench-peer: build .toolchain/reference/peers.txt
	@$(CMAKE) --build build --parallel $(JOBS) --target pass_benchmark run_passes
	$(PYTHON) -m tests.reference.peer.compare $(ARGS)

bench-engine: build .toolchain/engines/installed.yml
	.toolchain/engines/bin/python -m tests.reference.peer.engines

# In a new virtual environment with that PyTorch.
test-wheel: build wheel .toolchain/reference/installed.yml
	DGPROBE_WHEEL_TORCH=$(TORCH) $(PYTHON) -m pytest -s tests/wheel

# As root, with Debian's slurmctld, slurmd, slurm-client and munge installed.
test-slurm: build .toolchain/reference/installed.yml
	$(PYTHON) -m pytest tests/slurm

lint: build/build.ninja .toolchain/lint/installed.yml
	@PATH="$(TOOLS)/lint/bin:$$PATH" JOBS=$(JOBS) scripts/lint

format: .toolchain/lint/installed.yml
	@PATH="$(TOOLS)/lint/bin:$$PATH" scripts/lint --fix-format

clean:
	rm -rf build

$(BUILD)/build.ninja: .toolchain/build/installed.yml
	@env -u CFLAGS -u CXXFLAGS -u LDFLAGS -u CMAKE_PREFIX_PATH $(CMAKE) --fresh -S . -B $(BUILD) -G Ninja \
	  --log-level=ERROR -DCMAKE_BUILD_TYPE=Release -DCMAKE_PREFIX_PATH="$(TOOLS)/build" -DDGPROBE_TORCH="$(PYTORCH)" \
	  -DCMAKE_C_COMPILER=x86_64-conda-linux-gnu-gcc -DCMAKE_CXX_COMPILER=x86_64-conda-linux-gnu-g++

.toolchain/build/installed.yml: environment.yml
	@scripts/create-environment $< $(@D)

.toolchain/torch-%/installed:
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet 'torch==$*.*'
	@touch $@

.toolchain/reference/%.txt: environments/%.txt .toolchain/reference/installed.yml
	$(PYTHON) -m pip install --quiet --no-deps --root-user-action=ignore --requirement $<
	@cp $< $@

.toolchain/%/installed.yml: environments/%.yml
	@scripts/create-environment $< $(@D)
