"""Equation 13, sixteen pixels at a time.

With its random draws fixed beforehand, an image is a deterministic function of them. So guess a
tile, compute all its probabilities in one pass, redraw it with the same draws, and repeat until
nothing changes. Pixel i depends on earlier pixels alone, so each pass settles at least one more,
and the result is the very image that pixel-by-pixel sampling gives. Empty tiles take one pass.
"""

import math

import numpy as np

from numlib.models.kernels.encoder import Trace, Weights, advance
from numlib.models.kernels.lanes import LANES, kernel
from numlib.models.kernels.tally import Tally, step


@kernel
def choose(logits: np.ndarray, lane: int, draw: float) -> int:
    """The first level whose cumulative probability passes `draw`."""
    top, total = logits[0, lane], 0.0
    for level in range(LANES):
        top = max(top, logits[level, lane])
    for level in range(LANES):
        total += math.exp(logits[level, lane] - top)
    left = draw * total
    for level in range(LANES - 1):
        left -= math.exp(logits[level, lane] - top)
        if left < 0:
            return level
    return LANES - 1


@kernel
def draw_image(
    w: Weights,
    t: Trace,
    start: np.ndarray,
    pixels: np.ndarray,
    positions: np.ndarray,
    tally: Tally | None,
    draws: np.ndarray,
    image: np.ndarray,
    given: int,
) -> None:
    """Fill `image` from one uniform draw a pixel. It holds `given` fixed pixels, then a guess."""
    owed = np.full(len(image), start.mean())
    for tile in range(len(t.logits)):
        first, settled = tile * LANES, 0
        while settled < LANES:
            for lane in range(settled, LANES):
                i = first + lane
                for d in range(len(start)):
                    token = pixels[image[i - 1], d] if i else start[d] * (tally is None)
                    t.stream[0, tile, d, lane] = token + positions[i, d]
                if tally is not None:
                    if i:
                        owed[i] = owed[i - 1] - step(tally, image, i - 1)
                    some, urgency = math.tanh(owed[i]), math.asinh(owed[i] / (1 - i / len(image)))
                    for d in range(len(start)):
                        code = some * tally.debt[0, d] + urgency * tally.debt[1, d]
                        t.stream[0, tile, d, lane] += code
            for layer in range(len(w.up)):
                advance(w, t, layer, tile)
            unsure, settled = settled, LANES
            for lane in range(max(unsure, given - first), LANES):
                level = choose(t.logits[tile], lane, draws[first + lane])
                if level != image[first + lane]:
                    image[first + lane] = level
                    settled = min(settled, lane + 1)
