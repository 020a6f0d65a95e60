"""The dimension curve, surprise and the default probe, where the truth is known."""

import csv

import numpy as np
import pytest
import torch
from diffusers import DDPMScheduler
from PIL import Image

from tests.conftest import IMAGES, MODEL
from tests.reference import checkpoints
from tests.reference.closed_form import a, sigma
from tests.reference.test_calibrated import lid_of
from tests.reference.test_statuses import Circle, flat
from tests.reference.test_torchscript import export

pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit")

LEVELS = [0, 2, 7, 18, 39, 78, 149, 258]


def probe(dgprobe, points, quantities="lid_trace", *arguments, **params):
    np.save(dgprobe.folder / "x.npy", points)
    command = ["probe", "--model", "model", "--input", "x.npy", *arguments]
    return dgprobe(*command, *(["--quantities", quantities] if quantities else []), **params)


def curves(run, quantity="lid_trace"):
    """The values and their standard errors, as [points, levels]."""
    rows = [row for (_, name, t), row in run.rows().items() if name == quantity and t is not None]
    assert {row.status for row in rows} == {"ok"}
    return np.array([[row.value, row.stderr] for row in rows]).T.reshape(2, -1, len(LEVELS))


def traces(deviations):
    ratios = np.array([sigma(t) / a(t) for t in LEVELS])[:, None]
    return (deviations**2 / (deviations**2 + ratios**2)).sum(1)


def passes(run):
    return sum(sum(node["passes"].values()) for node in run.summary["nodes"])


def test_up_to_seven_coordinates_a_gaussians_curve_is_exact(dgprobe):
    deviations = flat(dgprobe, [2, 0.3, 0.02], 7)
    run = probe(dgprobe, [deviations])
    assert [t for _, _, t in run.rows()] == LEVELS
    assert run.passes("curve") == {"forward": 64, "tangent": 0, "adjoint": 0}
    np.testing.assert_allclose(curves(run)[0, 0], traces(deviations), atol=1e-3)


