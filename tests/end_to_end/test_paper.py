"""The whole paper at a small size. The Hub has a small stand-in for CIFAR-10, and no CelebA-HQ."""

import csv
import json
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
import yaml
from PIL import Image

from tests.conftest import BUILD, MODEL, ROOT
from tests.end_to_end.browser import Page
from tests.end_to_end.test_table2 import SMALL as SMALL_TABLE2
from tests.reference import checkpoints
from tests.reference.test_diffusers import SMALL as SMALL_UNET

PUBLISHED = yaml.safe_load((ROOT / "data" / "published.yaml").read_text())
CIFAR10 = "google/ddpm-cifar10-32"
SMALL = SMALL_TABLE2 | {
    "kappa_grid": [2, 17, 39, 54, 99],
    "cifar10.lid_grid": [4, 300],
    "cifar10.plateau_grid": [2, 300],
    "sampling_steps": 3,
    "power_steps": 3,
    "batch_size": 4,
    "epoch_counts": [1, 2],
    "step_counts": [2, 20],
    "timesteps": [4, 30],
    "drawn_points": 30,
    "projection_grid": [2, 50],
}


def run(dgprobe, name, *arguments, **changes):
    return dgprobe("run", ROOT / "experiments" / f"{name}.yaml", *arguments, **(SMALL | changes))


