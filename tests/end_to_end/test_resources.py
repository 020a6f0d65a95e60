"""The memory budget, the precision and the choice of vector instructions, on real models."""

import csv
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.conftest import BUILD, IMAGES, ROOT

FLOWS = f"""
nodes:
  model: {{stage: untrained_unet, with: {{config: '{ROOT}/data/architectures/cifar10.json'}}}}
  x0: {{stage: sample, in: {{model: model}}, with: {{steps: 1}}}}
  basins:
    stage: basins
    in: {{model: model, points: x0}}
    with: {{t: 30, steps: 1}}
    publish: true
"""


def test_a_small_budget_is_kept_and_changes_only_the_rounding(dgprobe):
    def peak(run):
        with open(run.out / "costs.csv") as file:
            return max(int(row["peak_mib"]) for row in csv.DictReader(file))

    free = dgprobe.experiment(FLOWS)
    tight = dgprobe.experiment(FLOWS, "--memory", "750M", "--store", "other")
    assert peak(tight) <= 750
    assert peak(tight) < peak(free)
    energies = [run.array("raw/energies", "basins/sample[0].h5") for run in (free, tight)]
    np.testing.assert_allclose(*energies, rtol=1e-4)
    refusal = dgprobe.experiment(FLOWS, "--memory", "400M", status=2).stderr
    assert "the budget is 400 MiB" in refusal


def test_the_memory_that_a_refusal_asks_for_is_enough(dgprobe):
    probe = [
        "probe",
        "--model",
        ROOT / "data/fashion-ddpm",
        "--quantities",
        "sigma_max",
        "--dry-run",
    ]
    asked = "1"
    for _ in range(10):  # each node may ask for more than the one before
        command = [BUILD / "bin/dgprobe", *probe, "--memory", f"{asked}M"]
        said = subprocess.run(command, cwd=dgprobe.folder, capture_output=True, text=True).stderr
        if not (needs := re.search(r"needs about (\d+) MiB", said)):
            break
        asked = needs[1]
    assert asked != "1"
    assert "would run" in said


def test_a_commands_peak_memory_is_that_of_its_program(dgprobe):
    line = f"{sys.executable} -c 'bytes([1]) * (600 << 20)'"
    nodes = {"big": line, "small": "true"}
    nodes = {name: {"stage": "command", "with": {"run": run}} for name, run in nodes.items()}
    run = dgprobe.experiment(json.dumps({"nodes": nodes}), "-j", "1")
    big, small = (node["peak_mib"] for node in run.summary["nodes"])
    assert 600 <= big < 700
    assert small == 0


def test_bf16_moves_a_sampled_trace_by_far_less_than_its_error_and_nothing_else(dgprobe):
    probe = ["probe", "--model", ROOT / "data/fashion-ddpm", "--input", IMAGES / "pullover.png"]
    probe += ["--quantities", "lid_flipd,lid_trace,r0", "--set", "t_low=4"]
    if "avx512_bf16" not in Path("/proc/cpuinfo").read_text():
        assert "AVX512-BF16" in dgprobe(*probe, "--precision", "bf16", status=2).stderr
        return
    exact = dgprobe(*probe, max_samples=0).rows()
    rounded = dgprobe(*probe, "--precision", "bf16", max_samples=0)
    assert {name.split("[")[0] for name in rounded.nodes("ran")} == {"flipd", "lid_trace", "report"}
    for key, row in rounded.rows().items():
        if key[1] != "r0":
            assert 0 < abs(row.value - exact[key].value) < 0.25 * row.stderr, key


@pytest.mark.parametrize("instructions", ["avx2", "default"])
def test_the_kernels_of_older_processors(instructions):
    tests = "--gtest_filter=Winograd.*:Linearization.*"
    environment = os.environ | {"ATEN_CPU_CAPABILITY": instructions}
    subprocess.run([BUILD / "tests/library_tests", tests], env=environment, check=True)


def test_every_stage_has_a_benchmark():
    suites = sorted((ROOT / "tests/benchmarks/stages").glob("*.yaml"))
    command = [BUILD / "tests/stage_benchmark", "--benchmark_list_tests", *suites]
    cases = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    stages = json.loads((BUILD / "libexec/dgprobe/stages.json").read_text())["stages"]
    assert {case.split("/", 2)[2].split("/iterations")[0].split(":")[-1] for case in cases} == {
        stage["name"] for stage in stages
    }
