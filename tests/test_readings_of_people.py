"""What the primer and `children` say in words, against the shipped tables."""

import pandas as pd
import pytest

from numbook import adults, children
from numlib.pretrained import tables


def test_the_primer_reads_the_people_rightly():
    right = adults.summary("curve").set_index(["few", "many"])
    assert max(right["high"][20, 21], right["high"][40, 50]) < right["low"][20, 30]
    ratios = adults.summary("estimates").eval("mean / shown")
    assert (ratios < 1).all() and ratios.iloc[-3:].max() < ratios.iloc[:3].min()
    weight = adults.summary("pooled")
    assert weight["low"]["size"] < 0 < weight["high"]["size"]
    assert weight["value"]["spacing"] / weight["value"]["number"] == pytest.approx(0.1, abs=0.03)

    named = adults.summary("exact").reset_index().set_index(["shown", "group"])
    assert named["exact"][4, "adults"] == pytest.approx(0.9, abs=0.03)
    assert named["subjects"][4].round(-1).between(190, 200).sum() == 3
    for n in (4, 5):
        assert named["exact"][n][["year 1", "year 2", "year 3", "adults"]].is_monotonic_increasing
    assert children.summary().set_index(["level", "asked"])["exact"][1, 2] > 0.5
    assert named["exact"][7, "adults"] == pytest.approx(0.25, abs=0.03)


def test_nearly_all_of_the_networks_errors_are_off_by_one():
    errors = pd.concat(map(tables.samples, tables.family("uniform"))).eval("abs(objects - asked)")
    assert (errors[errors > 0] == 1).mean() > 0.9
