"""diffusers' pipelines as they are.

A pipeline is called as its user would call it, and stopped as it reaches its network. What it was
about to pass is the condition, so the text encoders, masks and sizes are the pipeline's own.
"""

import copy
import inspect
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from dgprobe.errors import InputError
from dgprobe.folder import Model
from dgprobe.modules import config_of, example, first_tensor, has_whole_time
from dgprobe.network import Network, Tensors

#: Others may turn the time or the output around outside their network, where we would not see it.
FAMILIES = (
    "DDIMPipeline",
    "DDPMPipeline",
    "DiTPipeline",
    "FluxPipeline",
    "LDMPipeline",
    "LDMTextToImagePipeline",
    "PixArtAlphaPipeline",
    "PixArtSigmaPipeline",
    "StableDiffusion3Pipeline",
    "StableDiffusionPipeline",
    "StableDiffusionXLPipeline",
)

#: A pipeline's arguments that act only through what its network is given.
_PASSED_ON = re.compile(
    r"height|width|clip_skip|clean_caption|max_sequence_length|(cross|joint)_attention_kwargs|"
    r"negative_prompt|(negative_)?(prompt_\d|(pooled_)?prompt_embeds|prompt_attention_mask|"
    r"original_size|target_size|crops_coords_top_left)"
)


def load(name: str) -> Any:
    """A folder, or a name on the Hub with perhaps an `@revision`."""
    try:
        import diffusers
        import transformers  # noqa: F401
    except ImportError as error:
        raise InputError(f"a prompt needs {error.name}; pip install 'dgprobe[diffusers]'") from None
    source, _, revision = (name, "", "") if Path(name).exists() else name.partition("@")
    try:
        return diffusers.DiffusionPipeline.from_pretrained(source, revision=revision or None)
    except (OSError, ValueError) as error:
        raise InputError(f"diffusers could not load {name} as a pipeline: {error}") from error


def from_pipeline(
    pipeline: Any, prompt: Any = None, guidance_scale: float | None = None, **options: Any
) -> Model:
    family = _family_of(pipeline)
    takes = inspect.signature(pipeline.__call__).parameters
    for name in options:
        if name not in takes or not _PASSED_ON.fullmatch(name):
            raise InputError(f"`{name}` is not an option that dgprobe takes for a {family}")
    network = pipeline.transformer if hasattr(pipeline, "transformer") else pipeline.unet
    # A distilled network is told the scale, and is not run twice.
    is_told = family == "FluxPipeline" or network.config.get("time_cond_proj_dim") is not None
    is_guided = "guidance_scale" in takes and not is_told
    if guidance_scale is not None and "guidance_scale" not in takes:
        raise InputError(f"a {family} takes no guidance_scale")
    if is_guided or guidance_scale is not None:
        options["guidance_scale"] = 1.0 if is_guided else guidance_scale

    _require_one_negative(options)
    prompts = _prompt_arguments(pipeline, family, prompt, options)
    distinct = {repr(each): each for each in prompts}
    calls = {key: _Call(pipeline, network, options | each) for key, each in distinct.items()}
    first = calls[repr(prompts[0])]
    rows = [calls[repr(each)].conditions for each in prompts]
    conditions = {name: torch.cat([row[name] for row in rows]) for name in first.conditions}
    null: Tensors = {}
    if family == "DiTPipeline":
        null = {"class_labels": torch.tensor([network.config.num_embeds_ada_norm])}
        conditions = {} if prompt is None else conditions
    elif "prompt_embeds" in options and "negative_prompt_embeds" not in options:
        if is_guided and (guidance_scale or 1) > 1:
            raise InputError("guidance with `prompt_embeds` needs `negative_prompt_embeds`")
    elif is_guided:
        both = _Call(pipeline, network, options | prompts[0] | {"guidance_scale": 2.0})
        null = {name: values[:1] for name, values in both.conditions.items()}

    scheduler = config_of(pipeline.scheduler)
    if family == "FluxPipeline":
        scheduler["even_steps"] = True
    time = torch.tensor([1] if has_whole_time(scheduler) else [0.5])
    ones = {name: torch.ones_like(values[:1]) for name, values in first.conditions.items()}
    unit = 1000 if family == "FluxPipeline" else 1
    networks = {"model": Network(network, first.again(unit), (example(first.shape), time), ones)}
    networks |= _autoencoder(pipeline, family, first.shape, options)
    guidance = max(guidance_scale - 1, 0) if is_guided and guidance_scale is not None else None
    name = re.sub(r"[^\w.-]", "_", Path(pipeline.name_or_path or "").name.lstrip(".")) or family
    return Model(name, scheduler, networks, conditions, null, guidance)


