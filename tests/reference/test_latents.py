"""Latents that can be used, the checkpoint's own sampler, and `probe`'s verdict on it."""

import json
import shutil

import numpy as np
import pytest
import torch
from diffusers import DDIMScheduler
from PIL import Image

from tests.conftest import IMAGES, MODEL
from tests.reference import checkpoints, inversion
from tests.reference.closed_form import a, sigma
from tests.reference.inversion import rms
from tests.reference.test_invert import EXACT, FILES, POINTS, ROUNDING, invert, latent_of, table
from tests.reference.test_random_checkpoints import tiny
from tests.reference.test_torchscript import Scales, export

pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit")


def column(run, name):
    return [float(row[name]) for row in table(run, "points.csv")]


def words(run):
    return " ".join(run.stderr.split())


def test_by_default_latents_are_typical_noise_and_better_than_rounding(shared_dgprobe):
    run, unet = invert(shared_dgprobe), checkpoints.load(MODEL)
    latent = latent_of(run).flatten(1)
    assert latent.abs().max() <= 6
    assert rms(inversion.decode(unet, latent_of(run)) - POINTS).max() < ROUNDING
    np.testing.assert_allclose(column(run, "latent_max"), latent.abs().amax(1), rtol=1e-6)
    np.testing.assert_allclose(column(run, "latent_norm"), latent.norm(dim=1), rtol=1e-6)
    assert column(run, "latent_typical") == [1] * 4
    passes = [run.rows()[file.name, "inversion_passes", None].value for file in FILES]
    assert sum(run.passes("invert").values()) == sum(passes) + 4 * 50


def test_an_exact_latent_with_a_spike_is_flagged_and_one_without_is_the_default(shared_dgprobe):
    exact, default = invert(shared_dgprobe, *EXACT), invert(shared_dgprobe)
    spiked = latent_of(exact).flatten(1).abs().amax(1) > 6
    assert spiked.any()
    assert column(exact, "latent_typical") == (~spiked).tolist()
    assert "It is not typical noise" in words(exact)
    assert all(error < 5e-4 for error in np.array(column(default, "round_trip_rms"))[~spiked])


@pytest.mark.long
def test_where_the_sampler_folds_the_report_says_so(dgprobe):
    unet = checkpoints.load(MODEL)
    noise = torch.randn(1, 1, 28, 28, generator=torch.Generator().manual_seed(2))
    np.save(dgprobe.folder / "generated.npy", inversion.decode(unet, noise))
    run = invert(dgprobe, inputs="generated.npy")
    assert latent_of(run).abs().max() <= 6
    assert rms(latent_of(run) - noise) > 0.5
    assert column(run, "folds") == [1]
    for text in [words(run), (run.out / "report.html").read_text()]:
        assert "The sampler folds here, so this is one latent of many" in text

    least = []
    for t, to in [(0, -1), (20, 0)]:
        x = torch.from_numpy(run.array(f"points/generated.npy/invert/t={t}/x"))[None]
        jacobian = torch.autograd.functional.jacobian(lambda y, t=t: unet(y, t).sample, x)
        weight = sigma(t) - a(t) / a(to) * sigma(to)
        least.append(
            torch.linalg.eigvals(torch.eye(784) - weight * jacobian.view(784, 784)).real.min()
        )
    assert min(least) < 0


def test_a_gaussians_sampler_does_not_fold_and_its_latent_is_exact(dgprobe):
    export(dgprobe.folder / "model", lambda scheduler: Scales(scheduler, [1.0, 0.25, 0.01] * 4))
    np.save(dgprobe.folder / "x.npy", [[1, -0.5, 0.1] * 4])
    run = invert(dgprobe, inputs="x.npy", model="model")
    assert column(run, "folds") == [0]
    assert column(run, "round_trip_rms")[0] < 2e-4
    assert "clip" not in run.stderr


@pytest.mark.parametrize(
    ("spacing", "steps"),
    [("leading", 30), ("trailing", 50), ("trailing", 16), ("linspace", 50), ("linspace", 7)],
)
def test_the_checkpoints_own_timesteps_decode_its_latent(spacing, steps, dgprobe):
    model = shutil.copytree(MODEL, dgprobe.folder / "model")
    path = model / "scheduler" / "scheduler_config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"timestep_spacing": spacing}))
    run = invert(dgprobe, "--steps", steps, inputs=FILES[1], model=model)
    scheduler = DDIMScheduler.from_pretrained(model / "scheduler", clip_sample=False)
    decoded = inversion.follow(checkpoints.load(MODEL), scheduler, latent_of(run), steps)
    assert [int(row["t"]) for row in table(run, "steps.csv")] == scheduler.timesteps.flip(
        0
    ).tolist()
    assert rms(decoded - POINTS[1]) < ROUNDING
    assert rms(decoded - torch.from_numpy(np.load(run.out / "reconstruction.npy"))) < 1e-4


def test_both_errors_of_a_scheduler_that_clips_are_given(shared_dgprobe):
    run = invert(shared_dgprobe)
    scheduler = DDIMScheduler.from_pretrained(MODEL / "scheduler")
    theirs = rms(inversion.follow(checkpoints.load(MODEL), scheduler, latent_of(run), 50) - POINTS)
    np.testing.assert_allclose(column(run, "clipped_round_trip_rms"), theirs, rtol=0.01)
    for text in [words(run), (run.out / "report.html").read_text()]:
        assert f"clipping it is {column(run, 'clipped_round_trip_rms')[0]:.1e}" in text
        assert "clip_sample=False, thresholding=False" in text


@pytest.mark.long
def test_the_verdict_is_about_the_samplers_worst_step(dgprobe):
    Image.new("L", (28, 28), 0).save(dgprobe.folder / "black.png")
    inputs = [dgprobe.folder / "black.png", IMAGES / "pullover.png"]
    run = dgprobe.probe(*inputs, recipe=None, quantities="rho,picard_iters")
    verdicts = {
        key[0]: (key[2], row.value)
        for key, row in run.rows().items()
        if key[1] == "sampler_converges"
    }
    assert "the step contracts" not in words(run)
    assert "black.png Inversion over 50 DDIM steps: Picard iteration does not converge" in words(
        run
    )
    assert run.rows()["black.png", "rho", 4].value < 1

    unet = checkpoints.load(MODEL)
    for path, truth in zip(inputs, [0, 1], strict=True):
        x = torch.tensor(np.asarray(Image.open(path)) / 127.5 - 1).float()[None, None]
        converged = inversion.picard_steps(unet, x)
        assert all(converged.values()) == truth == verdicts[path.name][1]
        assert converged[verdicts[path.name][0]] == truth


def test_a_sampler_that_starts_without_signal_costs_only_the_verdict(dgprobe):
    tiny(dgprobe.folder, {"rescale_betas_zero_snr": True, "timestep_spacing": "trailing"})
    rows = dgprobe.probe(model="model", recipe=None, quantities="rho,sampler_converges").rows()
    assert rows["sample[0]", "sampler_converges", 999].status == "unresolved"
    assert rows["sample[0]", "rho", 4].status == "ok"
    assert (
        "no signal is left" in invert(dgprobe, inputs="white.npy", model="model", status=1).stderr
    )
