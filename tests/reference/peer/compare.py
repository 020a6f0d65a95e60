"""Runs dgprobe and PyTorch in turn on the same work, checks that they agree, and prints ratios."""

import argparse
import os
import tempfile
import warnings
from pathlib import Path

import torch

from tests.reference.peer import (
    curve,
    exports,
    measure,
    round_trip,
    scaling,
    sigma_max,
    single_passes,
    stable_diffusion,
    training,
    unet,
    whole_runs,
)

PARTS = {
    "passes": single_passes.compare_passes,
    "exports": exports.compare_exports,
    "built_in": exports.compare_built_in,
    "stable_diffusion": stable_diffusion.time_stable_diffusion,
    "curve": curve.compare_curve,
    "sigma_max": sigma_max.compare_sigma_max,
    "recipe": whole_runs.compare_recipe,
    "table2": whole_runs.compare_table2,
    "memory": whole_runs.compare_memory,
    "inversion": round_trip.compare_inversion,
    "scaling": scaling.compare_scaling,
    "training": training.compare_training,
}


def main() -> None:
    models, cores = list(single_passes.BATCHES), len(os.sched_getaffinity(0))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=PARTS, help="all by default")
    parser.add_argument("--cores", type=int, choices={1, cores}, default=cores)
    parser.add_argument("--styles", nargs="+", choices=unet.STYLES, default=unet.STYLES)
    parser.add_argument("--images", type=Path, help=".npy to invert; by default, samples")
    parser.add_argument(
        "--photographs", type=Path, help=".npy of bytes [N, 3, 32, 32] for the curve"
    )
    passes = parser.add_argument_group("for the passes")
    passes.add_argument("--models", nargs="+", choices=models, default=models)
    networks = list(exports.NETWORKS)
    passes.add_argument("--networks", nargs="+", choices=networks, default=networks)
    passes.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    passes.add_argument("--programs", type=Path, default=measure.ROOT / "build/tests")
    options = parser.parse_args()
    torch.backends.cudnn.allow_tf32 = False
    warnings.simplefilter("ignore", FutureWarning)

    print("| work | ours | peer | its best way | ratio | relative error |")
    print("|---|--:|--:|---|--:|--:|")
    for name in options.parts or PARTS:
        torch.set_num_threads(options.cores)
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[name](options, Path(scratch))


if __name__ == "__main__":
    main()
