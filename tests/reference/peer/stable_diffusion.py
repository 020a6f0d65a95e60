"""The time and memory of a probe of Stable Diffusion 1.5's architecture, with seeded weights."""

import multiprocessing
from argparse import Namespace
from pathlib import Path

import diffusers
import torch
from PIL import Image

from tests.reference.checkpoints import BUNDLED
from tests.reference.families import save_export, text_unet
from tests.reference.peer import measure

SIDE = 512


class Encoder(torch.nn.Module):
    def __init__(self, vae: torch.nn.Module) -> None:
        super().__init__()
        self.encoder, self.last = vae.encoder, vae.quant_conv
        self.scale = vae.config.scaling_factor

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.last(self.encoder(x))[:, :4] * self.scale


class Decoder(torch.nn.Module):
    def __init__(self, vae: torch.nn.Module) -> None:
        super().__init__()
        self.first, self.decoder = vae.post_quant_conv, vae.decoder
        self.scale = vae.config.scaling_factor

    def forward(self, z: torch.Tensor) -> torch.Tensor:
        return self.decoder(self.first(z / self.scale))


def export(folder: Path) -> None:
    family = text_unet((320, 640, 1280, 1280), SIDE // 8, (77, 768), layers_per_block=2)
    family.save(family.seeded(), folder)
    diffusers.PNDMScheduler(
        beta_start=0.00085, beta_end=0.012, beta_schedule="scaled_linear", steps_offset=1
    ).save_pretrained(folder)
    vae = diffusers.AutoencoderKL(
        down_block_types=["DownEncoderBlock2D"] * 4,
        up_block_types=["UpDecoderBlock2D"] * 4,
        block_out_channels=(128, 256, 512, 512),
        layers_per_block=2,
    ).eval()
    save_export(Encoder(vae), (torch.zeros(2, 3, SIDE, SIDE),), folder / "encoder.pt2")
    save_export(Decoder(vae), (torch.zeros(2, *family.shape),), folder / "decoder.pt2")


def time_stable_diffusion(options: Namespace, scratch: Path) -> None:
    # In a process of its own, which gives its memory back.
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.apply(export, [scratch / "model"])
    image = Image.open(BUNDLED.parent / "fashion-images/sneaker.png")
    image.convert("RGB").resize((SIDE, SIDE)).save(scratch / "x.png")
    arguments = ["--model", scratch / "model", "--input", scratch / "x.png"]
    arguments += ["--quantities", "rho,lid_trace"]
    run = measure.dgprobe(
        scratch, options.cores, "probe", *arguments, lid_grid=[], min_samples=8, max_samples=8
    )
    print(f"\nStable Diffusion 1.5: {run.seconds:.0f} s and {run.gibibytes:.1f} GiB")
    print((scratch / "out/costs.csv").read_text())
