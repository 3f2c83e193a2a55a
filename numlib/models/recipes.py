"""How to train: the paper's protocol, the fast one, and the optimiser that serves both."""

import math
from collections import defaultdict
from dataclasses import dataclass, fields

import torch
from torch import Tensor
from torch.nn import functional as F

from numlib import checks
from numlib.models.base import Model


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """Training settings. The defaults are the "fast" recipe, on the paper's loss.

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


def orthogonalise(update: Tensor) -> Tensor:
    """Push the singular values of each matrix towards one, by Muon's Newton–Schulz steps."""
    outputs, inputs = update.shape[-2:]
    x = update.mT if outputs > inputs else update
    x = x / (x.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(
            x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445
        )
    return x.mT * (outputs / inputs) ** 0.5 if outputs > inputs else x


class Optimiser:
    """Adam, with Muon for the layers' matrices if the recipe asks. Frozen weights stay put.

    `torch.optim.Muon` takes one matrix at a time in bfloat16, which most CPUs only emulate.
    """

    def __init__(self, model: Model, recipe: Recipe) -> None:
        self.recipe = recipe
        self.stacks: dict[str, list[Tensor]] = defaultdict(list)  # the same matrix of each layer
        self.parts: dict[str, int] = {}
        groups: dict[float, list[Tensor]] = defaultdict(list)
        for name, weight in model.named_parameters():
            if not weight.requires_grad:
                continue
            weight.data = weight.data.contiguous()  # fused Adam silently garbles a pruned slice
            rate, matrix, parts = model.optimiser_group(name, weight)
            if recipe.matrix_rate is None or matrix is None:
                groups[getattr(recipe, rate)].append(weight)
                continue
            if matrix in self.stacks and self.stacks[matrix][0].shape != weight.shape:
                matrix = name  # pruned, and so unlike the others
            self.stacks[matrix].append(weight)
            self.parts[matrix] = parts
        self.momenta = {
            name: torch.stack(stack).detach() * 0 for name, stack in self.stacks.items()
        }
        self.adam = torch.optim.Adam(
            [{"params": group, "peak": rate} for rate, group in (groups or {0.0: []}).items()],
            betas=(0.9, recipe.beta2),
            fused=True,
        )

    @torch.no_grad()
    def step(self, pace: float) -> None:
        for group in self.adam.param_groups:
            group["lr"] = group["peak"] * pace
        self.adam.step()
        rate = (self.recipe.matrix_rate or 0) * pace
        for name, stack in self.stacks.items():
            gradient = torch.stack([0 * w if w.grad is None else w.grad for w in stack])
            update = gradient.lerp(self.momenta[name].lerp_(gradient, 0.05), 0.95)  # Nesterov
            update = update.unflatten(1, (self.parts[name], -1)).flatten(0, 1)
            changes = orthogonalise(update).reshape(gradient.shape)
            for weight, change in zip(stack, changes, strict=True):
                if weight.grad is not None:  # else `forward` passed it by
                    weight.mul_(1 - 0.02 * rate).sub_(change, alpha=rate)

    def state(self) -> dict[str, Tensor]:
        tensors = {f"muon/{name}": momentum for name, momentum in self.momenta.items()}
        for index, entry in self.adam.state_dict()["state"].items():
            tensors |= {f"adam/{index}/{name}": tensor for name, tensor in entry.items()}
        return tensors

    def restore(self, tensors: dict[str, Tensor]) -> None:
        entries: dict[int, dict[str, Tensor]] = defaultdict(dict)
        for key, tensor in tensors.items():
            match key.split("/"):
                case ["muon", name]:
                    self.momenta[name].copy_(tensor)
                case ["adam", index, name]:
                    entries[int(index)][name] = tensor
        self.adam.load_state_dict(self.adam.state_dict() | {"state": entries})
