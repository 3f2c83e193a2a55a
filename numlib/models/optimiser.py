"""The one optimiser, which serves every recipe and every model."""

from collections import defaultdict

import torch
from torch import Tensor

from numlib.models.base import Group, Model
from numlib.models.recipes import Recipe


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
        self.recipe, self.forget = recipe, round((1 - model.momentum) / 2, 9)
        self.stacks: dict[str, list[Tensor]] = defaultdict(list)  # the same matrix of each layer
        self.kinds: dict[str, Group] = {}
        groups: dict[float, list[Tensor]] = defaultdict(list)
        for name, weight in model.named_parameters():
            if not weight.requires_grad:
                continue
            weight.data = weight.data.contiguous()  # fused Adam silently garbles a pruned slice
            kind = model.optimiser_group(name, weight)
            if recipe.matrix_rate is None or (matrix := kind.matrix) is None:
                groups[getattr(recipe, kind.rate)].append(weight)
                continue
            if matrix in self.stacks and self.stacks[matrix][0].shape != weight.shape:
                matrix = name  # pruned, and so unlike the others
            self.stacks[matrix].append(weight)
            self.kinds[matrix] = kind
        self.momenta = {
            name: torch.stack(stack).detach() * 0 for name, stack in self.stacks.items()
        }
        self.adam = torch.optim.Adam(
            [{"params": group, "peak": rate} for rate, group in (groups or {0.0: []}).items()],
            betas=(model.momentum, recipe.beta2),
            fused=True,
        )

    @torch.no_grad()
    def step(self, pace: float) -> None:
        for group in self.adam.param_groups:
            group["lr"] = group["peak"] * pace
        self.adam.step()
        for name, stack in self.stacks.items():
            rate = (self.recipe.matrix_rate or 0) * pace * self.kinds[name].boost
            gradient = torch.stack([0 * w if w.grad is None else w.grad for w in stack])
            momentum = self.momenta[name].lerp_(gradient, self.forget)
            # A dead unit's momentum would decay to subnormal numbers, which are ten times slower.
            momentum.masked_fill_(momentum.abs() < 1e-12, 0)
            update = gradient.lerp(momentum, 1 - self.forget)  # Nesterov
            update = update.unflatten(1, (self.kinds[name].parts, -1)).flatten(0, 1)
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
