"""Writes the sets of experiments/manifolds.yaml, and the errors of scikit-dimension on them.

    manifolds_data.py FASHION_MNIST_FOLDER OUT

The 24 manifolds are scikit-dimension's (Bac et al. 2021, after Campadelli et al. 2015). The five
sets of images follow the definitions of Tempczyk et al. (ICLR 2026), and lie along the principal
components of the sneakers of Fashion-MNIST (Zalando Research, MIT).
"""

import csv
import gzip
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import skdim
from numpy.typing import NDArray
from sklearn.neighbors import NearestNeighbors

Rows: TypeAlias = NDArray[np.float64]
METHODS = ["ESS", "MLE", "TwoNN", "DANCo"]
# The rows at which the pointwise methods are scored, as in the experiment.
PROBED = 200
# ESS takes a tenth of a second for a row, so a set's value is its mean over this many.
ESS_ROWS = 100
IMAGES = 100_000
SNEAKER = 7


def pointwise(rows: Rows, count: int) -> dict[str, Rows]:
    """With each method's default number of neighbours."""
    distances, nearest = NearestNeighbors(n_neighbors=101).fit(rows).kneighbors(rows[:count])
    ess = [skdim.id.ESS(random_state=0).fit_once(rows[near[1:]]).dimension_ for near in nearest]
    mle = skdim.id.MLE().fit(
        rows[:count],
        precomputed_knn_arrays=(distances[:, 1:21], nearest[:, 1:21]),
        n_neighbors=20,
    )
    return {"ESS": np.array(ess).ravel(), "MLE": mle.dimension_pw_}


def manifolds(count: int, out: Path) -> Iterator[list[Any]]:
    """Each method gives one number for a set, so it is spared its scatter from row to row."""
    benchmark = skdim.datasets.BenchmarkManifolds(random_state=0)
    sets = benchmark.generate(n=count)
    for name, rows in sets.items():
        np.save(out / f"{name}-{count}.npy", rows)
    calibration = None
    for name, rows in sets.items():
        danco = skdim.id.DANCo(calibration_data=calibration, random_state=0).fit(rows)
        calibration = danco.calibration_data_
        estimates = [
            pointwise(rows, ESS_ROWS)["ESS"].mean(),
            skdim.id.MLE().fit(rows).dimension_,
            skdim.id.TwoNN().fit(rows).dimension_,
            danco.dimension_,
        ]
        truth = benchmark.truth["Intrinsic Dimension"][name]
        errors = [abs(estimate - truth) for estimate in estimates]
        yield [f"{name}-{count}", f"scikit-dimension at {count:,} rows", truth, *errors]


def coordinates(random: np.random.Generator) -> dict[str, tuple[int, Rows]]:
    k = random.integers(4, size=IMAGES)
    size = 3.0 ** -k[:, None]

    def at_corners(rows: Rows) -> Rows:
        rows[:, :2] += np.array([[3, 3], [3, -3], [-3, 3], [-3, -3]])[k]
        return rows

    normal = random.normal(size=(IMAGES, 6))
    angle = random.uniform(0, 2 * np.pi, IMAGES)
    u = random.uniform(0, 8, IMAGES)
    radius = 3 * np.exp(-u)
    return {
        "Gaussians": (5, at_corners(size * random.normal(size=(IMAGES, 5)))),
        "Spheres": (5, at_corners(3 * size * normal / np.linalg.norm(normal, axis=1)[:, None])),
        "Spaghetti": (1, np.sin(angle[:, None] * np.arange(2, 22))),
        "Uniform": (20, random.uniform(-3, 3, (IMAGES, 20))),
        "Funnel": (2, np.stack([u - 4, radius * np.sin(angle), radius * np.cos(angle)], 1)),
    }


def images(fashion: Path, out: Path) -> Iterator[list[Any]]:
    """The peers get the coordinates, which have the distances and angles of the images."""
    pixels, labels = (
        np.frombuffer(gzip.decompress((fashion / name).read_bytes()), np.uint8, offset=offset)
        for name, offset in [("train-images-idx3-ubyte.gz", 16), ("train-labels-idx1-ubyte.gz", 8)]
    )
    sneakers = pixels.reshape(-1, 28 * 28)[labels == SNEAKER] / 127.5 - 1
    mean = sneakers.mean(0)
    components = np.linalg.svd(sneakers - mean, full_matrices=False).Vh
    for name, (truth, rows) in coordinates(np.random.default_rng(0)).items():
        pictures = mean + rows @ components[: rows.shape[1]]
        np.save(out / f"{name}.npy", pictures.astype(np.float32).reshape(-1, 1, 28, 28))
        padded = np.pad(rows, [(0, 0), (0, 30 - rows.shape[1])])
        estimates = pointwise(padded, PROBED) | {
            "TwoNN": skdim.id.TwoNN().fit(rows).dimension_,
            # Its calibration for so many rows would take hours.
            "DANCo": skdim.id.DANCo(random_state=0, D=30).fit(rows[:2500]).dimension_,
        }
        errors = [np.abs(estimates[method] - truth).mean() for method in METHODS]
        yield [name, "Tempczyk et al.", truth, *errors]


if __name__ == "__main__":
    folder = Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "peers.part").open("w", newline="", buffering=1) as file:
        table = csv.writer(file)
        table.writerow(["set", "suite", "truth", *METHODS])
        table.writerows(manifolds(10_000, folder))
        table.writerows(images(Path(sys.argv[1]), folder))
        table.writerows(manifolds(2_500, folder))
    (folder / "peers.part").rename(folder / "peers.csv")
