import hashlib
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from tests.conftest import BUILD, IMAGES, MODEL, ROOT

DGPROBE = BUILD / "bin" / "dgprobe"


def output_of(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=True, **options).stdout


def test_the_driver_does_not_load_libtorch():
    assert "libc.so" in output_of("ldd", DGPROBE)
    assert "torch" not in output_of("ldd", DGPROBE).replace(str(ROOT), "")


def test_no_library_is_loaded_from_the_working_folder(tmp_path):
    (tmp_path / "libstdc++.so.6").write_text("not a library")
    for program in [DGPROBE, *(BUILD / "libexec/dgprobe").glob("dgprobe-*")]:
        assert "libstdc++.so.6 => /" in output_of("ldd", program, cwd=tmp_path)


def test_the_stage_reference_is_current():
    assert output_of(DGPROBE, "stages") == (ROOT / "docs" / "stages.md").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--quantities", "lid_flip"], "did you mean 'lid_flipd'?"),
        (["--quantities", "flipd"], "did you mean 'lid_flipd'?"),
        (["--recipe", "papr"], "did you mean 'paper'?"),
        (["--set", "kapa_grid=[2]"], "did you mean 'kappa_grid'?"),
        (["--set", "t_low=1000"], "the nearest valid value is 999"),
        (["--set", "t_low=[1"], "not valid YAML"),
        (["--device", "cuda"], "needs an NVIDIA GPU"),
        (["--store", ROOT / "data"], "not a dgprobe store"),
        (["-j", "0"], "--jobs"),
        (["--frobnicate"], "--frobnicate"),
    ],
)
def test_bad_usage_exits_with_2(arguments, message, dgprobe):
    assert message in dgprobe("probe", "--model", MODEL, *arguments, status=2).stderr


def test_an_experiment_can_replace_nodes_of_the_recipe(dgprobe):
    run = dgprobe.experiment(
        f"""
include: [recipes/paper.yaml]
params:
  lid_grid: [30, 100]
nodes:
  model: {{stage: load_model, with: {{source: '{MODEL}'}}}}
  x0:    {{stage: sample, in: {{model: model}}}}
  flipd: {{stage: flipd, in: {{model: model, points: x0}}, grid: {{t: $lid_grid}}}}
""",
        "--only",
        "flipd",
    )
    assert run.nodes("ran") == {"model", "x0", "flipd[t=30]", "flipd[t=100]"}


ABLATION = """
nodes:
  data: {stage: manifold, with: {spec: gaussian 2 in 9}}
  model: {stage: exact_model, in: {manifold: data}}
  x0: {stage: manifold_points, in: {manifold: data}}
  spectrum:
    stage: spectrum
    in: {model: model, points: x0}
    with: {t: 4}
    grid: &w {guidance: [0, 9]}
  rho: {stage: rho, in: {model: model, spectrum: spectrum}, grid: *w}
  picard: {stage: picard, in: {model: model, points: x0, rho: rho}, with: {at: noised}, grid: *w}
  report: {stage: report, in: {rows: [rho, picard]}, publish: top}
"""


def test_each_grid_point_is_reported_by_itself(dgprobe):
    run = dgprobe.experiment(ABLATION)
    assert (run.out / "report.csv").read_text().splitlines()[0].endswith(",status,guidance,sigma")
    gentle, strong = run.stderr.split("point[0] [guidance=9]")
    assert "the step contracts" in gentle
    assert "may not contract" in strong

    twice = ABLATION.replace("[rho, picard]", "[rho, again]")
    twice += "  again: {stage: rho, in: {model: model, spectrum: spectrum}, grid: *w}\n"
    assert "could not be told apart" in dgprobe.experiment(twice, status=2).stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_no_worker_outlives_the_driver(number, tmp_path):
    command = [DGPROBE, "probe", "--model", MODEL, "--input", IMAGES, "--recipe", "paper"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as driver:
        while " s left" not in (line := driver.stderr.readline()):
            assert line, "the run ended without an estimate of the time left"
        workers = Path(f"/proc/{driver.pid}/task/{driver.pid}/children").read_text().split()
        driver.send_signal(number)
        driver.stderr.read()  # ends when the last process that shares it does
    assert driver.returncode == (130 if number == signal.SIGINT else -number)
    assert workers
    time.sleep(0.2)
    for pid in workers:
        assert not Path(f"/proc/{pid}/exe").exists()


def test_set_takes_lists_with_spaces_and_leaves_the_results_alone(tmp_path):
    program = tmp_path / "build" / "bin" / "dgprobe"
    program.parent.mkdir(parents=True)
    program.write_text("#!/bin/sh\nprintf '%s\\n' \"$@\"\n")
    program.chmod(0o755)
    environment = os.environ | {"SET": "kappa_grid=[2, 8] seed=$(1)"}
    words = output_of(ROOT / "scripts" / "reproduce", "table2", cwd=tmp_path, env=environment)
    overrides = ["--set", "kappa_grid=[2, 8]", "--set", "seed=$(1)"]
    assert words.splitlines()[2:] == [*overrides, "--out", "out/table2"]


@pytest.mark.parametrize("genuine", [True, False])
def test_a_downloaded_micromamba_runs_only_if_its_hash_is_right(genuine, tmp_path):
    release = tmp_path / "release"
    release.write_text('#!/bin/sh\nmkdir "$8"\n')
    script = (ROOT / "scripts" / "create-environment").read_text()
    if genuine:
        pinned = script.split("sha256=")[1].split()[0]
        script = script.replace(pinned, hashlib.sha256(release.read_bytes()).hexdigest())

    # A PATH without micromamba, and with a curl that serves the stand-in.
    tools = tmp_path / "bin"
    tools.mkdir()
    for name in [
        "chmod",
        "cmp",
        "cp",
        "dirname",
        "mkdir",
        "mktemp",
        "mv",
        "realpath",
        "rm",
        "sha256sum",
        "uname",
    ]:
        (tools / name).symlink_to(shutil.which(name))
    (tools / "curl").write_text(f"#!/bin/sh\ncp '{release}' \"$8\"\n")
    (tools / "curl").chmod(0o755)

    prefix = tmp_path / "toolchain" / "build"
    command = [shutil.which("bash"), "-c", script, "script", ROOT / "environment.yml", prefix]
    result = subprocess.run(command, env={"PATH": str(tools)}, capture_output=True, text=True)
    assert (result.returncode == 0) == genuine, result.stderr
    assert (prefix / "installed.yml").exists() == genuine
    assert (prefix.parent / "micromamba").exists() == genuine
    assert ("SHA-256" in result.stderr) != genuine


def test_what_an_output_folder_lacks_or_has_from_before_is_named(tmp_path):
    (tmp_path / "e.yaml").write_text("""
params: {n: 3}
nodes:
  a: {stage: command, with: {run: 'cd $DG_OUT; touch $(seq $DG_n)'}, publish: true}
  b: {stage: command, with: {run: echo}, publish: true}
""")

    def said(*arguments):
        command = [DGPROBE, "run", "e.yaml", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr

    first = said()
    assert "'b' wrote nothing into $DG_OUT" in first
    assert "Not from this run" not in first
    (tmp_path / "out/a/mine").touch()
    second = said("--set", "n=1")
    assert "Removed, as from an earlier run: out/a/2, out/a/3." in second
    assert "Not from this run, and left in place: out/a/mine" in second
