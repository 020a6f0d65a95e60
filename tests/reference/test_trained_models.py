"""Dimension and topology on models that the pipeline trains."""

import csv
from collections import defaultdict

import numpy as np
import pytest

from tests.conftest import ROOT

CONVERGED = ROOT / "experiments" / "synthetic_converged.yaml"
BETTI = {
    "sphere": [1, 0, 1],
    "torus": [1, 2, 1],
    "swiss_roll": [1, 0, 0],
    "trefoil": [1, 1, 0],
    "two_spheres": [2, 0, 2],
}

TOPOLOGY = """
params:
  clouds: 20
  points: 128
  top: 2
  classes: [sphere, torus, swiss_roll, trefoil, two_spheres]
nodes:
  model: {stage: train_shapes, with: {steps: 0}}
  x0: {stage: shapes, with: {clouds: $clouds, points: $points, classes: $classes}}
  persistence:
    stage: persistence
    in: {model: model, points: x0}
    with: {t: 4, band: hausdorff, resamples: 200, top: $top}
  report: {stage: report, in: {rows: persistence}, publish: top}
"""


def read(path):
    with open(path) as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_the_converged_model_has_the_shapes_dimensions_and_components(seed, dgprobe):
    run = dgprobe("run", CONVERGED, "--only", "table", seed=seed)
    table = read(run.out / "synthetic_converged.csv")
    assert [row["lid"] for row in table] == ["2", "2", "2", "1", "2"]
    assert [row["betti_0"] for row in table] == ["1", "1", "1", "1", "2"]


def betti_numbers(run):
    found = defaultdict(list)
    for (cloud, quantity, _), row in run.rows().items():
        if quantity.startswith("betti"):
            found[cloud].append(row.value)
    return found


def test_few_clean_clouds_show_a_false_feature_unless_the_band_is_the_papers(dgprobe):
    def false_share(run):
        clouds = betti_numbers(run).items()
        return np.mean([(np.array(b) > BETTI[name.split("[")[0]]).any() for name, b in clouds])

    share = false_share(dgprobe.experiment(TOPOLOGY))
    print(share)
    assert share <= 0.1
    papers = {"persistence.band": "bottleneck", "persistence.resamples": 20}
    assert false_share(dgprobe.experiment(TOPOLOGY, clouds=2, **papers)) > 0.5


@pytest.mark.parametrize(
    ("shape", "points", "top"), [("torus", 1024, 1), ("trefoil", 256, 1), ("sphere", 300, 2)]
)
def test_with_enough_points_the_loops_and_voids_are_found(shape, points, top, dgprobe):
    run = dgprobe.experiment(TOPOLOGY, classes=[shape], clouds=1, points=points, top=top)
    assert betti_numbers(run)[f"{shape}[0]"] == BETTI[shape][: top + 1]


def test_the_benchmark_scores_each_estimator_and_lid_beats_flipd(dgprobe):
    text = """
include: [dimension_benchmark.yaml]
params:
  trained_points: 12
  exact_specs: [gaussian 7 in 30]
  flat_specs: [cube 3+11 in 20]
  curved_specs: [curved 1+2 in 6]
  image_specs: [blobs 2 in 64]
  coarse_grid: [4]
nodes:
  report: {stage: report, in: {rows: flipd}, publish: top}
"""
    run = dgprobe.experiment(
        text,
        **{"flat_mlp.width": 128, "flat_mlp.steps": 5000, "curved_mlp.steps": 50, "unet.steps": 20},
    )
    scores = {
        (row["model"].split()[0], row["estimator"], row["timestep"].split()[0]): row
        for row in read(run.out / "dimension_benchmark.csv")
    }
    error = {key: float(row["mean_absolute_error"]) for key, row in scores.items()}

    flipd = defaultdict(list)
    for row in read(run.out / "report.csv"):
        if row["spec"].startswith("cube"):
            flipd[row["t"]].append(abs(float(row["value"]) - [3, 11][int(row["point"][6:-1]) % 2]))
    best = min(np.mean(errors) for errors in flipd.values())
    assert error["cube", "lid_flipd", "best"] == pytest.approx(best)
    assert scores["cube", "lid_flipd", "best"]["passes_per_point"] == "21"
    assert scores["cube", "lid_flipd", "knee"]["passes_per_point"] == str(21 * len(flipd))
    assert error["cube", "lid", "its"] <= min(0.25, best / 2)
    estimators = {"lid_" + name for name in ["flipd", "lhsd", "count", "trace", "yeats", "pca"]}
    estimators.add("lid_lhsd_auto")
    for model in ["gaussian", "cube", "curved", "blobs"]:
        assert {key[1] for key in scores if key[0] == model} == {"lid", "lid_stanczuk", *estimators}
    assert error["gaussian", "lid_pca", "best"] == error["gaussian", "lid_stanczuk", "best"] == 0
