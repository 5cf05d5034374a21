"""How soon the built site draws a figure, has a live editor, and answers an edit.

Run `make book` first. Pages come from a local server, with an empty cache.
"""

import shutil
import statistics
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from playwright.sync_api import Page, sync_playwright

SITE = Path(__file__).parents[1] / "_build" / "html"
EDITS = ["a and b", "a or b or c", "a xor b xor c", "a + b", "a -> b", "a + b + c + d > 1"] * 3

# Timed inside the page, from the keystroke to the new verdict.
EDIT = """(text) => new Promise((resolve) => {
    const box = document.querySelector(".nesy-editor input"), start = performance.now();
    const done = () => resolve(performance.now() - start);
    document.addEventListener("nesy-program", done, { once: true });
    box.value = text;
    box.dispatchEvent(new Event("input"));
})"""


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        pass


def seconds_until(page: Page, url: str, selector: str) -> float:
    page.goto(url, wait_until="commit")
    shown = "(selector) => document.querySelector(selector) && performance.now()"
    return float(page.wait_for_function(shown, arg=selector, timeout=120_000).json_value()) / 1000


def main() -> None:
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=str(SITE)))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    goals = [
        ("First figure, opening page", "index", ".nesy-bar", 2),
        ("First figure, a chapter", "xor", ".nesy-figure[data-drawn]", 2),
        ("Live editor", "playground", "[data-python=ready]", 10),
    ]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, path, selector, aim in goals:
            page = browser.new_page()
            url = f"http://127.0.0.1:{server.server_port}/{path}.html"
            print(f"{name:30}{seconds_until(page, url, selector):6.2f} s   aim {aim} s")
        edits = [page.evaluate(EDIT, text) for text in EDITS]
    median = statistics.median(edits)
    print(f"{'An edit, median':30}{median:6.0f} ms  aim 100 ms, slowest {max(edits):.0f} ms")


if __name__ == "__main__":
    main()
