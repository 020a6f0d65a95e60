"""A command's line: the files that it names, its pipes and its cost."""

import csv
import json
import os
import signal
import sys

import pytest

from tests.end_to_end.processes import finish, start, wait_until


def experiment(line, params=None, **fields):
    node = {"stage": "command", "with": {"run": line}, "publish": "top", **fields}
    return json.dumps({"params": params or {}, "nodes": {"a": node}})


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("sh fit.sh", "fit.sh"),
        ("./fit", "fit"),
        ("true;sh<'my fit'", "my fit"),
        ('cd sub && sh "$PWD/fit.sh"', "sub/fit.sh"),
        ("sh -c '. ./fit.sh'", "fit.sh"),
        ("for f in steps/*.sh; do sh $f; done", "steps/fit.sh"),
        ("sh fit-${DG_k}.sh", "fit-1.sh"),
        ("find steps/ -type f | xargs sh", "steps/fit.sh"),
        ('f() { sh "${1#*=}"; }; f --config=fit.txt', "fit.txt"),
    ],
)
def test_a_file_that_the_line_names_is_in_the_key(line, name, dgprobe):
    script = dgprobe.folder / name
    script.parent.mkdir(exist_ok=True)
    for word, ran in [("old", 1), ("old", 0), ("new", 1), ("old", 0)]:
        script.write_text(f"#!/bin/sh\necho {word} > $DG_OUT/r\n")
        script.chmod(0o755)
        run = dgprobe.experiment(experiment(line, grid={"k": [1]}))
        assert ((run.out / "k=1/r").read_text(), run.summary["ran"]) == (word + "\n", ran)


def test_a_script_that_the_line_names_gets_the_parameters_that_it_reads(dgprobe):
    (dgprobe.folder / "fit.sh").write_text("echo $DG_bins > $DG_OUT/r")
    run = dgprobe.experiment(experiment("sh fit.sh", {"bins": 20}))
    assert (run.out / "r").read_text() == "20\n"


@pytest.mark.parametrize("there", [False, True])
@pytest.mark.parametrize(
    "line", ["date +%N >> log", "date +%N | tee -a log", "cat out/costs.csv out/k=1/r || true"]
)
def test_a_file_that_the_run_writes_causes_no_rerun(line, there, tmp_path):
    command = ["run", "e.yaml", "--json"]
    if there:
        (tmp_path / "log").write_text("earlier\n")
        (tmp_path / "e.yaml").write_text(experiment("date > $DG_OUT/r", grid={"k": [1]}))
        finish(start(tmp_path, *command))
    (tmp_path / "e.yaml").write_text(experiment(line + "; echo > $DG_OUT/r", grid={"k": [1, 2]}))
    # A file that was there may have been edited, until the next run changes it too.
    again = 2 if there and ">>" not in line else 0
    assert [finish(start(tmp_path, *command))["ran"] for _ in range(4)] == [2, again, 0, 0]


def test_a_data_file_that_is_edited_during_the_run_causes_a_rerun(tmp_path):
    (tmp_path / "data.json").write_text("old")
    line = "cp data.json $DG_OUT/r; touch .read; until [ -e .edited ]; do sleep 0.02; done"
    (tmp_path / "e.yaml").write_text(experiment(line))
    driver = start(tmp_path, "run", "e.yaml")
    wait_until((tmp_path / ".read").exists)
    (tmp_path / "data.json").write_text("new")
    (tmp_path / ".edited").touch()
    finish(driver)
    finish(start(tmp_path, "run", "e.yaml"))
    assert (tmp_path / "out/r").read_text() == "new"


def test_a_file_that_an_interrupted_run_wrote_causes_no_rerun(tmp_path):
    line = "echo $DG_k | tee -a log; [ $(wc -l < log) = 1 ] || sleep 999"
    (tmp_path / "e.yaml").write_text(experiment(line, grid={"k": [1, 2]}))
    driver = start(tmp_path, "run", "e.yaml", "-j", 1)
    wait_until(lambda: (tmp_path / "log").exists() and (tmp_path / "log").stat().st_size == 4)
    driver.send_signal(signal.SIGINT)
    finish(driver, status=130)
    assert finish(start(tmp_path, "run", "e.yaml", "--json", "--dry-run"))["cached"] == 1


