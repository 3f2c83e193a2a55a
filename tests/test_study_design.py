"""A study's trials are balanced as measured in its pictures, and simulated people come back."""

import builtins
import keyword

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import ndimage, stats

import numlib
from numlib.tasks import study

FACTORS = ["larger", "area_congruent", "hull_congruent"]


@pytest.fixture(scope="module")
def usual(tmp_path_factory):
    return numlib.save_comparison(tmp_path_factory.mktemp("study"), 160, pixels=128)


@pytest.mark.slow
def test_each_pair_is_crossed_as_its_pictures_measure(tmp_path):
    pairs = [(2, 3), (2, 4), (3, 56), (14, 56), (55, 56), (1, 2), (1, 56), (2, 5)]
    table = numlib.save_comparison(tmp_path, 64, pairs=pairs, pixels=128)
    seen = numlib.measure_pictures(tmp_path / "pictures")
    left, right = (seen[i::2].reset_index() for i in (0, 1))
    assert (left["count"] == table["n1"]).all() and (right["count"] == table["n2"]).all()
    more = left["count"] > right["count"]
    assert (table["correct_key"] == more.map({True: "left", False: "right"})).all()
    for column, measure in zip(FACTORS, ["count", "ink", "hull"], strict=True):
        goes_with = more if column == "larger" else (left[measure] > right[measure]) == more
        assert ((table[column] == 1) == goes_with).all()
    for pair, rows in table.groupby([table[["n1", "n2"]].agg(f, axis=1) for f in ("min", "max")]):
        assert rows.value_counts(FACTORS).tolist() == ([2] * 4 if pair in pairs[5:] else [1] * 8)
        assert rows[FACTORS].mean().tolist() == [1.5, 0.5, 0.5]
    assert numlib.load_images(tmp_path / "pictures", side=128).counts.tolist() == [*seen["count"]]


@pytest.mark.parametrize("trials", [1, 7, 10, 25, 33, 54, 200, 203])
def test_any_number_of_trials_is_as_even_as_can_be(trials):
    planned = study.plan(np.array(study.PAIRS), trials, np.random.default_rng(trials))
    each = [planned[(planned[:, :2] == pair).all(axis=1), 2:] for pair in study.PAIRS]
    assert np.ptp(list(map(len, each))) <= 1
    for cells in [*each, planned[:, 2:]]:
        assert np.ptp(np.bincount(cells @ [4, 2, 1], minlength=8)) <= 1
        assert (abs(2 * cells.sum(axis=0) - len(cells)) <= 1).all()


@pytest.mark.slow
def test_number_size_and_spacing_are_uncorrelated(usual):
    number, area, hull = (np.log2(usual[f"{k}1"] / usual[f"{k}2"]) for k in ("n", "area", "hull"))
    correlations = np.corrcoef([number, 2 * area - number, 2 * hull - number])
    assert np.abs(correlations - np.eye(3)).max() < 0.1 and number.max() == 2


@pytest.mark.slow
@pytest.mark.parametrize(("size", "swayed"), [(0, False), (0.1, True)])
def test_only_people_who_heed_area_show_its_congruence_effect(usual, size, swayed):
    people = numlib.simulate_comparison(usual, 40 * 30, 0.2, 0.05, bias=0.3, size=size)
    right = people["choice"] == people["larger"]
    shares = right.groupby([people["area_congruent"], people["subject"]]).mean()
    labs = shares.to_numpy().reshape(2, 40, 30)
    found = stats.ttest_rel(*labs, axis=1).pvalue < 0.05
    assert sum(found) >= 35 if swayed else sum(found) <= 6


@pytest.mark.slow
def test_planted_sways_and_lapses_come_back(usual):
    people = numlib.simulate_comparison(usual, 60, 0.2, bias=0.3, size=0.4, spacing=-0.2)
    found = numlib.score_comparison(people).pooled["value"]
    assert found[["side", "size", "spacing"]].tolist() == pytest.approx([0.3, 0.4, -0.2], abs=0.06)
    assert found["lapse"] == pytest.approx(0.1, abs=0.035)


def test_simulated_people_follow_the_formula():
    table = pd.DataFrame({"n1": [12] * 2_000, "n2": 16})
    people = numlib.simulate_comparison(table, 20, 0.25, 0.2, bias=-0.3)
    chance = 0.1 + 0.8 * stats.norm.cdf(-4 / 20 / 0.25 - 0.3)
    assert (people["choice"] == 1).mean() == pytest.approx(chance, abs=0.007)
    with pytest.raises(ValueError, match="area1"):
        numlib.simulate_comparison(table, size=1)


def test_dots_have_their_colour_and_width_and_no_speck(tmp_path):
    options = {"trials": 1, "pairs": [(5, 6)], "pixels": 256, "colour": "yellow"}
    small, large = (
        numlib.save_comparison(tmp_path / str(dots), dots=dots, background=(0, 0, 90), **options)
        for dots in (1, 1.5)
    )
    assert large["area1"][0] == pytest.approx(1.5**2 * small["area1"][0], rel=0.02)
    picture = np.asarray(Image.open(tmp_path / "1" / small["image1"][0]))
    full, ground = ((picture == each).all(axis=2) for each in [(255, 255, 0), (0, 0, 90)])
    assert ground.mean() > 0.9 and full.sum() > 0.4 * small["area1"][0]
    assert ndimage.label(full)[1] == small["n1"][0]


def test_the_trials_are_a_psychopy_conditions_file(tmp_path):
    """PsychoPy reads it with pandas, and makes a variable of each column."""
    numlib.save_comparison(tmp_path, 4, pairs=[(3, 4), (5, 5)], pixels=128)
    table = pd.read_csv(tmp_path / "trials.csv", encoding="utf-8-sig")
    assert all(name.isidentifier() for name in table)
    assert not set(table) & {*keyword.kwlist, *dir(builtins)}
    assert all((tmp_path / file).is_file() for file in [*table["image1"], *table["image2"]])
    assert table["correct_key"].isna().equals(table["n1"] == table["n2"])


def test_an_interrupted_study_does_not_block_the_next(tmp_path, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(study, "write_page", interrupt)
        numlib.save_comparison(tmp_path, 2, pixels=128)
    assert not any(tmp_path.iterdir())
    (tmp_path / ".partial-killed").mkdir()
    numlib.save_comparison(tmp_path, 2, pixels=128)
    assert (tmp_path / "index.html").is_file()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pairs": [(0, 4)]}, "at least 1"),
        ({"pairs": [(30, 57)]}, "at most 56"),
        ({"colour": "#222"}, "too hard to tell"),
        ({"background": "grene"}, "such as 'blue'"),
        ({"flash": 0.5}, "flash must be a whole number"),
        ({"dots": 5}, "at most 2"),
        ({"dots": 2, "pairs": [(3, 56)]}, "no room"),
    ],
)
def test_a_study_that_cannot_be_made_leaves_nothing(options, message, tmp_path):
    with pytest.raises((TypeError, ValueError), match=message):
        numlib.save_comparison(tmp_path, 8, pixels=128, **options)
    assert not any(tmp_path.iterdir())
