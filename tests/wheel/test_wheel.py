"""The wheel of `make test-wheel`, in a new virtual environment with nothing else on its paths."""

import json
import os
import shutil
import subprocess

import pandas
import pytest

from tests.conftest import IMAGES, MODEL, ROOT

VERSION = os.environ["DGPROBE_WHEEL_TORCH"]
(WHEEL,) = (ROOT / "dist" / f"torch-{VERSION}").glob("*.whl")

MODULE = """
import torch, dgprobe

class Shrink(torch.nn.Module):
    def forward(self, x, sigma):
        return x / (1 + sigma[:, None] ** 2)

table = dgprobe.probe(Shrink(), torch.zeros(1, 5), process="edm", set={"lid_grid": [300]}).table
rows = table.query("quantity == 'lid_trace' and t > 0")
assert abs(rows.value - 5 / (1 + rows.sigma**2)).max() < 1e-3, rows
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("user")
    subprocess.run(
        [ROOT / f".toolchain/torch-{VERSION}/bin/python", "-m", "venv", folder / "env"], check=True
    )
    subprocess.run([folder / "env/bin/pip", "install", "--quiet", WHEEL], check=True)
    shutil.copytree(MODEL, folder / "model")
    shutil.copy(IMAGES / "sneaker.png", folder)

    def run(*command):
        environment = {"PATH": str(folder / "env/bin")}
        return subprocess.check_output(command, cwd=folder, env=environment, text=True)

    run.folder = folder
    yield run
    shutil.rmtree(folder)


def test_it_is_small():
    assert WHEEL.stat().st_size < 50e6


def test_the_command_and_the_module_give_the_same_report_as_the_build(run):
    arguments = ["probe", "--model", "model", "--input", "sneaker.png", "--device", "cpu"]
    assert json.loads(run("dgprobe", *arguments, "--out", "cli", "--json"))["failed"] == 0
    run(
        "python",
        "-c",
        "import dgprobe; dgprobe.probe('model', 'sneaker.png', store='other', device='cpu')",
    )
    for name in ["report.csv", "report.h5", "curves.png", "curves.svg", "curves.pdf"]:
        content = (run.folder / "out" / name).read_bytes()
        assert len(content) > 500
        assert content == (run.folder / "cli" / name).read_bytes()

    run(ROOT / "build/bin/dgprobe", *arguments, "--out", "build")
    ours, built = (
        pandas.read_csv(run.folder / out / "report.csv").value.tolist() for out in ("cli", "build")
    )
    assert ours == pytest.approx(built, rel=2e-3, nan_ok=True)


def test_it_reads_what_this_pytorch_exports(run):
    run("python", "-c", MODULE)


def test_it_loads_nothing_from_the_checkout(run):
    (bundle,) = run.folder.glob("env/lib/*/site-packages/dgprobe/_bundle")
    environment = {"LD_LIBRARY_PATH": str(bundle.parents[1] / "torch/lib")}
    for program in [bundle / "bin/dgprobe", *bundle.glob("libexec/dgprobe/dgprobe-*")]:
        found = subprocess.check_output([shutil.which("ldd"), program], env=environment, text=True)
        assert "not found" not in found
        assert str(ROOT) not in found
