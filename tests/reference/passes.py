"""The three kinds of pass in PyTorch and in dgprobe, on the same inputs."""

import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from diffusers import UNet2DModel
from torch.nn.attention import SDPBackend, sdpa_kernel

from tests.device import DEVICE

Pass = Callable[[], torch.Tensor]


def torch_passes(unet: UNet2DModel, t: int, x: torch.Tensor, v: torch.Tensor) -> dict[str, Pass]:
    return passes_of(lambda inputs: unet(inputs, t).sample, x, v)


def passes_of(
    noise: Callable[[torch.Tensor], torch.Tensor], x: torch.Tensor, v: torch.Tensor
) -> dict[str, Pass]:
    """At the point x [1, ...], for the vectors v. The adjoint reuses a retained graph."""
    points = x.expand_as(v).clone()

    def tangent() -> torch.Tensor:
        with sdpa_kernel(SDPBackend.MATH):  # the fused kernels have no forward derivative
            return torch.func.jvp(noise, (points,), (v,))[1]

    recorded = points.clone().requires_grad_()
    output = noise(recorded)
    return {
        "forward": lambda: noise(v),
        "tangent": tangent,
        "adjoint": lambda: torch.autograd.grad(output, recorded, v, retain_graph=True)[0],
    }


def our_passes(
    program: Path,
    checkpoint: Path,
    t: int,
    x: torch.Tensor,
    v: torch.Tensor,
    *guidance: float,
    fallbacks: set[str] | None = None,
) -> dict[str, torch.Tensor]:
    """The same from `run_passes`, and `linearize`: the output at x.

    `guidance` may have a class, and then the null class and w. `fallbacks` receives the
    operations that had LibTorch's derivatives.
    """
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "in.npy"), Path(folder, "out")
        np.save(source, torch.cat([x, v]).cpu().numpy())
        words = [program, checkpoint, "cuda" if x.is_cuda else DEVICE, t, source, target, *guidance]
        printed = subprocess.check_output([str(word) for word in words], text=True)
        if fallbacks is not None:
            fallbacks.update(printed.split())
        rows = torch.from_numpy(np.fromfile(target, np.float32)).view(-1, *x.shape[1:])
    parts = rows.to(x.device).split([1, len(v), len(v), len(v)])
    return dict(zip(["linearize", "forward", "tangent", "adjoint"], parts, strict=True))


def relative_error(ours: torch.Tensor, reference: torch.Tensor) -> float:
    """The worst row's."""
    difference = (ours - reference).double().flatten(1).norm(dim=1)
    return float((difference / reference.double().flatten(1).norm(dim=1)).max())
