"""Kills, interrupts, full disks and runs that share a store."""

import contextlib
import os
import random
import signal
import subprocess
import time
from collections import Counter

import pytest

from tests.conftest import IMAGES, MODEL
from tests.end_to_end.processes import DGPROBE, finish, processes, start, wait_until

# Each node writes its file in two halves, and notes in `starts` that it began.
FAN = """
params: {ks: [0], pause: 0.05}
nodes:
  source: {stage: command, with: {run: 'echo seed > $DG_OUT/s'}}
  part:
    stage: command
    in: {x: source}
    grid: {k: $ks}
    with:
      run: |
        echo $DG_k >> starts
        cat $DG_IN/x/s > $DG_OUT/f
        timeout 9999 sleep $DG_pause
        echo $DG_k >> $DG_OUT/f
  all:
    stage: command
    in: {p: part}
    with: {run: cat $DG_IN/p/*/f | sort > $DG_OUT/all}
    publish: top
"""


def fan(folder, ks, *more):
    (folder / "fan.yaml").write_text(FAN)
    return ["run", "fan.yaml", "--json", "-j", 2, "--set", f"ks={list(ks)}", *more]


def assert_whole(folder, ks, out="out"):
    lines = (folder / out / "all").read_text().split()
    assert Counter(lines) == Counter(map(str, ks)) + Counter(seed=len(ks))


def starts(folder):
    return Counter((folder / "starts").read_text().split() if (folder / "starts").exists() else [])


def test_200_kills_lose_no_finished_node_and_leave_no_process(tmp_path):
    chance, kills, ks = random.Random(0), Counter(), range(0)
    while kills.total() < 200:
        ks = range(ks.stop, ks.stop + 30)
        command, finished = fan(tmp_path, ks), {}
        while True:
            driver = start(tmp_path, *command)
            # Most kills fall among the tasks, and some while the run is starting.
            begun = starts(tmp_path).total()
            if chance.random() < 0.8:
                wait_until(lambda: starts(tmp_path).total() > begun or driver.poll() is not None)  # noqa: B023
            time.sleep(chance.uniform(0, 0.08))
            victim = chance.choice(["dgprobe", "dgprobe-worker", "both"])
            workers = [pid for pid, name in processes(tmp_path).items() if "worker" in name]
            for pid in chance.sample(workers, len(workers) if victim != "dgprobe" else 0):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
                    kills["worker"] += 1
            if victim == "dgprobe-worker":
                time.sleep(chance.uniform(0, 0.1))
            if driver.poll() is None:
                driver.kill()
                kills["driver"] += 1
            driver.communicate()
            wait_until(lambda: not processes(tmp_path), 5)

            nodes = finish(start(tmp_path, *command, "--dry-run"))["nodes"]
            cached = {node["name"] for node in nodes if node["state"] == "cached"}
            assert cached >= finished.keys()
            counts = starts(tmp_path)
            now = {name: counts[name[7:-1]] for name in cached}
            assert now.items() >= finished.items()  # none of them began again
            finished = now
            if "all" in finished:
                break
        assert finish(start(tmp_path, *command))["ran"] == 0
        assert_whole(tmp_path, ks)
    assert min(kills.values()) > 50
    assert "of which 0 had a fault" in finish(start(tmp_path, "verify"))
    assert not list((tmp_path / ".dgprobe/scratch").iterdir())


def test_a_worker_that_is_killed_once_costs_nothing(tmp_path):
    driver = start(tmp_path, *fan(tmp_path, range(20)))
    wait_until(lambda: starts(tmp_path).total() > 3)
    os.kill(next(p for p, name in processes(tmp_path).items() if "worker" in name), signal.SIGKILL)
    finish(driver)
    assert_whole(tmp_path, range(20))


def test_four_runs_share_the_work(tmp_path):
    command = fan(tmp_path, range(40))
    drivers = [start(tmp_path, *command, "--out", f"out{i}") for i in range(4)]
    assert sum(finish(driver)["ran"] for driver in drivers) == 42
    assert set(starts(tmp_path).values()) == {1}
    for i in range(4):
        assert_whole(tmp_path, range(40), f"out{i}")


def test_a_run_that_waits_takes_over_when_the_holder_dies(tmp_path):
    command = fan(tmp_path, [1], "--set", "pause=2")
    holder = start(tmp_path, *command)
    wait_until(lambda: starts(tmp_path))
    waiter = start(tmp_path, *command)
    while (
        "waiting for another run" not in (line := waiter.stderr.readline()) and "part" not in line
    ):
        assert line
    holder.kill()
    holder.communicate()
    finish(waiter)
    assert_whole(tmp_path, [1])


def test_ctrl_c_stops_a_command_and_its_children_and_keeps_what_finished(tmp_path):
    command = fan(tmp_path, [1, 2], "--set", "pause=1000")
    driver = start(tmp_path, *command)
    wait_until(lambda: list(processes(tmp_path).values()).count("sleep") == 2)
    driver.send_signal(signal.SIGINT)
    finish(driver, status=130)
    wait_until(lambda: not processes(tmp_path), 5)
    assert finish(start(tmp_path, *command, "--dry-run"))["cached"] == 1


def test_gc_beside_a_live_run_takes_nothing_that_it_needs(tmp_path):
    finish(start(tmp_path, *fan(tmp_path, range(20))))
    finish(start(tmp_path, *fan(tmp_path, [100])))
    driver = start(tmp_path, *fan(tmp_path, range(60)))
    wait_until(lambda: starts(tmp_path).total() > 21)
    while driver.poll() is None:
        finish(start(tmp_path, "gc"))
    assert finish(driver)["ran"] == 41
    assert set(starts(tmp_path).values()) == {1}
    assert_whole(tmp_path, range(60))


TRAINING = """
nodes:
  clouds: {stage: shapes, with: {clouds: 64}}
  model: {stage: train_luo_hu, in: {clouds: clouds}, with: {epochs: 14}, publish: true}
"""


@pytest.mark.long
def test_training_goes_on_from_its_checkpoint_to_the_same_bytes(tmp_path):
    (tmp_path / "train.yaml").write_text(TRAINING)
    driver = start(tmp_path, "run", "train.yaml", "-j", 1)
    wait_until(lambda: [p for p in tmp_path.glob(".dgprobe/checkpoints/*") if not p.suffix])
    driver.kill()
    driver.communicate()
    resumed = finish(start(tmp_path, "run", "train.yaml", "--json"))["nodes"][-1]
    assert 0 < resumed["passes"]["forward"] < 14 * 320
    finish(start(tmp_path, "run", "train.yaml", "--store", "cold", "--out", "whole"))
    model = "model/model.h5"
    assert (tmp_path / "out" / model).read_bytes() == (tmp_path / "whole" / model).read_bytes()
    assert not list(tmp_path.glob(".dgprobe/checkpoints/*"))


def test_a_full_disk_is_named_and_leaves_the_store_whole(tmp_path):
    (tmp_path / "disk").mkdir()
    script = (
        'mount -t tmpfs -o size=2m none disk || exit 77; "$@"; mount -o remount,size=20m disk; "$@"'
    )
    command = [DGPROBE, "probe", "--model", MODEL, "--input", IMAGES, "--quantities", "lid_pca"]
    result = subprocess.run(
        ["unshare", "-rm", "sh", "-c", script, "sh", *command, "--store", "disk/store"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    if result.returncode == 77 or result.stderr.startswith("unshare"):
        pytest.skip("this machine does not let a user mount a small file system")
    assert "disk/store is full" in result.stderr
    assert result.returncode == 0, result.stderr
