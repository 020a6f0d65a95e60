"""The files that `--input` takes, and the ones that it refuses."""

import csv
import shutil

import h5py
import numpy as np
import pytest
import torch
from PIL import Image, ImageOps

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


def loaded(dgprobe, *arguments):
    points = {}
    for path in (dgprobe.experiment(LOAD, *arguments).out / "x0").iterdir():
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
        "long": UNITS.astype(np.longdouble),
    }
    with h5py.File(inputs / "set.h5", "w") as file:
        file.create_dataset("train/images", data=UNITS[None].astype(">f8"), compression="gzip")
        file["train/labels"] = [3]
    shutil.copy(inputs / "L.png", inputs / "misnamed.JPG")
    for name, array in arrays.items():
        np.save(inputs / name, array)
    for stray in ["notes.txt", ".DS_Store", "._L.png", "metadata.csv"]:
        (inputs / stray).write_text("not an image")

    points = loaded(dgprobe)
    assert len(points) == 15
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
        (PIXELS.astype("i8"), "0-255"),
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
    message = dgprobe.probe(IMAGES, inputs / "bad.npy", status=2).stderr
    assert "bad.npy" in message
    assert cause in message
    assert not (dgprobe.folder / ".dgprobe").exists()


def test_a_bad_image_is_refused(dgprobe, inputs):
    (inputs / "text.png").write_text("no image at all")
    assert "not a readable PNG" in dgprobe.probe(inputs / "text.png", status=2).stderr
    assert "not a readable PNG" in dgprobe.probe(inputs, status=2).stderr
    assert "not a readable PNG" in dgprobe.probe(IMAGES, inputs / "text.png", status=2).stderr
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


