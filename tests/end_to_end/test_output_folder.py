"""What becomes of the user's files and of earlier results, in --out and in the store."""

import csv
import json
import shutil
import subprocess

import numpy as np
import pytest
import torch
from PIL import Image

from tests.conftest import IMAGES, MODEL, ROOT
from tests.end_to_end.processes import DGPROBE
from tests.reference.test_random_checkpoints import tiny
from tests.reference.test_torchscript import Flat, export

pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit")

LEDGERS = ".dgprobe-published"
PROBE = ["probe", "--model", "model", "--quantities", "lid_yeats"]
INVERT = ["invert", "--model", "model", "--steps", 2]
COUNT = """
params: {n: 3, ks: [1]}
nodes:
  a: {stage: command, with: {run: 'cd $DG_OUT; for i in $(seq $DG_n); do echo $DG_n > $i; done'},
      publish: true}
  b: {stage: command, grid: {k: $ks}, with: {run: 'echo $DG_k > $DG_OUT/f'}, publish: true}
"""


class Project:
    def __init__(self, folder):
        self.folder = folder

    def __truediv__(self, name):
        return self.folder / name

    def __call__(self, *arguments, status=0):
        done = subprocess.run(
            [DGPROBE, *map(str, arguments)], cwd=self.folder, capture_output=True, text=True
        )
        assert done.returncode == status, done.stderr
        return done

    def ran(self, *arguments):
        return json.loads(self(*arguments, "--json").stdout)["ran"]

    def images(self, *names):
        for name in names:
            (self / name).parent.mkdir(parents=True, exist_ok=True)
            pixels = np.random.default_rng(list(name.encode())).integers(0, 256, (8, 8), np.uint8)
            Image.fromarray(pixels).save(self / name)

    def files(self, out):
        found = (path.relative_to(self / out) for path in (self / out).rglob("*") if path.is_file())
        return {str(path) for path in found if path.parts[0] != LEDGERS}

    def rows(self, out):
        with open(self / out / "report.csv", newline="") as file:
            return list(csv.DictReader(file))

    def points(self, out):
        return {row["point"] for row in self.rows(out)}


@pytest.fixture
def project(tmp_path):
    tiny(tmp_path)
    return Project(tmp_path)


def test_an_input_called_costs_csv_is_kept(project):
    export(project / "flat")
    (project / "b").mkdir()
    text = ",".join(map(str, np.linspace(0.1, 1, 40))) + "\n"
    (project / "b/costs.csv").write_text(text)
    for _ in range(2):
        project("probe", "--model", "flat", *PROBE[3:], "--input", "b/costs.csv", "--out", "b")
        assert (project / "b/costs.csv").read_text() == text
    assert (project / "b/dgprobe-costs.csv").read_text().startswith("node,stage,")


def test_the_users_files_in_the_way_are_moved_aside_and_named(project):
    project.images("x.png")
    mine = ["report.csv", "steps.csv", "latent.npy", "costs.csv", "reconstructions"]
    (project / "out").mkdir()
    for name in [*mine, "report.csv.kept"]:
        (project / "out" / name).write_text(f"my {name}")
    said = project(*INVERT, "--input", "x.png").stderr
    for name in mine:
        aside = name + (".kept2" if name == "report.csv" else ".kept")
        assert (project / "out" / aside).read_text() == f"my {name}"
        assert f"out/{aside}" in said
    assert (project / "out/report.csv.kept").read_text() == "my report.csv.kept"

    # Its own files are replaced, but not one that has been edited since.
    with (project / "out/points.csv").open("a") as file:
        file.write("checked\n")
    before = project.files("out")
    project(*INVERT[:-1], 3, "--input", "x.png")
    assert project.files("out") - before == {"points.csv.kept"}
    assert (project / "out/points.csv.kept").read_text().endswith("checked\n")


def test_an_experiment_file_in_the_way_is_kept(project):
    text = "nodes: {a: {stage: command, with: {run: echo > $DG_OUT/e.yaml}, publish: top}}"
    (project / "e.yaml").write_text(text)
    project("run", "e.yaml", "--out", ".")
    assert (project / "e.yaml.kept").read_text() == text


