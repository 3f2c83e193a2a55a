"""Find the heads that keep the count, and test what they keep. Every test changes a run."""

import copy
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn import functional as F

from numbook import DATA
from numbook.interventions import place_tops
from numlib.models.inside import Inside, patch, record
from numlib.models.steering import BLANK, TOP, urge_in
from numlib.stimuli.datasets import draw_dots
from numlib.stimuli.raster import SIDE

Head = tuple[int, int]  # a layer, and a head in it
ASKED, BELOW = 5, slice(TOP * SIDE, None)


@cache
def _shipped() -> pd.DataFrame:
    return pd.read_csv(DATA / "mechanism.csv", dtype={"of": str})


def shipped(measure: str) -> pd.DataFrame:
    """One measure of `python -m numbook mechanism`: a row for each run that has it."""
    rows = _shipped()[_shipped()["measure"] == measure]
    return rows.pivot_table("value", "run", "of", sort=False)


def tops(dots: int, ink: float, samples: int = 8, seed: int = 0) -> np.ndarray:
    """Images whose top half holds `dots` with the ink of `ink` usual ones. The rest is blank."""
    return draw_dots(*place_tops(dots, ink, samples, seed))


@torch.no_grad()
def urge(model: Any, images: np.ndarray, asked: int | Tensor = ASKED) -> float:
    """The log of the summed chances of beginning a dot, over five blank rows below the tops."""
    shown = torch.tensor(images[:, : BLANK.stop // SIDE], device=model.starts.device)
    return urge_in(model(shown, model.as_start(asked).expand(len(images), -1)))


def patched(
    model: Any, images: np.ndarray, donor: Inside, heads: Iterable[Head], asked: int = ASKED
) -> float:
    """The urge when, below the tops, these heads say what they said in the donor's run."""
    with ExitStack() as patches:
        for head in heads:
            patches.enter_context(patch(model, donor, *head, BELOW))
        return urge(model, images, asked)


def every_head(model: Any) -> list[Head]:
    return [(i, head) for i, layer in enumerate(model.layers) for head in range(layer.heads)]


def shares(
    model: Any, few: np.ndarray, many: np.ndarray, sets: Iterable[Sequence[Head]]
) -> list[float]:
    """How much of the change in urge from `few` to `many` each set of heads brings about."""
    donor, own = record(model, many, ASKED, attention=False), urge(model, few)
    effect = urge(model, many) - own
    return [(patched(model, few, donor, heads) - own) / effect for heads in sets]


def find(model: Any, seed: int = 0) -> list[Head]:
    """The strongest heads, until they carry 90% of the effect of two more dots. At most four."""
    few, many, heads = tops(2, 2, 8, seed), tops(4, 4, 8, seed), every_head(model)
    ranked = [heads[i] for i in np.argsort(shares(model, few, many, [[h] for h in heads]))[::-1]]
    sets = [ranked[:size] for size in (1, 2, 3, 4)]
    together = shares(model, few, many, sets)
    return next((own for own, share in zip(sets, together, strict=True) if share >= 0.9), sets[-1])


def outputs(model: Any, images: np.ndarray, heads: Iterable[Head], asked: int = ASKED) -> Tensor:
    """What the heads say on the blank rows: (images, heads, width of a head)."""
    said = record(model, images, asked, attention=False).heads
    return torch.stack([said[i][:, head, BLANK].mean(1) for i, head in heads], dim=1)


def caps(dots: np.ndarray) -> np.ndarray:
    """Where the first two rows of ink are, in images of one dot each."""
    return (dots > 0) & (dots.any(axis=-1).cumsum(axis=-1) <= 2)[..., None]


def blinded(model: Any, heads: Iterable[Head], hidden: np.ndarray) -> Any:
    """A copy whose heads, below the tops, cannot look at the `hidden` pixels (N, 32, 32)."""
    twin, length = copy.deepcopy(model), BLANK.stop
    places = F.pad(torch.tensor(hidden).flatten(1), (1, 0))[:, None, :length]
    for i in {i for i, _ in heads}:
        seen = torch.ones(
            len(hidden), twin.layers[i].heads, length, length, dtype=torch.bool
        ).tril()
        for head in (head for layer, head in heads if layer == i):
            seen[:, head, BELOW] &= ~places
        seen = seen.to(model.starts.device)
        twin.layers[i].attend = partial(F.scaled_dot_product_attention, attn_mask=seen)
    return twin
