"""Measures that compare models. Each takes the training seeds of each model, the claim's first."""

from typing import Any

import numpy as np
from scipy.stats import ttest_ind

from numbook.verdicts.claims import Numbers, Seeds, value
from numbook.verdicts.sources import Source
from numlib import stats
from numlib.pretrained import tables
from numlib.tasks.experiments import exact


def _exact(runs: list[Source], by: str = "generated", **rows: Any) -> Seeds:
    return Seeds(exact(run.samples(**rows), by).value for run in runs)


def _ahead(own: Seeds, *others: Seeds) -> Numbers:
    """The lead over the best of the others, in points, with Welch's interval."""
    best, ends = max(others, key=value), np.full(2, np.nan)
    if min(len(own), len(best)) > 1:
        ends = 100 * np.array(ttest_ind(own, best, equal_var=False).confidence_interval())
    lead = stats.Estimate(100 * (own.value - best.value), ends[0], ends[1], len(own + best))
    return {"lead": lead, "own": own, "other": best}


def more_exact(*sides: list[Source], **options: Any) -> Numbers:
    """The lead in the share exact."""
    return _ahead(*(_exact(runs, **options) for runs in sides))


def more_exact_twice(*sides: list[Source]) -> Numbers:
    """That lead by objects and by area, and how many of the two have an interval above zero."""
    objects, area = more_exact(*sides, by="objects"), more_exact(*sides)
    clear = sum(each["lead"].low > 0 for each in (objects, area))
    return {**objects, "own_area": area["own"], "other_area": area["other"], "counters": clear}


def spread(*sides: list[Source], names: list[str]) -> Numbers:
    """How many points apart the models' mean shares exact lie, and each share by these names."""
    shares = dict(zip(names, map(_exact, sides), strict=True))
    return {"spread": 100 * np.ptp([each.value for each in shares.values()]), **shares}


def excess_loss(*sides: list[Source], last: bool = False) -> Numbers:
    """How far the best validation loss, or the last, is above the lowest of the other models'."""

    def loss(run: Source) -> float:
        curve = tables.log(run.name)["validation_loss"]
        return curve.iloc[-1] if last else curve.min()

    own, *others = (Seeds(map(loss, runs)) for runs in sides)
    best = min(others, key=value)
    return {"excess": own.value / best.value - 1, "own": own, "other": best}


def diet(*sides: list[Source], asked: list[int], less: list[int] | None = None) -> Numbers:
    """Two models' shares exact by objects on `asked`, less those on `less`, and the difference."""

    def score(runs: list[Source]) -> stats.Estimate:
        rest = _exact(runs, "objects", asked=less) if less else 0
        return stats.mean(np.subtract(_exact(runs, "objects", asked=asked), rest))

    own, other = map(score, sides)
    return {"gap": stats.difference(own, other), "own": own, "other": other}
