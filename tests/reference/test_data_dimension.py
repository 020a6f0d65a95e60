"""Data that comes with no model, against its known geometry and the same network in PyTorch."""

import csv
import json
import signal
import subprocess
import time

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image

from tests.conftest import BUILD
from tests.reference import closed_form
from tests.reference.row_network import RowNetwork

QUICK = {"steps": 600, "rows": 24}


def sheet(count, seed=0):
    """A curved sheet in six columns, and its two tangents at each row."""
    random = np.random.default_rng(seed)
    waves = random.normal(size=(2, 4))
    z = random.uniform(-1, 1, (count, 2))
    slopes = np.cos(z @ waves)[:, None] * waves
    return np.c_[z, np.sin(z @ waves)], np.concatenate(
        [np.tile(np.eye(2), (count, 1, 1)), slopes], 2
    )


def probe(dgprobe, data, *more, **params):
    name = "x.csv" if isinstance(data, pd.DataFrame) else "x.npy"
    data.to_csv(dgprobe.folder / name) if name == "x.csv" else np.save(dgprobe.folder / name, data)
    return dgprobe("probe", "--input", name, *more, **QUICK | params)


def lids(run):
    return {key[0]: row for key, row in run.rows().items() if key[1] == "lid"}


def settled(run):
    return [row.value for row in lids(run).values() if row.status == "ok"]


def place_of(point):
    return int(point.partition("[")[2][:-1])


def test_a_sheet_has_two_directions_in_the_users_own_units(shared_dgprobe):
    rows, tangents = sheet(1500)
    units = np.array([1, 1e3, 1e-3, 7, 1, 50])
    run = probe(shared_dgprobe, rows * units + [0, 1e9, 5, 0, -3, 0])
    assert len(settled(run)) >= 20
    assert {row.value for row in lids(run).values()} == {2}
    for point in lids(run):
        ours = run.array(f"points/{point}/data_lid/tangent_basis") / units
        spans = [np.linalg.qr(basis.T).Q for basis in (ours, tangents[place_of(point)])]
        assert np.linalg.svd(spans[0].T @ spans[1]).S.min() > 0.97
    with open(run.out / "dimensions.csv") as file:
        assert [(row["dimension"], row["share"]) for row in csv.DictReader(file)] == [("2", "1")]
    assert "A sample of 24 was probed," in (run.out / "report.html").read_text()


def test_units_order_repeats_labels_and_outliers_change_no_answer(shared_dgprobe):
    rows, _ = sheet(1500)
    table = pd.DataFrame(rows * [3, 1e-4, -2, 1, 1e6, 1] + 10, columns=list("abcdef"))
    table["<b>still</b>"], table["again"] = 0.1, 1.8 * table.a + 32
    table["kind"] = np.where(rows[:, 0] > 0, "=east", "west")
    table.loc[:4, "d"] = -9999
    table = pd.concat([table, table[:700]]).sample(frac=1, random_state=0)
    run = probe(shared_dgprobe, table)
    assert len(settled(run)) >= 20
    assert set(settled(run)) == {2}
    page = (run.out / "report.html").read_text()
    assert "2 constant or repeated columns (&lt;b&gt;still&lt;/b&gt;, " in page
    assert "700 repeated rows; 5 outlying rows" in page
    assert pd.read_csv(run.out / "groups.csv").group.tolist() == ["'=east", "west"]


@pytest.mark.parametrize("kind", ["noise", "cube", "thirty rows", "thirty wide rows"])
def test_no_confident_answer_without_the_evidence(kind, dgprobe):
    random = np.random.default_rng(1)
    data = {
        "noise": random.normal(size=(1000, 14)),
        "cube": random.uniform(size=(1000, 5)),
        "thirty rows": sheet(30)[0],
        "thirty wide rows": random.normal(size=(30, 50)),
    }[kind]
    run = probe(dgprobe, data, steps=300)
    assert settled(run) == []
    if len(data) > 30:
        assert {(row.value, row.status) for row in lids(run).values()} == {
            (data.shape[1], "upper_bound")
        }


def test_sample_numbers_are_left_out_and_a_gap_in_a_table_is_named(dgprobe):
    table = pd.DataFrame(sheet(200)[0], columns=list("abcdef"))
    table.insert(0, "sample", np.random.default_rng(0).permutation(600)[:200])
    page = (probe(dgprobe, table, steps=1, rows=1).out / "report.html").read_text()
    assert "200 rows of 6 columns (a, b, c, d, e, f)" in page
    table.loc[5, "c"] = np.nan
    assert 'line 7, which is not a number (column "c")' in probe(dgprobe, table, status=2).stderr


