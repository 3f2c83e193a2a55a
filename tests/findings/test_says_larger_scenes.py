"""What `larger-scenes` says in words."""

import pytest

from numbook.verdicts import drawings, sources, weights
from numlib.pretrained import tables

SEEDS = [sources.Source(run) for run in tables.family("strips-64")]


def test_errors_grow_more_as_slips_do_than_by_webers_law():
    for run in [*SEEDS, sources.Source("strips-128")]:
        slope = drawings.variability(run)["slope"]
        assert slope.low > 0.25 and slope.high < 0.75


def test_the_line_is_learned_and_straight(found):
    line = found.loc["line"]
    assert line["strips-64, trained", "R² with n"] > 0.99
    assert line["strips-64, untrained", "R² with n"] < 0.2
    assert all(weights.compression(run)["gain"] < 0 for run in SEEDS)


def test_blends_mean_the_numbers_between(found):
    assert found["strips-64", "blend for 24", "objects"] == pytest.approx(24, abs=1.5)
    assert all(drawings.between_anchors(run)["ratio"] < 0.1 for run in SEEDS)
