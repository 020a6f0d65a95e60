"""UNet2DModel checkpoints with seeded weights, saved by diffusers."""

from pathlib import Path
from typing import Any

import torch
from diffusers import DDPMPipeline, DDPMScheduler, UNet2DModel

BUNDLED = Path(__file__).parents[2] / "data" / "fashion-ddpm"


def google(size: int, channels: list[int], attention_level: int) -> dict[str, Any]:
    kinds = ["Attn" if level == attention_level else "" for level in range(len(channels))]
    return {
        "sample_size": size,
        "block_out_channels": channels,
        "down_block_types": [kind + "DownBlock2D" for kind in kinds],
        "up_block_types": [kind + "UpBlock2D" for kind in reversed(kinds)],
        "attention_head_dim": None,
        "downsample_padding": 0,
        "flip_sin_to_cos": False,
        "freq_shift": 1,
        "norm_eps": 1e-6,
    }


ARCHITECTURES = {
    "cifar10": google(32, [128, 256, 256, 256], 1),
    "celebahq": google(256, [128, 128, 256, 256, 512, 512], 4),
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
