"""Spontaneous generation: the model draws an image from nothing but a start vector."""

import numpy as np
from torch import Tensor

from numlib import backend, checks
from numlib.checks import PIXELS, SIDE
from numlib.transformer import PixelTransformer

BATCH = 64  # PyTorch's key/value cache takes 5 MB an image at size L


def generate(
    model: PixelTransformer, start: int | Tensor, samples: int = 64, seed: int = 0
) -> np.ndarray:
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
    checks.instance("model", model, PixelTransformer)
    samples = checks.whole("samples", samples, 1, checks.MAX_IMAGES)
    vector, rng = model.as_start(start), np.random.default_rng(checks.seed(seed))
    if not all(weight.isfinite().all() for weight in model.parameters()):
        raise ValueError("The model has weights that are NaN or infinite.")
    images = np.zeros((samples, PIXELS), np.uint8)
    with backend.on_best_device(model) as device:
        for batch in np.split(images, range(BATCH, samples, BATCH)):
            batch[:] = backend.sample(model, vector.to(device), rng.random(batch.shape))
    return images.reshape(samples, SIDE, SIDE)
