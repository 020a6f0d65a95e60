"""The folder that the program takes as a model, and the store's cache of such folders."""

import contextlib
import fcntl
import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import safetensors.torch

from dgprobe.network import Network, Tensors

#: The store has its own copy of a model, so these only save the time of an export.
_KEPT_EXPORTS = 4


@dataclass
class Model:
    name: str
    #: As in scheduler_config.json.
    scheduler: dict[str, Any]
    #: `model`, and perhaps `encoder` and `decoder`.
    networks: dict[str, Network]
    #: One row for all the points, or one for each. The folder does not depend on them.
    conditions: Tensors = field(default_factory=dict)
    null_condition: Tensors = field(default_factory=dict)
    #: The parameter of that name, if the user asked for it in another way.
    guidance: float | None = None

    def write(self, folder: Path) -> None:
        for name, network in self.networks.items():
            if not (folder / f"{name}.pt2").exists():
                network.save(folder / f"{name}.pt2")
        (folder / "scheduler_config.json").write_text(self._scheduler_text())
        if self.null_condition:
            (folder / "null_condition.safetensors").write_bytes(as_bytes(self.null_condition))

    @contextlib.contextmanager
    def cached(self, exports: Path) -> Iterator[Path]:
        """A folder with the model's name, which no other process deletes meanwhile."""
        parts = [self.name, self._scheduler_text()]
        parts += [network.fingerprint for network in self.networks.values()]
        digest = hashlib.sha256(json.dumps(parts).encode() + as_bytes(self.null_condition))
        entry = exports / digest.hexdigest()[:32]
        with contextlib.ExitStack() as in_use:
            with _locked(exports, fcntl.LOCK_EX):
                entry.mkdir(exist_ok=True)
                entry.touch()
                in_use.enter_context(_locked(entry, fcntl.LOCK_SH))
                _forget_oldest(exports)
            folder = entry / self.name
            if not folder.exists():
                with tempfile.TemporaryDirectory(dir=entry) as scratch:
                    written = Path(scratch, self.name)
                    written.mkdir()
                    self._write_with_links(written, entry)
                    # Another process may have been quicker.
                    with contextlib.suppress(OSError):
                        written.rename(folder)
            yield folder

    def _write_with_links(self, folder: Path, entry: Path) -> None:
        """Each entry also has its networks under their fingerprints, for other entries to share."""
        files = {
            folder / f"{name}.pt2": f"{each.fingerprint}.pt2"
            for name, each in self.networks.items()
        }
        for path, shared in files.items():
            for earlier in entry.parent.glob(f"*/{shared}"):
                with contextlib.suppress(OSError):
                    path.hardlink_to(earlier)
        self.write(folder)
        for path, shared in files.items():
            with contextlib.suppress(OSError):
                (entry / shared).hardlink_to(path)

    def _scheduler_text(self) -> str:
        return json.dumps(self.scheduler, indent=2, sort_keys=True) + "\n"


def as_bytes(tensors: Tensors) -> bytes:
    """A .safetensors file."""
    return safetensors.torch.save(
        {
            name: (values.float() if values.is_floating_point() else values.long())
            .detach()
            .cpu()
            .contiguous()
            .clone()
            for name, values in tensors.items()
        }
    )


@contextlib.contextmanager
def _locked(folder: Path, kind: int) -> Iterator[None]:
    with (folder / ".lock").open("a+") as lock:
        fcntl.flock(lock, kind)
        yield


def _forget_oldest(exports: Path) -> None:
    entries = sorted(exports.glob("[!.]*"), key=os.path.getmtime)
    for entry in entries[:-_KEPT_EXPORTS]:
        with contextlib.suppress(OSError), _locked(entry, fcntl.LOCK_EX | fcntl.LOCK_NB):
            shutil.rmtree(entry)
