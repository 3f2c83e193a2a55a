"""Drive the built book in Chromium. Run `make book` first, then `make pages`."""

import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

BOOK = Path(__file__).parents[2] / "book"
HTML = BOOK / "_build" / "html"
SOURCES = [*BOOK.glob("*.ipynb"), *BOOK.glob("*.md"), *BOOK.glob("manual/*.md")]
PAGES = sorted(path.relative_to(BOOK).with_suffix("").as_posix() for path in SOURCES)
FIGURES = {
    "data": ["boccato-fig-2", "boccato-fig-a3"],
    "transformer": ["boccato-fig-1", "boccato-table-a1"],
    "training": ["boccato-fig-a2"],
    "generation": ["boccato-fig-3", "boccato-fig-a1", "boccato-fig-a4", "boccato-fig-a5"],
    "interpolation": ["boccato-fig-4", "boccato-fig-a6"],
    "extrapolation": ["boccato-fig-a7"],
    "pca": ["boccato-fig-5", "boccato-fig-6", "boccato-fig-a8"],
    "quantifiers": [f"pezzelle-fig-{n}" for n in "1234"] + [f"pezzelle-table-{n}" for n in "123"],
}


@pytest.fixture(scope="module")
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
    context, faults = browser.new_context(viewport={"width": 375, "height": 700}), []

    def refuse(route):
        faults.append(route.request.url)
        route.abort()

    def open_page(name, theme="light"):
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.emulate_media(color_scheme=theme)
        page.goto((HTML / f"{name}.html").as_uri())
        return page

    context.route(lambda url: not url.startswith(("file:", "data:")), refuse)
    yield open_page
    context.close()
    assert not faults


@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_whole_offline_and_fits_a_phone(name, visit):
    page = visit(name)
    for formula in page.locator("article .math").all():
        expect(formula.locator("mjx-container")).to_be_attached(timeout=30_000)
    expect(page.locator("mjx-merror, .output.stderr, .output.traceback")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    pictures = page.locator("article img")
    assert pictures.evaluate_all("all => all.every(img => img.naturalWidth > 0)")
    assert pictures.evaluate_all("all => all.every(img => img.alt.includes(' '))")
    for figure in FIGURES.get(name, []):
        expect(page.locator(f"#{figure}").locator("img, table").first).to_be_visible()


def test_the_equations_are_typeset(visit):
    expect(visit("transformer").locator("mjx-container[display]")).to_have_count(5)


@pytest.mark.parametrize(
    "name", ["index", "generation", "interpolation", "extrapolation", "exact-counting"]
)
def test_a_slider_changes_the_samples(name, visit):
    control, seen = visit(name).locator(".numlib-control"), []
    for key in ("Home", "ArrowRight", "End"):
        control.locator("input").press(key)
        seen.append(
            (control.locator("img").get_attribute("src"), control.locator("output").inner_text())
        )
    assert all(len(set(column)) == 3 for column in zip(*seen, strict=True))


def test_an_image_is_drawn_pixel_by_pixel(visit):
    control = visit("transformer").locator(".numlib-control")
    control.locator("input").fill("40")
    expect(control.locator("p")).to_contain_text("Row 2, column 9")
    expect(control.locator(".cursor")).to_have_attribute("transform", "translate(8 1)")
    heights = control.locator(".bar").evaluate_all(
        "all => all.map(bar => bar.height.baseVal.value)"
    )
    assert sum(heights) == pytest.approx(25, abs=0.3)
    control.get_by_role("button", name="Play").click()
    expect(control.locator("output")).not_to_have_text("41")


def test_the_dark_theme_leaves_figures_undimmed(visit):
    page = visit("generation", "dark")
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    expect(page.locator("#boccato-fig-3 img")).to_have_css("filter", "none")
