"""What Chromium puts on paper with its default settings, which leave backgrounds out."""

import io

import pypdf
import pytest
from playwright.sync_api import expect

BLUE = (0, 0x72, 0xB2)


def printed(page):
    return pypdf.PdfReader(io.BytesIO(page.pdf(format="A4", print_background=False))).pages


def painted(sheets, operator):
    """The fill colour, from 0 to 255, at each use of a PDF operator."""
    colours, colour = set(), None
    for sheet in sheets:
        for operands, name in sheet.get_contents().operations:
            if name == b"rg":
                colour = tuple(round(255 * x) for x in operands)
            elif name == operator:
                colours.add(colour)
    return colours


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_a_chapter_prints_whole_and_in_dark_ink(page, theme):
    page.emulate_media(color_scheme=theme)
    page.goto("census.html")
    expect(page.locator(".nesy-figure[data-drawn]")).to_be_visible(timeout=60_000)
    expect(page.locator("html")).to_have_attribute("data-theme", theme)
    # Without the plot, only the atlas's bars are this blue.
    page.evaluate(
        "document.querySelectorAll('.nesy-figure .trace, .legend').forEach((x) => x.remove())"
    )
    sheets = printed(page)
    text = " ".join(" ".join(sheet.extract_text() for sheet in sheets).split())
    assert "XOR and its negation" in text
    assert "Step 0:" not in text
    assert BLUE in painted(sheets, b"re")
    assert all(sum(ink) < 500 or ink == (255, 255, 255) for ink in painted(sheets, b"Tj"))
    expect(page.locator("html")).to_have_attribute("data-theme", theme)
    expect(page.locator("details[open]")).to_have_count(0)


def test_a_folded_solution_prints_at_once_in_full_ink(page):
    page.goto("predictors.html")
    page.emulate_media(media="print")
    unfold = """() => {
        dispatchEvent(new Event('beforeprint'));
        return getComputedStyle(document.querySelector('details.hide[open] > summary + *')).opacity;
    }"""
    assert page.evaluate(unfold) == "1"
