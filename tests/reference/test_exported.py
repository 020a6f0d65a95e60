"""Exported graphs: their three passes against PyTorch's, and what the reader refuses."""

import json
import os
import pickle
import zipfile

import diffusers
import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional as f

from tests.conftest import BUILD, IMAGES, MODEL
from tests.reference import checkpoints
from tests.reference.families import FAMILIES, Call, Family, normal, plain, save_export, text_unet
from tests.reference.passes import our_passes, passes_of, relative_error
from tests.reference.test_weight_files import LOAD

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::UserWarning")
T = 30


def compare(family, folder):
    """Returns the operations that were left to LibTorch."""
    module, fallbacks = family.seeded(), set()
    family.save(module, folder)
    x, v = torch.randn(1, *family.shape), torch.randn(3, *family.shape)
    ours = our_passes(BUILD / "tests/run_passes", folder, T, x, v, fallbacks=fallbacks)

    def noise(rows):
        return module(rows, torch.full([len(rows)], T), family.given(len(rows)))

    assert relative_error(ours["linearize"], noise(x)) < 1e-4
    for kind, theirs in passes_of(noise, x, v).items():
        assert relative_error(ours[kind], theirs()) < 1e-4, kind
    return fallbacks


@pytest.mark.parametrize("name", FAMILIES)
def test_each_family_of_diffusers_runs_wholly_on_our_layers(name, tmp_path):
    assert compare(FAMILIES[name], tmp_path) == set()


def test_a_softmax_that_is_too_large_to_keep(tmp_path):
    assert compare(text_unet((32, 32), 22, (77, 24), attention_head_dim=2), tmp_path) == set()


def monai(axes):
    from monai.networks.nets import DiffusionModelUNet

    options = {"attention_levels": (False, True), "num_head_channels": 8, "norm_num_groups": 4}
    return DiffusionModelUNet(axes, 2, 2, num_res_blocks=1, channels=(8, 16), **options)


def azula_unet():
    from azula.nn.unet import UNet

    return UNet(2, 2, hid_channels=(8, 16), hid_blocks=(1, 1), spatial=3, mod_features=4)


def azula_vit():
    from azula.nn.vit import ViT

    return ViT(2, 2, mod_features=4, hid_channels=32, hid_blocks=2, patch_size=2, attention_heads=2)


def waves(t):
    return torch.sin(t[:, None] * torch.tensor([1.0, 0.1, 0.01, 0.001]))


@pytest.mark.parametrize(
    "family",
    [
        Family(lambda: monai(2), lambda net, x, t: net(x, t), (2, 8, 12)),
        Family(lambda: monai(3), lambda net, x, t: net(x, t), (2, 4, 6, 8)),
        Family(azula_unet, lambda net, x, t: net(x, waves(t)), (2, 4, 6, 8)),
        Family(azula_vit, lambda net, x, t: net(x, waves(t)), (2, 8, 6)),
    ],
    ids=["monai", "monai volume", "azula volume", "azula transformer"],
)
def test_the_networks_of_other_libraries(family, tmp_path):
    assert "all" not in compare(family, tmp_path)


def written_into(_, x, t):
    y = x * 2
    y[:, :2] *= x[:, 2:].sin()
    return y


def accumulated(_, x, t):
    total = torch.zeros(x.shape[0], 4, 6, 6)
    total += x.tanh()
    return total


def constant_changed_after_use(_, x, t):
    scale = t[:, None, None, None].cos()
    y = (x + scale).tanh()
    scale.masked_fill_(t[:, None, None, None] == T, 0)
    return y + scale


def constant_written_into(_, x, t):
    scale = torch.zeros(x.shape[0], 4, 1, 1)
    scale[:, ::2] = t[:, None, None, None].sin()
    return x.tanh() * (1 + scale)


def without_gradient(_, x, t):
    with torch.no_grad():
        scale = t[:, None, None, None].cos()
    with torch.autocast("cpu", enabled=False):
        return x.tanh() * scale


def rotated(_, x, t):
    turn = torch.polar(torch.ones(3), torch.arange(3.0))
    pairs = torch.view_as_complex(x.tanh().unflatten(-1, (3, 2)))
    return torch.view_as_real(pairs * turn).flatten(-2)


def attention(x, **options):
    return f.scaled_dot_product_attention(x, x.sin(), x.cos(), **options)


def apply(net, x, t):
    return net(x.tanh())


