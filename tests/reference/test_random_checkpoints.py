"""Random UNet2DModel and scheduler configurations, saved by diffusers, against diffusers."""

import os
import random
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from diffusers import DDIMScheduler, DDPMScheduler

from tests.conftest import BUILD
from tests.reference import checkpoints
from tests.reference.passes import our_passes, relative_error, torch_passes

FIRST_SEED = int(os.environ.get("FIRST_SEED", "0"))


def random_unet(pick, timesteps):
    levels, channels, groups = pick([1, 2, 2, 3]), pick([1, 2, 3]), pick([2, 4, 8])
    side = 2 ** (levels - 1)
    downs = ["DownBlock2D", "AttnDownBlock2D", "ResnetDownsampleBlock2D"]
    ups = ["UpBlock2D", "AttnUpBlock2D", "ResnetUpsampleBlock2D"]
    return {
        "sample_size": pick([4 * side, (3 * side, 5 * side), (6 * side, 2 * side)]),
        "in_channels": channels,
        "out_channels": channels * pick([1, 1, 2]),
        "block_out_channels": [pick([16, 24, 32, 64]) for _ in range(levels)],
        "down_block_types": [pick(downs) for _ in range(levels)],
        "up_block_types": [pick(ups) for _ in range(levels)],
        "downsample_type": pick(["conv", "resnet"]),
        "upsample_type": pick(["conv", "resnet"]),
        "downsample_padding": pick([0, 1]),
        "layers_per_block": pick([1, 2]),
        "resnet_time_scale_shift": pick(["default", "scale_shift"]),
        "act_fn": pick(["silu", "silu", "swish", "gelu", "mish", "relu"]),
        "attention_head_dim": pick([None, 4, 8, 12, 16]),
        "norm_num_groups": groups,
        "attn_norm_num_groups": pick([None, None, 2]),
        "norm_eps": pick([1e-5, 1e-6]),
        "add_attention": pick([True, True, False]),
        "mid_block_type": pick(["UNetMidBlock2D"] * 4 + [None]),
        "mid_block_scale_factor": pick([1, 2**0.5]),
        "center_input_sample": pick([False, False, True]),
        "time_embedding_type": pick(["positional"] * 3 + ["learned"]),
        "num_train_timesteps": timesteps,
        "time_embedding_dim": pick([None, 40]),
        "freq_shift": pick([0, 1]),
        "flip_sin_to_cos": pick([True, False]),
        "dropout": pick([0, 0.1]),
    } | pick([{}, {}, {"num_class_embeds": 5}, {"class_embed_type": "timestep"}])


def random_scheduler(pick):
    timesteps = pick([50, 1000, 4000])
    listed = {"trained_betas": list(np.geomspace(1e-3, 20 / timesteps, timesteps))}
    kinds = ["linear", "scaled_linear", "squaredcos_cap_v2", "sigmoid"]
    return {
        "num_train_timesteps": timesteps,
        "beta_end": pick([0.012, 0.02]),
        "prediction_type": pick(["epsilon", "v_prediction", "sample"]),
        "rescale_betas_zero_snr": pick([False, False, True]),
    } | pick([listed] + [{"beta_schedule": kind} for kind in kinds])


def noise_predictor(unet, scheduler, guidance):
    """As a UNet2DModel that predicts the noise, whatever this one does."""

    def output(x, t, label=None):
        labels = None if label is None else torch.full([len(x)], label)
        return unet(x, t, labels).sample[:, : unet.config.in_channels]

    def noise(x, t):
        y = output(x, t, *guidance[:1])
        if len(guidance) == 3:
            y = (1 + guidance[2]) * y - guidance[2] * output(x, t, guidance[1])
        a, sigma = scheduler.alphas_cumprod[t].sqrt(), (1 - scheduler.alphas_cumprod[t]).sqrt()
        forms = {"epsilon": y, "v_prediction": a * y + sigma * x, "sample": (x - a * y) / sigma}
        return SimpleNamespace(sample=forms[scheduler.config.prediction_type])

    return noise


