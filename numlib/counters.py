"""The paper's two counters. `blobs` has a third, which counts objects."""

from functools import cache

import numpy as np
import torch
from numpy.typing import ArrayLike

from numlib import checkpoints, checks
from numlib.datasets import Dataset, make_dataset
from numlib.resnet import ResNet18


def _item_area(data: Dataset) -> float:
    if not data.counts.any() or not data.images.any():
        raise ValueError("The reference dataset has no items to take an area from.")
    return float(np.count_nonzero(data.images) / data.counts.sum())


@cache
def _validation_area(kind: str) -> float:
    return _item_area(make_dataset(kind, split="validation"))


def count_area(images: ArrayLike, reference: str | Dataset = "uniform") -> np.ndarray:
    """The paper's area counter: non-zero pixels over the mean area of one item, rounded.

    It measures ink, so it suits items of one size only. The mean comes from `reference`, a
    dataset or the name of one, whose validation split is then used. Returns int (N,).
    """
    ink = np.count_nonzero(checks.images(images), axis=(1, 2))
    area = _item_area(reference) if isinstance(reference, Dataset) else _validation_area(reference)
    return np.rint(ink / area).astype(np.int64)


@cache
def _resnet() -> ResNet18:
    with torch.device("meta"):  # no random weights, so the caller's random state is left alone
        network = ResNet18()
    weights, _ = checkpoints.read(checkpoints.PRETRAINED / "counter.safetensors", "ResNet18")
    network.load_state_dict(weights, assign=True)
    return network.eval()


@torch.no_grad()
def count_resnet(images: ArrayLike) -> np.ndarray:
    """The paper's ResNet-18 counter, trained on 0 to 10 Non-Uniform Dots. Returns int (N,)."""
    batches = torch.tensor(checks.images(images)).split(128)
    return torch.cat([_resnet()(batch).argmax(dim=1) for batch in batches]).numpy()
