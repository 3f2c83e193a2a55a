"""What the three scorers' results share: groups, their differences, reliability and a figure."""

import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import numpy as np
import pandas as pd

from numlib import stats
from numlib.files.sheets import text
from numlib.tasks.probit import COLUMNS, Z
from numlib.tasks.trials import Rows
from numlib.version import __version__

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# A group's tables by name, with the `trials` that were pooled and those subjects' `own` scores.
Part = dict[str, pd.DataFrame]
FEWEST = 4  # subjects, for a correlation
LOGGED = ["weber", "spread", "ratio"]


def _stack(tables: dict[tuple, pd.DataFrame], by: list[str]) -> pd.DataFrame:
    if not by:
        return tables[()]
    first, whole = next(iter(tables.values())), pd.concat(tables, names=by)
    return whole.droplevel(-1) if first.index.name is None and first.index.dtype == int else whole


def _label(group: tuple) -> str:
    return ", ".join(map(text, group))


def binned(x: pd.Series, most: int = 10) -> pd.Series:
    """Each value, or if there are too many to draw, the geometric mean of its like."""
    if x.nunique() <= most + 2:
        return x
    return np.exp(np.log(x).groupby(np.ceil(most * x.rank(pct=True))).transform("mean"))


def typical(values: pd.Series, at: pd.Series, subjects: pd.Series, own: str) -> pd.DataFrame:
    """At each place, the geometric mean over subjects of their `own` mean or median."""
    each = np.log(values).groupby([at, subjects], observed=True).agg(own).groupby(level=0)
    rows = [(x, *np.exp(stats.mean(logs)[:3]), len(logs)) for x, logs in each]
    return pd.DataFrame(rows, columns=[at.name, *COLUMNS, "subjects"]).set_index(at.name)


def _correlation(x: pd.Series, y: pd.Series, trim: float = 0) -> tuple[float, int]:
    """Over the subjects who have both, with their number. `trim` of each end is pulled in."""
    both = pd.concat([x, y], axis=1).dropna().to_numpy(float)
    if (n := len(both)) < FEWEST:
        return np.nan, n
    both = np.clip(both, *np.sort(both, axis=0)[[int(trim * n), -1 - int(trim * n)]])
    both = np.log(np.fmax(both, 1e-3)) if x.name in LOGGED else both
    return (np.corrcoef(both.T)[0, 1] if np.ptp(both, axis=0).min() > 1e-9 else np.nan), n


def _reach(a: float, b: float, r: float) -> float:
    """Of a difference, from those of its two terms and their correlation."""
    return a + b if np.isinf(a + b) else np.sqrt(a**2 + b**2 - 2 * r * a * b + 1e-18)


