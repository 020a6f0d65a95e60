"""DDIM and its inverses in diffusers."""

from typing import Any

import torch
from diffusers import DDIMInverseScheduler, DDIMScheduler, UNet2DModel


def follow(unet: UNet2DModel, scheduler: Any, x: torch.Tensor, steps: int) -> torch.Tensor:
    scheduler.set_timesteps(steps)
    for t in scheduler.timesteps:
        x = scheduler.step(unet(x, t).sample, t, x).prev_sample
    return x


def decode(unet: UNet2DModel, latent: torch.Tensor, steps: int = 50, **config: Any) -> torch.Tensor:
    return follow(unet, DDIMScheduler(clip_sample=False, **config), latent, steps)


def invert(unet: UNet2DModel, x: torch.Tensor, steps: int = 50) -> torch.Tensor:
    """With one pass for each step."""
    return follow(unet, DDIMInverseScheduler(clip_sample=False), x, steps)


def picard(
    unet: UNet2DModel, x: torch.Tensor, steps: int = 50, tolerance: float = 1e-4, most: int = 400
) -> tuple[torch.Tensor, torch.Tensor]:
    """The latents, and each point's passes. A step ends when no value moves by more."""
    scheduler = DDIMScheduler()
    scheduler.set_timesteps(steps)
    passes, before = torch.zeros(len(x)), torch.tensor(1.0)
    for t in scheduler.timesteps.flip(0):
        now = scheduler.alphas_cumprod[t]
        scale = (now / before).sqrt()
        weight = (1 - now).sqrt() - scale * (1 - before).sqrt()
        carried, x, active = scale * x, scale * x, torch.arange(len(x))
        for _ in range(most):
            moved = carried[active] + weight * unet(x[active], t).sample
            miss = (moved - x[active]).flatten(1).abs().amax(1) / scale
            x[active] = moved
            passes[active] += 1
            active = active[miss > tolerance]
            if len(active) == 0:
                break
        before = now
    return x, passes


def picard_steps(unet: UNet2DModel, x: torch.Tensor, steps: int = 50) -> dict[int, bool]:
    """Whether 400 iterations bring each step's RMS miss to 5·10⁻⁵, up to the first that fails."""
    scheduler = DDIMScheduler()
    scheduler.set_timesteps(steps)
    converged, before = {}, torch.tensor(1.0)
    for t in scheduler.timesteps.flip(0).tolist():
        now = scheduler.alphas_cumprod[t]
        scale = (now / before).sqrt()
        weight = (1 - now).sqrt() - scale * (1 - before).sqrt()
        carried = x = scale * x
        for _ in range(400):
            x, last = carried + weight * unet(x, t).sample, x
            converged[t] = bool(rms(x - last) <= 5e-5 * scale)
            if converged[t]:
                break
        if not converged[t]:
            break
        before = now
    return converged


def rms(difference: torch.Tensor) -> torch.Tensor:
    return difference.flatten(1).square().mean(1).sqrt()
