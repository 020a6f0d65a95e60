"""Any network, as a TorchScript file."""

import re
import shutil

import numpy as np
import pytest
import torch
from diffusers import DDPMScheduler

from tests.conftest import IMAGES, MODEL, ROOT
from tests.reference import checkpoints

pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit", "ignore::torch.jit.TracerWarning")

SPAN = torch.linalg.qr(torch.randn(40, 6, generator=torch.Generator().manual_seed(0)))[0]


class Flat(torch.nn.Module):
    """The ideal denoiser of a unit Gaussian on a flat."""

    def __init__(self, scheduler):
        super().__init__()
        self.kind = scheduler.config.prediction_type
        self.register_buffer("alpha_bar", torch.cumprod(1 - scheduler.betas.double(), 0))
        self.register_buffer("span", SPAN.double())

    def forward(self, x, t):
        a, sigma = self.alpha_bar[t, None].sqrt(), (1 - self.alpha_bar[t, None]).sqrt()
        sample = a * x.double() @ self.span @ self.span.T
        noise = (x - a * sample) / sigma
        if self.kind == "sample":
            return sample.float()
        return (noise if self.kind == "epsilon" else a * noise - sigma * sample).float()


def export(folder, module=Flat, **options):
    scheduler = DDPMScheduler(clip_sample=False, **options)
    scheduler.save_pretrained(folder)
    torch.jit.script(module(scheduler)).save(folder / "model.pt")
    return folder


@pytest.fixture
def point(dgprobe):
    np.save(dgprobe.folder / "x.npy", (SPAN @ torch.linspace(-1, 1, 6))[None].numpy())
    return "x.npy"


def test_noise_v_and_sample_prediction_give_one_report(dgprobe, point):
    reports = []
    for kind in ["epsilon", "v_prediction", "sample"]:
        model = export(dgprobe.folder / kind, prediction_type=kind)
        reports.append(dgprobe.probe(point, model=model, recipe=None, quantities="all").rows())

    first, *others = reports
    assert first["x.npy", "lid", 0].value == 6
    for report in others:
        assert report.keys() == first.keys()
        for key, row in report.items():
            assert row.status == first[key].status, key
            assert row.value == pytest.approx(first[key].value, rel=5e-3, abs=1e-5, nan_ok=True), (
                key
            )


class Scales(Flat):
    """The ideal denoiser of a Gaussian with these variances along the axes."""

    def __init__(self, scheduler, variances):
        super().__init__(scheduler)
        self.register_buffer("variances", torch.tensor(variances))

    def forward(self, x, t):
        alpha_bar = self.alpha_bar[t, None]
        return (x * (1 - alpha_bar).sqrt() / (alpha_bar * self.variances + 1 - alpha_bar)).float()


@pytest.mark.parametrize(
    ("deviations", "finest", "coarser"),
    [([1.0] * 3 + [0.1] * 3 + [0.0] * 4, 6, 3), ([5.0] * 2 + [0.3] * 4, 6, 2)],
)
def test_data_with_two_scales_gets_the_finer_and_is_told_the_other(
    deviations, finest, coarser, dgprobe
):
    model = export(dgprobe.folder / "model", lambda s: Scales(s, [d**2 for d in deviations]))
    np.save(dgprobe.folder / "x.npy", 0.5 * np.array([deviations]))
    run = dgprobe.probe("x.npy", model=model, recipe=None, quantities="lid")
    assert run.rows()["x.npy", "lid", 0].value == finest
    assert f"it is {coarser} instead" in " ".join(run.stderr.split())
    assert ("x.npy", "lid_count", 0) in run.rows()


def test_the_default_grids_fit_a_short_schedule(dgprobe, point):
    model = export(dgprobe.folder / "short", num_train_timesteps=50, beta_end=0.1)
    whole = {"model": model, "recipe": None, "quantities": "all"}
    rows = dgprobe.probe(point, **whole).rows()
    assert {t for _, quantity, t in rows if quantity == "kappa"} == {2, 8, 30}
    refusal = dgprobe.probe(point, **whole, kappa_grid=[2, 100], status=2)
    assert "the nearest valid value is 49" in refusal.stderr


def test_the_documented_export_matches_the_native_model(dgprobe, monkeypatch):
    (code,) = re.findall(
        r"```python\n(import torch, diffusers.*?)```",
        (ROOT / "docs" / "models.md").read_text(),
        re.S,
    )
    unet = checkpoints.load(MODEL)

    class Network(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.unet = unet

        def forward(self, x, t):
            return self.unet(x, t).sample

    monkeypatch.chdir(dgprobe.folder)
    exec(code, {"network": Network()})
    options = {"recipe": None, "quantities": "lid_flipd,rho", "lid_grid": [30]}
    scripted = dgprobe.probe(IMAGES / "sneaker.png", model="my-model", **options).rows()
    for key, row in dgprobe.probe(IMAGES / "sneaker.png", **options).rows().items():
        assert scripted[key].value == pytest.approx(row.value, rel=1e-3, abs=0.01)


class Detached(Flat):
    def forward(self, x, t):
        return x.detach() * 2


class Pair(Flat):
    def forward(self, x, t):
        return x, t


class Dropout(Flat):
    def forward(self, x, t):
        return torch.nn.functional.dropout(x, 0.5)


class Timeless(Flat):
    def forward(self, x):
        return x


@pytest.mark.parametrize(
    ("module", "message"),
    [
        (Detached, "has no gradient"),
        (Pair, "one tensor"),
        (Timeless, "as forward(x, t)"),
        (Dropout, "another output each time"),
    ],
)
def test_a_module_that_cannot_be_probed_is_refused(module, message, dgprobe, point):
    model = export(dgprobe.folder / "model", module)
    assert message in dgprobe.probe(point, model=model, status=2).stderr


def test_other_mistakes_name_their_cause(dgprobe, point):
    model = export(dgprobe.folder / "model")
    assert "needs the shape of a point" in dgprobe.probe(model=model, status=2).stderr
    assert dgprobe.probe(model=model, quantities="rho", **{"model.shape": [40]}).rows()
    assert (
        "fails on x of shape [2, 1, 28, 28]" in dgprobe.probe(IMAGES, model=model, status=2).stderr
    )
    torch.save({"weight": SPAN}, model / "model.pt")
    assert "not a TorchScript module" in dgprobe.probe(point, model=model, status=2).stderr
    # A diffusers folder with a stray model.pt is still read as diffusers, which runs nothing.
    shutil.copytree(MODEL, model, dirs_exist_ok=True)
    assert dgprobe.probe(IMAGES / "sneaker.png", model=model, quantities="r0").rows()
