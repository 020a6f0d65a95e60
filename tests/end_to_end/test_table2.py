"""Table 2 on a small model: its files, its repeatability, and what each change reruns."""

import csv
import shutil
import statistics
import subprocess

import pytest
import yaml

from tests.conftest import BUILD, ROOT, Dgprobe

SMALL = {
    "epochs": 2,
    "train_clouds": 8,
    "test_clouds": 2,
    "points": 24,
    "kappa_grid": [2, 30],
    "lid_grid": [4],
    "basin_grid": [4],
    "plateau_grid": [2],
    "flow_steps": 5,
    "resamples": 3,
}
FILES = ["table2.csv", "table2.md", "table2.tex", "table2_details.csv", "report/report.h5"]


def table2(dgprobe, *arguments, **changes):
    return dgprobe("run", ROOT / "experiments" / "table2.yaml", *arguments, **(SMALL | changes))


@pytest.fixture(scope="module")
def cold(shared_dgprobe):
    return table2(shared_dgprobe, "-j", 2)


def test_the_table_has_the_papers_columns_and_each_classs_median(cold):
    published = yaml.safe_load((ROOT / "data" / "published.yaml").read_text())["table2"]
    with open(cold.out / "table2.csv") as file:
        table = list(csv.DictReader(file))
    assert list(table[0]) == list(published)
    for column in ["class", "true_dim", "betti_sum"]:
        assert [row[column] for row in table] == [str(value) for value in published[column]]

    rows = cold.rows("report/report.csv")
    timesteps = {"rho": 4, "alpha_hat": 4, "lid_flipd": 4, "basins": 4, "plateau": 2}
    for row in table:
        for column in list(published)[3:]:
            clouds = [rows[f"{row['class']}[{i}]", column, timesteps.get(column)] for i in (0, 1)]
            median = statistics.median(cloud.value for cloud in clouds)
            assert float(row[column]) == pytest.approx(
                median / (24 if column == "lid_flipd" else 1)
            )
    assert r"swiss\_roll & 2 & 1 & " in (cold.out / "table2.tex").read_text()
    assert "| swiss_roll | 2 | 1 | " in (cold.out / "table2.md").read_text()
    assert "(9320)" in cold.stderr


def test_cold_runs_give_the_same_bytes_on_any_number_of_cores(cold, dgprobe):
    again = table2(dgprobe, "-j", 1)
    for name in FILES:
        assert (again.out / name).read_bytes() == (cold.out / name).read_bytes()


def test_a_repeat_runs_nothing(cold, shared_dgprobe):
    repeat = table2(shared_dgprobe)
    assert repeat.summary["ran"] == 0
    assert repeat.nodes("cached") == cold.nodes("ran")
    assert repeat.passes("model") == {"forward": 0, "tangent": 0, "adjoint": 0}


def test_a_new_grid_value_runs_its_own_nodes_and_those_that_gather_them(cold, shared_dgprobe):
    new = {"kappa_spectrum[at=noised,t=50]", "kappa[t=50]"}
    dry = table2(shared_dgprobe, "--dry-run", kappa_grid=[2, 30, 50])
    ran = table2(shared_dgprobe, kappa_grid=[2, 30, 50]).nodes("ran")
    assert ran == new | {"kappa_max", "cheeger", "report", "table2"}
    assert dry.nodes("would_run") | dry.nodes("may_run") == ran


def test_a_timestep_outside_the_schedule_is_refused_before_the_training(dgprobe):
    text = "include: [table2.yaml]\nparams:\n  kappa_grid: [2, 800]\n"
    message = dgprobe.experiment(text, status=2).stderr
    assert "experiment.yaml:3: " in message
    assert "t = 800" in message
    assert "the nearest valid value is 99" in message
    assert not (dgprobe.folder / ".dgprobe").exists()


def built_after_editing(source, folder):
    """dgprobe with the manifest that the build makes once a comment is added to `source`.

    A comment leaves the programs as they are, so nothing has to be compiled again.
    """
    for part in ["pipeline", "stages"]:
        shutil.copytree(ROOT / part, folder / part)
    with open(folder / source, "a") as file:
        file.write("// edited\n")
    libexec = folder / "libexec" / "dgprobe"
    libexec.mkdir(parents=True)
    worker = libexec / "dgprobe-worker"
    worker.symlink_to(BUILD / "libexec" / "dgprobe" / worker.name)
    subprocess.run([worker, "--manifest", folder, libexec / "stages.json"], check=True)
    (folder / "share").symlink_to(BUILD / "share")
    (folder / "bin").mkdir()
    return shutil.copy(BUILD / "bin" / "dgprobe", folder / "bin")


@pytest.mark.parametrize(
    ("source", "rerun"),
    [
        ("stages/probe/flipd.cpp", {"flipd"}),
        ("stages/probe/kappa.cpp", {"kappa"}),
        ("stages/lib/numerics/rank.cpp", {"stanczuk", "local_pca"}),
        ("stages/lib/numerics/gradient_flow.cpp", {"basins", "lojasiewicz"}),
        ("stages/lib/numerics/diagram.cpp", {"persistence"}),
        ("stages/lib/models/training.cpp", {"model"}),
        ("pipeline/run/scheduler.cpp", set()),
    ],
)
def test_an_edit_reruns_the_stages_that_use_the_file(source, rerun, cold, shared_dgprobe, tmp_path):
    edited = Dgprobe(tmp_path, built_after_editing(source, tmp_path))
    ran = table2(edited, "--store", shared_dgprobe.folder / ".dgprobe").nodes("ran")
    assert ran == {name for name in cold.nodes("ran") if name.split("[")[0] in rerun}
