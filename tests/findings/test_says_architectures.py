"""The findings of `architectures`."""

import numpy as np
import pytest

from numbook.interventions import effects
from numlib.pretrained import tables

MEMORIES = ["memory-attention", "memory-recurrent", "memory-sum"]


def mean(found, name, metric="exact objects"):
    return np.mean([found["shipped", run, metric] for run in tables.having("samples", name)])


def test_it_takes_a_memory_and_any_will_do(found):
    scores = [mean(found, name) for name in MEMORIES]
    assert np.ptp(scores) < 0.03 and min(scores) > mean(found, "diffusion") + 0.03
    assert 0.25 < mean(found, "memory-none") < 0.4  # the exercise's luck is 0.25


@pytest.mark.parametrize("name", ["vae", "gan"])
def test_the_counters_disagree_on_ill_formed_dots(found, name):
    assert mean(found, name) > 0.65 and mean(found, name, "exact") < 0.25
    assert tables.samples(name).eval("generated > objects").mean() > 0.5
    likeness = found["drawn here"].xs("likeness", level="metric")
    assert likeness[name] < likeness["memory-attention"] - 0.1


@pytest.mark.parametrize("name", [*MEMORIES, "memory-none"])
def test_the_memories_mostly_meter_ink(name):
    for run in tables.having("interventions", name):
        dots, ink = (each.value for each in effects(tables.interventions(run)).values())
        assert ink < 1.5 * dots < 0 if name in MEMORIES else max(abs(dots), abs(ink)) < 0.15
