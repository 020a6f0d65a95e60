"""What `check-gpu` compares with: a UNet of CIFAR-10's size, and PyTorch's own tangent passes."""

import functools
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel


class _Block(nn.Module):
    def __init__(self, before: int, width: int, time: int, attends: bool) -> None:
        super().__init__()
        self.first, self.second = _convolution(before, width), _convolution(width, width)
        self.time = nn.Linear(time, width)
        self.skip = nn.Conv2d(before, width, 1) if before != width else nn.Identity()
        self.attends = attends
        if attends:
            self.norm = nn.GroupNorm(32, width)
            self.mix, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)

    def forward(self, x: Tensor, time: Tensor) -> Tensor:
        x = self.skip(x) + self.second(self.first(x) + self.time(time)[..., None, None])
        if not self.attends:
            return x
        tokens = self.mix(self.norm(x).flatten(2).mT)[:, None]
        attended = functional.scaled_dot_product_attention(*tokens.chunk(3, dim=-1))
        return x + self.out(attended[:, 0]).mT.reshape(x.shape)


class UNet(nn.Module):
    """The layout of Ho et al. (2020), with seeded weights."""

    SHAPE = (3, 32, 32)

    def __init__(self, width: int = 128, blocks: int = 2) -> None:
        super().__init__()
        torch.manual_seed(0)
        time, wide = 4 * width, 2 * width
        self.frequencies = nn.Buffer(torch.logspace(0, -4, width))
        self.time = nn.Sequential(nn.Linear(width, time), nn.SiLU())
        self.start, self.end = nn.Conv2d(3, width, 3, padding=1), _convolution(width, 3)
        self.down, self.up = nn.ModuleList(), nn.ModuleList()
        widths = [width]
        for level, after in enumerate([width, wide, wide, wide]):
            if level > 0:
                self.down.append(nn.Conv2d(widths[-1], widths[-1], 3, stride=2, padding=1))
                widths.append(widths[-1])
            for _ in range(blocks):
                self.down.append(_Block(widths[-1], after, time, level == 1))
                widths.append(after)
        self.middle = nn.ModuleList(_Block(wide, wide, time, first) for first in (True, False))
        before = wide
        for level, after in enumerate([wide, wide, wide, width]):
            if level > 0:
                larger = nn.Upsample(scale_factor=2), nn.Conv2d(before, before, 3, padding=1)
                self.up.append(nn.Sequential(*larger))
            for _ in range(blocks + 1):
                self.up.append(_Block(before + widths.pop(), after, time, level == 2))
                before = after
        self.requires_grad_(False)

    def forward(self, x: Tensor, t: Tensor) -> Tensor:
        time = self.time((t[:, None] * self.frequencies).sin())
        skips = [self.start(x)]
        for layer in self.down:
            skips.append(layer(skips[-1], time) if isinstance(layer, _Block) else layer(skips[-1]))
        x = skips[-1]
        for layer in self.middle:
            x = layer(x, time)
        for layer in self.up:
            joins = isinstance(layer, _Block)
            x = layer(torch.cat([x, skips.pop()], 1), time) if joins else layer(x)
        return self.end(x)


def _convolution(before: int, after: int) -> nn.Module:
    return nn.Sequential(
        nn.GroupNorm(32, before), nn.SiLU(), nn.Conv2d(before, after, 3, padding=1)
    )


def tangent_passes(network: nn.Module) -> Iterator[tuple[str, int, Callable[[], Any]]]:
    """Each way's name, its batch and a call, in single precision as ours are."""
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    device = next(network.parameters()).device
    # Fused attention has no forward derivative.
    with sdpa_kernel(SDPBackend.MATH), warnings.catch_warnings(action="ignore"):
        for batch in (32, 128):
            x, v = torch.randn(2, batch, *UNet.SHAPE, device=device)
            at_time = functools.partial(network, t=torch.full((batch,), 4, device=device))
            yield (
                f"jvp at batch {batch}",
                batch,
                functools.partial(torch.func.jvp, at_time, (x,), (v,)),
            )
        linear = torch.func.linearize(at_time, x)[1]
        yield f"linearize at batch {batch}", batch, functools.partial(linear, v)
