"""What `pca` says in words."""

import pytest

from numbook.verdicts import drawings, sources, weights
from numlib.pretrained import tables
from numlib.tasks.experiments import exact

SEEDS = [sources.Source(run) for run in tables.family("uniform")]


def test_training_orders_the_numbers_with_one_swap_in_one_seed(found):
    assert found["order", "trained", "rho"] == pytest.approx(1)
    assert found["order", "untrained", "p"] > 0.05
    one_swap = 1 - 6 * 2 / (8**3 - 8)
    rhos = sorted(weights.order(seed)["rho"] for seed in SEEDS)
    assert rhos == pytest.approx([one_swap, 1, 1, 1, 1])


def test_the_second_component_is_an_arch_and_no_wave():
    for fit in map(weights.wave, SEEDS):
        assert fit["p"] > 0.5 and fit["arch"] > fit["wave"]


def test_two_components_do_nearly_as_well_as_the_whole_vector(found):
    one, two = (found["reduced", name, "exact"] for name in ("one component", "two components"))
    assert 0.4 < one < two - 0.1
    for seed in SEEDS:
        assert exact(seed.samples("two-components")).value > exact(seed.samples()).value - 0.05


def test_ours_swap_six_and_seven_less_than_the_authors():
    theirs, *ours = (
        drawings.swapped(run, 6, experiment="two-components")["share"]
        for run in [sources.Authors("uniform"), *SEEDS]
    )
    assert max(each.high for each in ours) < min(0.2, theirs.low)
