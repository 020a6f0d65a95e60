"""What torch.jit.trace keeps of its example, and what it makes of Python's numbers."""

import re

import numpy as np
import pytest
import torch
from diffusers import DDIMScheduler, DiTTransformer2DModel

from tests.conftest import ROOT

pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit", "ignore::torch.jit.TracerWarning")

SAMPLE = """
nodes:
  model: {stage: load_model, with: {source: model, shape: [2, 4]}}
  x0: {stage: sample, in: {model: model}, with: {count: 5, steps: 4}, publish: true}
"""


class Network(torch.nn.Module):
    """Its forward pass is `function(self, x, t)`."""

    def __init__(self, function):
        super().__init__()
        torch.manual_seed(0)
        self.function = function
        self.layers = torch.nn.Sequential(
            torch.nn.Linear(4, 256), torch.nn.SiLU(), torch.nn.Linear(256, 4)
        )
        self.norm = torch.nn.BatchNorm1d(2)

    def plain(self, x, t):
        return self.layers(x + t.float().view(-1, 1, 1).cos())

    def forward(self, x, t):
        return self.function(self, x, t)


def trace(dgprobe, network, batch=2):
    scheduler = DDIMScheduler(clip_sample=False)
    scheduler.save_pretrained(dgprobe.folder / "model")
    example = torch.randn(batch, 2, 4), torch.full([batch], 500)
    torch.jit.trace(network, example, check_trace=False).save(dgprobe.folder / "model/model.pt")
    return scheduler


def sinusoids(net, x, t):
    return net.layers(x + (t[:, None, None] * torch.exp(torch.arange(4) * -2.3)).sin())


def scaled_time(net, x, t):
    return net.layers(x + t[:, None, None] / 1000.0)


def reversed_time(net, x, t):
    return net.layers(x + (1.0 - 0.001 * t + 2.0 / (t + 0.5))[:, None, None])


def batch_norm(net, x, t):
    return net.plain(net.norm(x), t)


@pytest.mark.parametrize("function", [sinusoids, scaled_time, reversed_time, batch_norm])
def test_an_honest_trace_runs_as_in_python(function, dgprobe):
    network = Network(function).eval().requires_grad_(False)
    scheduler = trace(dgprobe, network)
    run = dgprobe.experiment(SAMPLE)
    x = torch.from_numpy(run.array("raw/start", "x0/sample[4].h5"))[None]
    scheduler.set_timesteps(4)
    for t in scheduler.timesteps:
        x = scheduler.step(network(x, t[None]), t, x).prev_sample
    np.testing.assert_allclose(run.array("x", "x0/sample[4].h5"), x[0], rtol=1e-3, atol=1e-3)


def test_the_documented_wrapper_lets_a_transformer_in(dgprobe, monkeypatch):
    export, wrapper = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/models.md").read_text(), re.S
    )
    dit = DiTTransformer2DModel(2, 8, 1, 2, num_layers=1, sample_size=28, patch_size=7)
    names = {"torch": torch}
    exec(wrapper, names)
    monkeypatch.chdir(dgprobe.folder)
    exec(export, {"network": names["Wrapper"](dit, 3)})
    dgprobe.experiment(SAMPLE.replace("model, shape: [2, 4]", "my-model, shape: [1, 28, 28]"))


def rounds_by_batch(dtype):
    """As kernels do, whose order of summation follows the size of the batch."""

    def function(net, x, t):
        shift = torch.ones_like(t).sum() / 7
        return ((net.plain(x, t) + shift).to(dtype) - shift).float()

    return function


def cancels(net, x, t):
    large = 100 * torch.ones_like(t).sum()
    return net.plain(x, t) + large - large


@pytest.mark.parametrize(
    "function",
    [rounds_by_batch(torch.half), rounds_by_batch(torch.bfloat16), cancels],
    ids=["half", "bfloat16", "cancels"],
)
def test_rounding_that_follows_the_batch_size_is_no_fault(function, dgprobe):
    trace(dgprobe, Network(function).eval())
    dgprobe.experiment(SAMPLE)


def centres_by_len(net, x, t):
    rows = x.view(len(x), -1)
    return net.plain((rows - rows.mean(1, keepdim=True)).view_as(x), t)


def stacks_rows(net, x, t):
    return torch.cat([net.plain(x[i, None], t[i, None]) for i in range(len(x))])


def fills_chunks(net, x, t):
    y = torch.zeros_like(x)
    for i in range(0, len(x), 16):
        y[i : i + 16] = net.plain(x[i : i + 16], t[i : i + 16])
    return y


def faint_batch_norm(net, x, t):
    return net.plain(x + 0.01 * net.norm(x), t)


@pytest.mark.parametrize(
    ("function", "batch"),
    [
        (centres_by_len, 1),
        (centres_by_len, 2),
        (stacks_rows, 1),
        (stacks_rows, 2),
        (fills_chunks, 2),
    ],
)
def test_a_trace_that_kept_its_batch_size_is_refused(function, batch, dgprobe):
    trace(dgprobe, Network(function).eval(), batch)
    assert "the batch size of its example" in dgprobe.experiment(SAMPLE, status=2).stderr


@pytest.mark.parametrize("function", [batch_norm, faint_batch_norm])
def test_batch_norm_in_training_mode_is_refused(function, dgprobe):
    trace(dgprobe, Network(function).train())
    assert "BatchNorm" in dgprobe.experiment(SAMPLE, status=2).stderr


@pytest.mark.parametrize(
    "function",
    [
        lambda net, x, t: net.layers(x) * (float(t[0]) / 1000),
        lambda net, x, t: net.plain(x, torch.full_like(t, int(t[0]))),
    ],
    ids=["float", "full_like"],
)
def test_a_trace_that_kept_its_timestep_is_refused(function, dgprobe):
    trace(dgprobe, Network(function).eval())
    assert "the timestep of its example" in dgprobe.experiment(SAMPLE, status=2).stderr


def test_the_forward_passes_that_autograd_needs_for_many_vectors_are_counted(dgprobe):
    """A batch of k vectors takes a graph of k copies of the point."""
    trace(dgprobe, Network(Network.plain).eval())
    np.save(dgprobe.folder / "x.npy", np.ones((1, 2, 4)))
    run = dgprobe.probe("x.npy", model="model", recipe=None, quantities="rho")
    passes = run.passes("spectrum[t=4]")
    assert passes["tangent"] == 8
    assert passes["forward"] >= 1 + 8


class Timeless(torch.nn.Module):
    def __init__(self, layers):
        super().__init__()
        self.layers = layers

    def forward(self, x, t):
        return self.layers(x)


def test_a_script_may_ignore_its_timestep(dgprobe):
    DDIMScheduler().save_pretrained(dgprobe.folder / "model")
    torch.jit.script(Timeless(Network(None).layers)).save(dgprobe.folder / "model/model.pt")
    dgprobe.experiment(SAMPLE)
