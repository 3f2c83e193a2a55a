"""How many dots are there? The trials, for a machine."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from numlib import checks
from numlib.stimuli import raster
from numlib.stimuli.datasets import Dataset, make_dataset
from numlib.tasks.observers import Observer, check_known, magnitudes, reach


def arrays(numerosities: Iterable[int], trials: int, seed: int, side: int) -> Dataset:
    """The images of `estimate`. Any leading part of them spans the numbers."""
    numbers = raster.numerosities(numerosities)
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
    side, numbers = reach(observer, side)
    numerosities = raster.numerosities(numbers if numerosities is None else numerosities)
    check_known(observer, numerosities, "numerosities")
    data = arrays(numerosities, trials, seed, side)
    seen = magnitudes(observer, data.images)
    return pd.DataFrame({"subject": "model", "shown": data.counts, "estimate": seen})
