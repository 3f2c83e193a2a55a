"""Probit fits that say what a set of choices cannot tell, and do not run off to infinity."""

import numpy as np
import pandas as pd
from scipy import optimize, special

COLUMNS = ["value", "low", "high"]
APART = 0.03  # doublings; a feature that varies by less, given the others, varies only by rounding


def independent(features: pd.DataFrame) -> list[str]:
    """The columns that the earlier ones do not foretell."""
    kept: list[str] = []
    for name, values in features.items():
        rest = values - features[kept] @ np.linalg.lstsq(features[kept], values)[0]
        if np.sqrt(np.mean(rest**2)) > (APART if kept else 0):
            kept.append(str(name))
    return kept


def _separated(features: np.ndarray, first: np.ndarray) -> bool:
    """Whether some weights predict no choice wrongly, so that larger ones always fit better."""
    signed = np.unique(features * np.where(first, 1, -1)[:, None], axis=0)
    best = optimize.linprog(-signed.sum(0), -signed, np.zeros(len(signed)), bounds=(-1, 1))
    return -best.fun > 1e-6


def fit(
    features: pd.DataFrame, first: np.ndarray, subjects: np.ndarray
) -> tuple[pd.DataFrame, bool]:
    """Each feature's weight and interval, and whether the choices were too clean to have any."""
    from statsmodels.genmod import families  # slow to import
    from statsmodels.genmod.generalized_linear_model import GLM

    x, family = features.to_numpy(), families.Binomial(families.links.Probit())
    if noiseless := _separated(x, first):
        extra = 0.5 / len(x)  # as if half a trial more had gone each way, which keeps them finite
        both = np.vstack([x, x]), np.r_[first, ~first], np.repeat([1 + extra, extra], len(x))
        value = GLM(both[1].astype(float), both[0], family, var_weights=both[2]).fit().params
        return pd.DataFrame({"value": value}, features.columns, COLUMNS, float), noiseless
    model = GLM(first.astype(float), x, family)
    plain = model.fit()
    low, high = plain.conf_int().T
    if subjects.any():  # few subjects can agree by luck, so never narrower than over trials
        between = model.fit(plain.params, cov_type="cluster", cov_kwds={"groups": subjects})
        reach = special.stdtrit(subjects.max(), 0.975) * between.bse
        low, high = np.fmin(low, plain.params - reach), np.fmax(high, plain.params + reach)
    return pd.DataFrame(np.c_[plain.params, low, high], features.columns, COLUMNS), noiseless


def weber(
    distance: np.ndarray, first: np.ndarray, subjects: np.ndarray
) -> tuple[tuple[float, float, float], str]:
    """The linear model's w, with its interval, and a note. 1 / w is the weight of `distance`."""
    unequal, unknown = distance != 0, (np.nan, np.nan, np.nan)
    distance, first = distance[unequal], first[unequal]
    right = first == (distance > 0)
    if right.all() or not right.any():
        if 0.5 ** len(right) >= 0.025:
            return unknown, "guessing"
        if not right.any():
            return unknown, "reversed"

        def surprise(slope: float) -> float:  # at so many right choices, past the interval's edge
            return special.log_ndtr(slope * abs(distance)).sum() - np.log(0.025)

        return (0, 0, 1 / optimize.brentq(surprise, 0, 1e7)), "perfect"
    groups = pd.factorize(subjects[unequal])[0]
    slope, low, high = fit(pd.DataFrame({"slope": distance}), first, groups)[0].loc["slope"]
    if low > 0:
        return (1 / slope, 1 / high, 1 / low), ""
    return unknown, "reversed" if high < 0 else "guessing"
