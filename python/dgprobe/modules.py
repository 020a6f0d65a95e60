"""Any `torch.nn.Module`, with one word for how it is called and what it predicts."""

import inspect
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy
import torch
from torch import Tensor

from dgprobe.errors import ExportError, InputError
from dgprobe.folder import Model
from dgprobe.network import Network, Tensors

#: The module with its conditions, which gives a tensor.
Bound = Callable[..., Tensor]

_SIGMA_DATA = 0.5


def _as_it_is(network: Bound, x: Tensor, t: Tensor) -> Tensor:
    return network(x, t)


def _time_first(network: Bound, x: Tensor, t: Tensor) -> Tensor:
    return network(t, x)


def _time_as_column(network: Bound, x: Tensor, t: Tensor) -> Tensor:
    return network(torch.cat([x, t[:, None]], dim=1))


def _without_preconditioning(network: Bound, x: Tensor, t: Tensor) -> Tensor:
    """diffusers' scheduler applies the scalings that EDM's module has inside it."""
    sigma = (4 * t).exp()
    s = sigma.reshape(-1, *[1] * (x.dim() - 1))
    norm = (s**2 + _SIGMA_DATA**2).sqrt()
    return (network(x * norm, sigma) * norm - x * _SIGMA_DATA**2) / (s * _SIGMA_DATA)


def _ddpm(prediction: str) -> dict[str, Any]:
    return {"_class_name": "DDPMScheduler", "prediction_type": prediction}


_FLOW = {"_class_name": "FlowMatchEulerDiscreteScheduler", "num_train_timesteps": 1000}
_FROM_NOISE = _FLOW | {"invert_sigmas": True, "even_steps": True}


def _in_unit_time(call: Callable[..., Tensor]) -> Callable[..., Tensor]:
    return lambda network, x, t: call(network, x, t / 1000)


PROCESSES: dict[str, tuple[dict[str, Any], Callable[..., Tensor]]] = {
    "noise": (_ddpm("epsilon"), _as_it_is),
    "v": (_ddpm("v_prediction"), _as_it_is),
    "sample": (_ddpm("sample"), _as_it_is),
    "flow": (_FROM_NOISE, _in_unit_time(_as_it_is)),
    "torchcfm": (_FROM_NOISE, _in_unit_time(_time_first)),
    "rectified": (_FLOW | {"even_steps": True}, _in_unit_time(_as_it_is)),
    "edm": (
        {"_class_name": "EDMEulerScheduler", "sigma_data": _SIGMA_DATA},
        _without_preconditioning,
    ),
    "score": ({"_class_name": "ScoreSdeVeScheduler"}, _as_it_is),
}


def from_module(
    module: torch.nn.Module,
    files: Sequence[str],
    process: Any = None,
    shape: Sequence[int] | None = None,
    condition: Mapping[str, Any] | None = None,
    null_condition: Mapping[str, Any] | None = None,
) -> Model:
    scheduler, convention = _process(process)
    if process == "torchcfm" and len(inspect.signature(module.forward).parameters) == 1:
        convention = _in_unit_time(_time_as_column)
    conditions = _rows(condition)
    nulls = _rows(null_condition)

    def call(network: torch.nn.Module, x: Tensor, t: Tensor, given: Tensors) -> Tensor:
        return convention(lambda *inputs: first_tensor(network(*inputs, **given)), x, t)

    # Zeros, so that other conditions do not make it another model.
    zeros = {name: torch.zeros_like(rows[:1]) for name, rows in (nulls | conditions).items()}
    time = torch.tensor([1] if has_whole_time(scheduler) else [0.5])
    refusal = None
    for each in [shape] if shape is not None else _shapes_of(files, module):
        network = Network(module, call, (example(each), time, zeros))
        try:
            _ = network.fingerprint
        except ExportError as error:
            refusal = refusal or ExportError(f"{error}\nThat was for points of shape {list(each)}.")
            refusal.__cause__ = error.__cause__
            continue
        name = type(network.module).__name__
        return Model(name, scheduler, {"model": network}, conditions, nulls)
    raise refusal or InputError("give the shape of one point, as in shape=(3, 32, 32)")


def example(shape: Sequence[int]) -> Tensor:
    return torch.randn(1, *shape, generator=torch.Generator().manual_seed(0))


def first_tensor(output: Any) -> Tensor:
    """diffusers' outputs are indexed as tuples are."""
    return output if isinstance(output, Tensor) else output[0]


def config_of(scheduler: Any) -> dict[str, Any]:
    return json.loads(scheduler.to_json_string())


def has_whole_time(config: Mapping[str, Any]) -> bool:
    name = config.get("_class_name", "")
    continuous = config.get("use_flow_sigmas") or config.get("timestep_type") == "continuous"
    return not (continuous or name.startswith(("FlowMatch", "EDM", "CosineDPM", "ScoreSdeVe")))


def _process(process: Any) -> tuple[dict[str, Any], Callable[..., Tensor]]:
    if isinstance(process, Mapping):
        return dict(process), _as_it_is
    if hasattr(process, "to_json_string"):
        return config_of(process), _as_it_is
    if process not in PROCESSES:
        raise InputError(
            "a module needs `process=`, to say what it was trained to do. That is a diffusers "
            f"scheduler, or one of: {', '.join(PROCESSES)}"
            + ("" if process is None else f". It is not {process!r}")
        )
    return PROCESSES[process]


def _rows(condition: Mapping[str, Any] | None) -> Tensors:
    return {name: torch.atleast_1d(torch.as_tensor(v)) for name, v in (condition or {}).items()}


def _shapes_of(files: Sequence[str], module: torch.nn.Module) -> Iterator[tuple[int, ...]]:
    """What the first input may be: several points or one, or an image in colour or in grey."""
    from PIL import Image

    first = Path(files[0] if files else "")
    suffixes = {".npy", *Image.registered_extensions()} - {".h5", ".hdf", ".pdf"}
    if files and first.is_dir():
        known = (path for path in first.rglob("[!.]*") if path.suffix.lower() in suffixes)
        first = min(known, default=first)
    if files and not first.exists():
        raise InputError(f"there is no file {first}")
    if first.suffix == ".npy":
        shape = numpy.load(first, mmap_mode="r").shape
        yield from filter(None, [shape[1:], shape])
        return
    size = getattr(getattr(module, "config", None), "sample_size", None)
    if size is None and first.suffix.lower() in suffixes:
        with Image.open(first) as image:
            size = image.height, image.width
    if size is not None:
        for channels in (3, 1):
            yield (channels, *numpy.broadcast_to(size, 2).tolist())
