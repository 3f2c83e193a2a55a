"""Load a user's folder of stimuli."""

import unicodedata
import warnings
from collections import defaultdict
from functools import partial
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from numlib import checks
from numlib.checks import LEVELS, SIDE
from numlib.counters.blobs import count_blobs
from numlib.files import pictures, tables
from numlib.files.labels import lists_pictures, read_labels
from numlib.files.scaling import Shrunk, guess_scale, shrink
from numlib.stimuli.datasets import Dataset

MAX_PICTURES = 100_000
USUAL = {".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp"}
UNREADABLE = {".eps", ".heic", ".heif", ".svg"}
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
_some = partial(tables.some, most=10)


def load_images(
    folder: str | Path,
    labels: str | Path | None = None,
    *,
    scale: str | None = None,
    clean: bool = True,
    encoding: str = "utf-8-sig",
) -> Dataset:
    """Read pictures of items on a plain background as white-on-black 32 × 32 images.

    Warns if the items that are left after shrinking are not as many as a label says.

    Args:
        folder: holds a subfolder for each count (`3/anything.png`), or pictures and a table.
        labels: a CSV or .xlsx file with the columns `file` and `count`, and any others. By
            default, the one in `folder` that has a column of file names.
        scale: for pictures of different sizes. "shared" shrinks all by one factor, as crops need.
            "each" lets each fill the image, as scenes at several resolutions need. By default the
            pictures decide, with a warning if they leave doubt.
        clean: take out frames and fixation crosses, and fill thin outlines, with a warning.
        encoding: of a CSV.

    Returns:
        A dataset whose `table` has each image's `file`, `count` and further columns.
    """
    for name, path in {"folder": folder, "labels": "" if labels is None else labels}.items():
        if not isinstance(path, str | PathLike):
            raise TypeError(
                f"{name} must be a path, not a {type(path).__name__}. "
                "For images in memory, use numlib.Dataset(images, counts, table)."
            )
    if scale is not None:
        checks.one_of("scale", scale, SCALES)
    folder = Path(folder).expanduser()
    if not folder.is_dir():
        raise FileNotFoundError(f"{folder} is not a folder. load_images reads one of pictures.")
    notes: list[str] = []
    table = _table(folder, None if labels is None else Path(labels).expanduser(), encoding, notes)
    shrunk = _shrink_all(folder, table, SIDE, scale, clean, notes)
    data = Dataset(_levels(shrunk, notes), table["count"], table)
    for note in [*notes, *_findings(data, shrunk, clean)]:
        warnings.warn(note, stacklevel=2)
    return data


def _shrink_all(
    folder: Path, table: pd.DataFrame, side: int, scale: str | None, clean: bool, notes: list[str]
) -> list[Shrunk]:
    rows, shrunk, broken = list(zip(table["file"], table["count"], strict=True)), [], []
    for file, count in rows:
        try:
            shrunk.append(shrink(folder / file, count, side, clean))
        except ValueError as error:
            broken.append(f"{folder / file} cannot be read: {error}")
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
                shrunk[i] = shrink(folder / file, count, side, clean, canvas)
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


def _findings(data: Dataset, shrunk: list[Shrunk], clean: bool) -> list[str]:
    """One warning for each thing that was changed, and for each cause of a wrong count."""
    files = defaultdict(list)
    small = "items vanish or merge at {} × {}, or the label is wrong".format(*data.images.shape[1:])
    advice = dict.fromkeys(CLEANED.values(), " To keep them as drawn, pass clean=False.")
    advice[small] = " Larger items and wider gaps survive better."
    counted = count_blobs(data)
    for file, n, seen, one in zip(data.table["file"], data.counts, counted, shrunk, strict=True):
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
    return [
        f"In {len(names)} of {len(data)} pictures, {finding}: {_some(names)}."
        + advice.get(finding, "")
        for finding, names in files.items()
    ]


def _pictures(folder: Path, notes: list[str]) -> list[str]:
    found, unread = [], []
    for path in pictures.walk(folder):
        if path.suffix.lower() in USUAL or pictures.is_picture(path):
            found.append(path.relative_to(folder).as_posix())
            if len(found) > MAX_PICTURES:
                raise ValueError(f"{folder} is over the limit of {MAX_PICTURES:,} pictures.")
        elif path.suffix.lower() in UNREADABLE or not path.exists():
            unread.append(path.relative_to(folder).as_posix())
    lost = f"These are broken links, or must be saved as PNG first: {_some(sorted(unread))}."
    if not found:
        raise ValueError(
            f"{folder} holds no pictures that Pillow reads." + f" {lost}" * bool(unread)
        )
    if unread:
        notes.append(f"Some files were left out. {lost}")
    return sorted(found)


