"""The part of building a wheel that is ours: the program and its libraries go in dgprobe/_bundle.

The program is compiled against the PyTorch that is installed, and runs on that one's LibTorch. This
is a build hook of Hatchling's, so `make wheel` and `pip install` of a checkout are the same thing.
"""

import json
import os
import runpy
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

ROOT = Path(__file__).resolve().parents[1]
TOOLS = ROOT / ".toolchain" / "build"
#: PyTorch brings these, and a process must have only one of each.
TORCHS = ("libtorch", "libc10", "libgomp")


def installed_torch() -> Path | None:
    """pip hides the user's packages from a build, but not where they are."""
    places = [sysconfig.get_path("platlib"), sysconfig.get_path("platlib", "posix_user"), *sys.path]
    folders = [Path(place, "torch") for place in places]
    return next((folder for folder in folders if (folder / "version.py").is_file()), None)


def tool(name: str, *arguments: str | Path) -> str:
    return subprocess.check_output([TOOLS / "bin" / name, *arguments], text=True)


def bundle(build: Path, folder: Path, torch_version: str) -> None:
    """As `make install` lays it out, with only what a run needs."""
    shutil.rmtree(folder, ignore_errors=True)
    for part in ("bin", "libexec"):
        shutil.copytree(build / part, folder / part)
    for part in ("data", "experiments"):
        shutil.copytree(ROOT / part, folder / "share" / "dgprobe" / part)
    (folder / "torch-version").write_text(torch_version)
    (folder / "lib").mkdir()
    binaries = [folder / "bin" / "dgprobe", *folder.glob("libexec/dgprobe/dgprobe-*")]
    for binary in binaries:  # It grows by the libraries that each needs.
        for name in tool("patchelf", "--print-needed", binary).split():
            source, copy = TOOLS / "lib" / name, folder / "lib" / name
            if source.exists() and not copy.exists() and not name.startswith(TORCHS):
                binaries.append(shutil.copyfile(source, copy))
        tool("x86_64-conda-linux-gnu-strip", binary)
        libraries = os.path.relpath(folder / "lib", binary.parent)
        tool("patchelf", "--force-rpath", "--set-rpath", f"$ORIGIN/{libraries}", binary)
    for tables in folder.glob("lib/libicudata.so.*"):
        leave_empty(tables)
    copy_licences({binary.name for binary in binaries} | {"DejaVuSans.ttf"}, folder / "licences")


def leave_empty(tables: Path) -> None:
    """ICU's tables would be a quarter of the wheel. libcurl links them for the domains of cookies,
    which are never turned on."""
    source = f"const char icudt{tables.suffix[1:]}_dat[256] = {{0}};"
    compiler = TOOLS / "bin" / "x86_64-conda-linux-gnu-gcc"
    options = ["-shared", "-nostdlib", f"-Wl,-soname,{tables.name}", "-xc", "-", "-o", str(tables)]
    subprocess.run([str(compiler), *options], input=source, text=True, check=True)
    tool("patchelf", "--remove-rpath", tables)


def copy_licences(names: set[str], folder: Path) -> None:
    """Of each conda package that has one of these files."""
    folder.mkdir()
    lines = []
    for path in sorted(TOOLS.glob("conda-meta/*.json")):
        package = json.loads(path.read_text())
        if names & {Path(file).name for file in package["files"]}:
            lines.append(f"{package['name']} {package['version']}: {package.get('license')}\n")
            texts = Path(package["link"]["source"], "info", "licenses")
            if texts.is_dir():
                shutil.copytree(texts, folder / package["name"])
    (folder / "packages.txt").write_text("These are conda-forge's builds of:\n" + "".join(lines))


class Hook(BuildHookInterface):
    def dependencies(self) -> list[str]:
        return [] if installed_torch() else ["torch"]

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":  # It runs the program on PATH.
            return
        torch = installed_torch()
        assert torch is not None
        release = runpy.run_path(str(torch / "version.py"))["__version__"]
        minor = ".".join(release.split(".")[:2])
        build = f"build-wheel/torch-{minor}"
        subprocess.run(
            ["make", "build", f"BUILD={build}", f"PYTORCH={torch}"], cwd=ROOT, check=True
        )
        bundle(ROOT / build, ROOT / build / "bundle", minor)
        build_data["force_include"][str(ROOT / build / "bundle")] = "dgprobe/_bundle"
        build_data["dependencies"].append(f"torch=={minor}.*")
        build_data["tag"] = "py3-none-manylinux_2_28_x86_64"
        build_data["pure_python"] = False
