"""A real one-node Slurm on loopback, with its own ports, key and state. It needs root."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.end_to_end.processes import wait_until

CONFIGURATION = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=500
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1,requeue_delay=1
SlurmdParameters=config_overrides
MaxArraySize=4
JobAcctGatherType=jobacct_gather/linux
JobAcctGatherParams=OverMemoryKill
JobAcctGatherFrequency=task=600
ReturnToService=2
MpiDefault=none
MailProg=/bin/true
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000
PartitionName=main Nodes=localhost Default=YES State=UP
PartitionName=short Nodes=localhost MaxTime=10 DefaultTime=5 State=UP
PartitionName=closed Nodes=localhost State=DOWN
"""


def free_ports():
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        return a.getsockname()[1], b.getsockname()[1]


def slurm(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout


@pytest.fixture(scope="session", autouse=True)
def cluster():
    if os.geteuid() != 0 or not shutil.which("slurmctld"):
        pytest.fail("these tests need root, and Debian's slurmctld, slurmd, slurm-client and munge")
    with tempfile.TemporaryDirectory() as name, pytest.MonkeyPatch.context() as patch:
        folder = Path(name)
        (folder / "slurm.conf").write_text(CONFIGURATION.format(folder=folder, ports=free_ports()))
        patch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
        (folder / "key").touch(0o600)
        (folder / "key").write_bytes(os.urandom(128))
        munged = ["munged", "--foreground", "--force", f"--key-file={folder}/key"]
        munged += [f"--socket={folder}/munge.socket", f"--pid-file={folder}/munge.pid"]
        daemons = []
        with open(folder / "log", "w") as log:
            try:
                for command in [
                    [*munged, f"--seed-file={folder}/seed"],
                    ["slurmctld", "-D"],
                    ["slurmd", "-D", "-N", "localhost"],
                ]:
                    daemons.append(subprocess.Popen(command, stdout=log, stderr=log))
                    wait_until((folder / "munge.socket").exists)
                wait_until(lambda: "idle\n" in slurm("sinfo", "--noheader", "--format=%t"))
                yield
                slurm("scancel", "--user=root")
                wait_until(lambda: not slurm("squeue", "--noheader"))
            finally:
                print((folder / "log").read_text()[-3000:])
                for daemon in reversed(daemons):
                    daemon.terminate()
                    daemon.wait()
