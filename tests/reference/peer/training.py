"""Steps of `dgprobe train` on 10,000 rows of 100 columns, beside PyTorch's on the same network.

Each side has one core, as `dgprobe train` gives one to each of its two networks.
"""

import csv
import math
import time
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from tests.reference.peer import measure
from tests.reference.peer.compiler import compiled
from tests.reference.row_network import RowNetwork

STEPS = 2000
BATCH = 128


def seconds_of_step(network: RowNetwork, codes: Tensor, loss: Callable[..., Tensor]) -> float:
    optimiser = torch.optim.Adam(network.parameters(), 1e-4, (0.9, 0.99), fused=True)
    levels = 0.01 * 2 ** torch.linspace(0, 7, BATCH).repeat(2)[:, None]
    scales = network.scales(levels)
    for step in range(-20, STEPS):
        if step == 0:
            start = time.process_time()
        half = torch.randn(BATCH, codes.shape[1])
        noise = torch.cat([half, -half])
        rows = codes[torch.randint(len(codes), (BATCH,))].repeat(2, 1)
        loss(rows, levels, noise, scales).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1, foreach=True)
        optimiser.step()
        optimiser.zero_grad()
    return (time.process_time() - start) / STEPS


def compare_training(options: Namespace, scratch: Path) -> None:
    random = np.random.default_rng(0)
    rows = np.tanh(random.normal(size=(10_000, 12)) @ random.normal(size=(12, 100)) / 3)
    np.save(scratch / "x.npy", rows)
    measure.dgprobe(scratch, 1, "train", "--input", scratch / "x.npy", steps=STEPS)
    with (scratch / "out/costs.csv").open(newline="") as file:
        costs = {row["node"]: float(row["core_seconds"]) for row in csv.DictReader(file)}

    torch.set_num_threads(1)
    network = RowNetwork(scratch / "out")
    codes = network.encode(torch.from_numpy(rows))

    def loss(x: Tensor, levels: Tensor, noise: Tensor, scales: tuple[Tensor, ...]) -> Tensor:
        error = network(torch.addcmul(x, levels, noise), scales) - noise
        return error.square().sum() / len(error)

    for style, function in {"eager": loss, "compiled": compiled(loss, freeze=False)}.items():
        theirs = seconds_of_step(network, codes, function)
        ours = costs["model"] / STEPS
        measure.print_row("a training step", 1e3 * ours, 1e3 * theirs, "ms", style, math.nan)
