"""People as they are, with lapses, slips and wild answers, give back their planted values."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import numlib

pytestmark = pytest.mark.filterwarnings("ignore:In trials")
lab = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks/recovery.py"))["lab"]


def weber(trials, **options):
    return numlib.score_comparison(trials, **options).pooled.loc["weber"]


@pytest.mark.slow
def test_intervals_hold_the_truth_where_the_classic_fit_misses_it():
    settings = [(n, w, lapse) for n in (2, 10) for w in (0.1, 0.2, 0.4) for lapse in (0, 0.15)]
    held = {None: 0, 0: 0}
    for seed, (subjects, w, lapse) in enumerate(settings):
        for fixed in held:
            value, low, high = weber(lab(subjects, w, lapse, seed), lapse=fixed)
            held[fixed] += low <= w <= high
            assert 0 < value < np.inf  # however few the subjects
    assert held[None] >= 11 and held[0] <= 10


@pytest.mark.slow
@pytest.mark.parametrize("lapse", [None, 0.1])
def test_thirty_subjects_give_back_w_their_lapses_and_their_side(lapse):
    scores = numlib.score_comparison(lab(30, 0.2, 0.1, 0, apart=0), lapse=lapse)
    assert scores.pooled["value"]["lapse"] == pytest.approx(0.1, abs=0.025)
    assert scores.pooled["value"]["side"] == pytest.approx(0.2, abs=0.12)  # three SEs
    assert scores.pooled["low"]["weber"] < 0.2 < scores.pooled["high"]["weber"] < 0.25
    assert scores.subjects["weber"].median() == pytest.approx(0.2, rel=0.15)


def test_the_pooled_w_is_the_typical_subjects():
    fractions = [*np.geomspace(0.08, 0.5, 11), 0.03, 1e3]  # the last only guesses
    each = [lab(1, w, 0, i, 0, 320).assign(subject=i) for i, w in enumerate(fractions)]
    assert weber(pd.concat(each))["value"] == pytest.approx(0.2, rel=0.15)


def test_without_easy_trials_the_interval_allows_for_lapses():
    hard = lab(6, 0.3, 0.2, 0, 0, 1_600).query("0.7 < n1 / n2 < 1.4")
    free, fixed = weber(hard), weber(hard, lapse=0.2)
    assert free["low"] < 0.3 < free["high"] and np.ptp(free) > 1.5 * np.ptp(fixed)


def test_errors_that_size_explains_are_no_lapses():
    """On half of the trials, size works against number."""
    t, rng = lab(4, 0.2, 0, 0, 0, 400), np.random.default_rng(0)
    distance = (t["n1"] - t["n2"]) / np.hypot(t["n1"], t["n2"])
    size = np.log2(t["n1"] / t["n2"]) * rng.choice([-1, 1], len(t))
    t["area1"], t["area2"] = np.sqrt(t["n1"] * 2**size), np.sqrt(t["n2"])
    t["choice"] = np.where(distance / 0.2 + 1.5 * size + rng.normal(size=len(t)) > 0, 1, 2)
    pooled = numlib.score_comparison(t).pooled
    assert pooled["high"]["lapse"] < 0.04 and pooled["low"]["size"] < 1.5 < pooled["high"]["size"]


@pytest.mark.slow
def test_slips_do_not_move_the_pooled_values_and_are_listed():
    clean = lab(3, 0.2, 0.05, 0)
    backwards = lab(1, 0.2, 0, 1).eval("choice = 3 - choice").assign(subject="swapped")
    slips = [backwards, backwards[:4].assign(subject="left"), clean[:1].assign(subject="O")]
    table = pd.concat([clean, *slips], ignore_index=True)
    scores = numlib.score_comparison(table)
    pd.testing.assert_frame_equal(scores.pooled, numlib.score_comparison(clean).pooled)
    assert scores.left_out["subject"].value_counts().to_dict() == {
        "swapped": 160,
        "left": 4,
        "O": 1,
    }
    assert len(scores.subjects) == 6 and numlib.score_comparison(table, lapse=0).left_out.empty
    with pytest.warns(UserWarning, match="swapped"):
        assert weber(backwards).isna().all()


@pytest.mark.slow
def test_a_row_for_each_dot_and_a_code_for_an_area_change_nothing():
    t = lab(1, 0.2, 0, 0, trials=64).eval("area1 = 300 + index % 7 * 50").assign(area2=400)
    dots = t.loc[t.index.repeat(t["n1"] + t["n2"])]
    coded = pd.concat([t, t[:2].assign(area1=99_999)])
    for code in (99_999, 99, 8_888):
        with pytest.raises(ValueError, match=f"area1 {code} is far beyond"):
            numlib.score_comparison(coded.replace(99_999, code))
    frames, clean = t.loc[t.index.repeat(3)], numlib.score_comparison(t, lapse=0).pooled
    for table in (dots, dots.reset_index(names="trial"), frames, coded):
        scores = numlib.score_comparison(table, missing=[99_999], lapse=0)
        pd.testing.assert_frame_equal(scores.pooled, clean)


def estimators(subjects=4, trials=150, seed=0):
    """Exponent 0.8 and spread 0.2."""
    rng = np.random.default_rng(seed)
    shown = rng.integers(10, 57, subjects * trials)
    said = 1.6 * shown**0.8 * rng.lognormal(0, 0.2, len(shown))
    return pd.DataFrame(
        {"subject": np.arange(len(shown)) // trials, "shown": shown, "estimate": said}
    )


@pytest.mark.parametrize("seed", range(3))
def test_wild_answers_and_a_dropout_do_not_move_a_power_law(seed):
    clean, rng = estimators(seed=seed), np.random.default_rng(seed)
    assert numlib.score_estimation(clean).left_out.empty
    wild = clean[::8].assign(estimate=10 ** rng.uniform(2.5, 40, 75))
    left = pd.DataFrame({"subject": "left", "shown": [20, 21, 20], "estimate": [14, 25, 16]})
    scores = numlib.score_estimation(pd.concat([clean, wild, left], ignore_index=True))
    pd.testing.assert_frame_equal(scores.pooled, numlib.score_estimation(clean).pooled)
    assert list(scores.left_out.index) == list(range(600, 678))
    assert scores.pooled["value"][:2].tolist() == pytest.approx([0.8, 0.2], abs=0.04)


@pytest.mark.slow
def test_few_trials_a_subject_do_not_shrink_the_spread():
    spread = numlib.score_estimation(estimators(300, 4)).pooled.loc["spread"]
    assert spread["low"] < 0.2 < spread["high"] < 0.23
    with pytest.warns(UserWarning, match="only a ratio"):
        pooled = numlib.score_estimation(estimators().assign(shown=20, estimate=10)).pooled
    assert pooled["value"].tolist() == pytest.approx([np.nan, np.nan, 0.5], nan_ok=True)


def test_one_wild_subject_does_not_move_a_power_law():
    table, rng = estimators(8), np.random.default_rng(1)
    table.loc[table["subject"] == 0, "estimate"] = 10 ** rng.uniform(0, 9, 150)
    found = numlib.score_estimation(table).pooled["value"]
    assert found[:2].tolist() == pytest.approx([0.8, 0.2], abs=0.04)


def test_an_answer_near_the_truth_is_never_wild():
    table = estimators(1).assign(estimate=10.0)
    table.loc[table["shown"] > 48, "estimate"] = 100
    assert numlib.score_estimation(table).left_out.empty