@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + 30))
def test_output_tangent_and_adjoint(seed, tmp_path):
    pick = random.Random(seed).choice
    scheduler = DDPMScheduler(**random_scheduler(pick))
    timesteps = scheduler.config.num_train_timesteps
    unet = checkpoints.seeded_unet(random_unet(pick, timesteps), seed)
    dtype, variant = pick([(torch.float32, None), (torch.half, "fp16"), (torch.bfloat16, "bf16")])
    unet.to(dtype).save_pretrained(
        tmp_path / "unet",
        variant=pick([variant, None]),
        safe_serialization=pick([True, True, False]),
        max_shard_size=pick(["10GB", "100KB"]),
    )
    scheduler.save_pretrained(tmp_path / "scheduler")

    guidance = pick([(3,), (1, 4, 2.5)]) if unet.class_embedding is not None else ()
    t = pick([timesteps // 20, timesteps // 2, timesteps - 1])
    size = np.broadcast_to(unet.config.sample_size, 2)
    x, v = torch.randn(3, unet.config.in_channels, *size).split([1, 2])
    ours = our_passes(BUILD / "tests" / "run_passes", tmp_path, t, x, v, *guidance)
    # In single precision, the reference's rounding can put a ReLU on the wrong side of its kink.
    noise = noise_predictor(unet.double(), scheduler, guidance)
    if unet.config.class_embed_type == "timestep":  # diffusers leaves its sines in float32
        unet.class_embedding.register_forward_pre_hook(lambda _, inputs: inputs[0].double())
    for kind, run in torch_passes(noise, t, x.double(), v.double()).items():
        assert relative_error(ours[kind], run()) < 1e-4, kind


def tiny(folder, scheduler=None, **options):
    config = {"sample_size": 8, "in_channels": 1, "out_channels": 1, "norm_num_groups": 4}
    config |= {"block_out_channels": [16], "layers_per_block": 1}
    config |= {"down_block_types": ["DownBlock2D"], "up_block_types": ["UpBlock2D"]}
    unet = checkpoints.seeded_unet(config | options)
    checkpoints.save(unet, folder / "model", **(scheduler or {}))
    np.save(folder / "white.npy", np.ones((1, 8, 8)))
    return unet


@pytest.mark.parametrize("recipe", ["calibrated", "paper"])
@pytest.mark.parametrize(
    ("prediction", "t"), [("epsilon", 0), ("v_prediction", 999), ("sample", 999), ("epsilon", 999)]
)
def test_the_ends_of_a_schedule_give_values_or_a_status(recipe, prediction, t, dgprobe):
    tiny(dgprobe.folder, {"prediction_type": prediction, "rescale_betas_zero_snr": True})
    grids = {f"{name}_grid": [t] for name in ["lid", "kappa", "basin", "plateau"]}
    run = dgprobe.probe(
        "white.npy", model="model", recipe=recipe, quantities="all", t_low=t, **grids
    )
    assert "nan" not in (run.out / "report.csv").read_text().lower()
    for key, row in run.rows().items():
        assert np.isfinite(row.value) or row.status == "unresolved", key


def test_classes_and_guidance_through_the_command_line(dgprobe):
    unet = tiny(dgprobe.folder, num_class_embeds=4)

    def rho(**options):
        return dgprobe.probe("white.npy", model="model", quantities="sigma_max", **options)

    assert "--set class=N" in rho(status=2).stderr
    assert "classes 0 to 3" in rho(status=2, **{"class": 4}).stderr
    assert "null_class" in rho(status=2, guidance=2, **{"class": 1}).stderr
    run = rho(guidance=2, null_class=3, kappa_grid=[4], **{"class": 1, "spectrum.exact_up_to": 64})
    assert run.passes("spectrum[t=4]") == {"forward": 2, "tangent": 128, "adjoint": 0}

    scheduler = DDIMScheduler()
    noise = noise_predictor(unet, scheduler, (1, 3, 2))
    x = scheduler.alphas_cumprod[4].sqrt() * torch.ones(1, 1, 8, 8)
    jacobian = torch.autograd.functional.jacobian(lambda x: noise(x, 4).sample, x).view(64, 64)
    truth = float(torch.linalg.matrix_norm(jacobian, 2))
    assert run.rows()["white.npy", "sigma_max", 4].value == pytest.approx(truth, rel=1e-4)


def test_a_latent_model_takes_no_image(dgprobe):
    tiny(dgprobe.folder)
    (dgprobe.folder / "model" / "model_index.json").write_text(
        '{"vqvae": ["diffusers", "VQModel"]}'
    )
    image = checkpoints.DATA / "fashion-images" / "sneaker.png"
    assert "autoencoder" in dgprobe.probe(image, model="model", status=2).stderr
    dgprobe.probe("white.npy", model="model", quantities="sigma_max")
