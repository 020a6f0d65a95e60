"""Each word for a process, on the exact denoiser of a Gaussian, written in that convention."""

import os
import subprocess
from pathlib import Path

import diffusers
import numpy as np
import pytest
import torch

import dgprobe
from tests.conftest import MODEL
from tests.reference.closed_form import ALPHA_BAR

VARIANCES = torch.tensor([4, 1, 0.25, 0.01, 1e-4, 1e-6])
POINTS = torch.randn(2, 6, generator=torch.Generator().manual_seed(0)) * VARIANCES.sqrt()
QUICK = {"quantities": "lid_trace", "quiet": True}


class Gaussian(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.variances = torch.nn.Parameter(VARIANCES.clone())
        self.alpha_bar = torch.nn.Buffer(torch.from_numpy(ALPHA_BAR).float())

    def parts(self, x, a, sigma):
        """The expected sample and noise."""
        a, sigma = a[:, None], sigma[:, None]
        share = x / (a**2 * self.variances + sigma**2)
        return a * self.variances * share, sigma * share

    def ddpm(self, x, t):
        a, sigma = self.alpha_bar[t].sqrt(), (1 - self.alpha_bar[t]).sqrt()
        sample, noise = self.parts(x, a, sigma)
        return sample, noise, a[:, None] * noise - sigma[:, None] * sample

    def towards_data(self, x, t):
        return torch.sub(*self.parts(x, t, 1 - t))


def gaussian(forward):
    return type("Gaussian", (Gaussian,), {"forward": forward})()


def noise_model():
    return gaussian(lambda self, x, t: self.ddpm(x, t)[1])


@pytest.mark.parametrize(
    ("process", "forward"),
    [
        ("sample", lambda self, x, t: self.ddpm(x, t)[0]),
        ("noise", lambda self, x, t: self.ddpm(x, t)[1]),
        ("v", lambda self, x, t: self.ddpm(x, t)[2]),
        (diffusers.DDIMScheduler(), lambda self, x, t: (self.ddpm(x, t)[1],)),
        ("flow", lambda self, x, t: self.towards_data(x, t)),
        ("torchcfm", lambda self, t, x, y=None: self.towards_data(x, t)),
        ("torchcfm", lambda self, xt: self.towards_data(xt[:, :-1], xt[:, -1])),
        ("rectified", lambda self, x, t: -self.towards_data(x, 1 - t)),
        ("edm", lambda self, x, sigma: self.parts(x, torch.ones_like(sigma), sigma)[0]),
        ("score", lambda self, x, sigma: -x / (self.variances + sigma[:, None] ** 2)),
    ],
)
def test_each_convention_gives_the_gaussians_curve(process, forward):
    grid = {"t_low": 4, "lid_grid": [30, 300]}
    table = dgprobe.probe(gaussian(forward), POINTS, process=process, set=grid, **QUICK).table
    assert len(table) == 6
    truth = (VARIANCES.numpy() / (VARIANCES.numpy() + table.sigma.to_numpy()[:, None] ** 2)).sum(1)
    assert table.value.to_numpy() == pytest.approx(truth, abs=2e-3)


def test_plain_euler_steps_take_a_flows_latent_to_the_point():
    model = gaussian(lambda self, x, t: self.towards_data(x, t))
    found = dgprobe.invert(model, POINTS * 0.5, process="flow", steps=25, tolerance=1e-6)
    x = torch.from_numpy(found.latent)
    for step in range(25):
        x = x + model(x, torch.full([2], step / 25)) / 25
    assert x.detach().numpy() == pytest.approx(POINTS.numpy() * 0.5, abs=1e-4)


def test_a_model_is_exported_again_only_when_it_computes_something_else(monkeypatch):
    exports = []
    export = torch.export.export
    monkeypatch.setattr(
        torch.export, "export", lambda *a, **k: exports.append(1) or export(*a, **k)
    )
    outside = {"gain": 1.0}
    model = gaussian(lambda self, x, t: self.ddpm(x, t)[1] * outside["gain"]).train()

    def probe(module):
        return dgprobe.probe(module, POINTS, process="noise", **QUICK)

    first = probe(model)
    assert model.training
    assert probe(model).summary["ran"] == probe(torch.compile(model)).summary["ran"] == 0
    assert len(exports) == 1
    values = {first.table.value.sum()}
    for step in range(5):
        if step == 0:
            outside["gain"] = 0.99
        else:
            model.variances.data[3] *= 1.01
        values.add(probe(model).table.value.sum())
    assert len(values) == len(exports) == 6
    assert len(list(Path(".dgprobe/.exports").glob("*/*/model.pt2"))) == 4


def test_python_and_the_command_line_give_the_same_bytes():
    np.save("points.npy", POINTS.numpy())
    dgprobe.probe(noise_model(), "points.npy", process="noise")
    dgprobe.export(noise_model(), "Gaussian", process="noise", shape=[6])
    command = "dgprobe probe --model Gaussian --input points.npy --out cli --store other"
    subprocess.run(command.split(), check=True)
    for name in ["report.csv", "report.h5", "curves.svg"]:
        assert Path("cli", name).read_bytes() == Path("out", name).read_bytes()


def test_each_point_has_its_condition():
    def forward(self, x, t, *, y):
        return self.ddpm(x, t)[1] * (y[:, None] + 1) / 4

    def sigma_max(**options):
        asked = {"quantities": "sigma_max", "set": {"kappa_grid": [4]} | options.pop("set", {})}
        table = dgprobe.probe(gaussian(forward), POINTS, process="noise", **asked, **options).table
        return table.query("quantity == 'sigma_max'").value.to_numpy()

    plain = sigma_max(condition={"y": 3})
    assert sigma_max(condition={"y": [0, 1]}) == pytest.approx(plain * [0.25, 0.5])
    guided = sigma_max(condition={"y": 3}, null_condition={"y": 1}, set={"guidance": 2})
    assert guided == pytest.approx(plain * 2)


def test_a_reference_is_measured_under_the_same_condition():
    model = gaussian(lambda self, x, t, mask, attention_mask: self.ddpm(x, t)[1] * mask[:, None])
    typical = torch.randn(30, 6, generator=torch.Generator().manual_seed(1)) * VARIANCES.sqrt()

    def unusual(null, mask=1.0):
        given = {"condition": {"mask": mask, "attention_mask": 1}, "null_condition": {"mask": null}}
        table = dgprobe.probe(
            model, POINTS, process="noise", reference=typical, **given, **QUICK
        ).table
        return table.query("quantity == 'unusual'").value.tolist()

    assert unusual(0.5) == unusual(1.0)
    with pytest.raises(dgprobe.InputError, match="reference"):
        unusual(1.0, mask=[1.0, 0.5])


@pytest.mark.parametrize(
    ("channels", "inputs", "points"),
    [
        (0, [torch.rand(5, 3), torch.rand(5, 3)], 2),
        (0, [torch.rand(3, 4, 4)], 1),
        (1, torch.rand(1, 8, 8), 1),
        (1, torch.zeros(2, 8, 8, dtype=torch.uint8), 2),
        (3, np.zeros((8, 6, 3), np.uint8), 1),
    ],
)
def test_the_shape_of_a_point_is_found(channels, inputs, points):
    model = gaussian(lambda self, x, t: self.layer(x) * t.view(-1, *[1] * (x.dim() - 1)))
    model.layer = torch.nn.Conv2d(channels, channels, 1) if channels else torch.nn.Identity()
    assert len(dgprobe.probe(model, inputs, process="flow", quantities="r0").points) == points


def test_what_could_pass_unnoticed_is_an_error_or_a_warning():
    with pytest.raises(dgprobe.InputError, match=r"input/1\.npy") as caught:
        dgprobe.invert(noise_model(), [POINTS[0], POINTS[0] * torch.nan], process="noise")
    assert ".exports" not in str(caught.value)
    with pytest.raises(dgprobe.InputError, match="labels"):
        dgprobe.probe(noise_model(), [POINTS, torch.arange(6)], process="noise")
    with pytest.warns(UserWarning, match="did not converge"):
        dgprobe.invert(
            noise_model(), POINTS, process="noise", tolerance=1e-6, set={"step_passes": 2}
        )
    with pytest.warns(UserWarning, match="run from -1 to 1"):
        dgprobe.probe(MODEL, torch.rand(1, 28, 28), **QUICK)


def test_code_that_counts_the_batch_is_exported_for_one_point():
    model = gaussian(lambda self, x, t: self.ddpm(x, t[0].expand(len(x)))[1] * float(len(x) > 0))
    ours = dgprobe.probe(model, POINTS, process="noise", **QUICK).table
    plain = dgprobe.probe(noise_model(), POINTS, process="noise", **QUICK).table
    assert ours.value.to_numpy() == pytest.approx(plain.value.to_numpy(), abs=1e-3)


def test_a_model_that_cannot_be_exported_gets_the_cause_and_the_line():
    def forward(self, x, t):
        if x.sum() > 0:
            return x
        return -x

    with pytest.raises(
        dgprobe.ExportError, match=r"data-dependent.*\n.*line \d+: if x.sum\(\) > 0"
    ):
        dgprobe.export(gaussian(forward), "folder", process="noise", shape=[6])
    assert os.listdir() == []
    with pytest.raises(dgprobe.ExportError, match=r"(?s)must match.*share = .*shape \[5\]"):
        dgprobe.probe(noise_model(), torch.zeros(2, 5), process="noise")
    with pytest.raises(dgprobe.InputError, match="torchcfm"):
        dgprobe.probe(noise_model(), POINTS)


def test_an_export_replaces_only_an_export():
    dgprobe.export(noise_model(), "model", process="noise", shape=[6])
    Path("model/encoder.pt2").write_text("stale")
    Path("model/notes.txt").write_text("mine")
    dgprobe.export(noise_model(), "model", process="v", shape=[6])
    assert sorted(os.listdir("model")) == ["model.pt2", "notes.txt", "scheduler_config.json"]
    with pytest.raises(dgprobe.InputError, match="something other"):
        dgprobe.export(noise_model(), ".", process="noise", shape=[6])