def test_a_script_that_is_edited_during_the_run_is_not_taken_for_its_output(dgprobe):
    (dgprobe.folder / "fit.sh").write_text("echo 'echo new > $DG_OUT/r' > next; mv next fit.sh")
    assert "changed during the run" in dgprobe.experiment(experiment("sh fit.sh"), status=1).stderr
    assert (dgprobe.experiment(experiment("sh fit.sh")).out / "r").read_text() == "new\n"


def test_a_huge_file_is_followed_without_being_read(dgprobe):
    data = dgprobe.folder / "data.bin"
    data.touch()
    os.truncate(data, 1 << 40)
    text = experiment("head -c1 data.bin > $DG_OUT/r")
    assert [dgprobe.experiment(text).summary["ran"] for _ in range(2)] == [1, 0]
    with open(data, "r+b") as file:
        file.write(b"x")
    assert (dgprobe.experiment(text).out / "r").read_text() == "x"
    data.unlink()


COUNT = f"{sys.executable} -Sc 'for i in range(10**6): print(i)'"
FAILING = [
    "sh missing.sh | sort > $DG_OUT/r",
    "echo a | false | cat; echo",
    "false | cat && echo",
    "false | cat || exit 1",
    "x=$(false | cat); echo",
    "f() { false | cat; }; f",
    "for i in 1; do false | cat; done",
    "false | while read -r x; do :; done",
    "false | cat || true; false | sort",
    "grep x missing | wc -l",
    f"{COUNT} | head -1; {sys.executable} -Sc wrong | head -1",
    "sh -c 'echo Broken pipe >&2; exit 1' | cat",
]
WORKING = {
    "yes | head -1": "y",
    "yes | head -1 > /dev/null && echo next": "next",
    "x=$(seq 1000000 | sort -n | head -1); echo $x": "1",
    "if yes | grep -q y; then echo found; fi": "found",
    f"{COUNT} | head -2 | tail -1": "1",
    "echo a | grep b | wc -l": "0",
    "for i in 1 2; do false | cat || true; done; echo a | cat | cat": "a",
    "if false | grep -q y; then :; else echo no; fi": "no",
    "trap 'echo b' EXIT; set -u; echo 'a\\t'$#": "a\t0\nb",
}


def test_a_failure_early_in_a_pipe_fails_the_node(dgprobe):
    nodes = {f"n{i}": {"stage": "command", "with": {"run": run}} for i, run in enumerate(FAILING)}
    run = dgprobe.experiment(json.dumps({"nodes": nodes}), status=1)
    assert [FAILING[int(name[1:])] for name in run.nodes("ran")] == []
    assert "command 1 of a pipe failed: sh missing.sh | sort" in run.stderr


def test_pipes_as_people_write_them_work(dgprobe):
    nodes = {
        f"n{i}": {"stage": "command", "with": {"run": f"exec > $DG_OUT/r; {run}"}, "publish": True}
        for i, run in enumerate(WORKING)
    }
    out = dgprobe.experiment(json.dumps({"nodes": nodes})).out
    assert {line: (out / f"n{i}/r").read_text()[:-1] for i, line in enumerate(WORKING)} == WORKING


def test_core_seconds_are_the_cpu_time_of_a_command_and_its_children(dgprobe):
    (dgprobe.folder / "burn.py").write_text("import time\nwhile time.process_time() < 0.3: pass")
    burn = f"{sys.executable} -S burn.py"
    line = f"{burn} & sh -c '{burn}'; wait; sleep 1; times > $DG_OUT/times"
    run = dgprobe.experiment(experiment(line, resources={"cpus": 2}))
    counted = [time[:-1].split("m") for time in (run.out / "times").read_text().split()]
    by_the_shell = sum(60 * int(minutes) + float(seconds) for minutes, seconds in counted)
    with open(run.out / "costs.csv") as file:
        (row,) = csv.DictReader(file)
    assert by_the_shell > 0.55
    assert float(row["core_seconds"]) == pytest.approx(by_the_shell, abs=0.2)
