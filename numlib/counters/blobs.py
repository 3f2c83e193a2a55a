"""Find the separate items in an image, even where they touch."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import ndimage
from scipy.spatial import ConvexHull
from scipy.spatial.distance import pdist

from numlib import checks
from numlib.stimuli.datasets import draw_dots
from numlib.stimuli.layouts import RADIUS, radius_of

# An image becomes a landscape: a pixel's height is its distance from the dark, averaged over
# three meanings of "dark". Two touching dots are two hills with a pass between them.
CONTOURS = (4, 10, 14)
LOWEST = 0.6  # pixels; anything flatter is a smudge
PROMINENCE = 0.3  # pixels; how far a hill must rise above the pass to its neighbour
STEPS = 60  # integer heights to a pixel, so that ties are exact
AROUND = np.ones((3, 3), bool)
FEATURES = ["count", "area", "dot_size", "radius", "hull", "spacing", "field", "ink"]


def _flood(water: np.ndarray, land: np.ndarray) -> np.ndarray:
    """Morphological reconstruction: spread each value to its neighbours, never above `land`."""
    while True:
        spread = water.copy()
        for view in (spread, spread.swapaxes(1, 2)):  # quicker than a maximum filter
            np.maximum(view[:, 1:], view[:, :-1], out=view[:, 1:])
            np.maximum(view[:, :-1], view[:, 1:], out=view[:, :-1])
        np.minimum(spread, land, out=spread)
        if np.array_equal(spread, water):
            return water
        water = spread


def _summits(images: np.ndarray) -> np.ndarray:
    """A mask with one connected patch at the top of each hill."""
    framed = np.pad(images, ((0, 0), (1, 1), (1, 1)))
    depth = np.array(
        [[ndimage.distance_transform_edt(image >= level) for level in CONTOURS] for image in framed]
    )
    land = np.rint(STEPS * depth.mean(axis=1)[:, 1:-1, 1:-1]).astype(np.int16)
    levelled = _flood(land - round(STEPS * PROMINENCE), land)
    return (levelled > _flood(levelled - 1, levelled)) & (land >= STEPS * LOWEST)


def _labelled(images: np.ndarray) -> Iterator[tuple[np.ndarray, int]]:
    batch = 64 * checks.PIXELS // images.shape[1] ** 2
    for first in range(0, len(images), batch):
        for summits in _summits(images[first : first + batch]):
            yield ndimage.label(summits, AROUND)


def count_blobs(images: ArrayLike) -> np.ndarray:
    """Count the objects in images (N, side, side), whatever their size. Returns int (N,)."""
    return np.array([count for _, count in _labelled(checks.images(images))], dtype=np.int64)


def measure(images: ArrayLike) -> pd.DataFrame:
    """Number, and the features that covary with it, for any images (N, side, side).

    Returns:
        One row an image, in pixels: `count` by `count_blobs`; `area`, the non-zero pixels;
        `dot_size`, area / count; `radius`, that of a dot of this size; `hull`, the area of the
        ink's convex hull; `spacing`, the least distance between two centres; and `field`, the side
        of the smallest square around the ink. What an image has too few items for is NaN.
        `ink` is the area with each pixel weighted by its brightness. Shrinking a picture preserves
        it, whereas `area` counts every pixel that an item touches, and so favours many items.
    """
    images = checks.images(images)
    rows = [
        _features(image, *found) for image, found in zip(images, _labelled(images), strict=True)
    ]
    return pd.DataFrame(rows, columns=FEATURES)


def extent(image: np.ndarray) -> dict[str, float]:
    """The `hull` and the `field` of an image's non-zero pixels."""
    rim = np.argwhere((image > 0) & ~ndimage.binary_erosion(image))
    if not len(rim):
        return {"hull": 0.0, "field": 0}
    corners = rim[:, None] + np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    hull = ConvexHull(corners.reshape(-1, 2)).volume
    return {"hull": hull, "field": np.ptp(rim, axis=0).max() + 1}


def _features(image: np.ndarray, summits: np.ndarray, count: int) -> dict[str, float]:
    area = int(np.count_nonzero(image))
    features = {"count": count, "area": area, **extent(image)}
    features["ink"] = image.sum() / (checks.LEVELS - 1)
    if count:
        features |= {"dot_size": area / count, "radius": float(radius_of(area / count))}
    if count > 1:
        features["spacing"] = pdist(_centres(image, summits, count)).min()
    return features


def _centres(image: np.ndarray, summits: np.ndarray, count: int) -> np.ndarray:
    """Each item's centre of mass (count, 2). A pixel belongs to the nearest summit."""
    nearest = ndimage.distance_transform_edt(summits == 0, None, False, return_indices=True)
    return np.array(ndimage.center_of_mass(image, summits[tuple(nearest)], range(1, count + 1)))


def likeness(images: ArrayLike) -> np.ndarray:
    """How well formed the dots are: each image's overlap with true Uniform Dots at its objects.

    It is the ink that the two share over the ink of either, from 0 to 1, and 0 with no object.
    """
    images = checks.images(images)
    overlaps = np.zeros(len(images))
    for i, (image, (summits, count)) in enumerate(zip(images, _labelled(images), strict=True)):
        if count:
            centres = _centres(image, summits, count)[None] + 0.5
            true = draw_dots(centres, np.full((1, count), RADIUS), len(image))[0]
            overlaps[i] = np.minimum(image, true).sum() / np.maximum(image, true).sum()
    return overlaps
