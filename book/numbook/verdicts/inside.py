"""Measures of how the Transformer counts, from the shipped table of `how-it-counts`."""

from numbook.heads import shipped
from numbook.verdicts.claims import Numbers
from numbook.verdicts.sources import Source


def looked_up(run: Source, **rows: list[str]) -> Numbers:
    """Each name's value, by its measure and what that is of."""
    return {name: shipped(measure).loc[run.name, of] for name, (measure, of) in rows.items()}


def few_heads(run: Source) -> Numbers:
    share = (shipped("through the heads") / shipped("effect"))["both"][run.name]
    return {"share": share, "random": shipped("share")["random heads"][run.name]}
