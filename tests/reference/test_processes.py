"""One Gaussian under each process, against its closed form and diffusers' own samplers."""

import csv
import math

import diffusers
import numpy as np
import pytest
import torch

from tests.conftest import Row
from tests.reference import checkpoints
from tests.reference.closed_form import a, sigma
from tests.reference.families import normal, save_export
from tests.reference.inversion import rms
from tests.reference.test_diffusers import SMALL
from tests.reference.test_invert import invert, latent_of, table
from tests.reference.test_weight_files import LOAD

DEVIATIONS = torch.tensor([1.0, 0.8, 0.6, 0.5, 0.5] + [0.0] * 7)
FLOW, EDM = diffusers.FlowMatchEulerDiscreteScheduler, diffusers.EDMEulerScheduler


class Ideal(torch.nn.Module):
    """What the scheduler's class expects of a network, from each paper's own definitions."""

    def __init__(self, scheduler, deviations=DEVIATIONS):
        super().__init__()
        self.name, self.config = type(scheduler).__name__, scheduler.config
        self.register_buffer("variances", deviations.double() ** 2)
        self.register_buffer(
            "alpha_bar", (1 - torch.linspace(1e-4, 0.02, 1000).double()).cumprod(0)
        )

    def means(self, x, a, sigma):
        """Of the sample and of the noise."""
        shrunk = x / (a**2 * self.variances + sigma**2)
        return a * self.variances * shrunk, sigma * shrunk

    def forward(self, x, t):
        return self.output(x.double(), t[:, None]).float()

    def output(self, x, t):
        if self.name == "DDPMScheduler":
            a, sigma = self.alpha_bar[t].sqrt(), (1 - self.alpha_bar[t]).sqrt()
            sample, noise = self.means(x, a, sigma)
            return noise if self.config.prediction_type == "epsilon" else a * noise - sigma * sample
        t = t.double()
        if self.name == "ScoreSdeVeScheduler":
            return -self.means(x, 1, t)[1] / t
        if "Flow" in self.name or self.config.get("use_flow_sigmas"):
            s = t / self.config.num_train_timesteps
            if self.config.get("invert_sigmas"):
                sample, noise = self.means(x, s, 1 - s)
                return sample - noise
            sample, noise = self.means(x, 1 - s, s)
            return noise - sample
        sigma = (t * math.pi / 2).tan() if "Cosine" in self.name else (4 * t).exp()
        size = self.config.get("sigma_data", 1)
        x = x * (sigma**2 + size**2).sqrt()
        skipped = size**2 / (sigma**2 + size**2) * x
        gain = sigma * size / (sigma**2 + size**2).sqrt()
        sign = 1 if self.config.prediction_type == "epsilon" else -1
        return sign * (self.means(x, 1, sigma)[0] - skipped) / gain


def save(scheduler, folder, deviations=DEVIATIONS):
    whole = isinstance(scheduler, diffusers.DDPMScheduler)
    example = (
        normal(2, *deviations.shape),
        torch.tensor([1, 2], dtype=None if whole else torch.float),
    )
    module = Ideal(scheduler, deviations)
    save_export(module, example, folder / "model" / "model.pt2")
    scheduler.save_pretrained(folder / "model")
    return module


PROCESSES = {
    "noise": diffusers.DDPMScheduler(),
    "v": diffusers.DDPMScheduler(prediction_type="v_prediction"),
    "flow": FLOW(),
    "shifted flow": FLOW(shift=3),
    "inverted flow": FLOW(invert_sigmas=True, num_train_timesteps=500),
    "solver's flow": diffusers.UniPCMultistepScheduler(
        use_flow_sigmas=True, prediction_type="flow_prediction", flow_shift=3
    ),
    "edm": EDM(),
    "edm v": EDM(prediction_type="v_prediction", sigma_data=1.5),
    "continuous euler": diffusers.EulerDiscreteScheduler(
        timestep_type="continuous",
        prediction_type="v_prediction",
        use_karras_sigmas=True,
        sigma_min=0.002,
        sigma_max=700,
    ),
    "score": diffusers.ScoreSdeVeScheduler(),
}


@pytest.mark.parametrize("name", PROCESSES)
def test_each_process_gives_the_same_dimension_and_curve(name, dgprobe):
    save(PROCESSES[name], dgprobe.folder)
    np.save(dgprobe.folder / "x.npy", DEVIATIONS * normal(1, 12))
    run = dgprobe.probe("x.npy", model="model", recipe=None, quantities="all")
    rows = table(run, "report.csv")

    def of(quantity):
        return [row for row in rows if row["quantity"] == quantity]

    assert [(row["value"], row["status"]) for row in of("lid")] == [("5", "ok")]
    ratios = np.array([float(row["sigma"]) for row in of("lid_trace")])
    on_grid = np.isclose(ratios[:, None], [sigma(t) / a(t) for t in [4, 30, 100, 300]], rtol=1e-9)
    assert (on_grid.sum(0) == 1).all()
    assert len(ratios) == 4 + 8
    variances = DEVIATIONS.numpy() ** 2
    truth = (variances / (variances + ratios[:, None] ** 2)).sum(1)
    for row, value, is_on_grid in zip(of("lid_trace"), truth, on_grid.any(1), strict=True):
        assert (
            float(row["value"]) == pytest.approx(value, rel=1e-4)
            if is_on_grid
            else Row(row).near(value)
        )
    assert {row["value"] for row in of("sampler_converges")} == {"1"}


