"""Bring pictures down to small squares, so that areas stay comparable from one to the next."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

from numlib.checks import LEVELS, SIDES
from numlib.files import ink, marks, pictures
from numlib.files.colours import Choice

WORKING_SIDE = 512  # items are found at about this size, or at four times the result's


@dataclass
class Shrunk:
    """A picture's coverage (side, side), and what was seen of it. Lengths are in its own pixels."""

    cover: np.ndarray
    size: tuple[int, int]
    marks: set[str]
    items: int
    item_width: float
    margin: float  # if it is the same on opposite sides, as after cropping; or else NaN
    canvas: int


def _shares(length: int, factor: int, canvas: int, side: int) -> np.ndarray:
    """How much of each new pixel each block of old ones fills. Pillow's BOX would round these."""
    old = np.minimum(np.arange(0, length + factor, factor), length) + (canvas - length) / 2
    return np.diff(np.clip(old * side / canvas - np.arange(side)[:, None], 0, 1))


def _margin(cover: np.ndarray) -> float:
    before = np.argwhere(cover > 0.3).min(axis=0)
    after = np.argwhere(cover[::-1, ::-1] > 0.3).min(axis=0)
    # A square crop leaves more room along one axis.
    tightest = (before + after).argmin()
    return float(before[tightest]) if abs(before - after).max() <= 2 else math.nan


def resize(cover: np.ndarray, side: int) -> np.ndarray:
    """A coverage, centred on the smallest square and averaged to `side` pixels."""
    down, across = (_shares(length, 1, max(cover.shape), side) for length in cover.shape)
    return down @ cover @ across.T


def working_factor(picture: Image.Image, side: int) -> int:
    return math.ceil(max(picture.size) / max(WORKING_SIDE, 4 * side))


def find_items(
    picture: Image.Image, factor: int, count: int | None, clean: bool, choice: Choice | None
) -> tuple[np.ndarray, set[str]]:
    """The items' coverage, in blocks of `factor` pixels, and the marks that were seen."""
    colours = ink.read_colours(picture, factor)
    own = picture.size in [(s, s) for s in SIDES] and np.isin(colours, range(LEVELS)).all()
    if own and np.median(colours) == 0 and colours.max() >= LEVELS - 2:  # one of numlib's images
        cover, seen = colours.max(axis=0) / (LEVELS - 1), set[str]()
    else:
        cover = ink.coverage(colours, empty=count == 0 and not choice)
        rough = factor == 1 and picture.info.get("jpeg")  # averaging would have hidden it
        flecks = ink.ringing(cover) if rough else np.zeros_like(cover, bool)
        if choice:  # a fleck of the wanted colour would claim a piece of the item beside it
            cover = choice.keep(colours, cover * ~(flecks & clean))
        tidied, seen = marks.tidy(cover, count or 0)
        cover = tidied * ~flecks if clean else cover
        seen |= {"ringing"} if (flecks if choice else flecks & (tidied > 0.5)).any() else set()
    return cover, seen | ({"pages"} if picture.info.get("pages", 1) > 1 else set())


def shrink(
    path: Path, count: int, side: int, clean: bool, choice: Choice | None, canvas: int = 0
) -> Shrunk:
    """Centre a picture on a square `canvas`, by default the smallest, and average that down."""
    picture = pictures.open_picture(path, pictures.MAX_PIXELS)
    factor = working_factor(picture, side)
    cover, seen = find_items(picture, factor, count, clean, choice)
    labels, items = ndimage.label(cover > 0.3, ink.AROUND)
    width = margin = math.nan
    if items:
        width = factor * math.sqrt(np.median(np.bincount(labels.ravel())[1:]))
        margin = factor * _margin(cover)
    canvas = canvas or max(picture.size)
    across, down = (_shares(length, factor, canvas, side) for length in picture.size)
    small = (down @ cover @ across.T).astype(np.float32)
    return Shrunk(small, picture.size, seen, items, width, margin, canvas)


def guess_scale(shrunk: list[Shrunk]) -> tuple[str, bool]:
    """The scale, "shared" for crops or "each" for several resolutions; and whether it is plain."""
    filled = [one for one in shrunk if one.items]
    if len({max(one.size) for one in filled}) < 2:
        return "each", True
    sizes, margins = np.array([one.size for one in filled]), np.array([o.margin for o in filled])
    longest, widths = sizes.max(axis=1), np.array([one.item_width for one in filled])
    largest = sizes[longest.argmax()]
    one_shape = np.abs(sizes - np.outer(longest, largest / largest.max())).max() <= 1.5
    # How much the size of an item would vary from picture to picture, on either scale.
    if_shared, if_each = np.log(widths).std(), np.log(widths / longest).std()

    even = np.isfinite(margins).mean() >= 0.9
    one_margin = even and np.nanmax(margins) - np.nanmin(margins) <= 2 + longest.max() / 256
    if one_shape and if_each < min(0.05, if_shared):
        if not one_margin or max(one.items for one in filled) > 1:
            return "each", True
        return "shared", False  # lone items: of several sizes, or at several resolutions
    if one_margin or (even and not one_shape):
        return "shared", bool(one_margin or if_shared <= if_each)
    if if_shared < if_each / 2:
        return "shared", False
    return "each", bool(one_shape and not even)
