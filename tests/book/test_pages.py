import os
import re
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect

BOOK = Path(__file__).parents[2] / "book"
PHONE = {"width": 390, "height": 800}
NOTEBOOKS = sorted(BOOK.glob("*.ipynb"))
PAGES = [
    path.relative_to(BOOK).with_suffix(".html").as_posix()
    for path in [*NOTEBOOKS, *sorted(BOOK.glob("**/*.md"))]
]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_is_committed_clean_and_has_parameters(path):
    cells = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in cells)
    (parameters,) = [cell for cell in cells if "parameters" in cell.metadata.get("tags", [])]
    assert re.search(r"^(beta|task|steps) = ", parameters.source, re.MULTILINE)


def test_every_page_is_built(site):
    assert [name for name in PAGES if not (site / name).is_file()] == []


@pytest.mark.parametrize("name", PAGES)
def test_a_page_draws_its_figures_with_no_network(page, name):
    page.set_viewport_size(PHONE)
    page.goto(name)
    waiting = page.locator(":is(.nesy-figure, .nesy-widget):not([data-drawn])")
    expect(waiting).to_have_count(0, timeout=60_000)
    for figure in page.locator(".nesy-figure").all():
        assert figure.locator(".trace, .hm").count() > 0
        assert figure.get_attribute("aria-label")
    assert page.locator(".output.stderr, .output.traceback, mjx-merror").count() == 0
    for text in page.locator(".cell_output").all_inner_texts():
        assert not re.search(r"%\||widget>|Widget\(|object at 0x", text)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_each_notebook_has_a_colab_button_for_its_published_copy(page, site):
    if "NESY_SITE" in os.environ:
        pytest.skip("only the tests' own build is known to have a repository")
    for path in NOTEBOOKS:
        page.goto(f"{path.stem}.html")
        link = page.get_by_role("link", name="Open in Colab").get_attribute("href")
        _, _, published = link.partition("/github/owner/name/blob/gh-pages/")
        assert Path(published).name == path.name
        assert "https://github.com/owner/name" in (site / published).read_text()


def test_the_slider_plays_and_takes_keys(page):
    page.goto("awareness.html")
    figure = page.locator(".nesy-figure[data-drawn]").first
    label, bars = figure.locator(".slider-group > .slider-label"), figure.locator(".bartext")
    last, trained = label.text_content(), bars.all_text_contents()
    figure.get_by_role("group").press("Home")
    expect(label).to_contain_text("step 0:")
    expect(bars).not_to_have_text(trained)
    figure.locator(".updatemenu-button", has_text="Play").click()
    expect(label).to_have_text(last, timeout=60_000)
    expect(bars).to_have_text(trained)


def test_figures_follow_a_change_of_theme(page):
    page.goto("theory.html")
    tick = page.locator(".nesy-figure[data-drawn] .xtick text").first
    light = tick.evaluate("(node) => getComputedStyle(node).fill")
    page.evaluate("document.documentElement.dataset.theme = 'dark'")
    expect(tick).not_to_have_css("fill", light)
    expect(tick).to_have_css("fill", page.evaluate("getComputedStyle(document.body).color"))
