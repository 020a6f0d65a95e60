"""Runs and times both sides."""

import csv
import json
import math
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import torch

ROOT = Path(__file__).parents[3]
Result = TypeVar("Result")


@dataclass
class Finished:
    seconds: float
    # The most that the process and its children held at once.
    gibibytes: float
    stdout: str


def run_process(command: Sequence[Any]) -> Finished:
    peak = 0
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        start = time.perf_counter()
        process = subprocess.Popen([str(word) for word in command], stdout=stdout, stderr=stderr)
        while True:
            try:
                process.wait(0.05)
                break
            except subprocess.TimeoutExpired:
                peak = max(peak, *kibibytes_held(str(process.pid)))
        seconds = time.perf_counter() - start
        stdout.seek(0)
        stderr.seek(0)
        if process.returncode != 0:
            raise SystemExit(stderr.read())
        return Finished(seconds, peak / 2**20, stdout.read())


def kibibytes_held(pid: str) -> tuple[int, int]:
    """By all of them now, and the peak of any one, which a sample may have missed."""
    try:
        status = Path(f"/proc/{pid}/status").read_text()
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        now, peak = (int(status.split(field)[1].split()[0]) for field in ("VmRSS:", "VmHWM:"))
    except (OSError, IndexError):  # it has just ended
        return 0, 0
    for child_now, child_peak in map(kibibytes_held, children):
        now, peak = now + child_now, max(peak, child_peak)
    return now, peak


def dgprobe(folder: Path, cores: int, *arguments: Any, **params: Any) -> Finished:
    """With its store and its output in `folder`."""
    command = [ROOT / "build/bin/dgprobe", *arguments, "--json", "-j", cores]
    command += ["--store", folder / "store", "--out", folder / "out"]
    for name, value in params.items():
        command += ["--set", f"{name}={json.dumps(value)}"]
    return run_process(command)


def read_report(path: Path) -> dict[tuple[str, int | None], torch.Tensor]:
    """In the form of the peer's results."""
    values: dict[tuple[str, int | None], list[float]] = {}
    with path.open(newline="") as file:
        for row in csv.DictReader(file):
            key = row["quantity"], int(row["t"]) if row["t"] else None
            values.setdefault(key, []).append(float(row["value"] or math.nan))
    return {key: torch.tensor(column, dtype=torch.double) for key, column in values.items()}


def timed(work: Callable[[], Result]) -> tuple[float, Result]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def mean_seconds(work: Callable[[], torch.Tensor]) -> float:
    start, count = time.perf_counter(), 0
    while time.perf_counter() - start < 0.5:
        work().cpu()
        count += 1
    return (time.perf_counter() - start) / count


def print_row(work: str, ours: float, theirs: float, unit: str, style: str, error: float) -> None:
    print(
        f"| {work} | {ours:.4g} {unit} | {theirs:.4g} {unit} | {style} | {theirs / ours:.1f} "
        f"| {'' if math.isnan(error) else f'{error:.0e}'} |",
        flush=True,
    )


def require_agreement(what: str, error: float, tolerance: float = 1e-4) -> None:
    if not error <= tolerance:
        raise SystemExit(f"{what}: the answers differ by {error:.1e}, over {tolerance}")
