"""Drive the built book in Chromium."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

BOOK = Path(__file__).parents[2] / "book"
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


def calling(pattern):
    """The chapters whose code has such a call."""
    chapters = sorted(BOOK.glob("*.ipynb"))
    return [path.stem for path in chapters if re.search(pattern, path.read_text("utf-8"))]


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


@pytest.mark.parametrize("name", calling(r"flipbook\("))
def test_a_slider_changes_the_samples(name, visit):
    control, seen = visit(name).locator(".numlib-control:has(img)").first, []
    for key in ("Home", "ArrowRight", "End"):
        control.locator("input").press(key)
        seen.append(
            (control.locator("img").get_attribute("src"), control.locator("output").inner_text())
        )
    assert all(len(set(column)) == 3 for column in zip(*seen, strict=True))


def test_a_higher_capacity_lifts_the_curve_of_exact_answers(visit):
    control, depths = visit("like-people").locator(".numlib-control"), []
    for key in ("Home", "End"):
        control.locator("input").press(key)
        depths.append(control.locator("polyline").evaluate("line => line.points[4].y"))
    assert depths[0] > depths[1] + 10
    control.locator("input").fill("10")
    expect(control.locator("output")).to_have_text("4.0")
    expect(control.locator("p")).to_have_text("This suits adults.")


def test_an_image_is_drawn_pixel_by_pixel(visit):
    control = visit("transformer").locator(".numlib-control")
    control.locator("input").fill("40")
    expect(control.locator("p")).to_contain_text("Row 2, column 9")
    expect(control.locator(".cursor")).to_have_attribute("transform", "translate(8 1)")
    heights = control.locator(".bar").evaluate_all(
        "all => all.map(bar => bar.height.baseVal.value)"
    )
    assert sum(10 ** (height / 5 - 5) for height in heights) == pytest.approx(1, abs=0.001)
    control.get_by_role("button", name="Play").click()
    expect(control.locator("output")).not_to_have_text("41")


def test_the_dark_theme_leaves_figures_undimmed(visit):
    page = visit("generation", "dark")
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    expect(page.locator("#boccato-fig-3 img")).to_have_css("filter", "none")


@pytest.mark.parametrize(
    "name", ["transformer", "like-people", *calling(r"(flipbook|live\.(line|paint|steering))\(")]
)
def test_no_slider_moves_under_the_hand(name, visit):
    page = visit(name)
    expect(page.locator(".numlib-live script")).to_have_count(0, timeout=30_000)
    sliders = page.locator("article input[type=range]").all()
    assert sliders
    for slider in sliders:
        boxes = set()
        for key in ["Home", *["ArrowRight"] * 7, "End"]:
            slider.press(key)
            boxes.add((slider.bounding_box()["x"], slider.bounding_box()["width"]))
        assert len(boxes) == 1


def test_the_gallery_shows_every_figure_and_leads_to_it(visit):
    page = visit("gallery")
    targets = page.locator("article li a").evaluate_all("all => all.map(a => a.hash.slice(1))")
    assert set(targets) == {
        *(name for names in FIGURES.values() for name in names),
        "boccato-fig-4-right",
    }
    expect(page.locator("article li a img")).to_have_count(sum("fig" in name for name in targets))
    page.get_by_role("link", name="Figure A2").click()
    expect(page.locator("#boccato-fig-a2")).to_be_in_viewport()


def test_a_tap_opens_a_figure_large(visit):
    page = visit("data", "dark")
    figure, large = page.locator("#boccato-fig-2"), page.locator("dialog.numlib-large")
    hint = "caption => getComputedStyle(caption, '::before').content"
    assert "enlarge" in figure.locator("figcaption").evaluate(hint)
    for close in (page.get_by_role("button", name="Close", exact=True).tap, page.go_back):
        figure.locator("img").tap()
        assert large.locator("img").bounding_box()["width"] >= 900
        expect(large.locator("img")).to_have_css("filter", "none")
        expect(large.get_by_text("Swipe sideways")).to_be_visible()
        close()
        expect(large).to_have_count(0)
        page.wait_for_function("history.state === null")
        expect(figure).to_be_in_viewport()


def test_a_wide_table_keeps_its_row_labels(visit):
    table = visit("quantifiers").locator("#pezzelle-table-2 table")
    labels, cell = table.locator("tbody tr").first.locator("th"), table.locator("tbody td").last
    cell.scroll_into_view_if_needed()
    assert cell.bounding_box()["x"] + cell.bounding_box()["width"] <= 375
    word, whose = (label.bounding_box() for label in labels.all())
    assert 0 <= word["x"] <= whose["x"] - word["width"] + 2
    above = table.locator("thead tr").last.locator("th").nth(1).bounding_box()
    assert above["x"] == pytest.approx(whose["x"], abs=1)


def test_the_papers_widest_table_fits_a_laptop(visit):
    page = visit("quantifiers")
    page.set_viewport_size({"width": 1280, "height": 800})
    table = page.locator("#pezzelle-table-2 table")
    assert table.evaluate("table => table.offsetWidth <= table.parentElement.clientWidth")
