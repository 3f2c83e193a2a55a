"""Count what pictures show, at their own resolution and without a look at any label."""

import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from numlib.checks import LEVELS, SIDES
from numlib.counters.blobs import FEATURES
from numlib.counters.discs import measure_cover
from numlib.files import folders, listing, pictures, scaling
from numlib.files.colours import Choice
from numlib.files.tables import some

RINGING = {"ringing": "JPEG's flecks were taken out, though large ones may still count as items"}


def _covers(
    named: Iterable[tuple[str, Image.Image]], choice: Choice | None, clean: bool
) -> Iterator[np.ndarray]:
    findings = {"pages": folders.DOUBTS["pages"]} | (folders.CLEANED | RINGING if clean else {})
    marked: dict[str, list[str]] = {mark: [] for mark in findings}
    for name, picture in named:
        cover, marks = scaling.find_items(picture, 1, None, clean, choice)
        for mark in marks & set(marked):
            marked[mark].append(name)
        yield cover
    for mark, names in marked.items():
        if names:
            finding = f"In {len(names)} pictures, {findings[mark]}: {some(names)}."
            warnings.warn(finding, stacklevel=4)


def opened(folder: Path, files: Iterable[str]) -> Iterator[tuple[str, Image.Image]]:
    for file in files:
        try:
            yield file, pictures.open_picture(folder / file, pictures.MAX_PIXELS)
        except ValueError as error:
            raise ValueError(f"{folder / file} cannot be read: {error}") from None


def measure_pictures(folder: str | Path, *, colour: Any = None, clean: bool = True) -> pd.DataFrame:
    """Count and measure the items in each picture of a folder, at the picture's own size.

    It counts solid, convex items on a plain background, and parts those that touch. It cannot
    count photographs, shaded, textured or concave objects, or items that overlap by more than a
    fifth of their width. Text and specks count as items.

    Args:
        folder: pictures, in any subfolders. They need no labels.
        colour: measure only the items of this colour, as in `load_images`.
        clean: take out frames, fixation crosses and the flecks of JPEG, and fill thin outlines,
            each with a warning.

    Returns:
        One row a picture: its `file`, the columns of `measure` in its own pixels, and its `width`
        and `height`. `area` counts the pixels that are over half covered, and `radius` is that of
        a disc with the mean area.
    """
    notes: list[str] = []
    folder = listing.as_folder(folder)
    files = listing.find_pictures(folder, notes)
    for note in notes:
        warnings.warn(note, stacklevel=2)
    covers = _covers(opened(folder, files), folders.choose_colour(folder, files, colour), clean)
    rows = [
        measure_cover(cover) | {"file": file, "width": cover.shape[1], "height": len(cover)}
        for file, cover in zip(files, covers, strict=True)
    ]
    return pd.DataFrame(rows, columns=["file", *FEATURES, "width", "height"])


def read_drawings(named: Iterable[tuple[str, Image.Image]]) -> tuple[np.ndarray, np.ndarray]:
    """Pictures as images of grey levels, and the objects that each showed at its own size."""
    covers, objects = [], []
    for cover in _covers(named, None, clean=True):
        objects.append(measure_cover(cover)["count"])
        small = cover.shape in [(side, side) for side in SIDES]
        covers.append(cover if small else scaling.resize(cover, SIDES[-1]))
    side = max(map(len, covers))
    levels = np.rint([(LEVELS - 1) * scaling.resize(cover, side) for cover in covers])
    return levels.astype(np.uint8), np.array(objects)
