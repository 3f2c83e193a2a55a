"""What `paper-recipe` says in words."""

import numpy as np
import pytest

import numlib
from numbook import components, plan, published
from numbook.verdicts import sources, weights
from numlib.pretrained import tables
from numlib.tasks.experiments import exact


def test_only_the_authors_code_reaches_the_published_loss(rows):
    losses = rows.xs("validation loss", level="metric").loc["shipped"]
    assert losses["value"]["uniform-authors"] < published.LOSS < losses["low"]["uniform-paper"]
    fast = tables.log("uniform").iloc[-1]
    assert fast["validation_loss"] < published.LOSS and fast["images"] < published.IMAGES / 10


def test_one_seed_collapsed_and_the_other_still_improved():
    collapsed, stopped = (tables.log(run.name)["validation_loss"] for run in plan.FAILED)
    assert collapsed.iloc[-1] > 2 * collapsed.min()
    assert stopped.diff().max() < -0.001


def test_the_text_leads_by_ink_alone():
    text, code = tables.samples("uniform-paper"), tables.samples("uniform-authors")
    assert exact(code).value == pytest.approx(exact(published.counts("uniform")).value, abs=0.05)
    assert exact(text).value > exact(code).value + 0.15
    assert exact(text, "objects").value == pytest.approx(exact(code, "objects").value, abs=0.03)


def test_the_line_is_there_but_rougher(found):
    assert found["order", "trained", "rho"] == pytest.approx(1)
    line = components.project(numlib.load_model("uniform-authors"))[0][:, 0]
    assert (np.argsort(line) + 1).tolist() == [1, 2, 4, 3, 5, 6, 7, 8]
    assert exact(tables.samples("uniform-authors", "two-components")).value < 0.5
    assert weights.wave(sources.Source("uniform-authors"))["p"] < 0.05


def test_the_grid_is_found_and_dropout_strengthens_it_at_a_higher_loss(found):
    below = found.xs("cosine with the pixel below", level="metric").loc["grid"]
    assert abs(below["before training"]) < 0.03
    assert 0.2 < below["after training"] < below["uniform-authors"] - 0.2
    ended = tables.pilots().query("epoch == epoch.max()").set_index("setting")
    without = ended.loc[["none", "copied layers", "last norm"]]
    for column in ("below", "validation_loss"):
        assert ended.loc["dropout", column].min() > without[column].max()
