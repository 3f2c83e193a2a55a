"""`pca` with models whose requests are set, and not learned."""

import pytest
from in_process import run as run

pytestmark = pytest.mark.slow


def test_a_tally_has_its_requests_on_one_straight_line(run):
    prose, _, values = run("pca", model="counting", samples=1, compare=False)
    assert "counting, this run" in prose[0] and "five runs" not in prose[0]
    assert values["variance", "PC1", "share"] == pytest.approx(1)


def test_requests_of_one_coordinate_are_refused(run):
    with pytest.raises(ValueError, match="counting-64 lacks four start vectors that vary in two"):
        run("pca", model="counting-64")
