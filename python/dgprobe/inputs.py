"""Tensors, arrays and PIL images as files. The program converts, resizes and checks them."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from dgprobe.errors import InputError

_PNG_MODES = ("1", "L", "LA", "P", "RGB", "RGBA", "I;16")


def as_files(inputs: Any, stem: Path, tables: bool = False) -> list[str]:
    """Paths stay as they are. Anything else is written under a name that starts with `stem`.

    With `tables`, a DataFrame keeps its columns' names and its labels.
    """
    if inputs is None:
        return []
    if _is_array(inputs):
        return [_write(inputs, stem, tables)]
    items = [inputs] if _is_path(inputs) or not isinstance(inputs, Iterable) else list(inputs)
    if not items:
        raise InputError("the list of inputs is empty")
    stem.mkdir()
    digits = len(str(len(items) - 1))
    if len({_is_whole(item) for item in items if _is_array(item)}) > 1:
        raise InputError("some inputs hold integers and others do not; leave any labels out")
    return [
        os.fspath(item) if _is_path(item) else _write(item, stem / f"{i:0{digits}}", tables)
        for i, item in enumerate(items)
    ]


def as_array(values: Any) -> Any:
    """From any device. NumPy has no bfloat16."""
    import numpy

    if hasattr(values, "detach"):
        values = values.detach().cpu()
        values = values.float() if values.is_floating_point() else values
    return numpy.asarray(values)


def _is_path(item: Any) -> bool:
    return isinstance(item, str | os.PathLike)


def _is_array(item: Any) -> bool:
    return hasattr(item, "shape")


def _is_whole(array: Any) -> bool:
    kind = str(getattr(array, "dtype", ""))
    return "int" in kind and "uint8" not in kind


def _write(item: Any, stem: Path, tables: bool) -> str:
    if tables and hasattr(item, "columns"):
        # A header of numbers could be taken for a row.
        named = item.rename(columns=lambda name: name if isinstance(name, str) else f"c{name}")
        named.to_csv(f"{stem}.csv", index=False)
        return f"{stem}.csv"
    if _is_array(item):
        import numpy

        array = as_array(item)
        if array.dtype.kind not in "biuf":
            raise InputError(f"an input holds {array.dtype}, and not real numbers")
        numpy.save(f"{stem}.npy", array)
        return f"{stem}.npy"
    if not hasattr(item, "getbands"):
        raise InputError(
            f"an input is a {type(item).__name__}, and not a path, tensor, array or PIL image"
            + (
                "; from a DataLoader, give [batch[0] for batch in loader]"
                if isinstance(item, list)
                else ""
            )
        )
    # PNG has no other modes. Of those, the program explains why it refuses some.
    path = f"{stem}.{'png' if item.mode in _PNG_MODES else 'tiff'}"
    item.save(path, compress_level=1, exif=item.getexif())
    return path
