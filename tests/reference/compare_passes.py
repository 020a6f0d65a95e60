"""Times dgprobe's network passes beside eager PyTorch's, and checks that they agree."""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import torch

from tests.reference import checkpoints
from tests.reference.passes import Pass, our_passes, relative_error, torch_passes

TIMESTEP = 30
ROUNDS = 3
CASES = {"bundled": [1, 16], "cifar10": [1, 8], "celebahq": [1]}


def time_ours(
    program: Path, folder: Path, options: argparse.Namespace, batch: int
) -> dict[str, float]:
    command = [program, "--benchmark_format=json", folder, options.device, options.threads, batch]
    result = subprocess.run([str(word) for word in command], check=True, capture_output=True)
    cases = json.loads(result.stdout)["benchmarks"]
    return {case["name"].split("/")[0]: case["real_time"] / batch for case in cases}


def time_torch(run: Pass, batch: int) -> float:
    start, count = time.perf_counter(), 0
    while time.perf_counter() - start < 0.5:
        run().cpu()
        count += 1
    return 1000 * (time.perf_counter() - start) / (count * batch)


def compare(name: str, folder: Path, options: argparse.Namespace, batch: int) -> None:
    unet = checkpoints.load(folder).to(options.device)
    size = unet.config.sample_size
    rows = torch.randn(1 + batch, unet.config.in_channels, size, size).to(options.device)
    peer = torch_passes(unet, TIMESTEP, rows[:1], rows[1:])
    answers = our_passes(options.programs / "run_passes", folder, TIMESTEP, rows[:1], rows[1:])
    errors = {kind: relative_error(answers[kind], run()) for kind, run in peer.items()}

    # The two take turns, so that a change in the machine's speed falls on both.
    ours, theirs = [], []
    for _ in range(ROUNDS):
        ours.append(time_ours(options.programs / "pass_benchmark", folder, options, batch))
        theirs.append({kind: time_torch(run, batch) for kind, run in peer.items()})
    for kind, error in errors.items():
        our_time = statistics.median(times[kind] for times in ours)
        their_time = statistics.median(times[kind] for times in theirs)
        print(
            f"| {name} | {batch} | {kind} | {our_time:.1f} | {their_time:.1f} "
            f"| {their_time / our_time:.1f} | {error:.0e} |",
            flush=True,
        )
    if max(errors.values()) > 1e-4:
        raise SystemExit("the answers differ by more than 1e-4")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder of pass_benchmark and run_passes")
    parser.add_argument("--models", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    torch.backends.cudnn.allow_tf32 = False

    print("| model | batch | pass | ours, ms | PyTorch, ms | ratio | relative error |")
    print("|---|--:|---|--:|--:|--:|--:|")
    for name in options.models:
        with tempfile.TemporaryDirectory() as scratch:
            folder = checkpoints.BUNDLED
            if name != "bundled":
                unet = checkpoints.seeded_unet(checkpoints.ARCHITECTURES[name])
                folder = checkpoints.save(unet, Path(scratch))
            for batch in CASES[name]:
                compare(name, folder, options, batch)


if __name__ == "__main__":
    main()
