"""How well scores retrieve the right scenes, and where the mistakes fall."""

import numpy as np
import pandas as pd


def average_precision(scores: np.ndarray, relevant: np.ndarray) -> np.ndarray:
    """The mean precision at each relevant item, along the last axis. Ties are taken together."""
    ahead = scores[..., None, :] >= scores[..., :, None]  # [i, j]: j ranks at least as high as i
    precision = (ahead & relevant[..., None, :]).sum(axis=-1) / ahead.sum(axis=-1)
    return (precision * relevant).sum(axis=-1) / relevant.sum(axis=-1)


def in_top_two(scores: np.ndarray) -> np.ndarray:
    """1 for the two best items along the last axis, else 0. Tied items share their places."""
    better = (scores[..., None, :] > scores[..., :, None]).sum(axis=-1)
    tied = (scores[..., None, :] == scores[..., :, None]).sum(axis=-1)
    return np.clip((2 - better) / tied, 0, 1)


def precision_at_two(scores: np.ndarray, relevant: np.ndarray) -> np.ndarray:
    """The share of the two best items that are relevant, along the last axis."""
    return (in_top_two(scores) * relevant).sum(axis=-1) / 2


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
