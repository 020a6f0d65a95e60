"""Any `torch.nn.Module`, with one word for how it is called and what it predicts."""

import json
from collections.abc import Callable, Mapping, Sequence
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
    conventions = [convention, *([_in_unit_time(_time_as_column)] if process == "torchcfm" else [])]
    conditions, nulls = _rows(condition), _rows(null_condition)
    # Ones, so that other conditions do not make it another model.
    ones = {name: torch.ones_like(rows[:1]) for name, rows in (nulls | conditions).items()}
    time = torch.tensor([1] if has_whole_time(scheduler) else [0.5])
    shapes = _shapes_of(files, module) if shape is None else [numpy.atleast_1d(shape).tolist()]
    networks = [
        Network(module, _calling(how), (example(each), time), ones)
        for each in shapes
        for how in conventions
    ]
    if not networks:
        raise InputError("give the shape of one point, as in shape=(3, 32, 32)")
    network = networks[0] if len(networks) == 1 else _first_that_fits(networks)
    return Model(type(network.module).__name__, scheduler, {"model": network}, conditions, nulls)


def _calling(convention: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def call(module: torch.nn.Module, x: Tensor, t: Tensor, /, **given: Tensor) -> Tensor:
        return convention(lambda *inputs: first_tensor(module(*inputs, **given)), x, t)

    return call


def _first_that_fits(networks: list[Network]) -> Network:
    batch = 5  # A convolution would take a batch of 1 or 3 for an image's channels.
    refusal = None
    for network in networks:
        _, width, *others = network.example[0].shape
        try:
            # A learned variance doubles the channels.
            if network.output_shape(batch) in [(batch, n * width, *others) for n in (1, 2)]:
                return network
        except ExportError as error:
            refusal = refusal or error
    tried = ", ".join(dict.fromkeys(str(list(each.example[0].shape[1:])) for each in networks))
    raise ExportError(
        f"{refusal or 'the output of the model is not in the shape of its input'}\n"
        f"That was for points of shape {tried}. If they have another, give it as `shape=`."
    ) from refusal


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
    if condition is not None and not isinstance(condition, Mapping):
        raise InputError('a condition is a dictionary of the module\'s arguments, as in {"y": 3}')
    given = {name: value for name, value in (condition or {}).items() if value is not None}
    return {name: torch.atleast_1d(torch.as_tensor(value)) for name, value in given.items()}


def _shapes_of(files: Sequence[str], module: torch.nn.Module) -> list[tuple[int, ...]]:
    """What a point may be, going by the first input, with the likeliest first."""
    from PIL import Image, ImageOps

    if size := getattr(getattr(module, "config", None), "sample_size", None):
        return [(channels, *numpy.broadcast_to(size, 2).tolist()) for channels in (3, 1, 4)]
    if not files:
        return []
    first = Path(files[0])
    if not first.exists():
        raise InputError(f"there is no file {first}")
    suffixes = {".npy", *Image.registered_extensions()} - {".h5", ".hdf", ".pdf"}
    is_one_of_many = len(files) > 1 or first.is_dir() or first.stem.isdecimal()
    if first.is_dir():
        known = (path for path in first.rglob("[!.]*") if path.suffix.lower() in suffixes)
        first = min(known, default=first)
    if first.suffix.lower() not in suffixes:
        return []
    if first.suffix != ".npy":
        with Image.open(first) as image:
            width, height = ImageOps.exif_transpose(image).size
        return [(3, height, width), (1, height, width)]
    whole = numpy.load(first, mmap_mode="r").shape
    shapes = []
    for shape in filter(None, [whole, whole[1:]] if is_one_of_many else [whole[1:], whole]):
        shapes += [shape[-1:] + shape[:-1]] if len(shape) == 3 and shape[-1] in (1, 3) else []
        shapes += [shape, *([(1, *shape)] if len(shape) == 2 else [])]
    return shapes
