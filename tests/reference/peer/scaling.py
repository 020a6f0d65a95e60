"""How `dgprobe probe` scales with the cores, the points and their size. This has no peer."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

from tests.reference import checkpoints
from tests.reference.peer import measure

# Every step of the `paper` recipe, with short loops.
SHORT = {
    "lid_grid": [4],
    "kappa_grid": [4, 30],
    "basin_grid": [30],
    "plateau_grid": [2],
    "flow_steps": 4,
    "sampling_steps": 2,
    "power_steps": 10,
}
CONVOLUTIONAL = {
    "block_out_channels": [64, 128, 128],
    "down_block_types": ["DownBlock2D"] * 3,
    "up_block_types": ["UpBlock2D"] * 3,
    "add_attention": False,
}


def probe(
    scratch: Path, config: dict[str, Any] | None, points: int, cores: int
) -> measure.Finished:
    folder = scratch / str(len(list(scratch.iterdir())))
    folder.mkdir()
    model, shape = checkpoints.BUNDLED, [1, 28, 28]
    if config is not None:
        model = checkpoints.save(checkpoints.seeded_unet(config), folder / "model")
        shape = [3, *np.broadcast_to(config["sample_size"], 2)]
    np.save(folder / "x.npy", np.random.default_rng(0).uniform(-1, 1, [points, *shape]))
    arguments = ["--model", model, "--input", folder / "x.npy", "--recipe", "paper"]
    return measure.dgprobe(folder, cores, "probe", *arguments, **SHORT)


def report(change: str, before: measure.Finished, after: measure.Finished) -> None:
    print(
        f"| {change} | {before.seconds:.3g} s, {before.gibibytes:.2f} GiB "
        f"| {after.seconds:.3g} s, {after.gibibytes:.2f} GiB "
        f"| {after.seconds / before.seconds:.2f} |",
        flush=True,
    )


def compare_scaling(options: Namespace, scratch: Path) -> None:
    cores, cifar10 = options.cores, checkpoints.ARCHITECTURES["cifar10"]
    print("\n| change | before | after | time, after ÷ before |\n|---|--:|--:|--:|")
    report(f"1 core to {cores}, on cifar10", *(probe(scratch, cifar10, 4, n) for n in (1, cores)))
    report("20 points to 200, on bundled", *(probe(scratch, None, n, cores) for n in (20, 200)))
    sizes = [CONVOLUTIONAL | {"sample_size": size} for size in ([32, 32], [64, 160])]
    report("D = 3,072 to 30,720", *(probe(scratch, config, 2, cores) for config in sizes))
