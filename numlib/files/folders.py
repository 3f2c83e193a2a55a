"""Load a user's folder of stimuli."""

import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from numlib.counters.blobs import count_blobs
from numlib.files.ink import shrink
from numlib.files.labels import lists_pictures, read_labels
from numlib.stimuli.datasets import Dataset

MAX_PICTURES = 100_000
PICTURES = {".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp"}


def load_images(folder: str | Path, labels: str | Path | None = None) -> Dataset:
    """Read pictures of items on a plain background as white-on-black 32 × 32 images.

    Warns if the items that are left after shrinking are not as many as a label says.

    Args:
        folder: holds a subfolder for each count (`3/anything.png`), or pictures and a CSV.
        labels: a CSV with the columns `file` and `count`, and any others. By default, the one
            in `folder` that has a column of file names.

    Returns:
        A dataset whose `table` has each image's `file`, `count` and further columns.
    """
    folder = Path(folder).expanduser()
    if not folder.is_dir():
        raise FileNotFoundError(f"{folder} is not a folder.")
    found = _pictures(folder)
    sheet = _sheet(folder) if labels is None else Path(labels).expanduser()
    table = _by_folder(folder, found) if sheet is None else _by_sheet(sheet, found)

    images, broken = [], []
    for file in table["file"]:
        try:
            images.append(shrink(folder / file))
        except ValueError as error:
            broken.append(str(error))
    if broken:
        raise ValueError(_some(broken, "\n"))

    data = Dataset(np.stack(images), table["count"], table)
    compared = zip(table["file"], data.counts, count_blobs(data.images), strict=True)
    if changed := [f"{file} shows {seen} of {n}" for file, n, seen in compared if seen != n]:
        warnings.warn(
            f"In {len(changed)} of {len(data)} pictures, items vanish or merge at 32 × 32, or the "
            f"label is wrong: {_some(changed)}. Larger items and wider gaps survive better.",
            stacklevel=2,
        )
    return data


def _some(things: Sequence[str], separator: str = ", ") -> str:
    return separator.join([*things[:10], *[f"and {len(things) - 10} more"] * (len(things) > 10)])


def _stray(path: Path) -> bool:
    return any(part.startswith((".", "~$", "__MACOSX")) for part in path.parts)


def _pictures(folder: Path) -> list[str]:
    found = []
    for path in folder.rglob("*"):
        inside = path.relative_to(folder)
        if path.suffix.lower() in PICTURES and not _stray(inside) and not path.is_dir():
            found.append(inside.as_posix())
            if len(found) > MAX_PICTURES:
                raise ValueError(f"{folder} is over the limit of {MAX_PICTURES:,} pictures.")
    if not found:
        raise ValueError(f"{folder} holds no pictures ({', '.join(sorted(PICTURES))}).")
    return sorted(found)


def _sheet(folder: Path) -> Path | None:
    tables = [p for p in sorted(folder.iterdir()) if p.suffix.lower() in (".csv", ".tsv")]
    sheets = [path for path in tables if not _stray(Path(path.name)) and lists_pictures(path)]
    if len(sheets) > 1:
        names = ", ".join(path.name for path in sheets)
        raise ValueError(f"{folder} has several tables of pictures: {names}. Choose with labels=.")
    return sheets[0] if sheets else None


def _by_folder(folder: Path, found: list[str]) -> pd.DataFrame:
    counts = {file: file.split("/")[0] for file in found}
    if unlabelled := [file for file, count in counts.items() if not count.isdecimal()]:
        raise ValueError(
            f"No label for {_some(unlabelled)} in {folder}. Put each picture in a subfolder named "
            "for its count, or add a CSV with the columns 'file' and 'count'."
        )
    table = pd.DataFrame({"file": found, "count": [int(count) for count in counts.values()]})
    return table.sort_values("count", kind="stable", ignore_index=True)


def _key(name: str) -> str:
    """Names that Windows or macOS would take for the same file."""
    return unicodedata.normalize("NFC", name).replace("\\", "/").removeprefix("./").casefold()


def _by_sheet(sheet: Path, found: list[str]) -> pd.DataFrame:
    table, known = read_labels(sheet), set(found)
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
        if not matches:
            raise FileNotFoundError(f"{sheet}, line {line}: there is no picture {name!r}.")
        if len(matches) > 1:
            raise ValueError(f"{sheet}, line {line}: {name!r} could be {_some(matches)}.")
        if matches[0] in lines:
            raise ValueError(
                f"{sheet} lists {name!r} twice, on lines {lines[matches[0]]} and {line}."
            )
        lines[matches[0]] = line
    if unlabelled := sorted(known - set(lines)):
        raise ValueError(f"{sheet} has no label for {_some(unlabelled)}.")
    return table.assign(file=list(lines)).reset_index(drop=True)
