"""The one reader of users' tables: a file or a DataFrame, with its columns found by their roles."""

import math
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from numlib.files import numbers
from numlib.files.roles import Columns, Role, Roles, assign, in_use, matches, plain, present, some
from numlib.files.sheets import UNSAVED, WORKBOOKS, Sheet, sheets, text

__all__ = ["Columns", "Role", "Roles", "plain", "some"]  # the reader's callers need them too

SUFFIXES = (".csv", ".tsv", *WORKBOOKS)
MAX_TITLE = 1_000  # rows above the header
NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")


Source: TypeAlias = pd.DataFrame | str | os.PathLike[str]


@dataclass(frozen=True)
class Table:
    """A user's table. A file's cells are text, and a DataFrame's stay as they were.

    Attributes:
        cells: a column for each role that was found, by line of the file or place in the DataFrame.
        others: the remaining columns.
        whole: all columns, of all rows.
        name: what messages call the table.
        labels: a DataFrame's own index. None for a file.
        delimiter: a CSV's.
        headers: the user's name for each role's column.
        decimal: the user's mark for decimals; "" if they gave none, and None if they cannot.
        origins: for a table of several files, each row's `file`, `row` and `delimiter`.
    """

    cells: pd.DataFrame
    others: pd.DataFrame
    whole: pd.DataFrame
    name: str
    labels: pd.Index | None = None
    delimiter: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)
    decimal: str | None = None
    origins: pd.DataFrame | None = None

    def row(self, row: int) -> Any:
        """The user's own name for a row: its line, or its label in the DataFrame."""
        return row if self.labels is None else self.labels[row]

    def where(self, row: int) -> str:
        if self.origins is not None:
            return f"{self.origins['file'][row]}, line {self.origins['row'][row]}"
        if self.labels is None:
            return f"{self.name}, line {row}"
        return f"Row {self.row(row)} of {self.name}"

    def only(self, keep: pd.Series) -> "Table":
        return replace(self, cells=self.cells[keep], others=self.others[keep])

    @cached_property
    def typed(self) -> pd.DataFrame:
        """The cells as text."""
        columns = {}
        for role, cells in self.cells.items():
            places, distinct = pd.factorize(cells.astype(object), use_na_sentinel=False)
            columns[role] = np.array([text(cell) for cell in distinct], object)[places]
        return pd.DataFrame(columns, self.cells.index, dtype=object)

    def readings(self, role: str) -> pd.Series:
        """The set of numbers that each of a role's cells could be."""
        places, distinct = pd.factorize(self.cells[role].astype(object), use_na_sentinel=False)
        words, decimal = {text(cell) for cell in distinct if isinstance(cell, str)}, self.decimal
        if self.origins is not None and any(re.search(r"[.,]\d{3}$", word) for word in words):
            files = self.cells[[role]].groupby([self.origins["file"], self.origins["delimiter"]])
            own = (replace(self, cells=c, delimiter=d, origins=None) for (_, d), c in files)
            return pd.concat(each.readings(role) for each in own)[self.cells.index]
        if not decimal and self.delimiter != ";" and all("." in w and "," not in w for w in words):
            decimal = "."  # written to a fixed length
        typed = numbers.readings(words, decimal)
        found = [typed[text(c)] if isinstance(c, str) else numbers.exactly(c) for c in distinct]
        return pd.Series(found, dtype=object).iloc[places].set_axis(self.cells.index)

    def numbers(
        self, role: str, least: float = 0, whole: bool = True, coded: bool = False
    ) -> pd.Series:
        """A role's cells as numbers. `coded` says that the caller's `codes=` applies to them.

        Whole numbers in a file end at 999, since larger ones are codes, dates or slips.
        """
        most, found = 999 if whole and self.labels is None else math.inf, self.readings(role)
        values = found.map(lambda each: min(each) if len(each) == 1 else math.nan).astype(float)
        good = values.between(least, most) & (values < math.inf) & ~(whole & (values % 1 > 0))
        for row in values.index[~good]:
            cell, offered = text(self.cells[role][row]), self.decimal is not None
            if len(found[row]) > 1:
                problem = "which could be thousands. " + (
                    "Say which mark begins decimals: decimal='.' or decimal=','."
                    if offered
                    else "Write it without the mark."
                )
            else:
                upper = f" to {most}" * (most < math.inf)
                problem = f"which is not a {'whole ' * whole}number from {least}{upper}."
                if coded and not found[row]:
                    problem += f" If it stands for a number, say which, as in codes={ {cell: 15} }."
                rare = offered and (~good).sum() <= max(1, len(good) / 5)  # or it is a coding
                problem += f" If it stands for no value, pass missing=[{cell!r}]." * bool(rare)
            owner = f"{self.where(row)}: {text(self.cells.iloc[:, 0][row])!r} has"
            raise ValueError(
                f"{owner} the {role} {cell!r}, {problem}" if cell else f"{owner} no {role}."
            )
        return values.astype(int if whole else float)


