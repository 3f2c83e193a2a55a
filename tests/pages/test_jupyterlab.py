"""A chapter in a real JupyterLab."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

from numlib.lab.chapters import copy_book

SETTINGS = Path(__file__).parents[2] / ".jupyterlab"


@pytest.fixture
def lab(tmp_path, browser):
    copy_book(tmp_path / "book")
    folders = {f"JUPYTER_{kind}_DIR": str(tmp_path / kind) for kind in ("RUNTIME", "CONFIG")}
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1"]
    command += ["--expose-app-in-browser", f"--LabApp.app_settings_dir={SETTINGS}"]
    command += ["--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    server = subprocess.Popen(command, cwd=tmp_path / "book", env=os.environ | folders)
    try:
        while not list(tmp_path.glob("RUNTIME/jpserver-*-open.html")):
            assert server.poll() is None
            time.sleep(0.2)
        info = json.loads(next(tmp_path.glob("RUNTIME/jpserver-*.json")).read_bytes())
        page = browser.new_page(
            viewport={"width": 1200, "height": 12_000}
        )  # so no cell is deferred
        page.set_default_timeout(180_000)
        page.goto(f"{info['url']}lab/tree/primer.ipynb?token={info['token']}")
        page.get_by_text("Python 3 (ipykernel) | Idle").wait_for()
        yield page
        page.close()
    finally:
        server.terminate()
        server.wait()


def run_all(page):
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells').then(() => null)")


def test_a_chapter_reads_well_and_catches_a_slip(lab):
    run_all(lab)
    expect(lab.get_by_text("Four pairs of arrays. The upper has")).to_be_visible()
    expect(lab.get_by_text("that is distance").locator("visible=true")).to_have_count(1)
    answer = lab.locator(".jp-OutputArea").get_by_text("Neither. The ratio is the same")
    expect(answer).to_be_hidden()
    lab.locator(".jp-OutputArea").get_by_text("Solution").first.click()
    expect(answer).to_be_visible()
    expect(lab.locator('[data-mime-type$="stderr"]')).to_have_count(0)

    lab.locator(".jp-CodeCell .cm-content").first.fill("sead = 7\nweber = 0.18\noutput_dir = None")
    run_all(lab)
    expect(lab.get_by_text("Did you mean 'seed'?").last).to_be_visible()
    expect(lab.locator(".jp-OutputArea").get_by_text("ValueError").first).to_be_visible()

    lab.get_by_role("link", name="numerosity").first.click()
    expect(lab.locator(".jp-MarkdownViewer h2", has_text="Numerosity")).to_be_visible(
        timeout=60_000
    )
