"""A lab's table of trials, whatever the task: which rows count, and whose they are."""

import re
import unicodedata
from typing import Any, NamedTuple

import pandas as pd

from numlib.files.sheets import text
from numlib.files.tables import Columns, Role, Roles, Source, Table, plain, read_table, some

SUBJECT = Role(
    [
        "subjectid participant participantid child",
        "sid subj subjid subid sub pid childid subjectnumber subjectno subjectnr subjectcode "
        "participantnumber participantcode ppt pp",
        "id",  # last, as it often numbers the rows
    ]
)
CONTEXT = {
    "study": Role(
        ["studyid studyname dataset datasetid experiment experimentid exp expt lab site"],
        needed=False,
        joins=True,
    ),
    "task": Role(["taskname"], needed=False, joins=True),
    "session": Role(["sessionid visit wave timepoint"], needed=False, joins=True),
}
MISSING = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "#null!", ".", "-"}


class Task(NamedTuple):
    """What a scorer needs of a table.

    Attributes:
        roles: the columns beside the subject. A row that lacks a needed one is no trial.
        called: a pattern for the task's `plain` name, in a column that lists several tasks.
        if_wide: how to reshape a table that has one subject a row.
    """

    roles: Roles
    called: str
    if_wide: str


def read_trials(
    source: Source, kind: Task, columns: Columns | None, task: Any, encoding: str
) -> tuple[Table, pd.DataFrame, list[str]]:
    """The trials, with one name for each subject; the rows left out; and what to tell the user."""
    roles = {"subject": SUBJECT, **kind.roles, **CONTEXT}
    table = read_table(
        source,
        roles,
        name="trials",
        columns={} if columns is None else columns,
        encoding=encoding,
        if_wide=kind.if_wide,
    )
    notes: list[str] = []
    reasons = pd.Series("", table.cells.index, object)
    for role in reversed([role for role in kind.roles if roles[role].needed]):
        reasons[[text(cell).lower() in MISSING for cell in table.cells[role]]] = f"no {role}"
    if "task" in table.cells:
        other = _other_tasks(table, reasons == "", kind.called, task, notes)
        reasons[other] = "task " + table.cells["task"][other].map(repr).astype(object)
    elif task is not None:
        raise ValueError(
            f"{table.name} has no column of tasks in which to find {task!r}. Name it with "
            "columns={'task': ...}."
        )

    dropped = reasons.index[reasons != ""]
    tally = some(f"{n:,} with {why}" for why, n in reasons[dropped].value_counts().items())
    if len(dropped) == len(reasons):
        raise ValueError(f"{table.name} has no trials among its rows: {tally}.")
    names = _subjects(table, reasons == "", notes)
    left_out = pd.DataFrame(
        {"subject": names[dropped].to_numpy(), "reason": reasons[dropped].to_numpy()},
        pd.Index(map(table.row, dropped), name="row", tupleize_cols=False),
    )
    if len(dropped):
        notes.append(
            f"Left out {len(dropped):,} of {len(reasons):,} rows: {tally}. See `left_out`."
        )
        lost = names[dropped][~names[dropped].isin(names.drop(dropped))].map(text)
        if lost := list(lost[lost != ""].unique()):
            notes.append(f"No trial is left for {len(lost):,} subject(s): {some(lost)}.")
    table.cells["subject"] = names
    return table.only(reasons == ""), left_out, notes


def _other_tasks(
    table: Table, filled: pd.Series, called: str, task: Any, notes: list[str]
) -> pd.Series:
    """Which rows belong to another task than the one wanted."""
    tasks = table.cells["task"]
    listed = [name for name in tasks.unique() if name.lower() not in MISSING]
    if task is None:
        ours = [name for name in listed if re.search(called, plain(name))]
        ours = [n for n in ours if not re.search("practi[cs]e|training|warmup", plain(n))] or ours
        if len(ours or listed) > 1:
            notes.append(f"The tasks {some(ours or listed)} are pooled. Choose one with task=.")
        ours = ours or listed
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


def _tidy(name: object) -> object:
    """One spelling for text that looks the same, such as é in one character or two."""
    return " ".join(unicodedata.normalize("NFC", name).split()) if isinstance(name, str) else name


def _subjects(table: Table, counted: pd.Series, notes: list[str]) -> pd.Series:
    """Each row's subject. An id that several studies use becomes `study/id`."""
    cells = table.cells
    names = cells["subject"]
    if any(_tidy(name) != name for name in names.dropna().unique()):
        names = names.map(_tidy)
    typed = names.astype(object).map(text).astype(object)
    for row in cells.index[counted & (typed == "")]:
        raise ValueError(f"{table.where(row)}: the subject is missing. Name one on every row.")
    totals = typed.str.fullmatch("(?i)(grand )?totals?|sum|mean|average")
    if table.labels is not None:  # a program may well call a simulated subject "mean"
        totals &= ~typed.duplicated(keep=False)
    for row in cells.index[counted & totals]:
        raise ValueError(f"{table.where(row)} looks like a summary, not a trial. Delete the row.")

    if "study" in cells:
        study = cells["study"].map(_tidy)
        spelling = study.str.normalize("NFKC").str.casefold().str.rstrip(".")
        study = study.groupby(spelling).transform("first")
        known = ~study.str.lower().isin(MISSING)
        studies = study.where(known).groupby(typed).transform("nunique")
        shared = (studies > 1) & (typed != "")
        for row in cells.index[counted & shared & ~known]:
            raise ValueError(f"{table.where(row)}: the study is missing. Name one on every row.")
        if shared.any():
            names = names.astype(object).mask(shared & known, study + "/" + typed)
            apart = names[shared & known].unique()
            notes.append(
                f"{typed[shared].nunique():,} id(s) occur in several studies, and are taken for "
                f"{len(apart):,} subjects: {some(apart)}. "
                "If an id is one person throughout, pass columns={'study': None}."
            )
    own = names[counted].astype(object).map(text).astype(object)
    spellings = own.drop_duplicates()
    if len(alike := spellings[spellings.str.casefold().duplicated(keep=False)]):
        notes.append(f"These ids differ only in case, and are kept apart: {some(alike)}.")
    if len(codes := spellings[spellings.str.lower().isin(MISSING)]):
        notes.append(f"All the trials of {some(codes)} are taken for one subject's.")
    if "session" in cells:
        sessions = cells["session"][counted & (cells["session"] != "")].groupby(own).nunique()
        if pooled := (sessions > 1).sum():
            notes.append(
                f"The sessions of {pooled:,} subject(s) are pooled. To score each apart, add their "
                "column to columns={'study': [...]}."
            )
    return names
