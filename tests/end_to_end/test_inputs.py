"""The files that `--input` takes, and the ones that it refuses."""

import csv
import shutil

import h5py
import numpy as np
import pytest
from PIL import Image

from tests.conftest import IMAGES, MODEL

PIXELS = np.asarray(Image.open(IMAGES / "pullover.png"))
UNITS = PIXELS / 127.5 - 1

LOAD = f"""
nodes:
  model: {{stage: load_model, with: {{source: '{MODEL}'}}}}
  x0: {{stage: load_points, in: {{model: model}}, with: {{files: inputs}}, publish: true}}
"""


@pytest.fixture
def inputs(dgprobe):
    (dgprobe.folder / "inputs").mkdir()
    return dgprobe.folder / "inputs"


def loaded(dgprobe):
    points = {}
    for path in (dgprobe.experiment(LOAD).out / "x0").iterdir():
        with h5py.File(path) as file:
            points[path.stem] = file["x"][()]
    return points


def test_every_lossless_form_gives_the_same_point(dgprobe, inputs):
    grey = Image.fromarray(PIXELS)
    for mode in ["L", "LA", "P", "RGB", "RGBA"]:
        grey.convert(mode).save(inputs / f"{mode}.png")
    Image.fromarray(PIXELS.astype(np.uint16) * 257).save(inputs / "deep.PNG")
    arrays = {
        "plain": UNITS,
        "batch": UNITS[None, None].astype("f4"),
        "swapped": UNITS.astype(">f4"),
        "fortran": np.asfortranarray(UNITS[None]),
        "last": UNITS[None, ..., None],
        "flat": UNITS.reshape(1, -1),
    }
    for name, array in arrays.items():
        np.save(inputs / name, array)
    for stray in ["notes.txt", ".DS_Store", "._L.png"]:
        (inputs / stray).write_text("not an image")

    points = loaded(dgprobe)
    assert len(points) == 12
    for name, point in points.items():
        assert point.tobytes() == UNITS.astype("f4").tobytes(), name


def test_colour_becomes_luma_and_transparency_white(dgprobe, inputs):
    colours = np.random.default_rng(0).integers(256, size=(28, 28, 3), dtype=np.uint8)
    Image.fromarray(colours).save(inputs / "colour.png")
    Image.new("RGBA", (28, 28)).save(inputs / "clear.png")
    points = loaded(dgprobe)
    luma = np.asarray(Image.fromarray(colours).convert("L"))
    np.testing.assert_allclose((points["colour.png"][0] + 1) * 127.5, luma, atol=0.51)
    assert (points["clear.png"] == 1).all()


def test_points_are_named_apart(dgprobe, inputs):
    for folder in ["a", "b"]:
        (inputs / folder).mkdir()
        shutil.copy(IMAGES / "sneaker.png", inputs / folder)
    np.save(inputs / "pair", np.stack([UNITS, -UNITS]))
    points = loaded(dgprobe)
    assert set(points) == {"a%2Fsneaker.png", "b%2Fsneaker.png", "pair.npy[0]", "pair.npy[1]"}
    np.testing.assert_array_equal(points["pair.npy[0]"], -points["pair.npy[1]"])


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (PIXELS, "0-255"),
        (PIXELS.astype("f4"), "0-255"),
        (UNITS * np.nan, "NaN"),
        (UNITS[:27], "has shape [27, 28]"),
        (UNITS[:0], "empty"),
        (UNITS.astype(complex), "type '<c16'"),
        (np.array([{"a": 1}]), "type '|O'"),
        (np.float32(1), "has shape []"),
    ],
)
def test_a_bad_array_is_refused_before_any_work(array, cause, dgprobe, inputs):
    np.save(inputs / "bad.npy", array)
    message = dgprobe.probe(IMAGES, inputs, status=2).stderr
    assert "bad.npy" in message
    assert cause in message
    assert not (dgprobe.folder / ".dgprobe").exists()


def test_a_bad_image_is_refused(dgprobe, inputs):
    Image.new("L", (32, 28)).save(inputs / "wide.png")
    assert "is 32×28 pixels" in dgprobe.probe(inputs / "wide.png", status=2).stderr
    (inputs / "text.png").write_text("no image at all")
    assert "not a readable PNG" in dgprobe.probe(inputs / "text.png", status=2).stderr
    assert "does not exist" in dgprobe.probe(inputs / "absent.png", status=2).stderr


def test_a_files_name_stays_text(dgprobe, inputs):
    names = ['a,"b"\n.png', "$model.png", "=1+1.png"]
    for name in names:
        shutil.copy(IMAGES / "sneaker.png", inputs / name)
    dgprobe.folder = inputs
    run = dgprobe.probe(*names, quantities="r0")
    with open(run.out / "report.csv", newline="") as file:
        assert [row["point"] for row in csv.DictReader(file)] == [*names[:2], "'=1+1.png"]
    assert [name.decode() for name in run.array("measurements/point")] == names
