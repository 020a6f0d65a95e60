import csv
import json
import math
import subprocess
from pathlib import Path

import h5py
import pytest

from tests.device import DEVICE

ROOT = Path(__file__).parents[1]
BUILD = ROOT / "build"
MODEL = ROOT / "data" / "fashion-ddpm"
IMAGES = ROOT / "data" / "fashion-images"


class Row:
    def __init__(self, cells):
        self.value = float(cells["value"] or math.nan)
        self.stderr = float(cells["stderr"] or math.nan)
        self.status = cells["status"]

    def near(self, truth, errors=4):
        return abs(self.value - truth) <= errors * self.stderr

    def __repr__(self):
        return f"{self.value} ± {self.stderr} ({self.status})"


class Run:
    """What one call of dgprobe left behind."""

    def __init__(self, process, out):
        self.stderr = process.stderr
        self.summary = json.loads(process.stdout) if process.stdout else None
        self.out = out

    def nodes(self, state):
        return {node["name"] for node in self.summary["nodes"] if node["state"] == state}

    def passes(self, name):
        return next(node["passes"] for node in self.summary["nodes"] if node["name"] == name)

    def rows(self, path="report.csv"):
        """By (point, quantity, t)."""
        with open(self.out / path, newline="") as file:
            rows = list(csv.DictReader(file))
        keys = [
            (row["point"], row["quantity"], float(row["t"]) if row["t"] else None) for row in rows
        ]
        assert len(set(keys)) == len(keys)
        return dict(zip(keys, map(Row, rows), strict=True))

    def array(self, name, path="report.h5"):
        with h5py.File(self.out / path) as file:
            return file[name][()]


class Dgprobe:
    """Runs dgprobe in a folder of its own, which holds its store."""

    def __init__(self, folder, program=BUILD / "bin" / "dgprobe"):
        self.folder = folder
        self.program = program
        self.calls = 0

    def __call__(self, *arguments, status=0, **params):
        self.calls += 1
        out = self.folder / f"out{self.calls}"
        command = [self.program, *arguments, "--json", "--out", out]
        command += [] if DEVICE == "cpu" else ["--device", DEVICE]
        for name, value in params.items():
            command += ["--set", f"{name}={json.dumps(value)}"]
        process = subprocess.run(
            [str(word) for word in command], cwd=self.folder, capture_output=True, text=True
        )
        assert process.returncode == status, process.stderr
        return Run(process, out)

    def experiment(self, text, *arguments, **options):
        (self.folder / "experiment.yaml").write_text(text)
        return self("run", "experiment.yaml", *arguments, **options)

    def probe(self, *inputs, quantities=None, model=MODEL, recipe="paper", **options):
        arguments = ["probe", "--model", model]
        arguments += ["--recipe", recipe] if recipe else []
        arguments += ["--input", *inputs] if inputs else []
        arguments += ["--quantities", quantities] if quantities else []
        return self(*arguments, **options)


@pytest.fixture(autouse=True, scope="session")
def no_hub(tmp_path_factory):
    """No test sees the user's token, cache or timeouts, or reaches the real Hub unasked."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ["HF_TOKEN", "HF_TOKEN_PATH", "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"]:
            patch.delenv(name, raising=False)
        for name in ["HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"]:
            patch.delenv(name, raising=False)
        patch.setenv("HF_HOME", str(tmp_path_factory.mktemp("huggingface")))
        patch.setenv("HF_HUB_OFFLINE", "1")
        yield


@pytest.fixture
def dgprobe(tmp_path):
    return Dgprobe(tmp_path)


@pytest.fixture(scope="module")
def shared_dgprobe(tmp_path_factory):
    """One store for all the tests of a file."""
    return Dgprobe(tmp_path_factory.mktemp("shared"))
