"""Find what stimulus tools draw besides solid items: frames, lines, crosses and outlines."""

import numpy as np
from scipy import ndimage

from numlib.counters.ink import AROUND, thickness

Box = tuple[slice, ...]
DASHES = 8  # the fewest marks of a dotted line
SLENDER = 15  # a line's length over its width; anything stouter is a bar


def _long(cover: np.ndarray) -> float:
    """The least length of a dividing line, and the least side of a frame with nothing in it."""
    return max(0.6 * min(cover.shape), 26)


def _shapes(cover: np.ndarray) -> list[tuple[Box, np.ndarray]]:
    """The shapes that may be marks, each as a box with a pixel or two to spare and a mask of it."""
    labels, _ = ndimage.label(cover > 0.3, AROUND)
    areas, found = np.bincount(labels.ravel()), []
    holes = ndimage.label(labels == 0)[1] > 1
    for label, tight in enumerate(ndimage.find_objects(labels), start=1):
        height, width = (s.stop - s.start for s in tight)
        airy = min(height, width) >= 5 and areas[label] < 0.7 * height * width
        if max(height, width) >= _long(cover) or (airy and (holes or _central(tight, cover.shape))):
            box = tuple(slice(max(s.start - 2, 0), s.stop + 2) for s in tight)
            found.append((box, labels[box] == label))
    return sorted(found, key=lambda shape: -shape[1].size)


def _central(box: Box, shape: tuple[int, ...]) -> bool:
    return all(abs(s.start + s.stop - n) < 0.08 * n + 2 for s, n in zip(box, shape, strict=True))


def is_cross(mask: np.ndarray) -> bool:
    """A + or an ×: all of it lies along the two middle lines or the two diagonals of a square."""
    points = np.argwhere(mask)
    size = np.ptp(points, axis=0) + 1
    if size.min() < max(5, 0.7 * size.max()):
        return False
    u, v = np.abs((points - points.min(axis=0) + 0.5) / size * 2 - 1).T
    arms = np.abs(points.mean(axis=0) - points.min(axis=0) + 0.5 - size / 2).max() < size.max() / 8
    thin = np.minimum(u, v).max() < 0.38 or np.abs(u - v).max() < 0.45
    narrow, wide = np.linalg.eigvalsh(np.cov(points.T))  # a tilted bar is half an ×
    return bool(arms and thin and wide < 2.5 * narrow and thickness(mask) < size.max() / 3.5 + 0.5)


def _erase(cover: np.ndarray, mask: np.ndarray) -> None:
    cover[ndimage.binary_dilation(mask, AROUND, 2) & (mask | (cover <= 0.3))] = 0


def _depth(mask: np.ndarray) -> np.ndarray:
    return ndimage.distance_transform_edt(np.pad(mask, 1))[1:-1, 1:-1]


def _without_items(mask: np.ndarray, band: np.ndarray, width: float) -> np.ndarray:
    """The part of a shape in a line's band, less the items that are thicker or lie across it."""
    reach = int(width) + 3
    rest = ndimage.grey_opening(mask & ~band, 2)
    line = mask & ~rest & ~ndimage.grey_closing(rest, reach, mode="constant")
    depth = _depth(mask)
    if (cores := (depth > 0.75 * width + 1)).any():
        away, nearest = ndimage.distance_transform_edt(~cores, return_indices=True)
        line &= away >= depth[tuple(nearest)] + 0.25
    return line & ndimage.binary_dilation(band, AROUND)


def _lines(mask: np.ndarray, long: float) -> tuple[np.ndarray, float]:
    """The band that a shape's long, straight lines take up, and their width, or else 0."""
    band, widest = np.zeros_like(mask), 0
    for each, into in ((mask, band), (mask.T, band.T)):
        runs = ndimage.grey_opening(each, (1, int(long) | 1), mode="constant")
        for rows, columns in ndimage.find_objects(ndimage.label(runs)[0]):
            if columns.stop - columns.start >= SLENDER * (width := rows.stop - rows.start):
                into[max(rows.start - 1, 0) : rows.stop + 1, columns] = True
                widest = max(widest, width)
    if widest:
        return band, widest
    points = np.argwhere(mask)  # it may be aslant
    axes = np.linalg.eigh(np.cov(points.T))[1]
    across, along = (points @ axes).T
    sections = np.bincount(((along - along.min()) / 4).astype(int)) / 4
    off = np.abs(across - np.median(across))
    width = float(np.median(sections))
    if np.ptp(along) < max(long, SLENDER * width) or np.median(off) > width / 2 + 1:
        return band, 0
    band[tuple(points[off <= width / 2 + 2].T)] = True
    return band, width


