"""`ok` means right: data that is thin, off the model, repeated or stray, and other seeds."""

import csv
import math
import re

import numpy as np
import pytest
import torch
from diffusers import DDPMScheduler

from tests.conftest import IMAGES, MODEL, Row
from tests.end_to_end.processes import start
from tests.reference.test_calibrated import lid_of
from tests.reference.test_torchscript import Scales, export

pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit")


def flat(dgprobe, scales, ambient, name="model"):
    deviations = np.pad(np.array(scales, float), (0, ambient - len(scales)))
    export(dgprobe.folder / name, lambda scheduler: Scales(scheduler, list(deviations**2)))
    return deviations


def dimension_at(dgprobe, x, model="model"):
    np.save(dgprobe.folder / "x.npy", x[None])
    run = dgprobe.probe("x.npy", model=model, recipe=None, quantities="lid")
    return lid_of(run, "x.npy"), " ".join(run.stderr.split())


def holds(row, truth):
    return {
        "ok": row.value == truth or row.near(truth),
        "lower_bound": row.value <= truth or row.near(truth),
        "upper_bound": row.value >= truth,
        "unresolved": True,
    }[row.status]


@pytest.mark.parametrize(
    ("scales", "bound", "words"),
    [
        ([1, 0.3, 0.1, 0.03], 4, "in others too, by 0.03 or less"),
        ([1, 1, 1e-3], 2, "in others too, by 0.001 or less"),
        ([1e-3] * 8, 0, "smaller than the finest noise"),
    ],
)
def test_a_direction_that_is_too_thin_to_count_gives_a_lower_bound(scales, bound, words, dgprobe):
    lid, said = dimension_at(dgprobe, 0.5 * flat(dgprobe, scales, 12))
    assert (lid.value, lid.status) == (bound, "lower_bound")
    assert f"Dimension: at least {bound}." in said
    assert words in said


def test_over_a_sweep_of_scales_no_dimension_is_ok_and_wrong(dgprobe):
    rng, nodes, truths = np.random.default_rng(11), [], []
    for i in range(60):
        ambient = int(rng.choice([6, 40, 400]))
        d = int(rng.integers(1, min(ambient, 30) + 1))
        low, high = np.sort(rng.uniform(-3, 3, 2))
        scales = 10 ** (rng.uniform(low, high, d) if i % 3 else np.full(d, rng.uniform(-3, 3)))
        deviations = flat(dgprobe, scales, ambient, f"m{i}")
        np.save(dgprobe.folder / f"x{i}.npy", [deviations * rng.normal(size=ambient)])
        truths.append((d, ambient, scales.min()))
        nodes += [
            f"  m{i}: {{stage: load_model, with: {{source: m{i}, shape: [{ambient}]}}}}",
            f"  x{i}: {{stage: load_points, in: {{model: m{i}}}, with: {{files: x{i}.npy}}}}",
            f"  l{i}: {{stage: lid, in: {{model: m{i}, points: x{i}}}, with: {{directions: 0}}}}",
        ]
    rows = ", ".join(f"l{i}" for i in range(len(truths)))
    report = f"  r: {{stage: report, in: {{rows: [{rows}]}}, with: {{page: false}}, publish: top}}"
    run = dgprobe.experiment("\n".join(["nodes:", *nodes, report]))
    for i, (d, ambient, thinnest) in enumerate(truths):
        lid = lid_of(run, f"x{i}.npy")
        assert holds(lid, d), (i, lid, d, thinnest)
        # Caution is not bought by never answering.
        assert lid.status == "ok" or thinnest < 0.1 or d == ambient, (i, lid, d, thinnest)


class Circle(torch.nn.Module):
    """The ideal denoiser of a small circle, by 720 points on it."""

    def __init__(self, scheduler):
        super().__init__()
        angles = torch.arange(720).double() * math.pi / 360
        self.register_buffer("points", 0.1 * torch.stack([angles.cos(), angles.sin()], 1))
        self.register_buffer("alpha_bar", torch.cumprod(1 - scheduler.betas.double(), 0))

    def forward(self, x, t):
        a, variance = self.alpha_bar[t, None].sqrt(), 1 - self.alpha_bar[t, None]
        weights = torch.softmax(a * x.double() @ self.points.T / variance, 1)
        return ((x - a * weights @ self.points) / variance.sqrt()).float()


