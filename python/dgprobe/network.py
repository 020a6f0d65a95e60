"""A PyTorch module as an exported program, and a fingerprint that says when to export it again."""

import contextlib
import copy
import hashlib
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map_only
from torch.utils.weak import WeakIdKeyDictionary

from dgprobe.errors import ExportError

Tensors = dict[str, torch.Tensor]


@dataclass
class Network:
    """`call(module, *example, **conditions)`, where each tensor has a batch of one."""

    module: torch.nn.Module
    call: Callable[..., torch.Tensor]
    example: tuple[torch.Tensor, ...]
    conditions: Tensors = field(default_factory=dict)

    def __post_init__(self) -> None:
        # What torch.compile and DataParallel wrap is the network.
        self.module = getattr(self.module, "_orig_mod", self.module)
        if isinstance(
            self.module, torch.nn.DataParallel | torch.nn.parallel.DistributedDataParallel
        ):
            self.module = self.module.module
        if isinstance(self.module, torch.jit.ScriptModule):
            raise ExportError("save a TorchScript module as a model.pt; see docs/models.md")

    def output_shape(self, batch: int) -> tuple[int, ...]:
        with self._running(batch) as (inputs, conditions):
            return tuple(self.call(self.module, *inputs, **conditions).shape)

    @cached_property
    def fingerprint(self) -> str:
        """Of one run where the module is: each operation, its arguments and the weights it used."""
        with self._running(1) as (inputs, conditions), _Recorder() as recorder:
            recorder.note((conditions, self.call(self.module, *inputs, **conditions)))
        return recorder.digest.hexdigest()[:32]

    def save(self, path: Path) -> None:
        """In single precision and for the CPU, whatever the module is in."""
        with _explained("be exported"), warnings.catch_warnings(action="ignore"):
            module = _Call(_copy_for_cpu(self.module), self.call).eval()
            one, two = (self._inputs(n, torch.device("cpu"), torch.float32) for n in (1, 2))
            shapes = torch.export.ShapesCollection()
            for values in tree_leaves(two):
                shapes[values] = {0: torch.export.Dim.DYNAMIC}
            try:
                program = torch.export.export(module, *two, dynamic_shapes=shapes)
            except Exception:  # Code that depends on the batch's size still works point by point.
                program = torch.export.export(module, *one)
            torch.export.save(program, path)

    def _inputs(self, batch: int, device: torch.device, dtype: torch.dtype) -> Any:
        def repeated(values: torch.Tensor) -> torch.Tensor:
            return _moved(torch.cat([values] * batch), device, dtype)

        return tree_map_only(torch.Tensor, repeated, (self.example, self.conditions))

    @contextlib.contextmanager
    def _running(self, batch: int) -> Iterator[Any]:
        tensors = [*self.module.parameters(), *self.module.buffers(), torch.empty(0)]
        first = next(filter(torch.is_floating_point, tensors))
        with (
            _explained("run"),
            _evaluating(self.module),
            torch.no_grad(),
            torch.compiler.set_stance("force_eager"),
        ):
            if first.is_meta:
                raise ValueError("its weights are not in memory, as after sequential offloading")
            yield self._inputs(batch, first.device, first.dtype)


class _Call(torch.nn.Module):
    def __init__(self, module: torch.nn.Module, call: Callable[..., torch.Tensor]) -> None:
        super().__init__()
        self.module, self.call = module, call

    def forward(self, *inputs: torch.Tensor, **conditions: torch.Tensor) -> torch.Tensor:
        return self.call(self.module, *inputs, **conditions)


class _Recorder(TorchFunctionMode):
    """A tensor that an operation made is known by its number, and any other by its values."""

    def __init__(self) -> None:
        super().__init__()
        self.digest = hashlib.sha256(torch.__version__.encode())
        self._numbers = WeakIdKeyDictionary()
        self._count = 0

    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: Any,
        args: tuple[Any, ...] = (),
        kwargs: Mapping[str, Any] | None = None,
    ) -> Any:
        self.note((torch.overrides.resolve_name(func) or func.__name__, args, kwargs))
        result = func(*args, **(kwargs or {}))
        for values in tree_leaves(result):
            if isinstance(values, torch.Tensor):
                self._number(values)
        return result

    def note(self, value: Any) -> None:
        if isinstance(value, Mapping):
            value = list(value.items())
        if isinstance(value, list | tuple):
            self.digest.update(b"%d[" % len(value))
            for each in value:
                self.note(each)
        elif isinstance(value, numpy.ndarray):
            self.note((value.shape, value.dtype))
            self.digest.update(numpy.ascontiguousarray(value).data)
        elif not isinstance(value, torch.Tensor):
            self.digest.update(f"{value!r},".encode())
        elif value in self._numbers:
            self.digest.update(b"#%d," % self._numbers[value])
        else:
            self._number(value)
            self.note((value.shape, value.dtype))
            if not value.is_meta:
                self.note(value.detach().cpu().flatten().contiguous().view(torch.uint8).numpy())

    def _number(self, values: torch.Tensor) -> None:
        self._count += 1
        self._numbers[values] = self._count


def _moved(values: torch.Tensor, device: torch.device, dtype: torch.dtype) -> torch.Tensor:
    return values.detach().to(device, dtype if values.is_floating_point() else values.dtype)


def _copy_for_cpu(module: torch.nn.Module) -> torch.nn.Module:
    """It shares the weights that need no conversion, and takes no memory on a GPU."""
    copies: dict[int, Any] = {}
    attributes = [value for part in module.modules() for value in vars(part).values()]
    for values in [*module.parameters(), *module.buffers(), *attributes]:
        if not isinstance(values, torch.Tensor):
            continue
        moved = _moved(values, torch.device("cpu"), torch.float32)
        is_weight = isinstance(values, torch.nn.Parameter)
        copies[id(values)] = torch.nn.Parameter(moved, requires_grad=False) if is_weight else moved
    hooks = [part._hf_hook for part in module.modules() if hasattr(part, "_hf_hook")]
    # Accelerate's hooks would move the copy to the GPU, and they refer to the other networks.
    if hooks:
        from accelerate.hooks import ModelHook

        copies |= {id(hook): ModelHook() for hook in hooks}
    return copy.deepcopy(module, copies)


@contextlib.contextmanager
def _evaluating(module: torch.nn.Module) -> Iterator[None]:
    modes = [(part, part.training) for part in module.modules()]
    module.eval()
    try:
        yield
    finally:
        for part, training in modes:
            part.training = training


@contextlib.contextmanager
def _explained(action: str) -> Iterator[None]:
    """Gives the first line of the cause, and the last line of the model's own code that ran."""
    try:
        yield
    except Exception as error:
        ours = (str(Path(torch.__file__).parent), str(Path(__file__).parent), "<")
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [frame for frame in frames if not frame.filename.startswith(ours)]
        cause = str(error).strip().partition("\n")[0]
        message = f"the model could not {action}: {type(error).__name__}: {cause}"
        if theirs:
            message += f"\n  {theirs[-1].filename}, line {theirs[-1].lineno}: {theirs[-1].line}"
        raise ExportError(message) from error
