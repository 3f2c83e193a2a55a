"""The tables of the quantifier chapters, ours beside the paper's, and margins in words."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from numlib.quantifiers import published
from numlib.quantifiers.experiments import MATCHED_MODEL, Retrieval, per_seed
from numlib.quantifiers.metrics import chance
from numlib.stats import mean


def combinations(*designs: pd.DataFrame) -> pd.DataFrame:
    """Table 1: a column of targets/objects for each expression."""
    rows = pd.concat(designs, ignore_index=True)
    rows["cell"] = rows["targets"].astype(str) + "/" + rows["objects"].astype(str)
    rows["row"] = rows.groupby(["expression", "split"]).cumcount() + 1
    table = rows.pivot_table("cell", ["split", "row"], "expression", aggfunc="first", sort=False)
    return table.rename_axis(index=[None, None], columns=None)


def retrieval_scores(retrieval: Retrieval) -> pd.DataFrame:
    """Table 2: mAP and P2 for each expression and model."""
    columns, rows = published.TABLE_2.columns, {}
    for (_, word), paper in zip(published.TABLE_2.index, published.TABLE_2.to_numpy(), strict=True):
        rows[word, "ours"] = [
            _plus_minus(per_seed(retrieval.scores, metric, expression=word, model=model), ".2f")
            for model, metric in columns
        ]
        rows[word, "published"] = [f"{value:.2f}" for value in paper]
    rows["any", "chance"] = [f"{chance()[metric]:.2f}" for _, metric in columns]
    return pd.DataFrame(rows, index=columns).T


def confusions(retrieval: Retrieval) -> pd.DataFrame:
    """Table 3: what each expression retrieves in its top two."""
    rows = {}
    for kind, model in MATCHED_MODEL.items():
        ours = np.stack(retrieval.confusions(kind=kind, model=model))  # (seeds, asked, retrieved)
        for row, word in enumerate(published.TABLE_3[kind].index):
            paper = published.TABLE_3[kind].loc[word]
            rows[model, word] = [*(_plus_minus(n, ".0f") for n in ours[:, row].T), *paper]
    heads = ["no / one", "few / two", "most / three", "all / four"]
    return pd.DataFrame(rows, index=pd.MultiIndex.from_product([["ours", "published"], heads])).T


def lead(first: ArrayLike, second: ArrayLike, spec: str = ".3f", unit: str = "") -> str:
    """How one row of values by seed compares with another, as in "ahead by 0.2 (0.1 to 0.3)"."""
    difference = np.subtract(first, second)
    behind = mean(difference).high < 0
    value, low, high, _ = mean(-difference if behind else difference)
    margin = f"{value:{spec}}{unit} ({low:{spec}} to {high:{spec}})"
    if low > 0:
        return f"{'behind' if behind else 'ahead'} by {margin}"
    return f"level within the interval, at {margin}"


def _plus_minus(values: ArrayLike, spec: str) -> str:
    estimate = mean(values)
    return f"{estimate.value:{spec}} ± {estimate.high - estimate.value:{spec}}"
