"""The manual's examples run, and its links lead somewhere."""

import os
import re
import subprocess
import sys

import pytest

from tests.conftest import BUILD, MODEL, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These need the Hub or a cluster. test_hub.py and tests/slurm run them against their own.
ELSEWHERE = ["google/", "--executor slurm"]
# The page's example reads what another page's wrote.
PREPARATION = {
    "report.md": "dgprobe probe --model my-checkpoint --input data/fashion-images/ankle-boot.png",
    "store.md": "dgprobe probe --model my-checkpoint --quantities r0",
    "commands.md": 'echo \'import os; open(os.environ["DG_OUT"] + "/x", "w")\' > plot.py',
}


def commands(language, code):
    """As shell lines. Targets of make are only planned, as other tests run them."""
    if language == "python" and "network.eval()" not in code:  # test_torchscript.py has a network
        return [f"python - <<'END'\n{code}END"]
    if language == "yaml" and "my-checkpoint" in code:
        return [f"cat > mine.yaml <<'END'\n{code}END", "dgprobe run mine.yaml"]
    lines = code.splitlines() if language == "sh" else []
    lines = [line for line in lines if not any(word in line for word in ELSEWHERE)]
    return [
        re.sub("^make ", f"make -n -C '{ROOT}' ", line.partition(" && ")[0])
        for line in lines
        if line.startswith(("dgprobe ", "make "))
    ]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("manual")
    for name, target in {
        "data": ROOT / "data",
        "experiments": ROOT / "experiments",
        "my-checkpoint": MODEL,
    }.items():
        (path / name).symlink_to(target)
    return path


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, folder):
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.M | re.S)
    lines = [
        PREPARATION.get(page.name, "true"),
        *(line for block in blocks for line in commands(*block)),
    ]
    path = os.pathsep.join(
        [str(BUILD / "bin"), os.path.dirname(sys.executable), os.environ["PATH"]]
    )
    for line in lines:
        done = subprocess.run(
            line,
            shell=True,
            cwd=folder,
            env=os.environ | {"PATH": path, "PYTHONPATH": str(ROOT / "python")},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, f"{line}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in {re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings}


def test_each_command_has_help_with_an_example():
    def help_of(*command):
        return subprocess.check_output([BUILD / "bin/dgprobe", *command, "--help"], text=True)

    names = re.findall(r"^  (\w[\w-]*) ", help_of().partition("SUBCOMMANDS")[2], re.M)
    assert {"run", "probe", "invert", "gc"} <= set(names)
    for name in names:
        assert f"Example: dgprobe {name}" in help_of(name)
