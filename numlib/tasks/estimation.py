"""How many dots are there? The trials and their scores, for people and machines alike."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import chi2

from numlib import checks, stats
from numlib.files.tables import Columns, Role, Source, some
from numlib.stimuli.datasets import Dataset, make_dataset
from numlib.tasks.observers import Observer, magnitudes, reach
from numlib.tasks.trials import Task, read_trials

ESTIMATION = Task(
    roles={
        "shown": Role(["numerosity dots ndots numdots dotsshown numbershown", "n number count"]),
        "estimate": Role(["estimated guess", "response resp answer"]),
    },
    called="estim|howmany|enumerat",
    if_wide="It needs one trial a row.",
)
MEASURES = ["exponent", "spread", "ratio"]


@dataclass(frozen=True)
class Scores:
    """What `score_estimation` finds. What the trials cannot tell is NaN.

    Attributes:
        pooled: rows `exponent`, the power of the number by which estimates grow; `spread`, the SD
            of the log estimate around that law; and `ratio`, the geometric mean of estimate over
            number. Columns `value`, `low` and `high`: the mean of the subjects with its 95%
            interval, or for one subject, the interval over trials.
        subjects: by subject, those three and the number of `trials`.
        left_out: the rows that were not scored, and why.
    """

    pooled: pd.DataFrame
    subjects: pd.DataFrame
    left_out: pd.DataFrame


def arrays(numerosities: Iterable[int], trials: int, seed: int, side: int) -> Dataset:
    """The images of `estimate`. Any leading part of them spans the numbers."""
    numbers = checks.numerosities(numerosities)
    rounds = -(-checks.whole("trials", trials, 1, 20_000) // len(numbers))
    data = make_dataset("dewind", rounds * len(numbers), numbers, seed, "validation", side=side)
    order = np.arange(len(data)).reshape(rounds, -1)
    return data[np.random.default_rng(seed).permuted(order, axis=1).ravel()[:trials].tolist()]


def estimate(
    observer: Observer,
    trials: int = 500,
    seed: int = 0,
    *,
    numerosities: Iterable[int] | None = None,
    side: int | None = None,
) -> pd.DataFrame:
    """Show an observer one array of `make_dataset("dewind")` at a time, and note its magnitude.

    Args:
        observer: as in `compare`.
        trials: up to 20,000, each with a new image.
        numerosities: by default, all that the arrays can hold and a model knows.

    Returns:
        One row a trial, ready for `score_estimation`: `subject`, `shown` and `estimate`.
    """
    if observer is None:
        raise TypeError("observer must be one of numlib's models or a function, not None.")
    side, numbers = reach(observer, side)
    data = arrays(numbers if numerosities is None else numerosities, trials, seed, side)
    seen = magnitudes(observer, data.images)
    return pd.DataFrame({"subject": "model", "shown": data.counts, "estimate": seen})


def _fit(trials: pd.DataFrame) -> np.ndarray:
    """Each of the measures, with its interval over one subject's trials."""
    x, y = np.log(trials["shown"]), np.log(trials["estimate"])
    exponent, free = stats.slope(x, y), len(x) - 2
    if np.isnan(exponent.value):
        spread = np.full(3, np.nan)
    else:
        squares = np.var(y - exponent.value * x) * len(x)
        spread = np.sqrt(squares / np.array([free, *chi2.ppf([0.975, 0.025], free)]))
    return np.array([exponent[:3], spread, np.exp(stats.mean(y - x)[:3])])


def score_estimation(
    trials: Source,
    *,
    columns: Columns | None = None,
    task: str | Sequence[str] | None = None,
    encoding: str = "utf-8-sig",
) -> Scores:
    """Fit a power law to each subject's estimates, by least squares on the logarithms.

    Blank trials are left out, and so are estimates of 0, which have no logarithm. One warning
    reports them.

    Args:
        trials: one trial a row, as a DataFrame or the path of a CSV or .xlsx file: `subject`, the
            number `shown`, and the `estimate`. The other arguments are as in `score_comparison`.
    """
    read, left_out, notes = read_trials(trials, ESTIMATION, columns, task, encoding)
    table = read.cells[["subject"]].assign(
        shown=read.numbers("shown", 1), estimate=read.numbers("estimate", whole=False)
    )
    if len(zeros := table[table["estimate"] == 0]):
        if len(zeros) == len(table):
            raise ValueError(f"Every estimate in {read.name} is 0, which has no logarithm.")
        notes.append(f"Left out {len(zeros):,} estimate(s) of 0. See `left_out`.")
        lines = pd.Index(map(read.row, zeros.index), name="row", tupleize_cols=False)
        more = pd.DataFrame({"subject": zeros["subject"].array, "reason": "estimate 0"}, lines)
        left_out = pd.concat([left_out, more]) if len(left_out) else more
    each = table.drop(zeros.index).groupby("subject", sort=False, observed=True)
    fits = np.array([_fit(rows) for _, rows in each])  # (subjects, measures, 3)
    subjects = each.size().to_frame("trials")
    subjects[MEASURES] = fits[:, :, 0]
    fitted = ~np.isnan(fits[:, 0, 0])
    if not fitted.all():
        notes.append(
            "A power law needs three trials and two numbers, so these subjects have none, and are "
            f"not pooled: {some(subjects.index[~fitted])}."
        )
    if notes:
        warnings.warn("\n".join([f"In {read.name}:", *notes]), stacklevel=2)

    if fitted.sum() > 1:
        exponent, spread, ratio = fits[fitted, :, 0].T
        spreads = np.clip(stats.mean(spread)[:3], 0, None)
        pooled = np.array(
            [stats.mean(exponent)[:3], spreads, np.exp(stats.mean(np.log(ratio))[:3])]
        )
    else:
        pooled = fits[fitted][0] if fitted.any() else np.full((3, 3), np.nan)
    return Scores(pd.DataFrame(pooled, MEASURES, ["value", "low", "high"]), subjects, left_out)
