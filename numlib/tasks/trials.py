"""A lab's table of trials, whatever the task: which rows count, and why the others do not."""

import re
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from numlib.files import numbers
from numlib.files.sheets import text
from numlib.files.stacks import Sources, read_tables
from numlib.files.tabular import Columns, Role, Roles, Table, plain, some
from numlib.tasks import marks, subjects
from numlib.tasks.subjects import MISSING, SUBJECT


def _context(names: str, more: str = "") -> Role:
    """Failing `names`, one such as `lab_id` or `Session Number`."""
    endings = ["id", "name", "number", "num", "no", "nr", "code", "type", "index"]
    longer = [name + ending for name in names.split() for ending in endings]
    return Role([f"{names} {more}", " ".join(longer)], needed=False, joins=True)


CONTEXT = {
    "study": _context(
        "study dataset experiment exp expt lab site", "studyid studyname datasetid experimentid"
    ),
    "task": _context("task", "taskname"),
    "session": _context("session visit wave timepoint", "sessionid"),
    "trial": Role(
        ["trialnumber trialnum trialno trialnr trialid trialindex trialsthisn"], False, True
    ),
}
CODE = re.compile(r"9+\.?9+|9+[78]|88+|77+")
TYPED = (".keys", ".text", ".response")  # how PsychoPy's names for an answer end
Codes = Iterable[float | str] | float | str


class Task(NamedTuple):
    """What a scorer needs of a table.

    Attributes:
        roles: the columns beside the subject. The last needed one is the answer, and those before
            it are the numbers shown or asked for.
        called: a pattern for the task's `plain` name, in a column that lists several tasks.
        if_wide: how to reshape a table that has one subject a row.
        pools_sessions: whether one score can stand for a subject's several sessions.
    """

    roles: Roles
    called: str
    if_wide: str
    pools_sessions: bool = True


@dataclass
class Rows:
    """A table, the reason why each row is left out or else "", and what to tell the user."""

    table: Table
    reasons: pd.Series
    notes: list[str]
    passed: list[str]  # files
    groups: pd.DataFrame = field(default_factory=pd.DataFrame)

    @property
    def kept(self) -> Table:
        return self.table.only(self.reasons == "")

    def remaining(self, trials: pd.DataFrame) -> pd.DataFrame:
        """Those of a scorer's rows that have not been left out since."""
        return trials[self.reasons[trials.index] == ""]

    def leave(self, which: pd.Series, reason: str | pd.Series) -> None:
        """Leave out the rows where `which` is true. A row keeps its first reason."""
        if not which.any():
            return
        which = which.reindex(self.reasons.index, fill_value=False)
        self.reasons = self.reasons.mask(which & (self.reasons == ""), reason)
        if (self.reasons != "").all():
            raise ValueError(f"{self.table.name} has no trials among its rows: {self._tally()}.")

    def _tally(self, most: int = 5) -> str:
        counts = self.reasons[self.reasons != ""].value_counts()
        return some((f"{n:,} with {why}" for why, n in counts.items()), most)

    def _lost(self) -> list[str]:
        """The subjects who have no trial left."""
        names = self.table.cells["subject"]
        gone = names[~names.isin(names[self.reasons == ""])].unique()
        return [name for name in dict.fromkeys(map(text, gone)) if name]

    def account(self) -> str:
        """What was left out, in full."""
        out, lost = self.reasons != "", self._lost()
        rows = f"Of {len(out):,} rows, {out.sum():,} were left out: {self._tally(100)}."
        rows += f" No trial was left for {len(lost):,} subject(s)." * bool(lost)
        files = f" {len(self.passed):,} file(s) gave no trials." * bool(self.passed)
        return (rows if out.any() else "No row was left out.") + files

    def close(self, returned: bool = True) -> pd.DataFrame:
        """The rows that were left out. One warning tells of them, in full unless `returned`."""
        out, names, notes = self.reasons != "", self.table.cells["subject"], [*self.notes]
        if self.passed:
            notes.append(f"No trials were read from {some(self.passed, 20)}.")
        if out.any():
            tally = f"{self._tally()}. See `left_out`" if returned else self._tally(100)
            notes.append(f"Left out {out.sum():,} of {len(out):,} rows: {tally}.")
            if lost := self._lost():
                notes.append(f"No trial is left for {len(lost):,} subject(s): {some(lost)}.")
        if notes:
            warnings.warn("\n".join([f"In {self.table.name}:", *notes]), stacklevel=4)
        index = pd.Index(map(self.table.row, out.index[out]), name="row", tupleize_cols=False)
        if self.table.origins is not None:
            index = pd.MultiIndex.from_frame(self.table.origins.loc[out, ["file", "row"]])
        return pd.DataFrame(
            {"subject": names[out].to_numpy(), "reason": self.reasons[out].to_numpy()}, index
        )


