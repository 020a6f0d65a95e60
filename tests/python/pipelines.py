"""A small seeded pipeline of each family. They take images of 32×32 pixels, and DDPM's of 8×8."""

import string

import diffusers
import torch
import transformers

WIDTH = 16
ATTENTION = {"num_attention_heads": 2, "attention_head_dim": 8, "num_layers": 1}
BETAS = {"beta_start": 0.00085, "beta_end": 0.012, "beta_schedule": "scaled_linear"}


def tokenizer():
    words = [*string.ascii_lowercase, *(f"{c}</w>" for c in string.ascii_lowercase)]
    vocabulary = {word: i for i, word in enumerate([*words, "<|startoftext|>", "<|endoftext|>"])}
    return transformers.CLIPTokenizer(vocab=vocabulary, merges=[], model_max_length=12)


def clip(kind=transformers.CLIPTextModel):
    sizes = dict.fromkeys(["hidden_size", "intermediate_size", "projection_dim"], WIDTH)
    config = transformers.CLIPTextConfig(
        vocab_size=54,
        num_hidden_layers=2,
        num_attention_heads=2,
        bos_token_id=52,
        eos_token_id=53,
        **sizes,
    )
    return kind(config)


def projecting_clip():
    return clip(transformers.CLIPTextModelWithProjection)


def t5(width=WIDTH):
    config = transformers.T5Config(
        vocab_size=54, d_model=width, d_kv=4, d_ff=16, num_layers=1, num_heads=2
    )
    return transformers.T5EncoderModel(config)


def autoencoder(kind=diffusers.AutoencoderKL, levels=3, **config):
    return kind(
        down_block_types=["DownEncoderBlock2D"] * levels,
        up_block_types=["UpDecoderBlock2D"] * levels,
        block_out_channels=[8] * levels,
        norm_num_groups=4,
        **{"latent_channels": 4, "scaling_factor": 0.7} | config,
    )


def text_unet(text=WIDTH, size=8, **config):
    return diffusers.UNet2DConditionModel(
        sample_size=size,
        block_out_channels=(8, 16),
        layers_per_block=1,
        norm_num_groups=4,
        attention_head_dim=2,
        cross_attention_dim=text,
        down_block_types=["DownBlock2D", "CrossAttnDownBlock2D"],
        up_block_types=["CrossAttnUpBlock2D", "UpBlock2D"],
        **config,
    )


def unet(channels):
    blocks = {"down_block_types": ["DownBlock2D"] * 2, "up_block_types": ["UpBlock2D"] * 2}
    return diffusers.UNet2DModel(
        8,
        channels,
        channels,
        block_out_channels=(8, 16),
        layers_per_block=1,
        norm_num_groups=4,
        **blocks,
    )


def stable_diffusion(scheduler, **config):
    parts = autoencoder(), clip(), tokenizer(), text_unet(**config), scheduler
    return diffusers.StableDiffusionPipeline(*parts, None, None, requires_safety_checker=False)


def sd1():
    return stable_diffusion(diffusers.PNDMScheduler(**BETAS, steps_offset=1, skip_prk_steps=True))


def sd2():
    options = {"prediction_type": "v_prediction", "clip_sample": False, "set_alpha_to_one": False}
    scheduler = diffusers.DDIMScheduler(**BETAS, steps_offset=1, **options)
    return stable_diffusion(scheduler, use_linear_projection=True)


def sdxl():
    network = text_unet(
        2 * WIDTH,
        addition_embed_type="text_time",
        addition_time_embed_dim=4,
        projection_class_embeddings_input_dim=6 * 4 + WIDTH,
    )
    vae = autoencoder(latents_mean=[0.1, -0.2, 0.3, 0], latents_std=[1, 2, 0.5, 1.5])
    scheduler = diffusers.EulerDiscreteScheduler(
        **BETAS, timestep_spacing="leading", steps_offset=1
    )
    texts = clip(), projecting_clip(), tokenizer(), tokenizer()
    return diffusers.StableDiffusionXLPipeline(vae, *texts, network, scheduler)


def sd3():
    network = diffusers.SD3Transformer2DModel(
        **ATTENTION,
        sample_size=8,
        in_channels=4,
        out_channels=4,
        joint_attention_dim=2 * WIDTH,
        caption_projection_dim=16,
        pooled_projection_dim=2 * WIDTH,
    )
    scheduler = diffusers.FlowMatchEulerDiscreteScheduler(shift=3)
    texts = [
        projecting_clip(),
        tokenizer(),
        projecting_clip(),
        tokenizer(),
        t5(2 * WIDTH),
        tokenizer(),
    ]
    return diffusers.StableDiffusion3Pipeline(
        network, scheduler, autoencoder(shift_factor=0.2), *texts
    )


def flux():
    network = diffusers.FluxTransformer2DModel(
        **ATTENTION,
        in_channels=16,
        num_single_layers=1,
        joint_attention_dim=WIDTH,
        pooled_projection_dim=WIDTH,
        axes_dims_rope=(2, 2, 4),
        guidance_embeds=True,
    )
    scheduler = diffusers.FlowMatchEulerDiscreteScheduler(shift=3, use_dynamic_shifting=True)
    texts = clip(), tokenizer(), t5(), tokenizer()
    return diffusers.FluxPipeline(scheduler, autoencoder(shift_factor=0.1), *texts, network)


def pixart():
    network = diffusers.PixArtTransformer2DModel(
        **ATTENTION, sample_size=8, cross_attention_dim=16, caption_channels=WIDTH
    )
    scheduler = diffusers.DPMSolverMultistepScheduler()
    return diffusers.PixArtAlphaPipeline(tokenizer(), t5(), autoencoder(), network, scheduler)


def dit():
    network = diffusers.DiTTransformer2DModel(**ATTENTION, sample_size=8, out_channels=8)
    scheduler = diffusers.DDIMScheduler(clip_sample=False)
    return diffusers.DiTPipeline(network, autoencoder(), scheduler, {0: "tench", 1: "goldfish"})


def ldm():
    vqvae = autoencoder(diffusers.VQModel, latent_channels=3, num_vq_embeddings=16)
    return diffusers.LDMPipeline(
        vqvae, unet(3), diffusers.DDIMScheduler(**BETAS, clip_sample=False)
    )


def ldm_text():
    scheduler = diffusers.DDIMScheduler(**BETAS, clip_sample=False)
    parts = autoencoder(levels=4), clip(), tokenizer(), text_unet(size=4), scheduler
    return diffusers.LDMTextToImagePipeline(*parts)


def ddpm():
    return diffusers.DDIMPipeline(unet(3), diffusers.DDIMScheduler(clip_sample=False))


def seeded(build):
    torch.manual_seed(0)
    pipeline = build()
    pipeline.set_progress_bar_config(disable=True)
    for part in pipeline.components.values():
        if isinstance(part, torch.nn.Module):
            part.eval().requires_grad_(False)
    return pipeline
