"""Objects or ink? Vary both in the top of an image, and see what the model draws below."""

from itertools import product

import numpy as np
import pandas as pd

from numlib import checks, stats
from numlib.counters.blobs import count_hills
from numlib.models import base
from numlib.models.base import Model
from numlib.models.generation import complete
from numlib.stimuli import raster
from numlib.stimuli.datasets import draw_dots
from numlib.stimuli.layouts import MARGIN, RADIUS, RIM
from numlib.stimuli.raster import SIDE
from numlib.tasks.experiments import Trials, condition_seed

ROWS = 16
AMOUNTS = (2, 3, 4)  # of dots, and of ink in the areas of one Uniform Dot


def place_tops(dots: int, ink: float, samples: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The centres and radii of `dots` whole dots that share `ink`, all in an image's top half."""
    dots, ink = checks.whole("dots", dots, 1, 4), checks.real("ink", ink, 1)
    if ink > min(4, 2 * dots):
        raise ValueError(f"ink must be at most 4, and at most 2 for each dot, not {ink:g}.")
    radius, rng = RADIUS * (ink / dots) ** 0.5, np.random.default_rng(checks.seed(seed))
    kept, (first, second) = np.zeros((0, dots, 2)), np.triu_indices(dots, 1)
    while len(kept) < samples:
        centres = rng.uniform(MARGIN, np.array([ROWS, SIDE]) - RIM * radius, (2_000, dots, 2))
        gaps = np.linalg.norm(centres[:, first] - centres[:, second], axis=-1)
        kept = np.concatenate([kept, centres[(gaps >= 2 * radius).all(axis=1)]])
    return kept[:samples], np.full((samples, dots), radius)


def draw_tops(dots: int, ink: float, samples: int, seed: int) -> np.ndarray:
    """Those top halves: (samples, 16, 32)."""
    return draw_dots(*place_tops(dots, ink, samples, seed))[:, :ROWS]


def intervene(model: Model, asked: int = 6, samples: int = 32, seed: int = 0) -> Trials:
    """Have the model finish tops with every mix of 2 to 4 `dots` and 2 to 4 units of `ink`.

    The images are keyed by (dots, ink). The table's `added` counts the objects drawn below.
    """
    samples = checks.whole("samples", samples, 1, raster.MAX_IMAGES)
    base.check(model, likelihood=True)
    if model.side != SIDE:
        raise ValueError(f"The tops are of 32 px, and this model draws images of {model.side}.")
    images, tables = {}, []
    for dots, ink in product(AMOUNTS, AMOUNTS):
        tops = draw_tops(dots, ink, samples, condition_seed(seed, ("top", dots, ink)))
        images[dots, ink] = complete(model, asked, tops, condition_seed(seed, (dots, ink)))
        added = count_hills(images[dots, ink] * (np.arange(SIDE) >= ROWS)[:, None])
        tables.append(pd.DataFrame({"dots": dots, "ink": ink, "added": added}))
    return Trials(images, pd.concat(tables, ignore_index=True))


def effects(table: pd.DataFrame) -> dict[str, stats.Estimate]:
    """The change in `added` for one more dot at equal ink, and for one more ink at equal dots."""
    return {
        cause: stats.slope(
            table[cause], table["added"] - table.groupby(held)["added"].transform("mean")
        )
        for cause, held in (("dots", "ink"), ("ink", "dots"))
    }
