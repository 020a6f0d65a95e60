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
        spiked = int((latent.flatten(1).abs().amax(1) > 6).sum())
        print(f"| {way} | {passes:.0f} | {spread} | {spiked} | {seconds:.3g} s |", flush=True)

    print(f"\n| {len(x)} images | passes for each | median error | largest | not typical | time |")
    print("|---|--:|--:|--:|--:|--:|")
    for way, settings in {
        "dgprobe": {},
        "dgprobe, tolerance=5e-5": {"tolerance": "5e-5"},
        "dgprobe, solver=picard": {"solver": "picard"},
    }.items():
        arguments = ["--model", checkpoints.BUNDLED, "--input", scratch / "x.npy"]
        run = measure.dgprobe(scratch, options.cores, "invert", *arguments, **settings)
        nodes = {node["name"]: node for node in json.loads(run.stdout)["nodes"]}
        latent = torch.from_numpy(np.load(scratch / "out/latent.npy"))
        report(way, run.seconds, sum(nodes["invert"]["passes"].values()) / len(x) - 50, latent)
    seconds, parts = measure.timed(lambda: [inversion.picard(unet, b) for b in x.split(BATCH)])
    latents, counts = map(torch.cat, zip(*parts, strict=True))
    report("Picard in PyTorch", seconds, float(counts.mean()), latents)
    seconds, latent = measure.timed(lambda: inversion.invert(unet, x))
    report("DDIMInverseScheduler", seconds, 50, latent)
