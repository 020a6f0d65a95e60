"""Where the program is, and what it needs in its environment."""

import importlib.util
import os
import runpy
import ssl
from pathlib import Path

from dgprobe.errors import Error

#: A wheel has the program here, as `make install` would lay it out.
BUNDLE = Path(__file__).parent / "_bundle"


def program() -> tuple[Path, dict[str, str]]:
    """The one that called this package, or else the wheel's, or else the one on PATH."""
    environment = dict(os.environ)
    if "DGPROBE_PROGRAM" in environment:
        return Path(environment["DGPROBE_PROGRAM"]), environment
    if BUNDLE.is_dir():
        return BUNDLE / "bin" / "dgprobe", environment | _libraries()
    for folder in os.get_exec_path():
        path = Path(folder, "dgprobe")
        # This package's own command has that name too, and is a script.
        if path.is_file() and os.access(path, os.X_OK):
            with path.open("rb") as file:
                if file.read(2) != b"#!":
                    return path, environment
    raise Error("the program dgprobe is not on PATH; `make build` puts it in build/bin")


def _libraries() -> dict[str, str]:
    """Those of the user's PyTorch, which takes seconds to import and so is only looked at."""
    needed = (BUNDLE / "torch-version").read_text()
    spec = importlib.util.find_spec("torch")
    if spec is None or spec.origin is None:
        raise Error(f"this dgprobe needs PyTorch {needed}; pip install 'torch=={needed}.*'")
    folder = Path(spec.origin).parent
    build = runpy.run_path(str(folder / "version.py"))
    if not build["__version__"].startswith(f"{needed}."):
        raise Error(
            f"this dgprobe was built for PyTorch {needed}, and you have {build['__version__']}. "
            "Install the wheel for that version with --force-reinstall --no-deps."
        )
    paths = [str(folder / "lib"), os.environ.get("LD_LIBRARY_PATH", "")]
    added = {"LD_LIBRARY_PATH": os.pathsep.join(filter(None, paths))}
    if build["cuda"]:
        added["DGPROBE_CUDA"] = build["cuda"].split(".")[0]
    # The bundled libcurl would look for certificates on the machine that built it.
    if not {"SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"} & os.environ.keys():
        import certifi

        added["SSL_CERT_FILE"] = ssl.get_default_verify_paths().cafile or certifi.where()
    return added