def read_trials(
    source: Sources,
    kind: Task,
    by: marks.Names | None,
    keys: Mapping[Any, float] | None,
    exclude: marks.Exclude | None,
    columns: Columns | None,
    task: Any,
    missing: Codes | None,
    decimal: str | None,
    encoding: str,
) -> Rows:
    """The rows of a table, with one name for each subject, less those that are no trials."""
    if decimal not in (None, *numbers.MARKS):
        raise ValueError(f"decimal must be '.' or ',', not {decimal!r}.")
    columns = {} if columns is None else columns
    every = {"subject": SUBJECT, **kind.roles, **CONTEXT}
    table, passed = read_tables(source, every, columns, encoding, kind.if_wide)
    *shown, answer = [role for role in kind.roles if kind.roles[role].needed]
    cells, raw = table.cells, table.cells[answer].copy()
    judged = cells.get("judged", pd.Series(False, cells.index)).eq(True)
    cells[answer] = marks.decoded(cells[answer], keys).mask(judged, cells[answer])
    if "rt" in cells:
        cells["rt"] = marks.decoded(cells["rt"], None)
    table = replace(table, decimal=decimal or "")
    rows = Rows(table, pd.Series("", cells.index, object), [], passed)
    for name, flagged in marks.flagged(table, exclude):
        rows.leave(flagged, f"a flag in {name!r}")
    typed, codes = table.typed, _codes(missing)
    scored = [role for role in kind.roles if role in typed and not kind.roles[role].spare]
    blank = pd.DataFrame({role: _blank(table, role, codes) for role in scored})
    for role in scored:
        if blank[role].all() and not kind.roles[role].needed:
            del table.cells[role]
    roles = [role for role in scored if role in table.cells]

    filled = ~blank[[*shown, answer]].any(axis=1) & (rows.reasons == "")
    if "task" in typed:
        apart = plain(table.headers["task"]) in map(plain, marks.listed(by))
        other = _other_tasks(table, filled, kind.called, task, apart)
        rows.leave(other, "task " + typed["task"].map(repr).astype(object))
    elif task is not None:
        raise ValueError(
            f"{table.name} has no column of tasks in which to find {task!r}. Name it with "
            "columns={'task': ...}."
        )
    if exclude is None or marks.listed(exclude):
        settled = [*marks.listed(by), *marks.listed(exclude), table.headers.get("task")]
        for name, marked in marks.practice(table.only(filled & (rows.reasons == "")), settled):
            rows.leave(marked, f"practice in {name!r}")
    if "" not in codes:
        _refuse_gaps(rows.kept, [role for role in roles if role != answer], answer)
    for role in roles:
        rows.leave(blank[role], f"no {role}")
    rows.leave(typed["subject"].str.lower().isin(codes), "no subject")
    marks.check_buttons(rows.kept, raw, keys)
    if missing is None:
        _refuse_codes(rows.kept, kind, roles)
    owners = typed["subject"] + ("" if table.origins is None else table.origins["file"])
    gaps, trials = None if missing is None else codes, ~blank[shown].any(axis=1)
    groups = rows.groups = marks.groups(rows.kept, by, gaps, owners, trials)
    for name in groups:
        rows.leave(groups[name].isna(), f"no {name}")
    table.cells["subject"] = subjects.identify(table, rows.reasons == "", rows.notes)
    if table.origins is not None:
        original = subjects.copies(rows.kept, table.origins["file"], groups, rows.notes)
        rows.leave(original != "", "a copy in " + original)
        if columns.get("session", "") is not None:
            subjects.check_files(rows.kept, table.origins["file"], groups)
    if "session" in typed:
        subjects.check_sessions(rows.kept, groups, kind.pools_sessions, rows.notes)
    rows.leave(_repeats(rows.kept, roles, shown), "a repeated trial")
    return rows


def _codes(missing: Codes | None) -> set[str]:
    listed = marks.listed(missing)
    if isinstance(missing, dict) or not all(map(np.isscalar, listed)):
        raise TypeError(f"missing must be a list of codes such as [999, '?'], not {missing!r}.")
    return {text(code).lower() for code in listed}


def _blank(table: Table, role: str, codes: set[str]) -> pd.Series:
    blank = table.typed[role].str.lower().isin(MISSING | codes)
    if values := set().union(*numbers.readings(codes, ".").values()):  # 999 is also 999.00
        blank |= table.readings(role).map(lambda each: bool(each & values))
    return blank.astype(bool)


