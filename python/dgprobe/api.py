"""The commands. Their other keywords are options of the program or of the model."""

import csv
import os
import shutil
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from dgprobe import command, models
from dgprobe.errors import InputError
from dgprobe.inputs import as_files
from dgprobe.results import Inversion, Report, Run

PathLike = str | os.PathLike[str]
AnyReport = TypeVar("AnyReport", bound=Report)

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
    model: Any = None,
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
    `reference` are paths, tensors, arrays or PIL images. Without a model it trains one on the
    inputs, which may then be a DataFrame too, and measures their dimension.
    """
    is_file = isinstance(model, str | os.PathLike) and os.path.isfile(model)
    if is_file and inputs is None and Path(model).suffix in (".csv", ".tsv", ".npy", ".npz"):
        raise InputError(f"{model} is no model; data that has no model goes in `inputs=`")
    words = ["probe", *command.options(quantities=quantities, recipe=recipe)]
    points = {"input": inputs, "reference": reference}
    summary, _ = _measure(words, model, points, set, out, store, quiet, options)
    return _with_warnings(Report(Path(out).absolute(), summary), quiet)


def train(
    inputs: Any,
    out: PathLike,
    *,
    set: Mapping[str, Any] | None = None,
    store: PathLike = ".dgprobe",
    quiet: bool = False,
    **options: Any,
) -> Path:
    """Trains a model on rows or small images. The folder `out` is then a model."""
    _measure(["train"], None, {"input": inputs}, set, out, store, quiet, options)
    return Path(out).absolute()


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
    found = _with_warnings(Inversion(Path(out).absolute(), summary, scheduler), quiet)
    if missed := (found.round_trips["unconverged_steps"] > 0).sum():
        message = f"{missed} of the inversions did not converge at every step; see `round_trips`"
        warnings.warn(message, stacklevel=2)
    return found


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
    is_taken = folder.is_file() or (folder.exists() and any(folder.iterdir()))
    if is_taken and not (folder / "model.pt2").exists():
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


def _with_warnings(report: AnyReport, quiet: bool) -> AnyReport:
    """What was done to the inputs is in the summary, unless that was hidden."""
    if quiet and (report.out / "inputs.csv").exists():
        with open(report.out / "inputs.csv", newline="", encoding="utf-8") as file:
            notes = [row for row in csv.DictReader(file) if row["note"]]
        if notes:
            more = f", and {len(notes) - 1} more have notes" if len(notes) > 1 else ""
            warnings.warn(f"{notes[0]['input']} was {notes[0]['note']}{more}", stacklevel=3)
    return report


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
    with models.scratch_in(store) as scratch:
        tables = models.takes_tables(model)
        files = {name: as_files(given, scratch / name, tables) for name, given in points.items()}
        given = models.arguments(model, files["input"], of_model, scratch)
        with given as (model_words, described):
            varies = described and any(len(rows) > 1 for rows in described.conditions.values())
            if varies and files.get("reference") and "reference_conditions" not in (settings or {}):
                raise InputError("a reference needs one prompt or condition for all the points")
            words += model_words + command.assignments(settings or {})
            words += command.options(out=out, store=store, **files, **of_run)
            return command.call(words, quiet), described.scheduler if described else None
