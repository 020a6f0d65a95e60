"""Starting dgprobe in the background, and finding every process that it leads to."""

import contextlib
import json
import os
import subprocess
import time
from pathlib import Path

from tests.conftest import BUILD

DGPROBE = BUILD / "bin" / "dgprobe"


def start(folder, *arguments):
    """Its descendants inherit a variable that names the folder."""
    return subprocess.Popen(
        [DGPROBE, *map(str, arguments)],
        cwd=folder,
        env=os.environ | {"STARTED_IN": str(folder)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process, status=0):
    stdout, stderr = process.communicate(timeout=300)
    assert process.returncode == status, stderr
    return json.loads(stdout) if stdout.startswith("{") else stdout


def processes(folder):
    """The names of the live ones, by their ids."""
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if f"STARTED_IN={folder}\0".encode() in (process / "environ").read_bytes():
                found[int(process.name)] = (process / "comm").read_text().strip()
    return found


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.01)
    return result
