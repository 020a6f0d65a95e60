import signal

from tests.conftest import ROOT
from tests.end_to_end.processes import finish, start, wait_until
from tests.end_to_end.test_faults import assert_whole, fan, starts
from tests.slurm.conftest import slurm

SLURM = ["--executor", "slurm"]


def jobs(state="all"):
    return slurm("squeue", "--noheader", "--array", f"--states={state}", "--format=%i").split()


def test_table_2_has_the_same_bytes_although_its_training_is_cancelled(tmp_path):
    command = ["run", ROOT / "experiments/table2.yaml", "--json", "--set", "test_clouds=1"]
    driver = start(tmp_path, *command, *SLURM)
    wait_until(lambda: [p for p in tmp_path.glob(".dgprobe/checkpoints/*") if not p.suffix])
    slurm("scancel", *jobs("running"))
    model = next(node for node in finish(driver)["nodes"] if node["name"] == "model")
    assert 0 < model["passes"]["forward"] < 50 * 320

    finish(start(tmp_path, *command, "--store", "local", "--out", "here"))
    for name in ["table2.csv", "table2.md", "table2.tex", "report/report.csv", "report/report.h5"]:
        assert (tmp_path / "out" / name).read_bytes() == (tmp_path / "here" / name).read_bytes()
    assert not list(tmp_path.glob(".dgprobe/slurm/*"))


def test_small_nodes_are_packed_and_a_requeued_job_goes_on(tmp_path):
    before = set(jobs())
    driver = start(tmp_path, *fan(tmp_path, range(100), *SLURM))
    wait_until(lambda: starts(tmp_path).total() > 5)
    slurm("scontrol", "requeue", jobs("running")[0])
    wait_until(lambda: not jobs("completing"))
    for job in jobs("pending"):  # Slurm would hold it back for two minutes
        slurm("scontrol", "update", f"jobid={job}", "starttime=now")
    finish(driver)
    assert_whole(tmp_path, range(100))
    assert starts(tmp_path).total() <= 101
    assert len(set(jobs()) - before) <= 8


def test_a_restarted_driver_picks_up_its_jobs(tmp_path):
    command = fan(tmp_path, [1], "--set", "pause=6", *SLURM)
    first = start(tmp_path, *command)
    wait_until(lambda: starts(tmp_path))
    first.kill()
    first.communicate()
    before = set(jobs())
    finish(start(tmp_path, *command))
    assert starts(tmp_path) == {"1": 1}
    assert len(set(jobs()) - before) == 1  # the gather
    assert_whole(tmp_path, [1])


def test_a_node_gets_its_resources_and_ctrl_c_cancels_it(tmp_path):
    (tmp_path / "e.yaml").write_text(
        "nodes: {a: {stage: command, with: {run: 'echo $DG_CPUS > starts; sleep 999'},"
        " resources: {cpus: 2, memory: 700M, time: 2h}}}"
    )
    driver = start(tmp_path, "run", "e.yaml", *SLURM)
    assert wait_until(lambda: starts(tmp_path)) == {"2": 1}
    asked = slurm("squeue", "--noheader", "--states=running", "--format=%c %m %l")
    assert asked.split() == ["2", "700M", "2:00:00"]
    driver.send_signal(signal.SIGINT)
    finish(driver, status=130)
    wait_until(lambda: not jobs("running,pending"), 10)


def test_a_failure_names_its_log_and_a_refused_job_its_cause(tmp_path):
    (tmp_path / "e.yaml").write_text("nodes: {a: {stage: command, with: {run: echo why; exit 3}}}")
    (node,) = finish(start(tmp_path, "run", "e.yaml", "--json", *SLURM), status=1)["nodes"]
    assert (tmp_path / node["log"]).read_text().startswith("why\n")

    (tmp_path / "e.yaml").write_text(
        "nodes: {a: {stage: command, with: {run: 'true'}, resources: {gpus: 1}},"
        " b: {stage: command, with: {run: echo}}}"
    )
    a, b = finish(start(tmp_path, "run", "e.yaml", "--json", *SLURM), status=1)["nodes"]
    assert "Slurm refused" in a["error"]
    assert b["state"] == "ran"
