"""σ_max to 0.1% on the bundled model: our Lanczos beside power iteration in PyTorch.

Both stop by themselves, on their residuals, and neither time includes starting the program.
"""

import json
from argparse import Namespace
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from tests.reference import checkpoints
from tests.reference.peer import measure
from tests.reference.peer.recipe import Products
from tests.reference.peer.unet import UNet

TIMESTEPS = [4, 30, 100, 300]
TOLERANCE = 1e-3


def by_double_backward(model: UNet, x: Tensor, t: int) -> Products:
    """The backward pass is linear in its cotangent, so its own backward pass is the tangent."""
    recorded = x[0].clone().requires_grad_()
    with sdpa_kernel(SDPBackend.MATH):
        output = model.run(recorded, t)
    cotangent = torch.zeros_like(output, requires_grad=True)
    pulled = torch.autograd.grad(output, recorded, cotangent, create_graph=True)[0]
    return (
        lambda v: torch.autograd.grad(pulled, cotangent, v[0], retain_graph=True)[0][None],
        lambda u: torch.autograd.grad(output, recorded, u[0], retain_graph=True)[0][None],
    )


def power_iteration(model: UNet, points: Tensor, t: int, style: str) -> Tensor:
    """For all the points in one batch, which each leaves as it converges."""
    values, active = torch.zeros(len(points)), torch.arange(len(points))
    v = torch.randn(points.shape, generator=torch.Generator().manual_seed(t))[None]
    while len(active):
        linearize = UNet.linearize if style == "jvp" else by_double_backward
        tangent, adjoint = linearize(model, points[active][None], t)
        done = torch.zeros(len(active), dtype=torch.bool)
        while not done.any():
            unit = v / v.norm(dim=-1, keepdim=True)
            v = adjoint(tangent(unit))
            rayleigh = (unit * v).sum(-1, keepdim=True)
            done = ((v - rayleigh * unit).norm(dim=-1) <= 2 * TOLERANCE * rayleigh[..., 0])[0]
        values[active] = rayleigh.flatten().sqrt()
        active, v = active[~done], v[:, ~done]
    return values


def compare_sigma_max(_: Namespace, scratch: Path) -> None:
    images = checkpoints.DATA / "fashion-images"
    arguments = ["--model", checkpoints.BUNDLED, "--input", images, "--quantities", "sigma_max"]
    run = measure.dgprobe(scratch, 1, "probe", *arguments, at="clean", kappa_grid=TIMESTEPS)
    seconds = sum(node["seconds"] for node in json.loads(run.stdout)["nodes"])
    report = measure.read_report(scratch / "out/report.csv")
    ours = torch.cat([report["sigma_max", t] for t in TIMESTEPS])

    torch.set_num_threads(1)
    model = UNet(checkpoints.load(checkpoints.BUNDLED), "eager", 4)
    a = torch.cumprod(1 - model.betas, 0).sqrt().float()
    pixels = np.stack([np.array(Image.open(path)) for path in sorted(images.glob("*.png"))])
    points = torch.from_numpy(pixels).flatten(1) / 127.5 - 1

    def work(style: str) -> Tensor:
        return torch.cat([power_iteration(model, a[t] * points, t, style) for t in TIMESTEPS])

    for style in ["jvp", "double backward"]:
        theirs, values = measure.timed(lambda: work(style))  # noqa: B023
        error = float((values / ours - 1).abs().max())
        measure.print_row("16 values of σ_max, on one core", seconds, theirs, "s", style, error)
        measure.require_agreement("σ_max", error, TOLERANCE)
