"""Agreement finds the quirks of trials that were planted in both, and nothing else."""

import numpy as np
import pandas as pd
import pytest

import numlib
from numlib.tasks.agreement import _basis, _rest, correlations

PAIRS = np.array([(10, 11), (14, 16), (16, 20), (12, 18), (8, 16)])


def lab(seed, model=0.0, people=0.0, distinct=False, trials=200):
    """All have a strong side bias. `model` and `people` weigh one quirk of each trial."""
    rng = np.random.default_rng(seed)
    numbers = np.resize(np.vstack([PAIRS, PAIRS[:, ::-1]]), (trials, 2))
    n1, n2 = (rng.integers(20, 57, (trials, 2)) if distinct else numbers).T
    names = {f"image{i}": [f"{k}-{i}.png" for k in range(trials)] for i in (1, 2)}
    table, quirk = pd.DataFrame({"n1": n1, "n2": n2, **names}), rng.normal(size=trials)

    def answers(subject, weight):
        pull = (n1 - n2) / np.hypot(n1, n2) / 0.2 + 0.8 + weight * quirk
        return table.assign(subject=subject, choice=2 - (rng.normal(size=trials) < pull))

    group = pd.concat([answers(f"p{i}", people) for i in range(12)], ignore_index=True)
    return answers("model", model), group.sample(frac=1, random_state=seed)


def correlated(model, people):
    """`agreement`, less the reading of the tables, which takes most of its time."""
    basis = _basis(np.log2(model["n1"] / model["n2"]).to_numpy().round(9))
    choices = np.r_[model["choice"], people["choice"].sort_index()].reshape(-1, len(model))
    rests = np.array([_rest(2.0 - each, basis) for each in choices])
    return correlations(rests[0], rests[1:], np.linalg.matrix_rank(basis))


@pytest.mark.parametrize("distinct", [False, True])
def test_reading_the_tables_changes_no_value_and_no_interval(distinct):
    tables = lab(0, 1, 1, distinct)
    pd.testing.assert_frame_equal(numlib.agreement(*tables), correlated(*tables))


def test_the_values_are_plain_correlations_within_ratio_and_side():
    model, people = lab(0, 1, 1)
    both = pd.concat([model, people], ignore_index=True)
    both["error"] = both["choice"] != 2 - (both["n1"] > both["n2"])
    both["error"] = both["error"] - both.groupby(["subject", "n1", "n2"])["error"].transform("mean")
    plain = both.pivot_table("error", "image1", "subject").corr().to_numpy()
    ours, theirs = plain[0, 1:].mean(), plain[1:, 1:][np.triu_indices(12, 1)].mean()
    found = numlib.agreement(model, people)["value"]
    assert found.tolist() == pytest.approx([ours, theirs, ours - theirs]) and ours > 0.2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "zero"),
    [
        ({}, ["model", "people", "difference"]),
        ({"distinct": True}, ["model", "people", "difference"]),
        ({"people": 1}, ["model"]),
        ({"model": 1, "people": 1}, ["difference"]),
    ],
)
def test_intervals_hold_zero_only_where_it_is_true(options, zero):
    labs = pd.concat(correlated(*lab(seed, **options)) for seed in range(30))
    held = (labs["low"] * labs["high"] < 0).groupby(level=0).sum()
    assert held[zero].min() >= 25 and (held.drop(zero) <= 2).all()
    assert labs["value"].groupby(level=0).mean()[zero].abs().max() < 0.02


def test_files_with_keys_a_dropout_and_slips_are_read(tmp_path):
    model, people = lab(0, 1, 1)
    people = people[(people["subject"] != "p0") | (people.index < 90)]
    right = model.assign(choice=2 - (model["n1"] > model["n2"]))
    slips = [right.assign(subject="x"), right.assign(subject="y", choice=3 - right["choice"])]
    for name, rows in pd.concat([people, *slips]).groupby("subject"):
        rows = rows.assign(choice=rows["choice"].map({1: "f", 2: "j"})).drop(columns="subject")
        rows.to_csv(tmp_path / f"{name}.csv", index=False)
    with pytest.warns(UserWarning, match="No trial is left for 2 subject") as said:
        found = numlib.agreement(model, tmp_path, codes={"f": 1, "j": 2})
    assert "left_out" not in str(said[0].message)
    pd.testing.assert_frame_equal(found, numlib.agreement(model, people))


def test_what_cannot_be_compared_is_refused():
    model, people = lab(0)
    for wrong, message in [
        (model.assign(choice=2 - (model["n1"] > model["n2"])), "never errs"),
        (model.assign(n1=model["n1"] + 1), "one study"),
        (model.assign(image1="other/" + model["image1"]), "did not see"),
        (model[:15], "Only 15 trials"),
        (people, "one choice"),
    ]:
        with pytest.raises(ValueError, match=message):
            numlib.agreement(wrong, people)
