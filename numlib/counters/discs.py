"""Count and measure the items in a picture of any size, from how much of each pixel they cover."""

import numpy as np
import skimage
from scipy import ndimage
from scipy.spatial.distance import pdist

from numlib.counters.blobs import extent


def _centres(mask: np.ndarray) -> list[np.ndarray]:
    """Each item's centre. A shape is split where it narrows, as touching discs do."""
    centres = []
    for shape in skimage.measure.regionprops(skimage.measure.label(mask)):
        inside = np.pad(shape.image, 1)
        depth = ndimage.distance_transform_edt(inside)
        levelled = skimage.morphology.reconstruction(depth - max(0.7, depth.max() / 10), depth)
        summits = skimage.measure.label(skimage.morphology.local_maxima(levelled))
        items = skimage.segmentation.watershed(-depth, summits, connectivity=2, mask=inside)
        corner = np.array(shape.bbox[:2]) - 1
        centres += [corner + item.centroid for item in skimage.measure.regionprops(items)]
    return centres


def measure_cover(cover: np.ndarray) -> dict[str, float]:
    """The features of `measure`. An item is whatever covers over half of a pixel."""
    mask = cover > 0.5
    centres, area = _centres(mask), int(mask.sum())
    features = {"count": len(centres), "area": area, "ink": float(cover.sum()), **extent(mask)}
    if centres:
        size = area / len(centres)
        features |= {"dot_size": size, "radius": (size / np.pi) ** 0.5}
    if len(centres) > 1:
        features["spacing"] = pdist(centres).min()
    return features
