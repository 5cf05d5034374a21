"""The widgets on the static site, used as a reader uses them."""

import json
import re
from urllib.parse import quote

import pytest
import torch
from playwright.sync_api import expect

import nesy
from nesy.losses import LOSSES
from nesy.models import Factorised

SLOW = 90_000
expect.set_options(timeout=20_000)


@pytest.fixture
def visit(page, site):
    if not (site / "_static" / "python").is_dir():
        pytest.skip("the book was built without Pyodide, which needs npm")

    def go(fragment=""):
        page.goto(f"playground.html{fragment}")
        page.wait_for_selector("[data-python=ready]", timeout=SLOW)
        return page.get_by_label("Program"), page.get_by_role("status")

    return go


def test_a_new_program_gets_the_commands_answer_and_a_reload_restores_it(page, visit, cli):
    text = "(p + 2 * q + r) % 3 == 1"
    arguments = ("analyse", text, "--values", 3, "--family", "permuted", "--json")
    verdict = json.loads(cli(*arguments)[1])["verdict"]
    program, status = visit()
    program.fill(text)
    page.get_by_label("Values").fill("3")
    page.get_by_label("Family").select_option("permuted")
    expect(status).to_have_text(verdict)
    expect(page.locator(".nesy-atlas")).to_contain_text("no recording of your program")
    expect(page.locator(".nesy-offer pre")).to_have_text(f"nesy train '{text}' --values 3")
    page.reload()
    expect(status).to_have_text(verdict, timeout=SLOW)
    expect(program).to_have_value(text)


def test_text_presets_table_and_atlas_stay_in_step(page, visit):
    program, status = visit()
    expect(page.locator(".nesy-arrow")).to_have_count(4)
    page.get_by_label("Label of (0,0)").press("Enter")
    expect(program).to_have_value("not a or not b")
    expect(page.get_by_label("Preset")).to_have_value("Traffic Lights")
    expect(status).to_contain_text("no shortcuts")
    expect(page.get_by_label("Label of (0,0)")).to_be_focused()
    expect(page.locator(".nesy-atlas")).to_contain_text("just as a and b does")

    page.get_by_label("(1,1) is seen").uncheck()
    expect(status).to_contain_text("1 shortcut")
    assert "unseen=1%2C1" in page.url
    program.fill("mnist-half")
    expect(status).to_contain_text("mnist-half has 2 shortcuts")
    expect(page.locator(".nesy-editor input:checked")).to_have_count(7)
    program.fill("x and y")
    expect(page.get_by_label("Label of (1,1)")).to_have_text("1")


def test_a_broken_or_heavy_program_keeps_the_last_answer(page, visit):
    program, status = visit()
    good, alert = status.inner_text(), page.locator(".nesy-error")
    program.fill("a xor <img src=x onerror=alert(1)>")
    expect(alert).to_contain_text("<img src=x")
    assert page.locator(".nesy-editor img").count() == 0

    page.clock.install()
    program.fill("(" + ", ".join(f"c{i}" for i in range(40)) + ")")
    page.clock.fast_forward(9_000)
    expect(alert).to_contain_text("cut off")
    expect(status).to_have_text(good)
    program.fill("a or b")
    expect(status).to_contain_text("no shortcuts", timeout=SLOW)


@pytest.mark.parametrize(
    "fragment", ["#program=%E0%A4%A", "#program=a&family=x", f"#program={quote('<b>a</b>')}"]
)
def test_a_mangled_link_gives_the_default_and_a_notice(page, visit, fragment):
    program, status = visit(fragment)
    expect(page.locator(".nesy-notice")).to_contain_text("link could not be read")
    expect(program).to_have_value("a xor b")
    expect(status).to_contain_text("1 shortcut")


def test_from_a_file_the_presets_and_the_atlas_still_work(browser, site):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto((site / "playground.html").as_uri())
        expect(page.locator(".nesy-notice")).to_contain_text("Only the presets")
        page.get_by_label("Preset").select_option("Sum of two bits")
        expect(page.get_by_role("status")).to_contain_text("no shortcuts")
        expect(page.locator(".nesy-atlas")).to_contain_text("(1,1), label 2")


def test_the_first_answer_is_in_the_html(browser, address):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(f"{address}playground.html")
        assert "a xor b has 1 shortcut" in page.inner_text("article")


def test_the_atlas_plays_the_recorded_run(page):
    run = nesy.recorded("atlas", task="a - b", model="joint", loss="uniform-kl", seed=2)[0]
    page.goto("index.html")
    for name, value in {
        "Recorded β": "a - b",
        "Model": "joint",
        "Loss": "uniform-kl",
        "Seed": "2",
    }.items():
        page.get_by_label(name).select_option(label=value)
    numbers, snapshots = page.locator(".nesy-number"), run.trajectory.snapshots
    first, last = ([f"{p:.2f}" for row in snapshots[i].worlds for p in row] for i in (0, -1))
    expect(numbers).to_have_text(last)
    page.get_by_label("Training step").press("Home")
    expect(numbers).to_have_text(first)
    page.get_by_role("button", name="Play").click()
    expect(numbers).to_have_text(last)


def test_the_mixture_leaves_the_surface_for_xor_only(page):
    page.goto("theory.html")
    widget = page.locator(".nesy-tetrahedron")
    expect(widget).to_contain_text("puts 50% on worlds with the wrong label")
    widget.get_by_label("Recorded training").select_option("joint, uniform-kl")
    expect(widget.locator(".nesy-path")).to_have_count(6)
    widget.get_by_label("Remappings").select_option(label="Example 4.8: flip b only")
    expect(widget).to_contain_text("On the surface")


@pytest.mark.parametrize("loss", LOSSES)
def test_the_landscape_is_the_librarys_loss(page, loss):
    page.goto("xor.html")
    widget = page.locator(".nesy-landscape")
    widget.get_by_label("Two-bit β").select_option(label="a or b")
    widget.get_by_label("Loss", exact=True).select_option(loss)
    concepts = Factorised.from_bits(torch.tensor([[0.4, 0.55]]).logit())
    value = LOSSES[loss](concepts, nesy.Program("a or b"), torch.tensor([1])).item()
    expect(widget).to_contain_text(f"At (0.40, 0.55) the loss is {value:.3f}")


def test_a_click_descends_to_the_nearer_of_xors_minima(page):
    page.goto("xor.html")
    widget = page.locator(".nesy-landscape")
    expect(widget).to_contain_text("2 separate minima")
    box = widget.locator("image").bounding_box()
    widget.locator("image").click(position={"x": 0.7 * box["width"], "y": 0.6 * box["height"]})
    expect(widget).to_contain_text("At (1.00, 0.00)")


def test_each_goal_of_the_challenge_costs_the_other(page):
    page.goto("awareness.html")
    widget = page.locator(".nesy-challenge")
    for a, b, met in [("0.5", "0.5", "Honest"), ("0", "1", "Right")]:
        widget.get_by_label("that a is 1").fill(a)
        widget.get_by_label("that b is 1").fill(b)
        expect(widget.locator(".nesy-met")).to_have_text(re.compile(f"✓ {met}"))
    widget.get_by_role("button", name="Show me why").click()
    expect(widget.locator(".nesy-why")).to_be_visible()
