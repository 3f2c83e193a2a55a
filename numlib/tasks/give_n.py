"""Score the Give-N task, in the same way for people and for models."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from numlib import checks, stats
from numlib.files.stacks import Sources
from numlib.files.tabular import Columns, Role, plain, some
from numlib.tasks import knowers, probit
from numlib.tasks.marks import Exclude, Names
from numlib.tasks.results import Part, Result, gather
from numlib.tasks.samples import Trials
from numlib.tasks.subjects import scant
from numlib.tasks.trials import TYPED, Codes, Rows, Task, read_trials

if TYPE_CHECKING:
    from matplotlib.figure import Figure

GIVE_N = Task(
    roles={
        "asked": Role(
            ["query request requested target", "taskitem numberrequested numberasked askedfor"]
        ),
        "given": Role(["response answer gave", "numbergiven resp"], endings=TYPED),
    },
    called="give(n|anumber|x)|^(give|gn|gan)$",
    if_wide="If the table is wide, reshape it to one trial a row. Where each column is a number "
    "asked for: table.melt('subject', var_name='asked', value_name='given'), with your name for "
    "'subject'. The manual's page on Give-N has more.",
    pools_sessions=False,  # a level is a stage, which a child may have left by the next
)
COLUMNS = ["subject", "asked", "given"]
TOP = 5  # those who know five or more count as one level, as in studies of children
FITTED = (
    "A subject knew n if they gave n on at least two thirds of the requests for n, and if at least "
    "two thirds of their gifts of n were asked for. Their level was the highest n known, with no "
    "failure below it{}. Pooled values are means over subjects, with levels counted up to five."
)


@dataclass(frozen=True, repr=False)
class Scores(Result):
    """What `score_give_n` finds.

    Attributes:
        subjects: by subject: the knower `level`, the number of `trials`, the share `exact`,
            `spread`, the SD of given − asked, and an interval from `exact_low` to `exact_high`. The
            level is `pd.NA` where it is unknown.
        summary: one row for each `level` and `asked`: `subjects`, `trials`, the share `exact`, and
            the `mean` and `sd` of the number given. Level 5 stands for five or more. Subjects
            of unknown level come last, under `pd.NA`, as they do in `slopes`.
        slopes: by level, the scalar-variability slope of log SD on log mean over the requests:
            `value`, its 95% interval from `low` to `high`, and the `n` requests with any spread.
            It is about 1 under Weber's law, and NaN with fewer than three such requests.
        pooled: the subjects' mean `level`, counted up to 5, and their mean share `exact`: `value`,
            with its 95% interval from `low` to `high`.
    """

    subjects: pd.DataFrame
    summary: pd.DataFrame
    slopes: pd.DataFrame
    pooled: pd.DataFrame
    _TRIM = 0

    def plot(self) -> "Figure":
        """The share exact by request, and each subject's level."""

        def panels(trials: pd.DataFrame) -> Part:
            each = trials.groupby(["asked", "subject"], observed=True)["hit"].mean()
            shares = {n: stats.mean_share(own)[:3] for n, own in each.groupby("asked")}
            return {"points": pd.DataFrame.from_dict(shares, "index", columns=probit.COLUMNS)}

        return self._draw("give_n", panels)

    def _measures(self, half: pd.DataFrame) -> pd.DataFrame:
        exact = half.groupby("subject", observed=True).agg(exact=("hit", "mean"))
        return exact * np.nan if self._options["rule"] == "titrated" else exact  # not independent


def variability(summary: pd.DataFrame) -> stats.Estimate:
    """The slope of log `sd` on log `mean`, over the rows that have any spread."""
    rows = summary[summary["sd"] > 0]
    return stats.slope(np.log(rows["mean"]), np.log(rows["sd"]))


