"""The default recipe where the truth is known: exact denoisers, and dense Jacobians."""

import csv
import math
from collections import defaultdict

import numpy as np
import pytest
import torch
from scipy.linalg import subspace_angles
from scipy.special import ive

from tests.conftest import IMAGES, MODEL, Row
from tests.reference import checkpoints
from tests.reference.closed_form import a, basis, sigma
from tests.reference.dense import noise_and_jacobian

POINT = "point[0]"

EXACT = """
params: {spec: gaussian 5 in 100, points: 1, at: noised}
nodes:
  data: {stage: manifold, with: {spec: $spec}}
  model: {stage: exact_model, in: {manifold: data}, publish: true}
  x0: {stage: manifold_points, in: {manifold: data}, with: {count: $points}, publish: true}
  lid: {stage: lid, in: {model: model, points: x0}}
  report: {stage: report, in: {rows: [lid]}, publish: top}
"""


def lid_of(run, point=POINT):
    (row,) = (row for key, row in run.rows().items() if key[:2] == (point, "lid"))
    return row


def piece(run, k):
    return [run.array(f"weights/{name}", "model/model.h5")[k] for name in ["centres", "signs"]]


@pytest.mark.parametrize(
    "spec",
    [
        "gaussian 1 in 100",
        "gaussian 64 in 100",
        "gaussian 64 in 700",
        "gaussian 2+33 in 3072",
        "gaussian 3 in 196608",
        "sphere 1 in 3",
        "sphere 17 in 1000",
    ],
)
def test_a_small_dimension_is_exact_and_so_is_its_tangent_space(spec, dgprobe):
    kind, dimensions, _, _ = spec.split()
    dimensions = [int(d) for d in dimensions.split("+")]
    run = dgprobe.experiment(EXACT, spec=spec, points=len(dimensions))
    for k, d in enumerate(dimensions):
        point = f"point[{k}]"
        lid = lid_of(run, point)
        assert (lid.value, lid.status) == (d, "ok")
        assert f"Dimension: {d} (an exact count)" in run.stderr

        centre, signs = piece(run, k)
        truth = basis(signs, d + (kind == "sphere"))
        if kind == "sphere":
            radius = truth @ (run.array("x", f"x0/{point}.h5") - centre)
            truth = np.linalg.svd(radius[None])[2][1:] @ truth
        found = run.array(f"points/{point}/lid/tangent_basis")
        assert np.degrees(subspace_angles(found.T, truth.T).max()) < 1


@pytest.mark.parametrize(("d", "ambient"), [(65, 1000), (230, 5000), (900, 1000), (900, 20000)])
def test_a_large_dimension_is_within_two_percent(d, ambient, dgprobe):
    lid = lid_of(dgprobe.experiment(EXACT, spec=f"gaussian {d} in {ambient}"))
    assert lid.status == "ok"
    assert lid.value == pytest.approx(d, rel=0.02)


@pytest.mark.parametrize(("d", "words"), [(0, "an isolated point"), (300, "every direction")])
def test_the_extreme_dimensions(d, words, dgprobe):
    run = dgprobe.experiment(EXACT, spec=f"gaussian {d} in 300")
    assert lid_of(run).value == d
    assert words in " ".join(run.stderr.split())


def test_a_spent_budget_shows_in_the_status(dgprobe):
    run = dgprobe.experiment(EXACT, spec="gaussian 400 in 5000", **{"lid.max_passes": 100})
    assert lid_of(run).status == "unresolved"
    assert "the budget ran out" in run.stderr


def test_the_spheres_denoiser_has_its_closed_form_spectrum(dgprobe):
    """P has R·a·A(κ)/r along the sphere, where A is a ratio of Bessel functions."""
    text = EXACT.replace("stage: lid,", "stage: lid_count, grid: {t: [0, 100, 500]},")
    run = dgprobe.experiment(text, spec="sphere 3 in 10")
    centre, signs = piece(run, 0)
    for t in [0, 100, 500]:
        group = f"points/{POINT}/lid_count/t={t}"
        r = np.linalg.norm(basis(signs, 4) @ (run.array(f"{group}/x") - a(t) * centre))
        kappa = 2 * a(t) * r / sigma(t) ** 2
        along = 2 * a(t) * ive(2, kappa) / ive(1, kappa) / r
        np.testing.assert_allclose(run.array(f"{group}/eigenvalues")[-3:], along, rtol=1e-4)