def test_results_beside_their_inputs_change_no_point(project):
    names = {"distribution.png", "reconstructions/mine.png", "x.png"}
    project.images(*(f"g/{name}" for name in names))
    (project / "g/costs.csv").write_text("item,price\n")
    for command in [INVERT, INVERT, PROBE, PROBE]:
        project(*command, "--input", "g", "--out", "g", "--store", "g/store")
        assert project.points("g") == names
    assert (project / "g/costs.csv").read_text() == "item,price\n"
    assert "earlier results" in project(*PROBE, "--input", "g").stderr
    assert project.points("out") == names


def test_a_figure_of_an_earlier_run_does_not_set_a_modules_shape(project):
    export(project / "flat")
    (project / "g").mkdir()
    np.save(project / "g/x.npy", np.ones((1, 40)))
    for _ in range(2):
        project("probe", "--model", "flat", *PROBE[3:], "--input", "g", "--out", "g")
        assert (project / "g/curves.png").exists()
        assert project.points("g") == {"x.npy"}


def test_no_earlier_result_stands_beside_a_new_report(project):
    project.images("x.png")
    project(*INVERT, "--input", "x.png")
    (project / "out/notes.txt").write_text("mine")
    other = ["probe", "--model", MODEL, "--quantities", "rho", "--input", IMAGES / "sneaker.png"]
    assert "Removed, as from an earlier run" in project(*other).stderr
    project(*other, "--out", "fresh")
    assert project.files("out") == project.files("fresh") | {"notes.txt"}
    assert not (project / "out/reconstructions").exists()


def test_an_earlier_result_that_is_an_input_stays(project):
    project.images("x.png")
    project(*INVERT, "--input", "x.png")
    project(*PROBE, "--input", "out/reconstruction.npy")
    assert (project / "out/reconstruction.npy").exists()
    assert not (project / "out/latent.npy").exists()


def test_an_experiment_clears_its_own_old_files_and_leaves_those_of_others(project):
    (project / "e.yaml").write_text(COUNT)
    (project / "other.yaml").write_text(COUNT.replace("  a:", "  c:").replace("  b:", "  d:"))
    project("run", "other.yaml")
    others = project.files("out")
    project("run", "e.yaml", "--set", "ks=[1, 2]")
    project("run", "e.yaml", "--set", "n=1", "--only", "a")
    assert project.files("out") - others == {"a/1", "b/k=1/f", "b/k=2/f"}
    project("run", "e.yaml", "--set", "n=1", "--set", "ks=[3]")
    assert project.files("out") == others | {"a/1", "b/k=3/f"}


@pytest.mark.parametrize("command", [INVERT, ["run", "e.yaml"]], ids=["invert", "run"])
def test_a_folder_without_ledgers_is_known_from_the_store(command, project):
    """Version 0.2 wrote none."""
    project.images("g/x.png")
    (project / "e.yaml").write_text(COUNT)
    inputs, change = (["--input", "g"], "steps=3") if command == INVERT else ([], "n=4")
    project(*command, *inputs, "--out", "g")
    shutil.rmtree(project / "g" / LEDGERS)
    project(*command, *inputs, "--out", "g", "--set", change)
    assert not [name for name in project.files("g") if ".kept" in name or "dgprobe-" in name]
    assert not inputs or project.points("g") == {"x.png"}


def test_each_committed_result_is_in_a_committed_ledger(project):
    """So that a fresh clone regenerates results/ without keeping the old files aside."""
    tracked = subprocess.run(
        ["git", "ls-files", "results"], cwd=ROOT, capture_output=True, text=True
    ).stdout.split() or pytest.skip("this is no git checkout")
    for name in tracked:
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, project / name)
    files = project.files("results")
    line = "; ".join(f"mkdir -p ./$(dirname {name}); echo new > {name}" for name in files)
    node = {"stage": "command", "with": {"run": f"cd $DG_OUT; {line}"}, "publish": "top"}
    (project / "e.yaml").write_text(json.dumps({"nodes": {"all": node}}))
    project("run", "e.yaml", "--out", "results")
    assert project.files("results") == files | {"costs.csv"}


def test_plain_gc_keeps_all_that_a_run_could_use(project):
    project.images("a/x.png", "b/y.png")
    for folder in "ab":
        project(*PROBE, "--input", folder)
    (project / "e.yaml").write_text("""
params: {n: 1, end: 'true'}
nodes:
  a: {stage: command, with: {run: echo $DG_n > $DG_OUT/f}}
  b: {stage: command, in: {a: a}, with: {run: eval $DG_end}}
""")
    # The command's parent is the worker, and that one's the driver.
    end = "end=kill -9 $(cut -d' ' -f4 /proc/$PPID/stat)"
    project("run", "e.yaml", "--set", "n=2", "--set", end, status=-9)
    project("run", "e.yaml")
    project("gc")
    assert project.ran(*PROBE, "--input", "a") == 0
    assert project.ran("run", "e.yaml", "--set", "n=2", "--only", "a") == 0

    project("gc", "--older-than", 0)
    assert project.ran(*PROBE, "--input", "b") > 0