def decoding_scheduler(config: dict[str, Any]) -> Any:
    """The deterministic sampler of a scheduler's process, without clipping."""
    import diffusers

    if has_whole_time(config):
        kind, changed = diffusers.DDIMScheduler, {"clip_sample": False, "thresholding": False}
    elif config["_class_name"].startswith("EDM"):
        kind, changed = diffusers.EDMEulerScheduler, {}
    else:
        kind = diffusers.FlowMatchEulerDiscreteScheduler
        changed = {"shift": config["flow_shift"]} if "flow_shift" in config else {}
    own = inspect.signature(getattr(diffusers, config["_class_name"]).__init__).parameters
    shared = own.keys() & inspect.signature(kind.__init__).parameters.keys() & config.keys()
    return kind(**{key: config[key] for key in shared} | changed)


def _family_of(pipeline: Any) -> str:
    for kind in type(pipeline).__mro__:
        if kind.__name__ in FAMILIES:
            return kind.__name__
    raise InputError(
        f"dgprobe does not know a {type(pipeline).__name__}. It takes {', '.join(FAMILIES)}, whose "
        "`from_pipe` converts a related pipeline. Or give the network itself, with `process=`."
    )


def _prompt_arguments(
    pipeline: Any, family: str, prompt: Any, options: dict[str, Any]
) -> list[dict[str, Any]]:
    """One for all the points, or one for each."""
    if hasattr(prompt, "tolist"):
        prompt = prompt.tolist()
    prompts = list(prompt) if isinstance(prompt, list | tuple) else [prompt]
    if not prompts:
        raise InputError("the list of prompts is empty")
    if family == "DiTPipeline":
        return [{"class_labels": [_label(pipeline, each or 0)]} for each in prompts]
    if "prompt" not in inspect.signature(pipeline.__call__).parameters:
        if any(prompts):
            raise InputError(f"a {family} takes no prompt")
        return [{}]
    if "prompt_embeds" in options:
        return [{} if prompt is None else {"prompt": prompt}]
    if all(getattr(pipeline, name, None) is None for name in ("tokenizer", "tokenizer_2")):
        raise InputError("the pipeline has no text encoder, so give `prompt_embeds`")
    if not all(isinstance(each, str) for each in prompts) and prompt is not None:
        raise InputError("a prompt is a text, or a list with a text for each input")
    return [{"prompt": each or ""} for each in prompts]


def _require_one_negative(options: dict[str, Any]) -> None:
    """The null condition belongs to the model, so every point has the same."""
    for name, given in options.items():
        if re.match("negative_(pooled_)?prompt", name) and not isinstance(given, str):
            if any(torch.as_tensor(row != given[0]).any() for row in given):
                raise InputError(f"`{name}` must be the same for all the inputs")
            options[name] = given[0] if isinstance(given[0], str) else given


def _label(pipeline: Any, name: int | str) -> int:
    label = int(name) if str(name).isdecimal() else pipeline.labels.get(name, -1)
    if not 0 <= label < pipeline.transformer.config.num_embeds_ada_norm:
        raise InputError(f"{name!r} is not the number or the name of one of the pipeline's classes")
    return label


class _Reached(Exception):
    pass


