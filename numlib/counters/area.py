"""The paper's first counter, which measures ink."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from numlib import checks
from numlib.stimuli.datasets import KINDS, Dataset, make_dataset


def _item_area(data: Dataset) -> float:
    if not data.counts.any() or not data.images.any():
        raise ValueError("The reference dataset has no items to take an area from.")
    return float(np.count_nonzero(data.images) / data.counts.sum())


@cache
def _validation_area(kind: str, side: int) -> float:
    return _item_area(make_dataset(kind, split="validation", side=side))


def count_area(images: ArrayLike, reference: str | Dataset = "uniform") -> np.ndarray:
    """The paper's area counter: non-zero pixels over the mean area of one item, rounded.

    It measures ink, so it suits items of one size only. The mean comes from `reference`, a
    dataset or the name of one, whose validation split is then used. Returns int (N,).
    """
    images = checks.images(images)
    ink = np.count_nonzero(images, axis=(1, 2))
    if isinstance(reference, Dataset):
        area = _item_area(reference)
    else:
        checks.one_of("dataset", reference, [kind for kind in KINDS if kind != "dewind"])
        area = _validation_area(reference, images.shape[1])
    return np.rint(ink / area).astype(np.int64)
