"""A condition for each point, guidance, and latent models that take images."""

import diffusers
import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import save_file
from torch import nn

from tests.reference.families import FAMILIES, normal, save_export
from tests.reference.inversion import rms
from tests.reference.test_calibrated import lid_of
from tests.reference.test_invert import invert, latent_of, table
from tests.reference.test_processes import decode


class Scaled(nn.Module):
    """Its Jacobian is diag(prompt + label)."""

    def forward(self, x, t, prompt, label):
        return x * (prompt + label[:, None])


@pytest.fixture
def scaled(dgprobe):
    example = normal(2, 3), torch.tensor([1, 2]), normal(2, 3), torch.tensor([0, 1])
    save_export(Scaled(), example, dgprobe.folder / "model/model.pt2")
    diffusers.DDPMScheduler().save_pretrained(dgprobe.folder / "model")
    np.save(dgprobe.folder / "x.npy", normal(3, 3))

    def sigma_max(status=0, inputs=("x.npy",), **options):
        run = dgprobe.probe(
            *inputs,
            model="model",
            recipe=None,
            quantities="rho,sigma_max",
            status=status,
            **options,
        )
        if status == 2:
            return run.stderr
        return [row.value for key, row in run.rows().items() if key[1:] == ("sigma_max", 4)]

    return sigma_max


PROMPTS = torch.tensor([[1.0, 0, 0], [0, 2, 0], [0, 0, 3]])


@pytest.mark.parametrize("file", ["c.safetensors", "c.npz", "c.pt"])
def test_each_point_gets_its_own_row(file, scaled, dgprobe):
    tensors = {"prompt": PROMPTS, "label": torch.tensor([10, 20, 30])}
    savers = {
        "c.safetensors": save_file,
        "c.pt": torch.save,
        "c.npz": lambda t, p: np.savez(p, **t),
    }
    savers[file](tensors, dgprobe.folder / file)
    assert scaled(conditions=file) == pytest.approx([11, 22, 33])


def test_conditions_by_name_and_for_all(scaled, dgprobe):
    named = {f"x.npy[{i}]/prompt": PROMPTS[2 - i].clone() for i in range(3)}
    save_file(named, dgprobe.folder / "c.safetensors")
    assert scaled(conditions="c.safetensors", **{"class": 5}) == pytest.approx([8, 7, 6])


def test_guidance_is_against_the_null_condition(scaled, dgprobe):
    save_file({"prompt": PROMPTS, "class": torch.tensor(4)}, dgprobe.folder / "c.safetensors")
    assert "no condition" in scaled(status=2, conditions="c.safetensors", guidance=2)
    save_file({"prompt": torch.full([3], 0.5)}, dgprobe.folder / "model/null_condition.safetensors")
    assert scaled(conditions="c.safetensors", guidance=2) == pytest.approx([6, 9, 12])


@pytest.mark.parametrize(
    ("tensors", "words"),
    [
        (None, '"prompt" of shape [3] and a class'),
        ({"prompt": PROMPTS[:2], "label": torch.tensor(1)}, "2 rows, but there are 3 points"),
        ({"prompt": torch.ones(3, 4)}, "has shape [3, 4], but each point takes [3]"),
        ({"promt": PROMPTS}, '"promt" was given'),
        ({"prompt": PROMPTS, "label": torch.tensor(0.5)}, "whole numbers"),
        ({"x.npy[0]/prompt": PROMPTS[0], "label": torch.tensor(1)}, '"x.npy[1]" lacks'),
        ({"y.npy/prompt": PROMPTS[0]}, "no point has that name"),
    ],
)
def test_a_condition_that_does_not_fit_is_refused(tensors, words, scaled, dgprobe):
    options = {}
    if tensors is not None:
        torch.save(tensors, dgprobe.folder / "c.pt")
        options["conditions"] = "c.pt"
    assert words in scaled(status=2, **options)


def test_samples_take_the_rows_too(scaled, dgprobe):
    torch.save({"prompt": PROMPTS / 10, "label": torch.tensor(0)}, dgprobe.folder / "c.pt")
    assert scaled(inputs=(), samples=3, conditions="c.pt") == pytest.approx([0.1, 0.2, 0.3])
    assert "3 rows, but there are 2" in scaled(status=2, inputs=(), samples=2, conditions="c.pt")


def test_a_thousand_conditions_store_the_weights_once(dgprobe):
    family = FAMILIES["sd15"]
    family.save(family.seeded(), dgprobe.folder / "model")
    np.save(dgprobe.folder / "x.npy", normal(1000, *family.shape))
    save_file({"text": normal(1000, 7, 24)}, dgprobe.folder / "c.safetensors")
    dgprobe.experiment("""
include: [probe/files.yaml, probe/conditions.yaml]
params: {model: model, input: x.npy, conditions: c.safetensors}
""")
    objects = list((dgprobe.folder / ".dgprobe/objects").glob("*/*"))
    (model,) = (path for path in objects if path.suffix == ".h5")
    assert model.stat().st_size > 3_000_000
    assert sum(path.stat().st_size for path in objects if path != model) < 2000 * 5_000