class _Call:
    """The first call that a pipeline makes to its network."""

    def __init__(self, pipeline: Any, network: torch.nn.Module, options: dict[str, Any]) -> None:
        def stop(_: torch.nn.Module, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
            raise _Reached(args, kwargs)

        # The user's pipeline, scheduler and random numbers stay as they were.
        pipeline = copy.copy(pipeline)
        vars(pipeline)["scheduler"] = copy.deepcopy(pipeline.scheduler)
        pipeline.set_progress_bar_config(disable=True)
        options = options | {"generator": torch.Generator(), "num_inference_steps": 2}
        if "use_resolution_binning" in inspect.signature(pipeline.__call__).parameters:
            options["use_resolution_binning"] = False
        try:
            with network.register_forward_pre_hook(stop, with_kwargs=True):
                pipeline(**options)
        except _Reached as reached:
            args, kwargs = reached.args
        except ValueError as error:
            raise InputError(f"the pipeline refused its arguments: {error}") from error
        names = list(inspect.signature(getattr(network, "_orig_mod", network).forward).parameters)
        given = dict(zip(names, args, strict=False)) | kwargs
        self.shape = tuple(given.pop(names[0]).shape[1:])
        del given["timestep"]
        added = given.get("added_cond_kwargs") or {}
        self._added = {name for name in added if added[name] is not None}
        given |= {name: added[name] for name in self._added}
        # Flux's positions are the same for every point.
        self.conditions: Tensors = {
            name: given.pop(name).cpu()
            for name in sorted(given)
            if isinstance(given[name], torch.Tensor) and name not in ("img_ids", "txt_ids")
        }
        self._fixed = given

    def again(self, unit_of_time: int) -> Any:
        """As `call(network, x, t, conditions)`."""
        fixed = {k: v.cpu().float() if torch.is_tensor(v) else v for k, v in self._fixed.items()}

        def call(network: torch.nn.Module, x: torch.Tensor, t: Any, /, **conditions: Any) -> Any:
            given = {k: v.to(x.device) if torch.is_tensor(v) else v for k, v in fixed.items()}
            given |= conditions
            if self._added:
                given["added_cond_kwargs"] = {name: given.pop(name) for name in sorted(self._added)}
            timestep = t if unit_of_time == 1 else t / unit_of_time
            return first_tensor(network(x, timestep=timestep, **given))

        return call


def _autoencoder(
    pipeline: Any, family: str, shape: Sequence[int], options: dict[str, Any]
) -> dict[str, Network]:
    """With the scaling that this family's pipeline applies."""
    vae = getattr(pipeline, "vae", getattr(pipeline, "vqvae", None))
    if vae is None:
        return {}
    config = vae.config
    scale: Any = config.scaling_factor
    shift: Any = 0.0
    if family in ("StableDiffusion3Pipeline", "FluxPipeline"):
        shift = config.shift_factor
    elif family == "StableDiffusionXLPipeline" and config.get("latents_std"):
        scale, shift = [scale / each for each in config.latents_std], list(config.latents_mean)
    factor = 2 ** (len(config.block_out_channels) - 1)
    is_packed = family == "FluxPipeline"
    size = [side * factor for side in shape[1:]]
    if is_packed:
        asked = [
            options.get(side) or pipeline.default_sample_size * factor
            for side in ("height", "width")
        ]
        size = [side - side % (2 * factor) for side in asked]

    def by_channel(values: Any, like: torch.Tensor) -> Any:
        return like.new_tensor(values)[:, None, None] if isinstance(values, list) else values

    def encode(vae: Any, images: torch.Tensor) -> torch.Tensor:
        codes = vae.encode(images)[0]
        codes = codes if isinstance(codes, torch.Tensor) else codes.mode()
        codes = (codes - by_channel(shift, codes)) * by_channel(scale, codes)
        return pipeline._pack_latents(codes, *codes.shape) if is_packed else codes

    def decode(vae: Any, codes: torch.Tensor) -> torch.Tensor:
        codes = pipeline._unpack_latents(codes, *size, factor) if is_packed else codes
        return first_tensor(vae.decode(codes / by_channel(scale, codes) + by_channel(shift, codes)))

    return {
        "encoder": Network(vae, encode, (example([config.in_channels, *size]),)),
        "decoder": Network(vae, decode, (example(shape),)),
    }
