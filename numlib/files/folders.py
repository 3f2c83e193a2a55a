"""Load a user's folder of stimuli."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from numlib import checks
from numlib.checks import LEVELS, SIDE, SIDES
from numlib.counters.blobs import count_blobs
from numlib.files import colours, ink, listing, pictures, tables
from numlib.files.scaling import Shrunk, guess_scale, shrink, working_factor
from numlib.stimuli.datasets import Dataset

SCALES = {
    "shared": "as crops, which keep one scale",
    "each": "as whole scenes, so each fills the image",
}
CLEANED = {
    "frame": "a frame is drawn around the items, and was taken out",
    "cross": "there is a fixation cross, which was taken out",
    "outline": "items are drawn as outlines, and were filled in",
}
DOUBTS = {
    "pages": "the file holds several images, and only the first was read",
    "counted cross": "a cross in the middle was kept as an item, though it may be a fixation cross",
}
CAUSES = {  # of a wrong count, the likeliest first
    "frame": "a frame around the items upsets the count",
    "cross": "a fixation cross upsets the count",
    "outline": "items are drawn as outlines, which upsets the count",
    "ring": "items are rings or thick outlines, which upsets the count",
    "middle": "a mark in the middle, perhaps for fixation, adds an item, or the label is wrong",
}
TRIED = 24  # of the pictures that lose items, at each larger size
Shrink = Callable[..., Shrunk]  # of a file, its count, a side, and perhaps a canvas
_some = partial(tables.some, most=10)


def load_images(
    folder: str | Path,
    labels: str | Path | None = None,
    *,
    side: int = SIDE,
    colour: str | tuple[int, int, int] | None = None,
    scale: str | None = None,
    clean: bool = True,
    encoding: str = "utf-8-sig",
) -> Dataset:
    """Read pictures of items on a plain background as square white-on-black images.

    Warns if the items that are left after shrinking are not as many as a label says, and names
    the size that would keep them.

    Args:
        folder: holds a subfolder for each count (`3/anything.png`), or pictures and a table.
        labels: a CSV or .xlsx file with the columns `file` and `count`, and any others. By
            default, the one in `folder` that has a column of file names.
        side: of the images: 32, 64 or 128. Arrays of dozens of dots need 128.
        colour: keep only the items of this colour, such as "blue" or "#1f77b4". It need only be
            near one that the pictures use. The counts must then be of that colour.
        scale: for pictures of different sizes. "shared" shrinks all by one factor, as crops need.
            "each" lets each fill the image, as scenes at several resolutions need. By default the
            pictures decide, with a warning if they leave doubt.
        clean: take out frames and fixation crosses, and fill thin outlines, with a warning.
        encoding: of a CSV.

    Returns:
        A dataset whose `table` has each image's `file`, `count` and further columns.
    """
    folder, side = listing.as_folder(folder), checks.side(side)
    if labels is not None and not isinstance(labels, str | PathLike):
        raise listing.no_path("labels", labels)
    if scale is not None:
        checks.one_of("scale", scale, SCALES)
    notes: list[str] = []
    sheet = None if labels is None else Path(labels).expanduser()
    table = listing.labelled(folder, sheet, encoding, notes)
    choice = choose_colour(folder, table["file"], colour)

    def read(file: str, count: int, side: int, canvas: int = 0) -> Shrunk:
        try:
            return shrink(folder / file, count, side, clean, choice, canvas)
        except ValueError as error:
            raise ValueError(f"{folder / file} cannot be read: {error}") from None

    shrunk = _shrink_all(read, table, side, scale, notes)
    data = Dataset(_levels(shrunk, notes), table["count"], table)
    for note in [*notes, *_findings(read, data, shrunk, clean)]:
        warnings.warn(note, stacklevel=2)
    return data


def choose_colour(folder: Path, files: Iterable[str], colour: Any) -> colours.Choice | None:
    def inks(file: str) -> np.ndarray:
        try:
            picture = pictures.open_picture(folder / file, pictures.MAX_PIXELS)
            if pictures.is_deep(picture):
                raise ValueError("it has over 8 bits of grey, and no colours to choose from")
            values = ink.read_colours(picture, working_factor(picture, SIDE))
        except ValueError as error:
            raise ValueError(f"{folder / file} cannot be read: {error}") from None
        return colours.inks(values, ink.coverage(values))

    return None if colour is None else colours.choose(colour, map(inks, files))


def _shrink_all(
    read: Shrink, table: pd.DataFrame, side: int, scale: str | None, notes: list[str]
) -> list[Shrunk]:
    rows, shrunk, broken = list(zip(table["file"], table["count"], strict=True)), [], []
    for file, count in rows:
        try:
            shrunk.append(read(file, count, side))
        except ValueError as error:
            broken.append(str(error))
    if broken:
        raise ValueError(_some(broken, separator="\n"))

    if scale is None:
        scale, plain = guess_scale(shrunk)
        if not plain:
            notes.append(
                "The pictures differ in size, and could be cropped or saved at several "
                f"resolutions. They were read {SCALES[scale]}. Say which: scale='shared' for "
                "crops, or scale='each' for resolutions."
            )
    if scale == "shared":
        canvas = max((max(one.size) for one in shrunk if one.items), default=0)
        for i, (file, count) in enumerate(rows):
            if max(shrunk[i].size) < canvas:
                shrunk[i] = read(file, count, side, canvas)
    return shrunk


def _levels(shrunk: list[Shrunk], notes: list[str]) -> np.ndarray:
    """All pictures share one brightness, or else small items would gain ink over large ones."""
    cover = np.stack([one.cover for one in shrunk])
    if 0 < (peak := cover.max()) < 0.9:
        notes.append(
            f"No item fills a pixel after shrinking, so all pictures were brightened "
            f"{1 / peak:.1f} times. Their `ink` in measure is too large by that factor."
        )
        cover /= peak
    return np.rint((LEVELS - 1) * cover).astype(np.uint8)


def _larger_side(read: Shrink, data: Dataset, shrunk: list[Shrunk], lost: list[int]) -> str:
    """Advice on the pictures that lost items, from reading some of them at the larger sizes."""
    tried = lost[:: -(-len(lost) // TRIED)]
    advice = " Larger items and wider gaps survive better."
    for side in SIDES[SIDES.index(data.images.shape[1]) + 1 :]:
        again = [read(data.table["file"][i], data.counts[i], side, shrunk[i].canvas) for i in tried]
        if kept := int((count_blobs(_levels(again, [])) == data.counts[tried]).sum()):
            advice = f" Pass side={side}: {kept} of the {len(tried)} tried keep their items there."
        if kept == len(tried):
            break
    return advice


def _findings(read: Shrink, data: Dataset, shrunk: list[Shrunk], clean: bool) -> list[str]:
    """One warning for each thing that was changed, and for each cause of a wrong count."""
    files = defaultdict(list)
    small = "items vanish or merge at {} × {}, or the label is wrong".format(*data.images.shape[1:])
    advice = dict.fromkeys(CLEANED.values(), " To keep them as drawn, pass clean=False.")
    counted, lost = count_blobs(data), []
    for i, (file, n, seen) in enumerate(zip(data.table["file"], data.counts, counted, strict=True)):
        one = shrunk[i]
        for mark, finding in ((CLEANED | DOUBTS) if clean else DOUBTS).items():
            if mark in one.marks:
                files[finding].append(file)
        if seen != n:
            left = one.marks - set(CLEANED) if clean else one.marks
            cause = next((cause for mark, cause in CAUSES.items() if mark in left), None)
            if not one.items:
                cause = "nothing stands out from the background"
            elif seen > n and one.items > n:
                cause = cause or "something else is drawn too, such as text, or the label is wrong"
            files[cause or small].append(f"{file} shows {seen} of {n}")
            lost += [] if cause else [i]
    if lost:
        advice[small] = _larger_side(read, data, shrunk, lost)
    return [
        f"In {len(names)} of {len(data)} pictures, {finding}: {_some(names)}."
        + advice.get(finding, "")
        for finding, names in files.items()
    ]