class Hole(Flat):
    """It is not finite near points whose first coordinate is large."""

    def forward(self, x, t):
        return torch.where(
            x[:, :1] > 20, torch.nan, x * (1 - self.alpha_bar[t, None]).sqrt().float()
        )


@pytest.mark.parametrize(
    ("command", "quantity"),
    [(["probe", "--quantities", "alpha_hat,kappa_max"], "alpha_hat"), (["invert"], "latent_max")],
)
def test_a_point_where_the_network_is_not_finite_costs_one_row(command, quantity, project):
    export(project / "hole", Hole)
    x = np.random.default_rng(0).normal(size=(20, 40))
    x[7, 0] = 1000
    np.save(project / "x.npy", x)
    said = project(*command, "--model", "hole", "--input", "x.npy", status=1).stderr
    assert "x.npy[7] failed in" in said
    assert "returned NaN" in said
    rows = project.rows("out")
    assert [row["status"] for row in rows if row["point"] == "x.npy[7]"] == ["failed"]
    assert [row["status"] for row in rows if row["quantity"] == quantity] == ["ok"] * 19


def test_the_longest_file_names_give_whole_results(project):
    names = ["é" * 123 + f"{i}.png".rjust(8, "x") for i in range(2)]
    project.images(*(f"in/{name}" for name in names))
    project(*INVERT, "--input", "in")
    assert project.points("out") == set(names)
    assert len(list((project / "out/reconstructions").glob("é*.png"))) == 2
    assert (project / "out/steps.csv").exists()


def test_a_point_is_named_by_its_path_in_the_folder(project):
    project.images("set/a/0.png", "set/b/1.png", "set/2.png", "more/2.png")
    project(*PROBE, "--input", "set", "more")
    assert project.points("out") == {"a/0.png", "b/1.png", "set/2.png", "more/2.png"}


@pytest.mark.parametrize(("rows", "new_objects"), [(20, 10), (60_000, 1)])
def test_rows_added_to_an_array_store_only_themselves_or_their_pack(rows, new_objects, project):
    def objects():
        paths = (project / ".dgprobe/objects").glob("*/*")
        return {(path.name, path.stat().st_ino, path.stat().st_ctime_ns) for path in paths}

    (project / "e.yaml").write_text("""
nodes:
  model: {stage: load_model, with: {source: model}}
  x0: {stage: load_points, in: {model: model}, with: {files: x.npy}}
""")
    x = np.random.default_rng(0).normal(size=(rows + 10, 1, 8, 8))
    np.save(project / "x.npy", x[10:])
    project("run", "e.yaml")
    before = objects()
    np.save(project / "x.npy", x)
    project("run", "e.yaml")
    assert len(before) > 3
    assert len(objects() - before) == new_objects


def test_the_original_of_a_published_copy_stays_the_users(project):
    (project / "config.json").write_text("{}")
    for name in ["config.json", "used.json"]:
        node = {"stage": "command", "with": {"run": f"cp config.json $DG_OUT/{name}"}}
        (project / "e.yaml").write_text(json.dumps({"nodes": {"a": node | {"publish": "top"}}}))
        project("run", "e.yaml", "--out", ".")
    assert (project / "config.json").read_text() == (project / "used.json").read_text() == "{}"


def test_a_file_that_one_experiment_writes_is_an_input_to_another(project):
    line = "nodes: {{a: {{stage: command, with: {{run: '{}', n: 1}}, publish: top}}}}"
    (project / "write.sh").write_text('echo "$DG_n" > "$1"')
    (project / "make.yaml").write_text(line.format("sh write.sh data.csv"))
    (project / "use.yaml").write_text(line.format("cp data.csv $DG_OUT/seen"))
    for n in [1, 2, 3]:
        project("run", "make.yaml", "--set", f"a.n={n}")
        project("run", "use.yaml")
        assert (project / "out/seen").read_text() == f"{n}\n"
