"""The verdicts on the shipped models, and the same rules on results planted to fail them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
import torch

import numlib
from numbook import published
from numbook.verdicts import drawings, observers, shipped, weights
from numbook.verdicts.sources import Authors, Source
from numlib import stats
from numlib.pretrained import tables

CLAIMS = {claim.name: claim for claim in shipped.load("boccato") + shipped.load("beyond")}
EIGHT = range(1, 9)
OUTCOMES = {
    "holds": """area-counter counters loss draws-uniform near-misses errors-grow
        variability-grows approximate draws-non-uniform draws-squares shapes-apart
        six-beats-five no-seven no-order-at-first not-monotonic two-components
        non-uniform-counts-objects levels-rise tally-counts-objects counts-beyond long-line
        long-interpolation long-errors tally-from-pixels strips-by-number uniform-by-number
        non-uniform-by-number photographs-by-number
        bounded-like-people bounded-subitizes bounded-needs-both capacity-grows
        untrained-neurons diet-opens-a-gap needs-memory
        beats-painters enough-images belief-as-sharp few-heads marked-by-its-top
        steered-to-eight""",
    "partly": """small-numbers half-a-step distortion number-line one-component
        weber made-exact exact-to-ten exact-to-twenty exact-to-thirty euler-number
        belief-by-number exact-to-forty formula steered-to-seven
        untrained-by-number neurons-again interpolation six beats-other-models
        photographs-as-sharp photographs-help
        trained-neurons neurons-last neurons-not-contour trained-not-contour""",
    "does not hold": """up-to-three always-two periodic six-and-seven uniform-counts-objects
        like-a-child compressed long-weber strips-as-sharp trained-matter
        bounded-connected
        neurons-matter diet-makes-exact diet-like-a-child learning-rate
        counts-anything adding-is-enough
        attention-counts non-uniform-is-harder sizes""",
}


def by_name(outcomes):
    return {name: outcome for outcome, names in outcomes.items() for name in names.split()}


@pytest.mark.slow
def test_no_verdict_has_changed(monkeypatch):
    def few(kind, size=200, *more, **options):  # the chapter counts the whole test split
        return numlib.make_dataset(kind, size, *more, **options)

    monkeypatch.setattr(drawings, "make_dataset", few)
    verdicts = shipped.judge("boccato") + shipped.judge("beyond") + shipped.judge("inside")
    assert {each.name: each.outcome for each in verdicts} == by_name(OUTCOMES)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "expected", "note"),
    [
        (
            "uniform-paper",
            {
                "holds": """draws-uniform small-numbers near-misses errors-grow variability-grows
                    approximate number-line no-order-at-first not-monotonic two-components""",
                "partly": "one-component",
                "does not hold": "loss periodic six-and-seven",
            },
            "no failure of the authors' model",
        ),
        (
            "uniform-authors",
            {
                "holds": """loss draws-uniform near-misses errors-grow variability-grows approximate
                    no-order-at-first not-monotonic periodic six-and-seven""",
                "partly": "small-numbers number-line one-component",
                "does not hold": "two-components",
            },
            "One other collapsed",
        ),
    ],
)
def test_no_verdict_on_the_papers_recipe_has_changed(model, expected, note):
    verdicts = shipped.judge_again(model)
    assert {each.name: each.outcome for each in verdicts} == by_name(expected)
    assert note in verdicts[0].note


def test_of_the_authors_other_seeds_one_collapsed_and_one_was_still_improving():
    collapsed, stopped = (tables.log(f"authors-seed-{seed}")["validation_loss"] for seed in (0, 1))
    assert collapsed.iloc[-1] > 2 * collapsed.min()
    assert (stopped.diff().dropna() < -0.001).all()  # the gain that the authors' rule asks for


def test_only_a_run_by_the_papers_recipe_is_judged_as_one():
    with pytest.raises(ValueError, match="uniform-authors"):
        shipped.judge_again("uniform")


def test_the_authors_slope_matches_a_plain_fit():
    counts = published.counts("uniform").groupby("asked")["generated"]
    plain = np.polyfit(np.log(counts.mean()), np.log(counts.std()), 1)[0]
    assert drawings.variability(Authors("uniform"))["slope"].value == pytest.approx(plain)
    assert plain == pytest.approx(0.36, abs=0.005)


def test_the_authors_counts_are_judged_by_our_rule():
    row = shipped.apply(CLAIMS["six"], {"up-to-5": []}).published  # 35 of 64, at α = 1.5
    assert row.startswith("Authors' notebook: 54.7% ") and row.endswith("By this rule: holds.")


def drawing(draw, asked=EIGHT):
    """256 samples of each request, where sample i of n holds draw(n, i) well-formed dots."""
    rows = [(n, draw(n, i)) for n in asked for i in range(256)]
    table = pd.DataFrame(rows, columns=["asked", "generated"])
    return table.assign(objects=table["generated"], ink=33 * table["generated"], squares=1)


@dataclass(frozen=True)
class Planted(Source):
    """A seed with these samples in every experiment, or these first two components."""

    planted: object = None

    def table(self, experiment):
        return self.planted

    def plane(self):
        return self.planted


def outcome(name, plant=lambda model, seed: None, seeds=3):
    """The outcome of a claim if each seed of each model has plant(model, seed)."""
    claim = CLAIMS[name]
    sides = {
        model: [Planted(model, plant(model, seed)) for seed in range(seeds)]
        for model in shipped.sides(claim)
    }
    return shipped.apply(claim, sides).outcome


def test_a_model_that_ignores_the_request_supports_no_claim_about_its_counts():
    guesses = drawing(lambda n, i: i % 8 + 1, [0.5, *EIGHT])
    whole = guesses.query("asked >= 1")
    names = """draws-uniform small-numbers near-misses errors-grow variability-grows approximate
        draws-non-uniform up-to-three draws-squares shapes-apart interpolation always-two six
        six-beats-five half-a-step distortion one-component two-components six-and-seven weber
        made-exact counts-beyond"""
    for name in names.split():
        table = guesses if name == "half-a-step" else whole
        assert outcome(name, lambda *_, table=table: table, seeds=1) == "does not hold", name


@pytest.mark.parametrize(
    ("name", "draw", "expected"),
    [
        ("approximate", lambda n, i: n + (i % 2), "holds"),
        ("approximate", lambda n, i: n + (i == 0), "holds"),  # accuracy is not punished
        ("approximate", lambda n, i: n, "does not hold"),
        ("approximate", lambda n, i: n if i else 9 - n, "does not hold"),  # rare, but wild
        ("near-misses", lambda n, i: n, "does not hold"),
        ("up-to-three", lambda n, i: n + 3 * (i == 0), "holds"),
        ("up-to-three", lambda n, i: n + 2 * (i == 0), "partly"),
        ("up-to-three", lambda n, i: n + 4 * (i == 0), "does not hold"),
        ("up-to-three", lambda n, i: n + 3 * (i == 0 and n == 8), "does not hold"),  # 1 in 2,048
        ("errors-grow", lambda n, i: n + (i < 50 + (n > 4)), "does not hold"),  # a hair's gap
        ("six-and-seven", lambda n, i: 13 - n if n in (6, 7) and i < 23 else n, "does not hold"),
        ("six-and-seven", lambda n, i: 13 - n if n in (6, 7) and i < 100 else n, "holds"),
        ("no-seven", lambda n, i: 6 + i % 2, "does not hold"),
        ("weber", lambda n, i: n * (4 + i % 3), "holds"),
        ("weber", lambda n, i: 100 * n + round(30 * n**0.5) * (i % 3 - 1), "does not hold"),
    ],
)
def test_a_rule_on_planted_counts(name, draw, expected):
    table = drawing(draw, [2, 2.5, 3] if name == "no-seven" else EIGHT)
    assert outcome(name, lambda *_: table, seeds=1) == expected


@pytest.mark.parametrize(
    ("name", "worse", "by", "seeds", "expected"),
    [
        ("non-uniform-is-harder", "non-uniform", 80, 3, "holds"),
        ("non-uniform-is-harder", "non-uniform", 8, 3, "does not hold"),  # less than seeds differ
        ("non-uniform-is-harder", "non-uniform", 80, 1, "not tested"),
        ("needs-memory", "varied-none", 80, 3, "holds"),
        ("needs-memory", "varied-attention", 80, 3, "does not hold"),
        ("attention-counts", "varied-sum", 80, 3, "does not hold"),  # the other still matches it
        ("beats-other-models", "gan", 80, 3, "does not hold"),
        ("sizes", "uniform-s", 8, 3, "holds"),
        ("sizes", "uniform-s", 40, 3, "does not hold"),
        ("sizes", "uniform-s", 8, 1, "partly"),
        ("sizes", "uniform-s", 40, 1, "not tested"),
    ],
)
def test_a_comparison_on_planted_seeds(name, worse, by, seeds, expected):
    def samples(model, seed):
        return drawing(lambda n, i: n + (i < 20 + 10 * seed + by * (model == worse)))

    assert outcome(name, samples, seeds) == expected


@pytest.mark.parametrize(
    ("name", "misses", "expected"),
    [
        ("diet-makes-exact", lambda n, skewed: 2 if skewed else 30, "holds"),
        ("diet-makes-exact", lambda n, skewed: 40 if skewed else 80, "does not hold"),
        ("diet-opens-a-gap", lambda n, skewed: 10 * n + 20 * skewed, "does not hold"),
    ],
)
def test_a_diet_on_planted_seeds(name, misses, expected):
    def samples(model, seed):
        return drawing(lambda n, i: n + (i < misses(n, "skewed" in model) + seed * (n > 1)))

    assert outcome(name, samples) == expected


@pytest.mark.parametrize(
    ("name", "pc1", "pc2", "expected"),
    [
        ("periodic", EIGHT, np.sin(1.5 * np.arange(8)), "holds"),
        ("periodic", EIGHT, (np.arange(8) - 3.5) ** 2, "does not hold"),
        ("not-monotonic", EIGHT, EIGHT, "does not hold"),
        ("number-line", [3, 8, 1, 6, 2, 7, 4, 5], EIGHT, "does not hold"),
    ],
)
def test_a_rule_on_planted_components(name, pc1, pc2, expected):
    assert outcome(name, lambda *_: np.array([pc1, pc2], float), seeds=1) == expected


def test_order_before_training_would_be_noticed(monkeypatch):
    ordered = numlib.PixelTransformer("S")
    ordered.starts.data += torch.arange(8.0)[:, None]
    monkeypatch.setattr(weights, "PixelTransformer", lambda **_: ordered)
    assert outcome("no-order-at-first", seeds=1) == "does not hold"


def test_poor_losses_and_counters_fail(monkeypatch):
    monkeypatch.setattr(tables, "loss", lambda run: stats.Estimate(0.09, 0.089, 0.091, 3_200))
    logs = {True: {"validation_loss": [0.2, 0.085]}, False: {"validation_loss": [0.2, 0.08]}}
    monkeypatch.setattr(tables, "log", lambda run: pd.DataFrame(logs["4000" in run]))
    few = numlib.make_dataset(size=8)
    monkeypatch.setattr(drawings, "make_dataset", lambda *_, **__: few)
    for module, counter in (drawings.area, "by_area"), (drawings.resnet, "classify"):
        monkeypatch.setattr(module, counter, lambda *_: few.counts.clip(max=7))
    for name in ("loss", "enough-images", "area-counter", "counters"):
        assert outcome(name) == "does not hold", name


def test_a_model_that_gets_worse_does_not_rise_through_levels(monkeypatch):
    stages = [drawing(lambda n, i, top=top: min(n, top) + (n > top) * 9) for top in range(5, 0, -1)]
    snapshots = pd.concat(
        [t.groupby("asked").head(3).assign(images=i) for i, t in enumerate(stages)],
        ignore_index=True,
    )
    monkeypatch.setattr(tables, "samples", lambda *_: snapshots)
    assert outcome("levels-rise", seeds=1) == "does not hold"
    assert outcome("like-a-child", seeds=1) == "holds"


def test_a_mix_of_both_cues_is_not_going_by_objects(monkeypatch):
    mixed = tables.interventions("uniform").assign(slip=[0, 1] * 288)
    monkeypatch.setattr(
        tables, "interventions", lambda _: mixed.eval("added = 6 - (dots + ink) / 2 + slip")
    )
    assert outcome("tally-counts-objects") == "does not hold"


def test_a_seed_without_an_intervention_table_is_left_out(monkeypatch):
    path = tables.path
    lost = ("interventions", "uniform-2")
    monkeypatch.setattr(tables, "path", lambda *at: path("none", "") if at == lost else path(*at))
    runs = [run.name for run in shipped.sides(CLAIMS["uniform-counts-objects"])["uniform"]]
    assert runs == ["uniform", "uniform-1", "uniform-3", "uniform-4"]


def test_an_ink_meter_in_any_observers_place_does_not_see_number(monkeypatch):
    ink = observers._card("ink")
    monkeypatch.setattr(observers, "_card", lambda name: ink)
    for name in ("strips-by-number", "strips-as-sharp", "photographs-help", "bounded-like-people"):
        assert outcome(name) == "does not hold", name
