"""What a real site has and a bare cluster lacks: NFS, limits, and a user's own settings."""

import json
import os
import select
import shutil
import signal
import subprocess
import sys

import pytest

from tests.conftest import ROOT
from tests.end_to_end.processes import finish, start, wait_until
from tests.end_to_end.test_faults import starts
from tests.slurm.conftest import slurm
from tests.slurm.test_slurm import SLURM, jobs

BUILT_IN = {"stage": "shapes", "with": {"clouds": 1}}


def command(line, **fields):
    return {"stage": "command", "with": {"run": line}, **fields}


@pytest.fixture
def launch(tmp_path):
    """Starts a driver on one node. The variables are the driver's alone."""
    drivers = []

    def launch(node, **variables):
        (tmp_path / "e.yaml").write_text(json.dumps({"nodes": {"a": node}}))
        with pytest.MonkeyPatch.context() as patch:
            for name, value in variables.items():
                patch.setenv(name, str(value))
            drivers.append(start(tmp_path, "run", "e.yaml", "--json", *SLURM))
        return drivers[-1]

    yield launch
    for driver in drivers:
        driver.kill()
        driver.wait()
    slurm("scancel", "--user=root")
    wait_until(lambda: not slurm("squeue", "--noheader"))


def ends(driver, status=0):
    wait_until(lambda: driver.poll() is not None)
    return finish(driver, status)


def says(driver, text):
    said = b""

    def has_said():
        nonlocal said
        if select.select([driver.stderr], [], [], 0)[0]:
            said += os.read(driver.stderr.fileno(), 1 << 16)
        return text.encode() in said

    return wait_until(has_said)


def field(before, letter):
    """Of each job since `before`, the first first."""
    lines = slurm("squeue", "-hr", "--states=all", "--sort=i", f"--format=%i %{letter}")
    return [value for job, value in map(str.split, lines.splitlines()) if job not in before]


def stand_in(folder, program, check):
    """A PATH on which `check` runs before the real program, as the site's own rule would."""
    (folder / "bin").mkdir()
    script = folder / "bin" / program
    script.write_text(f'#!/bin/sh\n{check}\nexec {shutil.which(program)} "$@"\n')
    script.chmod(0o755)
    return f"{folder}/bin:{os.environ['PATH']}"


def refusal(limit):
    return (
        f"echo 'sbatch: error: {limit}\nsbatch: error: Batch job submission failed: Job violates"
        " accounting/QOS policy (job submit limit, user'\\''s size and/or time limits)' >&2; exit 1"
    )


def test_a_job_is_sent_once_through_the_caches_of_nfs(launch, tmp_path):
    compiler = next(ROOT.glob(".toolchain/build/bin/*-linux-gnu-cc"))
    library = tmp_path / "nfs.so"
    source = ROOT / "tests/slurm/nfs_client.c"
    subprocess.run([compiler, "-shared", "-fPIC", "-o", library, source], check=True)
    before = jobs()
    ends(launch(command("sleep 1; echo a > $DG_OUT/a", publish="top"), LD_PRELOAD=library))
    assert (tmp_path / "out/a").read_text() == "a\n"
    assert len(field(before, "T")) == 1


@pytest.mark.parametrize(
    ("variables", "limit"),
    [
        ({"SBATCH_PARTITION": "short"}, "10:00"),
        ({"SBATCH_TIMELIMIT": "1:07:00"}, "1:07:00"),
        ({"SBATCH_PARTITION": "short", "SBATCH_TIMELIMIT": "2-0"}, "10:00"),
    ],
)
def test_the_time_fits_the_partition_and_the_users_wish(variables, limit, launch):
    before = jobs()
    ends(launch(BUILT_IN, **variables))
    assert field(before, "l")[-1] == limit


def test_a_time_that_the_qos_refuses_is_left_to_the_site(launch, tmp_path):
    check = f'case "$*" in *--time=*) {refusal("QOSMaxWallDurationPerJobLimit")};; esac'
    ends(launch(BUILT_IN, PATH=stand_in(tmp_path, "sbatch", check)))


def test_a_pending_job_shows_its_reason(launch):
    says(launch(command("true"), SBATCH_PARTITION="closed"), "PartitionDown")


def test_the_users_settings_hide_no_job_and_block_nothing(launch, tmp_path):
    before = jobs()
    driver = launch(
        command("echo $MINE >> starts; sleep 999", resources={"memory": "300M"}),
        MINE="kept",
        SQUEUE_STATES="SUSPENDED",
        SQUEUE_PARTITION="short",
        SQUEUE_NAMES="other",
        SCANCEL_PARTITION="short",
        SCANCEL_INTERACTIVE="true",
        SBATCH_WAIT=1,
        SBATCH_EXPORT="NONE",
        SBATCH_MEM_PER_CPU=100,
    )
    assert wait_until(lambda: starts(tmp_path)) == {"kept": 1}
    for _ in range(3):  # long enough for the driver to have read the queue twice
        says(driver, "0/1 nodes")
    driver.send_signal(signal.SIGINT)
    ends(driver, status=130)
    wait_until(lambda: field(before, "T") == ["CANCELLED"], 10)


def separate_jobs(count):
    return command("echo $DG_k >> starts", grid={"k": list(range(count))}, resources={"time": "1m"})


def test_an_array_past_the_largest_is_split(launch, tmp_path):
    ends(launch(separate_jobs(6)))
    assert starts(tmp_path) == dict.fromkeys("012345", 1)


def test_jobs_past_the_most_that_a_user_may_submit_wait_their_turn(launch, tmp_path):
    check = f"""last=$(echo "$*" | sed 's/.*--array=0-\\([0-9]*\\).*/\\1/')
        if [ $(($(squeue -hr | wc -l) + last)) -ge 2 ]; then
            {refusal("AssocMaxSubmitJobLimit")}
        fi"""
    ends(launch(separate_jobs(4), PATH=stand_in(tmp_path, "sbatch", check)))
    assert starts(tmp_path) == dict.fromkeys("0123", 1)


def test_a_job_that_slurm_kills_for_its_memory_gets_more(launch):
    line = f"{sys.executable} -c 'import time; b = bytes([1]) * (200 << 20); time.sleep(3)'"
    before = jobs()
    ends(launch(command(line, resources={"memory": "200M"}), SBATCH_ACCTG_FREQ="task=1"))
    assert field(before, "m")[:2] == ["200M", "400M"]


@pytest.mark.parametrize(
    ("victim", "resources", "needed"),
    [("$$", {}, 1000), ("$PPID", {"memory": "5000M"}, 6000)],
    ids=["the command, at the default", "the worker, near the machine's size"],
)
def test_a_job_that_the_kernel_kills_gets_more_memory(victim, resources, needed, launch):
    line = f"[ ${{SLURM_MEM_PER_NODE:-0}} -ge {needed} ] || kill -9 {victim}"
    ends(launch(command(line, resources=resources)))
