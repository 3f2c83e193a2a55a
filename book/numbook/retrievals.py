"""Sum up the experiments on quantifiers: by seed, against chance, and by where mistakes fall."""

import numpy as np
import pandas as pd

from numlib.quantifiers.concepts import SHIPPED_FEATURES
from numlib.quantifiers.experiments import select

# The measure that the paper expects to suit each kind of word, and the one that it does not.
MATCHED_CUE = {"quantifiers": "cosine", "cardinals": "dot"}
OTHER_CUE = {"quantifiers": "dot", "cardinals": "cosine"}


def run_seeds(seed: int, runs: int) -> range:
    """The seeds of `runs` repetitions. Two values of `seed` share none."""
    if not 2 <= runs <= 100:
        raise ValueError(f"runs must be from 2, which an interval needs, to 100, not {runs}.")
    return range(seed * runs, (seed + 1) * runs)


def owner(features: object, words: object, names: object, quantifiers: object) -> str:
    """Whose inputs a chapter's parameters name: "shipped", or such as "your word vectors"."""
    given = {"features": features not in SHIPPED_FEATURES, "word vectors": words}
    given |= {"concept names": names, "quantifiers": quantifiers}
    return ", ".join(f"your {name}" for name, value in given.items() if value) or "shipped"


def per_seed(table: pd.DataFrame, value: str, **where: object) -> pd.Series:
    """Each seed's mean of the column `value`, over the rows that match `where`."""
    return select(table, where).groupby("seed")[value].mean()


def chance(items: int = 8, relevant: int = 2) -> dict[str, float]:
    """The expected mAP and P2 of a random ranking."""
    ranks = np.arange(1, items + 1)
    others_above = (ranks - 1) * (relevant - 1) / (items - 1)
    return {"mAP": float(np.mean((1 + others_above) / ranks)), "P2": relevant / items}


def chance_in(design: pd.DataFrame) -> dict[str, float]:
    """The same, among a design's Test scenes."""
    tested = design.loc[design["split"] == "Test", "expression"]
    return chance(len(tested), len(tested) // tested.nunique())


def error_distances(confusion: pd.DataFrame) -> pd.DataFrame:
    """The share of errors at each distance along the scale, as observed and by chance.

    Rows are asked and columns retrieved, both from the start of the scale. Chance keeps each
    row's number of errors and spreads them evenly over the wrong expressions.
    """
    counts = confusion.to_numpy(dtype=float)
    asked, retrieved = np.indices(counts.shape)
    distance = np.abs(asked - retrieved)
    errors = counts * (distance > 0)
    even = (distance > 0) * errors.sum(axis=1, keepdims=True) / (counts.shape[1] - 1)
    table = pd.DataFrame({"observed": errors.ravel(), "chance": even.ravel()})
    return table.groupby(distance.ravel()).sum().iloc[1:].rename_axis("distance") / errors.sum()


def tuning(confusion: pd.DataFrame) -> pd.DataFrame:
    """The mean and SD of the number retrieved, for rows and columns that both count from one."""
    shares = confusion.div(confusion.sum(axis=1), axis=0).to_numpy()
    numbers = np.arange(1, shares.shape[1] + 1)
    centre = shares @ numbers
    variance = np.sum(shares * (numbers - centre[:, None]) ** 2, axis=1)
    return pd.DataFrame({"mean": centre, "sd": np.sqrt(variance)}, index=numbers[: len(shares)])
