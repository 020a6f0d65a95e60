"""Each family's pipeline is its own reference: it is differentiated and run as it is."""

import copy
import inspect
import os
import subprocess
import sys
from pathlib import Path
from unittest import mock

import diffusers
import numpy as np
import peft
import pytest
import torch
from PIL import Image

import dgprobe
from tests.python import pipelines
from tests.python.pipelines import seeded

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::UserWarning")

TEXT = {"prompt": "a red cat", "guidance_scale": 2.5}
SHORT = {"max_sequence_length": 12}
#: The arguments that dgprobe and the pipeline both take.
CASES = {
    "sd1": TEXT | {"negative_prompt": "fog"},
    "sd2": {"prompt": "a dog", "guidance_scale": 1},
    "sdxl": TEXT,
    "sd3": TEXT | SHORT,
    "flux": TEXT | SHORT | {"height": 32, "width": 32},
    "pixart": TEXT | SHORT | {"clean_caption": False},
    "dit": {"prompt": "goldfish", "guidance_scale": 2.5},
    "ldm": {},
    "ldm_text": TEXT,
    "ddpm": {},
}
SIGMA_MAX = {"quantities": "sigma_max", "quiet": True, "set": {"t_low": 100, "kappa_grid": [100]}}


def png(name="cat.png", size=32, seed=0):
    pixels = np.random.default_rng(seed).integers(60, 200, (4, 4, 3), np.uint8)
    image = Image.fromarray(pixels).resize((size, size), Image.Resampling.BICUBIC)
    image.save(name)
    return torch.from_numpy(np.array(image) / 127.5 - 1).float().permute(2, 0, 1)[None]


def call(pipeline, latent, **options):
    """With gradients, and from this latent whether or not the pipeline takes one."""
    takes = inspect.signature(pipeline.__call__).parameters
    if "class_labels" in takes:
        options["class_labels"] = pipeline.get_label_ids([options.pop("prompt")])
    options |= {"use_resolution_binning": False} if "use_resolution_binning" in takes else {}
    options |= {"latents": latent} if "latents" in takes else {}
    with mock.patch.object(inspect.getmodule(pipeline), "randn_tensor", return_value=latent):
        return inspect.unwrap(type(pipeline).__call__)(pipeline, output_type="np", **options)


def prediction(pipeline, x, t, options):
    """What the pipeline hands to its scheduler at this time, after guidance."""
    pipeline = copy.copy(pipeline)
    scheduler = vars(pipeline)["scheduler"] = mock.MagicMock(config=pipeline.scheduler.config)
    scheduler.init_noise_sigma = scheduler.order = 1
    scheduler.timesteps = torch.tensor([t])
    scheduler.set_timesteps = lambda *_, sigmas=None, **more: None
    scheduler.scale_model_input = lambda values, _: values
    scheduler.step.side_effect = StopIteration
    with pytest.raises(StopIteration):
        call(pipeline, x, num_inference_steps=2, **options)
    return scheduler.step.call_args.args[0][:1]


def dense_sigma_max(pipeline, report, options, point=0):
    row = report.table.query("quantity == 'sigma_max'").iloc[point]
    x = torch.from_numpy(report.raw[f"points/{row.point}/spectrum/t=100/x"][()]).float()
    config = pipeline.scheduler.config
    network = getattr(pipeline, "transformer", None) or pipeline.unet
    size = network.config.get("sample_size")
    x = x.reshape((1, -1, size, size) if size else (1, 16, 16)).requires_grad_()
    is_flow = "beta_schedule" not in config
    output = prediction(pipeline, x, float(row.t) if is_flow else int(row.t), options)
    if is_flow:
        output = x + output / (1 + row.sigma)
    elif config.get("prediction_type") == "v_prediction":
        output = (row.sigma * x + output) / np.hypot(1, row.sigma)
    basis = torch.eye(x.numel()).reshape(-1, *x.shape)
    jacobian = torch.autograd.grad(output, x, basis, is_grads_batched=True)[0].flatten(1)
    return row, torch.linalg.matrix_norm(jacobian.double(), 2).item()


