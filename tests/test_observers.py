"""The book's observers, and the tables that ship about them."""

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import ndimage

import numlib
from numbook import accounts
from numbook.remake import belief, networks, readings
from numlib.files import storage
from numlib.pretrained import tables
from numlib.tasks import catalogue


@pytest.mark.slow
@pytest.mark.parametrize("run", ["bounded", "belief"])
def test_a_shipped_scorecard_is_recomputed(run):
    shipped = tables.scorecards().query("run == @run")
    made = networks.card(run)
    assert made["row"].tolist() == shipped["row"].tolist()
    # Another processor's rounding can turn a few random answers.
    assert made["value"].tolist() == pytest.approx(shipped["value"].tolist(), 0.05, 0.02, True)


@pytest.mark.slow
def test_a_rival_names_small_numbers_as_its_shipped_scorecard_says():
    shipped = tables.scorecards().set_index(["run", "row"]).loc["noise-alone-2", "small numbers"]
    data = numlib.make_dataset("scattered", 240, range(1, 5), networks.SEED, "test", side=128)
    said = networks.observer("noise-alone-2")[0](data.images)
    assert shipped["low"] < np.mean(said == data.counts) < shipped["high"]


def test_every_run_has_a_scorecard_that_names_its_weights():
    firsts = tables.scorecards().drop_duplicates("run").set_index("run")
    assert firsts["observer"].to_dict() == networks.LINES
    for run in networks.TAUGHT:
        assert firsts["weights"][run] == storage.digest(catalogue.weights(run)), run
    assert firsts["weights"]["strips-128"] == networks.observer("strips-128")[1]


@pytest.mark.slow
def test_the_readings_name_their_weights_and_one_is_recomputed():
    table = accounts.table("readings").set_index("run")
    for run, weights in table["weights"].items():
        assert weights == storage.digest(numlib.load_model(run).state_dict())
    made, numbers = pd.Series(readings.reading("memory-none")), ["familiar", "larger"]
    assert made[numbers].tolist() == pytest.approx(table.loc["memory-none", numbers], abs=0.01)


def test_the_meters_measure_a_square():
    image = np.zeros((1, 128, 128), np.uint8)
    image[0, 20:60, 30:70] = 15
    found = {name: numlib.load_observer(name)(image)[0] for name in catalogue.METERS}
    assert found == pytest.approx({"ink": 1_600, "hull": 1_600, "contour": 160}, rel=0.03)
    assert numlib.load_observer("ink")(image // 15) == 1_600  # a mask


@pytest.mark.parametrize(
    ("name", "options", "side", "message"),
    [
        ("bound", {}, 128, "Choose from 'bounded'"),
        ("ink", {"capacity": 3}, 128, "Only the bounded"),
        ("bounded", {"capacity": -1}, 128, "at least 0"),
        ("belief", {}, 64, "128 px, not 64"),
    ],
)
def test_what_an_observer_cannot_do_is_refused(name, options, side, message):
    with pytest.raises(ValueError, match=message):
        numlib.load_observer(name, **options)(np.zeros((1, side, side), np.uint8))


def test_a_read_out_finds_the_feature_that_counts_and_omits_a_rare_one():
    rng = np.random.default_rng(0)

    def features(images):
        found = rng.normal(0, 0.05, (len(images), 10))
        found[:, 0] += np.log([ndimage.label(image)[1] for image in images])
        found[:, 1] += np.log(images.sum(axis=(1, 2)))
        found[:, 2] *= rng.random(len(images)) < 0.1
        return found

    tensors = networks.read_out(features, *networks.lessons(2), active=0.25)
    data = numlib.make_dataset("dewind", 6, [8, 20, 50], side=128)
    assert catalogue.read_out(features, tensors)(data.images) == pytest.approx(data.counts, rel=0.2)
    assert tensors["weights"][2] == 0


def test_a_boltzmann_machine_finds_two_planted_patterns():
    draws = torch.Generator().manual_seed(0)
    kinds = torch.arange(400) % 2
    data = (0.1 + 0.8 * (torch.arange(40) // 20 == kinds[:, None])).bernoulli(generator=draws)
    layers = (belief._layer(data, 0.1, -4.0, epochs, draws) for epochs in (30, 0))
    active = [(data @ weights + bias).sigmoid() for weights, bias in layers]
    gaps = [(x[kinds == 0].mean(0) - x[kinds == 1].mean(0)).abs().max() for x in active]
    assert gaps[0] > 0.5 and gaps[1] < 0.05
    features = catalogue.believed(belief.train(0, 40, 1))
    assert features(np.zeros((3, 128, 128), np.uint8)).shape == (3, 400)
