"""Count what pictures show, at their own resolution and without a look at any label."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image
from scipy import ndimage

from numlib.counters import blobs, colours, discs, forms, ink, marks
from numlib.files import listing, pictures
from numlib.files.contact import Sheet
from numlib.files.tabular import some
from numlib.stimuli.raster import SIDES

CLEANED = {
    "frame": "a frame was taken out",
    "line": "a dividing line was taken out",
    "cross": "a fixation cross was taken out",
    "outline": "items are drawn as outlines, and were filled in",
}
WORKING_SIDE = 512  # a picture that is to be shrunk is first averaged to this size or less
LOOK = "Pass sheet='seen.png' to see what was taken for an item."


@dataclass
class Seen:
    """A picture, and the share of each pixel that its items cover."""

    colours: np.ndarray
    cover: np.ndarray
    shape: tuple[int, ...]  # of the picture, whose pixels were averaged in squares of `factor`
    factor: int
    marks: set[str] = field(default_factory=set)
    zoom: int = 0  # if it is a drawing of 32, 64 or 128 px, how many times that was enlarged
    levels: np.ndarray = field(default_factory=lambda: np.zeros(0))  # and its own levels
    fault: str = ""  # why it cannot be counted

    def is_whole(self, side: int, canvas: int = 0) -> bool:
        """Whether it is a drawing of this side already, with nothing taken out."""
        return len(self.levels) == side >= canvas and not self.marks

    def shrunk(self, side: int, canvas: int = 0) -> np.ndarray:
        """Its levels, once centred on a square `canvas`, by default the smallest, and averaged."""
        if self.is_whole(side, canvas):
            return self.levels
        canvas = canvas or max(self.shape)
        down, across = (_shares(length, self.factor, canvas, side) for length in self.shape)
        return np.rint(forms.WHITE * (down @ self.cover @ across.T).clip(0, 1)).astype(np.uint8)

    def count(self, clean: bool = True) -> np.ndarray:
        """The items' centres (N, 2). This may find a `fault`."""
        if self.zoom:
            levels = np.rint(forms.WHITE * self.cover[:: self.zoom, :: self.zoom]).astype(np.uint8)
            centres = blobs.centres_of(levels)
            if len(levels) > SIDES[0]:  # a poor drawing's dots run together, so allow it more slack
                parts, self.fault = discs.find_items(levels > 7, clean, slack=2)
                crisp = (levels > 13).sum() > 0.7 * (levels > 3).sum()
                if crisp and len(centres) > len(parts) + 2:  # a line is a ridge of hills
                    self.fault = discs.CONCAVE
            return (centres + 0.5) * self.zoom - 0.5
        centres, fault = discs.find_items(self.cover > 0.5, clean)
        # A faint line breaks into beads, which show for what they are at a lower contour.
        if not fault and ndimage.label(self.cover > 0.25, ink.AROUND)[1] < len(centres) - 2:
            fault = discs.find_items(self.cover > 0.25, clean, slack=2)[1]
        self.fault = self.fault or fault
        return centres


def _shares(length: int, factor: int, canvas: int, side: int) -> np.ndarray:
    """How much of each new pixel each block of old ones fills. Pillow's BOX would round these."""
    old = np.minimum(np.arange(0, length + factor, factor), length) + (canvas - length) / 2
    return np.diff(np.clip(old * side / canvas - np.arange(side)[:, None], 0, 1))


