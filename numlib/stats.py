"""The 95% intervals that the book reports."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special, stats


class Estimate(NamedTuple):
    """A value, its 95% interval and the number of observations behind it."""

    value: float
    low: float
    high: float
    n: int

    def __format__(self, spec: str) -> str:
        """`f"{estimate:.1%}"` reads like 71.5% (67.4% to 75.2%)."""
        return f"{self.value:{spec}} ({self.low:{spec}} to {self.high:{spec}})"


def share(hits: ArrayLike) -> Estimate:
    """The share of true values, with Wilson's interval."""
    hits = np.asarray(hits, dtype=bool)
    return _wilson(int(hits.sum()), hits.size)


@lru_cache(4096)  # it takes a millisecond, and a study's subjects share their few scores
def _wilson(hits: int, n: int) -> Estimate:
    low, high = stats.binomtest(hits, n).proportion_ci(method="wilson")
    return Estimate(hits / n, float(low), float(high), n)


def mean(values: ArrayLike) -> Estimate:
    """The mean, with Student's interval. One value has no interval, so its ends are NaN."""
    values = np.asarray(values, dtype=float).ravel()
    centre, n = float(values.mean()), values.size
    reach = float(stats.t.ppf(0.975, n - 1) * stats.sem(values)) if n > 1 else np.nan
    return Estimate(centre, centre - reach, centre + reach, n)


def mean_share(shares: ArrayLike) -> Estimate:
    """The mean of several shares, such as one a seed, with an interval that stays within 0 and 1.

    It is Student's interval on the scale of log odds, by the delta method.
    """
    shares = np.asarray(shares, dtype=float)
    if ((shares < 0) | (shares > 1)).any():
        raise ValueError(f"Shares lie from 0 to 1, not from {shares.min():g} to {shares.max():g}.")
    centre, _, high, n = plain = mean(shares)
    if not 0 < centre < 1 or high == centre:
        return plain
    reach = (high - centre) / (centre * (1 - centre))
    low, high = special.expit(special.logit(centre) + np.array([-reach, reach]))
    return Estimate(centre, float(low), float(high), n)


def difference(first: Estimate, second: Estimate) -> Estimate:
    """`first` less `second`, which are independent. For two shares the interval is Newcombe's."""
    centre = first.value - second.value
    below = np.hypot(first.value - first.low, second.high - second.value)
    above = np.hypot(first.high - first.value, second.value - second.low)
    return Estimate(centre, centre - float(below), centre + float(above), first.n + second.n)


def slope(x: ArrayLike, y: ArrayLike) -> Estimate:
    """The least-squares slope, with Student's interval. It is NaN for fewer than three points."""
    x, y = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    if len(x) < 3 or not np.ptp(x):
        return Estimate(np.nan, np.nan, np.nan, len(x))
    if not np.ptp(y):  # SciPy gives no error for a level line
        return Estimate(0.0, 0.0, 0.0, len(x))
    fit = stats.linregress(x, y)
    centre, reach = float(fit.slope), float(stats.t.ppf(0.975, len(x) - 2) * fit.stderr)
    return Estimate(centre, centre - reach, centre + reach, len(x))
