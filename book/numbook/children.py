"""How children do at Give-N, by knower level.

The trials are those of five studies, from Numberbank (langcog/give-n-browser at 02617f4): Sarnecka
et al. 2007; Almoammer et al. 2013; Piantadosi, Jara-Ettinger & Gibson 2014; Wagner, Chu & Barner
2019; Krajcsi 2019. They are not part of numlib.
"""

import numpy as np
import pandas as pd

from numbook import DATA
from numlib import checks
from numlib.pretrained import tables
from numlib.tasks.give_n import COLUMNS, score_give_n

SUMMARY = DATA / "children.csv"


def summary() -> pd.DataFrame:
    """The children's `Scores.summary`."""
    return pd.read_csv(SUMMARY)


def miss_beyond(summary: pd.DataFrame) -> float:
    """The root mean square error of one- to three-knowers, on requests up to 8 past their level."""
    rows = summary.query("1 <= level <= 3 and level < asked <= 8")
    squares = (rows["trials"] - 1) * rows["sd"].fillna(0) ** 2
    squares += rows["trials"] * (rows["mean"] - rows["asked"]) ** 2
    return float(np.sqrt(squares.sum() / rows["trials"].sum())) if len(rows) else np.nan


def as_subjects(table: pd.DataFrame, repeats: int = 3) -> pd.DataFrame:
    """A model's samples, dealt out in order to subjects who meet each request `repeats` times.

    Levels depend on the number of trials, so a model needs as few as a child gets. `given` is the
    count of objects. Samples left over from the last whole subject are not used.
    """
    repeats = checks.whole("repeats", repeats, 1)
    turn, fewest = table.groupby("asked").cumcount(), table["asked"].value_counts().min()
    if fewest < repeats:
        raise ValueError(
            f"A subject needs {repeats} samples of each number, and there are {fewest}."
        )
    dealt = table.assign(subject=turn // repeats, given=table["objects"])
    return dealt.loc[dealt["subject"] < fewest // repeats, COLUMNS]


def snapshot_subjects(run: str) -> pd.DataFrame:
    """The subjects of each shipped snapshot of a run, with the `images` that it had seen."""
    snapshots = tables.samples(run, "snapshots").groupby("images")
    trials = pd.concat(as_subjects(rows).assign(images=seen) for seen, rows in snapshots)
    names = f"{run}, " + trials["images"].astype(str) + ", " + trials["subject"].astype(str)
    return trials.assign(subject=names)


def growing(run: str) -> tuple[pd.Series, float]:
    """Over a run's snapshots: the mean level by images seen, and the miss past the level."""
    trials = snapshot_subjects(run)
    scores = score_give_n(trials)
    levels = trials["subject"].map(scores.subjects["level"]).groupby(trials["images"]).mean()
    return levels, miss_beyond(scores.summary)
