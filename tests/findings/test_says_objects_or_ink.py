from numbook.interventions import effects
from numlib.pretrained import tables


def test_one_network_meters_ink_and_the_other_counts_objects(found):
    for name, cue, other in ("uniform", "ink", "dots"), ("non-uniform", "dots", "ink"):
        assert found[name, "intervention", f"effect of {cue}"] < -0.6
        assert abs(found[name, "intervention", f"effect of {other}"]) < 0.3
        for run in tables.having("interventions", name):
            own = effects(tables.interventions(run))
            assert own[cue].high < own[other].low
