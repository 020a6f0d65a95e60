"""explain, show, diff, graph and verify; and a store of an earlier release."""

import re
import shutil
import subprocess
from pathlib import Path

import h5py
import pytest

from tests.conftest import BUILD, IMAGES, MODEL, ROOT, Dgprobe
from tests.end_to_end.processes import DGPROBE, finish, start

EXPERIMENT = """
params: {t: 30}
nodes:
  model: {stage: load_model, with: {source: model}}
  x0: {stage: load_points, in: {model: model}, with: {files: boot.png}}
  yeats: {stage: yeats, in: {model: model, points: x0}, with: {t: $t}}
  report: {stage: report, in: {rows: yeats}, publish: top}
"""


def say(folder, *arguments, status=0):
    return finish(start(folder, *arguments), status)


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "project"
    shutil.copytree(MODEL, folder / "model")
    shutil.copy(IMAGES / "ankle-boot.png", folder / "boot.png")
    (folder / "e.yaml").write_text(EXPERIMENT)
    identity = "-c user.name=test -c user.email=test@example.org"
    subprocess.run(f"git init -q; git add .; git {identity} commit -qm x", shell=True, cwd=folder)
    say(folder, "run", "e.yaml", "--out", "first")
    return folder


def test_explain_says_why_a_node_will_run_and_why_it_ran(project):
    before = say(project, "explain", "e.yaml", "--set", "t=50")
    assert re.search(r"would_run +yeats +t: 30 → 50\n", before)
    assert re.search(r"may_run +report +input rows may change\n", before)
    scheduler = project / "model/scheduler/scheduler_config.json"
    scheduler.write_text(scheduler.read_text().replace("0.02", "0.03"))
    say(project, "run", "e.yaml")
    say(project, "run", "e.yaml")
    after = {node["name"]: node["reasons"] for node in say(project, "explain", "--json")["nodes"]}
    assert after["model"] == ["source: scheduler/scheduler_config.json changed"]
    assert after["yeats"] == ["input model changed"]


def test_diff_has_the_parameters_and_the_results(project):
    say(project, "run", "e.yaml", "--set", "t=50", "--out", "second")
    text = say(project, "diff")
    assert text == say(project, "diff", "first", "second/")
    assert "yeats\n  t: 30 → 50\n" in text
    for sign, out in [("-", "first"), ("+", "second")]:
        assert f"{sign} {(project / out / 'report.csv').read_text().splitlines()[1]}" in text
    assert "2 nodes are the same" in text


def test_show_leads_from_a_published_file_to_the_sources_and_the_commit(project):
    text = say(project, "show", "first/report.csv")
    commit = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=project, text=True).strip()
    for part in ["boot.png,30,lid_yeats", "rows ← yeats", "t=30", "model/unet/config.json", commit]:
        assert part in text
    value = float((project / "first/report.csv").read_text().split(",")[-3])
    assert f"{value:.9g}" in say(project, "show", "yeats")
    say(project, "show", "yeets", status=2)


def test_graph_has_each_node_and_edge(project):
    dot = say(project, "graph", "e.yaml")
    assert dot.count("->") == 4
    assert 'n1 -> n2 [label="points"]' in dot
    mermaid = say(project, "graph", ROOT / "experiments/table2.yaml", "--format", "mermaid")
    assert mermaid.startswith("flowchart LR\n")
    assert '["kappa ×14<br>kappa"]' in mermaid


def test_verify_finds_damage_and_results_that_do_not_repeat(project):
    assert "4 tasks were run again, of which 0" in say(project, "verify", "--recompute")
    weights = max(project.glob(".dgprobe/objects/*/*"), key=lambda path: path.stat().st_size)
    with weights.open("r+b") as file:
        file.seek(10**6)
        file.write(b"x")
    assert weights.name in say(project, "verify", status=1)
    assert say(project, "run", "e.yaml", "--json")["ran"] == 1

    (project / "c.yaml").write_text(
        "nodes: {now: {stage: command, with: {run: date +%N >$DG_OUT/t}}}"
    )
    say(project, "run", "c.yaml")
    assert "now gives another t" in say(project, "verify", "--recompute", status=1)


def test_a_moved_checkout_keeps_its_results_and_its_history(project):
    moved = project.rename(project.with_name("moved"))
    assert say(moved, "run", "e.yaml", "--json", "--out", "first")["ran"] == 0
    assert len(say(moved, "show").splitlines()) == 1
    assert "4 tasks were run again" in say(moved, "verify", "--recompute")


def test_a_repeat_does_not_read_the_weights_again(project):
    # A process's count takes in those of the children that it has waited for.
    script = '"$@" >/dev/null 2>&1; cat /proc/$$/io'
    command = ["sh", "-c", script, "sh", DGPROBE, "run", "e.yaml", "--out", "first"]
    assert int(subprocess.check_output(command, cwd=project).split()[1]) < 1_000_000


@pytest.mark.parametrize(
    "store", sorted((ROOT / "tests/stores").glob("format-*")), ids=Path.stem.fget
)
def test_a_committed_store_opens(store, tmp_path):
    folder = shutil.copytree(store, tmp_path / "copy")
    assert "of which 0 had a fault" in say(folder, "verify", "--store", "store")
    assert "Deleted 0 results" in say(folder, "gc", "--store", "store")
    assert "hello" in say(folder, "show", "greeting", "--store", "store")
    assert "class = torus" in say(folder, "show", "clouds", "--store", "store")
    with h5py.File(next(folder.glob("store/objects/*/*.h5"))) as artifact:
        assert artifact["x"].shape == (4, 3)
    say(folder, "run", "experiment.yaml", "--store", "store")
    assert (folder / "out/greeting.txt").read_text() == "hello torus[0].h5\n"


def test_the_example_stage_runs(tmp_path):
    libexec = tmp_path / "libexec/dgprobe"
    libexec.mkdir(parents=True)
    (libexec / "dgprobe-worker").symlink_to(BUILD / "tests/example_worker")
    subprocess.run(
        [libexec / "dgprobe-worker", "--manifest", ROOT, libexec / "stages.json"], check=True
    )
    (tmp_path / "share").symlink_to(BUILD / "share")
    (tmp_path / "bin").mkdir()
    dgprobe = Dgprobe(tmp_path, shutil.copy(DGPROBE, tmp_path / "bin"))
    text = EXPERIMENT.replace("source: model", f"source: '{MODEL}'").replace("yeats", "noise_norm")
    run = dgprobe.experiment(text.replace("boot.png", f"'{IMAGES}/ankle-boot.png'"))
    # PyTorch gives 101 for its square.
    assert run.rows()["ankle-boot.png", "noise_norm", 30].value ** 2 == pytest.approx(101, abs=1)
