"""dgprobe's tree of random streams, so that the peer makes the same draws and its answers can be
compared digit for digit."""

from functools import cached_property

import torch

MASK = 2**64 - 1


def mix(x: int) -> int:
    x = (x + 0x9E3779B97F4A7C15) & MASK
    x = ((x ^ (x >> 30)) * 0xBF58476D1CE4E5B9) & MASK
    x = ((x ^ (x >> 27)) * 0x94D049BB133111EB) & MASK
    return x ^ (x >> 31)


class Random:
    def __init__(self, key: int) -> None:
        self.key = key

    def split(self, *names: str | int | torch.Tensor) -> "Random":
        key = self.key
        for name in names:
            if isinstance(name, int):
                key = mix(mix(~key & MASK) ^ name)
                continue
            data = name.encode() if isinstance(name, str) else (name + 0.0).numpy().tobytes()
            key = mix(mix(key) ^ len(data))
            for byte in data:
                key = mix(key ^ byte)
        return Random(key)

    @cached_property
    def generator(self) -> torch.Generator:
        return torch.Generator().manual_seed(mix(self.key))

    def normal(self, rows: int, dimension: int) -> torch.Tensor:
        return torch.stack([torch.randn(dimension, generator=self.generator) for _ in range(rows)])

    def signs(self, rows: int, dimension: int) -> torch.Tensor:
        return torch.randint(2, (rows, dimension), generator=self.generator).float() * 2 - 1

    def integers(self, count: int, end: int) -> torch.Tensor:
        return torch.randint(end, (count,), generator=self.generator)

    def permutation(self, count: int) -> torch.Tensor:
        return torch.randperm(count, generator=self.generator)
