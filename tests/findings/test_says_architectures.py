"""The findings of `architectures`."""

import numpy as np
import pytest

from numbook.interventions import effects
from numlib.pretrained import tables

MEMORIES = ["attention", "recurrent", "sum"]


def mean(found, name, metric="exact objects"):
    return np.mean([found["shipped", run, metric] for run in tables.having("samples", name)])


def test_it_takes_a_memory_and_any_will_do(found):
    scores = [mean(found, f"varied-{name}") for name in MEMORIES]
    assert np.ptp(scores) < 0.04 and min(scores) > 0.85 and scores[0] <= scores[2]
    assert 0.25 < mean(found, "varied-none") < 0.45  # the exercise's luck is 0.25


@pytest.mark.parametrize("name", ["varied-vae", "varied-gan", "varied-diffusion"])
def test_whole_images_come_between_by_both_counters(found, name):
    assert mean(found, name) == pytest.approx(2 / 3, abs=0.06)
    assert mean(found, name, "exact") == pytest.approx(mean(found, name), abs=0.08)


@pytest.mark.parametrize("name", ["vae", "gan"])
def test_the_counters_disagree_on_ill_formed_dots(found, name):
    assert mean(found, name) > 0.65 and mean(found, name, "exact") < 0.25
    assert tables.samples(name).eval("generated > objects").mean() > 0.5
    likeness = found["drawn here"].xs("likeness", level="metric")
    assert likeness[name] < likeness["memory-attention"] - 0.1


@pytest.mark.parametrize("name", MEMORIES)
def test_the_lessons_decide_between_objects_and_ink(name):
    for lessons, own, other in ("varied", "dots", "ink"), ("memory", "ink", "dots"):
        for run in tables.having("interventions", f"{lessons}-{name}"):
            found = effects(tables.interventions(run))
            assert found[own].value < min(1.5 * found[other].value, -0.5)
