"""`.bin` weights as torch.save writes them, and both readers of weights under the sanitizers."""

import os
import shutil
import subprocess
import zipfile

import pytest
import torch
from safetensors.torch import load_file, save_file

from tests.conftest import BUILD, MODEL
from tests.reference.families import save_export

LOAD = "nodes: {model: {stage: load_model, with: {source: model}, publish: true}}"
SAFETENSORS = "unet/diffusion_pytorch_model.safetensors"
WEIGHTS = load_file(MODEL / SAFETENSORS)


@pytest.fixture
def bin_file(dgprobe):
    folder = shutil.copytree(MODEL, dgprobe.folder / "model")
    (folder / SAFETENSORS).unlink()
    return (folder / SAFETENSORS).with_suffix(".bin")


def in_one_storage(weights):
    flat = torch.cat([tensor.flatten() for tensor in weights.values()])
    parts = flat.split([tensor.numel() for tensor in weights.values()])
    return {name: part.view_as(weights[name]) for name, part in zip(weights, parts, strict=True)}


def channels_last(tensor):
    return tensor.contiguous(memory_format=torch.channels_last) if tensor.dim() == 4 else tensor


@pytest.mark.parametrize(
    ("weights", "protocol"),
    [
        (WEIGHTS, 2),
        (in_one_storage(WEIGHTS), 4),
        ({name: torch.nn.Parameter(channels_last(w)) for name, w in WEIGHTS.items()}, 2),
        ({name: w.half() for name, w in WEIGHTS.items()}, 5),
        ({name: w.bfloat16() for name, w in WEIGHTS.items()}, 3),
    ],
)
def test_each_tensor_is_read_exactly(weights, protocol, bin_file, dgprobe):
    torch.save(weights, bin_file, pickle_protocol=protocol)
    run = dgprobe.experiment(LOAD)
    for name, tensor in weights.items():
        assert torch.from_numpy(run.array(f"weights/{name}", "model/model.h5")).equal(
            tensor.float()
        )


def test_a_pipeline_saved_by_diffusers_gives_the_same_artifact_in_either_format(dgprobe):
    from diffusers import DDPMPipeline

    pipeline = DDPMPipeline.from_pretrained(MODEL, low_cpu_mem_usage=False)
    artifacts = []
    for safe in [True, False]:
        shutil.rmtree(dgprobe.folder / "model", ignore_errors=True)
        pipeline.save_pretrained(dgprobe.folder / "model", safe_serialization=safe)
        artifacts.append((dgprobe.experiment(LOAD).out / "model/model.h5").read_bytes())
    assert artifacts[0] == artifacts[1]


def test_a_pickle_that_would_call_a_function_is_refused_and_not_run(bin_file, dgprobe):
    marker = dgprobe.folder / "called"

    class Call:
        def __reduce__(self):
            return os.mkdir, (str(marker),)

    torch.save(WEIGHTS | {"extra": Call()}, bin_file)
    assert "posix.mkdir" in dgprobe.experiment(LOAD, status=2).stderr
    assert not marker.exists()


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path: torch.save({"state_dict": WEIGHTS}, path), "save the model's state_dict"),
        (lambda path: torch.save({"n": torch.arange(3)}, path), "not a floating-point type"),
        (lambda path: torch.save({"w": torch.ones(1).expand(2**40)}, path), "impossible shape"),
        (lambda path: torch.save({}, path, _use_new_zipfile_serialization=False), "PyTorch 1.6"),
        (lambda path: path.write_text("version https://git-lfs.github.com/spec/v1\n"), "git lfs"),
        (lambda path: (torch.save(WEIGHTS, path), os.truncate(path, 10**6)), "cut short"),
    ],
)
def test_other_files_get_a_message_that_names_the_cause(write, message, bin_file, dgprobe):
    write(bin_file)
    assert message in dgprobe.experiment(LOAD, status=2).stderr


@pytest.mark.long
def test_mutated_files_are_read_or_refused_under_the_sanitizers(tmp_path):
    """FUZZ_RUNS and FUZZ_SEED make a longer or another search."""
    weights = torch.nn.Conv2d(2, 3, 2).state_dict()
    weights["half"] = torch.ones(3, 4).half()
    save_file(weights, tmp_path / "w.safetensors")
    torch.save(weights | {"view": weights["weight"][1:].mT}, tmp_path / "w.bin")
    (tmp_path / "w.pkl").write_bytes(zipfile.ZipFile(tmp_path / "w.bin").read("w/data.pkl"))

    network = torch.nn.Sequential(torch.nn.Conv1d(2, 3, 2), torch.nn.GELU(), torch.nn.Flatten())
    save_export(network, (torch.ones(2, 2, 4),), tmp_path / "w.pt2")

    runs, seed = os.environ.get("FUZZ_RUNS", "5000"), os.environ.get("FUZZ_SEED", "1")
    result = subprocess.run(
        [BUILD / "tests/fuzz_weights", runs, seed, "w.pkl", "w.bin", "w.safetensors", "w.pt2"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        env=os.environ | {"ASAN_OPTIONS": "detect_leaks=0"},
    )
    assert result.returncode == 0, result.stderr[-4000:]
    print(result.stdout)
    # The search must get past the first checks, and find new paths.
    counts = [int(word.split("=")[1]) for word in result.stdout.split() if "=" in word]
    assert len(counts) == 8
    assert min(counts) > 10