def blobs(count, labels, generator):
    """16×16 images of one blob that moves, or for the label 1, of two."""
    centres = torch.tensor([[4.5, 7.5], [10.5, 7.5]])
    centres = centres + 3 * (torch.rand(count, 2, 2, generator=generator) - 0.5)
    grid = torch.cartesian_prod(torch.arange(16.0), torch.arange(16.0))
    bumps = torch.exp(-(grid - centres[:, :, None]).square().sum(3) / 10)
    return (1.2 * (bumps[:, 0] + labels[:, None] * bumps[:, 1]) - 1).view(count, 1, 16, 16)


def linear_autoencoder(images, width):
    mean = images.flatten(1).mean(0)
    axes = torch.linalg.svd(images.flatten(1) - mean, full_matrices=False).Vh[:width]
    encoder = nn.Sequential(nn.Flatten(), nn.Linear(256, width))
    decoder = nn.Sequential(nn.Linear(width, 256), nn.Unflatten(1, (1, 16, 16)))
    encoder[1].weight.data, encoder[1].bias.data = axes.clone(), -axes @ mean
    decoder[0].weight.data, decoder[0].bias.data = axes.T.clone(), mean
    return encoder.requires_grad_(False), decoder.requires_grad_(False)


class Flow(nn.Module):
    """It predicts the clean code, and returns the velocity that this gives."""

    def __init__(self, width):
        super().__init__()
        self.labels, self.first = nn.Embedding(2, 96), nn.Linear(width + 1, 96)
        self.blocks = nn.ModuleList(nn.Linear(96, 192) for _ in range(3))
        self.last = nn.Linear(96, width)

    def forward(self, x, t, label):
        s = t[:, None] / 1000
        h = self.first(torch.cat([x, s], 1)) + self.labels(label)
        for block in self.blocks:
            value, gate = block(h).chunk(2, 1)
            h = h + value * nn.functional.silu(gate)
        return -self.last(h) / s


@pytest.fixture(scope="module")
def latent(shared_dgprobe):
    """A trained model in `model`, with eight new images and their labels."""
    folder, generator = shared_dgprobe.folder, torch.Generator().manual_seed(0)
    torch.manual_seed(0)
    labels = torch.arange(20_000) % 2
    images = blobs(len(labels), labels, generator)
    encoder, decoder = linear_autoencoder(images[:2000], 8)
    codes, network, steps = encoder(images), Flow(8), 4000
    adam = torch.optim.Adam(network.parameters(), fused=True)
    rates = torch.optim.lr_scheduler.OneCycleLR(adam, 5e-3, total_steps=steps)
    for _ in range(steps):
        rows = torch.randint(len(codes), [256])
        s, noise = torch.exp(-5 * torch.rand(256, 1)), torch.randn(256, 8)
        velocity = network((1 - s) * codes[rows] + s * noise, 1000 * s[:, 0], labels[rows])
        adam.zero_grad()
        (velocity - noise + codes[rows]).square().mean().backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1)
        adam.step()
        rates.step()

    network.requires_grad_(False)
    save_export(network, (codes[:2], torch.ones(2), labels[:2]), folder / "model/model.pt2")
    save_export(encoder, (images[:2],), folder / "model/encoder.pt2")
    save_export(decoder, (codes[:2],), folder / "model/decoder.pt2")
    diffusers.FlowMatchEulerDiscreteScheduler().save_pretrained(folder / "model")
    (folder / "images").mkdir()
    pixels = ((blobs(8, labels[:8], generator) + 1) * 127.5).round()
    for i, image in enumerate(pixels):
        Image.fromarray(image[0].byte().numpy()).save(folder / f"images/{i}.png")
    save_file({"label": labels[:8]}, folder / "labels.safetensors")
    return network, encoder, decoder, pixels / 127.5 - 1, labels[:8]


def test_a_latent_model_gives_each_conditions_dimension_from_pixels(latent, shared_dgprobe):
    run = shared_dgprobe.probe(
        "images", model="model", recipe=None, quantities="lid", conditions="labels.safetensors"
    )
    found = [lid_of(run, f"{i}.png") for i in range(8)]
    assert [(row.value, row.status) for row in found] == [(2, "ok"), (4, "ok")] * 4

    basis = torch.from_numpy(run.array("points/1.png/lid/tangent_basis"))
    shown = torch.from_numpy(run.array("points/1.png/lid/tangent_images"))
    assert shown.shape == (4, 1, 16, 16)
    assert torch.cosine_similarity(shown.flatten(1), basis @ latent[2][0].weight.T).min() > 0.999
    assert 'alt="Direction 4"' in (run.out / "report.html").read_text()


def test_the_round_trip_stands_beside_the_autoencoders_own(latent, shared_dgprobe):
    network, encoder, decoder, images, labels = latent
    run = invert(shared_dgprobe, inputs="images", model="model", conditions="labels.safetensors")
    scheduler = diffusers.FlowMatchEulerDiscreteScheduler()
    codes = decode(lambda x, t: network(x, t, labels), scheduler, latent_of(run), 50)
    rows = table(run, "points.csv")
    for column, truth in {
        "round_trip_rms": rms(codes - encoder(images)),
        "image_round_trip_rms": rms(decoder(codes) - images),
        "autoencoder_rms": rms(decoder(encoder(images)) - images),
    }.items():
        np.testing.assert_allclose([float(row[column]) for row in rows], truth, atol=1e-4)
    assert "the autoencoder's own is" in " ".join(run.stderr.split())
    assert len(list((run.out / "reconstructions").glob("*.png"))) == 8
