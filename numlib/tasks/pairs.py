"""A table of comparisons as the fits need it: how the two arrays differ, and the choice."""

import numpy as np
import pandas as pd

from numlib.files.tabular import Role, Table
from numlib.tasks import marks
from numlib.tasks.trials import Rows, Task

RIGHT = dict.fromkeys(marks.YES | {"right", "correct"}, 1.0)
RIGHT |= dict.fromkeys(marks.NO | {"wrong", "incorrect", "error"}, 0.0)


def _either(name: str, words: str, needed: bool = True) -> dict[str, Role]:
    """A role for each of the two arrays, under names such as `dots_left` or `first n`."""
    roles = {}
    for i, places in enumerate(["1 left l first", "2 right r second"], 1):
        names = [f"{w}{p} {p}{w}" for w in words.split() for p in places.split()]
        roles[f"{name}{i}"] = Role([" ".join(names)], needed, measured=not needed)
    return roles


COMPARISON = Task(
    roles={
        **_either("n", "n num number numerosity dots count"),
        "choice": Role(
            ["chosen chose", "response resp answer", "key keypress buttonpressed"],
            endings=(".keys",),
            instead="correct",
        ),
        "correct": Role(["iscorrect", "accuracy acc corr"], False, endings=(".corr",), spare=True),
        "rt": Role(
            ["responsetime reactiontime rtms rts latency"], False, endings=(".rt",), spare=True
        ),
        **_either("area", "area totalarea surface tsa", needed=False),
        **_either("hull", "hull convexhull fieldarea", needed=False),
    },
    called="compar|discrim|panamath|^ans$",
    if_wide="It needs one trial a row.",
)


def _ratio(read: Table, feature: str, numbers: pd.DataFrame) -> pd.Series | None:
    """The log ratio of feature² / n: size from the total area, and spacing from the hull."""
    roles = [role for role in (f"{feature}1", f"{feature}2") if role in read.cells]
    if len(roles) == 1:
        raise ValueError(f"{read.name} has {roles[0]} alone. Give it for both arrays, or neither.")
    if not roles:
        return None
    values = pd.DataFrame({role: read.numbers(role, whole=False) for role in roles})
    for row in values.index[(values == 0).any(axis=1)]:
        raise ValueError(f"{read.where(row)}: an array's {feature} is 0, which has no logarithm.")
    return np.log2((values[roles[0]] / values[roles[1]]) ** 2 * numbers["n2"] / numbers["n1"])


def _first(read: Table) -> pd.Series:
    try:
        choice = read.numbers("choice", 1)
        for row in choice.index[choice > 2]:
            raise ValueError(f"{read.where(row)} has the choice {choice[row]}.")
    except ValueError as error:
        keys = sorted(read.typed["choice"].value_counts().index[:2])
        example = dict(
            zip(keys if len(keys) == 2 and keys != ["1", "2"] else "fj", (1, 2), strict=True)
        )
        raise ValueError(
            f"{error} Write 1 for the array of n1, and 2 for that of n2, or say which key is "
            f"which, as in codes={example}."
        ) from None
    return choice == 1


def choices(rows: Rows, coded: bool) -> pd.DataFrame:
    """The trials that count. Those `judged` have no choice, but say whether it was right."""
    read = rows.kept
    numbers = pd.DataFrame({role: read.numbers(role, 1) for role in ("n1", "n2")})
    n1, n2, typed = numbers["n1"], numbers["n2"], read.typed.reindex(columns=["judged", "correct"])
    judged, right = typed["judged"] == "True", typed["correct"].map(marks.word).map(RIGHT)
    for row in right.index[judged & right.isna()]:
        raise ValueError(
            f"{read.where(row)} has no choice, and {typed['correct'][row]!r} is neither right nor "
            "wrong. Name the column of the choices with columns={'choice': ...}."
        )
    first = (right == 1) == (n1 > n2)
    if not judged.all():
        first[~judged] = _first(read.only(~judged))
    if coded and right.notna().all():
        for row in right.index[(n1 != n2) & (right != (first == (n1 > n2)))]:
            raise ValueError(
                f"{read.where(row)}: the choice by codes= is at odds with "
                f"{read.headers['correct']!r}. Are the keys swapped? To ignore that column, pass "
                "columns={'correct': None}."
            )
    times = marks.milliseconds(read) if "rt" in read.cells else n1 * np.nan
    rows.leave(judged & (n1 == n2), "equal numbers and no choice")
    # Programs mark a trial that timed out as wrong.
    timed = times.notna().groupby(read.cells["subject"], observed=True).transform("any")
    rows.leave(judged & (right == 0) & times.isna() & timed, "no choice")
    columns = {"subject": read.cells["subject"], "first": first, "rt": times}
    columns |= {"few": numbers.min(axis=1), "many": numbers.max(axis=1)}
    columns |= {"difficulty": columns["many"] / columns["few"]}
    columns |= {"correct": (first == (n1 > n2)).astype(float).mask(n1 == n2)}
    columns |= {"distance": (n1 - n2) / np.hypot(n1, n2), "number": np.log2(n1 / n2), "side": 1.0}
    columns |= {"size": _ratio(read, "area", numbers), "spacing": _ratio(read, "hull", numbers)}
    return rows.remaining(pd.DataFrame({name: c for name, c in columns.items() if c is not None}))
