"""The stages on ideal denoisers, whose answers follow from the schedule."""

import math

import numpy as np
import pytest

from tests.reference.closed_form import a, basis, sigma, weight

AMBIENT, FLAT = 60, 25
POINT = "point[0]"

EXPERIMENT = """
include: [recipes/paper.yaml]
params: {spec: gaussian 25 in 60, separation: 0}
nodes:
  data: {stage: manifold, with: {spec: $spec, separation: $separation}}
  model: {stage: exact_model, in: {manifold: data}, publish: true}
  x0: {stage: manifold_points, in: {manifold: data}, publish: true}
"""


@pytest.fixture(scope="module")
def flat(shared_dgprobe):
    """A unit Gaussian on a flat. So J is σ along the flat and 1/σ across it."""
    return shared_dgprobe.experiment(
        EXPERIMENT, probes=64, noise_samples=200, stanczuk_samples=240, flow_step_size=0.2
    )


def x0(run):
    return run.array("x", f"x0/{POINT}.h5").astype(float)


def test_points_lie_on_the_flat(flat):
    rows = basis(flat.array("weights/signs", "model/model.h5")[0], FLAT)
    np.testing.assert_allclose(rows.T @ rows @ x0(flat), x0(flat), atol=1e-6)


def test_spectrum_kappa_and_cheeger(flat):
    rows = flat.rows()
    for t in [2, 8, 30, 100, 300]:
        assert rows[POINT, "sigma_max", t].value == pytest.approx(1 / sigma(t), rel=1e-4)
        assert rows[POINT, "sigma_min", t].value == pytest.approx(sigma(t), rel=1e-3)
        assert rows[POINT, "kappa", t].value == pytest.approx(sigma(t) ** -2, rel=1e-3)
    assert rows[POINT, "kappa", 100].status == "ok"
    assert rows[POINT, "kappa_max", None].value == pytest.approx(sigma(2) ** -2, rel=1e-3)
    assert rows[POINT, "cheeger", None].value == pytest.approx(2 * sigma(2), rel=1e-3)
    assert len(flat.array(f"points/{POINT}/spectrum/t=30/sigma_min_history")) == 20


def expected_residuals(run, t, guidance=0):
    """From a clean start the iteration stays on the flat, where g has the slope B·σ·(1 + w)."""
    slope = weight(t) * sigma(t) * (1 + guidance)
    r0 = abs(1 - a(t) / a(t - 1) - slope) * a(t - 1) * np.linalg.norm(x0(run))
    return r0 * slope ** np.arange(10)


def test_rho_picard_and_alpha(shared_dgprobe):
    t = 300
    run = shared_dgprobe.experiment(EXPERIMENT, t_low=t, guidance=40, flow_steps=1)
    rows = run.rows()
    rho = 41 * weight(t) / sigma(t)
    residuals = expected_residuals(run, t, guidance=40)
    count = int(np.argmax(residuals < 1e-4)) + 1
    assert rows[POINT, "rho", t].value == pytest.approx(rho, rel=1e-4)
    assert rows[POINT, "picard_iters", t].value == count > 3
    stored = run.array(f"points/{POINT}/picard/t={t}/residuals")
    np.testing.assert_allclose(stored, residuals[:count], rtol=1e-2)
    assert rows[POINT, "picard_rate", t].value == pytest.approx(
        residuals[1] / residuals[0], rel=1e-2
    )
    predicted = math.log(1e-4 / residuals[0]) / math.log(rho)
    assert rows[POINT, "picard_predicted", t].value == pytest.approx(predicted, rel=1e-3)
    alpha = residuals[0] / (1 - rho) ** 2
    assert rows[POINT, "alpha_hat", t].value == pytest.approx(alpha, rel=1e-3)
    assert alpha > 0.15768
    assert rows[POINT, "certified", t].value == 0


def test_a_small_step_is_certified(flat):
    rows = flat.rows()
    assert rows[POINT, "r0", 4].value == pytest.approx(expected_residuals(flat, 4)[0], rel=1e-2)
    assert (rows[POINT, "certified", 4].value, rows[POINT, "certified", 4].status) == (1, "ok")


