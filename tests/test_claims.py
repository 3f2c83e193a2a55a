"""How a claim is read and its seeds add up to a verdict, and the intervals that it rests on."""

from dataclasses import replace

import numpy as np
import pytest

from numbook.verdicts import claims, shipped
from numbook.verdicts.shipped import combine
from numbook.verdicts.sources import Source
from numlib import stats

OUTCOMES = {"H": "holds", "P": "partly", "F": "does not hold"}


@pytest.mark.parametrize(
    ("seeds", "outcome"),
    {"H": "H", "HHHHH": "H", "HHHHF": "P", "PPF": "P", "HF": "F", "HFF": "F", "HPFFF": "F"}.items(),
)
def test_partly_needs_most_seeds(seeds, outcome):
    assert combine([OUTCOMES[each] for each in seeds]) == OUTCOMES[outcome]


CLAIM = claims.Claim(
    "mine",
    {},
    "text",
    "rule",
    ours="{share:.0%} exact",
    detail="{dots.value:.1f} dots",
    holds={"share": {"above": 0.8}},
    partly={"share": {"above": 0.55}},
    measure="planted",
)


def test_a_row_leads_with_the_mean_and_range(monkeypatch):
    monkeypatch.setitem(shipped.MEASURES, "planted", lambda x: {"share": x, "dots": 10 * x})
    verdict = shipped.apply(CLAIM, {"a": [0.9, 0.6, 0.5, 0.6]})
    assert (verdict.ours, verdict.detail) == ("65% (4 seeds: 50% to 90%) exact", "6.5 dots")
    assert verdict.seeds == "✓◐✗◐"
    assert verdict.outcome == "partly"
    assert shipped.apply(CLAIM, {"a": [0.9]}).seeds == "one network"
    assert shipped.apply(CLAIM, {"a": []}).outcome == "not tested"


@pytest.mark.parametrize(
    ("a", "b", "outcome"),
    [
        ([2] * 5, [1] * 3, "holds"),
        ([1] * 5, [2] * 3, "does not hold"),
        ([2] * 5, [1] * 2, "partly"),
        ([1], [2] * 5, "not tested"),
    ],
)
def test_a_comparison_needs_three_seeds_a_side(monkeypatch, a, b, outcome):
    def measure(first, second):
        return {"share": float(min(first) > max(second)), "dots": 0}

    monkeypatch.setitem(shipped.MEASURES, "planted", measure)
    verdict = shipped.apply(replace(CLAIM, against=["b"]), {"a": a, "b": b})
    assert verdict.outcome == outcome
    assert f"{len(a)} of a, {len(b)} of b" in verdict.seeds


@pytest.mark.parametrize(
    ("word", "bound", "met"),
    [
        ("at_least", 2, True),
        ("above", 2, False),
        ("at_most", 2, True),
        ("below", 2, False),
        ("below", "other", True),
        ("interval_above", 0.9, True),
        ("interval_above", 1.5, False),
        ("interval_below", 3.1, True),
        ("interval_below", 2.5, False),
    ],
)
def test_a_condition_means_what_it_says(word, bound, met):
    claim = replace(CLAIM, holds={"x": {word: bound}}, partly={})
    outcome = claim.outcome({"x": stats.Estimate(2, 1, 3, 10), "other": 5})
    assert outcome == ("holds" if met else "does not hold")


FILE = """
[claim.mine]
text = "It draws twos."
rule = "Half are exact."
model = "uniform"
measure = "share"
options = { asked = [2] }
ours = "{share:.0%} exact"
holds.share.at_least = 0.5
"""


def judged(tmp_path, monkeypatch, text):
    (tmp_path / "claims").mkdir(exist_ok=True)
    (tmp_path / "claims" / "own.toml").write_text(text, encoding="utf-8")
    monkeypatch.setattr(claims, "DATA", tmp_path)
    return [shipped.apply(each, {"uniform": [Source("uniform")]}) for each in claims.load("own")]


def test_an_edited_threshold_changes_the_verdict(tmp_path, monkeypatch):
    stricter = '[claim.strict]\ntext = ""\nlike = "mine"\nholds.share.above = 1'
    first, second = judged(tmp_path, monkeypatch, FILE + stricter)
    assert (first.outcome, second.outcome, second.rule) == ("holds", "does not hold", first.rule)


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("model =", "modle =", "mine.*modle"),
        ('"share"', '"shar"', "mine.*shar'"),
        ("holds.share", "holds.exact", "mine.*exact"),
        ("at_least", "atleast", "mine.*atleast"),
        ("holds.share.at_least = 0.5", "holds = {}", "mine.*holds"),
        ("at_least = 0.5", "at_least = 0.5\nlike = 'yours'", "mine.*yours"),
        ("{share:", "{shares:", "mine.*shares"),
        ("[2]", "[2, 9]", r"never ask for \[9\]"),
    ],
)
def test_a_slip_in_a_claim_is_refused_by_name(tmp_path, monkeypatch, right, wrong, message):
    with pytest.raises(ValueError, match=message):
        judged(tmp_path, monkeypatch, FILE.replace(right, wrong))


def test_a_difference_of_shares_matches_newcombes_example():
    first, second = (stats.share(np.arange(n) < hits) for hits, n in ((56, 70), (48, 80)))
    assert stats.difference(first, second)[:3] == pytest.approx((0.2, 0.0524, 0.3339), abs=5e-5)


def test_a_mean_of_shares_has_an_interval_within_0_and_1():
    rng = np.random.default_rng(0)
    for shares in [[1, 1], [0, 0], [0, 1], [1, 0.999, 1], *rng.beta(0.3, 0.3, (50, 3))]:
        value, low, high, _ = stats.mean_share(shares)
        assert 0 <= low <= value <= high <= 1 and value == pytest.approx(np.mean(shares))
    assert stats.mean([1, 0.9, 1]).high > 1
    middling = [0.5, 0.52, 0.47, 0.51, 0.49]
    assert stats.mean_share(middling) == pytest.approx(stats.mean(middling), abs=1e-4)
    assert np.isnan(stats.mean_share([0.3]).low)
    with pytest.raises(ValueError, match="from 0 to 1"):
        stats.mean_share([20, 30])


def test_that_interval_covers_a_true_share_near_the_ceiling():
    draws = np.random.default_rng(1).binomial(200, 0.97, (400, 5)) / 200
    covered = [each.low <= 0.97 <= each.high for each in map(stats.mean_share, draws)]
    assert 0.92 <= np.mean(covered) <= 0.98
