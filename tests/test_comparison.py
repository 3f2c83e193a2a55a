"""Comparison and estimation, on planted observers whose true values are known."""

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import ndimage, optimize, stats
from statsmodels.discrete.discrete_model import Probit

import numlib
from numbook import adults
from numlib.stimuli.dewind import SPACES
from numlib.tasks import probit

WEIGHTS = {"number": 3.0, "size": 0.6, "spacing": -0.9, "side": 0.3}


def pairs(trials, seed=0, subjects=1):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"subject": np.arange(trials) % subjects})
    for i in (1, 2):
        n, size, spacing = rng.integers(10, 21, trials), *2 ** rng.uniform(-1, 1, (2, trials))
        table[f"n{i}"] = n
        table[f"area{i}"] = (900 * np.sqrt(size * n)).round()
        table[f"hull{i}"] = (9_000 * np.sqrt(spacing * n)).round()
    return table, rng


def by_weights(trials, seed=0, subjects=1, apart=0.0):
    """Choices by DeWind's model. The subjects' side biases differ by an SD of `apart`."""
    t, rng = pairs(trials, seed, subjects)
    pull = WEIGHTS["side"] + rng.normal(0, apart, subjects)[t["subject"]]
    for i, sign in ((1, 1), (2, -1)):
        n, area, hull = (t[f"{name}{i}"] for name in ("n", "area", "hull"))
        felt = WEIGHTS["number"] * np.log2(n) + WEIGHTS["size"] * np.log2(area * (area / n))
        pull = pull + sign * (felt + WEIGHTS["spacing"] * np.log2(hull * (hull / n)))
    return t.assign(choice=np.where(pull + rng.normal(size=trials) > 0, 1, 2))


def by_weber(w, trials, seed=0, subjects=1):
    t, rng = pairs(trials, seed, subjects)
    first, second = (rng.normal(t[n], w * t[n]) for n in ("n1", "n2"))
    return t.assign(choice=np.where(first > second, 1, 2))


def covers(pooled, row, truth):
    return pooled["low"][row] < truth < pooled["high"][row]


@pytest.mark.slow
def test_planted_weights_are_recovered():
    scores = numlib.score_comparison(by_weights(20_000, subjects=2))
    assert list(scores.pooled.index) == ["number", "size", "spacing", "side", "lapse", "weber"]
    assert list(scores.pooled) == ["value", "low", "high"]
    for name, truth in WEIGHTS.items():
        assert scores.pooled["value"][name] == pytest.approx(truth, rel=0.08)
        assert scores.subjects[name].tolist() == pytest.approx([truth] * 2, rel=0.15)


@pytest.mark.parametrize("w", [0.1, 0.4])
def test_the_weber_fraction_is_the_planted_one_and_that_of_a_plain_fit(w):
    t = by_weber(w, 8_000)
    found = numlib.score_comparison(t, lapse=0).pooled["value"]["weber"]
    distance = np.where(t["choice"] == 1, 1, -1) * (t["n1"] - t["n2"]) / np.hypot(t["n1"], t["n2"])
    plain = optimize.minimize_scalar(
        lambda w: -stats.norm.logcdf(distance / w).sum(), bounds=(0.01, 2)
    )
    assert found == pytest.approx(plain.x, rel=1e-3)
    assert found == pytest.approx(w, rel=0.08)


@pytest.mark.slow
def test_intervals_respect_subjects():
    """Subjects who differ in their side bias leave it far less sure than their trials suggest."""
    trials = by_weights(3_000, subjects=10, apart=0.6)
    scores = numlib.score_comparison(trials)
    apart = scores.pooled.loc["side"]
    as_one = numlib.score_comparison(trials.assign(subject=0), lapse=0).pooled.loc["side"]
    assert apart["value"] == pytest.approx(as_one["value"], abs=0.05)
    by_hand = 2 * stats.t.ppf(0.975, 9) * scores.subjects["side"].sem()
    assert apart["high"] - apart["low"] == pytest.approx(by_hand, rel=0.3)
    assert apart["high"] - apart["low"] > 3 * (as_one["high"] - as_one["low"])


