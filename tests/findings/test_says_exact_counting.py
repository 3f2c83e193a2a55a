"""The findings of `exact-counting`. The verdicts' tests cover the tally's powers."""

import numpy as np

from numbook import lessons, plan
from numbook.remake import tallies
from numlib.pretrained import tables


def mean(found, experiment, name, span):
    runs = tables.having("samples", name)
    return np.mean([found[experiment, f"{run}, {span}", "exact objects"] for run in runs])


def test_for_new_numbers_the_large_step_is_owing(found):
    heights = [mean(found, "ladder", runs[0].name, "11 to 20") for runs in plan.LADDER.values()]
    assert list(plan.LADDER)[1 + np.diff(heights).argmax()] == "owing"


def test_crowds_help_past_twenty_and_misses_still_grow(found):
    spans = [f"{n - 9} to {n}" for n in (10, 20, 30, 40)]
    far = [mean(found, "far beyond", "counting-far", span) for span in spans]
    assert far == sorted(far, reverse=True) and far[2] > 0.7
    assert far[2] > mean(found, "far beyond", "counting-64", spans[2]) + 0.1


def test_varied_lessons_do_most_and_subtracting_helps():
    sums = tallies.table().groupby(["tally", "size", "shape"])["value"].mean()
    new = [name for name in lessons.SHAPES if name not in (*lessons.TAUGHT, "ring", "joined dots")]
    miss = (sums - 1).abs().unstack()[new]
    assert miss.loc["subtracts", "medium"].max() < 0.1
    assert miss.loc["subtracts"].max(axis=None) < miss.loc["adds"].max(axis=None) < 1
    assert miss.loc["counting-64"].min(axis=None) > 2
    assert sums["subtracts", "larger"][["clover", "cross", "star"]].min() > 1.15


def test_the_subtracting_tally_roughly_counts_pieces_less_holes():
    sums = tallies.table().query("tally == 'subtracts'").groupby(["shape", "size"])["value"].mean()
    assert abs(sums["ring", "medium"]) < 0.25 < sums["ring", "larger"]
    assert sums["joined dots"].between(0.75, 1.25).all()


def test_the_same_remedies_work_for_the_papers_model(found):
    assert found["shipped", "counting, 1 to 8", "exact objects"] > 0.95
    assert found["shipped", "counting-up-to-5, 6 to 10", "exact objects"] > 0.7