def _zoom(values: np.ndarray) -> int:
    """How many pixels each way stand for one of a drawing at one of our sides, or else 0."""
    _, height, width = values.shape
    for zoom in (width // side for side in SIDES if height == width and width % side == 0):
        if (values[:, ::zoom, ::zoom].repeat(zoom, 1).repeat(zoom, 2) == values).all():
            return zoom
    return 0


class Reader:
    """Finds the items in a set of pictures or arrays, which `fetch` gives by name."""

    def __init__(self, names: Iterable[str], fetch: Callable[[str], Any], colour: Any = None):
        self.names, self.fetch = list(names), fetch
        self.marked: dict[str, dict[str, None]] = defaultdict(dict)
        samples = map(self._inks, self.names)
        self.choice = None if colour is None else colours.choose(colour, samples)

    def _inks(self, name: str) -> np.ndarray:
        picture = self.fetch(name)
        if pictures.is_deep(picture):
            raise ValueError(f"{name} has over 8 bits of grey, and no colours to choose from.")
        values = forms.colours_of(picture, -(-max(picture.size) // WORKING_SIDE))
        try:
            return colours.inks(values, marks.unframe(ink.coverage(values))[0])
        except ink.Uncountable:  # it is named when its turn comes
            return np.zeros((0, 3))

    @cached_property
    def _range(self) -> tuple[int, int] | None:
        return forms.common_range(forms.colours_of(self.fetch(name)) for name in self.names)

    def see(
        self, name: str, clean: bool = True, count: int | None = None, coarse: bool = False
    ) -> Seen:
        """`count` is its label, if any. If `coarse`, a picture is seen at `WORKING_SIDE`."""
        image = self.fetch(name)
        info = image.info if isinstance(image, Image.Image) else {}
        if info.get("pages", 1) > 1:
            raise ValueError(
                f"{name} holds {info['pages']} images. Save each as a file of its own."
            )
        factor = -(-max(image.size) // WORKING_SIDE) if coarse else 1
        try:
            values = forms.colours_of(image, factor)
        except ValueError as error:
            raise ValueError(f"{name} cannot be read. {error}") from None
        shape = image.size[::-1] if coarse else values.shape[1:]
        seen = Seen(values, np.zeros(values.shape[1:]), shape, factor)
        rough = factor == 1 and info.get("jpeg")  # averaging would have hidden its flecks
        levels, flecks = None, np.zeros(values.shape[1:], bool)
        if zoom := 0 if rough and len(values) > 1 else _zoom(values):
            small = values[:, ::zoom, ::zoom]
            span = forms.range_of(small) if small.max() > 1.1 else self._range
            levels = forms.as_drawing(small, span)
        if levels is not None:
            seen.zoom = zoom
            seen.levels = seen.levels if self.choice else levels.repeat(zoom, 0).repeat(zoom, 1)
            values, cover = small, forms.evened(levels) / forms.WHITE
        else:
            try:
                cover = ink.coverage(values, empty=count == 0 and not self.choice)
                if not self.choice:
                    ink.refuse_nested(values, cover)
                if rough and clean:
                    bare = marks.unframe(cover)[0]
                    flecks = ink.ringing(values, bare, bare < cover)
            except ink.Uncountable as error:
                seen.fault = str(error)
                return seen
        if self.choice:  # a frame is known by what it holds, whatever the colour of that
            cover, seen.marks = marks.unframe(cover) if clean else (cover, set())
            cover = self.choice.keep(values, cover if seen.zoom else cover * ~flecks)
        if clean:
            cover, found = marks.tidy(cover, count, hazy=bool(seen.zoom))
            seen.marks |= found
        seen.cover = cover.repeat(zoom, 0).repeat(zoom, 1) if seen.zoom else cover * ~flecks
        for mark in seen.marks:
            self.marked[mark][name] = None
        return seen

    def tell(self, advice: str = "") -> None:
        for mark, names in self.marked.items():
            where = f"In {len(names)} of {len(self.names)} pictures"
            warnings.warn(f"{where}, {CLEANED[mark]}: {some(names)}.{advice}", stacklevel=3)


def in_folder(folder: Path, files: Iterable[str], colour: Any = None) -> Reader:
    return Reader(
        files, lambda file: pictures.open_picture(folder / file, pictures.MAX_PIXELS), colour
    )


def refuse(faults: dict[str, list[str]], advice: str) -> None:
    if faults:
        lines = [f"In {some(names)}, {fault}." for fault, names in faults.items()]
        rule = "Only solid, convex items on a plain background can be counted."
        raise ValueError(" ".join([rule, *lines, advice]))


def measure_pictures(
    folder: str | Path, *, colour: Any = None, clean: bool = True, sheet: str | Path | None = None
) -> pd.DataFrame:
    """Count and measure the items in each picture of a folder, at the picture's own size.

    It counts solid, convex items on a plain background, and parts those that touch. It refuses
    photographs, textures, gratings, text, concave shapes and items that overlap much.

    Args:
        folder: pictures, in any subfolders. They need no labels.
        colour: measure only the items of this colour, as in `load_images`.
        clean: take out frames, dividing lines, a central fixation cross and the flecks of JPEG,
            and fill thin outlines. Without it, crosses and strokes count as items.
        sheet: a .png file in which to show what was taken for items, even if a picture is refused.

    Returns:
        One row a picture: its `file`, the columns of `measure` in its own pixels, and its `width`
        and `height`. `area` counts the pixels that are over half covered, and `radius` is that of
        a disc with the mean area.
    """
    notes: list[str] = []
    folder, contact = listing.as_folder(folder), Sheet(sheet)
    reader = in_folder(folder, listing.find_pictures(folder, notes), colour)
    rows, faults = [], defaultdict(list)
    for file in reader.names:
        seen = reader.see(file, clean)
        centres, (height, width) = seen.count(clean), seen.cover.shape
        note = f"refused: {seen.fault}" if seen.fault else f"count {len(centres)}"
        contact.add(file, seen.colours, seen.cover, centres, note, bool(seen.fault))
        if seen.fault:
            faults[seen.fault].append(file)
        else:
            size = {"file": file, "width": width, "height": height}
            rows.append(discs.measure_cover(seen.cover, centres) | size)
    contact.write()
    refuse(faults, f"See {sheet}." if sheet else LOOK)
    for note in notes:
        warnings.warn(note, stacklevel=2)
    reader.tell()
    return pd.DataFrame(rows, columns=["file", *blobs.FEATURES, "width", "height"])


def read_drawings(reader: Reader, strict: bool) -> tuple[np.ndarray, np.ndarray]:
    """Images of grey levels, and the objects that each showed at its own size.

    Unless `strict`, one that cannot be counted is kept as its greys, with NaN for its objects.
    """
    small, objects, faults, poor = [], [], defaultdict(list), {}
    for name in reader.names:
        seen = reader.see(name)
        centres = seen.count()
        if seen.zoom and seen.fault:  # now and then a generator's dots run into a blot
            poor[name], seen.fault = seen.fault, ""
        objects.append(np.nan if seen.fault else len(centres))
        if seen.fault:
            faults[seen.fault].append(name)
            low, high = forms.range_of(seen.colours) or (seen.colours.min(), seen.colours.max())
            seen.cover = (seen.colours[:3].mean(axis=0) - low) / (high - low)
        ours = seen.shape in [(side, side) for side in SIDES]
        small.append(seen.shrunk(seen.shape[0] if ours else SIDES[-1]))
    for name, fault in poor.items() if 2 * len(poor) > len(objects) else ():
        faults[fault].append(name)
        objects[reader.names.index(name)] = np.nan
    refuse(faults if strict else {}, "Pass counter=, a function that can count these.")
    reader.tell()
    side = max(map(len, small))
    images = [each.repeat(side // len(each), 0).repeat(side // len(each), 1) for each in small]
    return np.array(images), np.array(objects)
