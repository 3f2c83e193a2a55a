"""Pezzelle et al.'s three tables, with a run's means over seeds beside the published values."""

from itertools import zip_longest

import pandas as pd

from numbook import published
from numbook.retrievals import chance_in
from numlib.quantifiers.designs import PAPER, Designs
from numlib.quantifiers.experiments import MATCHED_MODEL, Retrieval


def combinations(*designs: pd.DataFrame) -> pd.DataFrame:
    """Table 1: a column of targets/objects for each expression."""
    rows = pd.concat(designs, ignore_index=True)
    rows["cell"] = rows["targets"].astype(str) + "/" + rows["objects"].astype(str)
    rows["row"] = rows.groupby(["expression", "split"]).cumcount() + 1
    table = rows.pivot_table("cell", ["split", "row"], "expression", aggfunc="first", sort=False)
    return table.rename_axis(index=[None, None], columns=None)


def retrieval_scores(retrieval: Retrieval, designs: Designs = PAPER) -> pd.DataFrame:
    """Table 2: mAP and P2 for each expression and model."""
    columns, rows = published.TABLE_2.columns, {}
    means = retrieval.scores.groupby(["expression", "model"])[["mAP", "P2"]].mean()
    for kind, design in designs.items():
        for word in design["expression"].unique():
            rows[word, "this run"] = [means[metric][word, model] for model, metric in columns]
            if published.applies(kind, design):
                rows[word, "published"] = list(published.TABLE_2.loc[kind].loc[word])
        rows[kind, "chance"] = [chance_in(design)[metric] for _, metric in columns]
    return pd.DataFrame(rows, index=columns).T.map("{:.2f}".format)


def confusions(retrieval: Retrieval, designs: Designs = PAPER) -> pd.DataFrame:
    """Table 3: what each expression retrieves in its top two."""
    rows, scales = {}, [designs[kind]["expression"].unique() for kind in MATCHED_MODEL]
    heads = [" / ".join(pair) for pair in zip_longest(*scales, fillvalue="–")]
    for (kind, model), words in zip(MATCHED_MODEL.items(), scales, strict=True):
        counts = retrieval.confusion(kind=kind, model=model)
        for word in words:
            cells = {"this run": [f"{n:.0f}" for n in counts.loc[word]]}
            if published.applies(kind, designs[kind]):
                cells["published"] = list(map(str, published.TABLE_3[kind].loc[word]))
            rows[word] = {(who, heads[i]): n for who in cells for i, n in enumerate(cells[who])}
    return pd.DataFrame(rows).T.fillna("")
