"""Score two-array comparison, in the same way for people and for machines."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from numlib import stats
from numlib.files.sheets import text
from numlib.files.tables import Columns, Role, Source, Table
from numlib.tasks import probit
from numlib.tasks.trials import MISSING, Task, read_trials


def _either(name: str, words: str, needed: bool = True) -> dict[str, Role]:
    """A role for each of the two arrays, under names such as `dots_left` or `first n`."""
    roles = {}
    for i, places in enumerate(["1 left first", "2 right second"], 1):
        names = [f"{w}{p} {p}{w}" for w in words.split() for p in places.split()]
        roles[f"{name}{i}"] = Role([" ".join(names)], needed)
    return roles


COMPARISON = Task(
    roles=_either("n", "n num number numerosity dots count")
    | {"choice": Role(["chosen chose", "response resp answer"])}
    | _either("area", "area totalarea surface tsa", needed=False)
    | _either("hull", "hull convexhull fieldarea", needed=False),
    called="compar|discrim|panamath|^ans$",
    if_wide="It needs one trial a row.",
)
WEIGHTS = ["number", "size", "spacing", "side"]
NOTES = {
    "perfect": "Every choice is right, so the Weber fraction is 0 as far as these trials can tell.",
    "guessing": "The choices cannot be told from guesses, so there is no Weber fraction. "
    "A few subjects who differ can have this effect: see each in `subjects`.",
    "reversed": "The smaller number is mostly chosen, so there is no Weber fraction. Are 1 and 2 "
    "swapped?",
    "noiseless": "Some weights predict choices without error, so none has a finite best value. "
    "They are shrunk, and only their ratios mean anything.",
}
NOTES |= {
    f"no {name}": f"The trials do not vary {name} apart from the rest, so it has no weight of its "
    "own, and the others may carry it."
    for name in WEIGHTS
}


@dataclass(frozen=True)
class Scores:
    """What `score_comparison` finds. What the trials cannot tell is NaN.

    Attributes:
        pooled: all trials in one fit. Rows `number`, `size`, `spacing`, `side` and `weber`;
            columns `value`, and its 95% interval from `low` to `high`. With several subjects the
            interval allows for their differences.
        subjects: by subject: those five, `trials`, the share `correct` of unequal pairs, and a
            `note`, such as "perfect", "guessing" or "noiseless".
        curve: for each pair of numbers, `few` and `many`: its `trials`, and the share `correct`
            with an interval from `low` to `high`, over subjects if there are several.
        left_out: the rows that were not scored, and why.
    """

    pooled: pd.DataFrame
    subjects: pd.DataFrame
    curve: pd.DataFrame
    left_out: pd.DataFrame


def _ratio(read: Table, feature: str, numbers: pd.DataFrame) -> pd.Series | None:
    """The log ratio of feature² / n: size from the total area, and spacing from the hull."""
    roles = [role for role in (f"{feature}1", f"{feature}2") if role in read.cells]
    roles = [r for r in roles if any(text(cell).lower() not in MISSING for cell in read.cells[r])]
    if len(roles) == 1:
        raise ValueError(f"{read.name} has {roles[0]} alone. Give it for both arrays, or neither.")
    if not roles:
        return None
    values = pd.DataFrame({role: read.numbers(role, whole=False) for role in roles})
    for row in values.index[(values == 0).any(axis=1)]:
        raise ValueError(f"{read.where(row)}: an array's {feature} is 0, which has no logarithm.")
    return np.log2((values[roles[0]] / values[roles[1]]) ** 2 * numbers["n2"] / numbers["n1"])


def _table(read: Table) -> pd.DataFrame:
    numbers = pd.DataFrame({role: read.numbers(role, 1) for role in ("n1", "n2")})
    try:
        choice = read.numbers("choice", 1)
        for row in choice.index[choice > 2]:
            raise ValueError(f"{read.where(row)} has the choice {choice[row]}.")
    except ValueError as error:
        raise ValueError(f"{error} Write 1 for the array of n1, and 2 for that of n2.") from None
    n1, n2 = numbers["n1"], numbers["n2"]
    columns = {"subject": read.cells["subject"], "first": choice == 1}
    columns |= {"few": numbers.min(axis=1), "many": numbers.max(axis=1)}
    columns |= {"correct": ((choice == 1) == (n1 > n2)).astype(float).mask(n1 == n2)}
    columns |= {"distance": (n1 - n2) / np.hypot(n1, n2), "number": np.log2(n1 / n2), "side": 1.0}
    columns |= {"size": _ratio(read, "area", numbers), "spacing": _ratio(read, "hull", numbers)}
    return pd.DataFrame({name: each for name, each in columns.items() if each is not None})


def _fit(trials: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    first, subjects = trials["first"].to_numpy(), pd.factorize(trials["subject"])[0]
    given = [name for name in ("number", "side", "size", "spacing") if name in trials]
    kept = probit.independent(trials[given])
    weights, noiseless = probit.fit(trials[kept], first, subjects)
    weber, note = probit.weber(trials["distance"].to_numpy(), first, subjects)
    weights = weights.reindex([*WEIGHTS, "weber"])
    weights.loc["weber"] = weber
    notes = [note, "noiseless" * noiseless, *(f"no {name}" for name in given if name not in kept)]
    return weights, list(filter(None, notes))


def _correct(trials: pd.DataFrame) -> pd.Series:
    pooled = stats.share(trials["correct"])
    between = stats.mean_share(trials.groupby("subject", observed=True)["correct"].mean())
    low, high = np.fmin(pooled.low, between.low), np.fmax(pooled.high, between.high)
    return pd.Series({"trials": pooled.n, "correct": pooled.value, "low": low, "high": high})


def score_comparison(
    trials: Source,
    *,
    columns: Columns | None = None,
    task: str | Sequence[str] | None = None,
    encoding: str = "utf-8-sig",
) -> Scores:
    """The Weber fraction, and how far number, size, spacing and side sway a choice.

    The weights are those of DeWind et al. (2015): a probit of choosing the first array, on the
    log₂ ratios of the two arrays' number, size (area² / n) and spacing (hull² / n). `side` is its
    constant. `weber` is the w of the linear model, P(correct) = Φ(abs(n1 − n2) / (w √(n1² + n2²))),
    with no lapses. One warning reports rows that are left out, and what the fit cannot tell.

    Args:
        trials: one trial a row, as a DataFrame or the path of a CSV or .xlsx file: `subject`, the
            numbers `n1` and `n2`, and the `choice`, 1 or 2. Size needs the total areas `area1` and
            `area2`, and spacing the convex hulls `hull1` and `hull2`, in any unit of area.
        columns: your column for any of those, as in `score_give_n`.
        task: which of the tasks in a `task` column to score.
        encoding: a CSV's, such as "cp1252".
    """
    read, left_out, notes = read_trials(trials, COMPARISON, columns, task, encoding)
    table = _table(read)
    pooled, own = _fit(table)
    if notes := notes + [NOTES[note] for note in own]:
        warnings.warn("\n".join([f"In {read.name}:", *notes]), stacklevel=2)

    each = table.groupby("subject", sort=False, observed=True)
    fits = [_fit(rows) for _, rows in each]
    subjects = each.agg(trials=("first", "size"), correct=("correct", "mean"))
    subjects[list(pooled.index)] = np.array([weights["value"] for weights, _ in fits])
    subjects["note"] = [", ".join(own) for _, own in fits]
    pairs = table.dropna(subset="correct").groupby(["few", "many"])
    rows = [(*pair, *_correct(rows)) for pair, rows in pairs]
    curve = pd.DataFrame(rows, columns=["few", "many", "trials", "correct", "low", "high"])
    return Scores(pooled, subjects, curve.astype({"trials": int}), left_out)
