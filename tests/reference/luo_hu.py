"""Luo and Hu's trained model in PyTorch, from the weights in a model artifact."""

from pathlib import Path

import h5py
import torch
from torch.nn import functional


class LuoHu:
    def __init__(self, artifact: Path) -> None:
        with h5py.File(artifact) as file:
            self.weights = {k: torch.from_numpy(v[()]).double() for k, v in file["weights"].items()}
        self.betas = torch.linspace(1e-4, 0.02, 100, dtype=torch.double)
        alpha_bar = torch.cumprod(1 - self.betas, 0)
        self.a, self.sigma = alpha_bar.sqrt(), (1 - alpha_bar).sqrt()

    def linear(self, name: str, x: torch.Tensor) -> torch.Tensor:
        return functional.linear(
            x, self.weights[f"{name}.weight"], self.weights.get(f"{name}.bias")
        )

    def normed(self, name: str, x: torch.Tensor) -> torch.Tensor:
        parts = ["running_mean", "running_var", "weight", "bias"]
        mean, variance, scale, shift = (self.weights[f"{name}.norm.{part}"] for part in parts)
        return functional.batch_norm(self.linear(f"{name}.linear", x), mean, variance, scale, shift)

    def encode(self, cloud: torch.Tensor) -> torch.Tensor:
        for i in range(3):
            cloud = self.normed(f"encoder.pointwise.{i}", cloud).relu()
        h = self.normed("encoder.pointwise.3", cloud).amax(0, keepdim=True)
        for i in range(2):
            h = self.normed(f"encoder.head.{i}", h).relu()
        return self.linear("encoder.latent", h)[0]

    def noise(self, x: torch.Tensor, t: int, z: torch.Tensor) -> torch.Tensor:
        beta = self.betas[t : t + 1]
        context = torch.cat([beta, beta.sin(), beta.cos(), z])
        h = x
        for i in range(6):
            gate = self.linear(f"denoiser.{i}.gate", context).sigmoid()
            h = self.linear(f"denoiser.{i}.linear", h) * gate + self.linear(
                f"denoiser.{i}.shift", context
            )
            h = functional.leaky_relu(h) if i < 5 else h
        return x + h
