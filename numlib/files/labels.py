"""Read a table of picture names and counts."""

from pathlib import Path

import pandas as pd

from numlib.files.tabular import Role, Roles, has_column, read_table

ROLES = {
    "file": Role(["filename image imagefile imagename picture path filepath"]),
    "count": Role(["numerosity number n ndots numdots dots label"]),
}
# For another system's drawings. Beside a column of requests, `count` may hold what was drawn.
ASKED = {
    "file": ROLES["file"],
    "asked": Role(["request requested target", "count", *ROLES["count"].names]),
}


def lists_pictures(path: Path, encoding: str = "utf-8-sig") -> bool:
    return has_column(path, ROLES, "file", encoding)


def _typed(cells: pd.Series, delimiter: str) -> pd.Series:
    """Numbers where the whole column plainly holds them. Codes such as 007 stay text."""
    filled = cells[cells != ""]
    could_be_thousands = filled.str.fullmatch(r"[^,]*|[1-9]\d{0,2}(,\d{3})+").all()
    if delimiter != "," and not could_be_thousands:
        filled = filled.str.replace(",", ".")
    if filled.str.fullmatch(r"[-+]?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]?\d+)?").all():
        return pd.to_numeric(filled).reindex(cells.index)
    return cells.mask(cells == "")


def read_labels(path: Path, encoding: str = "utf-8-sig", roles: Roles = ROLES) -> pd.DataFrame:
    """The columns of the two roles, then the others, indexed by line number."""
    _, label = roles
    table = read_table(path, roles, name="labels", encoding=encoding)
    for name in table.others.columns[table.others.columns.duplicated()]:
        raise ValueError(f"{path} has two columns of one name: {name}.")
    others = [_typed(cells, table.delimiter) for _, cells in table.others.items()]
    return table.cells.assign(**{label: table.numbers(label)}).join(others)
