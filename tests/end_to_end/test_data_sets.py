"""Many points: their cost in the store, their groups, and what is said of them."""

import csv

import numpy as np
import pytest
from scipy.stats import mannwhitneyu

from tests.end_to_end.browser import Page
from tests.end_to_end.processes import finish, start
from tests.reference.test_statuses import flat

pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit")


@pytest.fixture
def draw(dgprobe):
    """Points of a Gaussian, whose denoiser is `model`."""
    deviations = flat(dgprobe, [1, 1, 0.2, 0.02], 6)
    random = np.random.default_rng(0)
    return lambda count: deviations * random.normal(size=(count, 6))


def probe(dgprobe, *inputs, quantities="lid_trace,surprise", **options):
    return dgprobe.probe(*inputs, model="model", recipe=None, quantities=quantities, **options)


def table(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def test_thousands_of_points_take_few_files_and_each_is_computed_once(dgprobe, draw):
    points = draw(3010)
    np.save(dgprobe.folder / "x.npy", points[:3])
    few = probe(dgprobe, "x.npy").rows()
    np.save(dgprobe.folder / "x.npy", points[:3000])
    run = probe(dgprobe, "x.npy")
    assert run.passes("curve")["forward"] == 2997 * 64
    assert sum(path.is_file() for path in (dgprobe.folder / ".dgprobe").rglob("*")) < 100
    assert not probe(dgprobe, "x.npy").nodes("ran")

    np.save(
        dgprobe.folder / "x.npy",
        np.insert(points[:3000], np.arange(5, 3000, 300), points[3000:], 0),
    )
    grown = probe(dgprobe, "x.npy")
    assert grown.passes("curve")["forward"] == 10 * 64
    rows = grown.rows()
    assert all(rows[key].value == row.value for key, row in few.items())
    assert len(rows) == len(grown.array("measurements/point")) == 3010 * 17
    assert "lid_trace" in finish(start(dgprobe.folder, "show", "curve"))
    assert "0 had a fault" in finish(start(dgprobe.folder, "verify"))


def test_subfolders_are_compared_and_moving_a_file_computes_nothing(dgprobe, draw):
    for group, scale in [("near", 1), ("<b>far", 2)]:
        (dgprobe.folder / "set" / group).mkdir(parents=True)
        for i, point in enumerate(scale * draw(30)):
            np.save(dgprobe.folder / "set" / group / f"{i}.npy", point[None])
    run = probe(dgprobe, "set")
    assert "Over 60 points, lid_trace at σ = 0.01 has the median 3.8" in run.stderr
    scores = {key[0]: row.value for key, row in run.rows().items() if key[1:] == ("surprise", None)}
    far, near = ([v for name, v in scores.items() if group in name] for group in ["far", "near"])
    groups = {
        row["group"]: row for row in table(run.out / "groups.csv") if row["score"] == "surprise"
    }
    assert float(groups["<b>far"]["auroc"]) == pytest.approx(
        mannwhitneyu(far, near).statistic / 900
    )
    assert float(groups["near"]["median"]) == pytest.approx(np.median(near))
    with Page(run.out / "report.html") as page:
        page.assert_sound()
        assert page.evaluate("document.querySelector('h1').textContent").endswith("of model")
        assert (
            page.evaluate("document.querySelector('h1 + figure img').alt") == "Across the points."
        )
        assert "<b>far" in page.evaluate("document.body.textContent")

    (dgprobe.folder / "set/near/0.npy").rename(dgprobe.folder / "set/<b>far/moved.npy")
    (dgprobe.folder / "set/near/bad.npy").write_text("not an array")
    moved = probe(dgprobe, "set/near", "set/<b>far", status=1)
    assert "curve" in moved.nodes("cached")
    assert {(row["group"], row["points"]) for row in table(moved.out / "groups.csv")} == {
        ("near", "29"),
        ("<b>far", "31"),
    }


def test_publishing_the_points_later_computes_no_curve_again(dgprobe, draw):
    points = draw(40)
    np.save(dgprobe.folder / "x.npy", points)
    text = """
nodes:
  model: {stage: load_model, with: {source: model, shape: [6]}}
  x0: {stage: load_points, in: {model: model}, with: {files: x.npy}, publish: false}
  curve: {stage: curve, in: {model: model, points: x0}}
"""
    dgprobe.experiment(text)
    run = dgprobe.experiment(text.replace("false", "true"))
    assert not run.nodes("ran")
    np.testing.assert_allclose(run.array("x", "x0/x.npy[39].h5"), points[39], rtol=1e-6)


def test_a_dry_run_counts_the_passes_and_writes_nothing(dgprobe, draw):
    np.save(dgprobe.folder / "x.npy", draw(100))
    dry = dgprobe(
        "probe", "--model", "model", "--input", "x.npy", "--quantities", "surprise", "--dry-run"
    )
    assert dry.summary["estimate"]["passes"] == 6400
    assert "about 6,400 passes and " in dry.stderr
    assert not (dgprobe.folder / ".dgprobe").exists()


def test_a_setting_that_the_default_does_not_read_is_pointed_out(dgprobe, draw):
    np.save(dgprobe.folder / "x.npy", draw(1))
    run = probe(dgprobe, "x.npy", quantities=None, kappa_grid=[2], lid_grid=[30], seed=1)
    assert [line for line in run.stderr.splitlines() if "no effect" in line] == [
        "dgprobe: kappa_grid has no effect on the default quantities; see --quantities"
    ]
    assert ("x.npy", "lid_trace", 30) in run.rows()