def _refuse_gaps(table: Table, roles: list[str], answer: str) -> None:
    """Merged cells, saved as a CSV, leave a number on the first of its rows alone."""
    answered = table.readings(answer).map(bool).astype(bool)
    by_jspsych = "time_elapsed" in table.whole or {"trial_type", "trial_index"} <= {*table.whole}
    for role in roles:
        gaps = answered & (table.typed[role] == "")
        if by_jspsych and not ((table.typed[roles[0]] != "") & gaps).any():
            # Its other screens have answers too. One that follows an unanswered trial may be late.
            gaps &= (~answered & (table.typed[role] != "")).shift(fill_value=False)
        if gaps.sum() > max(1, answered.sum() / 4):
            raise ValueError(
                f"{table.where(gaps.idxmax())} has its {answer} but no {role}, as do "
                f"{gaps.sum() - 1:,} more. Fill it in, as from the row above if the cells were "
                "merged. To leave those rows out, pass missing=['']."
            )


def _refuse_codes(table: Table, kind: Task, roles: list[str]) -> None:
    """A value such as 999 or 88, far beyond the rest, may or may not be a code."""
    names = table.typed["subject"]
    for row in names.index[names.str.lower().isin(MISSING - {""})]:
        raise ValueError(
            f"{table.where(row)}: the subject {names[row]!r} may stand for none. If so, pass "
            f"missing=[{names[row]!r}]. If it is someone's id, pass missing=[]."
        )
    for role in roles:
        values = table.readings(role).map(lambda each: max(each, default=np.nan)).astype(float)
        coded = values.isin([value for value in values.unique() if CODE.fullmatch(text(value))])
        if not coded.any():
            continue
        least, most = values[~coded & np.isfinite(values)].quantile([0.01, 0.99])
        far = (values > 1.5 * most) | ((values < least / 1.5) & kind.roles[role].measured)
        for row in values.index[coded & far]:
            code = text(values[row])
            raise ValueError(
                f"{table.where(row)}: the {role} {code} is far beyond the rest. If it is a code "
                f"for no value, pass missing=[{code}]. If the table has no codes, pass missing=[]."
            )


def _repeats(table: Table, roles: list[str], shown: list[str]) -> pd.Series:
    """The further rows of a trial, in a table that has a row for each dot, array or frame."""
    cells = table.typed

    def same(columns: list[str]) -> pd.Series:
        return (cells[columns] == cells[columns].shift()).all(axis=1)

    again = same(["subject", *roles])
    if again.mean() < 1 / 3:
        return again & False
    if "trial" in cells and (cells["trial"] != "").all():
        numbered = same(["subject", "trial"])
        if numbered.mean() >= 1 / 3 and again[numbered].all() and (~numbered).sum() > 1:
            return numbered
    runs, dots = again.groupby((~again).cumsum()), [table.numbers(role, 1) for role in shown]
    sizes = runs.transform("size")
    # Like trials that were sorted together would not come up again further down.
    recur = cells.loc[~again, ["subject", *roles]].duplicated().any()
    for rows in (sum(dots), *dots, np.max(dots, axis=0), np.gcd.reduce(sizes) if recur else 1):
        if runs.ngroups >= 20 and (sizes % rows == 0).all():
            return runs.cumcount() % rows > 0
    return again & False


def _other_tasks(table: Table, filled: pd.Series, called: str, task: Any, apart: bool) -> pd.Series:
    """Which rows belong to another task than the one wanted, or than those scored `apart`."""
    tasks = table.cells["task"]
    listed = [name for name in tasks.unique() if name.lower() not in MISSING]
    if task is None:
        ours = [name for name in listed if re.search(called, plain(name))]
        ours = ours or [name for name in listed if filled[tasks == name].any()]
        ours = [n for n in ours if not re.search("practi[cs]e|training|warmup", plain(n))] or ours
        if len(set(map(plain, ours))) > 1 and not apart:
            raise ValueError(
                f"{table.name} has several tasks: {some(ours)}. Choose one with task={ours[0]!r}, "
                "or pool some with a list."
            )
    else:
        ours = []
        for wanted in task if isinstance(task, list | tuple) else [task]:
            if not (same := [name for name in listed if plain(name) == plain(wanted)]):
                raise ValueError(f"{table.name} has no task {wanted!r}, only {some(listed)}.")
            ours += same
    if set(ours) != set(listed):
        for row in tasks.index[filled & ~tasks.isin(listed)]:
            raise ValueError(f"{table.where(row)}: the task is missing. Name one on every row.")
    return tasks.isin(listed) & ~tasks.isin(ours)
