"""Find units that are tuned to number, by the test of Nasr, Viswanathan & Nieder (2019)."""

import numpy as np
import pandas as pd
from scipy import stats

from numlib.files.storage import PRETRAINED
from numlib.stimuli.datasets import draw_dots
from numlib.stimuli.dewind import DeWind

NUMBERS = np.array([1, 2, 4, 8, 12, 16, 24, 32])
SETS = ("same size of dot", "same total area and density", "same extent and mixed shapes")
SIDE, RADIUS = 128, 2.4
NETWORKS = {"resnet": None, "untrained": 0, "untrained-1": 1, "untrained-2": 2}  # weights' seeds


def shipped(network: str, table: str) -> pd.DataFrame:
    """A ResNet-50's table of "neurons", "tuning" or "lesions"."""
    return pd.read_csv(PRETRAINED / "observers" / f"{network}-{table}.csv")


def _draw_shapes(centres: np.ndarray, radii: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """In each dot's circle a disc, an ellipse, a rectangle or a triangle, turned at random."""
    pixels = np.add.outer(np.arange(SIDE), 1j * np.arange(SIDE))
    ink = np.zeros((len(radii), SIDE, SIDE))
    for at in np.ndindex(radii.shape):
        z = pixels - complex(*centres[at])
        near = abs(z) < 2 * radii[at]
        z = z[near] / radii[at] * np.exp(2j * np.pi * rng.random())
        x, y = z.real, abs(z.imag)
        ellipse, rectangle = np.hypot(x, y / 0.6), np.maximum(abs(x) / 0.8, y / 0.6)
        triangle = np.maximum(2 * x, 3**0.5 * y - x)  # each is 1 on its shape's edge
        distance = (abs(z), ellipse, rectangle, triangle)[rng.integers(4)]
        ink[at[0]][near] += np.exp(-(np.minimum(distance, 2) ** 8))
    return (15 * ink).astype(np.uint8)


def stimuli(repeats: int, seed: int) -> np.ndarray:
    """Images (repeats, sets, numbers, side, side). Each set holds other features still.

    One or two items span no field, so they go anywhere.
    """
    layout, rng = DeWind(side=SIDE), np.random.default_rng([seed, repeats])
    images = np.zeros((repeats, len(SETS), len(NUMBERS), SIDE, SIDE), np.uint8)
    for j, n in enumerate(NUMBERS):
        same, shared = np.full((repeats, n), RADIUS), np.full((repeats, n), 8.5 / np.sqrt(n))
        varied = rng.uniform(2.4, 3.5, (repeats, 1)).repeat(n, axis=1)
        dense, wide = (
            layout.within(np.full(repeats, hull), radii, rng)
            if n > 2
            else layout.scatter(radii, SIDE, rng)
            for hull, radii in ((300.0 * n, shared), (6_000.0, varied))
        )
        images[:, 0, j] = draw_dots(layout.scatter(same, SIDE, rng), same, SIDE)
        images[:, 1, j] = draw_dots(dense, shared, SIDE)
        images[:, 2, j] = _draw_shapes(wide, varied, rng)
    return images


def contour_stimuli(repeats: int, seed: int) -> np.ndarray:
    """Images (repeats, 2, numbers from 2 up, side, side) that part number from length of contour.

    The first set has n dots, with the contour of 16 usual ones. The second has four dots, with the
    contour of n usual ones. For n = 1 those would be too small to draw.
    """
    layout, rng = DeWind(side=SIDE), np.random.default_rng([seed, repeats, 1])

    def draw(dots: int, contour: int) -> np.ndarray:
        radii = np.full((repeats, dots), RADIUS * contour / dots)
        return draw_dots(layout.scatter(radii, SIDE, rng), radii, SIDE)

    return np.array([[draw(n, 16), draw(4, n)] for n in NUMBERS[1:]]).swapaxes(0, 2)


def tuned(responses: np.ndarray, alpha: float = 0.01) -> np.ndarray:
    """Which units respond to number, and neither to the set nor to the two together.

    It is a two-way analysis of variance on responses (repeats, sets, numbers, units).
    """
    repeats, sets, numbers, _ = responses.shape
    cells = responses.mean(axis=0, dtype=float)
    by_set, by_number = cells.mean(axis=1, keepdims=True), cells.mean(axis=0, keepdims=True)
    noise = responses.var(axis=0, ddof=1, dtype=float).mean(axis=(0, 1))
    free = sets * numbers * (repeats - 1)

    def matters(effect: np.ndarray, ways: int) -> np.ndarray:
        signal = repeats * sets * numbers * effect.var(axis=(0, 1)) / ways
        return signal > noise * stats.f.isf(alpha, ways, free)

    together = matters(cells - by_set - by_number, (sets - 1) * (numbers - 1))
    return matters(by_number, numbers - 1) & ~matters(by_set, sets - 1) & ~together


def follows(responses: np.ndarray, probed: np.ndarray) -> np.ndarray:
    """Whether each unit's tuning curve goes with "number", with "contour" or with "neither".

    `responses` are to `stimuli`, and `probed` to `contour_stimuli`. A unit follows the set in which
    its curve correlates best with its usual one, if that is above 0.5.
    """
    usual = pd.DataFrame(responses.mean(axis=(0, 1))[1:])
    with np.errstate(invalid="ignore"):  # a silent unit has no correlation
        r = np.nan_to_num([usual.corrwith(pd.DataFrame(each)) for each in probed.mean(axis=0)])
    return np.where(
        r.max(axis=0) > 0.5, np.array(["number", "contour"])[r.argmax(axis=0)], "neither"
    )