def read_table(
    source: Source,
    roles: Roles,
    *,
    name: str = "table",
    columns: Columns | None = None,
    encoding: str = "utf-8-sig",
    if_wide: str = "",
    sparse: bool = False,
) -> Table:
    """Read a CSV, a workbook or a DataFrame, and find a column for each role.

    Args:
        name: the caller's argument, for messages.
        columns: the user's choices, or None if the caller offers no `columns=`.
        if_wide: advice for a table that lacks a role and has a series of columns.
        sparse: whether blank columns yield their roles to others.
    """
    if columns is not None and not (isinstance(columns, Mapping) and set(columns) <= set(roles)):
        raise ValueError(
            f"columns must give a column's name for any of {', '.join(roles)}, as in "
            f"{{{next(iter(roles))!r}: 'My column'}}, not {columns!r}."
        )
    if isinstance(source, pd.DataFrame):
        levels = [name for name in source.index.names if name and name not in source.columns]
        frame = source.reset_index(levels).reset_index(drop=True)
        labels, delimiter, header = source.index, "", list(map(text, frame.columns))
        frame = frame.set_axis(range(len(header)), axis=1)
    elif isinstance(source, str | os.PathLike):
        labels, name = None, str(source)
        header, sheet = _locate(Path(source).expanduser(), roles, columns, encoding)
        delimiter = sheet.delimiter
    else:
        raise TypeError(
            f"{name} must be a DataFrame or a table's path, not {type(source).__name__}."
        )
    if not all(present(header, roles, columns)):
        assign(name, header, roles, columns, if_wide)  # which says what it lacks
    if labels is None:
        frame = _below(name, header, sheet)
    used = in_use(header, frame, roles, columns or {}) if sparse else header
    found = assign(name, used, roles, columns, if_wide)
    if frame.empty:
        raise ValueError(f"{name} has a header but no rows.")

    cells = pd.DataFrame(index=frame.index)
    for role, places in found.items():
        for row in frame.index[frame[places].isin([UNSAVED]).any(axis=1)]:
            raise ValueError(
                f"{name}, line {row}: the {role} is a formula with no saved value. Open the "
                "workbook in a spreadsheet program, and save it."
            )
        if roles[role].joins:
            parts = zip(*(map(text, frame[i]) for i in places), strict=True)
            cells[role] = ["/".join(filter(None, each)) for each in parts]
        else:
            cells[role] = frame[places[0]]
    taken = {i for places in found.values() for i in places}
    rest = [i for i in frame if i not in taken and (header[i] or any(map(text, frame[i])))]
    others = frame[rest].set_axis([header[i] or f"column {i + 1}" for i in rest], axis=1)
    headers = {role: header[places[0]] for role, places in found.items()}
    return Table(cells, others, frame.set_axis(header, axis=1), name, labels, delimiter, headers)


def has_column(
    path: Path, roles: Roles, role: str, encoding: str, columns: Columns | None = None
) -> bool:
    """Whether a file's header has a column for this one of its roles."""
    header, _ = _locate(path, roles, columns, encoding)
    return bool(matches(header, role, roles, columns))


def _locate(
    path: Path, roles: Roles, columns: Columns | None, encoding: str
) -> tuple[list[str], Sheet]:
    """The first row that has every needed role, with its sheet. Failing that, the nearest miss."""
    needed = [role for role in roles if roles[role].needed]
    complete, best = [], (0, 0)
    nearest: tuple[list[str], Sheet] = [], Sheet("", "", iter(()))
    for sheet in sheets(path, encoding):
        for _, row in islice(sheet.rows, MAX_TITLE + 1):
            words = [cell for cell in row if cell and not NUMBER.fullmatch(cell)]
            names = row if columns else words  # only a user's own choice can be a number
            score = sum(present(names, roles, columns))
            if score == len(needed):
                complete.append((row, sheet))
                break
            if len(row) > 1 and (score, len(words)) > best:
                best, nearest = (score, len(words)), (row, sheet)
        if complete and not sheet.name:
            break
    if len(complete) > 1:
        raise ValueError(
            f"{path} has such a table on several sheets: {', '.join(s.name for _, s in complete)}. "
            "Gather them on one, or hide those that you do not want."
        )
    return complete[0] if complete else nearest


def _below(name: str, header: list[str], sheet: Sheet) -> pd.DataFrame:
    """The filled rows under the header, less its repeats. The header grows if a workbook's must."""
    rows = {line: row for line, row in sheet.rows if any(row) and row != header}
    if sheet.name:  # no cell of a workbook can slip into the next column
        header += [""] * (max(map(len, rows.values()), default=0) - len(header))
    for line, row in rows.items():
        if any(row[len(header) :]):
            raise ValueError(f"{name}, line {line}: more cells than the header has columns.")
    cells = [(row + [""] * len(header))[: len(header)] for row in rows.values()]
    return pd.DataFrame(cells, index=list(rows), columns=range(len(header)))