@pytest.mark.parametrize("ambient", [12, 600])
def test_the_intervals_cover_a_gaussians_curve_and_its_data_is_no_surprise(ambient, dgprobe):
    deviations = flat(dgprobe, np.geomspace(0.01, 2, ambient // 2), ambient)
    points = deviations * np.random.default_rng(0).normal(size=(300, ambient))
    run = probe(dgprobe, points, "lid_trace,surprise")
    values, errors = curves(run)
    misses = values - traces(deviations)
    assert 0.9 < (abs(misses) < 1.96 * errors).mean() < 0.99
    assert (abs(misses.mean(0)) < 4 * misses.std(0) / np.sqrt(len(points))).all()
    np.testing.assert_allclose(curves(run, "surprise")[0].mean(0), 1, atol=0.06)


def test_a_curved_denoiser_gives_the_mean_trace_of_its_jacobian(dgprobe):
    export(dgprobe.folder / "model", Circle)
    angles = np.linspace(0, 6, 400)
    values, _ = curves(probe(dgprobe, 0.1 * np.stack([np.cos(angles), np.sin(angles)], 1)))
    network = Circle(DDPMScheduler())
    torch.manual_seed(0)
    for level, t in enumerate(LEVELS):
        x = (a(t) * torch.tensor([0.1, 0]) + sigma(t) * torch.randn(4000, 2)).requires_grad_()
        noise = network(x, torch.full((len(x),), t))
        diagonal = [
            torch.autograd.grad(noise[:, i].sum(), x, retain_graph=True)[0][:, i] for i in range(2)
        ]
        truth = 2 - sigma(t) * float(sum(diagonal).mean())
        assert values[:, level].mean() == pytest.approx(truth, abs=0.03), t


def test_a_smaller_error_can_be_asked_for_and_a_spent_budget_shows(dgprobe):
    deviations = flat(dgprobe, [1] * 100, 300)
    values, errors = curves(probe(dgprobe, [deviations], target_share=0.005, target_error=0.1))
    assert (errors <= 0.005 * values).all()
    np.testing.assert_allclose(values[0], traces(deviations), rtol=0.02)
    run = probe(dgprobe, [deviations], target_share=0.001, target_error=0.01, max_samples=16)
    assert {row.status for row in run.rows().values()} == {"unresolved"}


def test_the_bundled_models_curve_is_that_of_autograd(dgprobe):
    run = dgprobe.probe(IMAGES / "pullover.png", recipe=None, quantities="lid_trace")
    point = torch.from_numpy(np.array(Image.open(IMAGES / "pullover.png")) / 127.5 - 1).float()
    unet = checkpoints.load(MODEL)
    torch.manual_seed(0)
    for t in [0, 39, 258]:
        x = (a(t) * point + sigma(t) * torch.randn(96, 1, 28, 28)).requires_grad_()
        v = torch.randint(2, x.shape) * 2.0 - 1
        samples = 784 - sigma(t) * (v * torch.autograd.grad(unet(x, t).sample, x, v)[0]).sum(
            (1, 2, 3)
        )
        samples = samples.numpy()
        row = run.rows()["pullover.png", "lid_trace", t]
        assert row.stderr < 0.05 * row.value
        assert abs(row.value - samples.mean()) < 4 * np.hypot(row.stderr, samples.std() / 96**0.5)


def test_the_default_probe_of_an_image_is_brief_and_knows_noise(dgprobe):
    np.save(dgprobe.folder / "noise.npy", np.random.default_rng(1).uniform(-1, 1, (28, 28)))
    run = dgprobe.probe(IMAGES / "trouser.png", recipe=None)
    rows = run.rows()
    assert passes(run) <= 500
    assert sum(row.status == "ok" for row in rows.values()) >= 0.9 * len(rows)
    assert run.stderr.partition("trouser.png\n")[2].startswith("  Dimension: 2")
    assert "unlike" not in run.stderr
    assert "Picard iteration converges" in run.stderr

    where = run.array("points/trouser.png/curve/map")
    assert where.sum() == pytest.approx(curves(run)[0].mean(), rel=1e-3)
    cloth = np.array(Image.open(IMAGES / "trouser.png")) > 20
    assert where[cloth].mean() > 5 * where[~cloth].mean()
    basis = run.array("points/trouser.png/directions/tangent_basis").reshape(8, -1)
    np.testing.assert_allclose(basis @ basis.T, np.eye(8), atol=1e-4)

    noise = dgprobe.probe("noise.npy", recipe=None)
    assert "unlike the model's data" in " ".join(noise.stderr.split())
    assert passes(noise) <= 500


@pytest.mark.parametrize(("d", "ambient"), [(2, 5), (3, 100), (40, 700), (690, 700)])
def test_the_default_probe_finds_a_gap_where_there_is_one(d, ambient, dgprobe):
    lid = lid_of(probe(dgprobe, [flat(dgprobe, [1] * d, ambient)], None), "x.npy")
    assert lid.status == "ok"
    assert lid.value == d or lid.near(d)


def test_without_a_gap_the_search_takes_no_passes(dgprobe):
    deviations = flat(dgprobe, np.geomspace(0.003, 3, 500), 500)
    run = probe(dgprobe, [deviations * np.random.default_rng(0).normal(size=500)], None)
    assert lid_of(run, "x.npy").status == "unresolved"
    assert sum(run.passes("lid").values()) == 0


def test_the_directions_are_the_widest_of_a_gaussian(dgprobe):
    deviations = flat(dgprobe, 2 / np.arange(1, 301), 300)
    run = probe(dgprobe, [deviations], None)
    basis = run.array("points/x.npy/directions/tangent_basis")
    assert (abs(np.diag(basis)) > 0.99).all()


class Repelling(torch.nn.Module):
    """Picard iteration on the cleanest step multiplies its miss by −`gain`."""

    def __init__(self, scheduler, gain):
        super().__init__()
        self.slope = gain / sigma(0)

    def forward(self, x, t):
        return -self.slope * (t == 0)[:, None] * x


@pytest.mark.parametrize(("gain", "verdict"), [(0.3, 1), (0.9, 1), (1.0, 0), (1.5, 0)])
def test_the_forecast_gives_the_verdict_of_the_whole_iteration(gain, verdict, dgprobe):
    export(dgprobe.folder / "model", lambda scheduler: Repelling(scheduler, gain))
    for quantities in [None, "sampler_converges"]:
        rows = probe(dgprobe, np.ones((1, 4)), quantities).rows()
        assert rows["x.npy", "sampler_converges", 0].value == verdict


def test_unusual_is_the_distance_from_the_others_of_the_reference(dgprobe):
    deviations = flat(dgprobe, np.geomspace(0.01, 2, 40), 40)
    random = np.random.default_rng(2)
    reference = deviations * random.normal(size=(300, 40))
    np.save(dgprobe.folder / "reference.npy", reference)
    points = np.concatenate([reference, 0.1 * reference[:3], 3 * reference[:3]])
    run = probe(dgprobe, points, "lid_trace,surprise", "--reference", "reference.npy")
    with open(run.out / "report.csv") as file:
        scores = [
            float(row["value"]) for row in csv.DictReader(file) if row["quantity"] == "unusual"
        ]

    values = curves(run)[0].clip(0, 40)
    features = np.hstack([np.log((values + 1) / (41 - values)), np.log(curves(run, "surprise")[0])])
    for i in [0, 1, 300, 305]:
        others = features[:300][np.arange(300) != i]
        offset = features[i] - others.mean(0)
        truth = np.sqrt(offset @ np.linalg.solve(np.cov(others.T), offset) / 16)
        assert scores[i] == pytest.approx(truth, rel=0.01)
    assert np.median(scores[:300]) == pytest.approx(1, abs=0.1)
    assert min(scores[303:]) > np.quantile(scores[:300], 0.99)

    np.save(dgprobe.folder / "few.npy", reference[:5])
    refusal = probe(dgprobe, points, "surprise", "--reference", "few.npy", status=2)
    assert "at least 20 points" in refusal.stderr
