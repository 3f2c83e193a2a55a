"""Find what stimulus tools draw besides solid items: frames, fixation crosses and outlines."""

import numpy as np
from scipy import ndimage

from numlib.files.ink import AROUND, thickness

Box = tuple[slice, ...]


def shapes(cover: np.ndarray) -> list[tuple[Box, np.ndarray]]:
    """Each connected shape, as a box with a spare pixel or two around it and a mask of that box."""
    labels, _ = ndimage.label(cover > 0.3, AROUND)
    tight = ndimage.find_objects(labels)
    boxes = [tuple(slice(max(s.start - 2, 0), s.stop + 2) for s in box) for box in tight]
    return [(box, labels[box] == label) for label, box in enumerate(boxes, start=1)]


def _central(box: Box, shape: tuple[int, ...]) -> bool:
    return all(abs(s.start + s.stop - n) < 0.08 * n + 2 for s, n in zip(box, shape, strict=True))


def _is_cross(mask: np.ndarray) -> bool:
    """A + or an ×: all of it lies along the two middle lines or the two diagonals of a square."""
    points = np.argwhere(mask)
    size = np.ptp(points, axis=0) + 1
    if size.min() < max(5, 0.7 * size.max()):
        return False
    u, v = np.abs((points - points.min(axis=0) + 0.5) / size * 2 - 1).T
    arms = np.abs(points.mean(axis=0) - points.min(axis=0) + 0.5 - size / 2).max() < size.max() / 8
    thin = np.minimum(u, v).max() < 0.38 or np.abs(u - v).max() < 0.45
    return bool(arms and thin and thickness(mask) < size.max() / 3.5 + 0.5)


def _erase(cover: np.ndarray, mask: np.ndarray) -> None:
    cover[ndimage.binary_dilation(mask, AROUND, 2) & (mask | (cover <= 0.3))] = 0


def tidy(cover: np.ndarray, count: int) -> tuple[np.ndarray, set[str]]:
    """A picture without its frames and crosses, and with thin outlines filled; and what it had.

    Rings and crosses can be the items themselves, so they go only if `count` has no room for them.
    """
    cover, marks, found = cover.copy(), set(), shapes(cover)
    for box, mask in sorted(found, key=lambda shape: -shape[1].size):
        filled = ndimage.binary_fill_holes(mask)
        hole = filled & ~mask
        if hole.sum() < max(4, filled.sum() / 10):
            continue
        spare = len(found) > count or (cover[box][hole] > 0.3).any()
        if spare and max(mask.shape) > 0.4 * max(cover.shape):
            # An item that touches the frame is thicker than its line, and stays.
            line = ndimage.distance_transform_edt(np.pad(filled, 1))[1:-1, 1:-1][hole].min()
            solid = ndimage.grey_opening(mask, int(line) + 2, mode="constant")
            _erase(cover[box], mask & ~ndimage.binary_dilation(solid, AROUND))
            marks.add("frame")
        elif hole.sum() > 0.4 * filled.sum():
            cover[box][ndimage.binary_erosion(filled) | hole] = 1
            marks.add("outline")
        else:
            marks.add("ring")

    found = shapes(cover) if marks else found
    crosses = [(box, mask) for box, mask in found if _is_cross(mask)]
    middle = [(box, mask) for box, mask in crosses if _central(box, cover.shape)]
    if len(found) > count and len(fixation := middle or crosses) == 1:
        _erase(cover[fixation[0][0]], fixation[0][1])
        marks.add("cross")
    elif len(found) > count and any(_central(box, cover.shape) for box, _ in found):
        marks.add("middle")
    elif middle and len(crosses) == 1 and count > 1:
        marks.add("counted cross")
    return cover, marks
