"""Find the separate items in an image, even where they touch."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import ndimage
from scipy.spatial import ConvexHull
from scipy.spatial.distance import pdist

from numlib.counters import forms
from numlib.counters.ink import AROUND
from numlib.stimuli import raster
from numlib.stimuli.datasets import draw_dots
from numlib.stimuli.layouts import RADIUS, radius_of

# An image becomes a landscape: a pixel's height is its distance from the dark, averaged over
# three meanings of "dark". Two touching dots are two hills with a pass between them.
CONTOURS = (4, 10, 14)
LOWEST = 0.6  # pixels; anything flatter is a smudge
PROMINENCE = 0.3  # pixels; how far a hill must rise above the pass to its neighbour
STEPS = 60  # integer heights to a pixel, so that ties are exact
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


def notch(mask: np.ndarray) -> float:
    """How far, in pixels, the deepest gap in a shape lies inside its convex hull. Below 0: none."""
    points = np.argwhere(mask & ~ndimage.binary_erosion(mask))
    if len(points) < 4 or not len(gaps := np.argwhere(~mask & ndimage.binary_dilation(mask))):
        return 0
    faces = ConvexHull(points, qhull_options="QJ").equations
    return -float((gaps @ faces[:, :2].T + faces[:, 2]).max(axis=1).min())


def is_convex(mask: np.ndarray, rough: float = -0.01) -> bool:
    """A small, stout shape may be only so `rough`, since two dots that touch are nearly convex."""
    if mask.sum() < 4:
        return False
    across, along = np.linalg.eigvalsh(np.cov(np.argwhere(mask).T))
    return notch(mask) < (0.9 if along > 2.4**2 * across or mask.sum() > 150 else rough)


def _join_bars(image: np.ndarray, summits: np.ndarray, count: int) -> tuple[np.ndarray, int]:
    """A tilted bar has a hill at each step of its edge. Whatever is long and convex is one item."""
    if ndimage.label(image >= CONTOURS[-1], AROUND)[1] >= count:
        return summits, count
    patches, _ = ndimage.label(image >= CONTOURS[0], AROUND)
    for label, box in enumerate(ndimage.find_objects(patches), start=1):
        patch = (patches[box] == label) * image[box]
        hills = summits[box] * (patch > 0)
        if max(patch.shape) < 10 or len(np.unique(hills)) < 3 - hills.all():
            continue
        cores = [patch >= level for level in CONTOURS]
        if all(is_convex(core) and ndimage.label(core, AROUND)[1] == 1 for core in cores):
            summits[box][hills > 0] = hills.max()
    labels, summits = np.unique(np.append(summits, 0), return_inverse=True)
    return summits[:-1].reshape(image.shape), len(labels) - 1


def _hills(images: np.ndarray) -> Iterator[tuple[np.ndarray, int]]:
    batch = 64 * raster.PIXELS // images.shape[1] ** 2
    for first in range(0, len(images), batch):
        for summits in _summits(images[first : first + batch]):
            yield ndimage.label(summits, AROUND)


def _items(images: np.ndarray) -> Iterator[tuple[np.ndarray, int]]:
    return (_join_bars(image, *found) for image, found in zip(images, _hills(images), strict=True))


def count_hills(levels: np.ndarray) -> np.ndarray:
    """The count for a model's own drawings, whose form is known and in which all is an item."""
    return np.array([count for _, count in _hills(levels)], dtype=np.int64)


def count_levels(levels: np.ndarray) -> np.ndarray:
    """`count_blobs`, for what `forms.read` has returned."""
    return np.array([count for _, count in _items(levels)], dtype=np.int64)


def count_blobs(images: ArrayLike) -> np.ndarray:
    """Count the objects in images of 32, 64 or 128 px, whatever their size. Returns int (N,).

    The images may be levels, floats, bytes, masks or pictures, light on dark or dark on light.
    """
    return count_levels(forms.read(images))


def centres_of(levels: np.ndarray) -> np.ndarray:
    """Where the objects of one image are: (count, 2)."""
    return _centres(levels, *next(_items(levels[None]))).reshape(-1, 2)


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
    images = forms.read(images)
    rows = [_features(image, *found) for image, found in zip(images, _items(images), strict=True)]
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
    features["ink"] = image.sum() / (raster.LEVELS - 1)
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
    images = raster.images(images)
    overlaps = np.zeros(len(images))
    for i, (image, (summits, count)) in enumerate(zip(images, _hills(images), strict=True)):
        if count:
            centres = _centres(image, summits, count)[None] + 0.5
            true = draw_dots(centres, np.full((1, count), RADIUS), len(image))[0]
            overlaps[i] = np.minimum(image, true).sum() / np.maximum(image, true).sum()
    return overlaps