def summarise(trials: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """`subjects`, `trials`, the share `exact`, and the `mean` and `sd` given, for each group."""
    return (
        trials.assign(hit=trials["given"] == trials["asked"])
        .groupby(by, as_index=False, dropna=False)
        .agg(
            subjects=("subject", "nunique"),
            trials=("hit", "size"),
            exact=("hit", "mean"),
            mean=("given", "mean"),
            sd=("given", "std"),
        )
    )


def score_give_n(
    trials: Sources | Trials,
    *,
    by: Names | None = None,
    codes: Mapping[Any, float] | None = None,
    exclude: Exclude | None = None,
    columns: Columns | None = None,
    task: str | Sequence[str] | None = None,
    rule: str | None = None,
    missing: Codes | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8-sig",
) -> Scores:
    """Knower levels, error spread and scalar variability, from requests and what was given.

    A subject knows n if they give n on at least two thirds of the requests for n, and if at least
    two thirds of the times that they give n, it was n that was asked for. A number that they were
    never asked for is no failure. One who was never asked for 1, and knows no number, has an
    unknown level.

    Blank trials and rows of other tasks are left out, and an id that several studies use is a
    subject in each. One warning reports all of this.

    Args:
        trials: a table with one trial a row and the columns `subject`, `asked` and `given`: a
            DataFrame, a CSV or .xlsx file, a folder or a list of files. What `ask` returns is
            scored as one subject, "model", who gave the number `generated`.
        by, codes, exclude: as in `score_comparison`.
        columns: your column for any of those three, or for `study`, `task`, `session` or `trial`,
            as in `{"subject": "Code", "study": ["Lab", "Year"]}`. None ignores any of these four.
        task: which task of the `task` column to score. By default, the one named like Give-N.
        rule: "fixed", for a set list of requests: the level is the highest n known with no failure
            below it. Or "titrated", where each request follows from the last answer: only a failure
            on three or more requests bars the numbers above it. Trials that look titrated, and
            whose levels depend on the rule, are refused until you give one.
        missing: the codes that stand for no value, such as `[99]`; `[]` says that there are none.
        decimal: "." or ",", where a number such as 3.000 could be read in two ways.
        encoding: a CSV's, such as "cp1252".
    """
    if rule is not None:
        checks.one_of("rule", rule, knowers.RULES)
    if isinstance(trials, Trials):
        trials = trials.table.eval("given = generated").assign(subject="model")[COLUMNS]
        rule, missing = rule or "fixed", missing or []
    read = read_trials(
        trials, GIVE_N, by, codes, exclude, columns, task, missing, decimal, encoding
    )
    kept = read.kept
    table = kept.cells[["subject"]].assign(
        asked=kept.numbers("asked", 1), given=kept.numbers("given", coded=True)
    )
    named = plain(kept.headers["given"]) == "given" or "given" in (columns or {})
    if not named and set(table["given"]) == {0, 1} and table["asked"].max() > 1:
        raise ValueError(
            f"In {kept.name}, {kept.headers['given']!r} holds only 0 and 1, like wrong and right. "
            "Name the column of the numbers given with columns={'given': ...}, even if it is this."
        )
    table["error"] = table["given"] - table["asked"]
    table["hit"] = table["error"] == 0
    fitted = FITTED.format(" on three or more requests" * (rule == "titrated"))
    return gather(Scores, read, table.assign(difficulty=table["asked"]), _score, fitted, rule=rule)


def _score(read: Rows, table: pd.DataFrame, rule: str | None) -> Part:
    each = table.groupby("subject", sort=False, observed=True)
    subjects = each.agg(trials=("hit", "size"), exact=("hit", "mean"), spread=("error", "std"))
    levels = knowers.levels({name: rows[COLUMNS[1:]].to_numpy().T for name, rows in each}, rule)
    kind = "Int64" if None in levels else "int64"
    subjects.insert(0, "level", pd.Series(levels, subjects.index, kind))
    # One who left before any failure has shown no level, and nor has one stray row.
    unfinished = (subjects["level"] == each["asked"].max()) & (subjects["level"] < TOP)
    brief = scant(subjects["trials"]) & (unfinished.fillna(False) | (subjects["trials"] == 1))
    if len(unknown := subjects.index[subjects["level"].isna() & ~brief]):
        read.notes.append(
            f"{len(unknown):,} subject(s) were never asked for 1 and failed their lowest request, "
            f"so their level is unknown: {some(unknown)}."
        )

    table = table.assign(level=subjects["level"].clip(upper=TOP).array[each.ngroup().to_numpy()])
    if brief.any():
        subjects["level"] = subjects["level"].astype("Int64").mask(brief)
        read.leave(table["subject"].isin(brief.index[brief]), "a subject of too few trials")
    summary = summarise(read.remaining(table), ["level", "asked"])
    by_level = summary.groupby("level", dropna=False)
    slopes = pd.DataFrame([variability(rows) for _, rows in by_level], by_level.size().index)

    subjects[["exact_low", "exact_high"]] = [stats.share(hits)[1:3] for _, hits in each["hit"]]
    own = subjects.assign(level=subjects["level"].astype(float).clip(upper=TOP))
    known = own["level"].dropna() / TOP
    level = TOP * np.array(stats.mean_share(known if len(known) else [np.nan])[:3])
    means = [level, stats.mean_share(subjects["exact"][~brief])[:3]]
    pooled = pd.DataFrame(means, ["level", "exact"], probit.COLUMNS)
    tables = {"subjects": subjects, "summary": summary, "slopes": slopes, "pooled": pooled}
    return tables | {"trials": read.remaining(table), "own": own}
