"""Every scheduler class of diffusers is read as diffusers reads it, or is refused by name."""

import inspect
import json
import shutil

import diffusers
import h5py
import numpy as np
import pytest
from diffusers import DDPMScheduler, SchedulerMixin

from tests.reference import checkpoints
from tests.reference.test_diffusers import SMALL
from tests.reference.test_weight_files import LOAD

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")

CLASSES = {
    name: kind
    for name in dir(diffusers)
    if name.endswith("Scheduler") and issubclass(kind := getattr(diffusers, name), SchedulerMixin)
}
# The networks of the last two are distilled, and so do not predict the noise that their betas give.
READ = {
    name
    for name, kind in CLASSES.items()
    if "beta_schedule" in inspect.signature(kind).parameters
    and name not in ["LCMScheduler", "TCDScheduler"]
}
# Each of these stays in the file of a class that does not take it.
UNUSUAL = {
    "num_train_timesteps": 500,
    "beta_schedule": "squaredcos_cap_v2",
    "prediction_type": "v_prediction",
    "rescale_betas_zero_snr": True,
    "timestep_spacing": "trailing",
    "steps_offset": 1,
    "clip_sample": True,
    "clip_sample_range": 2.0,
}
LISTED = {"trained_betas": [0.1, 0.2, 0.3], "num_train_timesteps": 3}
THRESHOLDS = {"thresholding": True, "sample_max_value": 3.0, "clip_sample": False}


@pytest.fixture
def model(dgprobe):
    return checkpoints.save(checkpoints.seeded_unet(SMALL), dgprobe.folder / "model")


def write(folder, config):
    (folder / "scheduler" / "scheduler_config.json").write_text(json.dumps(config))


def configs(name):
    """Fresh, with no keys at all, and made from those of DDPM."""
    kind = CLASSES[name]
    fixed = {"snr_shift_scale": 1.0} if "CogVideoX" in name else {}
    yield json.loads(kind(**fixed).to_json_string())
    yield {"_class_name": name} | fixed
    if name == "RePaintScheduler":  # it fails on listed betas, and has no other prediction
        others = [UNUSUAL | {"prediction_type": "epsilon"}, THRESHOLDS]
    else:
        others = [{}, UNUSUAL, LISTED, THRESHOLDS, {"rescale_betas_zero_snr": True}]
    for options in others:
        scheduler = kind.from_config(DDPMScheduler(**options).config, **fixed)
        yield json.loads(scheduler.to_json_string())


@pytest.mark.parametrize("name", sorted(READ))
def test_a_ddpm_style_class_means_what_it_does_in_diffusers(name, model, dgprobe):
    nodes = {}
    for i, config in enumerate(configs(name)):
        write(shutil.copytree(model, dgprobe.folder / f"m{i}"), config)
        nodes[f"m{i}"] = {"stage": "load_model", "with": {"source": f"m{i}"}, "publish": True}
    run = dgprobe.experiment(json.dumps({"nodes": nodes}))

    for node in nodes:
        theirs = CLASSES[name].from_pretrained(dgprobe.folder / node / "scheduler")
        taken = {
            key: theirs.config[key]
            for key in inspect.signature(CLASSES[name]).parameters
            if key in theirs.config
        }
        with h5py.File(next((run.out / node).glob("*.h5"))) as file:
            alpha_bars, ours = np.cumprod(1 - file["betas"][()]), dict(file.attrs)
        np.testing.assert_allclose(alpha_bars, theirs.alphas_cumprod, atol=2e-6, err_msg=node)
        told = theirs._timesteps if name == "PNDMScheduler" else theirs.timesteps
        assert {round(float(t)) for t in told} == set(range(len(alpha_bars))), node

        prediction = {"epsilon": "noise", "v_prediction": "v"}
        assert np.str_(ours["prediction"]) == prediction[taken.get("prediction_type", "epsilon")]
        assert ours["steps_offset"] == taken.get("steps_offset", 0), node
        spacing = taken.get("timestep_spacing", "leading" if "RePaint" in name else "linspace")
        assert ["leading", "linspace", "trailing"][ours.get("spacing", 0)] == spacing, node
        clip = 0
        if taken.get("thresholding"):
            clip = taken["sample_max_value"]
        elif taken.get("clip_sample") and "CogVideoX" not in name:  # whose step never clips
            clip = taken.get("clip_sample_range", 1)
        assert ours["clip"] == clip, node


@pytest.mark.parametrize("name", [*sorted(CLASSES.keys() - READ), "MyOwnScheduler"])
def test_any_other_class_is_refused_though_it_holds_the_keys_of_ddpm(name, model, dgprobe):
    write(model, json.loads(DDPMScheduler().to_json_string()) | {"_class_name": name})
    assert name in dgprobe.experiment(LOAD, status=2).stderr


def test_the_class_that_a_pipeline_lists_counts_too(model, dgprobe):
    index = model / "model_index.json"
    index.write_text(index.read_text().replace("DDPMScheduler", "EDMEulerScheduler"))
    assert "EDMEulerScheduler" in dgprobe.experiment(LOAD, status=2).stderr


@pytest.mark.parametrize(
    ("name", "options", "key"),
    [
        ("EulerDiscreteScheduler", {"timestep_type": "continuous"}, "timestep_type"),
        ("CogVideoXDDIMScheduler", {}, "snr_shift_scale"),
        ("DPMSolverMultistepScheduler", {"use_flow_sigmas": True}, "use_flow_sigmas"),
        ("UniPCMultistepScheduler", {"use_flow_sigmas": True}, "use_flow_sigmas"),
        ("DDIMScheduler", {"use_flow_sigmas": True}, "use_flow_sigmas"),
        ("RePaintScheduler", {"prediction_type": "v_prediction"}, "prediction_type"),
        ("DDPMScheduler", {"beta_end": float("nan")}, "beta_end"),
    ],
)
def test_a_key_that_changes_the_process_is_refused(name, options, key, model, dgprobe):
    write(model, {"_class_name": name, "beta_schedule": "linear"} | options)
    assert f"{key} = " in dgprobe.experiment(LOAD, status=2).stderr


def test_the_words_that_python_writes_for_numbers_are_json(model, dgprobe):
    clean = dgprobe.experiment(LOAD).out / "model/model.h5"
    odd = {"_note": 'a "NaN" \\', "_limits": [float("inf"), float("-inf"), float("nan")]}
    for name in ["model_index.json", "unet/config.json", "scheduler/scheduler_config.json"]:
        (model / name).write_text(json.dumps(odd | json.loads((model / name).read_text())))
    assert (dgprobe.experiment(LOAD).out / "model/model.h5").read_bytes() == clean.read_bytes()
