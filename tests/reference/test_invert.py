"""`dgprobe invert`, against diffusers' sampler and its inverse scheduler."""

import csv
import json
import shutil

import numpy as np
import pytest
import torch
from PIL import Image

from tests.conftest import IMAGES, MODEL
from tests.reference import checkpoints, inversion
from tests.reference.inversion import rms
from tests.reference.test_random_checkpoints import tiny

FILES = sorted(IMAGES.glob("*.png"))
POINTS = torch.tensor(np.stack([np.asarray(Image.open(f)) for f in FILES]) / 127.5 - 1).float()[
    :, None
]


EXACT = ["--tolerance", 5e-5]
ROUNDING = 2.3e-3


def invert(dgprobe, *arguments, inputs=IMAGES, model=MODEL, **options):
    return dgprobe("invert", "--model", model, "--input", inputs, *arguments, **options)


def table(run, name):
    with open(run.out / name, newline="") as file:
        return list(csv.DictReader(file))


def latent_of(run):
    return torch.from_numpy(np.load(run.out / "latent.npy"))


def test_the_round_trip_beats_diffusers_in_half_of_picards_passes(shared_dgprobe):
    run, unet = invert(shared_dgprobe, *EXACT), checkpoints.load(MODEL)
    latent = latent_of(run)
    assert (latent.dtype, latent.shape) == (torch.float32, POINTS.shape)
    decoded = inversion.decode(unet, latent)
    theirs = inversion.decode(unet, inversion.invert(unet, POINTS))
    assert (100 * rms(decoded - POINTS) < rms(theirs - POINTS)).all()
    assert sum(run.passes("invert").values()) <= inversion.picard(unet, POINTS)[1].sum() / 2

    ours = torch.from_numpy(np.load(run.out / "reconstruction.npy"))
    assert rms(ours - decoded).max() < 1e-4
    points = table(run, "points.csv")
    assert [row["point"] for row in points] == [file.name for file in FILES]
    reported = [float(row["round_trip_rms"]) for row in points]
    np.testing.assert_allclose(reported, rms(ours - POINTS), rtol=0.01)
    for file in FILES:
        back = Image.open(run.out / "reconstructions" / f"{file.name}.png")
        np.testing.assert_array_equal(back, Image.open(file))


def test_each_step_says_how_it_went(shared_dgprobe):
    run = invert(shared_dgprobe, *EXACT)
    steps = [row for row in table(run, "steps.csv") if row["point"] == FILES[0].name]
    assert [int(row["t"]) for row in steps] == list(range(0, 1000, 20))
    assert all(row["converged"] == "yes" and float(row["residual"]) <= 5e-5 for row in steps)
    assert (steps[0]["solver"], steps[-1]["solver"]) == ("anderson", "picard")
    total = run.rows()[FILES[0].name, "inversion_passes", None].value
    assert total == sum(int(row["passes"]) for row in steps)


def test_a_step_that_did_not_converge_says_so(shared_dgprobe):
    run = invert(shared_dgprobe, *EXACT, inputs=FILES[0], step_passes=8)
    first = table(run, "steps.csv")[0]
    assert (first["converged"], first["passes"]) == ("no", "8")
    assert run.rows()[FILES[0].name, "step_residual", 0].status == "unresolved"
    assert "steps did not converge, at t = 0" in " ".join(run.stderr.split())


def test_the_spectral_rate_is_the_dense_jacobians_and_bounds_the_observed_one(dgprobe):
    unet = tiny(dgprobe.folder, {"num_train_timesteps": 100})
    run = invert(dgprobe, "--rho", "--steps", 10, inputs="white.npy", model="model")
    last = table(run, "steps.csv")[-1]
    alpha = np.cumprod(1 - np.linspace(1e-4, 0.02, 100))
    weight = (1 - alpha[90]) ** 0.5 - (alpha[90] / alpha[80] * (1 - alpha[80])) ** 0.5
    jacobian = torch.autograd.functional.jacobian(lambda x: unet(x, 90).sample, latent_of(run))
    truth = weight * float(torch.linalg.matrix_norm(jacobian.view(64, 64), 2))
    assert float(last["rho"]) == pytest.approx(truth, rel=2e-3)
    assert 0 < float(last["rate"]) < truth


