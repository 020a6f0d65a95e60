"""Images and arrays in each format, whole and damaged."""

import csv
import io
import re
import shutil
import struct
import zlib

import h5py
import numpy as np
import pytest
import torch
from PIL import Image, ImageOps

from tests.conftest import IMAGES, MODEL
from tests.end_to_end.test_inputs import PIXELS, UNITS, Shrink, photo

COLOURS = np.random.default_rng(0).integers(256, size=(2, 20, 24, 3), dtype="u1")


@pytest.fixture
def inputs(dgprobe):
    (dgprobe.folder / "inputs").mkdir()
    (dgprobe.folder / "model").mkdir()
    torch.jit.script(Shrink()).save(dgprobe.folder / "model/model.pt")
    shutil.copy(MODEL / "scheduler/scheduler_config.json", dgprobe.folder / "model")
    return dgprobe.folder / "inputs"


def load(dgprobe, shape=(3, 20, 24), status=0, **params):
    """The points, as [H, W, C] from 0 to 255."""
    text = f"""
    nodes:
      model: {{stage: load_model, with: {{source: model, shape: {list(shape)}}}}}
      x0: {{stage: load_points, in: {{model: model}}, with: {{files: inputs}}, publish: true}}
    """
    points = {}
    for path in (dgprobe.experiment(text, status=status, **params).out / "x0").iterdir():
        with h5py.File(path) as file:
            points[path.stem] = (file["x"][()].transpose(1, 2, 0) + 1) * 127.5
    return points


def assert_as_pillow_shows(points, inputs, tolerance=1e-3):
    assert set(points) == {path.name for path in inputs.iterdir()}
    for name, point in points.items():
        shown = np.asarray(ImageOps.exif_transpose(Image.open(inputs / name)).convert("RGBA"))
        alpha = shown[..., 3:] / 255
        expected = shown[..., :3] * alpha + 255 * (1 - alpha)
        np.testing.assert_allclose(point, expected, atol=tolerance, err_msg=name)


def encoded(image, kind, **options):
    image.save(data := io.BytesIO(), kind, **options)
    return data.getvalue()


def turned(way):
    exif = Image.Exif()
    exif[0x0112] = way
    return exif


def bmp(header_size, depth, pixels, masks=b"", height=20):
    header = struct.pack(
        "<IiiHHII16x", header_size, 24, height, 1, depth, 3 * bool(masks), len(pixels)
    )
    header = (header + masks).ljust(header_size, b"\0")
    start = 14 + len(header)
    return b"BM" + struct.pack("<I4xI", start + len(pixels), start) + header + pixels


def test_webp_tiff_and_bmp_are_as_pillow_shows_them(dgprobe, inputs):
    image = Image.fromarray(np.dstack([COLOURS[0], COLOURS[1, ..., 0]]))
    for mode in ["1", "L", "LA", "P", "RGB", "RGBA"]:
        image.convert(mode).save(inputs / f"{mode}.tif")
        image.convert(mode).save(inputs / f"{mode}.TIFF", compression="tiff_lzw", strip_size=500)
        image.convert(mode).save(inputs / f"{mode}.webp", lossless=True)
        image.convert(mode.replace("LA", "L")).save(inputs / f"{mode}.bmp")
    image.convert("RGB").save(inputs / "lossy.webp")
    image.convert("RGB").save(inputs / "lossy.tif", compression="jpeg")
    image.convert("RGB").convert("CMYK").save(inputs / "inks.tif")
    masks = struct.pack("<4I", 0xFF0000, 0xFF00, 0xFF, 0xFF000000)
    (inputs / "padded.bmp").write_bytes(bmp(40, 24, COLOURS[0].tobytes() + b"\0\0"))
    (inputs / "top_down.bmp").write_bytes(bmp(124, 24, COLOURS[0].tobytes(), height=-20))
    (inputs / "alpha.bmp").write_bytes(bmp(124, 32, image.tobytes(), masks))
    (inputs / "masks.bmp").write_bytes(bmp(40, 32, image.tobytes(), masks[:12]))
    assert_as_pillow_shows(load(dgprobe), inputs)