CASES = {
    "arithmetic": (lambda _, x, t: (1 - x * 3) / (2 + x.cos()) - x.add(x.exp(), alpha=2), set()),
    "broadcasts": (lambda _, x, t: x * x.mean((1, 3), True) + x[:, :1, :1].sum(3, True), set()),
    "views": (lambda _, x, t: torch.stack(x.tanh().movedim(1, 3).unbind(3)[::-1], 1), set()),
    "padding": (lambda _, x, t: f.pad(x[..., 1:-2].tanh(), (2, 1)), set()),
    "in place": (lambda _, x, t: (x * 2).add_(x.sin()).mul_(x).relu_(), set()),
    "causal": (lambda _, x, t: attention(x, is_causal=True, scale=0.3), set()),
    "masked": (lambda _, x, t: attention(x, attn_mask=torch.arange(6)[None] != 2), set()),
    "rms": (lambda _, x, t: f.rms_norm(x, (6, 6)) * 2 + f.layer_norm(x, (6,)), set()),
    "no_grad": (without_gradient, set()),
    "constant written into": (constant_written_into, set()),
    "choice": (lambda _, x, t: torch.where(x > 0, x.cumsum(2), x**2), {"gt", "cumsum", "where"}),
    "several results": (lambda _, x, t: x * sum(torch.var_mean(x, 1, keepdim=True)), {"var_mean"}),
    "double": (lambda _, x, t: x.double().sin().float(), {"to", "sin"}),
    "complex": (rotated, {"view_as_complex", "mul", "view_as_real"}),
    "accumulated": (accumulated, {"all"}),
    "changed after use": (constant_changed_after_use, {"all"}),
    "size from values": (
        lambda _, x, t: x / torch.ones(3)[torch.arange(3) * 20 < t[0]].shape[0],
        {"all"},
    ),
    "wholly masked": (lambda _, x, t: attention(x, attn_mask=torch.ones(6, 6).tril(-1) > 0), set()),
    "written into": (written_into, {"all"}),
}


@pytest.mark.parametrize("name", CASES)
def test_an_operation_without_a_layer_costs_only_its_own_node(name, tmp_path):
    call, fallbacks = CASES[name]
    assert compare(Family(nn.Identity, call, (4, 6, 6)), tmp_path) == fallbacks


@pytest.mark.parametrize(
    "build",
    [
        lambda: nn.Conv2d(4, 4, (3, 1), padding="same", dilation=2, groups=2, bias=False),
        lambda: nn.Sequential(nn.Conv2d(4, 5, 4, 2, 1), nn.ConvTranspose2d(5, 4, 3, 2, 1, 1)),
        lambda: nn.Sequential(nn.Conv2d(4, 8, 1, 2), nn.GELU(), nn.ConvTranspose2d(8, 4, 2, 2)),
        lambda: nn.Sequential(nn.Conv2d(4, 4, 3, 1, 1, padding_mode="circular"), nn.BatchNorm2d(4)),
        lambda: nn.Sequential(nn.AvgPool2d(2), nn.Upsample(scale_factor=2, mode="bilinear")),
        lambda: nn.utils.parametrizations.weight_norm(nn.Linear(6, 6)),
    ],
)
def test_the_options_of_pytorchs_own_layers(build, tmp_path):
    assert "all" not in compare(Family(build, apply, (4, 6, 6)), tmp_path)


@pytest.mark.parametrize("kind", [nn.GRU, nn.LSTM, nn.RNN])
def test_recurrent_layers(kind, tmp_path):
    family = Family(lambda: kind(8, 8, batch_first=True), lambda net, x, t: net(x)[0], (5, 8))
    with torch.backends.mkldnn.flags(enabled=False):  # which has no forward derivative
        assert "all" not in compare(family, tmp_path)


def test_a_weight_that_the_network_clamps_in_place(tmp_path):
    def call(net, x, t):
        # PyTorch's jvp takes no write to a weight.
        clamp = net.bias.clamp_ if torch.compiler.is_exporting() else net.bias.clamp
        return (x @ net.weight + clamp(max=0)).sin()

    assert compare(Family(lambda: nn.Linear(8, 8), call, (8,)), tmp_path) == set()


def test_a_class_that_is_out_of_range_is_named(dgprobe):
    FAMILIES["dit"].save(FAMILIES["dit"].seeded(), dgprobe.folder / "model")
    run = dgprobe.probe(model="model", status=2, **{"class": 5000})
    assert "label = 5000 is out of range" in run.stderr


def test_a_batch_that_is_not_the_first_axis(tmp_path):
    def call(net, x, t):
        return net(x.transpose(0, 1)).transpose(0, 1)

    family = Family(lambda: nn.TransformerEncoderLayer(8, 2, 16), call, (5, 8))
    assert "all" not in compare(family, tmp_path)


