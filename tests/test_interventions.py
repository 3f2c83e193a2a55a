"""Interventions on a drawing."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import numlib
from numbook import interventions


@pytest.mark.parametrize(("dots", "ink"), list(product(interventions.AMOUNTS, repeat=2)))
def test_tops_vary_dots_and_ink_apart(dots, ink):
    tops = interventions.draw_tops(dots, ink, samples=20, seed=1)
    measured = numlib.measure(np.pad(tops, ((0, 0), (0, 16), (0, 0))))
    assert (measured["count"] == dots).all()
    assert measured["area"].mean() == pytest.approx(33.4 * ink, rel=0.04)


def test_effects_recover_a_known_mix_of_cues():
    table = pd.DataFrame(list(product([2, 3, 4], repeat=2)), columns=["dots", "ink"])
    effect = interventions.effects(table.eval("added = 6 - 0.75 * dots - 0.25 * ink"))
    assert [effect[cause].value for cause in ("dots", "ink")] == pytest.approx([-0.75, -0.25])