def _dashes(cover: np.ndarray, long: float) -> np.ndarray:
    """A dotted or dashed line: many like marks in a row or column, far thinner than the items."""
    labels, count = ndimage.label(cover > 0.3, AROUND)
    if count <= DASHES:
        return labels < 0
    ends = [[(s.start, s.stop) for s in box] for box in ndimage.find_objects(labels)]
    boxes = np.reshape(ends, (-1, 2, 2))
    sizes, found = np.diff(boxes)[..., 0], np.zeros(count + 1, bool)
    for across in (0, 1):
        places, times = np.unique(boxes[:, across], axis=0, return_counts=True)
        for place in places[times >= DASHES]:
            row = (boxes[:, across] == place).all(axis=1)
            stoutest = sizes[~row].min(axis=1).max(initial=0)
            if np.ptp(boxes[row, 1 - across]) >= long and 3 * np.ptp(place) <= stoutest:
                found[1:] |= row
    return found[labels]


def unframe(cover: np.ndarray) -> tuple[np.ndarray, set[str]]:
    """A picture without its frames and dividing lines, and which of the two it had."""
    cover, marks, long = cover.copy(), set(), _long(cover)
    for box, mask in _shapes(cover):
        filled = ndimage.binary_fill_holes(mask)
        hole = filled & ~mask
        holds = (cover[box][hole] > 0.3).any() or min(mask.shape) >= long
        if holds and hole.sum() > 0.4 * filled.sum():
            width = (depth := _depth(filled))[hole].min() - 1
            _erase(cover[box], _without_items(mask, depth <= 1.2 * width + 1.5, width))
            marks.add("frame")
    for box, mask in _shapes(cover):
        if np.hypot(*mask.shape) >= long and (lines := _lines(mask, long))[1]:
            _erase(cover[box], _without_items(mask, *lines))
            marks.add("line")
    if (dashes := _dashes(cover, long)).any():
        _erase(cover, dashes)
        marks.add("line")
    return cover, marks


def tidy(
    cover: np.ndarray, count: int | None = None, hazy: bool = False
) -> tuple[np.ndarray, set[str]]:
    """A picture without frames, lines and fixation cross, with thin outlines filled; and its marks.

    A cross can be an item, so it stays among other crosses, or if a label's `count` needs it.
    In a `hazy` drawing, a small ring is more likely two poor dots than an outline.
    """
    if not _shapes(cover) and not _dashes(cover, _long(cover)).any():
        return cover, set()
    cover, marks = unframe(cover)
    for box, mask in _shapes(cover):
        filled = ndimage.binary_fill_holes(mask)
        hole = filled & ~mask
        thin = hole.sum() >= 0.4 * filled.sum() or (not hazy and thickness(mask) < 1.5)
        if thin and hole.sum() >= 4 and ndimage.label(hole)[1] == 1:
            cover[box][ndimage.binary_erosion(filled) | hole] = 1
            marks.add("outline")
        elif _central(box, cover.shape) and is_cross(mask):
            labels, shapes = ndimage.label(cover > 0.3, AROUND)
            each = (labels[at] == i for i, at in enumerate(ndimage.find_objects(labels), start=1))
            if shapes != count and sum(map(is_cross, each)) == 1:
                long = max(mask.shape) >= _long(cover)  # then items may lie across it
                width = mask.sum() / (2 * max(mask.shape))
                thick = ndimage.grey_opening(mask, int(width) + 3) & long
                _erase(cover[box], mask & ~thick)
                marks.add("cross")
    return cover, marks
