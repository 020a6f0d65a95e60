"""The UNet, its derivatives, the schedules and DDIM, against diffusers."""

import json
import shutil

import numpy as np
import pytest
import torch
from diffusers import DDIMScheduler
from safetensors.torch import load_file, save_file

from tests.conftest import BUILD, MODEL
from tests.reference import checkpoints
from tests.reference.passes import our_passes, relative_error, torch_passes

SMALL = {
    "sample_size": 8,
    "in_channels": 1,
    "out_channels": 1,
    "block_out_channels": [16, 32],
    "down_block_types": ["AttnDownBlock2D", "DownBlock2D"],
    "up_block_types": ["UpBlock2D", "AttnUpBlock2D"],
    "norm_num_groups": 4,
}

SAMPLE = """
nodes:
  model: {stage: load_model, with: {source: model}, publish: true}
  x0: {stage: sample, in: {model: model}, with: {count: 2, steps: 7}, publish: true}
"""


def assert_passes_match(unet, folder, t, vectors):
    size = np.broadcast_to(unet.config.sample_size, 2)
    rows = torch.randn(1 + vectors, unet.config.in_channels, *size)
    x, v = rows[:1], rows[1:]
    ours = our_passes(BUILD / "tests" / "run_passes", folder, t, x, v)
    assert relative_error(ours["linearize"], unet(x, t).sample) < 1e-4
    for kind, run in torch_passes(unet, t, x, v).items():
        assert relative_error(ours[kind], run()) < 1e-4, kind
    # <u, Jv> = <J'u, v> for each pair of the vectors
    u, jv, jtu = (rows.flatten(1).double() for rows in (v, ours["tangent"], ours["adjoint"]))
    assert (u @ jv.T - jtu @ u.T).abs().max() < 1e-5 * u[0].norm() * jv[0].norm()


@pytest.mark.parametrize("t", [0, 30, 999])
def test_the_bundled_model(t):
    torch.manual_seed(t)
    assert_passes_match(checkpoints.load(MODEL), MODEL, t, vectors=3)


@pytest.mark.parametrize(
    ("name", "vectors"), [("cifar10", 2), pytest.param("celebahq", 1, marks=pytest.mark.long)]
)
def test_googles_architectures(name, vectors, tmp_path):
    unet = checkpoints.seeded_unet(checkpoints.ARCHITECTURES[name], seed=1)
    assert_passes_match(unet, checkpoints.save(unet, tmp_path / "model"), 123, vectors)
    shutil.rmtree(tmp_path / "model")


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"sample_size": (4, 10), "in_channels": 2, "out_channels": 2, "layers_per_block": 1},
        {"center_input_sample": True, "time_embedding_dim": 24, "attention_head_dim": 4},
        {"mid_block_scale_factor": 1.7, "attn_norm_num_groups": 2},
        {"add_attention": False},
        {"mid_block_type": None},
    ],
)
def test_other_options(options, tmp_path):
    unet = checkpoints.seeded_unet(SMALL | options)
    assert_passes_match(unet, checkpoints.save(unet, tmp_path), 500, vectors=2)


def test_an_old_checkpoint_with_its_files_side_by_side(tmp_path):
    """As Google's are: other names for the attention weights, and fewer keys."""
    weights = load_file(MODEL / "unet" / "diffusion_pytorch_model.safetensors")
    renamed = {"to_q": "query", "to_k": "key", "to_v": "value", "to_out.0": "proj_attn"}
    for new, old in renamed.items():
        weights = {name.replace(new, old): value for name, value in weights.items()}
    save_file(weights, tmp_path / "diffusion_pytorch_model.safetensors")
    config = json.loads((MODEL / "unet" / "config.json").read_text())
    for key in ["add_attention", "mid_block_type", "downsample_type", "time_embedding_dim"]:
        del config[key]
    (tmp_path / "config.json").write_text(json.dumps(config))
    shutil.copy(MODEL / "scheduler" / "scheduler_config.json", tmp_path)
    assert_passes_match(checkpoints.load(MODEL), tmp_path, 4, vectors=1)


@pytest.mark.parametrize(
    "scheduler",
    [
        {},
        {"beta_schedule": "scaled_linear", "beta_end": 0.012, "clip_sample": False},
        {"beta_schedule": "squaredcos_cap_v2", "prediction_type": "v_prediction"},
        {"trained_betas": list(np.linspace(0.01, 0.2, 20)), "num_train_timesteps": 20},
        {"prediction_type": "sample", "clip_sample_range": 0.3},
        {"thresholding": True, "sample_max_value": 1.5, "dynamic_thresholding_ratio": 0.8},
        {"steps_offset": 1, "prediction_type": "v_prediction", "rescale_betas_zero_snr": True},
    ],
)
def test_ddim_sampling(scheduler, dgprobe):
    unet = checkpoints.seeded_unet(SMALL)
    checkpoints.save(unet, dgprobe.folder / "model", **scheduler)
    run = dgprobe.experiment(SAMPLE)

    ddim = DDIMScheduler(**scheduler)
    np.testing.assert_allclose(
        run.array("betas", "model/model.h5"),
        ddim.betas,
        rtol=1e-5,
        atol=2e-5 if scheduler.get("rescale_betas_zero_snr") else 0,
    )
    ddim.set_timesteps(7)
    x = torch.from_numpy(run.array("raw/start", "x0/sample[1].h5"))[None]
    for t in ddim.timesteps:
        x = ddim.step(unet(x, t).sample, t, x).prev_sample
    assert relative_error(torch.from_numpy(run.array("x", "x0/sample[1].h5"))[None], x) < 1e-4


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("unet/config.json", {"resnet_time_scale_shift": "spatial"}, "resnet_time_scale_shift"),
        ("unet/config.json", {"_class_name": "UNet2DConditionModel"}, "UNet2DConditionModel"),
        ("unet/config.json", {"new_option": 1}, "new_option"),
        ("unet/config.json", {"layers_per_block": 2}, "the weights lack"),
        ("unet/config.json", {"add_attention": False}, "has no place"),
        ("unet/config.json", {"block_out_channels": [32, 64, 128]}, "has shape"),
        ("unet/config.json", {"time_embedding_type": "fourier"}, "fourier"),
        ("unet/config.json", {"class_embed_type": "identity"}, "identity"),
        ("unet/config.json", {"up_block_types": ["SkipUpBlock2D"] * 3}, "SkipUpBlock2D"),
        ("scheduler/scheduler_config.json", {"beta_schedule": "laplace"}, "laplace"),
        ("scheduler/scheduler_config.json", {"prediction_type": "flow_prediction"}, "flow_pred"),
    ],
)
def test_what_is_not_implemented_is_refused_by_name(file, change, message, dgprobe):
    path = shutil.copytree(MODEL, dgprobe.folder / "model") / file
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    assert message in dgprobe.experiment(SAMPLE, status=2).stderr
