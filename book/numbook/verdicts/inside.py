"""Measures of how the Transformer counts, from the shipped table of `how-it-counts`."""

from functools import cache

import pandas as pd

from numbook import heads
from numbook.verdicts.claims import Numbers
from numbook.verdicts.sources import Source


@cache
def _values() -> pd.Series:
    return heads.shipped().set_index(["run", "measure", "of"])["value"].sort_index()


def looked_up(run: Source, **rows: list[str]) -> Numbers:
    """Each name's value, by its measure and what that is of."""
    return {name: _values()[run.name, *row] for name, row in rows.items()}


def few_heads(run: Source) -> Numbers:
    own = _values()[run.name]
    share = own["through the heads", "both"] / own["effect", "both"]
    return {"share": share, "heads": len(own["head"]), "random": own["share", "random heads"]}