@pytest.mark.parametrize("family", CASES)
def test_sigma_max_and_the_latent_are_the_pipelines_own(family):
    pipeline, options = seeded(getattr(pipelines, family)), CASES[family]
    image = png(size=8 if family == "ddpm" else 32)
    row, truth = dense_sigma_max(
        pipeline, dgprobe.probe(pipeline, "cat.png", **SIGMA_MAX, **options), options
    )
    assert row.status == "ok"
    assert row.value == pytest.approx(truth, rel=1e-3)

    # Over 20 steps, this untrained network magnifies rounding to 6·10⁻⁴, as `round_trip_rms` says.
    steps = 10 if family == "sdxl" else 20
    found = dgprobe.invert(pipeline, image, steps=steps, tolerance=1e-5, quiet=True, **options)
    pipeline.scheduler = found.scheduler
    vae = getattr(pipeline, "vae", None) or getattr(pipeline, "vqvae", None)
    with torch.no_grad():
        floor = vae(image).sample if vae else image
        again = call(pipeline, torch.from_numpy(found.latent), num_inference_steps=steps, **options)
    expected = (floor.clamp(-1, 1).permute(0, 2, 3, 1).numpy() + 1) / 2
    assert np.sqrt(np.mean((again.images - expected) ** 2)) < 0.01 * expected.std()
    with mock.patch("torch.export.export", side_effect=AssertionError):
        dgprobe.probe(pipeline, image, quantities="r0", quiet=True, **options)


def test_each_image_has_its_prompt_and_a_lora_is_followed():
    pipeline = seeded(pipelines.sd1)
    png("a.png"), png("b.png", seed=1)
    prompts = ["one", "two cats"]

    def check():
        report = dgprobe.probe(pipeline, ["a.png", "b.png"], prompt=prompts, **SIGMA_MAX)
        for i, prompt in enumerate(prompts):
            row, truth = dense_sigma_max(
                pipeline, report, {"prompt": prompt, "guidance_scale": 1}, i
            )
            assert row.value == pytest.approx(truth, rel=1e-4)
        return report

    state = torch.get_rng_state()
    before = check()
    assert torch.equal(state, torch.get_rng_state())
    changed = dgprobe.probe(pipeline, ["a.png", "b.png"], prompt=["one", "new"], **SIGMA_MAX)
    assert {"name": "model", "state": "cached"}.items() <= changed.summary["nodes"][0].items()
    assert list(changed.table.value == before.table.value)[:: len(before.table) // 2] == [
        True,
        False,
    ]

    lora = peft.LoraConfig(r=2, target_modules=["to_q", "to_v", "conv1"], init_lora_weights=False)
    pipeline.unet.add_adapter(lora, "style")
    with_lora = check()
    pipeline.set_adapters("style", 0.3)
    assert len({each.table.value[0] for each in (before, with_lora, check())}) == 3


def test_a_pipeline_in_half_precision_is_measured_in_single():
    pipeline = seeded(pipelines.sd1).to(torch.bfloat16)
    png()
    report = dgprobe.probe(pipeline, "cat.png", prompt="cat", **SIGMA_MAX)
    assert pipeline.unet.dtype == torch.bfloat16
    given = {"prompt_embeds": pipeline.encode_prompt("cat", "cpu", 1, False)[0].float()}
    row, truth = dense_sigma_max(pipeline.to(torch.float32), report, given | {"guidance_scale": 1})
    assert row.value == pytest.approx(truth, rel=1e-3)


def test_the_command_line_takes_a_prompt_and_gives_pythons_bytes():
    seeded(pipelines.sd1).save_pretrained("sd")
    png()
    command = ["dgprobe", "probe", "--model", "sd", "--input", "cat.png", "--prompt", "a cat"]
    command += ["--quantities", "lid_trace", "--set", "guidance=1", "--out", "cli"]
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    subprocess.run(command, check=True, env=os.environ | {"PATH": path})
    options = {"prompt": "a cat", "guidance_scale": 2, "quantities": "lid_trace", "store": "other"}
    dgprobe.probe(diffusers.DiffusionPipeline.from_pretrained("sd"), "cat.png", **options)
    for name in ["report.csv", "report.h5", "curves.png"]:
        assert Path("cli", name).read_bytes() == Path("out", name).read_bytes()

    without = {"PATH": os.environ["PATH"], "PYTHONPATH": ""}
    refused = subprocess.run(command, env=without, capture_output=True, text=True)
    assert refused.returncode == 2
    assert "pip install" in refused.stderr


def test_what_would_be_ignored_is_refused():
    pipeline = seeded(pipelines.sd1)
    png()
    with pytest.raises(dgprobe.InputError, match="guidance_rescale"):
        dgprobe.probe(pipeline, "cat.png", guidance_rescale=0.7)
    with pytest.raises(dgprobe.InputError, match="same for all"):
        dgprobe.probe(pipeline, ["cat.png"] * 2, prompt=["a", "b"], negative_prompt=["x", "y"])
    with pytest.raises(dgprobe.InputError, match="from_pipe"):
        dgprobe.probe(diffusers.StableDiffusionImg2ImgPipeline(**pipeline.components), "cat.png")
    with pytest.raises(dgprobe.InputError, match="takes no prompt"):
        dgprobe.probe(seeded(pipelines.ddpm), "cat.png", prompt="cat")
    with pytest.raises(dgprobe.InputError, match="classes"):
        dgprobe.probe(seeded(pipelines.dit), "cat.png", prompt="unicorn")
