"""Which files of a folder are the model, and what a folder that holds none is told."""

import json
import pickle
import shutil

import diffusers
import numpy as np
import pytest
import torch
from diffusers.training_utils import EMAModel
from PIL import Image

from tests.reference import checkpoints
from tests.reference.test_diffusers import SMALL
from tests.reference.test_weight_files import LOAD

FORMS = {
    "whole": {},
    "shards": {"max_shard_size": "200KB"},
    "bin": {"safe_serialization": False},
    "bin shards": {"safe_serialization": False, "max_shard_size": "200KB"},
    "fp16": {"variant": "fp16"},
}


@pytest.fixture
def model(dgprobe):
    return checkpoints.save(checkpoints.seeded_unet(SMALL), dgprobe.folder / "model")


def assert_loads(dgprobe, unet):
    ours = dgprobe.experiment(LOAD).array("weights/conv_in.weight", "model/model.h5")
    np.testing.assert_array_equal(ours, unet.conv_in.weight.detach())


@pytest.mark.parametrize(
    "saved",
    [
        [("unet", "whole"), ("unet", "shards")],
        [("unet", "bin"), ("unet", "shards")],
        [("unet", "bin"), ("unet", "bin shards")],
        [("unet", "bin"), (".", "whole")],
        [("unet", "fp16"), (".", "whole")],
        [(".", "whole"), (".", "shards"), (".", "bin")],
    ],
    ids=str,
)
def test_of_several_weights_those_that_diffusers_loads_are_taken(saved, model, dgprobe):
    shutil.rmtree(model / "unet")
    for seed, (place, form) in enumerate(saved):
        scratch = dgprobe.folder / f"saved{seed}"
        checkpoints.seeded_unet(SMALL, seed).save_pretrained(scratch, **FORMS[form])
        shutil.copytree(scratch, model / place, dirs_exist_ok=True)
    variant = "fp16" if ("unet", "fp16") in saved else None
    theirs = diffusers.DDPMPipeline.from_pretrained(model, variant=variant, low_cpu_mem_usage=False)
    assert_loads(dgprobe, theirs.unet)


def test_weights_do_not_go_with_the_configuration_of_another_folder(model, dgprobe):
    shutil.move(model / "unet/diffusion_pytorch_model.safetensors", model)
    assert "beside the UNet's config.json" in dgprobe.experiment(LOAD, status=2).stderr


def test_a_stray_model_pt_does_not_hide_bin_weights(model, dgprobe):
    shutil.rmtree(model / "unet")
    unet = checkpoints.seeded_unet(SMALL)
    unet.save_pretrained(model / "unet", safe_serialization=False)
    torch.save(unet.state_dict(), model / "model.pt")
    assert_loads(dgprobe, unet)


def test_the_average_that_ema_model_saves(model, dgprobe):
    unet = checkpoints.seeded_unet(SMALL, seed=1)
    average = EMAModel(unet.parameters(), model_cls=type(unet), model_config=unet.config)
    average.save_pretrained(model / "unet")
    assert_loads(dgprobe, unet)


@pytest.mark.parametrize(
    ("part", "entry", "status"),
    [("vqvae", [None, None], 0), ("vae", [None, None], 0), ("vqvae", ["diffusers", "VQModel"], 2)],
)
def test_only_an_autoencoder_that_is_there_refuses_images(part, entry, status, model, dgprobe):
    index = model / "model_index.json"
    index.write_text(json.dumps(json.loads(index.read_text()) | {part: entry}))
    Image.new("L", (8, 8)).save(dgprobe.folder / "x.png")
    dgprobe.probe("x.png", model=model, quantities="r0", status=status)


@pytest.mark.parametrize("file", ["model.pt", "ema.pt", "ema.pth", "net.pkl", "net.safetensors"])
def test_a_state_dict_or_a_pickle_is_told_the_way_in(file, dgprobe):
    folder = dgprobe.folder / "model"
    folder.mkdir()
    if file.endswith(".pkl"):
        (folder / file).write_bytes(pickle.dumps({"ema": 1}))
    else:
        torch.save(torch.nn.Linear(2, 2).state_dict(), folder / file)
    messages = [dgprobe.probe(model=given, status=2).stderr for given in [folder / file, folder]]
    diffusers.DDPMScheduler().save_pretrained(folder)
    for message in [*messages, dgprobe.probe(model=folder, status=2).stderr]:
        assert "torch.jit.trace" in message
        assert "docs/models.md" in message


def test_a_transformer_is_named_and_told_the_way_in(model, dgprobe):
    shutil.rmtree(model / "unet")
    diffusers.DiTTransformer2DModel(1, 8, num_layers=1, sample_size=4).save_pretrained(
        model / "transformer"
    )
    parts = {"transformer": ["diffusers", "DiTTransformer2DModel"]}
    (model / "model_index.json").write_text(json.dumps(parts))
    for given in [model, model / "transformer"]:
        message = dgprobe.probe(model=given, status=2).stderr
        assert "DiTTransformer2DModel" in message
        assert "torch.jit.trace" in message
