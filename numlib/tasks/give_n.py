"""Score the Give-N task, in the same way for people and for models."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from numlib import checks, stats
from numlib.files import tables as spreadsheets
from numlib.pretrained import tables

ROLES = {
    "subject": ("subject", "subjectid", "participant", "participantid", "child", "id"),
    "asked": ("asked", "query", "request", "requested", "target"),
    "given": ("given", "response", "answer", "gave"),
}
TOP = 5  # those who know five or more count as one level, as in studies of children


@dataclass(frozen=True)
class Scores:
    """What `score_give_n` finds.

    Attributes:
        subjects: by subject: the knower `level`, the number of `trials`, the share `exact`, and
            `spread`, the SD of given − asked.
        summary: one row for each `level` and `asked`: `subjects`, `trials`, the share `exact`, and
            the `mean` and `sd` of the number given. Level 5 stands for five or more.
        slopes: by level, the scalar-variability slope of log SD on log mean over the requests:
            `value`, its 95% interval from `low` to `high`, and the `n` requests with any spread.
            It is about 1 under Weber's law, and NaN with fewer than three such requests.
    """

    subjects: pd.DataFrame
    summary: pd.DataFrame
    slopes: pd.DataFrame


def _read(path: Path) -> pd.DataFrame:
    table, _ = spreadsheets.read_cells(path, ROLES)
    for line in table.index[table["subject"] == ""]:
        raise ValueError(f"{path}, line {line}: the subject is missing. Name one on every row.")
    table["subject"] = table["subject"].str.split().str.join(" ")  # also no-break spaces
    for line in table.index[
        table["subject"].str.fullmatch("(?i)(grand )?totals?|sum|mean|average")
    ]:
        raise ValueError(f"{path}, line {line} looks like a summary, not a trial. Delete the row.")
    numbers = {c: spreadsheets.whole_numbers(path, table, c, "subject") for c in ("asked", "given")}
    return table.assign(**numbers)


def _checked(table: object) -> pd.DataFrame:
    if not isinstance(table, pd.DataFrame):
        raise TypeError(f"trials must be a DataFrame or a CSV's path, not {type(table).__name__}.")
    if any(list(table.columns).count(role) != 1 for role in ROLES):
        raise ValueError(f"trials needs one column each of {list(ROLES)}, not {list(table)}.")
    if table.empty:
        raise ValueError("trials has no rows.")
    for row in table.index[table["subject"].isna()]:
        raise ValueError(f"Row {row} of trials has no subject.")
    trials = table[list(ROLES)].copy()
    for column, least in (("asked", 1), ("given", 0)):
        numbers = pd.to_numeric(trials[column], errors="coerce").astype(float)
        for row, value in trials.loc[~((numbers >= least) & (numbers % 1 == 0)), column].items():
            raise ValueError(
                f"Row {row} of trials: {column} must be a whole number from {least}, not {value}."
            )
        trials[column] = numbers.astype(int)
    return trials.reset_index(drop=True)


def _knower_level(trials: pd.DataFrame) -> int:
    level, asked, given = 0, trials["asked"].to_numpy(), trials["given"].to_numpy()
    for n in np.unique(asked):
        hits = np.sum((asked == n) & (given == n))
        if 3 * hits < 2 * max(np.sum(asked == n), np.sum(given == n)):
            break
        level = int(n)
    return level


def variability(summary: pd.DataFrame) -> stats.Estimate:
    """The slope of log `sd` on log `mean`, over the rows that have any spread."""
    rows = summary[summary["sd"] > 0]
    return stats.slope(np.log(rows["mean"]), np.log(rows["sd"]))


def summarise(trials: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """`subjects`, `trials`, the share `exact`, and the `mean` and `sd` given, for each group."""
    return (
        trials.eval("hit = given == asked")
        .groupby(by, as_index=False)
        .agg(
            subjects=("subject", "nunique"),
            trials=("hit", "size"),
            exact=("hit", "mean"),
            mean=("given", "mean"),
            sd=("given", "std"),
        )
    )


def miss_beyond(summary: pd.DataFrame) -> float:
    """The root mean square error of one- to three-knowers, on requests up to 8 past their level."""
    rows = summary.query("1 <= level <= 3 and level < asked <= 8")
    squares = (rows["trials"] - 1) * rows["sd"].fillna(0) ** 2
    squares += rows["trials"] * (rows["mean"] - rows["asked"]) ** 2
    return float(np.sqrt(squares.sum() / rows["trials"].sum())) if len(rows) else np.nan


def score_give_n(trials: pd.DataFrame | str | os.PathLike[str]) -> Scores:
    """Knower levels, error spread and scalar variability, from requests and what was given.

    A subject knows n if they give n on at least two thirds of the requests for n, and if at least
    two thirds of the times that they give n, it was n that was asked for. Their level is the
    highest n known with no failure below it. A number that they were never asked for is no failure.

    Args:
        trials: a table with one trial a row and the columns `subject`, `asked` and `given`, or the
            path of such a CSV.
    """
    if isinstance(trials, str | os.PathLike):
        trials = _read(Path(trials).expanduser())
    table = _checked(trials).eval("error = given - asked").eval("hit = error == 0")
    each = table.groupby("subject", sort=False, observed=True)
    subjects = each.agg(trials=("hit", "size"), exact=("hit", "mean"), spread=("error", "std"))
    subjects.insert(0, "level", [_knower_level(rows) for _, rows in each])

    table["level"] = table["subject"].map(subjects["level"]).astype(int).clip(upper=TOP)
    summary = summarise(table, ["level", "asked"])
    slopes = {level: variability(rows)._asdict() for level, rows in summary.groupby("level")}
    return Scores(subjects, summary, pd.DataFrame.from_dict(slopes, "index").rename_axis("level"))


def as_subjects(table: pd.DataFrame, repeats: int = 3) -> pd.DataFrame:
    """A model's samples, dealt out in order to subjects who meet each request `repeats` times.

    Levels depend on the number of trials, so a model needs as few as a child gets. `given` is the
    count of objects. Samples left over from the last whole subject are not used.
    """
    repeats = checks.whole("repeats", repeats, 1)
    turn, fewest = table.groupby("asked").cumcount(), table["asked"].value_counts().min()
    if fewest < repeats:
        raise ValueError(
            f"A subject needs {repeats} samples of each number, and there are {fewest}."
        )
    dealt = table.assign(subject=turn // repeats, given=table["objects"])
    return dealt.loc[dealt["subject"] < fewest // repeats, list(ROLES)]


def snapshot_subjects(run: str) -> pd.DataFrame:
    """The subjects of each shipped snapshot of a run, with the `images` that it had seen."""
    snapshots = tables.samples(run, "snapshots").groupby("images")
    trials = pd.concat(as_subjects(rows).assign(images=seen) for seen, rows in snapshots)
    names = f"{run}, " + trials["images"].astype(str) + ", " + trials["subject"].astype(str)
    return trials.assign(subject=names)
