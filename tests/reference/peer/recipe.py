"""The `paper` recipe in PyTorch, batched over points, probes and flows.

It leaves out step 12's persistence diagrams, which only makes it quicker.
"""

import math
from collections.abc import Callable
from typing import Any, Protocol

import torch
from scipy.cluster.hierarchy import linkage
from torch import Tensor

from tests.reference.peer.seeds import Random

# By quantity and timestep, a value for each point.
Results = dict[tuple[str, int | None], Tensor]
Products = tuple[Callable[[Tensor], Tensor], Callable[[Tensor], Tensor]]


class Model(Protocol):
    """Arguments are [points, rows, D]: some rows for each of the probed points."""

    betas: Tensor
    # If not 0, the Jacobian has diagonal blocks of this size.
    block: int

    def noise(self, x: Tensor, t: int) -> Tensor: ...

    def noise_and_gradient(self, x: Tensor, t: int) -> tuple[Tensor, Tensor]:
        """ε, and the gradient of ½‖ε‖²."""

    def linearize(self, x: Tensor, t: int) -> Products:
        """v ↦ Jv and u ↦ Jᵀu, for vectors in the shape of x."""


def dots(a: Tensor, b: Tensor) -> Tensor:
    return (a * b).sum(-1, dtype=torch.double)


def centred_singular_values(rows: Tensor) -> Tensor:
    rows = rows.double()
    return torch.linalg.svdvals(rows - rows.mean(1, keepdim=True))[:, : rows.size(1) - 1]


