"""The scorecard, checked on observers whose every row can be foretold."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
import torch
from scipy import ndimage

import numlib
from numbook import adults
from numbook.controls import counter
from numlib.pretrained import tables
from numlib.stimuli import redrawn
from numlib.tasks.battery import PAIRS, battery
from numlib.tasks.comparison import choose

pytestmark = pytest.mark.slow
NAMED = {"small numbers", "exponent", "spread"}
# A meter's log is a sum of log n and log size or spacing. The rest follows from their shares.
FAILS = {
    "ink": {"weber", "size", "connected", "redrawn"},
    "hull": {"weber", "spacing", "connected", "redrawn"},
    "contour": {"size", "connected"},  # foretold to fail "redrawn" too, which it just passes
    "counter": {"small numbers", "weber", "exponent", "spread", "connected"},
    "noisy-counter": {"small numbers", "exponent", "connected"},
}


def failed(table):
    return set(table.index[table["like_people"].eq(False).fillna(False)])


@pytest.mark.parametrize("run", FAILS)
def test_the_books_controls_fail_just_the_foretold_rows(run):
    table = tables.scorecards().query("run == @run").set_index("row")[:8]
    assert failed(table) == FAILS[run]
    assert set(table.index[table["like_people"].isna()]) == (set() if "counter" in run else NAMED)


@pytest.fixture(scope="module")
def noisy():
    return numlib.scorecard(counter(noise=0.19), "$5 to $6 net", seed=0)


def test_a_planted_noise_comes_back_and_fails_the_foretold_rows(noisy):
    planted = {
        "weber": 0.19,
        "size": 0,
        "spacing": 0,
        "exponent": 1,
        "spread": 0.19,
        "connected": 0,
    }
    for row, value in planted.items():
        assert noisy.table["low"][row] < value < noisy.table["high"][row], row
    assert failed(noisy.table) == FAILS["noisy-counter"]
    assert noisy.redrawn["weber"].tolist() == pytest.approx([0.19] * 5, abs=0.03)
    assert "on 5 of the 8 rows" in str(noisy)


def test_a_users_observer_stands_under_its_own_name_above_the_books(noisy):
    figure = noisy.plot()
    first, *others = figure.axes[0].get_yticklabels()
    assert (first.get_text(), first.get_parse_math()) == ("$5 to $6 net  (5 of 8)", False)
    assert len(others) == tables.scorecards()["observer"].nunique()
    plt.close(figure)


def test_every_array_holds_its_number_however_it_is_drawn():
    shown = battery(128, tuple(range(1, 57)), 0)
    counts = shown.counts | dict.fromkeys(redrawn.WAYS, shown.counts["compared"][shown.again])
    for stack, images in shown.images.items():
        ink = images < 8 if stack == "reversed contrast" else images > 7
        for touching in (None, np.ones((3, 3))):  # by edges alone, and by corners too
            found = np.array([ndimage.label(each, touching)[1] for each in ink])
            assert (found == (counts | {"apart": 40, "joined": 20})[stack]).all(), stack
    plain = shown.images["compared"][shown.again]
    for way in redrawn.WAYS:
        assert (shown.images[way] != plain).any(axis=(1, 2)).all(), way
    assert not shown.trials.duplicated(["image1", "image2"]).any()


def patches(images):
    return np.array([ndimage.label(image > 7, np.ones((3, 3)))[1] for image in images])


def test_a_magnitude_is_judged_as_its_number_is_wherever_no_name_is_needed():
    table = numlib.scorecard(lambda images: np.log(patches(images)) - 9).table
    assert set(table.index[table["like_people"].isna()]) == NAMED
    assert table["value"]["connected"] == pytest.approx(0.5)
    assert failed(table) == {"weber", "redrawn"}  # dark dots are one light patch


def test_a_blind_guesser_with_peoples_spread_is_like_nobody():
    rng = np.random.default_rng(1)
    table = numlib.scorecard(lambda images: 25 * rng.lognormal(0, 0.2, len(images))).table
    assert failed(table) == set(table.index)


@pytest.fixture(scope="module")
def awkward():
    """Exact up to four, and then noisy. It seeds each batch anew, and refuses dark dots."""

    def observer(images):
        if images.mean() > 8:
            raise RuntimeError("too bright")
        counts, noise = patches(images), np.random.default_rng(0).lognormal(0, 0.17, len(images))
        return np.where(counts > 4, counts * noise, counts)

    return numlib.scorecard(observer)


def test_an_observer_that_refuses_dark_dots_fails_that_row_and_keeps_the_rest(awkward):
    assert "too bright" in awkward.notes["redrawn"] and "redrawn" in failed(awkward.table)
    assert awkward.table["value"]["small numbers"] == 1


def test_noise_that_is_seeded_anew_for_each_batch_is_still_noise(awkward):
    assert awkward.table["value"]["weber"] == pytest.approx(0.17, abs=0.04)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"observer": None}, "not None"),
        ({"observer": "bounded"}, "load_observer"),
        ({"observer": torch.nn.Flatten}, "is a class"),
        ({"observer": patches, "name": 3}, "name must be text"),
        ({"observer": lambda images: images}, "one number for each"),
    ],
)
def test_what_is_no_observer_is_refused(given, message):
    with pytest.raises((TypeError, ValueError), match=message):
        numlib.scorecard(**given)


def test_a_plain_network_of_32_px_is_not_judged_on_numbers_that_it_cannot_see():
    ink = torch.nn.Sequential(torch.nn.AdaptiveAvgPool2d(1), torch.nn.Flatten())
    table = numlib.scorecard(ink, side=32).table
    assert table["value"]["size"] == pytest.approx(1, abs=0.1)
    assert table["like_people"].dropna().to_dict() == {"redrawn": False}


def test_a_generator_is_read_by_bayes_rule():
    class Inky(numlib.Model):
        """Expects a little more ink of a larger number, and so is a meter of inked pixels."""

        def __init__(self):
            super().__init__(range(1, 6))
            self.starts = torch.nn.Parameter(0.006 + torch.arange(5.0)[:, None] / 100_000)

        def forward(self, images, starts):
            chances = torch.cat([1 - 15 * starts, starts.expand(-1, 15)], dim=1)
            return chances.log()[:, None].expand(-1, 1_024, -1)

    table = numlib.scorecard(Inky()).table
    assert table["like_people"].dropna().index.tolist() == ["small numbers", "redrawn"]
    assert table["value"]["size"] == pytest.approx(1, abs=0.25)


def test_peoples_ranges_are_the_percentiles_of_their_scores():
    people, subjects = tables.people(), adults.summary("subjects")
    for row, values in [
        ("weber", subjects["weber"]),
        ("spread", adults.summary("estimators")["spread"]),
    ]:
        assert people.loc[row, ["low", "high"]].tolist() == pytest.approx(
            np.percentile(values, [10, 90]), abs=1e-4
        )
    assert adults.summary("curve")[["few", "many"]].to_numpy().tolist() == list(map(list, PAIRS))


def test_lucky_images_do_not_pass_for_lapses():
    shown = battery(128, tuple(range(1, 57)), 0)
    counts, found = shown.counts["compared"], []
    for seed in range(12):
        felt = counts * np.random.default_rng(seed).lognormal(0, 0.19, len(counts))
        choices = choose(shown.trials.filter(regex="^(n|image|subject)"), felt, seed)
        found.append(numlib.score_comparison(choices, missing=[]).pooled["value"]["weber"])
    assert found == pytest.approx([0.19] * 12, abs=0.03)
