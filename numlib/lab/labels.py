"""Read a table of picture names and counts, as a spreadsheet saves it."""

import csv
import io
import re
from pathlib import Path

import pandas as pd

MAX_BYTES = 50 * 2**20
NAMES = {
    "file": ("file", "filename", "image", "imagefile", "imagename", "picture", "path", "filepath"),
    "count": ("count", "numerosity", "number", "n", "ndots", "numdots", "dots", "label"),
}


def _matches(header: list[str], role: str) -> list[int]:
    """The columns that could play a role. Its own name beats any other."""
    plain = [re.sub(r"[\W_]", "", name).lower() for name in header]
    exact = [i for i, name in enumerate(plain) if name == role]
    return exact or [i for i, name in enumerate(plain) if name in NAMES[role]]


def _rows(path: Path) -> tuple[list[str], dict[int, list[str]], str] | None:
    """The header, the filled rows below it by line number, and the delimiter."""
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is over the limit of {MAX_BYTES >> 20} MB for a table of labels.")
    try:
        text = path.read_text(encoding="utf-8-sig")
        for delimiter in ",;\t":
            reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
            rows = {}
            for row in reader:
                rows[reader.line_num] = [cell.strip() for cell in row]
            for line, row in rows.items():  # a title may stand above the header
                if len(row) > 1 and _matches(row, "file"):
                    below = {k: v for k, v in rows.items() if k > line and any(v) and v != row}
                    return row, below, delimiter
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    except csv.Error as error:
        raise ValueError(f"{path} cannot be read as CSV: {error}.") from None
    return None


def lists_pictures(path: Path) -> bool:
    return _rows(path) is not None


def _typed(cells: pd.Series, delimiter: str) -> pd.Series:
    """Numbers where the whole column plainly holds them. Codes such as 007 stay text."""
    filled = cells[cells != ""]
    # 1,234 could be a thousand or a little over one.
    if delimiter != "," and not filled.str.fullmatch(r"\d+|[1-9]\d{0,2}(,\d{3})+").all():
        filled = filled.str.replace(",", ".")
    if filled.str.fullmatch(r"[-+]?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]?\d+)?").all():
        return pd.to_numeric(filled).reindex(cells.index)
    return cells.mask(cells == "")


def read_labels(path: Path) -> pd.DataFrame:
    """The columns `file` and `count`, then the others, indexed by line number."""
    if (found := _rows(path)) is None:
        raise ValueError(f"{path} needs a header with the columns 'file' and 'count'.")
    header, rows, delimiter = found
    for role in NAMES:
        matches = _matches(header, role)
        if len(matches) != 1:
            raise ValueError(
                f"{path} has {'several columns that could be' if matches else 'no column for'} the "
                f"{role}: its columns are {', '.join(header)}. Call exactly one of them '{role}'."
            )
        header[matches[0]] = role
    named = [name for name in header if name]
    if len(set(named)) < len(named):
        raise ValueError(f"{path} has two columns of one name: {', '.join(named)}.")
    if not rows:
        raise ValueError(f"{path} has a header but no rows.")
    for line, row in rows.items():
        if any(row[len(header) :]):
            raise ValueError(f"{path}, line {line}: more cells than the header has columns.")

    cells = [(row + [""] * len(header))[: len(header)] for row in rows.values()]
    names = [name or f"column {i + 1}" for i, name in enumerate(header)]
    table = pd.DataFrame(cells, index=list(rows), columns=names)
    for line, file, count in table[["file", "count"]].itertuples():
        if not re.fullmatch(r"\+?\d{1,3}([.,]0{1,2})?", count):
            problem = f"the count {count!r}, which is not a whole number" if count else "no count"
            raise ValueError(f"{path}, line {line}: {file!r} has {problem}.")
    table["count"] = table["count"].str.extract(r"(\d+)", expand=False).astype(int)
    others = [n for n in names if n not in NAMES and (n in named or (table[n] != "").any())]
    return table[list(NAMES)].join([_typed(table[name], delimiter) for name in others])
