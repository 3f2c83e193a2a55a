"""On the built pages, each solution passes the check that its exercise gives the student."""

from pathlib import Path

import pytest

BOOK = Path(__file__).parents[2] / "book"


@pytest.mark.parametrize("chapter", sorted(BOOK.glob("*.ipynb")), ids=lambda path: path.stem)
def test_every_solution_is_right(chapter):
    page = (BOOK / "_build" / "html" / f"{chapter.stem}.html").read_text("utf-8")
    assert page.count("✓ Right.") == chapter.read_text("utf-8").count('"# Solution')
    assert "✗ Not yet" not in page and "Not answered yet" not in page
