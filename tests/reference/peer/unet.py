"""diffusers' UNet2DModel, set up in each of the ways that a user might make it quick."""

import copy

import torch
from diffusers import UNet2DModel
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from tests.reference.peer.compiler import compiled
from tests.reference.peer.recipe import Products

STYLES = ["eager", "channels-last", "compiled"]


class UNet:
    """A `Model` for one point. A compiled one is compiled only for whole batches, since each
    further shape takes minutes."""

    block = 0

    def __init__(self, unet: UNet2DModel, style: str, batch: int) -> None:
        self.betas = torch.linspace(1e-4, 0.02, 1000, dtype=torch.double)
        self.batch = batch
        size = unet.config.sample_size
        self.shape = unet.config.in_channels, *([size] * 2 if isinstance(size, int) else size)
        self.layout = torch.contiguous_format if style == "eager" else torch.channels_last
        self.eager = unet if style == "eager" else copy.deepcopy(unet).to(memory_format=self.layout)
        self.whole = compiled(self.eager, freeze=True) if style == "compiled" else self.eager

    def run(self, rows: Tensor, t: int, eager: bool = False) -> Tensor:
        images = rows.unflatten(1, self.shape).contiguous(memory_format=self.layout)
        network = self.whole if len(rows) == self.batch and not eager else self.eager
        return network(images, torch.tensor(t, device=rows.device)).sample.flatten(1)

    @torch.no_grad()
    def noise(self, x: Tensor, t: int) -> Tensor:
        return torch.cat([self.run(rows, t) for rows in x[0].split(self.batch)])[None]

    def noise_and_gradient(self, x: Tensor, t: int) -> tuple[Tensor, Tensor]:
        noises, gradients = [], []
        for rows in x[0].split(self.batch):
            recorded = rows.detach().requires_grad_()
            noise = self.run(recorded, t)
            gradients.append(torch.autograd.grad(noise, recorded, noise)[0])
            noises.append(noise.detach())
        return torch.cat(noises)[None], torch.cat(gradients)[None]

    def linearize(self, x: Tensor, t: int) -> Products:
        """The adjoint is a backward pass over a graph that is recorded once."""
        recorded = x[0].clone().requires_grad_()
        outputs: list[Tensor] = []

        def tangent(v: Tensor) -> Tensor:
            pairs = zip(x[0].split(self.batch), v[0].split(self.batch), strict=True)
            with sdpa_kernel(SDPBackend.MATH):  # the fused kernels have no forward derivative
                parts = [
                    torch.func.jvp(lambda y: self.run(y, t, True), (rows.clone(),), (vectors,))[1]
                    for rows, vectors in pairs
                ]
            return torch.cat(parts)[None]

        def adjoint(u: Tensor) -> Tensor:
            if not outputs:
                outputs.append(self.run(recorded, t))
            return torch.autograd.grad(outputs, recorded, u[0], retain_graph=True)[0][None]

        return tangent, adjoint
