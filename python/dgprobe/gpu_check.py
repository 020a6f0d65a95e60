"""`dgprobe check-gpu`: a GPU's results beside the CPU's, and its speed beside PyTorch's."""

import contextlib
import math
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch

import dgprobe
from dgprobe.installation import program
from dgprobe.peer import UNet, tangent_passes

#: Relative. The noise is the same on both devices, so only the rounding differs.
TOLERANCE = 2e-3
#: For the error of our curve, as docs/performance.md measures it: 49 probes at each of 8 levels.
PEERS_PASSES_FOR_A_CURVE = 392


def check_gpu() -> int:
    with tempfile.TemporaryDirectory(prefix="dgprobe-") as scratch:
        check = _Check(Path(scratch))
        agreed = check.parity()
        # Only a test's stand-in for a GPU is one that PyTorch does not see.
        if torch.cuda.is_available():
            print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
            check.speed(1000)
    print("The check passed." if agreed else "The check FAILED: the GPU's results differ.")
    return 0 if agreed else 1


class _Check:
    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.data = program()[0].resolve().parents[1] / "share" / "dgprobe" / "data"

    def probe(self, model: Any, inputs: Any, device: str, **options: Any) -> dgprobe.Report:
        folders: dict[str, Any] = {"out": self.scratch / "out", "store": self.scratch / "store"}
        return dgprobe.probe(model, inputs, device=device, quiet=True, **folders, **options)

    def parity(self) -> bool:
        image = self.data / "fashion-images" / "ankle-boot.png"
        agreed = self.agree("bundled model", self.data / "fashion-ddpm", image)
        model = self.export("small", UNet(width=32, blocks=1))
        return self.agree("exported UNet", model, _images(1)) and agreed

    def agree(self, title: str, model: Path, inputs: Any) -> bool:
        asked = {"quantities": ["lid_trace", "surprise", "rho"], "set": {"kappa_grid": [4]}}
        gpu, cpu = (self.probe(model, inputs, where, **asked).table for where in ("cuda", "cpu"))
        misses = (gpu["value"] - cpu["value"]).abs() / cpu["value"].abs().clip(lower=1)
        worst = misses.max(skipna=False)
        print(f"{title}: {len(cpu)} values differ from the CPU's by at most {worst:.1e}")
        return bool(worst <= TOLERANCE)

    def export(self, name: str, network: UNet) -> Path:
        return dgprobe.export(network, self.scratch / name, process="noise", shape=UNet.SHAPE)

    def speed(self, count: int) -> None:
        network = UNet()
        model = self.export("cifar", network)

        def tangents(samples: int) -> float:
            settings = {"flipd.samples": samples, "max_samples": 0, "lid_grid": [4]}
            report = self.probe(model, _images(1), "cuda", quantities="lid_flipd", set=settings)
            return sum(n["seconds"] for n in report.summary["nodes"] if n["passes"]["tangent"])

        # The difference leaves out what it takes to start.
        ours = (tangents(17408) - tangents(1024)) / 16384
        with _peak_memory() as peak:
            start = time.perf_counter()
            self.probe(model, _images(count), "cuda", quantities="lid_trace")
            curve = time.perf_counter() - start
        theirs = {name: _seconds(run) / rows for name, rows, run in tangent_passes(network.cuda())}
        best = min(theirs, key=lambda name: theirs[name])
        print(
            f"tangent pass: {1e3 * ours:.3f} ms, and {1e3 * theirs[best]:.3f} ms in PyTorch by "
            f"{best}: {theirs[best] / ours:.1f}×"
        )
        jvp = min(seconds for name, seconds in theirs.items() if name.startswith("jvp"))
        peer = jvp * PEERS_PASSES_FOR_A_CURVE * count
        print(
            f"curves of {count} images: {curve:.1f} s, and {peer:.0f} s for "
            f"{PEERS_PASSES_FOR_A_CURVE} of PyTorch's jvp an image: {peer / curve:.1f}×"
        )
        print(f"memory of the GPU for those curves: {peak() / 2**20:.0f} MiB")


def _images(count: int) -> torch.Tensor:
    return torch.rand(count, *UNet.SHAPE, generator=torch.Generator().manual_seed(0)) * 2 - 1


def _seconds(run: Callable[[], Any]) -> float:
    least = math.inf
    for _ in range(5):
        start = time.perf_counter()
        run()
        torch.cuda.synchronize()
        least = min(least, time.perf_counter() - start)
    return least


@contextlib.contextmanager
def _peak_memory() -> Iterator[Callable[[], int]]:
    """That which any process takes meanwhile."""
    free = [torch.cuda.mem_get_info()[0]]
    done = threading.Event()

    def watch() -> None:
        while not done.wait(0.05):
            free.append(torch.cuda.mem_get_info()[0])

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield lambda: free[0] - min(free)
    finally:
        done.set()
