"""Inputs, results, progress and errors of the Python package, on the bundled model."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import nbclient
import nbformat
import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image

import dgprobe
from tests.conftest import IMAGES, MODEL, ROOT

BOOT = IMAGES / "ankle-boot.png"


def curves(inputs, **options):
    return dgprobe.probe(MODEL, inputs, quantities=["lid_trace"], **options)


def test_each_kind_of_input_gives_the_files_numbers():
    image = Image.open(BOOT)
    pixels = np.array(image)
    tensor = torch.from_numpy(pixels / 127.5 - 1).float()[None].requires_grad_()
    expected = curves(BOOT).table.value.tolist()
    for inputs in [image, pixels, tensor, tensor[None], [image.convert("RGB")], iter([tensor])]:
        assert curves(inputs).table.value.tolist() == pytest.approx(expected, rel=1e-6)
    mixed = curves([IMAGES / "sneaker.png", image, tensor[None].flip(-1)])
    assert mixed.points == ["sneaker.png", "1.png", "2.npy"]
    with pytest.raises(dgprobe.InputError, match="dict"):
        curves([{"image": image}])
    with pytest.raises(dgprobe.InputError, match="empty"):
        curves([])


def test_a_report_outlives_the_next_run_and_keeps_odd_names():
    names = ["-1.png", "50%/a b.png", "=x.png"]
    Path("mine/50%").mkdir(parents=True)
    for name, source in zip(names, sorted(IMAGES.glob("*.png")), strict=False):
        shutil.copy(source, Path("mine", name))
    report = dgprobe.probe(MODEL, "mine", quiet=True)
    curves(BOOT)
    assert report.points == names
    assert report.map(1).shape == (28, 28)
    assert report.directions("=x.png").shape == (8, 1, 28, 28)
    assert "=x.png" in report._repr_html_()
    assert "<style" not in report._repr_html_()


def test_settings_and_experiments(capsys):
    assert set(curves(BOOT, set={"t_low": 7, "lid_grid": np.array([9])}, jobs=1).table.t) == {7, 9}
    assert "ran, " in capsys.readouterr().err
    Path("mine.yaml").write_text(
        "params: {seed: 0, files: x}\nnodes:\n"
        f"  model: {{stage: load_model, with: {{source: {MODEL}}}}}\n"
        "  x0: {stage: load_points, in: {model: model}, with: {files: $files}}\n"
        "  yeats: {stage: yeats, in: {model: model, points: x0}, with: {t: 50}}\n"
        "  report: {stage: report, in: {points: x0, rows: [yeats]}, publish: top}\n"
    )
    shutil.copy(BOOT, "a: [$b] é.png")
    given = {"files": Path("a: [$b] é.png")}
    first = dgprobe.run("mine.yaml", set=given, quiet=True).read("report.csv")
    assert capsys.readouterr().err == ""
    second = dgprobe.run("mine.yaml", set=given | {"seed": 1}).read("report.csv")
    assert first.point[0] == "a: [$b] é.png"
    assert first.value[0] != second.value[0]
    assert "passes" in repr(dgprobe.run("mine.yaml", set=given | {"seed": 2}, dry_run=True))


def test_errors_have_the_programs_message():
    command = ["dgprobe", "probe", "--model", MODEL, "--quantities", "lid_trac"]
    said = subprocess.run(command, capture_output=True, text=True).stderr
    with pytest.raises(dgprobe.InputError) as caught:
        dgprobe.probe(MODEL, quantities="lid_trac")
    assert said == f"dgprobe: {caught.value}\n"
    with pytest.raises(dgprobe.InputError, match="quantites"):
        dgprobe.probe(MODEL, quantites="lid_trace")

    shutil.copytree(IMAGES, "mine")
    Path("mine/cut.png").write_bytes(BOOT.read_bytes()[:100])
    with pytest.warns(UserWarning, match="cut.png"):
        assert (curves("mine").table.status == "failed").sum() == 1


def test_an_interrupt_stops_the_work():
    code = f"import dgprobe; dgprobe.probe({str(MODEL)!r}, {str(IMAGES)!r}, quantities='all')"
    with subprocess.Popen(
        [sys.executable, "-c", code], stderr=subprocess.PIPE, text=True, process_group=0
    ) as child:
        assert any("%" in line for line in child.stderr)
        child.send_signal(signal.SIGINT)
        assert child.stderr.read().endswith("KeyboardInterrupt\n")
    with pytest.raises(ProcessLookupError):
        os.killpg(child.pid, 0)
    assert not Path("out/report.csv").exists()


def test_a_model_by_path_needs_no_pytorch():
    code = f"import sys, dgprobe; dgprobe.probe({str(MODEL)!r}, {str(BOOT)!r}, quantities='r0')"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'torch' not in sys.modules"], check=True)


def test_the_example_notebook_finds_the_dimension(monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    notebook = nbformat.read(ROOT / "examples" / "flow_matching.ipynb", as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell("print(*dimensions.value, *dimensions.status)"))
    nbclient.NotebookClient(notebook, kernel_name="python3").execute()
    assert notebook.cells[-1].outputs[0].text.split() == ["2.0"] * 4 + ["ok"] * 4
    shown = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("<iframe" in output.get("data", {}).get("text/html", "") for output in shown)
    assert not any("\033" in output.get("text", "") for output in shown)


def test_a_data_frame_with_no_model():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(300, 2)) @ random.normal(size=(2, 5)))
    table["species"] = ["cod", "eel"] * 150
    folder = dgprobe.train(table, "fish", set={"steps": 200}, quiet=True)
    with pytest.warns(UserWarning, match='without its column "species"'):
        report = dgprobe.probe(inputs=table, set={"steps": 200, "rows": 8}, quiet=True)
    assert report.table.query("quantity == 'lid' and status == 'ok'").value.tolist() == [2] * 8
    assert report.directions().shape == (2, 5)
    assert dgprobe.probe(folder, table, set={"rows": 8}).table.equals(report.table)