@pytest.mark.parametrize("distance", [5, 100])
@pytest.mark.parametrize("ambient", [100, 3072])
def test_a_point_far_from_the_data_is_unresolved(distance, ambient, dgprobe):
    spec = f"gaussian 5 in {ambient}"
    x = dgprobe.experiment(EXACT, "--only", "x0", spec=spec).array("x", f"x0/{POINT}.h5")
    away = np.random.default_rng(0).normal(size=ambient)
    np.save(dgprobe.folder / "far.npy", x + distance * away / np.linalg.norm(away))
    text = EXACT + "  far: {stage: load_points, in: {model: model}, with: {files: far.npy}}\n"
    run = dgprobe.experiment(text.replace("points: x0", "points: far"), spec=spec)
    assert lid_of(run, "far.npy").status == "unresolved"
    assert "lies off the data" in run.stderr


@pytest.mark.long
def test_an_untrained_network_gets_no_small_dimension(dgprobe):
    config = dict(checkpoints.load(MODEL).config)
    model = checkpoints.save(checkpoints.seeded_unet(config), dgprobe.folder / "untrained")
    run = dgprobe.probe(IMAGES / "sneaker.png", model=model, recipe=None, quantities="lid")
    lid = lid_of(run, "sneaker.png")
    assert lid.status == "unresolved" or lid.value == 784


@pytest.mark.long
def test_real_images_have_no_gap_and_noise_no_small_dimension(dgprobe):
    np.save(dgprobe.folder / "noise.npy", np.random.default_rng(1).uniform(-1, 1, (28, 28)))
    run = dgprobe.probe(
        IMAGES / "trouser.png",
        "noise.npy",
        recipe=None,
        quantities="lid,lid_count,rho,picard_iters",
    )
    assert lid_of(run, "trouser.png").status == lid_of(run, "noise.npy").status == "unresolved"
    words = " ".join(run.stderr.split())
    assert "dimension depends on scale" in words
    assert "Inversion over 50 DDIM steps" in words
    assert len([key for key in run.rows() if key[:2] == ("trouser.png", "lid_count")]) > 8
    assert run.array("points/trouser.png/lid/tangent_basis").shape == (16, 1, 28, 28)


@pytest.mark.parametrize(
    ("spec", "status"),
    [("gaussian 7 in 40", "ok"), ("sphere 7 in 40", "ok"), ("gaussian 7 in 7", "unresolved")],
)
def test_lhsds_rule_needs_a_peak_on_each_side_of_its_cutoff(spec, status, dgprobe):
    text = EXACT.replace("stage: lid,", "stage: lhsd_auto, with: {exact_up_to: 40},")
    (row,) = dgprobe.experiment(text, spec=spec).rows().values()
    assert row.status == status
    assert row.value == pytest.approx(7, abs=0.01)


@pytest.mark.long
def test_the_intervals_of_each_random_estimator_cover_the_truth(dgprobe):
    d, ambient, t = 300, 4200, 100
    stages = ["flipd", "lid_trace", "yeats", "plateau", "lid_count", "lhsd", "lid"]
    text = EXACT.replace("[lid]", str(stages)).replace("  lid:", "  #")
    for stage in stages:
        options = {"t": t}
        if stage in stages[:4]:
            options |= {"samples": 32, "max_samples": 1024, "target_share": 0.01}
        if stage == "plateau":
            options["control_variate"] = True
        if stage == "lid":
            options = {"share": 0.02, "directions": 0}
        text += f"  {stage}: {{stage: {stage}, in: {{model: model, points: x0}}, "
        text += f"with: {options}, grid: {{seed: {list(range(200))}}}}}\n"
    run = dgprobe.experiment(text, spec=f"gaussian {d} in {ambient}")

    offset = run.array("x", f"x0/{POINT}.h5") - piece(run, 0)[0]
    signal = (a(t) * sigma(t) * np.linalg.norm(offset)) ** 2
    truths = {
        "lid_flipd": d * a(t) ** 2 + signal,
        "lid_trace": d * a(t) ** 2,
        "lid_yeats": d * a(t) ** 4 + signal,
        "plateau": ambient - d + d * sigma(t) ** 4 + signal,
        "lid_count": d,
        "lid_lhsd": d / (1 + (sigma(t) ** 2 / 0.1) ** 4) + (ambient - d) / (1 + 10**4),
        "lid": d,
    }
    covered = defaultdict(list)
    with open(run.out / "report.csv") as file:
        for cells in csv.DictReader(file):
            if cells["t"] == str(t) or cells["quantity"] == "lid":
                covered[cells["quantity"]].append(Row(cells).near(truths[cells["quantity"]], 1.96))
    print({quantity: sum(hits) for quantity, hits in covered.items()})
    for quantity in truths:
        assert len(covered[quantity]) == 200
        assert 180 <= sum(covered[quantity]) <= 198, quantity