def test_curvature_is_not_taken_for_a_thin_direction(dgprobe):
    export(dgprobe.folder / "model", Circle)
    lid, _ = dimension_at(dgprobe, np.array([0.1, 0]))
    assert (lid.value, lid.status) == (1, "ok")


class Bounded(Scales):
    """Like a trained network, it stops pulling once a point is far from its data."""

    def forward(self, x, t):
        alpha_bar = self.alpha_bar[t, None]
        return 3 * torch.tanh(
            x * (1 - alpha_bar).sqrt() / (alpha_bar * 0.1 + 1 - alpha_bar)
        ).float() + 4 * torch.sign(x)


def test_a_point_off_the_data_is_not_given_every_dimension(dgprobe):
    export(dgprobe.folder / "model", lambda scheduler: Bounded(scheduler, [1.0]))
    lid, said = dimension_at(dgprobe, np.linspace(8, 16, 64))
    assert lid.status == "unresolved"
    assert "lies off the data" in said


def test_every_dimension_is_only_an_upper_bound(dgprobe):
    lid, said = dimension_at(dgprobe, flat(dgprobe, [1] * 12, 12))
    assert (lid.value, lid.status) == (12, "upper_bound")
    assert "Dimension: at most 12." in said


@pytest.mark.long
def test_the_error_bar_of_a_count_covers_the_choice_of_the_noised_point(dgprobe):
    run = dgprobe.experiment(f"""
include: [probe/files.yaml]
params: {{model: '{MODEL}', input: '{IMAGES / "sneaker.png"}', at: noised}}
nodes:
  count:
    stage: lid_count
    in: {{model: model, points: x0}}
    with: {{t: 30}}
    grid: {{seed: {list(range(40))}}}
  report: {{stage: report, in: {{rows: count}}, with: {{page: false}}, publish: top}}
""")
    with open(run.out / "report.csv") as file:
        rows = list(map(Row, csv.DictReader(file)))
    values = [row.value for row in rows]
    assert sum(row.near(np.mean(values), 1.96) for row in rows) >= 36
    assert 0.7 < np.std(values) / np.mean([row.stderr for row in rows]) < 1.2


class Pair(Scales):
    """The ideal denoiser of two points, at ±1."""

    def forward(self, x, t):
        a, variance = self.alpha_bar[t, None].sqrt(), 1 - self.alpha_bar[t, None]
        return ((x - a * torch.tanh(a * x / variance)) / variance.sqrt()).float()


def test_a_count_that_is_clear_at_one_noised_point_is_not_taken_for_all(dgprobe):
    export(dgprobe.folder / "model", lambda scheduler: Pair(scheduler, [1.0]))
    np.save(dgprobe.folder / "x.npy", np.ones((1, 1)))
    run = dgprobe.experiment(f"""
nodes:
  model: {{stage: load_model, with: {{source: model, shape: [1]}}}}
  x0: {{stage: load_points, in: {{model: model}}, with: {{files: x.npy}}}}
  count:
    stage: lid_count
    in: {{model: model, points: x0}}
    with: {{t: 250, at: noised}}
    grid: {{seed: {list(range(40))}}}
  report: {{stage: report, in: {{rows: count}}, with: {{page: false}}, publish: top}}
""")
    with open(run.out / "report.csv") as file:
        rows = list(map(Row, csv.DictReader(file)))
    assert sum(row.near(np.mean([row.value for row in rows]), 1.96) for row in rows) >= 34


def test_samples_that_are_not_images_are_not_clipped(dgprobe):
    flat(dgprobe, [2, 2, 2], 8)
    DDPMScheduler().save_pretrained(dgprobe.folder / "model")
    options = {"samples": 40, "model.shape": [8]}
    run = dgprobe.probe(model="model", recipe=None, quantities="lid", **options)
    for i in range(40):
        lid = lid_of(run, f"sample[{i}]")
        assert (lid.value, lid.status) == (3, "ok")
    noised = np.array([run.array(f"points/sample[{i}]/lid/t=0/x") for i in range(40)])
    assert noised[:, :3].std() == pytest.approx(2, rel=0.25)


