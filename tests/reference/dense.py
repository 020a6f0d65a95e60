"""Dense Jacobians of a diffusers UNet, by autograd."""

from pathlib import Path

import numpy as np
import torch
from diffusers import UNet2DModel
from PIL import Image


def read_image(path: Path) -> torch.Tensor:
    return torch.from_numpy(np.asarray(Image.open(path)) / 127.5 - 1).float()[None]


def noise_and_jacobian(unet: UNet2DModel, x: torch.Tensor, t: int) -> tuple[np.ndarray, np.ndarray]:
    """At one point [C, H, W], flattened, in double precision."""
    batch = 16
    points = x.expand(batch, *x.shape).clone().requires_grad_()
    noise = unet(points, t).sample.flatten(1)
    rows = [
        torch.autograd.grad(noise, points, part, retain_graph=True)[0].flatten(1)
        for part in torch.eye(x.numel()).split(batch)
    ]
    return noise[0].detach().double().numpy(), torch.cat(rows).double().numpy()
