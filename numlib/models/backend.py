"""Let the CPU kernels stand in for a Transformer's `forward`, where they are shown to equal it."""

import os
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from types import ModuleType
from typing import Any
from weakref import WeakSet

import numpy as np
import torch
from torch import Tensor

from numlib import checks
from numlib.models import cache as key_value_cache
from numlib.models import edits, packing
from numlib.models.engine import Engine, seeded
from numlib.models.packing import Unfit

OTHER_LOSS = "it has another loss or gradient than the paper's model"
_told: WeakSet[Any] = WeakSet()


@cache
def _kernels() -> ModuleType | None:
    try:
        import numba  # noqa: F401
    except ImportError:
        return None
    from numlib.models.kernels import api

    return api


def _inkiest(images: Tensor) -> slice:
    row = int(images.flatten(1).count_nonzero(1).argmax())
    return slice(row, row + 1)


class Accelerated(Engine):
    """Tries the kernels. Once they have failed it, `forward` does the rest of the job."""

    def __init__(self, model: Any) -> None:
        super().__init__(model)
        choice = os.environ.get("NUMLIB_BACKEND", "auto")
        checks.one_of("NUMLIB_BACKEND", choice, ("auto", "torch"))
        self.fast = choice == "auto" and model.starts.is_cpu
        self.seen = self.due = 0

    def _by_kernels(self, work: Callable[[Any], Tensor]) -> Tensor | None:
        if not self.fast:
            return None
        try:
            if (kernels := _kernels()) is None:
                raise Unfit("Numba is not installed")
            if edit := edits.find(self.model):
                raise Unfit(edit)
            return work(kernels)
        except (Unfit, AttributeError) as reason:  # an edit to the source can remove any part
            self.fast = False
            if self.model not in _told:
                _told.add(self.model)
                warnings.warn(
                    f"This model runs through its own forward, which is slower than numlib's "
                    f"kernels, because {reason}. The results are the model's own.",
                    stacklevel=2,
                )
            return None

    def _check_is_due(self, images: int) -> bool:
        """First, and then ever more rarely: an edit may begin to act as the weights grow."""
        due = self.seen >= self.due
        if due:
            self.due = self.seen + min(max(self.seen, 256), 4_096)
        self.seen += images
        return due

    def _check_logits(self, logits: Tensor, images: Tensor, starts: Tensor) -> None:
        one = _inkiest(images)
        true = super().logits(images[one], starts[one])
        # The shipped models' rounding stays under a tenth of either bound.
        gap = (logits[one] - true).abs() / true.abs().mean().clamp(min=0.01)
        if not (gap.max() < 1e-3 and gap.mean() < 5e-5):
            raise Unfit("it gives other logits than the paper's model with these weights")

    @torch.no_grad()
    def logits(self, images: Tensor, starts: Tensor) -> Tensor:
        def work(kernels: Any) -> Tensor:
            weights = packing.weights(self.model)
            logits = kernels.logits(weights, packing.inputs(self.model, images, starts))
            if self._check_is_due(len(images)):
                self._check_logits(logits, images, starts)
            return logits

        logits = self._by_kernels(work)
        return super().logits(images, starts) if logits is None else logits

    def _kernel_loss(self, images: Tensor, starts: Tensor, emphasis: Tensor) -> Tensor:
        kernels: Any = _kernels()
        weights, inputs = packing.weights(self.model), packing.inputs(self.model, images, starts)
        dropout = packing.dropout(self.model, len(images))
        return kernels.loss(weights, inputs, images.flatten(1), emphasis.flatten(1), *dropout)

    def _gradients_agree(self, image: Tensor, start: Tensor, emphasis: Tensor) -> bool:
        free, found = [w for w in self.model.parameters() if w.requires_grad], []
        for compute in (self._kernel_loss, super().loss):
            with seeded(0, start.device):  # the same dropout for both
                loss = compute(image, start, emphasis)
            if not loss.requires_grad:
                raise Unfit("its loss has no gradient")
            slopes = torch.autograd.grad(loss, free, retain_graph=True, materialize_grads=True)
            found.append((loss.detach(), slopes))
        (fast_loss, fast), (true_loss, true) = found
        if (fast_loss - true_loss).abs() > 1e-4 * true_loss + 1e-6:
            raise Unfit(OTHER_LOSS)
        floor = 1e-4 * torch.stack([slope.norm() for slope in true]).norm()
        pairs = zip(fast, true, strict=True)
        return not any((ours - its).norm() > 0.01 * its.norm() + floor for ours, its in pairs)

    def _check_gradients(self, images: Tensor, starts: Tensor, emphasis: Tensor) -> None:
        """Logits alone would miss a `detach`, or a new weight that begins at zero.

        Now and then, rounding tips a ReLU at its kink, and the two gradients differ by one unit's.
        That is luck, which the image's mirrors do not share, while an edit shows in them too.
        """
        one = _inkiest(images)
        mirrors = (images[one].flip(axes) for axes in ([], [1], [2]))
        if not any(self._gradients_agree(each, starts[one], emphasis[one]) for each in mirrors):
            raise Unfit(OTHER_LOSS)

    def loss(self, images: Tensor, starts: Tensor, emphasis: Tensor) -> Tensor:
        def work(_: Any) -> Tensor:
            if self._check_is_due(len(images)):
                self._check_gradients(images, starts, emphasis)
            return self._kernel_loss(images, starts, emphasis)

        loss = self._by_kernels(work)
        return super().loss(images, starts, emphasis) if loss is None else loss

    @torch.no_grad()
    def sample(self, start: Tensor, draws: np.ndarray, images: np.ndarray, given: int) -> None:
        def work(kernels: Any) -> Tensor:
            weights, tables = packing.weights(self.model), packing.tables(self.model, start)
            logits = kernels.sample(weights, tables, draws, images.reshape(draws.shape), given)
            self._check_logits(logits, torch.from_numpy(images), start.repeat(len(images), 1))
            return logits

        if self._by_kernels(work) is None:
            # An edit may need whole images. If it is simply broken, the next line says so.
            with suppress(Exception):
                key_value_cache.guess(self.model, start, draws, images, given)
            super().sample(start, draws, images, given)
