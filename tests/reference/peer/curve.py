"""The dimension curve on CIFAR-10's real weights, beside Hutchinson probes through `jvp`.

The peer is timed on a few probes at each level. Their spread then says how many it would need for
our error, which is the standard error that we report, bias included.
"""

import csv
from argparse import Namespace
from pathlib import Path

import numpy as np
import torch
from diffusers import UNet2DModel
from PIL import Image
from torch import Tensor

from tests.reference import closed_form
from tests.reference.peer import measure
from tests.reference.peer.unet import UNet

NAME = "google/ddpm-cifar10-32"
PROBES = 8
# A smaller value's error counts as a share of this.
LEAST = 25


def sample_images() -> np.ndarray:
    """The two samples of Figure 6."""
    files = sorted((measure.ROOT / "results").glob("figure6_image*.png"))
    images = [Image.open(file).resize((32, 32), Image.Resampling.NEAREST) for file in files]
    return np.stack([np.asarray(image.convert("RGB")).transpose(2, 0, 1) for image in images])


def hutchinson(model: UNet, point: Tensor, t: int) -> Tensor:
    """Each probe has its own noised point."""
    x = closed_form.a(t) * point + closed_form.sigma(t) * torch.randn(1, PROBES, len(point))
    v = torch.randint(2, x.shape) * 2.0 - 1
    tangent, _ = model.linearize(x, t)
    return len(point) - closed_form.sigma(t) * (v * tangent(v)).sum(-1)[0]


def compare_curve(options: Namespace, scratch: Path) -> None:
    pixels = np.load(options.photographs) if options.photographs else sample_images()
    np.save(scratch / "x.npy", pixels)
    arguments = ["--model", NAME, "--input", scratch / "x.npy", "--quantities", "lid_trace"]
    ours = measure.dgprobe(scratch, options.cores, "probe", *arguments)
    with (scratch / "out/report.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    values, errors = (
        torch.tensor([float(row[key]) for row in rows]) for key in ["value", "stderr"]
    )
    levels = [int(row["t"]) for row in rows[: len(rows) // len(pixels)]]

    unet = UNet2DModel.from_pretrained(NAME, low_cpu_mem_usage=False).eval().requires_grad_(False)
    points = torch.from_numpy(pixels).flatten(1) / 127.5 - 1
    torch.manual_seed(0)
    styles = {style: UNet(unet, style, 8) for style in ["eager", "channels-last"]}
    style = min(styles, key=lambda s: measure.timed(lambda: hutchinson(styles[s], points[0], 4))[0])
    seconds, samples = measure.timed(
        lambda: torch.stack([hutchinson(styles[style], x, t) for x in points for t in levels])
    )

    scale = values.clamp_min(LEAST)
    error = float((errors / scale).square().mean().sqrt())
    spread = samples.std(1) / scale
    needed = float(spread.square().mean()) / error**2
    work = (
        f"{len(pixels)} curves to {error:.1%}, for which the peer needs {needed:.0f} probes a level"
    )
    measure.print_row(work, ours.seconds, seconds * needed / PROBES, "s", style, float("nan"))
    doubt = (samples.var(1) / PROBES + errors**2).sqrt()
    scores = (samples.mean(1) - values) / doubt
    measure.require_agreement(
        "the curves, in standard errors", float(scores.square().mean().sqrt()), 2
    )
