"""The shapes, Luo and Hu's model and the stages on clouds."""

import math

import h5py
import numpy as np
import pytest
import torch
from scipy import stats
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist

from tests.reference.luo_hu import LuoHu

OWN_CLOUDS = """
include: [table2.yaml]
params: {epochs: 60, train_clouds: 16, points: 32, kappa_grid: [2, 50], flow_steps: 5}
nodes:
  model: {stage: train_luo_hu, in: {clouds: train_clouds}, with: {epochs: $epochs}, publish: true}
  x0: {stage: load_points, in: {model: model}, with: {files: clouds}}
  table2:
"""

ANGLES = np.arange(24) * np.pi / 12
CLOUDS = {
    "two.npy": np.array([[0, 0, 0], [0.3, 0.4, 0]]),
    "ring.npy": np.stack([np.cos(ANGLES), np.sin(ANGLES), 0 * ANGLES], 1),
    "blob.npy": np.random.default_rng(0).normal(size=(20, 3)) / 2,
}


@pytest.fixture(scope="module")
def run(shared_dgprobe):
    (shared_dgprobe.folder / "clouds").mkdir()
    for name, cloud in CLOUDS.items():
        np.save(shared_dgprobe.folder / "clouds" / name, cloud)
    return shared_dgprobe.experiment(OWN_CLOUDS)


def raw(run, path):
    return run.array(f"points/{path}", "report/report.h5")


def test_training_beats_the_best_linear_denoiser_on_fresh_clouds(run):
    assert len(run.array("raw/loss", "model/model.h5")) == 60 * 5
    model = LuoHu(run.out / "model" / "model.h5")
    torch.manual_seed(0)
    t, losses, baselines = 30, [], []
    for _ in range(20):
        cloud = torch.nn.functional.normalize(torch.randn(32, 3, dtype=torch.double)) / 2
        cloud[:, 0] += torch.randn(32).sign()  # two spheres
        noise = torch.randn_like(cloud)
        x = model.a[t] * cloud + model.sigma[t] * noise
        variance = model.a[t] ** 2 * torch.tensor([13 / 12, 1 / 12, 1 / 12]) + model.sigma[t] ** 2
        losses.append((model.noise(x, t, model.encode(cloud)) - noise).square().mean())
        baselines.append((model.sigma[t] * x / variance - noise).square().mean())
    assert sum(losses) < sum(baselines)


@pytest.mark.parametrize("name", CLOUDS)
def test_block_jacobians_are_exact(run, name):
    rows = run.rows("report/report.csv")
    model = LuoHu(run.out / "model" / "model.h5")
    cloud = torch.from_numpy(CLOUDS[name])
    z = model.encode(cloud)

    def dense(x, t):
        jacobian = torch.autograd.functional.jacobian(lambda y: model.noise(y, t, z), x)
        return jacobian.reshape(x.numel(), x.numel())

    clean = model.a[4] * cloud
    values = torch.linalg.svdvals(dense(clean, 4))
    weight = model.sigma[4] - model.a[4] / model.a[3] * model.sigma[3]
    assert rows[name, "rho", 4].value == pytest.approx(float(weight * values[0]), rel=1e-4)
    assert rows[name, "rho", 4].status == "ok"
    noise = model.noise(clean, 4, z)
    flipd = cloud.numel() - model.sigma[4] * dense(clean, 4).trace() + noise.square().sum()
    assert rows[name, "lid_flipd", 4].value == pytest.approx(float(flipd), rel=1e-4)
    assert raw(run, f"{name}/flipd/t=4/block_flipd").sum() == pytest.approx(float(flipd), rel=1e-4)
    tweedie = (clean - model.sigma[4] * noise) / model.a[4]
    np.testing.assert_allclose(raw(run, f"{name}/persistence/t=4/tweedie_x"), tweedie, atol=1e-5)

    noised = torch.from_numpy(raw(run, f"{name}/spectrum/at=noised,t=50/x")).double()
    kappa = float(torch.linalg.cond(dense(noised, 50)))
    assert rows[name, "kappa", 50].value == pytest.approx(kappa, rel=1e-3)
    assert run.passes("spectrum[t=4]") == {"forward": 3, "tangent": 9, "adjoint": 0}


