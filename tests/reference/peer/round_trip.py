"""DDIM inversion on the bundled model: `dgprobe invert`, plain Picard, and diffusers' scheduler."""

import json
from argparse import Namespace
from pathlib import Path

import numpy as np
import torch

from tests.reference import checkpoints, inversion
from tests.reference.peer import measure

BATCH = 64


def compare_inversion(options: Namespace, scratch: Path) -> None:
    unet = checkpoints.load(checkpoints.BUNDLED).to(memory_format=torch.channels_last)
    if options.images:
        x = torch.from_numpy(np.load(options.images)).float().view(-1, 1, 28, 28)
    else:
        noise = torch.randn(BATCH, 1, 28, 28, generator=torch.Generator().manual_seed(0))
        x = ((inversion.decode(unet, noise).clamp(-1, 1) + 1) * 127.5).round() / 127.5 - 1
    np.save(scratch / "x.npy", x)

    def report(way: str, seconds: float, passes: float, latent: torch.Tensor) -> None:
        errors = inversion.rms(inversion.decode(unet, latent) - x)
        spread = f"{errors.median():.1e} | {errors.max():.1e}"
        print(f"| {way} | {passes:.0f} | {spread} | {seconds:.3g} s |", flush=True)

    print(f"\n| {len(x)} images | passes for each | median error | largest | time |")
    print("|---|--:|--:|--:|--:|")
    for solver in ["auto", "picard"]:
        arguments = ["--model", checkpoints.BUNDLED, "--input", scratch / "x.npy"]
        run = measure.dgprobe(scratch, options.cores, "invert", *arguments, solver=solver)
        passes = sum(sum(node["passes"].values()) for node in json.loads(run.stdout)["nodes"])
        latent = torch.from_numpy(np.load(scratch / "out/latent.npy"))
        report(f"dgprobe, solver={solver}", run.seconds, passes / len(x) - 50, latent)
    seconds, parts = measure.timed(lambda: [inversion.picard(unet, b) for b in x.split(BATCH)])
    latents, counts = map(torch.cat, zip(*parts, strict=True))
    report("Picard in PyTorch", seconds, float(counts.mean()), latents)
    seconds, latent = measure.timed(lambda: inversion.invert(unet, x))
    report("DDIMInverseScheduler", seconds, 50, latent)
