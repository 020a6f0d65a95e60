"""Running the program: its options, its progress and its errors."""

import codecs
import contextlib
import errno
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import tty
import warnings
from collections.abc import Iterable, Mapping
from typing import IO, Any

from dgprobe.errors import Error, InputError
from dgprobe.installation import program

#: Options that every command takes, under the same names.
RUN_OPTIONS = ("jobs", "memory", "device", "executor", "precision")

_ESCAPES = re.compile(r"\033\[[?\d]*[A-Za-z]")
_BAR_WIDTH = 110


def options(**values: Any) -> list[str]:
    """A list repeats its option. None and False leave it out."""
    words = []
    for name, value in values.items():
        option = "--" + name.replace("_", "-")
        if value is True:
            words.append(option)
        elif value is not None and value is not False:
            each = value if isinstance(value, list | tuple) else [value]
            words += [f"{option}={item}" for item in each]
    return words


def assignments(values: Mapping[str, Any]) -> list[str]:
    """As JSON, which is YAML that keeps a text from being read as anything else."""

    def plain(value: Any) -> Any:
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        return value.tolist() if hasattr(value, "tolist") else list(value)

    return [
        f"--set={name}={json.dumps(value, default=plain, ensure_ascii=False)}"
        for name, value in values.items()
    ]


def call(words: Iterable[str], quiet: bool) -> dict[str, Any]:
    """Returns what --json prints. Inputs that were left out are a warning, and not an error."""
    with tempfile.TemporaryFile() as output:
        status, said = _run([*words, "--json"], output, quiet)
        output.seek(0)
        text = output.read()
    if status == 128 + signal.SIGINT:
        raise KeyboardInterrupt
    kind = InputError if status == InputError.status else Error
    if not text:
        raise kind(said.rpartition("dgprobe: ")[2].strip() or f"dgprobe ended with status {status}")
    summary: dict[str, Any] = json.loads(text)
    failures = [
        f"{node['name']} failed: {node['error']}" for node in summary["nodes"] if "error" in node
    ]
    if failures:
        raise kind("\n".join(failures[:8]))
    if left_out := summary["left_out"]:
        name, reason = next(iter(left_out.items()))
        warnings.warn(f"{len(left_out)} of the inputs left out: {name} {reason}", stacklevel=4)
    return summary


def _run(words: list[str], output: IO[bytes], quiet: bool) -> tuple[int, str]:
    path, environment = program()
    in_notebook = "ipykernel" in sys.modules and not sys.stderr.isatty()
    # The program redraws its bar only on a terminal.
    redraws = not quiet and (in_notebook or sys.stderr.isatty())
    ours, theirs = os.openpty() if redraws else os.pipe()
    with open(ours, "rb", buffering=0) as stream:
        try:
            if redraws:
                tty.setraw(theirs)
            child = subprocess.Popen(
                [path, *words],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=theirs,
                env=environment,
            )
        except OSError as error:
            if error.errno != errno.E2BIG:
                raise
            raise InputError(
                "that list is too long for one command; give a folder, or one tensor"
            ) from None
        finally:
            os.close(theirs)
        try:
            said = _relay(stream, quiet, in_notebook)
        except BaseException:
            child.send_signal(signal.SIGINT)
            _relay(stream, quiet, in_notebook)
            raise
        finally:
            child.wait()
    return child.returncode, _ESCAPES.sub("", said)


def _relay(stream: IO[bytes], quiet: bool, in_notebook: bool) -> str:
    """Passes the program's standard error on to Python's, and returns the end of it."""
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    said = ""
    # A terminal that has been closed is an error to read, and not an end.
    with contextlib.suppress(OSError):
        while chunk := stream.read(1 << 16):
            text = decoder.decode(chunk)
            said = (said + text)[-(1 << 16) :]
            if in_notebook:
                text = _ESCAPES.sub("", text.replace("\r\033[K", f"\r{'':{_BAR_WIDTH}}\r"))
            if not quiet:
                print(text, end="", file=sys.stderr, flush=True)
    return said
