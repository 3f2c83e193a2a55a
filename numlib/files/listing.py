"""Which pictures a folder holds, and the count that each is labelled with."""

import unicodedata
from collections import defaultdict
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from numlib.files import contact, pictures, tabular
from numlib.files.labels import ROLES, lists_pictures, read_labels
from numlib.files.sheets import WORKBOOKS
from numlib.files.tabular import Roles

MAX_PICTURES = 100_000
USUAL = {".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp"}
UNREADABLE = {".eps", ".heic", ".heif", ".svg"}
_some = partial(tabular.some, most=10)


def no_path(name: str, given: object) -> TypeError:
    return TypeError(
        f"{name} must be a path, not a {type(given).__name__}. "
        "For images in memory, use numlib.Dataset(images, counts, table)."
    )


def as_folder(folder: Any) -> Path:
    if not isinstance(folder, str | PathLike):
        raise no_path("folder", folder)
    if not (path := Path(folder).expanduser()).is_dir():
        raise FileNotFoundError(f"{path} is not a folder. Name one that holds pictures.")
    return path


def find_pictures(folder: Path, notes: list[str]) -> list[str]:
    found, unread = [], []
    for path in pictures.walk(folder):
        if contact.is_sheet(path):
            continue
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


def labelled(
    folder: Path, sheet: Path | None, encoding: str, notes: list[str], roles: Roles = ROLES
) -> pd.DataFrame:
    """Each picture's file and label, from a table or else from the names of the subfolders."""
    _, label = roles
    found = find_pictures(folder, notes)
    # An icon, a Photoshop original or a link to elsewhere may lie among the stimuli.
    needed = {
        file
        for file in found
        if Path(file).suffix.lower() in USUAL
        and not any((folder / parent).is_symlink() for parent in Path(file).parents[:-1])
    }
    counts = {file: int(top) for file in found if (top := file.split("/")[0]).isdecimal()}

    sheet, unused = _sheet(folder, encoding, roles) if sheet is None else (sheet, [])
    if sheet is not None:
        table = _by_sheet(sheet, read_labels(sheet, encoding, roles), found, needed)
    elif counts and needed <= set(counts):
        table = pd.DataFrame({"file": list(counts), label: list(counts.values())})
        table = table.sort_values(label, kind="stable", ignore_index=True)
    elif unused:
        raise ValueError("\n".join(unused))
    else:
        others = [path.name for path in _tables(folder)]
        raise ValueError(
            f"No label for {_some([file for file in found if file not in counts])} in {folder}. "
            "Put each picture in a subfolder named for its count, or add a table with the columns "
            f"'file' and '{label}'."
            + f" No column 'file' was found in {_some(others)}."
            * bool(others)
        )
    notes.extend(f"A table was passed over. {fault}" for fault in unused)
    if extra := sorted(set(found) - set(table["file"])):
        notes.append(f"These pictures have no label, and were left out: {_some(extra)}.")
    return table


def _tables(folder: Path) -> list[Path]:
    named = (path for path in pictures.visible(folder) if path.suffix.lower() in tabular.SUFFIXES)
    return [path for path in named if path.is_file()]


def _sheet(folder: Path, encoding: str, roles: Roles) -> tuple[Path | None, list[str]]:
    """The folder's one table of labels, and the faults of tables that show none."""
    sheets, faults = [], []
    for path in _tables(folder):
        try:
            if lists_pictures(path, encoding):
                if not tabular.has_column(path, roles, [*roles][1], encoding):
                    read_labels(path, encoding, roles)  # which says what it lacks
                sheets.append(path)
        except ValueError as error:
            faults.append(str(error))
    texts = [path for path in sheets if path.suffix.lower() not in WORKBOOKS]
    if len(texts) == 1 < len(sheets):  # a CSV may lie beside the workbook that it was saved from
        each = [read_labels(path, encoding, roles)[[*roles]].to_numpy().tolist() for path in sheets]
        sheets = texts if each.count(each[0]) == len(each) else sheets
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
