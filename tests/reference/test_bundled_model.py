"""`dgprobe probe` on a trained UNet, against its dense Jacobian."""

import math
import shutil

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from tests.conftest import IMAGES, MODEL
from tests.reference import checkpoints
from tests.reference.closed_form import ALPHA_BAR
from tests.reference.dense import noise_and_jacobian, read_image

BOOT = "ankle-boot.png"


@pytest.fixture(scope="module")
def probe(shared_dgprobe):
    return shared_dgprobe.probe(IMAGES)


def test_every_step_reports_on_every_image(probe):
    quantities = {
        *["sigma_max", "sigma_min", "rho", "picard_iters", "r0", "picard_predicted", "alpha_hat"],
        *["certified", "lid_flipd", "lid_stanczuk", "lid_yeats", "lid_pca", "kappa", "kappa_max"],
        *["cheeger", "basins", "lojasiewicz", "lojasiewicz_r2", "plateau", "picard_rate"],
    }
    topology = {"band", *(f"{prefix}betti_{k}" for prefix in ["", "tweedie_"] for k in range(3))}
    expected = {(image.name, name) for image in IMAGES.glob("*.png") for name in quantities}
    expected |= {("samples", name) for name in topology}
    assert {key[:2] for key in probe.rows()} == expected

    assert (
        (probe.out / "report.csv")
        .read_text()
        .startswith("point,t,quantity,value,stderr,status,sigma\n")
    )
    values = [row.value for row in probe.rows().values()]
    np.testing.assert_array_equal(probe.array("measurements/value"), values)
    assert probe.passes("flipd[t=30]") == {"forward": 4, "tangent": 64, "adjoint": 0}


@pytest.mark.parametrize("t", [4, 30, 100, 300])
def test_against_the_dense_jacobian(probe, t):
    rows = probe.rows()
    x = math.sqrt(ALPHA_BAR[t]) * read_image(IMAGES / BOOT)
    np.testing.assert_allclose(probe.array(f"points/{BOOT}/spectrum/t={t}/x"), x, atol=1e-6)
    noise, jacobian = noise_and_jacobian(checkpoints.load(MODEL), x, t)

    flipd = 784 - math.sqrt(1 - ALPHA_BAR[t]) * np.trace(jacobian) + noise @ noise
    assert rows[BOOT, "lid_flipd", t].near(flipd)
    assert rows[BOOT, "lid_flipd", t].stderr < 4
    assert rows[BOOT, "lid_flipd", t].status == ("ok" if flipd > 0 else "unresolved")

    values = np.linalg.svd(jacobian, compute_uv=False)
    largest, smallest = rows[BOOT, "sigma_max", t], rows[BOOT, "sigma_min", t]
    closeness = 1e-3 if largest.status == "ok" else 0.1
    assert (1 - closeness) * values[0] < largest.value < (1 + 1e-5) * values[0]
    assert smallest.status == "upper_bound"
    assert smallest.value > values[-1]
    if t != 4:
        assert rows[BOOT, "kappa", t].status == "lower_bound"
        assert rows[BOOT, "kappa", t].value < values[0] / values[-1]


def test_picard_finds_the_point_that_ddim_steps_back_from(probe):
    start, end = (probe.array(f"points/{BOOT}/picard/t=4/{name}") for name in ["start", "end"])
    noise = checkpoints.load(MODEL)(torch.from_numpy(end).float()[None], 4).sample[0].numpy()
    a, sigma = np.sqrt(ALPHA_BAR), np.sqrt(1 - ALPHA_BAR)
    assert np.linalg.norm(a[3] * (end - sigma[4] * noise) / a[4] + sigma[3] * noise - start) < 1e-4


def test_a_points_results_do_not_depend_on_its_name_or_its_company(probe, shared_dgprobe, dgprobe):
    copy = shutil.copy(IMAGES / BOOT, dgprobe.folder / "renamed.png")
    cached = shared_dgprobe.probe(copy, quantities="lid_flipd,rho")
    assert cached.nodes("ran") == {"x0", "report"}
    cold = dgprobe.probe(copy, quantities="lid_flipd,rho")
    assert {key[1] for key in cold.rows()} == {"lid_flipd", "rho"}
    assert not any(name.startswith(("basins", "batch")) for name in cold.nodes("ran"))
    for (_, quantity, t), row in cold.rows().items():
        assert row.value == probe.rows()[BOOT, quantity, t].value


def test_without_input_a_sample_is_probed(dgprobe):
    assert list(dgprobe.probe(quantities="rho").rows()) == [("sample[0]", "rho", 4)]


def test_a_network_that_returns_nan_fails_its_node_and_caches_nothing(dgprobe):
    model = shutil.copytree(MODEL, dgprobe.folder / "model")
    path = model / "unet" / "diffusion_pytorch_model.safetensors"
    weights = {name: value.clone() for name, value in load_file(path).items()}
    weights["mid_block.resnets.0.conv1.bias"][3] = math.nan
    save_file(weights, path)

    for ran in [{"model", "x0"}, set()]:
        run = dgprobe.probe(IMAGES / BOOT, model=model, quantities="rho", status=1)
        assert run.nodes("failed") == {"spectrum[t=4]"}
        assert run.nodes("ran") == ran
        assert f"spectrum[t=4] failed: {BOOT}: the network returned NaN" in run.stderr
        assert not run.out.exists()
        assert len(list(dgprobe.folder.glob(".dgprobe/objects/*/*"))) == 2
