"""What `interpolation` says in words."""

import numpy as np
import pytest

from numbook import published
from numbook.figures.counts import exact_by_number, frequencies
from numlib.pretrained import tables
from numlib.tasks.experiments import exact


@pytest.mark.parametrize("metric", ["exact", "exact objects"])
def test_unseen_numbers_come_out_nearly_as_well_as_trained_ones(found, metric):
    unseen, trained = (found["interpolation", each, metric] for each in ("unseen", "trained"))
    assert unseen > max(0.6, trained - 0.15)


def test_the_seeds_match_the_authors_and_none_always_draws_two():
    seeds = [tables.samples(run, "interpolated") for run in tables.family("odd")]
    theirs = published.counts("odd").query("asked % 2 == 0")
    assert exact(theirs).low < np.mean([exact(seed).value for seed in seeds]) < exact(theirs).high
    assert all(exact_by_number(table)[2].value < 1 for table in [*seeds, theirs])
    assert sorted(frequencies(seed, 10).loc[6].idxmax() for seed in seeds) == [6, 6, 6, 6, 7]


def test_two_and_four_beat_every_control_and_six_only_its_neighbours(rows):
    controls = rows.loc["controls"].droplevel("metric")
    for n in (2, 4, 6):
        least = controls["low"][f"interpolated, for {n}"]
        assert least > controls["high"][f"trained, below, for {n}"]
        assert least > controls["high"][f"trained, above, for {n}"]
        assert (least > controls["high"][f"random direction, for {n}"]) == (n != 6)
