"""Read a table as a spreadsheet saves it, and find its columns by their roles."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

MAX_BYTES = 50 * 2**20
SUFFIXES = (".csv", ".tsv", ".xlsx")
Roles = Mapping[str, Sequence[str]]  # for each role, the names that its column may have


def _matches(header: list[str], role: str, roles: Roles) -> list[int]:
    """The columns that could play a role. Its own name beats any other."""
    plain = [re.sub(r"[\W_]", "", name).lower() for name in header]
    exact = [i for i, name in enumerate(plain) if name == role]
    return exact or [i for i, name in enumerate(plain) if name in roles[role]]


def find_rows(
    path: Path, roles: Roles, encoding: str
) -> tuple[list[str], dict[int, list[str]], str] | None:
    """The header that names the first role, the filled rows below by line, and the delimiter."""
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is over the limit of {MAX_BYTES >> 20} MB for a table.")
    try:
        text = path.read_text(encoding=encoding).removeprefix("\ufeff")
        for delimiter in ",;\t":
            reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
            rows = {}
            for row in reader:
                rows[reader.line_num] = [cell.strip() for cell in row]
            for line, row in rows.items():  # a title may stand above the header
                if len(row) > 1 and _matches(row, next(iter(roles)), roles):
                    below = {k: v for k, v in rows.items() if k > line and any(v) and v != row}
                    return row, below, delimiter
    except UnicodeDecodeError:
        raise ValueError(
            f"{path} is not {encoding} text. Save it as 'CSV UTF-8', or pass its encoding=."
        ) from None
    except csv.Error as error:
        raise ValueError(f"{path} cannot be read as CSV: {error}.") from None
    return None


def read_cells(path: Path, roles: Roles, encoding: str = "utf-8-sig") -> tuple[pd.DataFrame, str]:
    """The cells as text, indexed by line number, with the roles first; and the delimiter."""
    if (found := find_rows(path, roles, encoding)) is None:
        *most, last = map(repr, roles)
        raise ValueError(f"{path} needs a header with the columns {', '.join(most)} and {last}.")
    header, rows, delimiter = found
    for role in roles:
        matches = _matches(header, role, roles)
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
    others = [n for n in names if n not in roles and (n in named or (table[n] != "").any())]
    return table[[*roles, *others]], delimiter


def whole_numbers(path: Path, table: pd.DataFrame, column: str, owner: str) -> pd.Series:
    """A column of counts, such as 3 or 3.0. An error names the line and its cell in `owner`."""
    for line, name, cell in table[[owner, column]].itertuples():
        if not re.fullmatch(r"\+?\d{1,3}([.,]0{1,2})?", cell):
            problem = f"the {column} {cell!r}, which is not a whole number from 0 to 999"
            raise ValueError(
                f"{path}, line {line}: {name!r} has {problem if cell else f'no {column}'}."
            )
    return table[column].str.extract(r"(\d+)", expand=False).astype(int)
