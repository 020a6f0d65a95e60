"""The report of a probe, in a real browser."""

import shutil

import numpy as np
from PIL import Image

from tests.conftest import IMAGES
from tests.end_to_end.browser import Page

AWKWARD = "<img src=x>'$(a).png"


def test_the_page_loads_offline_and_a_files_name_stays_text(dgprobe):
    image = shutil.copy(IMAGES / "sneaker.png", dgprobe.folder / AWKWARD)
    run = dgprobe.probe(image, recipe=None, seed=1000)
    with Page(run.out / "report.html") as page:
        page.assert_sound()
        assert page.evaluate("document.querySelector('h3').textContent") == AWKWARD
        sources = page.evaluate("[...document.images].map(image => image.src.slice(0, 14))")
        assert (
            sources == ["data:image/svg"] + ["data:image/png"] * 10
        )  # the input, its map, 8 directions
        text = page.evaluate("document.body.textContent")
    for part in ["Dimension: ", "Stage costs", "Provenance", "libtorch", "seed=1000"]:
        assert part in text
    assert str(dgprobe.folder) not in text
    assert "img src" not in (run.out / "curves.gp").read_text()


def test_with_many_points_it_shows_the_simplest_and_the_most_complex(dgprobe):
    random = np.random.default_rng(0)
    sneaker = np.array(Image.open(IMAGES / "sneaker.png")) / 127.5 - 1
    noise = random.normal(size=(14, 28, 28)) * np.linspace(0, 0.3, 14)[:, None, None]
    np.save(dgprobe.folder / "x.npy", sneaker + noise)
    run = dgprobe.probe("x.npy", quantities="lid_yeats", lid_grid=[100], t_low=100)
    ranked = [key[0] for key, _ in sorted(run.rows().items(), key=lambda item: item[1].value)]
    with Page(run.out / "report.html", width=500) as page:
        page.assert_sound()
        shown = page.evaluate(
            "[...document.querySelectorAll('.gallery')].slice(0, 2).map(gallery =>"
            " [...gallery.querySelectorAll('figcaption')].map(c => c.lastChild.textContent.trim()))"
        )
    assert shown == [ranked[:6], ranked[::-1][:6]]
    assert np.loadtxt(run.out / "distribution.dat")[:, 1].sum() == 14


def test_directions_that_have_not_converged_are_not_shown(dgprobe):
    run = dgprobe.probe(IMAGES / "sneaker.png", recipe=None, **{"directions.passes": 8})
    page = (run.out / "report.html").read_text()
    assert "did not converge" in page
    assert "Direction 1" not in page