def test_the_classic_fit_is_that_of_statsmodels():
    t = by_weights(1_500, subjects=10, apart=0.6)
    x = pd.DataFrame({"number": np.log2(t["n1"] / t["n2"]), "side": 1.0})
    plain = Probit(t["choice"] == 1, x).fit(
        disp=False, cov_type="cluster", cov_kwds={"groups": t["subject"]}, use_t=True
    )
    ours = numlib.score_comparison(t[["subject", "n1", "n2", "choice"]], lapse=0).pooled
    assert ours["value"][x.columns].tolist() == pytest.approx(plain.params.tolist(), rel=1e-5)
    assert ours.loc["side"][1:].tolist() == pytest.approx(plain.conf_int().loc["side"], rel=1e-3)


def test_a_very_sharp_observers_one_error_counts_in_full():
    t = pd.DataFrame({"subject": 0, "n1": [101] * 20_000 + [130], "n2": 100, "choice": 1})
    t.loc[20_000, "choice"] = 2  # some 20 SDs out, where a clipped chance would hide it
    distance = (3 - 2 * t["choice"]) * (t["n1"] - t["n2"]) / np.hypot(t["n1"], t["n2"])
    plain = optimize.minimize_scalar(
        lambda w: -stats.norm.logcdf(distance / w).sum(), bounds=(1e-4, 1), options={"xatol": 1e-9}
    )
    found = probit.weber(distance.abs().to_numpy(), (t["choice"] == 1).to_numpy(), t["subject"])
    assert found[0][0] == pytest.approx(plain.x, rel=1e-3)


def test_perfect_guessing_and_reversed_subjects_are_named():
    t = by_weber(0.2, 1_500, subjects=5).query("n1 != n2").copy()
    right = np.where(t["n1"] > t["n2"], 1, 2)
    guess = np.random.default_rng(1).integers(1, 3, len(t))
    t["choice"] = np.choose(t["subject"], [t["choice"], right, guess, 3 - right, 1])
    with pytest.warns(UserWarning, match="a reversed subject"):
        subjects = numlib.score_comparison(t).subjects.sort_index()
    assert subjects["note"].tolist() == [
        "",
        "perfect, noiseless",
        "guessing",
        "reversed, noiseless",
        "guessing, noiseless",
    ]
    assert subjects["weber"].tolist() == pytest.approx([0.2, 0, *[np.nan] * 3], 0.25, nan_ok=True)
    assert subjects[list(WEIGHTS)].abs().max(axis=None) < 100


def test_a_perfect_subject_gets_an_upper_bound():
    t = pd.DataFrame({"subject": "a", "n1": [3, 4] * 10, "n2": [4, 3] * 10, "choice": [2, 1] * 10})
    weber = numlib.score_comparison(t).pooled.loc["weber"]
    # Twenty right choices at a distance of 1 / 5 come about once in 40 tries.
    assert weber.tolist() == pytest.approx([0, 0, 0.2 / stats.norm.ppf(0.025 ** (1 / 20))])
    with pytest.warns(UserWarning, match="cannot be told from guesses"):
        assert numlib.score_comparison(t[:3]).pooled.loc["weber"].isna().all()


