"""The empirical claims of Pezzelle, Marelli & Bernardi (2017), judged on a live replication."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from numlib.quantifiers import published
from numlib.quantifiers.concepts import load_concepts
from numlib.quantifiers.designs import PAPER
from numlib.quantifiers.experiments import (
    KERNELS,
    MATCHED_CUE,
    MATCHED_MODEL,
    OTHER_CUE,
    Retrieval,
    cross_modal,
    per_seed,
    run_seeds,
    vision_only,
)
from numlib.quantifiers.mappings import MODELS, STEPS
from numlib.quantifiers.metrics import error_distances
from numlib.quantifiers.scenes import make_scenes
from numlib.stats import mean
from numlib.verdicts.verdict import Verdict, decide

DEPARTURES: list[tuple[str, str, str]] = [
    (
        "188 ImageNet concepts from Cassani (2014)",
        "188 other ImageNet concepts, with five photographs each",
        "The paper's list was not available to us.",
    ),
    (
        "VGG-19's fc7 layer, 4,096 features",
        "ResNet-50's 1,000 logits",
        "The paper's features were not available to us. Logits came closer to its results than "
        "pooled features, which is a selection; both are shown.",
    ),
    (
        "400-d word2vec vectors",
        "300-d vectors from en_core_web_lg, scaled after PCA to a mean length of 1",
        "The paper's vectors were not available to us. The scaling makes a file's units harmless.",
    ),
    (
        "Distractors are less similar to the target than the average",
        "The average is taken for each target, after a centred PCA",
        "The paper does not say which average.",
    ),
    (
        "Concatenated scenes, with no layout or target vector given",
        "Objects go in random cells; the target is the same scene with targets only",
        "A cosine needs two vectors in one space, and this keeps it at 1 for 'all'.",
    ),
    (
        "An SVM with the default radial kernel, with no validation scheme given",
        "scikit-learn's defaults on a standardised cue; each half of the concepts tests the other",
        "No scene is classified by an SVM that was fitted on it.",
    ),
    (
        "lin is a linear mapping",
        "Least squares with an intercept; scenes are ranked by cosine",
        "The paper gives neither loss nor ranking.",
    ),
    (
        "Single-layer networks with ReLU",
        f"100 hidden ReLU units and a linear output; full-batch Adam at 0.01 for {STEPS} steps",
        "A ReLU output cannot be negative, as half of a scene's coordinates are. This reading "
        "came closer to the paper's results, which is a selection; the literal one is shown.",
    ),
    (
        "nn-dot brings the dot product close to 1",
        "It minimises (dot - 1)² and ranks scenes by |dot - 1|",
        "The paper gives no ranking. The dot product itself always prefers the most targets.",
    ),
    (
        "One value for each result",
        "Means over seeds, with 95% intervals",
        "A seed redraws distractors, layouts and initial weights. The concepts stay fixed.",
    ),
]

_MARGIN_RULE = (
    "Holds if the 95% interval of each margin, paired by seed, is above zero; partly if each "
    "mean is."
)
# The commonest error of each expression that the paper singles out.
_NAMED_ERRORS = {"few": "no", "most": "all", "one": "two", "two": "three", "three": "four"}


def judge(seed: int = 0, runs: int = 5, steps: int = STEPS) -> list[Verdict]:
    """Run the replication on the shipped concepts and judge each claim. Fewer runs are faster."""
    seeds, concepts = run_seeds(seed, runs), load_concepts()
    cues = pd.concat(
        make_scenes(concepts, design, s).similarities().assign(seed=s, kind=kind)
        for s in seeds
        for kind, design in PAPER.items()
    )
    retrieval = cross_modal(concepts, seeds, steps=steps)
    return [
        *_scales(cues[cues["split"] == "Train"]),
        *_classifiers(
            train=vision_only(concepts, seeds, kernels=list(KERNELS)),
            test=vision_only(concepts, seeds, splits=["Test"]),
            concatenated=vision_only(concepts, seeds, concatenated=True),
        ),
        *_mappings(retrieval.scores),
        *_errors(retrieval),
    ]


def _report(values: Mapping[str, pd.Series], spec: str) -> tuple[str, str]:
    """The columns `ours` and `seeds` of a verdict, from values by seed."""
    runs = len(next(iter(values.values())))
    ours = "; ".join(f"{name}: {mean(v):{spec}}" for name, v in values.items())
    spread = "; ".join(f"{v.min():{spec}} to {v.max():{spec}}" for v in values.values())
    return f"{ours}; {runs} seeds", spread


def _margins(
    name: str, claim: str, measure: str, paper: str, margins: Mapping[str, pd.Series], spec: str
) -> Verdict:
    estimates = [mean(margin) for margin in margins.values()]
    outcome = decide(
        holds=all(e.low > 0 for e in estimates), partly=all(e.value > 0 for e in estimates)
    )
    return Verdict(
        name, claim, f"{measure} {_MARGIN_RULE}", paper, *_report(margins, spec), outcome
    )


def _scales(train: pd.DataFrame) -> Iterator[Verdict]:
    steps, orderliness = {}, {}
    for kind, scenes in train.groupby("kind", sort=False):
        cue, other = MATCHED_CUE[str(kind)], OTHER_CUE[str(kind)]
        medians = scenes.pivot_table(cue, "seed", "rank", aggfunc="median")
        steps[f"{kind} by {cue}"] = medians.diff(axis=1).min(axis=1)
        # Rounding lets the cosines of "all", which are 1, tie as they should.
        by_seed = scenes.round(9).groupby("seed")[["rank", cue, other]]
        rho = by_seed.corr(method="spearman")["rank"].unstack()
        orderliness[str(kind)] = rho[cue] - rho[other]
    yield _margins(
        "ordered-scales",
        "Quantifiers lie in order along the cosine, and cardinals along the dot product.",
        "The smallest step between neighbouring medians in Train.",
        "ordered in Figure 2",
        steps,
        "+.3f",
    )
    yield _margins(
        "swapped-scales",
        "With the two measures swapped, the order is less clear.",
        "Spearman's correlation with the scale in Train, matched measure minus swapped.",
        "less ordered in Figure 3",
        orderliness,
        "+.3f",
    )


def _classifiers(
    train: pd.DataFrame, test: pd.DataFrame, concatenated: pd.DataFrame
) -> Iterator[Verdict]:
    def lead(table: pd.DataFrame, kind: str) -> dict[str, pd.Series]:
        cue, other = MATCHED_CUE[kind], OTHER_CUE[kind]
        first, second = (
            per_seed(table, "accuracy", kind=kind, kernel="radial", cue=c) for c in (cue, other)
        )
        return {f"{kind}, {cue} minus {other}": first - second}

    for kind, claim in {
        "quantifiers": "The cosine predicts quantifiers better than the dot product does.",
        "cardinals": "The dot product predicts cardinals better than the cosine does.",
    }.items():
        first, second = (published.SVM[kind, cues[kind]] for cues in (MATCHED_CUE, OTHER_CUE))
        yield _margins(
            f"{MATCHED_CUE[kind]}-for-{kind}",
            claim,
            "Radial SVM accuracy in Train.",
            f"{first - second:+.1%} ({first:.1%} against {second:.1%})",
            lead(train, kind),
            "+.1%",
        )
    for name, where, table in (
        ("same-on-test", "in Test", test),
        ("same-when-concatenated", "for concatenated scenes", concatenated),
    ):
        yield _margins(
            name,
            f"The same pattern appears {where}.",
            f"Radial SVM accuracy {where}.",
            "a similar pattern; no values given",
            lead(table, "quantifiers") | lead(table, "cardinals"),
            "+.1%",
        )
    overall = {kernel: per_seed(train, "accuracy", kernel=kernel) for kernel in KERNELS}
    yield _margins(
        "radial-kernel",
        "The radial kernel is the best overall.",
        "Accuracy in Train, averaged over both kinds of word and both measures.",
        "best overall; no values given",
        {f"radial minus {k}": overall["radial"] - overall[k] for k in ("linear", "polynomial")},
        "+.1%",
    )


def _mappings(scores: pd.DataFrame) -> Iterator[Verdict]:
    for kind, best in MATCHED_MODEL.items():
        ours = {model: per_seed(scores, "mAP", kind=kind, model=model) for model in MODELS}
        rivals = [model for model in MODELS if model != best]
        paper = {model: published.mean_map(kind, model) for model in MODELS}
        yield _margins(
            f"{best}-for-{kind}",
            f"{best} is the best mapping for {kind}.",
            "mAP, averaged over the four expressions.",
            "; ".join(f"over {rival}: {paper[best] - paper[rival]:+.2f}" for rival in rivals),
            {f"over {rival}": ours[best] - ours[rival] for rival in rivals},
            "+.3f",
        )

    def lead(model: str, expression: str, metric: str) -> pd.Series:
        """By seed, over the rival with the higher mean."""
        ours = {m: per_seed(scores, metric, expression=expression, model=m) for m in MODELS}
        return ours.pop(model) - max(ours.values(), key=lambda values: values.mean())

    winners = {"no": "nn-cos", "few": "nn-cos", "most": "nn-dot", "all": "nn-cos"}
    leads = {f"{m} on '{word}'": lead(m, word, "mAP") for word, m in winners.items()}
    won = sum(values.mean() > 0 for values in leads.values())
    yield Verdict(
        "quantifier-by-quantifier",
        "nn-cos has the highest mAP on 'no', 'few' and 'all', and nn-dot on 'most'.",
        "Mean lead over the best rival. Holds if all four are positive; partly if three are.",
        "+0.09; +0.09; +0.01; +0.25",
        *_report(leads, "+.3f"),
        decide(holds=won == 4, partly=won == 3),
    )
    cardinals = PAPER["cardinals"]["expression"].unique()
    leads = {f"'{w}' {m}": lead("nn-dot", w, m) for w in cardinals for m in ("mAP", "P2")}
    won = sum(values.mean() > 0 for values in leads.values())
    narrowest = min(leads, key=lambda name: leads[name].mean())
    yield Verdict(
        "cardinal-by-cardinal",
        "nn-dot has the highest mAP and P2 on every cardinal.",
        "Mean lead over the best rival. Holds if all eight are positive; partly if six are.",
        "8 of 8; narrowest +0.01",
        *_report({f"{won} of 8; narrowest, {narrowest}": leads[narrowest]}, "+.3f"),
        decide(holds=won == 8, partly=won >= 6),
    )


def _errors(retrieval: Retrieval) -> Iterator[Verdict]:
    def excess(confusion: pd.DataFrame) -> float:
        neighbours = error_distances(confusion).iloc[0]
        return float(neighbours["observed"] - neighbours["chance"])

    def opposite(confusion: pd.DataFrame) -> float:
        ends = confusion.to_numpy()[[0, -1]]
        return float((ends[0, -1] + ends[1, 0]) / ends.sum())

    ours = {kind: retrieval.confusions(kind=kind, model=m) for kind, m in MATCHED_MODEL.items()}
    yield _margins(
        "errors-on-neighbours",
        "The best models confuse expressions that are close on the scale.",
        "The share of errors on a neighbour, minus that share if errors fell evenly.",
        "; ".join(f"{kind}: {excess(t):+.1%}" for kind, t in published.TABLE_3.items()),
        {kind: pd.Series(map(excess, tables)) for kind, tables in ours.items()},
        "+.1%",
    )
    shares = {kind: pd.Series(map(opposite, tables)) for kind, tables in ours.items()}
    worst = max(values.mean() for values in shares.values())
    yield Verdict(
        "opposite-end",
        "They seldom retrieve the opposite end of the scale.",
        "The share of an end's retrievals that come from the other end. Holds if both means are "
        "under 10%; partly if under chance, 25%.",
        "; ".join(f"{kind}: {opposite(t):.1%}" for kind, t in published.TABLE_3.items()),
        *_report(shares, ".1%"),
        decide(holds=worst < 0.1, partly=worst < 0.25),
    )
    found, rates = 0, {}
    for tables in ours.values():
        for word in tables[0].index.intersection(list(_NAMED_ERRORS)):
            rows = pd.DataFrame([table.loc[word] for table in tables])
            commonest = rows.drop(columns=word).mean().idxmax()
            found += commonest == _NAMED_ERRORS[word]
            rates[f"'{word}' for '{commonest}'"] = rows[commonest] / np.sum(rows, axis=1)
    yield Verdict(
        "named-confusions",
        "nn-cos takes 'few' for 'no' and 'most' for 'all'; nn-dot takes 'one', 'two' and "
        "'three' for the next cardinal.",
        "Holds if each of the five is that expression's commonest error; partly if three are.",
        "all five, in Table 3",
        *_report(rates, ".0%"),
        decide(holds=found == 5, partly=found >= 3),
    )
