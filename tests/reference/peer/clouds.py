"""Table 2's work in PyTorch: training Luo and Hu's model, and probing it on a batch of clouds."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from tests.reference.luo_hu import LuoHu
from tests.reference.peer.compiler import compiled
from tests.reference.peer.recipe import Products, Recipe, Results
from tests.reference.peer.seeds import Random

BATCH = 16
# The 3-D points in one call. More leave the processor's caches, and are slower.
CHUNK = 2048


def in_style(function: Callable[..., Tensor], style: str) -> Callable[..., Tensor]:
    return compiled(function, freeze=False) if style == "compiled" else function


def denoising_loss(model: LuoHu, x0: Tensor, t: Tensor, noise: Tensor) -> Tensor:
    x = model.a[t, None, None] * x0 + model.sigma[t, None, None] * noise
    return torch.nn.functional.mse_loss(model.noise(x, t, model.encode(x0, training=True)), noise)


def train(model: LuoHu, clouds: Tensor, epochs: int, seed: int, style: str) -> list[float]:
    parameters = [w.requires_grad_() for name, w in model.weights.items() if "running" not in name]
    optimiser = torch.optim.Adam(parameters, lr=2e-3, fused=True)
    loss_of = in_style(denoising_loss, style)
    root = Random(seed).split("main", "train_luo_hu")
    losses: list[float] = []
    for epoch in range(epochs):
        for batch in root.split("order", epoch).permutation(len(clouds)).split(BATCH):
            random = root.split("noise", len(losses))
            t = random.integers(BATCH, len(model.betas))
            x0 = clouds[batch]
            loss = loss_of(model, x0, t, random.normal(BATCH, x0[0].numel()).view_as(x0))
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(parameters, 10, foreach=True)
            optimiser.step()
            losses.append(loss.item())
    return losses


class Conditioned:
    """A `Model` with each cloud's own latent."""

    block = 3

    def __init__(self, model: LuoHu, clouds: Tensor, style: str) -> None:
        self.model, self.betas = model, model.betas
        self.z = model.encode(clouds)[:, None]
        self.flowing = in_style(LuoHu.noise, style)

    def chunked(self, x: Tensor, work: Callable[[Tensor, Tensor], Tensor]) -> Tensor:
        clouds = x.unflatten(2, (-1, 3))
        size = max(1, CHUNK // clouds[0].shape[:2].numel())
        pairs = zip(clouds.split(size), self.z.split(size), strict=True)
        return torch.cat([work(*pair) for pair in pairs]).flatten(-2)

    def noise(self, x: Tensor, t: int) -> Tensor:
        return self.chunked(x, lambda clouds, z: self.model.noise(clouds, t, z))

    def noise_and_gradient(self, x: Tensor, t: int) -> tuple[Tensor, Tensor]:
        def both(clouds: Tensor, z: Tensor) -> Tensor:
            clouds = clouds.detach().requires_grad_()
            noise = self.flowing(self.model, clouds, torch.tensor([t]), z)
            return torch.stack([noise.detach(), torch.autograd.grad(noise, clouds, noise)[0]], 1)

        result = self.chunked(x, both)
        return result[:, 0], result[:, 1]

    def linearize(self, x: Tensor, t: int) -> Products:
        def noise(y: Tensor) -> Tensor:
            return self.noise(y, t)

        return (
            lambda v: torch.func.jvp(noise, (x.contiguous(),), (v,))[1],
            lambda u: torch.func.vjp(noise, x)[1](u)[0],
        )


def probe(model: LuoHu, clouds: Tensor, params: dict[str, Any], style: str) -> Results:
    recipe = Recipe(Conditioned(model, clouds, style), clouds, params)
    results = recipe.run()
    streams = recipe.streams("chamfer", 0)
    fresh = [stream.split("steps") for stream in streams]
    decoded = recipe.sample(recipe.normal(streams, 1), len(model.betas), fresh).view_as(clouds)
    apart = torch.cdist(clouds.double(), decoded.double())
    results["chamfer", None] = apart.amin(1).mean(1) + apart.amin(2).mean(1)
    return results