def test_t_is_the_time_that_the_network_is_told_and_the_ladder_goes_finer(dgprobe):
    thin = torch.tensor([0.06] * 3 + [0.0] * 9)
    save(EDM(), dgprobe.folder, thin)
    np.save(dgprobe.folder / "x.npy", thin * normal(1, 12))
    run = dgprobe.probe("x.npy", model="model", recipe=None, quantities="lid")
    with open(run.out / "report.csv") as file:
        lid, *curve = csv.DictReader(file)
    assert (lid["value"], lid["status"]) == ("3", "ok")
    assert float(curve[0]["sigma"]) == pytest.approx(0.0025, rel=1e-3)
    for row in curve:
        assert float(row["t"]) == pytest.approx(math.log(float(row["sigma"])) / 4, abs=1e-6)


def decode(network, scheduler, x, steps, **options):
    scheduler.set_timesteps(steps, **options)
    for t in scheduler.timesteps:
        told = scheduler.scale_model_input(x, t) if hasattr(scheduler, "scale_model_input") else x
        x = scheduler.step(network(told, t.expand(len(x))), t, x).prev_sample
    return x


@pytest.mark.parametrize("inverted", [False, True])
def test_the_rate_of_a_flows_step_is_that_of_the_iteration_on_its_velocity(inverted, dgprobe):
    scheduler = FLOW(invert_sigmas=inverted)
    deviations = torch.logspace(0, -1, 12)
    save(scheduler, dgprobe.folder, deviations)
    np.save(dgprobe.folder / "x.npy", deviations * normal(1, 12))
    run = invert(dgprobe, "--steps", 20, "--rho", inputs="x.npy", model="model")
    scheduler.set_timesteps(20)
    s = scheduler.sigmas.flip(0).double()[:, None]
    s = 1 - s if inverted else s
    variances = deviations**2
    slopes = (s[1:] - (1 - s[1:]) * variances) / ((1 - s[1:]) ** 2 * variances + s[1:] ** 2)
    truth = (s.diff(dim=0) * slopes).abs().amax(1)
    rates = [float(row["rho"]) for row in table(run, "steps.csv")]
    np.testing.assert_allclose(rates, truth, rtol=5e-3)


@pytest.mark.parametrize(
    ("scheduler", "steps"),
    [
        (FLOW(), 50),
        (FLOW(shift=3), 28),
        (FLOW(shift=2, shift_terminal=0.02, use_karras_sigmas=True), 20),
        (FLOW(invert_sigmas=True, use_exponential_sigmas=True), 30),
        (FLOW(use_dynamic_shifting=True, base_image_seq_len=4, max_image_seq_len=56), 20),
        (EDM(), 50),
        (EDM(sigma_schedule="exponential", prediction_type="v_prediction", sigma_max=20), 18),
        (EDM(final_sigmas_type="sigma_min", rho=5), 30),
        (PROCESSES["continuous euler"], 25),
    ],
)
def test_diffusers_own_euler_sampler_decodes_the_latent(scheduler, steps, dgprobe):
    deviations = torch.logspace(0, -1.5, 30)
    network = save(scheduler, dgprobe.folder, deviations)
    points = deviations * normal(3, 30)
    np.save(dgprobe.folder / "x.npy", points)
    run = invert(dgprobe, "--steps", steps, inputs="x.npy", model="model")
    # As diffusers' pipelines find it, for 30 tokens.
    shift = (
        {"mu": 0.5 + 0.65 * (30 - 4) / (56 - 4)}
        if scheduler.config.get("use_dynamic_shifting")
        else {}
    )
    assert rms(decode(network, scheduler, latent_of(run), steps, **shift) - points).max() < 1e-3
    told = [float(row["t"]) for row in table(run, "steps.csv") if row["point"] == "x.npy[0]"]
    np.testing.assert_allclose(told, scheduler.timesteps.flip(0), rtol=1e-4, atol=1e-4)
    assert [row["latent_typical"] for row in table(run, "points.csv")] == ["1"] * 3


@pytest.mark.parametrize("scheduler", [FLOW(shift=3), EDM()])
def test_a_built_in_unet_takes_continuous_time_too(scheduler, dgprobe):
    unet = checkpoints.seeded_unet(SMALL)
    unet.save_pretrained(dgprobe.folder / "model")
    scheduler.save_pretrained(dgprobe.folder / "model")
    point = 0.3 * normal(1, 1, 8, 8)
    np.save(dgprobe.folder / "x.npy", point)
    run = invert(dgprobe, "--steps", 30, inputs="x.npy", model="model")
    decoded = decode(lambda x, t: unet(x, t).sample, scheduler, latent_of(run), 30)
    assert rms(decoded - point) < 1e-3


@pytest.mark.parametrize("name", ["flow", "edm", "score"])
def test_samples_have_the_datas_spread(name, dgprobe):
    save(PROCESSES[name], dgprobe.folder)
    run = dgprobe.experiment("""
nodes:
  model: {stage: load_model, with: {source: model}}
  x:
    stage: sample
    in: {model: model}
    with: {count: 400, steps: 200, together: true}
    publish: true
""")
    samples = run.array("x", next((run.out / "x").glob("*.h5")))
    np.testing.assert_allclose(samples.std(0), DEVIATIONS, rtol=0.12, atol=1e-3)


def test_a_whole_time_cannot_serve_a_continuous_process(dgprobe):
    save(PROCESSES["noise"], dgprobe.folder)
    FLOW().save_pretrained(dgprobe.folder / "model")
    assert "t in float32" in dgprobe.experiment(LOAD, status=2).stderr
