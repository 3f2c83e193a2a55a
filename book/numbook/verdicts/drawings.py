"""Measures of what one model draws. `rows` are the arguments of `Source.samples`."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

from numbook import children, errors, interventions, larger
from numbook.remake import tallies
from numbook.verdicts.claims import Numbers
from numbook.verdicts.sources import Source
from numlib import checks, stats
from numlib.counters import area, resnet
from numlib.pretrained import tables
from numlib.stimuli.datasets import make_dataset
from numlib.tasks import give_n
from numlib.tasks.experiments import exact


def counter(by: str, dataset: str) -> Numbers:
    """The share of true images that a counter gets right. This is about no model."""
    dots = make_dataset(dataset, split="test")
    checks.one_of("by", by, ("area", "resnet"))
    found = area.by_area(dots.images, dataset) if by == "area" else resnet.classify(dots.images)
    return {"share": stats.share(found == dots.counts)}


def share(run: Source, by: str = "generated", gives: int | None = None, **rows: Any) -> Numbers:
    """The share of samples that hold the number asked for, or the number `gives`."""
    table = run.samples(**rows)
    return {"share": stats.share(table[by] == (table["asked"] if gives is None else gives))}


def share_gap(run: Source, high: dict[str, Any], low: dict[str, Any]) -> Numbers:
    """One `share` less another, in points."""
    first, second = (share(run, **options)["share"] for options in (high, low))
    gap, least, most, n = stats.difference(first, second)
    points = stats.Estimate(100 * gap, 100 * least, 100 * most, n)
    return {"gap": points, "high": first, "low": second}


def best_share(run: Source, asked: list[float], **options: Any) -> Numbers:
    """The highest `share` that any one of the requests has."""
    return {"share": max(share(run, asked=[each], **options)["share"] for each in asked)}


def two_answers(run: Source, gives: list[int], **rows: Any) -> Numbers:
    """The shares of two counts, and that of the rarer."""
    first, second = (share(run, gives=n, **rows)["share"] for n in gives)
    return {"rarer": min(first, second), "first": first, "second": second}


def peaks(run: Source, **rows: Any) -> Numbers:
    """The share of requests whose commonest count is right."""
    table = run.samples(**rows)
    modes = table.groupby("asked")["generated"].agg(lambda counts: counts.mode()[0])
    shares = {"exact": exact(table), "by_objects": exact(table, "objects")}
    return {"right": (modes == modes.index).mean(), "peaks": len(modes), **shares}


def swapped(run: Source, lower: int, **rows: Any) -> Numbers:
    """How often a request for `lower` or the next number gives the other."""
    return {"share": errors.swapped(run.samples(**rows), lower)}


def one_shape(run: Source) -> Numbers:
    """The share of images with several items that hold only dots, or only squares."""
    pure = run.samples().query("objects >= 2").eval("squares == 0 or squares >= objects")
    return {"share": stats.share(pure)}


def _misses(table: pd.DataFrame, by: str = "generated") -> pd.Series:
    return (table[by] - table["asked"]).abs()


def misses(run: Source) -> Numbers:
    """Of the wrong samples: how many are off by one, and their miss as a share of a guess's."""
    table = run.samples()
    wrong, known = table.query("generated != asked"), table["asked"].unique()
    if wrong.empty:
        return {"by_one": np.nan, "of_a_guess": np.nan, "wrong": 0.0}
    guess = np.abs(wrong[["asked"]].to_numpy() - known).sum(axis=1) / (len(known) - 1)
    return {
        "by_one": stats.share(_misses(wrong) == 1),
        "of_a_guess": _misses(wrong).sum() / guess.sum(),
        "wrong": len(wrong) / len(table),
    }


def largest_miss(run: Source, one_in: int) -> Numbers:
    """The largest miss that one sample in `one_in` reaches, by each counter, and the worst."""
    table = run.samples()
    rank = max(len(table) // one_in, 1)
    found = {by: _misses(table, by).nlargest(rank).min() for by in ("objects", "generated")}
    return found | {"worst": _misses(table, "objects").max()}


def variability(run: Source) -> Numbers:
    """The slope of log SD on log mean, by objects."""
    subjects = children.as_subjects(run.samples(), repeats=1)
    return {"slope": give_n.variability(give_n.summarise(subjects, ["asked"]))}


def distortion(run: Source, high: dict[str, Any], low: dict[str, Any]) -> Numbers:
    """How much further ink per object strays from a true dot's in some rows than in others."""
    true = np.count_nonzero(make_dataset("uniform", 1_000, [1]).images) / 1_000
    both = run.samples(**high), run.samples(**low)
    far, near = (stats.mean((t["ink"] / t["objects"].clip(lower=1) - true).abs()) for t in both)
    return {"gap": stats.difference(far, near), "high": far, "low": near}


def between_anchors(run: Source) -> Numbers:
    """The mean relative miss of interpolated requests, beside that of the nearest anchor."""
    each = larger.relative_miss(run.samples("anchored")).abs()
    miss, null = each.mean(), larger.nearest_anchor(each.index)
    return {"miss": miss, "anchor": null, "ratio": miss / null}


def objects_or_ink(run: Source) -> Numbers:
    """How much more a dot in the top of the image holds it back than a dot's worth of ink."""
    table = tables.interventions(run.name)
    effect = interventions.effects(table)
    lead = stats.difference(effect["ink"], effect["dots"])._replace(n=len(table))
    return {"lead": lead, "dots": effect["dots"], "ink": effect["ink"]}


def shapes(run: Source) -> Numbers:
    """How far a tally is from 1 on new shapes, and what a ring and two joined dots add to it."""
    return tallies.summary().loc[run.name].to_dict()


def knower_levels(run: Source) -> Numbers:
    """Over snapshots: the rank correlation of level with training, and the miss past the level."""
    levels, miss = children.growing(run.name)
    rho, chance = spearmanr(levels.index, levels, alternative="greater")
    child = children.miss_beyond(children.summary())
    return {"p": chance, "rho": rho, "miss": miss, "of_a_childs": miss / child}