@pytest.mark.filterwarnings("ignore:In trials")
@pytest.mark.parametrize("seed", range(12))
def test_any_few_trials_give_no_crash_and_no_huge_weight(seed):
    t = by_weber(0.3, 1 + seed**2 // 3, seed, subjects=1 + seed % 3)
    t["n2"] = t["n1"] if seed == 5 else t["n2"]
    scores = numlib.score_comparison(t)
    assert not (scores.pooled["value"].abs() > 100).any()
    assert not (scores.subjects[[*WEIGHTS, "weber"]].abs() > 100).any(axis=None)


def test_a_feature_that_never_varies_apart_gets_no_weight():
    t = by_weber(0.2, 600).eval("area1 = 31 * n1").eval("area2 = 31 * n2")
    with pytest.warns(UserWarning, match="do not vary size apart"):
        pooled = numlib.score_comparison(t).pooled
    assert pooled["value"].isna().tolist() == [False, True, False, False, False, False]
    bare = numlib.score_comparison(t[["subject", "n1", "n2", "choice"]]).pooled
    assert bare["value"].isna().tolist() == [False, True, True, False, False, False]


@pytest.mark.slow
def test_a_labs_file_scores_as_the_clean_table(tmp_path):
    t = by_weights(300, subjects=3).eval("area1 = area1 / 4").eval("area2 = area2 / 4")
    names = {"subject": "Participant", "n1": "Dots left", "n2": "Dots right", "choice": "Response"}
    names |= {"area1": "Total area L", "area2": "Total area R"}
    text = t.rename(columns=names).to_csv(sep=";", decimal=",", index=False, lineterminator="\r\n")
    file = tmp_path / "lab.csv"
    file.write_bytes(("\ufeffPilot study\r\n" + text + "2;12;1;1;14;1;1;NA\r\n").encode())
    with pytest.warns(UserWarning, match="Left out 1 of 301 rows"):
        columns = {"area1": "Total area L", "area2": "Total area R"}
        scores = numlib.score_comparison(file, columns=columns)
    pd.testing.assert_frame_equal(scores.pooled, numlib.score_comparison(t).pooled)
    assert scores.left_out["reason"].to_dict() == {303: "no choice"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"choice": [0, 1]}, "Write 1 for the array of n1"),
        ({"choice": ["left", "right"]}, "Write 1 for the array of n1"),
        ({"choice": [1, 3]}, "Row 1 of trials has the choice 3"),
        ({"area2": None}, "has area1 alone"),
        ({"area1": [5, 0]}, "area is 0"),
        ({"n1": [0, 5]}, "not a whole number from 1"),
    ],
)
def test_a_bad_table_is_refused_with_the_cause(change, message):
    with pytest.raises(ValueError, match=message):
        numlib.score_comparison(by_weights(2).assign(**change))


def test_the_shipped_adults_have_the_reference_values():
    """A plain fit of all their trials, with lapses and a side bias, gives 0.129 and 0.14."""
    pooled, webers = adults.summary("pooled"), adults.summary("subjects")["weber"]
    assert covers(pooled, "weber", 0.129) and covers(pooled, "weber", webers.median())
    assert 0.07 < pooled["value"]["lapse"] < 0.14 and covers(pooled, "size", 0.013)
    assert (webers.count(), adults.summary("curve")["trials"].sum()) == (109, 34_553)
    exponent, spread, _ = adults.summary("estimation")["value"]
    assert 0.74 <= exponent <= 0.80 and 0.18 <= spread <= 0.24


@pytest.mark.slow
@pytest.mark.parametrize("side", SPACES)
def test_measure_finds_number_size_and_spacing_apart(side):
    numbers = SPACES[side].numerosities
    data = numlib.make_dataset("dewind", 208, numbers, seed=3, side=side)
    seen = numlib.measure(data)
    assert seen["count"].tolist() == data.counts.tolist()
    logs = np.log2([data.counts, seen["ink"] ** 2 / data.counts, seen["hull"] ** 2 / data.counts])
    assert np.abs(np.corrcoef(logs) - np.eye(3)).max() < 0.2
    assert logs[1:].std(axis=1) == pytest.approx(SPACES[side].reach / 3**0.5, rel=0.15)
    assert np.abs(seen["hull"] / SPACES[side].hull / data.counts**0.5 - 1).max() < 0.5


