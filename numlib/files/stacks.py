"""One table of trials from a DataFrame, a file, a folder or a list of files."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from numlib.files.pictures import visible
from numlib.files.roles import Columns, Roles, plain, some
from numlib.files.sheets import sheets, text
from numlib.files.tabular import SUFFIXES, Source, Table, has_column, read_table

Sources: TypeAlias = Source | Iterable[str | os.PathLike[str]]
MAX_FILES = 5_000
UNREAD = (".xls", ".ods", ".numbers", ".sav", ".txt", ".dat", ".tab", ".json")  # may hold trials
# Columns that may look like ids, and are none.
OF_TRIALS = "block|cond|rep|practi|phase|trial|stim|image|corr|congr|larger|exclu|flash"


def _tables(folder: Path) -> list[Path]:
    return [path for path in visible(folder) if path.suffix.lower() in SUFFIXES + UNREAD]


def _paths(listed: Iterable[Path], passed: list[str]) -> list[Path]:
    paths = []
    for path in listed:
        if not path.is_dir():
            paths.append(path)
            continue
        for each in _tables(path):
            paths.append(each) if each.suffix.lower() in SUFFIXES else passed.append(each.name)
        passed += [f"{each.name}/" for each in visible(path) if each.is_dir() and _tables(each)]
    if len(paths) > MAX_FILES:
        raise ValueError(f"{len(paths):,} files are over the limit of {MAX_FILES:,}.")
    return list({path.resolve(): path for path in paths}.values())


def _named(table: Table, name: str, columns: Columns, alone: bool) -> Table:
    """A file's table, with this name for its subject if no column has one."""
    cells = table.cells
    if "subject" in cells:
        numbering = plain(table.headers["subject"]) == "id" and cells["subject"].is_unique
        if alone or not numbering or len(cells) == 1 or "subject" in columns:
            return table
    # A column of ids under an unknown name comes first, or has each value in one run of rows.
    for header, own in () if "subject" in columns else table.others.items():
        first, kinds = header == table.whole.columns[0], own.nunique()
        in_runs = 1 < kinds == (own != own.shift()).sum() <= len(own) / 2
        like_ids = in_runs or (first and kinds <= (len(own) + 1) / 2)
        like_ids = like_ids if alone else in_runs and first
        if like_ids and (own != "").all() and not re.search(OF_TRIALS, plain(header)):
            raise ValueError(
                f"{table.name} has no column for the subject: its columns are "
                f"{some(table.whole, 40)}. Name it, as in columns={{'subject': {header!r}}}. If a "
                "file is one subject's, pass columns={'subject': None}."
            )
    order = ["subject", *(role for role in cells if role != "subject")]  # messages name the first
    return replace(table, cells=cells.assign(subject=name)[order])


def _answered(table: Table, roles: Roles) -> Table:
    """The table, marked `judged` if its answer is a stand-in, or `button` if a place from 0."""
    answer = [role for role in roles if roles[role].needed][-1]
    if plain(table.headers.get(answer)) in ("response", "buttonpressed"):
        plugins = table.whole.filter(regex="^trial_type$").map(text)
        button = plugins.map(lambda name: bool(re.search("button-response|survey-likert", name)))
        return replace(table, cells=table.cells.assign(button=button.any(axis=1)))
    if answer in table.cells:
        return table
    cells = table.cells.assign(**{answer: table.cells[roles[answer].instead]}, judged=True)
    return replace(table, cells=cells)


def read_tables(
    source: Sources, roles: Roles, columns: Columns, encoding: str, if_wide: str
) -> tuple[Table, list[str]]:
    """The table, and the files that were passed over. The last needed role is the answer."""
    read = partial(
        read_table, name="trials", columns=columns, encoding=encoding, if_wide=if_wide, sparse=True
    )
    one = isinstance(source, str | os.PathLike)
    if isinstance(source, pd.DataFrame) or not (one or isinstance(source, Iterable)):
        return _answered(read(source, roles), roles), []
    given: Any = source
    listed: list[Any] = [given] if one else list(given)
    for each in listed:
        if not isinstance(each, str | os.PathLike):
            raise TypeError(
                f"trials must be a DataFrame or a table's path, not {type(source).__name__} of "
                f"{type(each).__name__}. A folder or a list of paths will also do."
            )
    listed = [Path(each).expanduser() for each in listed]
    roles = {**roles, "subject": roles["subject"]._replace(needed=False)}
    if one and not listed[0].is_dir():
        return _answered(_named(read(source, roles), listed[0].stem, columns, True), roles), []

    name, passed = str(source) if one else "the files", list[str]()
    *shown, answer = [role for role in roles if roles[role].needed]
    tables, faults = {}, []
    for path in _paths(listed, passed):
        try:
            table = _answered(read(path, roles), roles)
        except ValueError as error:
            # Notes on the subjects have none of the columns, and an early dropout has few rows.
            has = partial(has_column, path, roles, encoding=encoding, columns=columns)
            most = 1 if any(map(has, shown)) else 10 if has(answer) else float("inf")
            if any(sum(any(row) for _, row in s.rows) > most for s in sheets(path, encoding)[:1]):
                raise
            faults.append(str(error))
        else:
            if (table.cells[answer] != "").any():
                tables[path] = table
                continue
        passed.append(path.name)
    if not tables:
        over = f" Passed over {some(passed)}." * bool(passed)
        raise ValueError(
            f"No CSV or .xlsx file with answers is in {name}.{over} {some(faults[:1])}"
        )

    top = os.path.commonpath([path.parent.resolve() for path in tables])
    parts, spellings = [], dict[str, str]()
    for path, table in tables.items():
        subject = (path.parent.resolve() / path.stem).relative_to(top).as_posix()
        table = _named(table, subject, columns, len(tables) == 1)
        whole = table.whole.rename(columns=lambda own: spellings.setdefault(plain(own), own))
        origin = {"file": table.name, "row": whole.index, "delimiter": table.delimiter}
        parts.append((table.cells, whole.loc[:, ~whole.columns.duplicated()], pd.DataFrame(origin)))
    cells, whole, origins = (
        pd.concat(each, ignore_index=True) for each in zip(*parts, strict=True)
    )
    headers = {role: own for table in tables.values() for role, own in table.headers.items()}
    cells = cells.astype(object).fillna("")
    return Table(cells, cells[[]], whole, name, headers=headers, origins=origins), passed
