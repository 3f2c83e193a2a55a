"""Pezzelle et al.'s three tables, with a run's means over seeds beside the published values."""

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
        rows["chance", kind] = [chance_in(design)[metric] for _, metric in columns]
    return pd.DataFrame(rows, index=columns).T.map("{:.2f}".format)


def confusions(retrieval: Retrieval, designs: Designs = PAPER) -> pd.DataFrame:
    """Table 3: what each expression retrieves in its top two, with the paper's in brackets."""
    lines = []
    for kind, model in MATCHED_MODEL.items():
        cells = retrieval.confusion(kind=kind, model=model).map("{:.0f}".format)
        if published.applies(kind, designs[kind]):
            cells += published.TABLE_3[kind].map(" ({})".format)
        lines += [(f"{model} picks", *cells.columns), *cells.itertuples()]
    table = pd.DataFrame(lines).fillna("").set_index(0).rename_axis(None)
    return table[1:].set_axis(table.iloc[0], axis=1)
