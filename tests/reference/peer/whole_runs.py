"""Whole commands beside the same work in PyTorch.

Our times are those of the command, from an empty store. The peer's leave out starting Python,
loading, compiling, persistence diagrams and writing results.
"""

import json
import math
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import torch
import yaml
from torch import Tensor

from tests.reference import checkpoints
from tests.reference.luo_hu import LuoHu
from tests.reference.passes import relative_error
from tests.reference.peer import clouds, measure
from tests.reference.peer.recipe import Recipe, Results
from tests.reference.peer.seeds import Random
from tests.reference.peer.single_passes import checkpoint
from tests.reference.peer.unet import UNet

EXPERIMENTS = measure.ROOT / "experiments"


def read_params(*files: Path) -> dict[str, Any]:
    params: dict[str, Any] = {}
    for file in files:
        params |= yaml.safe_load(file.read_text())["params"]
    for name, value in params.items():
        if isinstance(value, list):
            params[name] = [params[t[1:]] if isinstance(t, str) else t for t in value]
    return params


def disagreement(ours: Results, theirs: Results) -> float:
    """The worst quantity's, over all its points and timesteps. κ is compared as σ_min/σ_max, as a
    small σ_min is only known to within the rounding of σ_max."""
    errors = []
    for quantity in {quantity for quantity, _ in theirs}:
        keys = [key for key in theirs if key[0] == quantity]
        power = -1 if quantity == "kappa" else 1
        a, b = (torch.cat([side[key] for key in keys]).double() ** power for side in (ours, theirs))
        errors.append(relative_error(a[None], b[None]))
        measure.require_agreement(quantity, errors[-1])
    return max(errors)


def probe_image(model: UNet, image: Tensor, params: dict[str, Any]) -> Results:
    """The generated batch is not compared, as DDIM on untrained weights amplifies rounding."""
    recipe = Recipe(model, image, params)
    start = (
        Random(params["seed"]).split("batch", "sample").normal(params["batch_size"], image.numel())
    )
    samples = recipe.sample(start[None], params["sampling_steps"])
    recipe.project(recipe.a[params["t_low"]] * samples, params["t_low"])
    return recipe.run()


def random_image(name: str, scratch: Path) -> Tensor:
    size = checkpoints.ARCHITECTURES[name]["sample_size"]
    image = 2 * torch.rand(1, 3, size, size, generator=torch.Generator().manual_seed(0)) - 1
    np.save(scratch / "image.npy", image.numpy())
    return image


def compare_recipe(options: Namespace, scratch: Path) -> None:
    folder, image = checkpoint("cifar10", scratch), random_image("cifar10", scratch)
    arguments = ["--model", folder, "--input", scratch / "image.npy", "--recipe", "paper"]
    ours = measure.dgprobe(scratch, options.cores, "probe", *arguments)

    def trial(model: UNet) -> float:
        rows = image.flatten(1).repeat(1, model.batch, 1)

        def work() -> Tensor:
            return model.noise(model.noise_and_gradient(rows, 4)[0], 4)

        work()
        return measure.mean_seconds(work)

    models = {style: UNet(checkpoints.load(folder), style, 8) for style in options.styles}
    style = min(models, key=lambda style: trial(models[style]))
    params = read_params(EXPERIMENTS / "recipes/paper.yaml")
    seconds, results = measure.timed(lambda: probe_image(models[style], image, params))
    error = disagreement(measure.read_report(scratch / "out/report.csv"), results)
    measure.print_row("`paper` recipe on cifar10", ours.seconds, seconds, "s", style, error)


def compare_table2(options: Namespace, scratch: Path) -> None:
    table2 = EXPERIMENTS / "table2.yaml"
    ours = measure.dgprobe(scratch, options.cores, "run", table2)

    # The same nodes again, for their artifacts.
    nodes = yaml.safe_load(table2.read_text())["nodes"]
    wanted = {name: nodes[name] | {"publish": True} for name in ["train_clouds", "x0", "model"]}
    wanted["start"] = wanted["model"] | {"with": {"epochs": 0}}
    (scratch / "data.yaml").write_text(json.dumps({"include": str(table2), "nodes": wanted}))
    measure.dgprobe(scratch, options.cores, "run", scratch / "data.yaml")
    out, params = scratch / "out", read_params(EXPERIMENTS / "recipes/paper.yaml", table2)

    def read_clouds(node: str, count: int) -> Tensor:
        shapes = ["sphere", "torus", "swiss_roll", "trefoil", "two_spheres"]
        paths = [out / node / f"{shape}[{i}].h5" for shape in shapes for i in range(count)]
        return torch.stack([torch.from_numpy(h5py.File(path)["x"][()]) for path in paths])

    training = read_clouds("train_clouds", params["train_clouds"])
    test = read_clouds("x0", params["test_clouds"])
    # Training amplifies rounding, so only its first steps are compared, and both probe our weights.
    trained = LuoHu(out / "model/model.h5", torch.float)

    def train(style: str, epochs: int) -> list[float]:
        model = LuoHu(out / "start/start.h5", torch.float)
        return clouds.train(model, training, epochs, params["seed"], style)

    def flow(style: str) -> Tensor:
        rows = test.flatten(1)[:, None].repeat(1, params["flow_starts"], 1)
        return clouds.Conditioned(trained, test, style).noise_and_gradient(rows, 4)[1]

    def quickest(work: Any) -> str:
        styles = [style for style in options.styles if style != "channels-last"]
        return min(styles, key=lambda s: min(measure.timed(lambda: work(s))[0] for _ in range(3)))

    trains, flows = quickest(lambda style: train(style, 1)), quickest(flow)
    seconds, (losses, results) = measure.timed(
        lambda: (train(trains, params["epochs"]), clouds.probe(trained, test, params, flows))
    )
    our_losses = torch.from_numpy(h5py.File(out / "model/model.h5")["raw/loss"][:2])
    measure.require_agreement("loss", relative_error(our_losses[None], torch.tensor([losses[:2]])))
    error = disagreement(measure.read_report(out / "report/report.csv"), results)
    measure.print_row("Table 2", ours.seconds, seconds, "s", f"{trains}, {flows}", error)


def short_params() -> dict[str, Any]:
    return read_params(measure.ROOT / "tests/benchmarks/stages/celebahq.yaml") | {"flow_starts": 4}


def compare_memory(options: Namespace, scratch: Path) -> None:
    folder = checkpoint("celebahq", scratch)
    random_image("celebahq", scratch)
    arguments = ["--model", folder, "--input", scratch / "image.npy", "--recipe", "paper"]
    ours = measure.dgprobe(scratch, options.cores, "probe", *arguments, **short_params())
    for batch in [1, 4]:
        peer = measure.run_process([sys.executable, "-m", __name__, folder, batch, options.cores])
        work = f"peak memory on celebahq, the peer at batch {batch}"
        measure.print_row(work, ours.gibibytes, peer.gibibytes, "GiB", "eager", math.nan)


if __name__ == "__main__":  # the peer of `compare_memory`, in a process of its own
    torch.set_num_threads(int(sys.argv[3]))
    probe_image(
        UNet(checkpoints.load(Path(sys.argv[1])), "eager", int(sys.argv[2])),
        torch.from_numpy(np.load(Path(sys.argv[1]).with_name("image.npy"))),
        read_params(EXPERIMENTS / "recipes/paper.yaml") | short_params(),
    )
