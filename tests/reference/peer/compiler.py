"""torch.compile, set up for repeated benchmarks."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

ROOT = Path(__file__).parents[3]


def compiled(function: Callable[..., Any], freeze: bool) -> Callable[..., Any]:
    """The code suits any number of threads, and is kept in build/ for the next time."""
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(ROOT / "build" / "inductor")
    from torch._inductor import config

    config.cpp.dynamic_threads = True
    config.cpp.cxx = (None, str(ROOT / ".toolchain/build/bin/x86_64-conda-linux-gnu-g++"))
    torch._dynamo.config.recompile_limit = 64
    torch._functorch.config.donated_buffer = False  # a backward pass may be repeated
    config.freezing = freeze
    return torch.compile(function, dynamic=False)
