"""What `extrapolation` says in words."""

from numbook import plan
from numlib import stats
from numlib.pretrained import tables


def lead_of_the_step(run):
    five = tables.samples(run).query("asked == 5")
    sixes = (stats.share(table["generated"] == 6) for table in (plan.extrapolated(run), five))
    return stats.difference(*sixes)


def test_one_step_mostly_gives_six_and_half_a_step_less_often(found):
    assert found["extrapolation", "1.0", "gives 6"] > 0.5
    assert found["extrapolation", "chosen step", "exact objects"] > 0.5
    assert 0.3 < found["extrapolation", "0.5", "gives 6"] < 0.7


def test_no_step_makes_seven_reliable_by_either_count(found):
    assert found.xs("gives 7", level="metric").max() < 0.4
    for run in tables.family("up-to-5"):
        steps = tables.samples(run, "alpha")
        sevens = (steps[["generated", "objects"]] == 7).groupby(steps["asked"]).mean()
        assert sevens.max(axis=None) < 0.4


def test_six_beats_a_sloppy_five_except_in_the_seed_that_chose_the_budget():
    assert [lead_of_the_step(run).low > 0 for run in tables.family("up-to-5")] == [True] * 5
    assert lead_of_the_step("budget-16000").low < 0
