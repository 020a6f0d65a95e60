"""The passes of exported networks, beside PyTorch's quickest and OpenVINO's forward pass."""

import copy
import statistics
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from tests.reference import checkpoints
from tests.reference.families import Call, Family, dit, plain, text_unet
from tests.reference.passes import Pass, our_passes, relative_error
from tests.reference.peer import measure
from tests.reference.peer.compiler import compiled
from tests.reference.peer.single_passes import ROUNDS, TIMESTEP, time_ours

BATCH = 4
NETWORKS = {
    "dit": dit(6, 6, 64, 32),
    "text_unet": text_unet((128, 256, 256), 32, (77, 256)),
    # No kernel was tuned on these two.
    "dit_wide": dit(3, 8, 72, 28),
    "text_unet_narrow": text_unet((96, 192), 40, (20, 160), attention_head_dim=3),
}
Function = Callable[[torch.Tensor], torch.Tensor]


def at_one_time(module: Call, family: Family, channels_last: bool, device: str) -> Function:
    layout = torch.channels_last if channels_last else torch.contiguous_format
    network = copy.deepcopy(module).to(device, memory_format=layout)
    t, given = torch.full([BATCH], TIMESTEP, device=device), family.given(BATCH, device)
    return lambda x: network(x.contiguous(memory_format=layout), t, given)


def adjoint_of(noise: Function, x: torch.Tensor, v: torch.Tensor) -> Pass:
    recorded = x.clone().requires_grad_()
    output = noise(recorded)
    return lambda: torch.autograd.grad(output, recorded, v, retain_graph=True)[0]


def forward_of(noise: Function, v: torch.Tensor) -> Pass:
    return torch.no_grad()(lambda: noise(v))


def tangents_of(
    noise: Function, x: torch.Tensor, v: torch.Tensor, compiles: bool
) -> dict[str, Pass]:
    def jvp() -> torch.Tensor:
        return torch.func.jvp(noise, (x,), (v,))[1]

    def linearized() -> Pass:
        apply = torch.func.linearize(noise, x)[1]
        return lambda: apply(v)

    ways: dict[str, Callable[[], Pass]] = {"jvp": lambda: jvp, "linearize": linearized}
    if compiles:
        ways["compiled jvp"] = lambda: compiled(jvp, freeze=False)
    found = {}
    plainly = sdpa_kernel(SDPBackend.MATH)  # the fused kernels have no forward derivative
    for name, make in ways.items():
        try:
            found[name] = plainly(plainly(make)())
            found[name]()
        except (RuntimeError, NotImplementedError, AssertionError) as error:
            found.pop(name, None)
            print(f"| PyTorch's {name} fails: {str(error).splitlines()[0][:80]} | | | | | |")
    return found


def openvino_forward(folder: Path, family: Family, v: torch.Tensor, cores: int) -> Pass:
    import openvino

    module = torch.export.load(folder / "model.pt2").module()
    inputs = v, torch.full([BATCH], TIMESTEP), family.given(BATCH)
    model = openvino.convert_model(torch.export.export(module, inputs))
    settings = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": cores}
    run = openvino.compile_model(model, "CPU", settings)
    arrays = [each.numpy() for each in [*inputs[:2], *inputs[2].values()]]
    return lambda: torch.from_numpy(run(arrays)[0])


def compare_network(name: str, folder: Path, options: Namespace) -> None:
    family = NETWORKS[name]
    module = family.seeded()
    family.save(module, folder)
    point, v = torch.randn(1 + BATCH, *family.shape).to(options.device).split([1, BATCH])
    x = point.expand_as(v).clone()
    answers = our_passes(options.programs / "run_passes", folder, TIMESTEP, point, v)

    peers = {}
    for style in options.styles:
        noise = at_one_time(module, family, style != "eager", options.device)
        noise = compiled(noise, freeze=True) if style == "compiled" else noise
        peers["forward", style] = forward_of(noise, v)
        peers["adjoint", style] = adjoint_of(noise, x, v)
    noise = at_one_time(module, family, False, options.device)
    tangents = tangents_of(noise, x, v, "compiled" in options.styles)
    peers |= {("tangent", way): run for way, run in tangents.items()}
    pytorch = list(peers)
    if options.device == "cpu":
        peers["forward", "OpenVINO"] = openvino_forward(folder, family, v, options.cores)
    errors = {case: relative_error(answers[case[0]], run()) for case, run in peers.items()}

    ours, theirs = [], []
    for _ in range(ROUNDS):
        ours.append(time_ours(folder, BATCH, options))
        theirs.append({case: measure.mean_seconds(run) for case, run in peers.items()})
    times = {
        case: 1000 * statistics.median(each[case] for each in theirs) / BATCH for case in peers
    }
    best = [
        min((case for case in pytorch if case[0] == kind), key=times.__getitem__)
        for kind in ["forward", "tangent", "adjoint"]
    ]
    for kind, way in [*best, *(peers.keys() - pytorch)]:
        our_time = statistics.median(each[kind] for each in ours)
        work = f"{name} {kind}, batch {BATCH}"
        measure.print_row(work, our_time, times[kind, way], "ms", way, errors[kind, way])
    measure.require_agreement(name, max(errors.values()))


def compare_exports(options: Namespace, scratch: Path) -> None:
    for name in options.networks:
        compare_network(name, scratch / name, options)


def compare_built_in(options: Namespace, scratch: Path) -> None:
    """The CIFAR-10 UNet, exported and as dgprobe's own."""
    unet = checkpoints.seeded_unet(checkpoints.ARCHITECTURES["cifar10"])
    folders = scratch / "exported", checkpoints.save(unet, scratch / "built_in")
    Family(lambda: unet, plain, (3, 32, 32)).save(Call(unet, plain), folders[0])
    rounds = [[time_ours(folder, 8, options) for folder in folders] for _ in range(ROUNDS)]
    for kind in ["forward", "tangent", "adjoint"]:
        exported, own = (statistics.median(each[i][kind] for each in rounds) for i in range(2))
        work = f"cifar10 {kind}, exported"
        measure.print_row(work, exported, own, "ms", "dgprobe's own UNet", float("nan"))
