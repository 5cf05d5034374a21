import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

BOOK = Path(__file__).parents[2] / "book"
SLOW = 120_000


@pytest.fixture
def lab(tmp_path):
    """The address of the playground in a JupyterLab of its own."""
    shutil.copy(BOOK / "playground.ipynb", tmp_path)
    home, token = tmp_path / ".jupyter", secrets.token_hex(8)
    folders = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR")
    env = {**os.environ, **dict.fromkeys(folders, str(home)), "JUPYTER_TOKEN": token}
    env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
    command = [
        *(sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1"),
        "--expose-app-in-browser",
        "--LabApp.extension_manager=readonly",
        "--LabApp.news_url=",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    with subprocess.Popen(command, cwd=tmp_path, env=env) as server:
        try:
            while not list(home.glob("jpserver-*-open.html")):
                assert server.poll() is None
                time.sleep(0.2)
            url = json.loads(next(home.glob("jpserver-*.json")).read_text())["url"]
            yield f"{url}lab/tree/playground.ipynb?token={token}"
        finally:
            server.terminate()


def test_editing_the_program_and_pressing_train_moves_the_plot(browser, lab):
    with browser.new_context(viewport={"width": 1280, "height": 2000}) as context:
        page = context.new_page()
        page.goto(lab, timeout=SLOW)
        page.get_by_text("| Idle").wait_for(timeout=SLOW)
        page.evaluate("void window.jupyterapp.commands.execute('notebook:run-all-cells')")
        editor = page.locator(".nesy-editor")
        editor.get_by_label("Program").fill("", timeout=SLOW)
        editor.get_by_label("Program").press_sequentially("left -> right")
        expect(editor.get_by_role("status")).to_contain_text("left -> right has no", timeout=SLOW)
        expect(page.locator(".nesy-atlas")).to_contain_text("(1,0), label 0", timeout=SLOW)

        editor.get_by_label("Epochs").fill("2")
        editor.get_by_role("button", name="Train").click()
        caption, numbers = editor.locator(".nesy-caption"), editor.locator(".nesy-number")
        expect(caption).to_contain_text("Step", timeout=SLOW)
        early = numbers.all_inner_texts()
        expect(editor).to_contain_text("It learned the true concepts", timeout=SLOW)
        expect(editor).to_contain_text("(1,0), label 0")
        assert numbers.all_inner_texts() != early

        editor.get_by_label("Epochs").fill("50")
        editor.get_by_role("button", name="Train").click()
        editor.get_by_role("button", name="Stop").click()
        expect(editor).to_contain_text("Stopped.", timeout=SLOW)
