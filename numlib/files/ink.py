"""Turn one picture of items on a plain background into white on black, 32 × 32."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage
from scipy.spatial import ConvexHull

from numlib.checks import LEVELS, SIDE
from numlib.files import pictures

WORKING_SIDE = 256
FAINT = 16  # of 255: less contrast than this is compression noise


def _open(path: Path) -> np.ndarray:
    """Colours (height, width, 4), times their opacity, so that all clear pixels are alike."""
    try:
        picture = pictures.open_picture(path, pictures.MAX_PIXELS)
    except ValueError as error:
        raise ValueError(f"{path} cannot be read: {error}") from None
    if picture.mode.startswith("I"):  # 16-bit grey, which convert() would clip
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    picture = picture.convert("RGBA").convert("RGBa")
    picture.thumbnail((WORKING_SIDE, WORKING_SIDE), Image.Resampling.BOX, reducing_gap=None)
    return np.asarray(picture, dtype=np.float32)


def _contrast(colours: np.ndarray, background: np.ndarray) -> np.ndarray:
    return np.abs(colours - np.median(background, axis=0)).max(axis=-1)


def _ink(colours: np.ndarray) -> np.ndarray:
    """How far each pixel is from the background, which is the colour of the corners.

    Stimulus tools can draw the items on a disc or panel of another colour. A patch that fills a
    quarter of the picture and has holes in it is such a field, and becomes the background.
    """
    ink = _contrast(colours, colours[[0, 0, -1, -1], [0, -1, 0, -1]])
    if (ink > FAINT).mean() < 0.25:
        return ink
    inner = _contrast(colours, colours[ink > FAINT])
    patches, _ = ndimage.label(inner <= FAINT)
    field = patches == 1 + np.bincount(patches.ravel(), minlength=2)[1:].argmax()
    if field.mean() < 0.25 or np.array_equal(ndimage.binary_fill_holes(field), field):
        return ink
    points, outline = np.argwhere(field)[:, ::-1], Image.new("1", field.shape[::-1])
    ImageDraw.Draw(outline).polygon(points[ConvexHull(points).vertices].ravel().tolist(), fill=1)
    return inner * ndimage.binary_erosion(np.asarray(outline))


def shrink(path: Path) -> np.ndarray:
    """Levels, uint8 (32, 32), with the brightest at 15. A picture that is not square is padded."""
    ink = _ink(_open(path))
    if ink.max() <= FAINT:
        return np.zeros((SIDE, SIDE), np.uint8)
    # Items of different colours stand out by different amounts, but are all items.
    items, count = ndimage.label(ink > max(FAINT, ink.max() / 4))
    peaks = np.array([ink.max(), *ndimage.maximum(ink, items, range(1, count + 1))])
    ink = ink / peaks[items]

    extra = max(ink.shape) - np.array(ink.shape)
    square = Image.fromarray(np.pad(ink, np.c_[extra // 2, extra - extra // 2]).astype(np.float32))
    small = np.asarray(square.resize((SIDE, SIDE), Image.Resampling.BOX))
    return np.rint((LEVELS - 1) * small / small.max()).astype(np.uint8)