def _table(folder: Path, sheet: Path | None, encoding: str, notes: list[str]) -> pd.DataFrame:
    """Each picture's `file` and `count`, from a table or else from the names of the subfolders."""
    found = _pictures(folder, notes)
    # An icon, a Photoshop original or a link to elsewhere may lie among the stimuli.
    needed = {
        file
        for file in found
        if Path(file).suffix.lower() in USUAL
        and not any((folder / parent).is_symlink() for parent in Path(file).parents[:-1])
    }
    counts = {file: int(top) for file in found if (top := file.split("/")[0]).isdecimal()}

    sheet, unused = _sheet(folder, encoding) if sheet is None else (sheet, [])
    if sheet is not None:
        table = _by_sheet(sheet, read_labels(sheet, encoding), found, needed)
    elif counts and needed <= set(counts):
        table = pd.DataFrame({"file": list(counts), "count": list(counts.values())})
        table = table.sort_values("count", kind="stable", ignore_index=True)
    elif unused:
        raise ValueError("\n".join(unused))
    else:
        others = [path.name for path in _tables(folder)]
        raise ValueError(
            f"No label for {_some([file for file in found if file not in counts])} in {folder}. "
            "Put each picture in a subfolder named for its count, or add a table with the columns "
            "'file' and 'count'."
            + f" No column 'file' was found in {_some(others)}."
            * bool(others)
        )
    notes.extend(f"A table was passed over. {fault}" for fault in unused)
    if extra := sorted(set(found) - set(table["file"])):
        notes.append(f"These pictures have no label, and were left out: {_some(extra)}.")
    return table


def _tables(folder: Path) -> list[Path]:
    named = (path for path in pictures.visible(folder) if path.suffix.lower() in tables.SUFFIXES)
    return [path for path in named if path.is_file()]


def _sheet(folder: Path, encoding: str) -> tuple[Path | None, list[str]]:
    """The folder's one usable table of labels, and the faults of tables that might have been it."""
    sheets: list[Path] = []
    faults = []
    for path in sorted(_tables(folder), key=lambda path: path.suffix.lower() == ".xlsx"):
        if sheets and path.suffix.lower() == ".xlsx" != sheets[0].suffix.lower():
            break  # a CSV beats the workbook that it was saved from
        try:
            if lists_pictures(path, encoding):
                read_labels(path, encoding)
                sheets.append(path)
        except ValueError as error:
            faults.append(str(error))
    if len(sheets) > 1:
        names = ", ".join(path.name for path in sheets)
        raise ValueError(f"{folder} has several tables of pictures: {names}. Choose with labels=.")
    return (sheets[0] if sheets else None), faults


def _key(name: str) -> str:
    """Names that Windows or macOS would take for the same file."""
    return unicodedata.normalize("NFC", name).replace("\\", "/").removeprefix("./").casefold()


def _by_sheet(sheet: Path, table: pd.DataFrame, found: list[str], needed: set[str]) -> pd.DataFrame:
    known = set(found)
    loosely = defaultdict(set)  # people leave out the subfolder or the extension
    for file in found:
        for name in (file, file.rsplit("/", 1)[-1]):
            loosely[_key(name)].add(file)
            loosely[_key(name.rsplit(".", 1)[0])].add(file)

    lines: dict[str, int] = {}
    for line, name in table["file"].items():
        parts = _key(name).split("/")  # or they write the path from further up
        tails = (loosely.get("/".join(parts[i:])) for i in range(len(parts)))
        matches = [name] if name in known else sorted(next(filter(None, tails), ()))
        matches = [file for file in matches if file in needed] or matches
        if not matches:
            raise FileNotFoundError(f"{sheet}, line {line}: there is no picture {name!r}.")
        if len(matches) > 1:
            raise ValueError(f"{sheet}, line {line}: {name!r} could be {_some(matches)}.")
        if matches[0] in lines:
            raise ValueError(
                f"{sheet} lists {name!r} twice, on lines {lines[matches[0]]} and {line}."
            )
        lines[matches[0]] = line
    if unlabelled := sorted(needed - set(lines)):
        raise ValueError(f"{sheet} has no label for {_some(unlabelled)}.")
    return table.assign(file=list(lines)).reset_index(drop=True)