class Recipe:
    def __init__(self, model: Model, points: Tensor, params: dict[str, Any]) -> None:
        self.model, self.x0, self.params = model, points.flatten(1)[:, None], params
        # Index −1 is the data.
        alpha_bar = torch.cat([torch.cumprod(1 - model.betas, 0), torch.ones(1)])
        self.a, self.sigma = alpha_bar.sqrt().tolist(), (1 - alpha_bar).sqrt().tolist()
        self.dimension = self.x0.size(-1)
        self.root = Random(params["seed"]).split("main")
        self.results: Results = {}

    def streams(self, stage: str, t: int) -> list[Random]:
        return [self.root.split(stage, t, x) for x in self.x0]

    def normal(self, streams: list[Random], rows: int) -> Tensor:
        return torch.stack([stream.normal(rows, self.dimension) for stream in streams])

    def noised(self, stage: str, t: int, rows: int) -> tuple[Tensor, Tensor]:
        noise = self.normal(self.streams(stage, t), rows)
        return self.a[t] * self.x0 + self.sigma[t] * noise, noise

    def project(self, x: Tensor, t: int) -> Tensor:
        return (x - self.sigma[t] * self.model.noise(x, t)) / self.a[t]

    def blocks(self, x: Tensor, t: int) -> Tensor:
        size = self.model.block
        basis = torch.eye(size).repeat(len(x), 1, self.dimension // size)
        columns = self.model.linearize(x.expand_as(basis), t)[0](basis)
        return columns.unflatten(2, (-1, size)).permute(0, 2, 3, 1).double()

    def extremes(self, x: Tensor, t: int) -> tuple[Tensor, Tensor]:
        if self.model.block:
            values = torch.linalg.svdvals(self.blocks(x, t)).flatten(1)
            return values.amax(1), values.amin(1)
        tangent, adjoint = self.model.linearize(x, t)
        streams = self.streams("spectrum", t)

        def iterate(name: str, shift: Tensor) -> Tensor:
            v = self.normal([stream.split(name) for stream in streams], 1)
            for _ in range(self.params["power_steps"]):
                v = v / v.norm(dim=-1, keepdim=True)
                jv = tangent(v)
                v = adjoint(jv) - shift.float().view(-1, 1, 1) * v
            return dots(jv, jv).sqrt()[:, 0]

        largest = iterate("max", torch.zeros(1))
        return largest, iterate("min", 1.1 * largest**2)

    def inversion(self, t: int, largest: Tensor) -> None:
        ratio = self.a[t] / self.a[t - 1]
        weight = self.sigma[t] - ratio * self.sigma[t - 1]
        x = previous = (self.a[t - 1] * self.x0).double()
        residuals: list[Tensor] = []
        while len(residuals) < self.params["picard_cap"]:
            following = ratio * previous + weight * self.model.noise(x.float(), t)
            residuals.append((following - x).norm(dim=-1)[:, 0])
            x = following
            if residuals[-1].max() < 1e-4:
                break
        rho = self.results["rho", t] = abs(weight) * largest
        self.results["r0", t] = residuals[0]
        self.results["alpha_hat", t] = residuals[0] / (1 - rho) ** 2

    def flipd(self, t: int) -> Tensor:
        x = self.a[t] * self.x0
        if self.model.block:
            trace = self.blocks(x, t).diagonal(0, 2, 3).sum((1, 2))
        else:
            shape = self.params["probes"], self.dimension
            v = torch.stack([stream.signs(*shape) for stream in self.streams("flipd", t)])
            trace = dots(v, self.model.linearize(x.expand_as(v), t)[0](v)).mean(1)
        noise = self.model.noise(x, t)
        return self.dimension - self.sigma[t] * trace + dots(noise, noise)[:, 0]

    def dimensions(self, t: int) -> None:
        self.results["lid_flipd", t] = self.flipd(t)
        x, _ = self.noised("stanczuk", t, self.params["stanczuk_samples"])
        values = centred_singular_values(self.model.noise(x, t))
        floor = values[:, values.size(1) // 2 :].quantile(0.5, dim=1, keepdim=True)
        rank = (values > self.params["stanczuk_factor"] * floor).sum(1)
        self.results["lid_stanczuk", t] = self.dimension - rank
        x, noise = self.noised("yeats", t, self.params["noise_samples"])
        error = self.model.noise(x, t) - noise
        self.results["lid_yeats", t] = dots(error, error).mean(1)
        values = centred_singular_values(self.noised("local_pca", t, self.params["pca_samples"])[0])
        self.results["lid_pca", t] = (values > 0.1 * values[:, :1]).sum(1)

    def basins(self, t: int) -> None:
        x, _ = self.noised("basins", t, self.params["flow_starts"])
        sizes = torch.full_like(x[..., :1], self.params["flow_step_size"] * self.sigma[t] ** 2)
        noise, gradient = self.model.noise_and_gradient(x, t)
        energy = dots(noise, noise)
        for _ in range(self.params["flow_steps"]):
            trial = x - sizes * gradient
            noise, slope = self.model.noise_and_gradient(trial, t)
            descends = (dots(noise, noise) <= energy)[..., None]
            x, gradient = trial.where(descends, x), slope.where(descends, gradient)
            energy, sizes = energy.minimum(dots(noise, noise)), sizes.where(descends, sizes / 2)
        counts = [self.clusters(ends) for ends in self.project(x, t)]
        self.results["basins", t] = torch.tensor(counts)

    def clusters(self, ends: Tensor) -> int:
        merges = torch.from_numpy(linkage(ends.numpy(), "single")[:, 2])
        tolerance = self.params["basin_tolerance"] * math.sqrt(self.dimension)
        if merges[-1] <= tolerance:
            return 1
        gaps = merges[1:] / merges[:-1].clamp_min(tolerance)
        has_gap = gaps.max() > self.params["basin_gap_ratio"]
        return len(merges) - int(gaps.argmax()) if has_gap else len(ends)

    def sample(self, x: Tensor, steps: int, fresh: list[Random] | None = None) -> Tensor:
        """By DDIM with clipping, or ancestrally if there are streams of `fresh` noise."""
        stride = len(self.model.betas) // steps
        for t in range((steps - 1) * stride, -1, -stride):
            after = max(t - stride, -1)
            noise = self.model.noise(x, t)
            x = (x - self.sigma[t] * noise) / self.a[t]
            if fresh is None:
                x = x.clamp(-1, 1)
            else:
                share = math.sqrt(1 - (self.a[t] / self.a[after]) ** 2) / self.sigma[t]
                noise = math.sqrt(max(0, 1 - share**2)) * noise + share * self.normal(fresh, 1)
            x = self.a[after] * x + self.sigma[after] * noise
        return x

    def run(self) -> Results:
        """Steps 1 to 11."""
        params, low = self.params, self.params["t_low"]
        clean = {t: self.a[t] * self.x0 for t in {low, *params["kappa_grid"]}}
        self.inversion(low, self.extremes(clean[low], low)[0])
        for t in params["kappa_grid"]:
            x = self.noised("at", t, 1)[0] if params.get("kappa_at") == "noised" else clean[t]
            largest, smallest = self.extremes(x, t)
            self.results["kappa", t] = largest / smallest
        for t in {low, *params["lid_grid"]}:
            self.dimensions(t)
        for t in params["basin_grid"]:
            self.basins(t)
        for t in params["plateau_grid"]:
            noise = self.model.noise(self.noised("plateau", t, params["noise_samples"])[0], t)
            self.results["plateau", t] = dots(noise, noise).mean(1)
        return self.results
