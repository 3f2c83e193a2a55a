"""The paper's task: ask a model for some numbers of items, and count what it draws."""

import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import ndimage
from torch import Tensor

from numlib import checks, stats
from numlib.counters import count_area, count_resnet
from numlib.counters.blobs import count_blobs
from numlib.models import base
from numlib.models.base import Model
from numlib.models.generation import generate

COUNTERS = {"uniform": "area", "squares": "area", "non-uniform": "ResNet"}


@dataclass(frozen=True)
class Trials:
    """Samples and their counts.

    Attributes:
        images: for each label, uint8 (samples, 32, 32).
        table: one row a sample. `asked` is its label, `generated` the count by the paper's counter
            for the model's data, `objects` the count by `count_blobs`, `ink` its non-zero pixels.
    """

    images: dict[Any, np.ndarray]
    table: pd.DataFrame


def trained_on(model: Model) -> str | None:
    """The kind of dataset that the model last saw, or None if it was not one of the paper's."""
    base.check(model)
    last = model.unfinished or (model.runs[-1] if model.runs else {})
    data = last.get("data", {})
    return None if "layout" in data else data.get("kind")


def counter_name(model: Model) -> str:
    """Which counter fills `generated`. Where the paper has none, it is the object counter."""
    return COUNTERS.get(trained_on(model) or "", "object")


def condition_seed(seed: int, label: object) -> int:
    """A seed of its own for each condition, so that pooled samples are independent."""
    return checks.whole("seed", seed, most=2**31 - 1) << 32 | zlib.crc32(str(label).encode())


def score(model: Model, label: object, images: np.ndarray) -> pd.DataFrame:
    generated = objects = count_blobs(images)
    if counter_name(model) == "area":
        generated = count_area(images, str(trained_on(model)))
    elif counter_name(model) == "ResNet":
        generated = count_resnet(images)
    ink = np.count_nonzero(images, axis=(1, 2))
    return pd.DataFrame({"asked": label, "generated": generated, "objects": objects, "ink": ink})


def ask(
    model: Model,
    starts: Iterable[int] | Mapping[Any, int | Tensor] | None = None,
    samples: int = 64,
    seed: int = 0,
) -> Trials:
    """Draw and count `samples` images for each start.

    Args:
        starts: numerosities, or a mapping from labels to numerosities or start vectors.
            By default, all the model's numerosities.
    """
    base.check(model)
    if not isinstance(starts, Mapping):
        starts = {n: n for n in (model.numerosities if starts is None else starts)}
    if not starts:
        raise ValueError("There is nothing to ask for: starts is empty.")
    vectors = {label: model.as_start(start) for label, start in starts.items()}
    images = {
        label: generate(model, vector, samples, condition_seed(seed, label))
        for label, vector in vectors.items()
    }
    tables = [score(model, label, drawn) for label, drawn in images.items()]
    return Trials(images, pd.concat(tables, ignore_index=True))


def exact(table: pd.DataFrame, by: str = "generated") -> stats.Estimate:
    """The share of samples whose count, in the column `by`, is the number asked for."""
    return stats.share(table[by] == table["asked"])


def swapped(table: pd.DataFrame, n: int) -> stats.Estimate:
    """How often a request for n or n + 1 gives the other."""
    pair = table[table["asked"].isin([n, n + 1])]
    return stats.share(pair["generated"] == 2 * n + 1 - pair["asked"])


def count_squares(images: np.ndarray) -> np.ndarray:
    """How many items are squares. A square has a core of level 15; a dot has one pixel at most."""
    cores = (ndimage.label(image == checks.LEVELS - 1)[0] for image in checks.images(images))
    return np.array([(np.bincount(core.ravel())[1:] >= 3).sum() for core in cores])
