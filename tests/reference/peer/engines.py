"""One source, many tiny shell nodes and one gather, under dgprobe, Ninja, Snakemake and DVC."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).parents[3]
PEERS = ROOT / ".toolchain/engines/bin"
CORES = str(len(os.sched_getaffinity(0)))
REPEATS = 7

# Each writes its files into the folder, and returns its command.
Setup = Callable[[Path, int], list[str]]


def part(k: object, source: str, target: str) -> str:
    return f"(cat {source}; echo {k}) > {target}"


def dgprobe(folder: Path, count: int) -> list[str]:
    def node(line: str, **fields: object) -> dict[str, object]:
        return {"stage": "command", "with": {"run": line}} | fields

    nodes = {
        "source": node("") | {"with": {"run": "cp data $DG_OUT/source", "files": "data"}},
        "part": node(part("$DG_k", "$DG_IN/x/source", "$DG_OUT/f"), grid={"k": list(range(count))}),
        "all": node("cd $DG_IN/x; cat */f > $DG_OUT/all", publish="top"),
    }
    nodes["part"]["in"], nodes["all"]["in"] = {"x": "source"}, {"x": "part"}
    (folder / "experiment.yaml").write_text(json.dumps({"nodes": nodes}))
    return [str(ROOT / "build/bin/dgprobe"), "run", "experiment.yaml", "--out", ".", "-j", CORES]


def ninja(folder: Path, count: int) -> list[str]:
    lines = ["rule sh", "  command = $line", "build source: sh data", "  line = cp data source"]
    for k in range(count):
        lines += [f"build p/{k}: sh source", f"  line = {part(k, 'source', f'p/{k}')}"]
    lines += ["build all: sh " + " ".join(f"p/{k}" for k in range(count)), "  line = cat p/* > all"]
    (folder / "build.ninja").write_text("\n".join(lines) + "\n")
    return [str(ROOT / ".toolchain/build/bin/ninja"), "-j", CORES]


def snakemake(folder: Path, count: int) -> list[str]:
    (folder / "Snakefile").write_text(f"""
rule all:
    input: expand("p/{{k}}", k=range({count}))
    output: "all"
    shell: "cat p/* > all"
rule source:
    input: "data"
    output: "source"
    shell: "cp data source"
rule part:
    input: "source"
    output: "p/{{k}}"
    shell: "{part("{wildcards.k}", "source", "{output}")}"
""")
    return [str(PEERS / "snakemake"), "--quiet", "--cores", CORES]


def dvc(folder: Path, count: int) -> list[str]:
    parts = [f"p/{k}" for k in range(count)]
    each = {
        "cmd": part("${item}", "source", "p/${item}"),
        "deps": ["source"],
        "outs": ["p/${item}"],
    }
    stages = {
        "source": {"cmd": "cp data source", "deps": ["data"], "outs": ["source"]},
        "part": {"foreach": list(range(count)), "do": each},
        "all": {"cmd": "cat p/* > all", "deps": parts, "outs": ["all"]},
    }
    (folder / "p").mkdir()
    (folder / "dvc.yaml").write_text(json.dumps({"stages": stages}))
    run([str(PEERS / "dvc"), "init", "--no-scm"], folder)
    run([str(PEERS / "dvc"), "config", "core.check_update", "false"], folder)
    return [str(PEERS / "dvc"), "repro"]


def run(command: list[str], folder: Path) -> float:
    environment = os.environ | {"DVC_NO_ANALYTICS": "1", "DVC_SITE_CACHE_DIR": f"{folder}/.site"}
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
    return time.perf_counter() - start


def measure(setup: Setup, count: int) -> tuple[float, float]:
    """Seconds from cold, and with nothing to do."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "data").write_text("source\n")
        command = setup(folder, count)
        os.sync()
        cold = run(command, folder)
        if set((folder / "all").read_text().split()) != {"source", *map(str, range(count))}:
            raise SystemExit(f"{setup.__name__} gave the wrong result")
        return cold, statistics.median(run(command, folder) for _ in range(REPEATS))


def main() -> None:
    print("| engine | nodes | from cold, s | with nothing to do, s |\n|---|--:|--:|--:|")
    cases = [(ninja, 1000), (dgprobe, 1000), (dgprobe, 10_000), (snakemake, 1000), (dvc, 100)]
    for setup, count in cases:
        cold, idle = measure(setup, count)
        print(f"| {setup.__name__} | {count:,} | {cold:.3g} | {idle:.3g} |", flush=True)


if __name__ == "__main__":
    main()
