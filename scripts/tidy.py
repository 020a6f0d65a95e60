"""Runs clang-tidy on every file of a compile database.

Most of its time would go on parsing LibTorch's headers. GCC's precompiled headers mean nothing to
clang, so each is compiled again for it, without the bodies of those libraries' functions. A file
that has passed is skipped until the command, the configuration, or any project file that it
includes changes.
"""

import argparse
import hashlib
import json
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CONFIGURATION = [".clang-tidy", "tests/.clang-tidy", "environment.yml", "environments/lint.yml"]


@cache
def project_files(path: Path) -> frozenset[Path]:
    included = re.findall(r'^#include "([^"]+)"', path.read_text(), re.MULTILINE)
    return frozenset({path}).union(*(project_files(ROOT / name) for name in included))


def clang_flags(command: str) -> tuple[list[str], Path | None]:
    """GCC's command without its input and output, and the header that it precompiles."""
    compiler, *words = shlex.split(command)
    toolchain = Path(compiler).parents[1]
    target = Path(compiler).name.removesuffix("-g++")
    flags = [f"--target={target}", f"--gcc-toolchain={toolchain}"]
    flags.append(f"--sysroot={toolchain / target / 'sysroot'}")
    header = None
    remaining = iter(words)
    for word in remaining:
        if word == "-include":
            header = Path(next(remaining))
        elif word in ("-o", "-c", "-x"):
            next(remaining)
        elif word != "-Winvalid-pch":
            flags.append(word)
    return flags, header


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    work = options.build.resolve() / "tidy"
    work.mkdir(exist_ok=True)

    pending: dict[Path, tuple[list[str], Path | None, Path]] = {}
    for entry in json.loads((options.build / "compile_commands.json").read_text()):
        source = Path(entry["file"])
        if source.name.startswith("cmake_pch"):
            continue
        inputs = sorted(project_files(source)) + [ROOT / name for name in CONFIGURATION]
        content = entry["command"].encode() + b"".join(path.read_bytes() for path in inputs)
        stamp = work / hashlib.sha256(content).hexdigest()
        if not stamp.exists():
            pending[source] = (*clang_flags(entry["command"]), stamp)

    def precompiled(header: Path) -> Path:
        return work / f"{header.parent.name}.pch"

    def precompile(header: Path, flags: list[str]) -> None:
        command = ["clang-22", "-x", "c++-header", "-Xclang", "-skip-function-bodies", "-w", *flags]
        subprocess.run([*command, str(header), "-o", str(precompiled(header))], check=True)

    def check(source: Path) -> bool:
        flags, header, stamp = pending[source]
        if header is not None:
            flags = [*flags, "-include-pch", str(precompiled(header))]
        command = ["clang-tidy", "--quiet", str(source), "--", *flags]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode == 0:
            stamp.touch()
        else:
            print(result.stdout or result.stderr, flush=True)
        return result.returncode == 0

    headers = {header: flags for flags, header, _ in pending.values() if header is not None}
    with ThreadPoolExecutor(options.jobs) as pool:
        list(pool.map(precompile, headers, headers.values()))
        failures = list(pool.map(check, pending)).count(False)
    print(f"clang-tidy: checked {len(pending)} changed files, of which {failures} had findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
