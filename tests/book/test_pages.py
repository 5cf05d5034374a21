from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect

BOOK = Path(__file__).parents[2] / "book"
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
    assert "beta = " in parameters.source


def test_every_page_is_built(site):
    assert [name for name in PAGES if not (site / name).is_file()] == []


@pytest.mark.parametrize("name", PAGES)
def test_a_page_draws_its_figures_with_no_network(page, name):
    page.goto(name)
    expect(page.locator(".nesy-figure:not([data-drawn])")).to_have_count(0, timeout=60_000)
    for figure in page.locator(".nesy-figure").all():
        assert figure.locator(".trace, .hm").count() > 0
        assert figure.get_attribute("aria-label")
    assert page.locator(".output.stderr, .output.traceback, mjx-merror").count() == 0
    assert not any("%|" in text for text in page.locator(".cell_output").all_inner_texts())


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