def noisy(measure):
    rng = np.random.default_rng(0)
    return lambda images: measure(images) * np.exp(rng.normal(0, 0.1, len(images)))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("measure", "size", "spacing"),
    [
        (lambda images: images.sum(axis=(1, 2)), 1, 0),
        (numlib.load_observer("hull"), 0, 1),
        (lambda images: np.array([ndimage.label(image)[1] for image in images]), 0, 0),
    ],
    ids=["ink", "hull", "count"],
)
def test_a_meter_is_found_out(measure, size, spacing):
    weights = numlib.score_comparison(numlib.compare(noisy(measure), side=64)).pooled["value"]
    sways = weights[["size", "spacing", "side"]] / weights["number"]
    assert sways.tolist() == pytest.approx([size, spacing, 0], abs=0.12)


def test_a_noiseless_ink_meter_is_found_out_too():
    choices = numlib.compare(lambda images: torch.tensor(images).sum((1, 2)), 600, side=32)
    pooled = numlib.score_comparison(choices).pooled
    assert pooled["value"]["size"] == pytest.approx(pooled["value"]["number"], rel=0.1)
    assert (pooled["high"][:4] == np.inf).all() and pooled["high"]["lapse"] < 0.05


def test_trials_are_balanced_repeatable_and_share_no_image_between_subjects():
    seen = []
    options = {"trials": 400, "pairs": [(4, 6), (5, 5)], "side": 32}
    choices = numlib.compare(lambda x: seen.append(x) or np.zeros(len(x)), **options)
    counts = numlib.count_blobs(np.concatenate(seen))
    assert choices.groupby(["n1", "n2"]).size().to_dict() == {(4, 6): 100, (5, 5): 200, (6, 4): 100}
    assert (counts[choices[["image1", "image2"]]] == choices[["n1", "n2"]]).all(axis=None)
    assert len(counts) < 200 and (choices["image1"] != choices["image2"]).all()
    owners = choices.melt("subject", ["image1", "image2"]).groupby("value")["subject"].nunique()
    assert owners.max() == 1
    assert choices["choice"].mean() == pytest.approx(1.5, abs=0.08)  # a coin settles ties
    assert choices.equals(numlib.compare(lambda x: np.zeros(len(x)), **options))
    assert not choices.equals(numlib.compare(lambda x: np.zeros(len(x)), seed=1, **options))


def test_a_model_is_read_by_bayes_rule_within_its_own_numbers():
    model = numlib.load_model("strips-64")
    choices = numlib.compare(model, 12, pairs=[(6, 12)])
    assert (choices["choice"] == np.where(choices["n1"] == 12, 1, 2)).all()
    few = numlib.StripTransformer(32, [1, 3, 5, 7])
    assert set(numlib.compare(few, 8)["n1"]) == set(numlib.estimate(few, 6)["shown"]) == {3, 5, 7}
    with pytest.raises(ValueError, match="knows 1 to 7, so it can never answer 8"):
        numlib.estimate(few, 4, numerosities=[7, 8])


@pytest.mark.parametrize("hooked", [False, True])
def test_shared_features_give_the_posterior_of_forward(hooked):
    model = numlib.load_model("strips-64")
    if hooked:  # on the whole model, where shared features would pass it by
        model.register_forward_hook(lambda _, given, out: out + (given[1][:, :1, None] > 0) * out)
    images = numlib.make_dataset("dewind", 3, [5, 12, 20], side=64).images
    losses = [
        numlib.nll(model, numlib.Dataset(images, [n] * 3), per_image=True) * 64**2
        for n in model.numerosities
    ]
    plain = torch.tensor(-np.transpose(losses)).softmax(1)
    np.testing.assert_allclose(numlib.posterior(model, images), plain, atol=1e-3)


