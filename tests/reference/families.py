"""Small seeded networks of each family, as `forward(x, t, *conditions)`, and their export."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import diffusers
import torch
from safetensors.torch import save_file

Tensors = dict[str, torch.Tensor]


class Call(torch.nn.Module):
    def __init__(self, network: torch.nn.Module, call: Callable[..., torch.Tensor]) -> None:
        super().__init__()
        self.network = network
        self.call = call

    def forward(self, x: torch.Tensor, t: torch.Tensor, conditions: Tensors) -> torch.Tensor:
        return self.call(self.network, x, t, **conditions)


@dataclass
class Family:
    build: Callable[[], torch.nn.Module]
    call: Callable[..., torch.Tensor]
    shape: tuple[int, ...]
    #: Of one point.
    conditions: Tensors = field(default_factory=dict)

    def seeded(self) -> Call:
        torch.manual_seed(0)
        network = self.build().eval().requires_grad_(False)
        # Fresh norms are the identity and some fresh layers are zero, which would hide mistakes.
        for parameter in network.parameters():
            if parameter.dim() == 1 or not parameter.any():
                parameter.add_(0.1 * torch.randn_like(parameter))
        return Call(network, self.call)

    def given(self, batch: int, device: str = "cpu") -> Tensors:
        stacked = {name: torch.stack([value] * batch) for name, value in self.conditions.items()}
        return {name: values.to(device) for name, values in stacked.items()}

    def save(self, module: Call, folder: Path) -> None:
        """With DDPM's scheduler, and its own condition as the folder's."""
        t = torch.tensor([3, 500])
        save_export(module, (torch.randn(2, *self.shape), t, self.given(2)), folder / "model.pt2")
        diffusers.DDPMScheduler().save_pretrained(folder)
        if self.conditions:
            save_file(self.conditions, folder / "condition.safetensors")


def save_export(module: torch.nn.Module, inputs: tuple[Any, ...], path: Path) -> None:
    """With a dynamic batch in every input."""
    batch = {0: torch.export.Dim.DYNAMIC}
    shapes = [dict.fromkeys(each, batch) if isinstance(each, dict) else batch for each in inputs]
    path.parent.mkdir(parents=True, exist_ok=True)
    torch.export.save(torch.export.export(module, inputs, dynamic_shapes=shapes), path)


def normal(*shape: int) -> torch.Tensor:
    return torch.randn(shape, generator=torch.Generator().manual_seed(sum(shape)))


def text_unet(widths: tuple[int, ...], size: int, text: tuple[int, int], **config: Any) -> Family:
    plain = len(widths) - 1
    config = {
        "down_block_types": ["CrossAttnDownBlock2D"] * plain + ["DownBlock2D"],
        "up_block_types": ["UpBlock2D"] + ["CrossAttnUpBlock2D"] * plain,
        "layers_per_block": 1,
    } | config
    return Family(
        lambda: diffusers.UNet2DConditionModel(
            sample_size=size, block_out_channels=widths, cross_attention_dim=text[1], **config
        ),
        lambda unet, x, t, text, **more: unet(x, t, text, added_cond_kwargs=more).sample,
        (4, size, size),
        {"text": normal(*text)},
    )


def sdxl() -> Family:
    family = text_unet(
        (32, 64),
        16,
        (7, 24),
        down_block_types=["DownBlock2D", "CrossAttnDownBlock2D"],
        up_block_types=["CrossAttnUpBlock2D", "UpBlock2D"],
        attention_head_dim=(2, 4),
        use_linear_projection=True,
        transformer_layers_per_block=(1, 2),
        addition_embed_type="text_time",
        addition_time_embed_dim=8,
        projection_class_embeddings_input_dim=68,
    )
    family.conditions |= {"text_embeds": normal(20), "time_ids": normal(6)}
    return family


def dit(layers: int, heads: int, head_width: int, size: int) -> Family:
    return Family(
        lambda: diffusers.DiTTransformer2DModel(
            num_attention_heads=heads,
            attention_head_dim=head_width,
            num_layers=layers,
            sample_size=size,
            out_channels=8,
            num_embeds_ada_norm=10,
        ),
        lambda dit, x, t, label: dit(x, t, label).sample[:, :4],
        (4, size, size),
        {"label": torch.tensor(3)},
    )


def flux_call(flux: Any, x: torch.Tensor, t: torch.Tensor, **given: torch.Tensor) -> torch.Tensor:
    places = torch.cartesian_prod(torch.zeros(1), torch.arange(4.0), torch.arange(5.0))
    ids = {"img_ids": places, "txt_ids": torch.zeros(7, 3)}
    return flux(x, given["text"], given["pooled"], t / 1000, **ids).sample


def plain(network: Any, x: torch.Tensor, t: torch.Tensor) -> torch.Tensor:
    return network(x, t).sample


SMALL = {"num_attention_heads": 2, "attention_head_dim": 16, "num_layers": 2}
FAMILIES = {
    "sd15": text_unet((32, 64), 16, (7, 24)),
    "sdxl": sdxl(),
    "dit": dit(2, 3, 8, 12),
    "pixart": Family(
        lambda: diffusers.PixArtTransformer2DModel(
            **SMALL, sample_size=8, cross_attention_dim=32, caption_channels=24
        ),
        lambda net, x, t, text, mask: net(x, text, t, encoder_attention_mask=mask).sample[:, :4],
        (4, 8, 8),
        {"text": normal(7, 24), "mask": (torch.arange(7) < 5).long()},
    ),
    "sd3": Family(
        lambda: diffusers.SD3Transformer2DModel(
            **SMALL,
            sample_size=8,
            in_channels=4,
            out_channels=4,
            joint_attention_dim=24,
            caption_projection_dim=32,
            pooled_projection_dim=20,
            qk_norm="rms_norm",
            dual_attention_layers=(0,),
        ),
        lambda net, x, t, text, pooled: net(x, text, pooled, t).sample,
        (4, 8, 8),
        {"text": normal(7, 24), "pooled": normal(20)},
    ),
    "flux": Family(
        lambda: diffusers.FluxTransformer2DModel(
            **SMALL,
            in_channels=8,
            num_single_layers=2,
            joint_attention_dim=24,
            pooled_projection_dim=20,
            axes_dims_rope=(4, 6, 6),
        ),
        flux_call,
        (20, 8),
        {"text": normal(7, 24), "pooled": normal(20)},
    ),
    "ncsnpp": Family(
        lambda: diffusers.UNet2DModel(
            sample_size=16,
            block_out_channels=(32, 32, 64),
            layers_per_block=1,
            time_embedding_type="fourier",
            down_block_types=("SkipDownBlock2D", "AttnSkipDownBlock2D", "SkipDownBlock2D"),
            up_block_types=("SkipUpBlock2D", "AttnSkipUpBlock2D", "SkipUpBlock2D"),
            norm_num_groups=None,
            mid_block_scale_factor=2**0.5,
            center_input_sample=True,
        ),
        plain,
        (3, 16, 16),
    ),
}
