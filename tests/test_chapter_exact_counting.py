"""The code that `exact-counting` shows is the code that made the shipped runs."""

from dataclasses import replace
from functools import partial

import pytest
from in_process import cells, save_blank
from in_process import run as run

import numlib
from numbook.plan import LADDER


def test_its_ladder_is_the_one_that_ships():
    names = {"partial": partial, "replace": replace, "numlib": numlib, "seed": 0}
    source = next(cell.source for cell in cells("exact-counting") if cell.id.endswith("rungs"))
    exec(source.partition("\nif ")[0], names)
    shown = {name: (model.arguments(), recipe) for name, (model, recipe) in names["ladder"].items()}
    assert shown == {
        name: (runs[0].untrained().arguments(), runs[0].recipe) for name, runs in LADDER.items()
    }


@pytest.mark.slow
def test_a_short_range_model_is_named_as_its_owners_or_refused(run, tmp_path):
    blank = save_blank(tmp_path, "exact-counting", numlib.TallyTransformer)
    values = run("exact-counting", model=blank, short_range=blank, samples=1, compare=False)[2]
    assert values["beyond", "your short-range model, unseen", "exact objects"] == 0
    with pytest.raises(ValueError, match="short_range must be a TallyTransformer"):
        run("exact-counting", short_range="strips")