@pytest.mark.long
def test_the_bundled_model_exported_gives_the_report_of_the_built_in_one(dgprobe):
    family = Family(lambda: checkpoints.load(MODEL), plain, (1, 28, 28))
    family.save(Call(family.build(), plain), dgprobe.folder / "model")
    ours, built_in = (
        dgprobe.probe(IMAGES / "sneaker.png", model=model, quantities="rho,basins,lid_flipd").rows()
        for model in ["model", MODEL]
    )
    assert ours.keys() == built_in.keys()
    for key, row in ours.items():
        assert row.value == pytest.approx(built_in[key].value, rel=1e-3), key


class Small(nn.Module):
    def __init__(self, after=None, outputs=3):
        super().__init__()
        self.layer = nn.Linear(3, outputs)
        self.after = after or nn.Identity()

    def forward(self, x, t):
        return self.after(self.layer(x) * t[:, None].cos())


def save(module, folder, x=None):
    x = normal(2, 3) if x is None else x
    save_export(module, (x, torch.tensor([1, 500])), folder / "model" / "model.pt2")
    diffusers.DDPMScheduler().save_pretrained(folder / "model")
    return folder / "model" / "model.pt2"


def rewrite(path, ending, change):
    with zipfile.ZipFile(path) as archive:
        records = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in records.items():
            archive.writestr(name, change(data) if name.endswith(ending) else data)


def test_half_precision_a_learned_variance_and_a_fixed_batch_of_one(dgprobe):
    module = Small(outputs=6).bfloat16()
    example = normal(1, 3).bfloat16(), torch.tensor([5])
    path = save(Small(), dgprobe.folder)
    torch.export.save(torch.export.export(module, example), path)
    np.save(dgprobe.folder / "x.npy", np.ones((1, 3)))
    rows = dgprobe.probe("x.npy", model="model", recipe=None, quantities="sigma_max").rows()
    largest = torch.linalg.matrix_norm(module.layer.weight[:3].float(), 2).item() * abs(np.cos(4))
    assert rows["x.npy", "sigma_max", 4].value == pytest.approx(largest, rel=1e-5)


class Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


@pytest.mark.parametrize(
    ("after", "words"),
    [
        (nn.Dropout(0.5), "dropout in training mode; call eval()"),
        (nn.BatchNorm1d(3), "call eval()"),
        (Function(lambda x: x + torch.randn_like(x)), "randn_like"),
        (Function(lambda x: x - x.mean(0)), "another output alone than in a batch"),
        (Function(lambda x: {"sample": x, "noise": -x}), "several tensors of one shape"),
        (Function(lambda x: x[:, :2]), "in the shape of x, [3], and not [2]"),
        (Function(lambda x: torch.cond(x.sum() > 0, torch.sin, torch.cos, (x,))), "order.cond"),
    ],
)
def test_a_network_that_is_no_denoiser_is_refused_by_its_cause(after, words, dgprobe):
    save(Small(after), dgprobe.folder)
    assert words in dgprobe.experiment(LOAD, status=2).stderr


def test_a_fixed_batch_is_told_how_to_export(dgprobe):
    path = save(Small(), dgprobe.folder)
    torch.export.save(torch.export.export(Small(), (normal(2, 3), torch.tensor([1, 2]))), path)
    assert "dynamic_shapes" in dgprobe.experiment(LOAD, status=2).stderr


@pytest.mark.parametrize(
    ("ending", "old", "new", "words"),
    [
        ("model.json", '"major": 8', '"major": 9', "version 9."),
        ("model.json", "aten.cos.default", "aten.from_file.default", "aten.from_file"),
        ("model.json", "aten.cos.default", "aten._print.default", "aten._print"),
        ("model.json", "torch.ops.aten.cos.default", "os.system", "os.system"),
        ("model.json", "aten.cos.default", "c10d.send.default", "c10d.send"),
        ("weights_config.json", '"use_pickle": false', '"use_pickle": true', "as a pickle"),
        ("weights_config.json", '{"as_int": 0}', '{"as_int": 99}', "impossible shape"),
    ],
)
def test_the_reader_refuses_by_name_what_it_does_not_run(ending, old, new, words, dgprobe):
    path = save(Small(), dgprobe.folder)
    rewrite(path, ending, lambda data: data.replace(old.encode(), new.encode()))
    assert words in dgprobe.experiment(LOAD, status=2).stderr


def test_no_pickle_is_opened_and_a_later_minor_version_is_read(dgprobe):
    class Call:
        def __reduce__(self):
            return os.mkdir, (str(dgprobe.folder / "marker"),)

    def later(data):
        return json.dumps(json.loads(data) | {"schema_version": {"major": 8, "minor": 999}})

    path = save(Small(), dgprobe.folder)
    rewrite(path, "sample_inputs/model.pt", lambda _: pickle.dumps(Call()))
    rewrite(path, "model.json", later)
    assert dgprobe.experiment(LOAD).nodes("ran") == {"model"}
    assert not (dgprobe.folder / "marker").exists()
