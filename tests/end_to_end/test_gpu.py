"""The GPU path on the stand-in of tests/gpu, which computes on the CPU and keeps a GPU's rules."""

import os
import subprocess
import sys

import diffusers
import h5py
import numpy as np
import pytest
import torch

from dgprobe import export
from tests.conftest import BUILD, IMAGES, MODEL, ROOT
from tests.python.pipelines import sd1, seeded
from tests.reference.families import FAMILIES

BOOT = IMAGES / "ankle-boot.png"


class Gpu:
    def __init__(self, log):
        self.log = log

    def take(self, kind):
        """What the back end has noted of this kind, since the last call."""
        lines = self.log.read_text().splitlines() if self.log.exists() else []
        self.log.write_text("")
        return [line.partition(" ")[2] for line in lines if line.startswith(kind)]


@pytest.fixture
def gpu(monkeypatch, tmp_path):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(BUILD / "tests" / "gpu"))
    monkeypatch.setenv("STAND_IN_LOG", str(tmp_path / "gpu.log"))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    return Gpu(tmp_path / "gpu.log")


def probe(dgprobe, device, *more, model=MODEL, inputs=(BOOT,), **params):
    inputs = ["--input", *inputs] if inputs else []
    return dgprobe("probe", "--model", model, *inputs, "--device", device, *more, **params)


def assert_same(ours, theirs, tolerance=2e-3):
    assert ours.rows().keys() == theirs.rows().keys()
    for key, row in theirs.rows().items():
        assert ours.rows()[key].status == row.status, key
        if row.status == "ok":
            assert ours.rows()[key].value == pytest.approx(row.value, rel=tolerance, abs=1e-3), key


def test_the_default_probe_draws_the_cpus_noise_and_shares_its_inputs(dgprobe, gpu):
    on_cpu = probe(dgprobe, "cpu")
    assert gpu.take("loaded") == []
    on_gpu = probe(dgprobe, "cuda")
    assert gpu.take("loaded") == ["0"]
    assert_same(on_gpu, on_cpu)
    assert {"model", "x0"} <= on_gpu.nodes("cached")
    assert "curve" in on_gpu.nodes("ran")


@pytest.mark.parametrize(
    "name",
    [
        "sdxl",
        "pixart",
        "flux",
        *(pytest.param(name, marks=pytest.mark.long) for name in ["sd15", "dit", "sd3", "ncsnpp"]),
    ],
)
def test_each_exported_family_stays_on_the_device(name, dgprobe, gpu, tmp_path):
    family = FAMILIES[name]
    family.save(family.seeded(), tmp_path / "model")
    np.save(tmp_path / "x.npy", np.random.default_rng(0).normal(size=family.shape))
    options = {"model": "model", "inputs": ["x.npy"], "kappa_grid": [4], "lanczos_steps": 30}
    runs = [probe(dgprobe, device, "--quantities", "rho", **options) for device in ("cuda", "cpu")]
    assert_same(*runs)
    (value,) = {round(run.rows()["x.npy", "rho", 4].value, 5) for run in runs}
    assert value > 0


@pytest.mark.parametrize("recipe", ["calibrated", "paper"])
def test_every_stage_of_a_recipe_runs(recipe, dgprobe, gpu, tmp_path):
    (tmp_path / "model").mkdir()
    family = FAMILIES["dit"]
    family.save(family.seeded(), tmp_path / "model")
    small = {name: [30] for name in ["lid_grid", "kappa_grid", "basin_grid", "plateau_grid"]}
    small |= {"sampling_steps": 4, "flow_steps": 3, "batch_size": 8}
    more = ["--recipe", recipe, "--quantities", "all"]
    np.save(tmp_path / "x.npy", np.random.default_rng(0).normal(size=family.shape))
    options = {"model": "model", "inputs": ["x.npy"]} | small
    runs = [probe(dgprobe, device, *more, **options) for device in ("cuda", "cpu")]
    assert_same(*runs, tolerance=0.02)


def test_the_noise_of_a_latent_model_does_not_follow_the_encoders_rounding(dgprobe, gpu, tmp_path):
    export(seeded(sd1), tmp_path / "model", prompt="a cat")
    runs = [probe(dgprobe, d, "--quantities", "lid_trace", model="model") for d in ("cuda", "cpu")]
    assert_same(*runs, tolerance=1e-4)


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
def test_a_trace_that_was_made_on_the_cpu(dgprobe, gpu, tmp_path):
    class Ramp(torch.nn.Module):
        def forward(self, x, t):
            return (x * torch.arange(28)).sin() / (1 + t[:, None, None, None])

    diffusers.DDPMScheduler().save_pretrained(tmp_path / "model")
    trace = torch.jit.trace(Ramp(), (torch.zeros(2, 1, 28, 28), torch.tensor([1, 2])))
    trace.save(tmp_path / "model" / "model.pt")
    runs = [probe(dgprobe, d, "--quantities", "rho,r0", model="model") for d in ("cuda", "cpu")]
    assert_same(*runs)


