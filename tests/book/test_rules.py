"""Rules of several lines in the playground."""

import re

import pytest
from playwright.sync_api import expect

from tests.widgets.test_rules import TWINS

SLOW = 90_000
expect.set_options(timeout=20_000)


def test_rules_are_analysed_as_typed_and_drawn_by_name(page, visit):
    program, status = visit("#program=a+xor+b&family=shared&values=2")
    one_line = program.bounding_box()["height"]
    program.press("End")
    program.press("Enter")
    expect(program).to_have_value("a xor b\n")
    assert program.bounding_box()["height"] > one_line

    program.fill(TWINS)
    family, sketch = page.get_by_label("Family"), page.locator(".nesy-sketch")
    expect(family).to_have_value("inputs")
    expect(status).to_contain_text(re.compile(r"\d shortcuts"))
    expect(sketch).to_contain_text("circle")
    expect(page.get_by_label("Concepts", exact=True)).to_be_disabled()
    expect(page.locator(".nesy-training .nesy-outcome")).to_contain_text("up to 128 worlds")

    family.select_option("shared")
    program.fill(TWINS.replace("or warning", "xor warning"))
    expect(status).to_contain_text("xor warning")
    page.reload()
    expect(status).to_contain_text("xor warning", timeout=SLOW)
    program.fill(TWINS)
    expect(status).not_to_contain_text("xor warning")
    expect(family).to_have_value("shared")


def test_the_rules_support_is_ticked_and_their_labels_cannot_be_clicked(page, visit):
    program, _ = visit()
    page.get_by_label("Preset").select_option("Driving")
    ticked = page.locator(".nesy-editor input:checked")
    expect(ticked).to_have_count(36)
    expect(page.get_by_label("Label of (0,0,0,0,0,0)")).to_be_disabled()
    page.get_by_label("(0,0,0,0,0,0) is seen").uncheck()
    expect(page.locator(".nesy-editor")).to_contain_text("ticks now replace the support")
    program.fill(program.input_value().replace(" and not (clear and obstacle)", ""))
    expect(ticked).to_have_count(48)


def test_a_typed_program_trains_on_digits_and_says_so(page, visit):
    program, _ = visit()
    program.fill("type shape = circle, square\nconcept s, t: shape\nlabel = s != t")
    expect(page.get_by_label("Family")).to_have_value("typed")
    training = page.locator(".nesy-training")
    expect(training).to_contain_text("0 for circle, 1 for square")
    page.get_by_role("button", name="Train").click()
    expect(training).to_contain_text("Of the eight seeds", timeout=SLOW)
    page.locator(".nesy-seeds [data-kind=shortcut]").first.click()
    expect(page.locator(".nesy-training .nesy-outcome")).to_contain_text("circle→square")
    expect(page.locator(".nesy-lit .nesy-arrow")).to_have_count(2)


@pytest.mark.parametrize("preset", ["Kandinsky", None])
def test_the_cure_trains_a_typed_program_to_the_truth(page, visit, preset):
    program, status = visit()
    if preset:
        page.get_by_label("Preset").select_option(preset)
    else:
        program.fill("type animal = cat, dog, bird; concept l, r: animal; label = l == r")
    expect(status).not_to_contain_text("a xor b")
    page.get_by_role("button", name="Label 4").click()
    training = page.locator(".nesy-training")
    expect(training).to_contain_text("Training uses 4 labelled images")
    expect(training).to_contain_text("all found the truth", timeout=SLOW)


def test_on_a_phone_the_kandinsky_preset_fits(phone):
    phone.route("**/python/worker.js", lambda _: None)
    phone.goto("playground.html")
    phone.get_by_label("Preset").select_option("Kandinsky")
    box = phone.get_by_role("img", name="Arrows for").first.bounding_box()
    assert box["x"] + box["width"] <= 390
    assert phone.evaluate("document.documentElement.scrollWidth") <= 390