TOPOLOGY = """
nodes:
  clouds: {stage: shapes, with: {clouds: 1}}
  untrained: {stage: train_luo_hu, in: {clouds: clouds}, with: {epochs: 0, batch: 2}}
  x0: {stage: load_points, in: {model: untrained}, with: {files: x.xyz}}
  persistence: {stage: persistence, in: {model: untrained, points: x0}, with: {t: 4}}
  report: {stage: report, in: {rows: persistence}, with: {page: false}, publish: top}
"""


def ring(count):
    angles = 2 * np.pi * np.arange(count) / count
    return np.stack([np.cos(angles), np.sin(angles), 0 * angles], 1)


@pytest.mark.parametrize(
    "cloud",
    [
        np.tile(ring(30), (8, 1)),
        np.repeat(ring(40), 5, 0) + np.random.default_rng(0).normal(0, 1e-4, (200, 3)),
        np.vstack([ring(60), [1000, 0, 0]]),
        np.vstack([ring(100), [0, 0, 0], [5, 5, 5], [5.1, 5, 5]]),
    ],
    ids=["repeated", "nearly repeated", "an outlier", "strays inside and in a pair"],
)
def test_repeated_and_stray_points_leave_a_ring_a_ring(cloud, dgprobe):
    np.savetxt(dgprobe.folder / "x.xyz", cloud)
    rows = dgprobe.experiment(TOPOLOGY).rows()
    assert [rows["x.xyz", f"betti_{k}", 4].value for k in range(3)] == [1, 1, 0]

    papers = dgprobe.experiment(
        TOPOLOGY, **{"persistence.band": "bottleneck", "persistence.resamples": 8}
    )
    for k, truth in enumerate([1, 1, 0]):
        assert holds(papers.rows()["x.xyz", f"betti_{k}", 4], truth)


def test_the_points_of_a_dense_curve_are_not_one_chain_of_repeats(dgprobe):
    np.savetxt(dgprobe.folder / "x.xyz", np.vstack([ring(512), ring(512) + 6]))
    rows = dgprobe.experiment(TOPOLOGY, **{"persistence.top": 1}).rows()
    assert [rows["x.xyz", f"betti_{k}", 4].value for k in range(2)] == [2, 2]


def test_a_long_persistence_shows_its_progress_and_the_limit_is_stated(dgprobe):
    points = np.random.default_rng(0).normal(size=(1025, 3))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    np.savetxt(dgprobe.folder / "x.xyz", points)
    assert "takes up to 1024 points" in dgprobe.experiment(TOPOLOGY, status=2).stderr

    # The run is ended as soon as its bar has moved within the task.
    np.savetxt(dgprobe.folder / "x.xyz", points[:700])
    dgprobe("run", "experiment.yaml", "--only", "x0")
    with start(dgprobe.folder, "run", "experiment.yaml") as driver:
        try:
            assert any(re.search(r"about .* left .*persistence", line) for line in driver.stderr)
        finally:
            driver.kill()


def test_an_ablation_has_a_curve_for_each_other_setting_and_the_spread_over_seeds(dgprobe):
    run = dgprobe.experiment("""
nodes:
  data: {stage: manifold, grid: &specs {spec: [gaussian 2 in 50, gaussian 30 in 50]}}
  model: {stage: exact_model, in: {manifold: data}, grid: *specs}
  x0: {stage: manifold_points, in: {manifold: data}, grid: *specs}
  yeats:
    stage: yeats
    in: {model: model, points: x0}
    grid:
      spec: [gaussian 2 in 50, gaussian 30 in 50]
      t: [4, 30]
      samples: [8, 64]
      seed: [0, 1, 2]
  report: {stage: report, in: {rows: yeats}, with: {page: false}, publish: top}
  ablation:
    stage: ablation
    in: {rows: yeats}
    with: {axis: samples, quantities: [lid_yeats]}
    publish: top
""")
    with open(run.out / "report.csv") as every, open(run.out / "ablation.csv") as medians:
        rows, table = list(csv.DictReader(every)), list(csv.DictReader(medians))
    assert len(table) == 8
    for line in table:
        own = [r for r in rows if all(r[k] == line[k] for k in ["spec", "t", "samples"])]
        found = [float(line[k]) for k in ["lowest", "median", "highest"]]
        assert found == sorted(float(row["value"]) for row in own)
    assert "spec=gaussian 30 in 50,t=4" in (run.out / "ablation.svg").read_text()