def test_a_coil_that_the_network_takes_for_a_tube_is_a_bound_of_one(dgprobe):
    t = np.random.default_rng(0).uniform(0, 2 * np.pi, 10_000)
    radius = 2 + 0.6 * np.cos(30 * t)
    coil = np.c_[radius * np.cos(t), radius * np.sin(t), 0.6 * np.sin(30 * t)]
    assert {(row.value, row.status) for row in lids(probe(dgprobe, coil)).values()} == {
        (1, "upper_bound")
    }


def test_a_trained_folder_is_a_model(shared_dgprobe):
    dgprobe = shared_dgprobe
    table = pd.DataFrame(sheet(1500)[0], columns=list("abcdef"))
    direct = probe(dgprobe, table)
    trained = dgprobe("train", "--input", "x.csv", steps=QUICK["steps"])
    assert trained.nodes("ran") == {"folder"}
    losses = json.loads((trained.out / "row_model.json").read_text())["losses"]
    assert losses[4]["held_out"] == pytest.approx(2, abs=0.5)

    table[list("fedcba")].to_csv(dgprobe.folder / "x.csv", index=False)
    again = dgprobe.probe("x.csv", model=trained.out, recipe=None, rows=QUICK["rows"])
    assert (again.out / "report.csv").read_bytes() == (direct.out / "report.csv").read_bytes()

    table[:1].to_csv(dgprobe.folder / "one.csv", index=False)
    run = dgprobe.experiment(f"""
        nodes:
          model: {{stage: load_model, with: {{source: {trained.out}}}}}
          x0: {{stage: load_points, in: {{model: model}}, with: {{files: one.csv}}}}
          j: {{stage: spectrum, in: {{model: model, points: x0}}, with: {{t: 30, at: clean}}}}
          report: {{stage: report, in: {{rows: j}}, with: {{page: false}}, publish: top}}
        """)
    network, a = RowNetwork(trained.out), closed_form.a(30)
    scales = network.scales(torch.tensor([[closed_form.sigma(30) / a]]).float())
    x0 = network.encode(torch.tensor(table[:1].values))[0]
    jacobian = torch.func.jacrev(lambda x: network(x[None] / a, scales)[0])(a * x0)
    assert run.rows()["one.csv", "sigma_max", 30].value == pytest.approx(
        torch.linalg.matrix_norm(jacobian, 2).item(), rel=1e-3
    )

    table.rename(columns={"c": "z"}).to_csv(dgprobe.folder / "other.csv", index=False)
    refused = dgprobe.probe("other.csv", model=trained.out, recipe=None, status=2)
    assert 'lacks the column "c"' in refused.stderr


def test_a_folder_of_images_with_other_quantities(dgprobe):
    (dgprobe.folder / "spots").mkdir()
    y, x = np.mgrid[:12, :16]
    for i, centre in enumerate(np.linspace(3, 12, 150)):
        spot = 255 * np.exp(-((x - centre) ** 2 + (y - 6) ** 2) / 18)
        Image.fromarray(spot.round().astype(np.uint8)).save(dgprobe.folder / f"spots/{i}.png")
    (dgprobe.folder / "spots/labels.csv").write_text("file,label\n0.png,1\n")
    (dgprobe.folder / "spots/broken.png").write_text("no image")
    run = dgprobe("probe", "--input", "spots", "--quantities", "lid,lid_trace", status=1, **QUICK)
    assert np.median([row.value for row in lids(run).values()]) == 1
    assert {key[1] for key in run.rows()} == {"lid", "lid_count", "lid_trace", "input"}
    point = next(iter(lids(run)))
    assert run.array(f"points/{point}/data_lid/tangent_basis").shape[1:] == (1, 12, 16)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (np.ones((50, 3)), "1 distinct row"),
        (np.arange(50.0), "give rows as [N, D]"),
        (np.r_[np.eye(20), np.full((1, 20), np.nan)], "first in row [20]"),
    ],
)
def test_bad_data_is_refused_before_training(data, cause, dgprobe):
    assert cause in probe(dgprobe, data, status=2).stderr


@pytest.mark.long
def test_killed_training_resumes_to_the_same_weights(dgprobe):
    np.save(dgprobe.folder / "x.npy", sheet(500)[0])
    command = [BUILD / "bin/dgprobe", "train", "--input", "x.npy", "--set", "steps=8000"]
    process = subprocess.Popen(command, cwd=dgprobe.folder)
    while not any((dgprobe.folder / ".dgprobe").rglob("checkpoints/*")):
        assert process.poll() is None
        time.sleep(0.2)
    process.send_signal(signal.SIGINT)
    process.wait()
    resumed = dgprobe("train", "--input", "x.npy", steps=8000)
    whole = dgprobe("train", "--input", "x.npy", "--store", "other", "-j", "1", steps=8000)
    assert resumed.passes("model")["forward"] < whole.passes("model")["forward"]
    for name in ["row_model.safetensors", "check/row_model.safetensors"]:
        assert (resumed.out / name).read_bytes() == (whole.out / name).read_bytes()