@pytest.mark.parametrize(
    ("scheduler", "steps"),
    [
        ({"prediction_type": "v_prediction", "steps_offset": 1, "set_alpha_to_one": False}, 20),
        ({"prediction_type": "v_prediction", "set_alpha_to_one": False}, 20),
        ({"prediction_type": "v_prediction", "beta_schedule": "squaredcos_cap_v2"}, 25),
        (
            {
                "prediction_type": "v_prediction",
                "rescale_betas_zero_snr": True,
                "num_train_timesteps": 40,
            },
            40,
        ),
    ],
)
def test_diffusers_decodes_the_latents_of_other_schedulers(scheduler, steps, dgprobe):
    unet = tiny(dgprobe.folder)
    path = dgprobe.folder / "model" / "scheduler" / "scheduler_config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | scheduler))
    x = torch.rand(3, 1, 8, 8) * 2 - 1
    np.save(dgprobe.folder / "x.npy", x)
    run = invert(dgprobe, "--steps", steps, inputs="x.npy", model="model")
    assert {row["converged"] for row in table(run, "steps.csv")} == {"yes"}
    assert rms(inversion.decode(unet, latent_of(run), steps, **scheduler) - x).max() < 1e-3


def test_more_images_compute_only_the_new_ones_and_a_bad_one_costs_nothing(shared_dgprobe):
    before = latent_of(invert(shared_dgprobe))
    folder = shutil.copytree(IMAGES, shared_dgprobe.folder / "more")
    Image.new("L", (28, 28), 255).save(folder / "white.png")
    (folder / "broken.png").write_bytes(FILES[0].read_bytes()[:100])
    run = invert(shared_dgprobe, inputs=folder, status=1)
    new = run.rows()["white.png", "inversion_passes", None].value
    assert sum(run.passes("invert").values()) == new + 50
    assert torch.equal(latent_of(run)[:4], before)
    assert latent_of(run).isfinite().all()
    assert list(run.summary["left_out"]) == ["broken.png"]


def test_too_many_steps_are_refused(dgprobe):
    assert "do not fit" in invert(dgprobe, "--steps", 1001, status=2).stderr
    assert not (dgprobe.folder / ".dgprobe").exists()


def test_results_are_never_taken_for_inputs_and_never_replace_one(dgprobe):
    tiny(dgprobe.folder)
    (dgprobe.folder / "photo.gif").touch()
    for _ in range(2):
        run = invert(dgprobe, "--steps", 2, inputs=".", model="model")
        assert len(latent_of(run)) == 1
        assert "1 .gif" in run.stderr

    mine = dgprobe.folder / "out3" / "latent.npy"
    mine.parent.mkdir()
    shutil.copy(dgprobe.folder / "white.npy", mine)
    assert "replace the input" in invert(dgprobe, inputs=mine, model="model", status=2).stderr
    assert (np.load(mine) == 1).all()


def test_many_small_steps_do_not_pile_up_their_misses(dgprobe):
    run = invert(dgprobe, *EXACT, "--steps", 500, inputs=FILES[0])
    assert run.rows()[FILES[0].name, "round_trip_rms", None].value < 3e-4


def test_the_tolerance_holds_beside_other_settings(dgprobe):
    run = invert(dgprobe, "--tolerance", 0.01, "--steps", 10, inputs=FILES[0], seed=1)
    residuals = [float(row["residual"]) for row in table(run, "steps.csv")]
    assert len(residuals) == 10
    assert 1e-3 < max(residuals) <= 0.01


def test_a_point_whose_round_trip_is_magnified_is_solved_again(dgprobe):
    """An untrained network does not denoise, so its sampler magnifies an early error by 1/a_t."""
    tiny(dgprobe.folder)
    run = invert(dgprobe, "--tolerance", 1e-3, inputs="white.npy", model="model")
    found = {quantity: row.value for (_, quantity, t), row in run.rows().items() if t is None}
    steps = table(run, "steps.csv")
    assert found["inversion_passes"] > 50 + sum(int(row["passes"]) for row in steps)
    assert sum(run.passes("invert").values()) == found["inversion_passes"] + 50
    assert max(float(row["residual"]) for row in steps) <= 1e-3 / 25
    once = invert(dgprobe, "--tolerance", 1e-3, inputs="white.npy", model="model", solver="picard")
    assert found["round_trip_rms"] < float(table(once, "points.csv")[0]["round_trip_rms"])

    # The second attempt of a run that is 25 times coarser is this run's first.
    first = invert(dgprobe, "--tolerance", 25e-3, inputs="white.npy", model="model")
    assert 1e-3 / 25 < max(float(row["residual"]) for row in table(first, "steps.csv")) <= 1e-3
    assert found["round_trip_rms"] < float(table(first, "points.csv")[0]["round_trip_rms"]) / 5