@dataclass(frozen=True, kw_only=True, repr=False)
class Result:
    """What every scorer finds. With `by`, the groups come first in each table's index.

    Attributes:
        left_out: the rows that are not pooled, with their `subject` and `reason`: by line, by file
            and line, or by label in the DataFrame.
        methods: what was fitted and what was left out, for a methods section.
    """

    left_out: pd.DataFrame
    methods: str
    _by: list[str]
    _parts: dict[tuple, Part]
    _options: dict[str, Any]
    _TRIM: ClassVar[float] = 0.2

    def _measures(self, half: pd.DataFrame) -> pd.DataFrame:
        """Each subject's scores on half of their trials."""
        raise NotImplementedError

    def _each(self, find: Callable[[Part], pd.DataFrame]) -> pd.DataFrame:
        return _stack({group: find(part) for group, part in self._parts.items()}, self._by)

    @cached_property
    def differences(self) -> pd.DataFrame:
        """`first` less `second`, for each row of `pooled` and groups that differ in one column.

        The 95% interval of each `value`, from `low` to `high`, allows for the subjects `shared`.
        """
        rows = []
        for (one, a), (other, b) in combinations(self._parts.items(), 2):
            if sum(x != y for x, y in zip(one, other, strict=True)) > 1:
                continue
            x, y = a["own"], b["own"]
            names = [group[0] if len(group) == 1 else _label(group) for group in (one, other)]
            for row, (first, low, high) in a["pooled"].iterrows():
                second, under, over = b["pooled"].loc[row]
                r, n = _correlation(x[row], y[row], self._TRIM)
                r = np.nan_to_num(r) * n / np.sqrt(len(x) * len(y))
                value, shared = first - second, x.index.isin(y.index).sum()
                down = _reach(first - low, over - second, r)
                up = _reach(high - first, second - under, r)
                rows.append((*names, row, value, value - down, value + up, shared))
        index = ["first", "second", "measure"]
        return pd.DataFrame(rows, columns=[*index, *COLUMNS, "shared"]).set_index(index)

    @cached_property
    def reliability(self) -> pd.DataFrame:
        """Split-half reliability by Spearman and Brown, from 0 to 1, over so many `subjects`.

        The halves are matched in difficulty. It needs four subjects who differ, and is else NaN.
        """

        def find(part: Part) -> pd.DataFrame:
            trials, rows = part["trials"].sort_values("difficulty", kind="stable"), {}
            odd = trials.groupby("subject", observed=True).cumcount() % 2 == 1
            x, y = (self._measures(trials[half | ~odd.any()]) for half in (odd, ~odd))
            for name in x:
                scored = part["own"][name].dropna().index
                r, n = _correlation(x[name].reindex(scored), y[name])
                reach = Z / np.sqrt(max(n - 3, 1)) * np.array([0, -1, 1])
                r = np.tanh(np.arctanh(np.clip(r if odd.any() else np.nan, -0.999, 0.999)) + reach)
                rows[name] = [*np.clip(2 * r / (1 + r), 0, 1), n]
            return pd.DataFrame.from_dict(rows, "index", columns=[*COLUMNS, "subjects"])

        return self._each(find)

    def _draw(self, task: str, panels: Callable[[pd.DataFrame], Part]) -> "Figure":
        from matplotlib import rc_context

        from numlib.plots import scores, style

        groups = {_label(g): part | panels(part["trials"]) for g, part in self._parts.items()}
        with rc_context(style.SETTINGS):
            return scores.draw(task, groups, _label((*self._by,)))

    def __repr__(self) -> str:
        shown = [self._each(lambda part: part["pooled"]), self.differences]
        tables = [each.dropna(subset="value") for each in shown]
        texts = [each.to_string(float_format="{:.3f}".format) for each in tables if len(each)]
        return "\n\n".join([*texts, textwrap.fill(self.methods, 90)])


Scores = TypeVar("Scores", bound=Result)


def gather(
    kind: type[Scores],
    read: Rows,
    trials: pd.DataFrame,
    score: Callable[..., Part],
    fitted: str,
    **options: Any,
) -> Scores:
    """Score each group's trials apart. `fitted` says how, in words."""
    by, parts = list(read.groups), {}
    keys = [read.groups[name] for name in by]
    for group, rows in trials.groupby(keys, observed=True) if by else [((), trials)]:
        said = len(read.notes)
        part = parts[group] = score(read, rows, **options)
        part["own"] = part.get("own", part["subjects"]).loc[part["trials"]["subject"].unique()]
        read.notes[said:] = [f"{_label(group)}: " * bool(by) + note for note in read.notes[said:]]
    names = [name for name in part if name not in ("trials", "own")]
    tables = {name: _stack({g: part[name] for g, part in parts.items()}, by) for name in names}
    kept = read.remaining(trials)
    people = kept["subject"].nunique()
    methods = [
        f"numlib {__version__} scored {len(kept):,} trials by {people:,} subject(s).",
        fitted,
        f"Scores are by {' and '.join(map(text, by))}. A difference's interval combines "
        "those of its two terms, allowing for their correlation over shared subjects, and is not "
        "corrected for multiple comparisons." * bool(by),
        "Intervals are at 95%.",
        read.account(),
    ]
    words = " ".join(filter(None, methods))
    return kind(
        **tables, left_out=read.close(), methods=words, _by=by, _parts=parts, _options=options
    )