def table(result, name):
    with open(result.out / f"{name}.csv", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def paper(shared_dgprobe):
    repository = shared_dgprobe.folder / "hub" / "models--google--ddpm-cifar10-32"
    checkpoints.save(checkpoints.seeded_unet(SMALL_UNET), repository / "snapshots" / ("a" * 40))
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text("a" * 40)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HUB_CACHE", str(repository.parent))
        yield run(shared_dgprobe, "paper")


def test_each_table_has_the_published_columns(paper):
    for name in ["table1", "table2", "table3"]:
        assert list(table(paper, name)[0]) == list(PUBLISHED[name])
        assert all((paper.out / f"{name}.{kind}").stat().st_size for kind in ["md", "tex"])
    assert "(0.0217)" in (paper.out / "table1.md").read_text()

    stages = json.loads((BUILD / "libexec/dgprobe/stages.json").read_text())["stages"]
    gives = {stage["name"]: stage["quantities"] for stage in stages}
    assert {row["output"]: row["rests_on"] for row in table(paper, "table4")} == PUBLISHED["table4"]
    assert all(row["quantity"] in gives[row["stage"]] for row in table(paper, "table4"))


def test_table_1_follows_the_equations(paper):
    rows = table(paper, "table1")
    assert [row["w"] for row in rows] == ["0", "2", "6", "14"]
    for row in rows:
        rho, r0 = float(row["rho"]), float(row["r0"])
        assert rho == pytest.approx((1 + int(row["w"])) * float(rows[0]["rho"]), rel=1e-5)
        assert float(row["picard_predicted"]) == pytest.approx(np.log(1e-4 / r0) / np.log(rho))
        assert float(row["alpha_hat"]) == pytest.approx(r0 / (1 - rho) ** 2)
        assert row["certified"] == str(float(row["alpha_hat"]) < 0.15768).lower()


def test_a_model_that_cannot_be_downloaded_leaves_its_column_empty(paper):
    cifar10, celebahq = table(paper, "table3")
    report = paper.rows("cifar10/report.csv")
    assert float(cifar10["rho"]) == report["sample[0]", "rho", 4].value
    assert float(cifar10["yeats_over_d_t300"]) == report["sample[0]", "lid_yeats", 300].value / 64
    assert set(celebahq.values()) == {"google/ddpm-celebahq-256", ""}
    assert "celebahq-256: not run" in (paper.out / "table3.md").read_text()
    assert "DDIM steps 3" in (paper.out / "table3.md").read_text()
    assert "celebahq/figure" in paper.nodes("skipped")
    assert "cannot be downloaded" in paper.stderr


def test_each_claim_has_a_verdict_that_follows_from_the_tables(paper):
    claims = {row["claim"]: row for row in table(paper, "claims")}
    assert list(claims) == list(PUBLISHED["claims"])
    assert {row["verdict"] for row in claims.values()} == {"holds", "fails", "not_run"}
    assert claims["celeba_count"]["verdict"] == "not_run"
    assert claims["pca_dimension"]["verdict"] == "fails"
    assert claims["contractive_chain"]["evidence"].count("Seed ") == 3
    # Three power steps leave only a bound on ρ, and no verdict rests on that.
    assert "| rho | ≥" in (paper.out / "table3.md").read_text()
    assert "≥" not in claims["cifar_count"]["evidence"] + claims["image_certificates"]["evidence"]

    def within_one(row):
        return abs(float(row["picard_iters"]) - float(row["picard_predicted"])) <= 1

    word = "holds" if all(map(within_one, table(paper, "table1"))) else "fails"
    assert f"Seed 0 {word}" in claims["banach_count"]["evidence"]
    x, counts = zip(
        *(
            (1 / (1 - float(row["rho"])), float(row["picard_iters"]))
            for row in table(paper, "table1")
        ),
        strict=True,
    )
    assert f"R² = {np.corrcoef(x, counts)[0, 1] ** 2:.3f}" in claims["banach_fit"]["evidence"]


def test_the_spread_covers_each_seeds_own_table(paper, shared_dgprobe):
    arguments = ["run", ROOT / "experiments/table2.yaml", "--only", "table2"]
    small = {name: SMALL[name] for name in SMALL_TABLE2}
    seeds = [table(shared_dgprobe(*arguments, **small, seed=seed), "table2") for seed in range(3)]
    for row in table(paper, "table2_spread"):
        cells = [r[row["quantity"]] for seed in seeds for r in seed if r["class"] == row["class"]]
        assert sorted(cells, key=float) == [row["min"], row["median"], row["max"]]


def test_local_pca_gives_one_less_than_its_samples(paper):
    rows = [r for r in table(paper, "ablations/ablation_samples") if r["quantity"] == "lid_pca"]
    assert [(row["samples"], row["median"]) for row in rows[:2]] == [("6", "5"), ("12", "11")]


def words_of(svg):
    """Those of its titles, axes and legend."""
    texts = ElementTree.parse(svg).iter("{http://www.w3.org/2000/svg}text")
    return set(re.findall(r"[A-Za-z]{3,}", " ".join("".join(each.itertext()) for each in texts)))


@pytest.mark.parametrize("number", range(1, 7))
def test_a_figures_script_draws_it_again_from_its_data(number, paper, tmp_path):
    name = f"figure{number}"
    for path in paper.out.glob(f"{name}*"):
        if path.stem != name or path.suffix in (".gp", ".dat"):
            shutil.copy(path, tmp_path)
    gnuplot = ["gnuplot", "-d", f"{name}.gp"]
    result = subprocess.run(gnuplot, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert not result.stderr
    assert words_of(tmp_path / f"{name}.svg") == words_of(paper.out / f"{name}.svg")
    for folder in [tmp_path, paper.out]:
        with Image.open(folder / f"{name}.png") as image:
            assert np.array(image.convert("L")).std() > 10
    assert (paper.out / f"{name}.pdf").read_bytes().startswith(b"%PDF")


def test_the_page_has_everything_and_loads_offline(paper):
    with Page(paper.out / "report.html") as page:
        page.assert_sound()
        assert page.evaluate("document.images.length") == 6 + 4
        assert f"{CIFAR10}@aaaa" in page.evaluate("document.body.textContent")


@pytest.mark.parametrize(
    ("target", "stages"),
    [
        ("figure1", {"drawn_clouds"}),
        ("figure2", {"train_clouds", "model", "torus", "solvers"}),
        ("figure4", {"train_clouds", "model", "x0", "histograms"}),
        ("table4", set()),
    ],
)
def test_one_exhibit_takes_only_what_it_needs(target, stages, dgprobe):
    dry = run(dgprobe, "paper", "--only", target, "--dry-run")
    assert {node["name"].split("[")[0] for node in dry.summary["nodes"]} == stages | {target}


def test_another_model_is_not_shown_beside_the_papers_values(dgprobe):
    grids = {"lid_grid": [4], "kappa_grid": [2], "plateau_grid": [2], "basin_grid": [4]}
    small = grids | {"sampling_steps": 2, "flow_steps": 2, "power_steps": 2, "model": str(MODEL)}
    result = dgprobe("run", ROOT / "experiments/celebahq.yaml", "--only", "table", **small)
    assert table(result, "celebahq/table3")[0]["ambient"] == "784"
    assert "(0.959)" not in (result.out / "celebahq/table3.md").read_text()
