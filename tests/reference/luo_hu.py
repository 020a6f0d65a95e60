"""Luo and Hu's model in PyTorch, from the weights in a model artifact."""

from pathlib import Path

import h5py
import torch
from torch.nn import functional


class LuoHu:
    """Clouds are [..., points, 3], and t and z broadcast against their leading axes."""

    def __init__(self, artifact: Path, dtype: torch.dtype = torch.double) -> None:
        with h5py.File(artifact) as file:
            self.weights = {
                k: torch.from_numpy(v[()]).to(dtype) for k, v in file["weights"].items()
            }
        self.betas = torch.linspace(1e-4, 0.02, 100, dtype=torch.double)
        alpha_bar = torch.cumprod(1 - self.betas, 0)
        self.a, self.sigma = alpha_bar.sqrt().to(dtype), (1 - alpha_bar).sqrt().to(dtype)

    def linear(self, name: str, x: torch.Tensor) -> torch.Tensor:
        return functional.linear(
            x, self.weights[f"{name}.weight"], self.weights.get(f"{name}.bias")
        )

    def normed(self, name: str, x: torch.Tensor, training: bool) -> torch.Tensor:
        parts = ["running_mean", "running_var", "weight", "bias"]
        mean, variance, scale, shift = (self.weights[f"{name}.norm.{part}"] for part in parts)
        h = self.linear(f"{name}.linear", x)
        rows = functional.batch_norm(h.view(-1, len(mean)), mean, variance, scale, shift, training)
        return rows.view_as(h)

    def encode(self, cloud: torch.Tensor, training: bool = False) -> torch.Tensor:
        for i in range(3):
            cloud = self.normed(f"encoder.pointwise.{i}", cloud, training).relu()
        h = self.normed("encoder.pointwise.3", cloud, training).max(-2).values
        for i in range(2):
            h = self.normed(f"encoder.head.{i}", h, training).relu()
        return self.linear("encoder.latent", h)

    def noise(self, x: torch.Tensor, t: int | torch.Tensor, z: torch.Tensor) -> torch.Tensor:
        beta = self.betas[t].to(z.dtype).expand(z.shape[:-1])[..., None]
        context = torch.cat([beta, beta.sin(), beta.cos(), z], -1)[..., None, :]
        h = x
        for i in range(6):
            gate = self.linear(f"denoiser.{i}.gate", context).sigmoid()
            shift = self.linear(f"denoiser.{i}.shift", context)
            h = torch.addcmul(shift, self.linear(f"denoiser.{i}.linear", h), gate)
            h = functional.leaky_relu(h) if i < 5 else h
        return x + h
