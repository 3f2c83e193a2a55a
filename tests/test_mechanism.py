"""The tests of `how-it-counts`, on planted truths, and its shipped table against the weights."""

import numpy as np
import pandas as pd
import pytest
import torch

import numlib
from numbook import DATA, formula, heads
from numbook.figures import gaze
from numbook.plan import RUNS
from numbook.remake import mechanism
from numlib.files.storage import digest


def test_the_running_count_steps_at_the_first_pixel_of_each_dot():
    images, begun = formula.scenes(5, 6, True, np.random.default_rng(0))
    images, begun = images.reshape(6, -1), begun.reshape(6, -1)
    assert (begun[:, -1] == 5).all() and images[np.nonzero(np.diff(begun))].all()
    assert ((begun == 0).sum(axis=1) == (images > 0).argmax(axis=1) + 1).all()


def test_the_formula_recovers_planted_constants_and_needs_the_tally():
    rng = np.random.default_rng(0)
    asked, left = rng.integers(1, 9, 900), rng.integers(3, 23, 900)
    table = pd.DataFrame({"asked": asked, "begun": rng.integers(0, asked + 1), "left": left})
    table["chance"] = table.eval("0.05 * (asked - begun + 0.002 * asked**2) / left")
    assert formula.fit(table) == pytest.approx([0.05, 0.002], rel=1e-3)
    assert formula.explained(table, formula.predict(table, 0.05, 0.002)) == pytest.approx(1)
    assert formula.explained(table, formula.predict(table.assign(begun=0), 0.05, 0.002)) < 0.1


def test_a_cap_is_the_first_two_rows_of_ink():
    dot = np.zeros((1, 32, 32), int)
    dot[0, 4:9, 3:6] = 1
    assert np.argwhere(heads.caps(dot))[:, 1].tolist() == [4, 4, 4, 5, 5, 5]


@pytest.mark.slow
def test_the_one_head_that_can_speak_is_found_and_blinded(rough_model):
    model = rough_model(layers=2).requires_grad_(False)
    model.layers[0].mix.weight[:] = 0
    model.layers[1].mix.weight[:, :8] = 0
    assert heads.find(model) == [(1, 1)]
    two, four = heads.tops(2, 2, 2), heads.tops(4, 4, 2)
    assert heads.shares(model, two, four, [[(1, 0)], [(1, 1)]]) == pytest.approx([0, 1], abs=1e-3)

    hidden = (two > 0) | (four > 0)
    for head, differ in ((1, 0), True), ((1, 1), False):
        twin = heads.blinded(model, [head], hidden)
        assert (abs(heads.urge(twin, two) - heads.urge(twin, four)) > 1e-5) == differ


def test_a_rows_gaze_is_the_mean_over_its_black_pixels(rough_model):
    model, (image,) = rough_model(layers=1), heads.tops(4, 4, 1)
    inside = numlib.record(model, image[None], 5)
    each = [inside.looks_at(0, 1, 9, column)[0] for column in np.flatnonzero(image[9] == 0)]
    assert len(each) < 32
    own = gaze.by_row(model, (0, 1), image, 5)[9]
    assert own == pytest.approx(torch.stack(each).mean(0).numpy(), abs=1e-6)


@pytest.mark.slow
def test_the_table_is_that_of_the_shipped_weights():
    weights = pd.read_csv(DATA / "mechanism.csv").groupby("run")["weights"].first()
    for run in (run for run in weights.index if RUNS[run].ship):
        assert weights[run] == digest(numlib.load_model(run).state_dict())
    ((*_, spread),) = mechanism.spread(numlib.load_model("uniform-3"), [(7, 1)])
    assert spread == pytest.approx(heads.shipped("spread").loc["uniform-3", "4 of 5"], rel=0.01)
