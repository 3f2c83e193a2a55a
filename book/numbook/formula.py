"""A model's chance of beginning a dot as it reads true images, and a formula for that chance."""

from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy import ndimage, optimize

from numlib.models import backend
from numlib.models.engine import mode
from numlib.stimuli.datasets import draw_dots
from numlib.stimuli.layouts import Layout
from numlib.stimuli.raster import PIXELS, SIDE

ROWS, COLUMNS, END = range(5, 25), slice(7, 27), 27  # the paper's dots begin before row END
ROOM = 5  # pixels from any ink, so that a whole dot would fit


def scenes(n: int, samples: int, vary: bool, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """Images of the paper's, and how many of their dots begin before each pixel."""
    radii = Layout().radii(samples, n, vary, rng)
    centres = Layout().place(radii, rng)
    alone = draw_dots(centres.reshape(-1, 1, 2), radii.reshape(-1, 1)).reshape(samples, n, PIXELS)
    begun = ((alone > 0).argmax(axis=2)[..., None] < np.arange(PIXELS)).sum(axis=1)
    return draw_dots(centres, radii), begun.reshape(samples, SIDE, SIDE)


def chances(model: Any, samples: int, seed: int, vary: bool = False, more: int = 0) -> pd.DataFrame:
    """The mean `chance` of ink on each row's open paper, by `asked`, `begun` and rows `left`.

    It reads `samples` images of each number, while it is asked for `more` than they hold.
    """
    rng, engine, rows = np.random.default_rng(seed), backend.engine(model), []
    for asked in (n for n in model.numerosities if n > more):
        images, begun = scenes(asked - more, samples, vary, rng)
        starts = model.as_start(asked).repeat(samples, 1)
        with mode(model, training=False):
            logits = engine.logits(torch.tensor(images, device=starts.device), starts)
        ink = logits.softmax(-1)[..., 1:].sum(-1).view(images.shape).cpu().numpy()
        for i, row in ((i, row) for i in range(samples) for row in ROWS):
            past = images[i, : row + 1]
            free = (ndimage.distance_transform_edt(past == 0)[row, COLUMNS] > ROOM) | ~past.any()
            for dots in np.unique(begun[i, row, COLUMNS][free]):
                chance = ink[i, row, COLUMNS][free & (begun[i, row, COLUMNS] == dots)].mean()
                rows.append((asked, dots, END - row, chance))
    return pd.DataFrame(rows, columns=["asked", "begun", "left", "chance"])


def predict(table: pd.DataFrame, pace: float, leak: float) -> pd.Series:
    owed = table["asked"] - table["begun"]
    return pace * (owed + leak * table["asked"] ** 2) / table["left"]


def fit(table: pd.DataFrame) -> np.ndarray:
    """The pace and the leak, by least squares on the log chance."""
    found = optimize.least_squares(
        lambda logs: np.log(predict(table, *np.exp(logs)) / table["chance"]), [-3, -7]
    )
    return np.exp(found.x)


def explained(table: pd.DataFrame, guess: pd.Series) -> float:
    """The share of the variance in the log chance."""
    return 1 - (np.log(guess / table["chance"]) ** 2).mean() / np.log(table["chance"]).var(ddof=0)