def power_iteration_passes(values, rng):
    """Until it is within 0.1%, and until its residual can show that."""
    weights, steps, reached = rng.normal(size=len(values)) ** 2, 0, None
    while True:
        weights, steps = weights / weights.sum(), steps + 1
        rayleigh = weights @ values**2
        if reached is None and math.sqrt(rayleigh) > 0.999 * values[0]:
            reached = steps
        if reached and math.sqrt(weights @ (values**2 - rayleigh) ** 2) < 2e-3 * rayleigh:
            return 2 * reached, 2 * steps
        weights = weights * (values / values[0]) ** 4


@pytest.mark.long
def test_against_dense_jacobians_of_the_bundled_model(dgprobe):
    timesteps = [4, 30, 100, 300]
    text = f"""
include: [recipes/calibrated.yaml, probe/files.yaml]
params: {{model: '{MODEL}', input: '{IMAGES}', at: clean, kappa_grid: {timesteps}}}
nodes:
  report:
    stage: report
    in: {{rows: [spectrum, kappa, lid_count, lid_trace, flipd]}}
    publish: top
"""
    run = dgprobe.experiment(text, "--only", "report")
    rows, unet, rng = run.rows(), checkpoints.load(MODEL), np.random.default_rng(0)
    ours, theirs, errors = [], [], []
    for t in timesteps:
        passes = run.passes(f"spectrum[t={t}]")
        stopped = (passes["tangent"] + passes["adjoint"]) / 4
        for image in sorted(path.name for path in IMAGES.glob("*.png")):
            x = torch.from_numpy(run.array(f"points/{image}/spectrum/t={t}/x"))
            noise, jacobian = noise_and_jacobian(unet, x, t)
            values = np.linalg.svd(jacobian, compute_uv=False)
            theirs += [power_iteration_passes(values, rng) for _ in range(25)]
            history = run.array(f"points/{image}/spectrum/t={t}/sigma_max_history")
            steps = 1 + int(np.argmax(history > 0.999 * values[0]))
            ours.append((steps + max(0, (steps - 7) // 2), stopped))  # an adjoint each other step
            errors.append(abs(rows[image, "sigma_max", t].value / values[0] - 1))

            eigenvalues = 1 - sigma(t) * np.linalg.eigvalsh(jacobian + jacobian.T) / 2
            truths = {
                "sigma_min": values[-1],
                "kappa": values[0] / values[-1],
                "lid_count": (eigenvalues > 0.5).sum(),
                "lid_trace": eigenvalues.sum(),
                "lid_flipd": eigenvalues.sum() + noise @ noise,
            }
            assert rows[image, "sigma_max", t].status == "ok"
            for quantity, truth in truths.items():
                row = rows[image, quantity, t]
                holds = {
                    "ok": row.near(truth) or row.value == truth,
                    "lower_bound": row.value <= truth,
                    "upper_bound": row.value >= truth,
                    "unresolved": quantity in ("lid_trace", "lid_flipd") and row.near(truth),
                }
                assert holds[row.status], (image, t, quantity, row, truth)
    print(max(errors), np.median(ours, axis=0), np.median(theirs, axis=0))
    assert max(errors) < 1e-3
    assert (np.median(ours, axis=0) <= np.median(theirs, axis=0) / 3).all()
