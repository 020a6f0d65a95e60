"""Whatever the user gives as a model, as arguments of the program."""

from __future__ import annotations

import contextlib
import inspect
import os
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dgprobe import command
from dgprobe.errors import Error, InputError

if TYPE_CHECKING:
    from dgprobe.folder import Model


def takes_tables(model: Any) -> bool:
    """Whether it is trained on rows, and so knows its columns by their names."""
    is_path = isinstance(model, str | os.PathLike)
    return model is None or (is_path and Path(model, "row_model.json").exists())


def describe(model: Any, files: Sequence[str], options: dict[str, Any]) -> Model:
    import torch

    from dgprobe import modules, pipelines

    if isinstance(model, str | os.PathLike):
        model = pipelines.load(os.fspath(model))
    if hasattr(model, "components"):
        return pipelines.from_pipeline(model, **options)
    if not isinstance(model, torch.nn.Module):
        raise InputError(
            f"the model is a {type(model).__name__}, and not a name, a path, a diffusers pipeline "
            "or a torch.nn.Module; data that has no model goes in `inputs=`"
        )
    for name in options.keys() - inspect.signature(modules.from_module).parameters.keys():
        raise InputError(f"`{name}` is not an option that dgprobe takes for a module")
    return modules.from_module(model, files, **options)


@contextlib.contextmanager
def scratch_in(store: str | os.PathLike[str]) -> Iterator[Path]:
    """Beside the exports, where a cluster's machines can read it."""
    exports = Path(store, ".exports").absolute()
    exports.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=exports) as name:
        try:
            yield Path(name)
        except Error as error:
            error.args = (str(error).replace(f"{name}/", ""),)
            raise


@contextlib.contextmanager
def arguments(
    model: Any, files: Sequence[str], options: dict[str, Any], scratch: Path
) -> Iterator[tuple[list[str], Model | None]]:
    """A name or a path goes to the program as it is, unless it has a prompt for diffusers."""
    if model is None or (isinstance(model, str | os.PathLike) and "prompt" not in options):
        kind = "data with no model" if model is None else "a model that is a name or a path"
        for name in options:
            raise InputError(f"`{name}` is not an option for {kind}")
        yield command.options(model=model and os.fspath(model)), None
        return
    from dgprobe.folder import as_bytes

    described = describe(model, files, options)
    settings: dict[str, Any] = {}
    if described.conditions:
        settings["conditions"] = scratch / "conditions.safetensors"
        settings["conditions"].write_bytes(as_bytes(described.conditions))
    if described.guidance is not None:
        settings["guidance"] = described.guidance
    with described.cached(scratch.parent) as folder:
        yield command.options(model=folder) + command.assignments(settings), described
