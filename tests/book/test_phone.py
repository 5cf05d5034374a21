"""The site at 390 px, with fingers."""

import pytest
from playwright.sync_api import expect


def swipe(phone, target, across=0, down=0):
    """Put a finger on the middle of `target`, and move it."""
    target.evaluate("(node) => node.scrollIntoView({ block: 'center', behavior: 'instant' })")
    box, before = target.bounding_box(), phone.evaluate("scrollY")
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    screen = phone.context.new_cdp_session(phone)
    for step in range(11):
        point = {"x": x + across * step / 10, "y": y + down * step / 10}
        kind = "touchMove" if step else "touchStart"
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    return before


def test_the_menu_lists_the_chapters(phone):
    phone.goto("reference/glossary.html")
    phone.locator(".bd-header-article .primary-toggle").tap()
    phone.get_by_role("dialog").get_by_role("link", name="Building and publishing").tap()
    expect(phone.locator(".bd-article h1")).to_contain_text("Building and publishing")


def test_contents_leads_to_a_section(phone):
    phone.goto("reference/publishing.html")
    phone.locator(".bd-header-article .secondary-toggle").tap()
    phone.get_by_role("dialog").get_by_role("link", name="Writing a chapter").tap()
    expect(phone.get_by_role("dialog")).to_have_count(0)
    expect(phone.get_by_role("heading", name="Writing a chapter")).to_be_in_viewport()
    expect(phone.get_by_role("tooltip")).to_have_count(0)


@pytest.mark.parametrize("name", ["xor.html", "awareness.html"])
def test_a_swipe_over_a_plot_scrolls_the_page(phone, name):
    phone.goto(name)
    plot = phone.locator(".nesy-figure[data-drawn] .nsewdrag").first
    before = swipe(phone, plot, down=-200)
    phone.wait_for_function("(before) => scrollY > before + 100", arg=before, timeout=10_000)


def test_a_wide_table_says_so_and_keeps_its_row_names(phone):
    phone.goto("calibration.html")
    table = phone.locator(".nesy-table").first
    frame = phone.locator(".nesy-columns", has=table).first
    name, last = table.get_by_role("rowheader").first, table.get_by_role("columnheader").last
    expect(frame.get_by_text("more columns")).to_be_visible()
    left = name.bounding_box()["x"]
    table.evaluate("(table) => (table.parentElement.scrollLeft = table.offsetWidth)")
    expect(frame.get_by_text("more columns")).to_be_hidden()
    assert last.bounding_box()["x"] + last.bounding_box()["width"] <= 390
    assert name.bounding_box()["x"] == pytest.approx(left, abs=1)


def test_printed_text_wraps(phone):
    phone.goto("tutorial.html")
    texts = phone.locator(".cell_output :is(.stream, .text_plain) pre")
    assert max(len(line) for text in texts.all_inner_texts() for line in text.splitlines()) > 60
    assert texts.evaluate_all("(all) => all.every((pre) => pre.scrollWidth <= pre.clientWidth)")


def test_a_film_follows_a_finger_and_keeps_its_height_when_the_phone_is_turned(phone):
    phone.goto("awareness.html")
    figure = phone.locator(".nesy-figure[data-drawn]").first
    swipe(phone, figure.get_by_role("slider"), across=-150)
    expect(figure.locator(".slider-label")).to_contain_text("step 0:")

    plot = phone.locator("[data-drawn] .js-plotly-plot").first
    drawing, height = plot.locator(".main-svg").first, plot.bounding_box()["height"]
    width = drawing.get_attribute("width")
    phone.set_viewport_size({"width": 800, "height": 390})
    expect(drawing).not_to_have_attribute("width", width)
    assert plot.bounding_box()["height"] == drawing.bounding_box()["height"] == height
