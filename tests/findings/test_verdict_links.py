"""A verdict's number stands where its link lands, on the built pages. Run `make book` first."""

import re
from functools import cache
from itertools import takewhile
from pathlib import Path

import pytest
from bs4 import BeautifulSoup, NavigableString

HTML = Path(__file__).parents[2] / "book" / "_build" / "html"
NUMBER = re.compile(r"(?<![\w.])-?\d+(?:\.\d+)?(?:e-\d+)?%?")
STOPS = {"figure", "h1", "h2", "h3", "h4", "footer"}


@cache
def page(file):
    return BeautifulSoup((HTML / file).read_text("utf-8"), "html.parser")


def numbers(text):
    return NUMBER.findall(text.replace("−", "-"))


def numbers_at(start):
    """Those that a reader sees from an element up to the next figure or heading, but for code."""
    if start.name == "section":  # a link to a heading
        start = start.find(STOPS)
    after = takewhile(lambda each: each.name not in STOPS, start.next_elements)
    texts = (each for each in after if type(each) is NavigableString)  # so no script or style
    return numbers(" ".join(text for text in texts if not text.find_parent(class_="cell_input")))


def rows(table):
    """Each row's claim, its first number, and its link to evidence or None."""
    for cell in table.select('td[data-heading="our number"]'):
        link = cell.parent.find("a", string="evidence")
        yield cell.parent.td.get_text(" "), numbers(cell.span.text)[:1], link and link["href"]


@pytest.fixture
def tables():
    return page("verdicts.html").select("table.numlib-words")


def test_two_dozen_headlines_are_in_the_open_and_each_has_evidence(tables):
    headlines = [list(rows(table)) for table in tables if not table.find_parent("details")]
    assert [len(each) for each in headlines] == [12, 12]
    assert [claim for each in headlines for claim, _, link in each if not link] == []


def test_each_number_stands_where_its_link_lands(tables):
    linked, faults = [row for table in tables for row in rows(table) if row[2]], []
    for claim, (number,), link in linked:
        file, _, name = link.partition("#")
        if not (name and file and (start := page(file).find(id=name))):
            faults.append(f"{link} does not exist, for: {claim}")
        elif number not in numbers_at(start):
            faults.append(f"{link} lacks {number}, for: {claim}")
    assert len(linked) > 100
    assert not faults, "\n".join(faults)


def test_a_number_elsewhere_or_with_other_digits_does_not_count():
    html = """1% <figure id="a">PC2 is −0.5</figure><div class="cell_input">3</div>
        <style>td { top: 4 }</style><td>+16.0% (5e-08)</td><h2>7</h2>8<figure>9</figure>"""
    assert numbers_at(BeautifulSoup(html, "html.parser").figure) == ["-0.5", "16.0%", "5e-08"]
