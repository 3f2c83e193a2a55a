"""Gather the results of a sweep's runs in one table, each column as its notebook wrote it."""

import warnings
from collections.abc import Collection, Sequence
from pathlib import Path

import pandas as pd

from numlib.lab.job import Job

OURS = ("status", "error", "folder")
LABELS = ("experiment", "condition", "metric")  # text, even where they look like numbers
NUMBER = r"[-+]?(((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)(e[-+]?[0-9]+)?|inf|nan)"  # and not 007


def read(folder: Path) -> pd.DataFrame:
    """A run's results.csv as text. It is empty if the file is, or if there is none."""
    try:
        with warnings.catch_warnings():
            # pandas only warns when it cuts a row down to the header's length.
            warnings.simplefilter("error", pd.errors.ParserWarning)
            return pd.read_csv(
                folder / "results.csv",
                dtype=str,
                index_col=False,
                keep_default_na=False,
                na_values=[""],
            )
    except (FileNotFoundError, pd.errors.EmptyDataError):
        return pd.DataFrame()
    except (ValueError, pd.errors.ParserWarning) as error:
        reason = str(error).strip()
        raise ValueError(f"results.csv is not a comma-separated UTF-8 table: {reason}") from None


def _typed(column: pd.Series) -> pd.Series:
    """Numbers or flags if every cell is one, and otherwise the text."""
    if column.name in LABELS:
        return column
    cells = column.dropna().astype(str).str.strip().str.lower()
    if cells.empty:
        return column.astype(float)
    if cells.isin(["true", "false"]).all():
        return (cells == "true").reindex(column.index)
    if not cells.str.fullmatch(NUMBER).all():
        return column
    numbers = cells.map(lambda cell: int(cell) if cell.lstrip("+-").isdecimal() else float(cell))
    numbers = numbers.reindex(column.index)
    rounded = numbers.dtype == float and cells.str.fullmatch(r"[-+]?[0-9]{16,}").any()
    return column if rounded else numbers


def _step_aside(table: pd.DataFrame, taken: Collection[str], prefix: str) -> pd.DataFrame:
    for name in table.columns.intersection(list(taken)):
        free = name
        while free in taken or free in table:
            free = prefix + free
        table = table.rename(columns={name: free})
    return table


def join(runs: Sequence[tuple[Job, pd.DataFrame, str | None]]) -> pd.DataFrame:
    """Parameters, results and outcomes side by side, from each run's job, results and error.

    Types and names are settled over all runs at once, so that a column means one thing throughout.
    """
    settings, rows, outcomes = [], [], []
    for job, table, error in runs:
        # Tuples can be grouped by.
        values = {k: tuple(v) if isinstance(v, list) else v for k, v in job.parameters.items()}
        for row in table.to_dict("records") or [dict.fromkeys(table)]:
            settings.append(values)
            rows.append(row)
            outcomes.append(("failed" if error else "finished", error, job.folder))
    results = pd.DataFrame(rows)
    results = pd.DataFrame({name: _typed(results[name]) for name in results}, results.index)
    results = _step_aside(results, OURS, "result_")
    parameters = _step_aside(pd.DataFrame(settings), [*results, *OURS], "parameter_")
    outcome = pd.DataFrame(outcomes, columns=list(OURS), dtype=object)  # no error stays None
    return pd.concat([parameters, results, outcome.astype({"status": str})], axis=1)
