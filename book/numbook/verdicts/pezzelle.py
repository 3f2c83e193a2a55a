"""The margins behind the claims of Pezzelle et al. (2017), each beside a null of pure noise.

The real mappings are trained afresh. To save time, the first experiment and the null ship as tables
for the default seeds and steps. `python -m numbook margins` remakes them.
"""

from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from numbook import DATA, patchworks, published
from numbook.retrievals import MATCHED_CUE, OTHER_CUE, error_distances, per_seed, run_seeds
from numbook.verdicts import claims
from numbook.verdicts.claims import Numbers, Verdict
from numlib import checks
from numlib.quantifiers.concepts import Concepts, load_concepts
from numlib.quantifiers.designs import PAPER
from numlib.quantifiers.experiments import (
    KERNELS,
    MATCHED_MODEL,
    Retrieval,
    cross_modal,
    vision_only,
)
from numlib.quantifiers.mappings import STEPS
from numlib.quantifiers.scenes import make_scenes
from numlib.stats import mean

VISION, NOISE = DATA / "vision-margins.csv", DATA / "noise-margins.csv"
# These two decide which columns the shipped margins have.
_WINNERS = {"no": "nn-cos", "few": "nn-cos", "most": "nn-dot", "all": "nn-cos"}
_CONFUSED = {"few": "no", "most": "all", "one": "two", "two": "three", "three": "four"}


def judge(seed: int = 0, runs: int = 5, steps: int = STEPS) -> list[Verdict]:
    """Judge each claim on the shipped concepts, and on noise. Fewer runs are faster."""
    seeds, concepts = run_seeds(seed, runs), load_concepts()
    vision = pd.read_csv(VISION, index_col=["vectors", "seed"])
    if not set(seeds) <= set(vision.index.unique("seed")):
        vision = vision_margins(concepts, seeds)
    run = partial(cross_modal, concepts, seeds, steps=steps)
    ours = margins(run()).join(_narrowest(vision.loc["real"]))
    noise = pd.read_csv(NOISE, index_col="seed").reindex(seeds)
    if steps != STEPS or noise.isna().any(axis=None):
        noise = noise_margins(concepts, seeds, steps)
    noise = _narrowest(noise.join(vision.loc["noise"]))
    controls = _controls(run(models=["lin", "matched"], hidden=False).scores)

    verdicts = []
    for claim in claims.load("pezzelle"):
        checks.one_of("claim", claim.name, list(ours))
        real, null = (
            _numbers(each[claim.name], noise[claim.name], controls.get(claim.name, {}))
            for each in (ours, noise)
        )
        outcome = claim.outcome(real)
        verdict = claim.verdict(
            [real],
            outcome=outcome,
            seeds=claim.quote(claim.seeds, [real]),
            null=claim.quote(claim.null or claim.ours, [null]),
            needs_no_vision=outcome == claim.outcome(null) == "holds",
        )
        verdicts.append(verdict)
    return verdicts


def margins(retrieval: Retrieval) -> pd.DataFrame:
    """By seed, the number behind each claim about the mappings."""
    return _narrowest(_by_seed(retrieval))


def published_margins() -> pd.Series:
    """The same numbers, from the paper's tables."""
    printed = _mapping_margins(published.TABLE_2.droplevel(0), published.TABLE_3)
    return _narrowest(pd.DataFrame([printed])).iloc[0]


def shipped_margins(vectors: str) -> pd.DataFrame:
    """By seed, the number behind each claim of the first experiment, with "real" or "noise"."""
    return _narrowest(pd.read_csv(VISION, index_col=["vectors", "seed"]).xs(vectors))


def _numbers(by_seed: pd.Series, noise: pd.Series, controls: Numbers) -> Numbers:
    """What a claim may test and quote. Its `excess` is over the margin with noise."""
    ends = {"runs": len(by_seed), "least": by_seed.min(), "most": by_seed.max()}
    return {"margin": mean(by_seed), "excess": mean(by_seed - noise), **ends, **controls}


