"""The model draws an image: from nothing but a start vector, or on from its first rows."""

import numpy as np
from numpy.typing import ArrayLike
from torch import Tensor

from numlib import checks
from numlib.checks import PIXELS, SIDE
from numlib.models import base
from numlib.models.base import Model
from numlib.models.engine import mode
from numlib.stimuli.datasets import Dataset

BATCH = 64  # PyTorch's key/value cache takes 5 MB an image at size L


def generate(model: Model, start: int | Tensor, samples: int = 64, seed: int = 0) -> np.ndarray:
    """Sample images by equation 13: temperature 1, nothing truncated, nothing redrawn.

    Args:
        model: the model that draws.
        start: a numerosity that the model knows, or a start vector (d,).
        samples: how many images to draw.
        seed: sample i depends on the seed and on i alone. One seed gives every start vector the
            same random draws, so give different seeds to conditions that you mean to pool.

    Returns:
        Grey levels, uint8 (samples, 32, 32).
    """
    samples = checks.whole("samples", samples, 1, checks.MAX_IMAGES)
    return complete(model, start, np.zeros((samples, 0, SIDE), np.uint8), seed)


def complete(model: Model, start: int | Tensor, tops: ArrayLike, seed: int = 0) -> np.ndarray:
    """Give the model the first rows of some images, and let it draw the rest as `generate` would.

    Args:
        start: a numerosity for the whole image, or a start vector (d,).
        tops: grey levels (N, rows, 32), such as `images[:, :16]`.

    Returns:
        The finished images, uint8 (N, 32, 32).
    """
    base.check(model)
    if isinstance(tops, Dataset):
        raise TypeError("tops must be the first rows of images, such as data.images[:, :16].")
    tops = np.asarray(tops)
    if tops.ndim != 3 or tops.shape[1] > SIDE or tops.shape[2] != SIDE:
        raise ValueError(f"tops must have shape (N, up to 32 rows, 32), not {tops.shape}.")
    images = checks.images(np.pad(tops, ((0, 0), (0, SIDE - tops.shape[1]), (0, 0))))
    vector, rng = model.as_start(start), np.random.default_rng(checks.seed(seed))
    if not all(weight.isfinite().all() for weight in model.parameters()):
        raise ValueError("The model has weights that are NaN or infinite.")
    engine = model.engine()
    with mode(model, training=False):
        for first in range(0, len(images), BATCH):
            batch = images[first : first + BATCH]  # a view
            engine.sample(vector, rng.random((len(batch), PIXELS)), batch, tops[0].size)
    return images