@pytest.mark.parametrize(
    ("observer", "options", "message"),
    [
        ("strips-64", {}, "Pass load_model"),
        (None, {}, "observer must be"),
        (lambda x: 3, {}, "one number for each"),
        (lambda x: ["3"] * len(x), {}, "one number for each"),
        (lambda x: np.full(len(x), np.nan), {}, "NaN"),
        (len, {"pairs": [(2, 9)]}, "hold 5 to 56 dots, not 2"),
        (len, {"pairs": [10, 12]}, "pairs must be a list"),
        (len, {"pairs": [(10, 12.5)]}, "whole number"),
        (numlib.StripTransformer(32, [1, 2, 3]), {}, "no two are within"),
        (numlib.StripTransformer(32, [3, 4]), {"pairs": [(4, 6)]}, "can never answer 6"),
        (numlib.StripTransformer(32), {"side": 64}, "sees images of 32 px"),
    ],
)
def test_a_bad_observer_or_design_is_refused(observer, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        numlib.compare(observer, 4, **options)


def test_saved_pictures_are_what_their_tables_say(tmp_path):
    folder = tmp_path / "for people"
    trials = numlib.save_comparison(folder, 4, pairs=[(5, 56), (20, 20)], pixels=384)
    seen = numlib.measure_pictures(folder / "pictures")
    seen = seen.set_index("pictures/" + seen["file"])
    assert len(seen) == 8 and set(seen["width"]) == {384}
    for i in (1, 2):
        own = seen.loc[trials[f"image{i}"]]
        assert own["count"].tolist() == trials[f"n{i}"].tolist()
        assert own["hull"].tolist() == pytest.approx(trials[f"hull{i}"].tolist(), rel=0.08)
        assert own["ink"].tolist() == pytest.approx(trials[f"area{i}"].tolist(), rel=0.1)
    assert sorted(numlib.load_images(folder / "pictures", side=128).counts) == sorted(seen["count"])

    filled = pd.read_csv(folder / "trials.csv").assign(subject="s1", choice=1)
    filled.to_csv(folder / "trials.csv", index=False)
    with pytest.warns(UserWarning, match="guesses"):
        assert numlib.score_comparison(folder / "trials.csv").subjects["correct"]["s1"] == 0.5
    with pytest.raises(FileExistsError, match="already in use"):
        numlib.save_comparison(folder, 4)


def guessing(exponent, spread, trials, subjects=1):
    rng = np.random.default_rng(0)
    shown, subject = rng.integers(10, 57, trials), np.arange(trials) % subjects
    estimate = (1 + subject) * shown**exponent * np.exp(rng.normal(0, spread, trials))
    return pd.DataFrame({"subject": subject, "shown": shown, "estimate": estimate})


@pytest.mark.parametrize("subjects", [1, 6])
def test_a_planted_power_law_is_recovered(subjects):
    pooled = numlib.score_estimation(guessing(0.8, 0.2, 3_000, subjects)).pooled
    assert covers(pooled, "exponent", 0.8) and not covers(pooled, "exponent", 0.85)
    assert covers(pooled, "spread", 0.2) and not covers(pooled, "spread", 0.22)


def test_a_counter_and_an_ink_meter_estimate_as_they_must():
    trials = numlib.estimate(numlib.count_blobs, 58, side=64)
    assert trials["shown"].value_counts().tolist() == [2] * 29
    assert numlib.score_estimation(trials).pooled["value"].tolist() == pytest.approx([1, 0, 1])
    ink = numlib.score_estimation(numlib.estimate(lambda x: x.sum(axis=(1, 2)), 290, side=64))
    assert ink.pooled["value"]["exponent"] == pytest.approx(0.5, abs=0.05)  # ink² = size × n


def test_estimates_that_cannot_be_fitted_are_reported(tmp_path):
    rows = "id,dots,response\na,10,5\na,20,10\na,40,20\na,30,0\na,30,\nb,10,9\n"
    (tmp_path / "e.csv").write_text(rows, "utf-8")
    with pytest.warns(UserWarning, match="Left out 3 of 6 rows"):
        scores = numlib.score_estimation(tmp_path / "e.csv")
    assert scores.pooled["value"].tolist() == pytest.approx([1, 0, 0.5], abs=1e-7)
    assert scores.left_out["reason"].to_dict() == {
        5: "estimate 0",
        6: "no estimate",
        7: "a subject of too few trials or numbers",
    }
