"""Measures of an observer, from its scorecard and from the bounded network's fits."""

import numpy as np
import pandas as pd

from numbook import accounts
from numbook.verdicts.claims import Numbers
from numbook.verdicts.sources import Source
from numlib import stats
from numlib.pretrained import tables
from numlib.tasks import battery

TRIALS = battery.SUBJECTS * len(battery.PAIRS + battery.EASY) * battery.EACH**2


def _card(name: str) -> pd.DataFrame:
    cards = tables.scorecards()
    return cards[cards["run"] == name].set_index("row")


def _weber(name: str) -> stats.Estimate:
    value, low, high = _card(name).loc["weber", ["value", "low", "high"]]
    return stats.Estimate(value, low, high, TRIALS)


def _sway(values: pd.Series) -> Numbers:
    size, spacing = values[["size", "spacing"]].fillna(np.inf)
    return {"sway": max(abs(size), abs(spacing)), "size": size, "spacing": spacing}


def sway(observer: Source) -> Numbers:
    """The weights of size and spacing as shares of that of number, and the larger in size."""
    return _sway(_card(observer.name)["value"])


def sway_read(observer: Source) -> Numbers:
    """The same for a generator of 32 px, and how often it chooses the larger number."""
    own = accounts.table("readings").set_index("run").loc[observer.name]
    return {**_sway(own[["size", "spacing"]].astype(float)), "larger": own["larger"]}


def weber(observer: Source) -> Numbers:
    """The Weber fraction, and the ends of the middle 80% of the adults."""
    return {"w": _weber(observer.name), **tables.people().loc["weber", ["low", "high"]]}


def weber_beside(observer: Source, other: str) -> Numbers:
    """The Weber fractions of two observers, and how far the first's interval is above the other."""
    own, rival = _weber(observer.name), _weber(other)
    lines = tables.scorecards().drop_duplicates("run").set_index("run")["observer"]
    seeds = (lines == lines[other]).sum()
    return {"w": own, "other": rival, "clearance": own.low - rival.high, "seeds": seeds}


def row(observer: Source, name: str) -> Numbers:
    """One row of its scorecard."""
    return {"value": _card(observer.name)["value"][name]}


def rows_passed(observer: Source) -> Numbers:
    """The rows on which it is like people: all of them, and those that the fit did not see."""
    card, others = _card(observer.name), accounts.table("other-half").set_index("row")
    unseen = card["value"][others.index].between(others["low"], others["high"])
    return {"rows": card["like_people"].sum(), "unseen": unseen.sum()}


def held_out(observer: Source) -> Numbers:
    """Its RMSE on other adults' exact answers, over all splits, and those of its rivals."""
    table = accounts.table("held-out")
    means = table[table["run"] == observer.name].groupby(["account", "to"])["rmse"].mean()
    own, prior, bound = means[:, "all tasks"][["prior and bound", "prior alone", "bound alone"]]
    noise, biased = means["noise"][["one parameter", "exact answers"]]
    rivals = {"noise": noise, "biased": biased, "prior": prior, "bound": bound}
    return {"rmse": own, "lead": noise - own, "either": min(prior, bound), **rivals}


def growth(observer: Source) -> Numbers:
    """The children's capacity by year: its least rise, worst RMSE, and lead over one capacity."""
    table = accounts.table("years")
    years = table[table["run"] == observer.name].groupby("year").mean(numeric_only=True)
    lead = (years["one_capacity"] - years["rmse"]).iloc[[0, -1]].min()
    first, *_, last = years["capacity"]
    found = {"rise": years["capacity"].diff().min(), "rmse": years["rmse"].max(), "lead": lead}
    return found | {"first": first, "last": last}
