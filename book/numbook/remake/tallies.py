"""Teach a tally alone, from each image's count and with no drawing, and try it on new shapes.

The lessons and the settings were chosen on seed 100.
"""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from numbook import lessons
from numbook.remake import write_csv
from numlib import stats
from numlib.files import storage
from numlib.files.outputs import Outputs
from numlib.models.checkpoints import load_model
from numlib.models.engine import seeded
from numlib.models.strips import StripTransformer
from numlib.models.windows import WINDOW, earlier, framed, windows
from numlib.stimuli.datasets import Dataset

SEEDS, IMAGES, STEPS, BATCH = (0, 1, 2), 16_000, 6_000, 16
TAUGHT_RADII = (3, 10)
RADII = {"medium": (6, 10), "larger": (12, 16)}  # of the tests; a smaller ring has no hole
TESTS, TEST_SEED = 64, 1_000  # images of each shape and size
WEIGHTS, TABLE = "tally.safetensors", "tallies.csv"


class Tally(nn.Module):
    """A strip model's tally, alone. Its step at an inked pixel is from 0 to 1, or from -1 to 1."""

    def __init__(self, subtracts: bool = True) -> None:
        super().__init__()
        self.signs = torch.tensor([1.0, -float(subtracts)])
        self.eye = nn.Sequential(
            nn.Linear(2 * WINDOW, 32), nn.ReLU(), nn.Linear(32, 32), nn.ReLU(), nn.Linear(32, 2)
        )

    def tally(self, images: Tensor) -> Tensor:
        """The sum before each pixel: (batch, pixels)."""
        after_ink = F.pad(images[..., :-1], (1, 0)) > 0
        window = earlier(windows(framed(images))[after_ink])
        seen = self.eye(torch.cat([(window - 1).relu() / 2, window.sign()], dim=1))
        steps = (seen - 3).sigmoid() @ self.signs
        return torch.zeros(images.shape).masked_scatter(after_ink, steps).flatten(1).cumsum(1)


def load(path: Path = storage.PRETRAINED / WEIGHTS, subtracts: bool = True) -> Tally:
    """By default the shipped tally, which is the first seed of those that may subtract."""
    tally = Tally(subtracts)
    tally.load_state_dict(storage.read(path, "Tally")[0])
    return tally


@torch.no_grad()
def totals(network: Tally | StripTransformer, data: Dataset) -> np.ndarray:
    """What the tally has reached at the end of each image."""
    return network.tally(torch.tensor(data.images))[:, -1].numpy()


def fit(subtracts: bool, seed: int) -> Tally:
    data = lessons.shapes(lessons.TAUGHT, TAUGHT_RADII, IMAGES, seed, most=3)
    images, counts = torch.tensor(data.images), torch.tensor(data.counts)
    with seeded(seed):
        network, batches = Tally(subtracts), torch.randint(IMAGES, (STEPS, BATCH))
    adam = torch.optim.Adam(network.parameters(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(adam, 0.01, STEPS, pct_start=0.1)
    for batch in batches:
        adam.zero_grad()
        (network.tally(images[batch])[:, -1] - counts[batch]).abs().mean().backward()
        adam.step()
        schedule.step()
    return network


def examine(network: Tally | StripTransformer) -> Iterator[dict[str, Any]]:
    """A row for each shape and size: the mean total over images of one such object."""
    weights = storage.digest(network.state_dict())
    for shape, size in product(lessons.SHAPES, RADII):
        sums = totals(network, lessons.shapes([shape], RADII[size], TESTS, TEST_SEED))
        yield {"weights": weights, "shape": shape, "size": size} | stats.mean(sums)._asdict()


def remake(work: Path, to: Outputs) -> None:
    rows = []
    for seed, kind in product(SEEDS, ["subtracts", "adds", "counting-64"]):
        name = f"{kind}-{seed}" if seed else kind
        if kind == "counting-64":
            network = load_model(name)
        else:
            if not (file := work / f"{name}.safetensors").exists():
                storage.write(file, "Tally", fit(kind == "subtracts", seed).state_dict())
            network = load(file, kind == "subtracts")
        rows += [{"tally": kind, "run": name} | row for row in examine(network)]
    to.write(WEIGHTS, (work / "subtracts.safetensors").read_bytes())
    write_csv(to, TABLE, pd.DataFrame(rows).round(3))


def table() -> pd.DataFrame:
    """The shipped rows of `examine`, for each `run` of each kind of `tally`."""
    return pd.read_csv(storage.PRETRAINED / TABLE)


def summary() -> pd.DataFrame:
    """For each run: its `worst` and `usual` miss on new solid shapes, a `ring`, `joined` dots."""
    sums = table().pivot(index=["shape", "size"], columns="run", values="value")
    taught = [(shape, "medium") for shape in lessons.TAUGHT]
    misses = (sums.drop(taught).drop(["ring", "joined dots"], level="shape") - 1).abs()
    odd = {"ring": sums.loc["ring"].mean(), "joined": sums.loc["joined dots"].mean()}
    return pd.DataFrame({"worst": misses.max(), "usual": misses.mean(), **odd})
