"""UNet2DModel checkpoints with seeded weights, saved by diffusers."""

import json
from pathlib import Path
from typing import Any

import torch
from diffusers import DDPMPipeline, DDPMScheduler, UNet2DModel

DATA = Path(__file__).parents[2] / "data"
BUNDLED = DATA / "fashion-ddpm"
ARCHITECTURES = {
    path.stem: json.loads(path.read_text()) for path in (DATA / "architectures").glob("*.json")
}


def seeded_unet(config: dict[str, Any], seed: int = 0) -> UNet2DModel:
    torch.manual_seed(seed)
    unet = UNet2DModel(**config).eval().requires_grad_(False)
    # Fresh norms are the identity, which would hide a mistake in applying them.
    for name, parameter in unet.named_parameters():
        if "norm" in name:
            parameter.add_(0.2 * torch.randn_like(parameter))
    return unet


def save(unet: UNet2DModel, folder: Path, **scheduler: Any) -> Path:
    DDPMPipeline(unet=unet, scheduler=DDPMScheduler(**scheduler)).save_pretrained(folder)
    return folder


def load(folder: Path) -> UNet2DModel:
    unet = UNet2DModel.from_pretrained(folder / "unet", low_cpu_mem_usage=False)
    return unet.eval().requires_grad_(False)
