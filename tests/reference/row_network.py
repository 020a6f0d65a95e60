"""The network that `dgprobe train` fits, in plain PyTorch."""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn.functional import silu


class RowNetwork(torch.nn.Module):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.stored = load_file(folder / "row_model.safetensors")
        self.axes = len(self.stored["variances"])
        layers = self.stored["layers.weight"].split([self.axes, 8, *[128] * 6, self.axes])
        self.layers = torch.nn.ParameterList([matrix.clone() for matrix in layers])
        self.gains = torch.nn.Parameter(self.stored["gains.weight"])

    def encode(self, rows: Tensor) -> Tensor:
        centre = self.stored["centre"].double().sum(0)
        return ((rows.double() - centre) @ self.stored["encoder"].double()).float()

    def scales(self, s: Tensor) -> tuple[Tensor, ...]:
        """What depends only on the noise levels s [B, 1]."""
        octave = (s / 0.01).log2().clamp(0, 7)
        total = self.stored["variances"] + s**2
        return (
            (1 - (octave - torch.arange(8)).abs()).clamp_min(0),
            total.mean(1, keepdim=True).rsqrt(),
            s / total,
            (self.stored["variances"] / total).sqrt(),
        )

    def forward(self, y: Tensor, scales: tuple[Tensor, ...]) -> Tensor:
        """The noise n in y = x + s·n."""
        octaves, inward, skip, outward = scales
        first, of_octaves, *blocks, last = self.layers
        stream = torch.addmm(octaves @ of_octaves, y * inward, first)
        for inner, outer in zip(blocks[::2], blocks[1::2], strict=True):
            stream = torch.addmm(stream, silu(stream @ inner), outer)
        gain = (octaves @ (4 * self.gains)).exp() * outward
        return torch.addcmul(y * skip, stream @ last.T, gain)