def test_known_diagrams(run):
    rows = run.rows("report/report.csv")
    np.testing.assert_allclose(
        raw(run, "two.npy/persistence/t=4/diagram_0"), [[0, 0.5], [0, np.inf]]
    )
    assert raw(run, "two.npy/persistence/t=4/diagram_1").shape == (0, 2)
    # Half the resamples lose a point, which moves its bar 0.25 to the diagonal.
    assert rows["two.npy", "band", 4].value == pytest.approx(0.5)
    assert [rows["two.npy", f"betti_{k}", 4].value for k in range(3)] == [1, 0, 0]

    loop = [[2 * math.sin(math.pi / 24), math.sqrt(3)]]
    np.testing.assert_allclose(raw(run, "ring.npy/persistence/t=4/diagram_1"), loop, rtol=1e-6)

    edges = minimum_spanning_tree(cdist(CLOUDS["blob.npy"], CLOUDS["blob.npy"])).data
    deaths = raw(run, "blob.npy/persistence/t=4/diagram_0")[:, 1]
    np.testing.assert_allclose(np.sort(deaths)[:-1], np.sort(edges), rtol=1e-6)


def test_chamfer(run):
    rows = run.rows("report/report.csv")
    apart = cdist(CLOUDS["blob.npy"], raw(run, "blob.npy/chamfer/decoded"))
    for quantity, distances in [("chamfer", apart), ("chamfer_squared", apart**2)]:
        truth = distances.min(0).mean() + distances.min(1).mean()
        assert rows["blob.npy", quantity, None].value == pytest.approx(truth, rel=1e-5)


def test_shapes_lie_on_their_manifolds_with_the_right_density(dgprobe):
    out = dgprobe.experiment(
        "nodes: {clouds: {stage: shapes, with: {clouds: 1, points: 5000}, publish: true}}"
    ).out

    def cloud(name):
        with h5py.File(out / "clouds" / f"{name}[0].h5") as file:
            return file["x"][()].astype(float).T

    def assert_uniform(values):
        assert stats.kstest(values, "uniform").pvalue > 1e-3

    x, y, z = cloud("sphere")
    np.testing.assert_allclose(x**2 + y**2 + z**2, 1, rtol=1e-5)
    assert_uniform((x + 1) / 2)  # Archimedes

    x, y, z = cloud("two_spheres")
    np.testing.assert_allclose((abs(x) - 1) ** 2 + y**2 + z**2, 0.25, rtol=1e-5)
    assert_uniform((x - np.sign(x) / 2 + 1) / 2)

    x, y, z = cloud("torus")
    np.testing.assert_allclose(np.hypot(np.hypot(x, y) - 1, z), 0.4, rtol=1e-5)
    v = np.arctan2(z, np.hypot(x, y) - 1) % (2 * np.pi)
    assert_uniform((v + 0.4 * np.sin(v)) / (2 * np.pi))

    x, y, z = 10 * cloud("swiss_roll")
    u = np.hypot(x, z)
    np.testing.assert_allclose([x, z], u * [np.cos(u), np.sin(u)], atol=1e-4)
    arc = [w * np.hypot(1, w) + np.arcsinh(w) for w in (u, 1.5 * np.pi, 4.5 * np.pi)]
    assert_uniform((arc[0] - arc[1]) / (arc[2] - arc[1]))
    assert_uniform(y / 21 + 0.5)

    u = np.linspace(0, 2 * np.pi, 4000)
    knot = np.stack([np.sin(u) + 2 * np.sin(2 * u), np.cos(u) - 2 * np.cos(2 * u), -np.sin(3 * u)])
    apart = cdist(cloud("trefoil").T, knot.T / 3)
    assert apart.min(1).max() < 2e-3
    assert_uniform(apart.argmin(1) / len(u))
