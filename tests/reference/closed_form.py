"""Google's schedule, and the flats of the `manifold` stage."""

import math

import numpy as np

ALPHA_BAR = np.cumprod(1 - np.linspace(1e-4, 0.02, 1000))


def a(t: int) -> float:
    return math.sqrt(ALPHA_BAR[t]) if t >= 0 else 1


def sigma(t: int) -> float:
    return math.sqrt(1 - a(t) ** 2)


def weight(t: int) -> float:
    """B_t."""
    return sigma(t) - a(t) / a(t - 1) * sigma(t - 1)


def basis(signs: np.ndarray, dimension: int) -> np.ndarray:
    """A piece's first coordinates, as orthonormal rows."""
    angles = 2 * np.pi * np.outer(np.arange(dimension), np.arange(len(signs))) / len(signs)
    return (np.cos(angles) + np.sin(angles)) * signs / math.sqrt(len(signs))
