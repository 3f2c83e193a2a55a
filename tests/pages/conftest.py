"""Chromium, and the built book in it. Run `make book` first, then `make pages`."""

import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

HTML = Path(__file__).parents[2] / "book" / "_build" / "html"


@pytest.fixture(scope="session")
def browser():
    assert (HTML / "index.html").exists(), "Build the book first: make book"
    names = [os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    program = next(filter(None, map(shutil.which, names)), None)
    assert program, "Put Chromium on the PATH, or name it in the CHROMIUM variable."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic"])


@pytest.fixture
def visit(browser):
    """Opens a page on a phone's screen. An outside request or a script error fails the test."""
    context, faults = (
        browser.new_context(viewport={"width": 375, "height": 700}, has_touch=True),
        [],
    )

    def refuse(route):
        faults.append(route.request.url)
        route.abort()

    def open_page(name, theme="light"):
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.emulate_media(color_scheme=theme)
        page.goto((HTML / f"{name}.html").as_uri())
        return page

    context.route(lambda url: not url.startswith(("file:", "data:", "blob:")), refuse)
    yield open_page
    context.close()
    assert not faults