def _controls(single: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """By claim, its margin in the `paper`, as the `literal` single layer, and with `pictures`."""
    found = {name: {"paper": margin} for name, margin in published_margins().items()}
    cues, matches = patchworks.load_patchworks()
    ways = {"pictures": "whole", "cells": "cells added"}
    seen = cues[cues["scene"].isin(ways.values())]
    pictures = patchworks.margins(patchworks.accuracies(seen, matches))
    for kind, model in MATCHED_MODEL.items():
        found[f"ordered-{kind}"] = {"paper": np.abs(np.diff(published.MEDIANS[kind])).min()}
        first, second = (published.SVM[kind, cue[kind]] for cue in (MATCHED_CUE, OTHER_CUE))
        found[f"train-{kind}"] = {"paper": first - second}
        for name, way in ways.items():
            found[f"train-{kind}"][name] = " and ".join(
                f"{pictures[kind, encoder, way]['other measure'].value:+.1%} with {encoder}"
                for encoder in patchworks.ENCODERS
            )
        own, lin = (per_seed(single, "mAP", kind=kind, model=m) for m in (model, "lin"))
        found[f"{model}-for-{kind}"]["literal"] = mean(own - lin)
    return found


def _leads(name: str, values: pd.Series, best: str) -> dict[str, float]:
    return {f"{name}/{rival}": values[best] - value for rival, value in values.drop(best).items()}


def _narrowest(table: pd.DataFrame) -> pd.DataFrame:
    """Of the columns `claim/rival`, each claim's lowest on average, under the claim's name."""
    chosen = table.mean().fillna(0).groupby(lambda column: column.partition("/")[0]).idxmin()
    return table[list(chosen)].set_axis(chosen.index, axis=1)


def _by_seed(retrieval: Retrieval) -> pd.DataFrame:
    rows = {}
    for seed, scores in retrieval.scores.groupby("seed"):
        table = scores.pivot(index="expression", columns="model", values=["mAP", "P2"])
        errors = {
            k: retrieval.confusion(seed=seed, kind=k, model=m) for k, m in MATCHED_MODEL.items()
        }
        rows[seed] = _mapping_margins(table.swaplevel(axis=1), errors)
    return pd.DataFrame(rows).T.rename_axis("seed")


def _mapping_margins(table_2: pd.DataFrame, table_3: dict[str, pd.DataFrame]) -> dict[str, float]:
    """Each claim's number, from one seed's two tables or from the paper's."""
    by = {metric: pd.DataFrame(table_2.xs(metric, axis=1, level=1)) for metric in ("mAP", "P2")}
    quantifiers, cardinals = (by["mAP"].loc[table_3[kind].index].mean() for kind in PAPER)
    found = {
        "nn-cos-for-quantifiers": quantifiers["nn-cos"] - quantifiers["lin"],
        "nn-cos-over-nn-dot": quantifiers["nn-cos"] - quantifiers["nn-dot"],
    } | _leads("nn-dot-for-cardinals", cardinals, "nn-dot")
    for metric, word in product(by, table_3["cardinals"].index):
        found |= _leads(f"cardinal-by-cardinal/{word}/{metric}", by[metric].T[word], "nn-dot")
    for word, model in _WINNERS.items():
        found |= _leads(f"best-on-{word}", by["mAP"].T[word], model)
    for kind, counts in table_3.items():
        near, ends = error_distances(counts).iloc[0], counts.to_numpy()[[0, -1]]
        found[f"neighbours-{kind}"] = near["observed"] - near["chance"]
        found[f"opposite-{kind}"] = (ends[0, -1] + ends[1, 0]) / ends.sum()
        for word in counts.index.intersection(list(_CONFUSED)):
            row = counts.T[word]
            found |= _leads(f"confused-{word}", row.drop(word) / row.sum(), _CONFUSED[word])
    return found


def noise_margins(concepts: Concepts, seeds: Sequence[int], steps: int = STEPS) -> pd.DataFrame:
    """The numbers behind the claims about mappings, by seed, with noise for every vector."""
    return _by_seed(cross_modal(concepts, seeds, steps=steps, noise=True))


def vision_margins(concepts: Concepts, seeds: Sequence[int]) -> pd.DataFrame:
    """The number behind each claim of the first experiment, by seed, on `concepts` and on noise."""
    rows = {}
    for seed in seeds:
        for vectors, used in {"real": concepts, "noise": concepts.as_noise(seed)}.items():
            train = vision_only(used, [seed], kernels=list(KERNELS))
            kernels = train.groupby("kernel")["accuracy"].mean()
            found = _leads("radial-kernel", kernels, "radial")
            svms = {
                "train": train[train["kernel"] == "radial"],
                "test": vision_only(used, [seed], splits=["Test"]),
                "concatenated": vision_only(used, [seed], concatenated=True),
            }
            for kind, design in PAPER.items():
                cue, other = MATCHED_CUE[kind], OTHER_CUE[kind]
                cues = make_scenes(used, design, seed).similarities().query("split == 'Train'")
                found[f"ordered-{kind}"] = cues.groupby("rank")[cue].median().diff().min()
                # Rounding lets the cosines of "all", which are 1, tie as they should.
                rho = cues[["rank", cue, other]].round(9).corr("spearman")["rank"]
                found[f"swapped-{kind}"] = rho[cue] - rho[other]
                for place, table in svms.items():
                    accuracy = table[table["kind"] == kind].set_index("cue")["accuracy"]
                    found[f"{place}-{kind}"] = accuracy[cue] - accuracy[other]
            rows[vectors, seed] = found
    return pd.DataFrame(rows).T.rename_axis(["vectors", "seed"])
