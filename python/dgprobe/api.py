"""The commands. Their other keywords are options of the program or of the model."""

import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from dgprobe import command, models
from dgprobe.errors import InputError
from dgprobe.inputs import as_files
from dgprobe.results import Inversion, Report, Run

PathLike = str | os.PathLike[str]

#: All that an export may write.
_EXPORTED = (
    "model.pt2",
    "encoder.pt2",
    "decoder.pt2",
    "scheduler_config.json",
    "condition.safetensors",
    "null_condition.safetensors",
)


def probe(
    model: Any,
    inputs: Any = None,
    *,
    quantities: str | Sequence[str] | None = None,
    reference: Any = None,
    recipe: str | None = None,
    set: Mapping[str, Any] | None = None,
    out: PathLike = "out",
    store: PathLike = ".dgprobe",
    quiet: bool = False,
    **options: Any,
) -> Report:
    """Measures a model's geometry at each input, or without inputs at a sample of its own.

    `model` is a name, a path, a diffusers pipeline, or a module with `process=`. `inputs` and
    `reference` are paths, tensors, arrays or PIL images.
    """
    words = ["probe", *command.options(quantities=quantities, recipe=recipe)]
    points = {"input": inputs, "reference": reference}
    summary, _ = _measure(words, model, points, set, out, store, quiet, options)
    return Report(Path(out).absolute(), summary)


def invert(
    model: Any,
    inputs: Any,
    *,
    steps: int | None = None,
    tolerance: float | None = None,
    rho: bool = False,
    set: Mapping[str, Any] | None = None,
    out: PathLike = "out",
    store: PathLike = ".dgprobe",
    quiet: bool = False,
    **options: Any,
) -> Inversion:
    """Finds the latents that the model's sampler takes to the inputs, in 50 steps by default."""
    words = ["invert", *command.options(steps=steps, tolerance=tolerance, rho=rho)]
    summary, scheduler = _measure(words, model, {"input": inputs}, set, out, store, quiet, options)
    return Inversion(Path(out).absolute(), summary, scheduler)


def run(
    experiment: PathLike,
    *,
    only: str | Sequence[str] | None = None,
    set: Mapping[str, Any] | None = None,
    out: PathLike = "out",
    store: PathLike = ".dgprobe",
    quiet: bool = False,
    **options: Any,
) -> Run:
    """Runs an experiment file."""
    words = ["run", os.path.abspath(experiment), *command.assignments(set or {})]
    words += command.options(only=only, out=out, store=store, **options)
    return Run(Path(out).absolute(), command.call(words, quiet))


def export(model: Any, folder: PathLike, **options: Any) -> Path:
    """Writes a folder that `--model` takes, with one prompt or condition for all points."""
    from dgprobe.folder import as_bytes

    folder = Path(folder)
    if folder.exists() and any(folder.iterdir()) and not (folder / "model.pt2").exists():
        raise InputError(f"{folder} holds something other than an exported model")
    described = models.describe(model, [], options)
    if any(len(rows) > 1 for rows in described.conditions.values()):
        raise InputError("a folder holds one prompt or condition; give the others to `probe`")
    if described.guidance:
        raise InputError(f"guidance is a setting of a run: --set guidance={described.guidance:g}")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".") as name:
        scratch = Path(name)
        described.write(scratch)
        if described.conditions:
            (scratch / "condition.safetensors").write_bytes(as_bytes(described.conditions))
        folder.mkdir(exist_ok=True)
        for file in _EXPORTED:
            (folder / file).unlink(missing_ok=True)
        for path in scratch.iterdir():
            shutil.move(path, folder)
    return folder


def _measure(
    words: list[str],
    model: Any,
    points: dict[str, Any],
    settings: Mapping[str, Any] | None,
    out: PathLike,
    store: PathLike,
    quiet: bool,
    options: dict[str, Any],
) -> tuple[dict[str, Any], dict[str, Any] | None]:
    """Returns the run's summary, and the scheduler of a model that was exported."""
    of_run = {name: options.pop(name, None) for name in command.RUN_OPTIONS}
    of_model = {name: value for name, value in options.items() if value is not None}
    with tempfile.TemporaryDirectory(prefix="dgprobe-") as name:
        scratch = Path(name)
        files = {option: as_files(given, scratch / option) for option, given in points.items()}
        given = models.arguments(model, files["input"], of_model, Path(store), scratch)
        with given as (model_words, described):
            words += model_words + command.assignments(settings or {})
            words += command.options(out=out, store=store, **files, **of_run)
            return command.call(words, quiet), described.scheduler if described else None
