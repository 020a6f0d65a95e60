"""`make install`, the CMake package, and the conda recipe."""

import os
import re
import shutil
import subprocess

import pytest
import yaml

from tests.conftest import IMAGES, MODEL, ROOT, Dgprobe

TOOLS = ROOT / ".toolchain" / "build" / "bin"


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    subprocess.run(["make", "-C", ROOT, "install", f"PREFIX={folder}"], check=True)
    yield folder
    shutil.rmtree(folder)


def test_it_runs_without_the_checkout_or_an_environment(prefix, tmp_path):
    shutil.copytree(MODEL, tmp_path / "model")
    command = [prefix / "bin/dgprobe", "probe", "--model", "model", "--quantities", "sigma_max"]
    subprocess.run(command, cwd=tmp_path, env={}, check=True)
    assert (tmp_path / "out" / "curves.png").stat().st_size > 5000

    home = prefix / "lib" / "dgprobe"
    for program in [home / "bin/dgprobe", *(home / "libexec/dgprobe").glob("[dg]*")]:
        libraries = subprocess.run(
            ["ldd", program.resolve()], capture_output=True, text=True, env={}
        ).stdout
        assert str(home) in libraries
        assert "not found" not in libraries
        assert str(ROOT) not in libraries + str(program.resolve())


def test_it_takes_at_most_1300_megabytes(prefix):
    assert int(subprocess.check_output(["du", "-sb", prefix], text=True).split()[0]) <= 1.3e9


def test_the_library_example_builds_and_agrees_with_the_program(prefix, tmp_path):
    environment = os.environ | {
        "PATH": f"{TOOLS}:{os.environ['PATH']}",
        "CXX": "x86_64-conda-linux-gnu-g++",
    }
    configure = [
        "-S",
        ROOT / "examples/library",
        "-B",
        ".",
        "-GNinja",
        f"-DCMAKE_PREFIX_PATH={prefix}",
    ]
    for step in [configure, ["--build", "."]]:
        subprocess.run([TOOLS / "cmake", *step], cwd=tmp_path, env=environment, check=True)
    image = IMAGES / "sneaker.png"
    printed = subprocess.check_output([tmp_path / "contraction", MODEL, image], text=True, env={})
    run = Dgprobe(tmp_path, prefix / "bin/dgprobe").probe(
        image, recipe=None, quantities="rho", at="clean"
    )
    rho = run.rows()["sneaker.png", "rho", 4].value
    assert float(printed.removeprefix("rho = ")) == pytest.approx(rho, rel=2e-3)


def test_the_recipe_has_the_projects_pins_and_version():
    recipe = yaml.safe_load((ROOT / "packaging" / "recipe.yaml").read_text())
    pins = set(yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"])
    for section in ["build", "host", "run"]:
        for line in recipe["requirements"][section]:
            assert line.replace(".*", "").replace(" ", "=") in pins
    version = re.search(r"project\(dgprobe VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]
    assert recipe["package"]["version"] == version
    assert f"## {version}" in (ROOT / "CHANGELOG.md").read_text()
