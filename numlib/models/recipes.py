"""How to train: the paper's protocol, and the fast one."""

import math
from dataclasses import dataclass, fields

import torch
from torch import Tensor
from torch.nn import functional as F

from numlib import checks


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """Training settings. The defaults are `PixelTransformer`'s "fast" recipe, on the paper's loss.

    Each model has its own as `model.recipe`. Vary one by `dataclasses.replace`.

    Attributes:
        batch: images in each step.
        rate: Adam's learning rate, for whatever has no rate of its own below.
        position_rate: Adam's rate for the position vectors.
        start_rate: Adam's rate for the start vectors.
        matrix_rate: Muon's rate for the layers' matrices. None leaves them to Adam.
        beta2: Adam's second decay rate.
        clip: the largest gradient norm, or None.
        schedule: "linear" warms up for 50 steps, holds for a fifth of the budget and falls to
            zero, logging 20 times. "epochs" logs each epoch and divides by ten every 25.
        patience: stop after this many logs without a gain in validation loss, and go back to
            the weights of the last gain. None trains to the end of the budget.
        gain: the fall in validation loss that counts as a gain.
        onset: the extra weight of pixels where a dot may begin: with 3, each counts for four of
            the others. Anything but 0 departs from the paper's loss.
    """

    batch: int = 4
    rate: float = 0.004
    position_rate: float = 0.0007
    start_rate: float = 0.01
    matrix_rate: float | None = 0.006
    beta2: float = 0.99
    clip: float | None = 1.0
    schedule: str = "linear"
    patience: int | None = None
    gain: float = 0.001
    onset: float = 0.0

    def __post_init__(self) -> None:
        checks.one_of("schedule", self.schedule, ("linear", "epochs"))
        for field in fields(self):
            name, value = field.name, getattr(self, field.name)
            optional = name in ("matrix_rate", "clip", "patience")
            if name == "schedule" or (optional and value is None):
                continue
            if name in ("batch", "patience"):
                value = checks.whole(name, value, 1, 256)
            else:
                value = checks.real(name, value, least=0)
            object.__setattr__(self, name, value)  # plain numbers, which JSON can hold
        if self.beta2 >= 1:
            raise ValueError(f"beta2 must be below 1, not {self.beta2}.")

    def pace(self, seen: int, epoch: int, budget: float) -> float:
        """The factor on every learning rate after `seen` images, with `epoch` images an epoch."""
        if self.schedule == "epochs":
            return 0.1 ** (seen // epoch // 25)
        return min(1, (seen / self.batch + 1) / 50, (1 - seen / budget) / 0.8)

    def emphasis(self, images: Tensor) -> Tensor:
        """Each pixel's weight in the loss: 1 if there is no ink just above or to its left.

        It depends on earlier pixels alone, so the best possible model stays the same.
        """
        if not self.onset:
            return torch.ones_like(images, dtype=torch.float32)
        ink = F.pad((images > 0).float()[:, None], (2, 2, 1, 0))
        near = F.conv2d(ink, ink.new_tensor([[[[0, 1, 1, 1, 0], [1, 1, 0, 0, 0]]]]))[:, 0]
        return torch.where(near < 0.5, 1, 1 / (1 + self.onset))

    def log_every(self, epoch: int, budget: float) -> int:
        return epoch if self.schedule == "epochs" else math.ceil(budget / 20)


RECIPES = {
    "fast": Recipe(),
    "paper": Recipe(
        batch=16,
        rate=0.003,
        position_rate=0.003,
        start_rate=0.003,
        matrix_rate=None,
        beta2=0.999,
        clip=None,
        schedule="epochs",
        patience=5,
    ),
}
