"""Chapters in a real JupyterLab, as a student opens a lecturer's copy."""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect

from numlib.lab.chapters import copy_book

SOON = {"timeout": 60_000}
WITH_CONTROLS = [
    path.stem
    for path in sorted((Path(__file__).parents[2] / "book").glob("*.ipynb"))
    if re.search(r"\b(interact|flipbook|dial)\(", path.read_text("utf-8"))
]


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    copy_book(folder := tmp_path_factory.mktemp("book"))
    return folder


@pytest.fixture(scope="module")
def lab(book, tmp_path_factory, browser):
    """Opens a file of the book, alone, and returns its panel."""
    home = tmp_path_factory.mktemp("jupyter")
    folders = {f"JUPYTER_{kind}_DIR": str(home / kind) for kind in ("RUNTIME", "CONFIG")}
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1"]
    command += ["--expose-app-in-browser"]
    command += ["--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    server = subprocess.Popen(command, cwd=book, env=os.environ | folders)

    def visit(file, height=16_000):  # so tall that no cell is deferred
        page.set_viewport_size({"width": 1200, "height": height})
        factory = "Notebook" if file.endswith("ipynb") else "Markdown Preview"
        do(page, "docmanager:open", path=file, factory=factory)
        if factory == "Notebook":
            page.evaluate("jupyterapp.shell.currentWidget.sessionContext.ready")
        return page.locator("#" + page.evaluate("jupyterapp.shell.currentWidget.id"))

    try:
        while not list(home.glob("RUNTIME/jpserver-*-open.html")):
            assert server.poll() is None
            time.sleep(0.2)
        info = json.loads(next(home.glob("RUNTIME/jpserver-*.json")).read_bytes())
        page = browser.new_page()
        page.set_default_timeout(180_000)
        page.goto(f"{info['url']}lab?token={info['token']}")
        page.locator(".jp-Launcher").wait_for()
        yield visit
        page.close()
    finally:
        server.terminate()
        server.wait()


def do(page, command, **options):
    page.evaluate(
        "given => jupyterapp.commands.execute(...given).then(() => 0)", [command, options]
    )


def run_all(panel):
    do(panel.page, "notebook:run-all-cells")


def write(path, cells):
    kernel = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)


@pytest.mark.parametrize(
    ("link", "target"),
    [("bibliography.md#wynn1990", "Wynn, K. (1990)"), ("glossary.md#webers-law", "Weber's law.")],
)
def test_a_link_shows_its_target(link, target, lab, book):
    (book / f"{target[:4]}.md").write_text(f"[follow me]({link})", "utf-8")
    panel = lab(f"{target[:4]}.md", height=600)
    panel.locator("a[data-commandlinker-command], a[href*=files]", has_text="follow me").click()
    shown = panel.page.locator(".jp-MarkdownViewer:visible")
    expect(shown.locator("b", has_text=target)).to_be_in_viewport(**SOON)
    expect(shown.locator("h1")).not_to_be_in_viewport()


@pytest.mark.parametrize("name", ["primer", *WITH_CONTROLS])
def test_a_chapter_has_its_captions_and_controls(name, lab, book):
    cells = nbformat.read(book / f"{name}.ipynb", 4).cells
    (own,) = (cell for cell in cells if "parameters" in cell.metadata.get("tags", []))
    own.source = re.sub(r"(?m)^(samples|runs) = \d+", r"\1 = 2", own.source)
    write(book / f"{name}.ipynb", cells)
    run_all(panel := lab(f"{name}.ipynb"))
    for cell, shown in zip(cells, panel.locator(".jp-Cell").all(), strict=True):
        output = shown.locator(".jp-Cell-outputArea")
        if figure := cell.metadata.get("mystnb", {}).get("figure"):
            expect(output).to_contain_text(re.findall(r"\w[\w ]{12,}", figure.caption)[0])
        if "interact(" in cell.source:
            expect(output.locator(".widget-slider, select").first).to_be_visible(**SOON)
            expect(output.locator(".widget-output .jp-OutputArea-output").first).to_be_visible(
                **SOON
            )
    for control in panel.locator(".numlib-control").all():  # those that need no kernel
        before = control.locator("output").inner_text()
        control.locator("input").press("ArrowLeft")  # which JupyterLab would take to fold a section
        expect(control.locator("output")).not_to_have_text(before)
    if any("slider" in cell.source for cell in cells if cell.cell_type == "markdown"):
        expect(panel.locator(".numlib-control, .widget-slider").first).to_be_visible()
    expect(panel.locator('[data-mime-type$="stderr"]')).to_have_count(0)
    panel.page.evaluate("jupyterapp.shell.currentWidget.context.save()")
    panel.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
    panel.page.evaluate("jupyterapp.shell.currentWidget.dispose()")


def test_a_solution_waits_until_it_is_opened(lab):
    run_all(panel := lab("primer.ipynb"))
    solution = panel.locator(".jp-CodeCell", has_text="# Solution").first
    expect(solution).to_contain_text("click its grey line")
    expect(panel.locator(".jp-OutputArea", has_text="Not answered yet").first).to_be_visible()
    solution.get_by_text("# Solution").click()
    expect(solution.locator(".cm-content")).to_be_visible()
    do(panel.page, "notebook:run-cell")
    expect(solution.locator(".jp-OutputArea")).to_contain_text("✓ Right.")
    expect(solution.locator(".cm-content")).to_be_visible()


def test_a_renamed_notebook_catches_a_slip_and_captions_only_what_it_drew(lab, book):
    figure = {"mystnb": {"figure": {"caption": "A caption.", "name": "mine"}}}
    cells = [
        nbformat.v4.new_code_cell("compare = True", metadata={"tags": ["parameters"]}),
        nbformat.v4.new_code_cell("from numbook.notebook import begin\nreport = begin('old')"),
        nbformat.v4.new_code_cell("if compare: display(1)", metadata=figure),
    ]
    write(book / "old.ipynb", cells)
    panel = lab("old.ipynb")
    panel.page.evaluate("jupyterapp.shell.currentWidget.context.rename('new.ipynb')")
    for typed, said, captions in [
        ("compare = 'no'", "ValueError: Parameter compare", 0),
        ("compare = True", "A caption.", 1),
        ("compare = False", "compare = False", 0),
        ("compares = True", "Did you mean 'compare'?", 0),
    ]:
        panel.locator(".cm-content").first.fill(typed)
        run_all(panel)
        expect(panel).to_contain_text(said)
        expect(panel.get_by_text("A caption.")).to_have_count(captions)


def test_a_link_shows_a_section_of_another_chapter(lab):
    lab("teaching.md", height=600).locator("a[href*=Test-yourself]").click()
    panel = lab("comparison.ipynb", height=600)
    expect(panel.locator("h2", has_text="Test yourself")).to_be_in_viewport(**SOON)


def test_the_gallery_opens_a_figures_chapter(lab):
    panel = lab("gallery.md")
    panel.locator("a[href*=files]", has_text="Figure 5").click()
    expect(panel.page.locator(".lm-TabBar-tab.jp-mod-current")).to_contain_text("pca.ipynb", **SOON)