@pytest.mark.parametrize(("guidance", "status"), [(6.4, "lower_bound"), (300, "unresolved")])
def test_without_contraction_there_is_no_prediction_and_no_certificate(
    guidance, status, shared_dgprobe
):
    run = shared_dgprobe.experiment(
        EXPERIMENT, guidance=guidance, at="noised", flow_steps=1, **{"batch.guidance": 0}
    )
    rows = run.rows()
    assert rows[POINT, "rho", 4].value == pytest.approx((1 + guidance) * weight(4) / sigma(4), 1e-4)
    assert rows[POINT, "rho", 4].value > 1
    assert rows[POINT, "picard_iters", 4].status == status
    assert rows[POINT, "certified", 4].value == 0
    for quantity in ["picard_predicted", "alpha_hat"]:
        assert math.isnan(rows[POINT, quantity, 4].value)
        assert rows[POINT, quantity, 4].status == "unresolved"


@pytest.mark.parametrize("t", [30, 300])
def test_flipd_yeats_and_plateau(flat, t):
    rows = flat.rows()
    signal = (sigma(t) * a(t) * np.linalg.norm(x0(flat))) ** 2
    assert rows[POINT, "lid_flipd", t].near(FLAT * a(t) ** 2 + signal)
    assert rows[POINT, "lid_yeats", t].near(FLAT * a(t) ** 4 + signal)
    assert rows[POINT, "plateau", t].near(AMBIENT - FLAT + FLAT * sigma(t) ** 4 + signal)
    assert all(rows[POINT, name, t].stderr < 1 for name in ["lid_flipd", "lid_yeats", "plateau"])


def test_stanczuk_finds_the_flat_given_enough_samples(flat):
    row = flat.rows()[POINT, "lid_stanczuk", 4]
    assert (row.value, row.status) == (FLAT, "ok")


@pytest.mark.parametrize(("dimension", "samples"), [(5, 24), (200, 12)])
def test_the_papers_rank_estimates_ignore_the_data(dimension, samples, shared_dgprobe):
    options = {"spec": f"gaussian {dimension} in 784", "pca_samples": samples}
    rows = shared_dgprobe.experiment(EXPERIMENT, flow_steps=1, batch_size=2, **options).rows()
    pca, stanczuk = rows[POINT, "lid_pca", 4], rows[POINT, "lid_stanczuk", 4]
    assert (pca.value, pca.status) == (samples - 1, "unresolved")
    assert stanczuk.value > 784 - 32
    assert stanczuk.status == "unresolved"


def test_flows_onto_a_flat_do_not_merge_and_descend_a_quadratic(flat):
    rows = flat.rows()
    assert (rows[POINT, "basins", 30].value, rows[POINT, "basins", 30].status) == (8, "unresolved")
    slopes = flat.array(f"points/{POINT}/lojasiewicz/t=4/slopes")
    np.testing.assert_allclose(slopes, 0.5, atol=0.01)
    assert rows[POINT, "lojasiewicz", 4].value == pytest.approx(0.5, abs=0.01)
    assert rows[POINT, "lojasiewicz", 4].status == "ok"
    # Across the flat each step shrinks ε by 1 − 0.2.
    energies = flat.array(f"points/{POINT}/basins/t=4/energies")
    np.testing.assert_allclose(energies[:, 1] / energies[:, 0], 0.8**2, rtol=1e-2)


def test_basins_and_components_of_three_points(shared_dgprobe):
    """The origin is as far from each of three point masses, so the noise picks the basin."""
    np.save(shared_dgprobe.folder / "origin.npy", np.zeros(AMBIENT))
    text = EXPERIMENT.replace(
        "manifold_points, in: {manifold: data}",
        "load_points, in: {model: model}, with: {files: origin.npy}",
    )
    run = shared_dgprobe.experiment(
        text, spec="gaussian 0+0+0 in 60", separation=8, basin_grid=[30], flow_starts=30
    )
    rows = run.rows()
    assert (rows["origin.npy", "basins", 30].value, rows["origin.npy", "basins", 30].status) == (
        3,
        "ok",
    )

    centres = run.array("weights/centres", "model/model.h5")
    edges = sorted(np.linalg.norm(centres - np.roll(centres, 1, axis=0), axis=1))
    deaths = np.sort(run.array("points/samples/persistence/t=4/diagram_0")[:, 1])
    np.testing.assert_allclose(deaths[-3:], [edges[0], edges[1], np.inf], rtol=1e-4)
    for prefix in ["", "tweedie_"]:
        assert [rows["samples", f"{prefix}betti_{k}", 4].value for k in range(3)] == [3, 0, 0]


def test_flows_near_one_point_all_merge(shared_dgprobe):
    rows = shared_dgprobe.experiment(EXPERIMENT, spec="gaussian 0 in 60", separation=1).rows()
    assert [rows[POINT, "basins", t].value for t in [4, 30, 100, 200]] == [1, 1, 1, 1]