def photo(width, height, mode="RGB"):
    noise = np.random.default_rng(0).integers(256, size=(height // 4, width // 4, 3), dtype="u1")
    return Image.fromarray(noise).resize((width, height)).convert(mode)


def test_jpegs_are_as_pillow_shows_them(dgprobe, inputs):
    for way in range(1, 9):
        exif = Image.Exif()
        exif[0x0112] = way
        for kind in ["jpg", "png"]:
            photo(28, 28).save(inputs / f"{way}.{kind}", exif=exif)
    for mode in ["L", "CMYK"]:
        photo(28, 28, mode).save(inputs / f"{mode}.JPEG")
    photo(28, 28).save(inputs / "progressive.jpg", progressive=True)
    points = loaded(dgprobe)
    assert len(points) == 19
    for name, point in points.items():
        shown = ImageOps.exif_transpose(Image.open(inputs / name)).convert("RGB").convert("L")
        np.testing.assert_allclose((point[0] + 1) * 127.5, shown, atol=1.01, err_msg=name)


@pytest.mark.parametrize("size", [(56, 56), (900, 600), (20, 32)])
def test_other_sizes_are_cropped_and_resized_and_the_report_says_so(size, dgprobe, inputs):
    photo(*size, "L").save(inputs / "photo.png")
    side = min(size)
    left, top = (size[0] - side) // 2, (size[1] - side) // 2
    square = photo(*size, "L").crop((left, top, left + side, top + side)).convert("F")
    expected = square.resize((28, 28), Image.Resampling.BILINEAR)
    np.testing.assert_allclose((loaded(dgprobe)["photo.png"][0] + 1) * 127.5, expected, atol=1e-3)
    run = dgprobe.probe(inputs, quantities="r0")
    for text in [run.stderr, (run.out / "report.html").read_text()]:
        assert f"resized from {size[0]}×{size[1]} to 28×28" in text
        assert ("cropped about" in text) == (size[0] != size[1])


def test_bad_files_in_a_folder_are_reported_and_cost_nothing(dgprobe, inputs):
    shutil.copy(IMAGES / "sneaker.png", inputs)
    photo(64, 64).save(inputs / "cut.jpg")
    (inputs / "cut.jpg").write_bytes((inputs / "cut.jpg").read_bytes()[:-300])
    (inputs / "a.png").touch()
    np.save(inputs / "pixels.npy", PIXELS.astype("i8"))
    for _ in ["cold", "cached"]:
        run = dgprobe.probe(inputs, quantities="r0", status=1)
        assert {key[0]: row.status for key, row in run.rows().items()} == {
            "sneaker.png": "ok",
            "a.png": "failed",
            "cut.jpg": "failed",
            "pixels.npy": "failed",
        }
        assert "pixels.npy runs from 0 to" in run.stderr
        assert "cut.jpg" in (run.out / "report.html").read_text()


def test_an_hdf5_file_with_a_choice_asks(dgprobe, inputs):
    with h5py.File(inputs / "set.hdf5", "w") as file:
        file["train"], file["test"] = np.stack([UNITS] * 3), -UNITS[None].astype("f2")
        file.create_dataset("outside", (1, 28, 28), "f4", external=[("raw", 0, 4 * 784)])
    assert "set `dataset`" in dgprobe.probe(inputs, status=2).stderr
    assert "'train' of shape [3, 28, 28]" in dgprobe.probe(inputs, dataset="trian", status=2).stderr
    assert "in other files" in dgprobe.probe(inputs, dataset="outside", status=2).stderr
    points = loaded(dgprobe, "--set", "x0.dataset=/test")
    np.testing.assert_array_equal(points["set.hdf5"][0], -UNITS.astype("f2"))


class Shrink(torch.nn.Module):
    def forward(self, x, t):
        return x.tanh()


def test_every_form_of_a_cloud_gives_the_same_result(dgprobe, inputs):
    model = dgprobe.folder / "model"
    model.mkdir()
    torch.jit.script(Shrink()).save(model / "model.pt")
    shutil.copy(MODEL / "scheduler" / "scheduler_config.json", model)
    cloud = np.random.default_rng(0).normal(size=(20, 3))
    indexed = np.c_[np.arange(20), cloud]
    np.save(inputs / "a.npy", cloud[None])
    np.savetxt(inputs / "plain.xyz", cloud)
    np.savetxt(inputs / "normals.XYZ", np.c_[cloud, -cloud], header="x y z nx ny nz")
    np.savetxt(inputs / "counted.xyz", cloud, header="20", comments="")
    tables = {
        "bare": (cloud, ""),
        "named": (cloud, "x,y,z"),
        "shuffled": (indexed[:, ::-1], '"Z","Y","X","id"'),
        "pandas": (cloud, "0,1,2"),
        "pandas_indexed": (indexed, ",0,1,2"),
    }
    for name, (rows, header) in tables.items():
        np.savetxt(inputs / f"{name}.csv", rows, delimiter=",", header=header, comments="")
    np.savetxt(inputs / "commented.csv", indexed, delimiter=",", header="i,X,Y,Z", comments="//")
    excel = (inputs / "named.csv").read_text().replace(",", ";").replace(".", ",")
    (inputs / "excel.csv").write_text(excel, encoding="utf-8-sig", newline="\r\n")
    rows = dgprobe.probe(inputs, model=model, quantities="r0", at="noised").rows()
    assert len(rows) == 11
    assert len({row.value for row in rows.values()}) == 1

    for text, cause in [
        ("1,2,3\n4,5\n", "2 columns in line 2"),
        ("#N/A,2,3\n4,5,6\n", "#N/A"),
        (",2,3\n4,5,6\n", '"" in line 1'),
    ]:
        (dgprobe.folder / "bad.csv").write_text(text)
        assert cause in dgprobe.probe(inputs, "bad.csv", model=model, status=2).stderr


def test_an_experiment_file_as_an_editor_may_save_it(dgprobe, inputs):
    shutil.copy(IMAGES / "sneaker.png", inputs)
    node = "  s: {stage: spectrum, in: {model: model, points: x0}, with: {t: 4, tolerance: %s}}\n"
    assert "s" in dgprobe.experiment(LOAD + node % "0.0001").nodes("ran")
    saved = "\ufeff" + (LOAD + node % "1e-4").replace("\n", "\r\n")
    assert dgprobe.experiment(saved).summary["ran"] == 0
    assert "duplicate key 't'" in dgprobe.experiment(LOAD + node % "1, t: 5", status=2).stderr
