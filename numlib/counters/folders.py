"""Load a user's folder of stimuli."""

import warnings
from collections import defaultdict
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from numlib import checks
from numlib.counters import blobs, drawings, forms
from numlib.files import listing
from numlib.files.contact import Sheet
from numlib.files.tabular import some
from numlib.stimuli import raster
from numlib.stimuli.datasets import Dataset
from numlib.stimuli.raster import SIDE, SIDES


class Shrunk(NamedTuple):
    seen: drawings.Seen
    levels: np.ndarray
    centres: np.ndarray  # of the items that are left
    right: bool  # whether they are as many as its label says, or it was not shrunk at all


def load_images(
    folder: str | Path,
    labels: str | Path | None = None,
    *,
    side: int = SIDE,
    colour: str | tuple[int, int, int] | None = None,
    scale: str | None = None,
    clean: bool = True,
    lossy: bool = False,
    sheet: str | Path | None = None,
    encoding: str = "utf-8-sig",
) -> Dataset:
    """Read pictures of items on a plain background as square white-on-black images.

    Refuses if the items that are left after shrinking are not as many as a label says, and names
    the `side` that keeps them. A picture that already has that side and 16 greys is not changed.

    Args:
        folder: holds a subfolder for each count (`3/anything.png`), or pictures and a table.
        labels: a CSV or .xlsx file with the columns `file` and `count`, and any others. By
            default, the one in `folder` that has a column of file names.
        side: of the images: 32, 64 or 128. Arrays of dozens of dots need 128.
        colour: keep only the items of this colour, such as "blue" or "#1f77b4". It need only be
            near one that the pictures use. The counts must then be of that colour.
        scale: needed if the pictures differ in size. "shared" shrinks all by one factor, as crops
            need. "each" lets each fill the image, as scenes at several resolutions need.
        clean: take out frames, dividing lines and a fixation cross, and fill thin outlines.
        lossy: accept images that do not show as many items as their labels say.
        sheet: a .png file in which to show each image and its items, even if they are refused.
        encoding: of a CSV.

    Returns:
        A dataset whose `table` has each image's `file`, `count` and further columns.
    """
    folder, side, contact = listing.as_folder(folder), raster.side(side), Sheet(sheet)
    if labels is not None and not isinstance(labels, str | PathLike):
        raise listing.no_path("labels", labels)
    if scale is not None:
        checks.one_of("scale", scale, ("shared", "each"))
    if not isinstance(lossy, bool | np.bool_):
        raise TypeError(f"lossy must be True or False, not {lossy!r}.")
    notes: list[str] = []
    listed = None if labels is None else Path(labels).expanduser()
    table = listing.labelled(folder, listed, encoding, notes)
    counts = dict(zip(table["file"], table["count"], strict=True))
    canvas = _canvas(drawings.in_folder(folder, counts), scale)
    reader = drawings.in_folder(folder, counts, colour)

    def shrink(file: str, side: int, clean: bool = clean) -> Shrunk:
        seen = reader.see(file, clean, counts[file], coarse=True)
        levels = seen.shrunk(side, canvas)
        centres = blobs.centres_of(forms.evened(levels))
        right = seen.is_whole(side, canvas) or (len(centres) == counts[file] and not seen.fault)
        if not (right or clean):  # marks that were kept on request are no items either
            right = shrink(file, side, clean=True).right
        return Shrunk(seen, levels, centres, right)

    images, wrong, faults = [], {}, defaultdict(list)
    for file, count in counts.items():
        one = shrink(file, side)
        images.append(one.levels)
        note = one.seen.fault or f"labelled {count}, shows {len(one.centres)} at {side} px"
        contact.add(file, one.seen.colours, one.levels, one.centres, note, not one.right)
        if one.seen.fault:
            faults[one.seen.fault].append(file)
        elif not one.right:
            wrong[file] = len(one.centres)
    contact.write()
    look = f"See {sheet}." if sheet else drawings.LOOK
    drawings.refuse(faults, look)
    if wrong and not lossy:
        larger = (each for each in SIDES if each > side)
        order = [*wrong, *(file for file in counts if file not in wrong)]
        works = next((s for s in larger if all(shrink(file, s).right for file in order)), None)
        fault = _explain(reader, counts, wrong, side, works)
        raise ValueError(f"{fault} To take the images as they come out, pass lossy=True. {look}")
    for note in notes:
        warnings.warn(note, stacklevel=2)
    if clean:
        reader.tell(" To keep them as drawn, pass clean=False.")
    data = Dataset(np.zeros((len(images), side, side), np.uint8), table["count"], table)
    data.images = np.array(images)  # these are levels, even if none is over 1
    return data


def _canvas(reader: drawings.Reader, scale: str | None) -> int:
    """The side that all pictures are padded to, or 0 for each its own, once all have opened."""
    sizes, broken = {}, []
    for file in reader.names:
        try:
            width, height = reader.fetch(file).size
            sizes[max(width, height)] = f"{file} is {width} × {height}"
        except ValueError as error:
            broken.append(str(error))
    if broken:
        raise ValueError(some(broken, 10, "\n"))
    if scale is None and len(sizes) > 1:
        raise ValueError(
            f"The pictures differ in size: {some(sizes.values(), 3)}. Pass scale='shared' if they "
            "are crops at one scale, or scale='each' if they are scenes at several resolutions."
        )
    return max(sizes) if scale == "shared" else 0


def _explain(
    reader: drawings.Reader,
    counts: dict[str, int],
    wrong: dict[str, int],
    side: int,
    works: int | None,
) -> str:
    """Why some images do not show their labels: the shrinking, the label, or what is drawn."""
    if not works:
        for file in list(wrong)[:24]:
            seen = reader.see(file, count=counts[file])
            if (own := len(seen.count())) != counts[file] or seen.fault:
                shown = seen.fault or f"it shows {own} items at its own size"
                return f"{file} is labelled {counts[file]}, but {shown}. Mend one or the other."
    shown = some(f"{file} shows {n} of {counts[file]}" for file, n in wrong.items())
    advice = f"No side up to {SIDES[-1]} keeps them all: draw larger items with wider gaps."
    return (
        f"Shrinking to {side} px changes the count of {len(wrong)} of {len(counts)} pictures: "
        f"{shown}. {f'Pass side={works}, which keeps them all.' if works else advice}"
    )