def test_a_tiff_keeps_its_16_bits_in_tiles_and_planes(dgprobe, inputs):
    deep = np.random.default_rng(1).integers(65536, size=(3, 32, 32)).astype(">u2")
    tiles = deep.reshape(3, 2, 16, 2, 16).transpose(0, 1, 3, 2, 4).tobytes()
    lists = struct.pack(">24I", *range(104, 104 + len(tiles), 512), *[512] * 12)
    tags = {256: 24, 257: 20, 258: 16, 262: 2, 277: 3, 284: 2, 322: 16, 323: 16}
    entries = [struct.pack(">HHIH2x", tag, 3, 1, value) for tag, value in tags.items()]
    entries += [struct.pack(">HHII", tag, 4, 12, place) for tag, place in [(324, 8), (325, 56)]]
    start = b"MM\0*" + struct.pack(">I", 104 + len(tiles))
    (inputs / "a.tif").write_bytes(start + lists + tiles + b"\0\12" + b"".join(entries) + bytes(4))
    expected = deep.transpose(1, 2, 0)[:20, :24] / 257
    np.testing.assert_allclose(load(dgprobe)["a.tif"], expected, atol=1e-4)


def test_an_orientation_counts_wherever_it_is_stored(dgprobe, inputs):
    image = photo(20, 20)
    shown = {}
    for way in range(1, 9):
        plain = encoded(image, "png")
        chunk = b"eXIf" + turned(way).tobytes()[6:]
        chunk = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        (inputs / f"{way}.png").write_bytes(plain[:-12] + chunk + plain[-12:])
        image.save(inputs / f"{way}.webp", lossless=True, exif=turned(way))
        image.save(inputs / f"{way}.tif", exif=turned(way))
        image.convert("CMYK").save(inputs / f"{way}.tiff", exif=turned(way))
        shown[str(way)] = ImageOps.exif_transpose(Image.open(inputs / f"{way}.webp"))
    points = load(dgprobe, (3, 20, 20))
    for name, point in points.items():
        np.testing.assert_allclose(point, shown[name[0]], atol=1e-3, err_msg=name)
    assert len(points) == 32


