"""The three kinds of pass, beside the quickest of PyTorch's ways to make each."""

import json
import statistics
from argparse import Namespace
from pathlib import Path

import torch

from tests.reference import checkpoints
from tests.reference.passes import Pass, our_passes, relative_error
from tests.reference.peer import measure
from tests.reference.peer.unet import UNet

TIMESTEP = 30
ROUNDS = 3
BATCHES = {"bundled": 8, "cifar10": 8, "celebahq": 1, "narrow64": 4, "wide40": 4}
# No kernel was tuned on these two.
UNTUNED = {
    "narrow64": {
        "sample_size": 64,
        "block_out_channels": [64, 128, 192, 256],
        "down_block_types": ["DownBlock2D"] * 3 + ["AttnDownBlock2D"],
        "up_block_types": ["AttnUpBlock2D"] + ["UpBlock2D"] * 3,
    },
    "wide40": {
        "sample_size": 40,
        "in_channels": 4,
        "out_channels": 4,
        "layers_per_block": 1,
        "attention_head_dim": 32,
        "block_out_channels": [160, 320, 480],
        "down_block_types": ["DownBlock2D", "AttnDownBlock2D", "AttnDownBlock2D"],
        "up_block_types": ["AttnUpBlock2D", "AttnUpBlock2D", "UpBlock2D"],
    },
}


def checkpoint(name: str, scratch: Path) -> Path:
    if name == "bundled":
        return checkpoints.BUNDLED
    config = (checkpoints.ARCHITECTURES | UNTUNED)[name]
    return checkpoints.save(checkpoints.seeded_unet(config), scratch / name)


def time_ours(folder: Path, batch: int, options: Namespace) -> dict[str, float]:
    command = [options.programs / "pass_benchmark", "--benchmark_format=json"]
    command += [f"--benchmark_filter=[dt]/batch:.*cores:{options.cores}/"]
    output = measure.run_process([*command, options.device, f"{folder}:{batch}"]).stdout
    cases = json.loads(output)["benchmarks"]
    return {case["name"].split("/")[1]: case["real_time"] / batch for case in cases}


def peer_passes(model: UNet, x: torch.Tensor, v: torch.Tensor) -> dict[str, Pass]:
    rows = v.flatten(1)[None]
    tangent, adjoint = model.linearize(x.flatten(1).expand_as(rows), TIMESTEP)
    return {
        "forward": lambda: model.noise(rows, TIMESTEP).view_as(v),
        "tangent": lambda: tangent(rows).view_as(v),
        "adjoint": lambda: adjoint(rows).view_as(v),
    }


def compare_model(name: str, folder: Path, options: Namespace) -> None:
    batch = BATCHES[name]
    unet = checkpoints.load(folder).to(options.device)
    models = {style: UNet(unet, style, batch) for style in options.styles}
    rows = torch.randn(1 + batch, *models[options.styles[0]].shape).to(options.device)
    answers = our_passes(options.programs / "run_passes", folder, TIMESTEP, rows[:1], rows[1:])
    peers = {
        (kind, style): run
        for style, model in models.items()
        for kind, run in peer_passes(model, rows[:1], rows[1:]).items()
        if (kind, style) != ("tangent", "compiled")  # which would be the same torch.func.jvp
    }
    errors = {case: relative_error(answers[case[0]], run()) for case, run in peers.items()}

    # The two take turns, so that a change in the machine's speed falls on both.
    ours, theirs = [], []
    for _ in range(ROUNDS):
        ours.append(time_ours(folder, batch, options))
        theirs.append({case: measure.mean_seconds(run) for case, run in peers.items()})
    for kind in ["forward", "tangent", "adjoint"]:
        best, style = min(
            (1000 * statistics.median(times[case] for times in theirs) / batch, case[1])
            for case in peers
            if case[0] == kind
        )
        our_time = statistics.median(times[kind] for times in ours)
        work = f"{name} {kind}, batch {batch}"
        measure.print_row(work, our_time, best, "ms", style, errors[kind, style])
    measure.require_agreement(name, max(errors.values()))


def compare_passes(options: Namespace, scratch: Path) -> None:
    for name in options.models:
        compare_model(name, checkpoint(name, scratch), options)
