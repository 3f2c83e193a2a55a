"""Read a table of picture names and counts, as a spreadsheet saves it."""

from pathlib import Path

import pandas as pd

from numlib.files import tables as spreadsheets

NAMES = {
    "file": ("file", "filename", "image", "imagefile", "imagename", "picture", "path", "filepath"),
    "count": ("count", "numerosity", "number", "n", "ndots", "numdots", "dots", "label"),
}


def lists_pictures(path: Path, encoding: str = "utf-8-sig") -> bool:
    return spreadsheets.find_rows(path, NAMES, encoding) is not None


def _typed(cells: pd.Series, delimiter: str) -> pd.Series:
    """Numbers where the whole column plainly holds them. Codes such as 007 stay text."""
    filled = cells[cells != ""]
    # 1,234 could be a thousand or a little over one.
    if delimiter != "," and not filled.str.fullmatch(r"\d+|[1-9]\d{0,2}(,\d{3})+").all():
        filled = filled.str.replace(",", ".")
    if filled.str.fullmatch(r"[-+]?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]?\d+)?").all():
        return pd.to_numeric(filled).reindex(cells.index)
    return cells.mask(cells == "")


def read_labels(path: Path, encoding: str = "utf-8-sig") -> pd.DataFrame:
    """The columns `file` and `count`, then the others, indexed by line number."""
    table, delimiter = spreadsheets.read_cells(path, NAMES, encoding)
    table["count"] = spreadsheets.whole_numbers(path, table, "count", "file")
    others = table.drop(columns=list(NAMES))
    return table[list(NAMES)].join([_typed(others[name], delimiter) for name in others])