def test_a_file_that_is_cut_short_is_left_out(dgprobe, inputs):
    image = photo(64, 64)
    files = {kind: encoded(image, kind) for kind in ["png", "jpeg", "webp", "tiff", "bmp"]}
    files["progressive.jpg"] = encoded(image, "jpeg", progressive=True)
    files["lzw.tif"] = encoded(image, "tiff", compression="tiff_lzw")
    files["palette.tif"] = encoded(image.convert("P"), "tiff")
    # Stray bytes between markers are harmless, but must not hide the damage after them.
    files["stray.jpg"] = files["jpeg"][:20] + b"\0\0" + files["jpeg"][20:]
    for kind, write in {
        "npz": np.savez,
        "pt": lambda to, x: torch.save(torch.tensor(x), to),
    }.items():
        write(data := io.BytesIO(), COLOURS[0])
        files[kind] = data.getvalue()
    for name, data in files.items():
        (inputs / f"whole.{name}").write_bytes(data)
        for size in [10, len(data) // 2, len(data) - 60]:
            (inputs / f"{size}.{name}").write_bytes(data[:size])
    (inputs / "ended.jpg").write_bytes(files["stray.jpg"][:-300] + b"\xff\xd9")
    (inputs / "changed.npz").write_bytes(files["npz"][:900] + b"????" + files["npz"][904:])
    run = dgprobe.probe(
        inputs, model="model", quantities="r0", status=1, **{"model.shape": [3, 20, 24]}
    )
    failed = {key[0] for key, row in run.rows().items() if row.status == "failed"}
    assert failed == {path.name for path in inputs.iterdir() if "whole" not in path.name}


def test_arrays_of_bytes_and_with_channels_last(dgprobe, inputs):
    units = (COLOURS / 127.5 - 1).astype("f4")
    for name, array in {"bytes": COLOURS, "units": units}.items():
        for order, x in {"last": array, "first": array.transpose(0, 3, 1, 2)}.items():
            path = inputs / f"{name}_{order}"
            np.save(path, x)
            np.savez_compressed(path, images=x, labels=[1, 2], classes=["cat", "dog"])
            torch.save(torch.from_numpy(x), path.with_suffix(".pt"))
            with h5py.File(path.with_suffix(".h5"), "w") as file:
                file["images"], file["labels"] = x, [1, 2]
    x = torch.from_numpy(units)
    torch.save((x, torch.tensor([1, 2])), inputs / "pair.pth")
    torch.save({"train": {"x": x, "y": [-1, 1]}, "mean": 0.5}, inputs / "nested.pt")
    Image.fromarray(COLOURS[0]).save(inputs / "image.png")
    points = load(dgprobe)
    assert len(points) == 2 * 18 + 1
    assert len(np.unique(COLOURS[0])) > 250
    np.testing.assert_array_equal(points["image.png"], points["bytes_last.npy[0]"])
    for name, point in points.items():
        np.testing.assert_allclose(point, COLOURS[int("[1]" in name)], atol=1e-4, err_msg=name)


def test_hdf5_links_are_followed_and_a_change_behind_one_is_seen(dgprobe, inputs):
    def write_target(image):
        with h5py.File(dgprobe.folder / "target.h5", "w") as file:
            file["group/x"] = image[None]
            file["group/loop"] = h5py.SoftLink("/group")

    with h5py.File(inputs / "soft.h5", "w") as file:
        file["data/x"], file["alias"] = COLOURS[:1], h5py.SoftLink("/data/x")
        file["images"] = h5py.SoftLink("/data")
    with h5py.File(inputs / "external.h5", "w") as file:
        file["images"] = h5py.ExternalLink("../target.h5", "/group")
    assert set(load(dgprobe, status=1)) == {"soft.h5"}
    for image in COLOURS:
        write_target(image)
        for dataset in ["", "images/x"]:
            points = load(dgprobe, **{"x0.dataset": dataset})
            np.testing.assert_allclose(points["soft.h5"], COLOURS[0], atol=1e-4)
            np.testing.assert_allclose(points["external.h5"], image, atol=1e-4)


def test_what_lies_beside_images_is_neither_a_point_nor_a_failure(dgprobe, inputs):
    shutil.copy(IMAGES / "sneaker.png", inputs)
    (inputs / "README.txt").write_text("28 by 28 pixels\n")
    (inputs / "ages.csv").write_text("file,age\nsneaker.png,2.5\n")
    np.savetxt(inputs / "labels.txt", np.ones((28, 28)))
    np.savez(inputs / "statistics.npz", mean=np.ones(5), covariance=np.eye(5))
    network = torch.nn.Linear(28, 28)
    torch.save(network.state_dict(), inputs / "model.pt")
    torch.save({"model": network.state_dict(), "loss": 0.5}, inputs / "checkpoint.pth")
    torch.save(network, inputs / "pickled.pt")
    torch.save(torch.arange(5), inputs / "labels.pt")
    torch.jit.script(network).save(inputs / "script.pt")
    for model in [MODEL, "model"]:
        rows = dgprobe.probe(inputs, model=model, quantities="r0").rows()
        assert {key[0] for key in rows} == {"sneaker.png"}
    assert "weights, and not points" in dgprobe.probe(inputs / "model.pt", status=2).stderr


def test_transparency_and_shallow_values_are_noted(dgprobe, inputs):
    for i in range(15):
        photo(32 + 4 * i, 32).save(inputs / f"{i}.png")
    Image.fromarray(np.dstack([PIXELS, PIXELS])).save(inputs / "clear.png")
    Image.fromarray(PIXELS.astype("u2") * 16).save(inputs / "twelve.png")
    Image.fromarray(PIXELS).convert("RGBA").save(inputs / "opaque.png")
    Image.fromarray(PIXELS.astype("u2") * 257).save(inputs / "full.png")
    np.save(inputs / "units", UNITS)
    run = dgprobe.probe(inputs, quantities="r0")
    for text in [run.stderr, (run.out / "report.html").read_text()]:
        assert re.search(r"clear.png[^.]*put on white where it is transparent", text)
        assert re.search(r"twelve.png[^.]*like 12-bit data", text)
    assert not re.search("opaque|full|units", (run.out / "inputs.csv").read_text())


@pytest.mark.parametrize("options", [{}, {"progressive": True, "subsampling": 0}])
def test_a_large_photograph_fits_the_memory_that_is_asked_for_it(options, dgprobe, inputs):
    shutil.copy(IMAGES / "sneaker.png", inputs / "a.png")
    Image.new("RGB", (8000, 6000), "teal").save(inputs / "b.jpg", exif=turned(7), **options)
    text = f"""
    nodes:
      model: {{stage: load_model, with: {{source: '{MODEL}'}}}}
      x0: {{stage: load_points, in: {{model: model}}, with: {{files: inputs}}}}
    """
    with open(dgprobe.experiment(text).out / "costs.csv") as file:
        peak = max(int(row["peak_mib"]) for row in csv.DictReader(file))
    refusal = dgprobe.experiment(text, "--memory", f"{peak - 1}M", status=2).stderr
    assert "node 'x0' needs about" in refusal