def test_each_kind_of_training(dgprobe, gpu):
    experiment = """
    params: {specs: [cube 2 in 5, blobs 2 in 64]}
    nodes:
      data: {stage: manifold, grid: {spec: $specs}}
      denoiser:
        stage: train_denoiser
        in: {manifold: data}
        with: {width: 8, steps: 3}
        grid: {spec: $specs}
        publish: true
      shapes: {stage: train_shapes, with: {steps: 3}, publish: true}
      clouds: {stage: shapes, with: {clouds: 2, points: 8}}
      luo_hu:
        {stage: train_luo_hu, in: {clouds: clouds}, with: {epochs: 2, batch: 4}, publish: true}
    """
    ours, theirs = (dgprobe.experiment(experiment, "--device", d).out for d in ("cuda", "cpu"))
    files = [path.relative_to(ours) for path in ours.rglob("*.h5")]
    assert len(files) == 4
    for name in files:
        with h5py.File(ours / name) as first, h5py.File(theirs / name) as second:
            assert first["raw/loss"][()] == pytest.approx(second["raw/loss"][()], rel=0.01)


def test_data_with_no_model(dgprobe, gpu, tmp_path):
    random = np.random.default_rng(0)
    np.save(tmp_path / "x.npy", random.normal(size=(200, 3)) @ random.normal(size=(3, 8)))
    command = ["probe", "--input", "x.npy", "--device"]
    ours, theirs = (dgprobe(*command, d, steps=4, rows=2) for d in ("cuda", "cpu"))
    assert {"model", "check", "lid"} <= theirs.nodes("ran")
    assert_same(ours, theirs)
    name = f"points/{next(iter(ours.rows()))[0]}/data_lid/eigenvalues"
    assert ours.array(name) == pytest.approx(theirs.array(name), abs=1e-3)


def test_inversion(dgprobe, gpu):
    arguments = ["invert", "--model", MODEL, "--input", BOOT, "--steps", "8", "--device", "cuda"]
    rows = dgprobe(*arguments, "--tolerance", "1e-3").rows()
    assert rows["ankle-boot.png", "round_trip_rms", None].value < 0.02


def test_an_iteration_copies_numbers_to_the_host_and_no_vectors(dgprobe, gpu):
    def copies(steps):
        options = {"kappa_grid": [4], "lanczos_steps": steps}
        run = probe(dgprobe, "cuda", "--quantities", "sigma_max", **options)
        sizes = np.array(gpu.take("to_host"), int)
        return run.passes("spectrum[t=4]")["tangent"], len(sizes), (sizes >= 4 * 784).sum()

    copies(2)  # This one also looks at the model.
    steps, all_copies, vectors = np.subtract(copies(12), copies(4))
    assert steps == 8
    assert all_copies <= 8 * steps
    assert vectors == 0


def test_each_gpu_gets_one_worker_and_is_used_unasked(dgprobe, gpu, monkeypatch):
    monkeypatch.setenv("STAND_IN_GPUS", "2")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "5,3")
    monkeypatch.setenv("DGPROBE_CUDA", "13")
    arguments = ["probe", "--model", MODEL, "--input", IMAGES, "--quantities", "r0", "-j", "4"]
    dgprobe(*arguments)
    assert sorted(gpu.take("loaded")) == ["3", "5"]
    monkeypatch.setenv("DGPROBE_CUDA", "14")  # The driver is too old for this PyTorch.
    assert dgprobe(*arguments).summary["ran"] > 0
    assert gpu.take("loaded") == []


def test_a_batch_shrinks_to_the_memory_that_is_free(dgprobe, gpu, monkeypatch):
    monkeypatch.setenv("STAND_IN_LARGEST", str(4 << 20))
    options = {"inputs": [IMAGES]}
    runs = [probe(dgprobe, d, "--quantities", "lid_trace", **options) for d in ("cuda", "cpu")]
    assert_same(*runs)


def test_the_check_of_a_gpu(gpu, tmp_path):
    path = f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "PYTHONPATH": str(ROOT / "python")}
    command = [BUILD / "bin/dgprobe", "check-gpu"]
    said = subprocess.check_output(command, env=environment, cwd=tmp_path, text=True)
    assert said.endswith("The check passed.\n")
    del environment["LD_LIBRARY_PATH"]
    refused = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert refused.returncode == 2
    assert "needs an NVIDIA GPU" in refused.stderr
