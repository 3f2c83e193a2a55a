"""Look inside a `PixelTransformer` as it runs, and carry a part of one run into another."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from numlib import checks
from numlib.models import base
from numlib.models.cache import _replaced
from numlib.models.engine import mode
from numlib.models.transformer import Layer, PixelTransformer
from numlib.stimuli import raster
from numlib.stimuli.raster import LEVELS, PIXELS, SIDE


@dataclass(frozen=True, repr=False, eq=False)
class Inside:
    """One run. Place p predicts pixel p, but holds pixel p - 1: place 0 holds the start vector."""

    embedding: Tensor  # (N, places, width), before the first layer
    attention: list[Tensor]  # by layer: (N, heads, places that look, places looked at)
    heads: list[Tensor]  # by layer: (N, heads, places, width / heads)
    residual: list[Tensor]  # after each layer: (N, places, width)
    logits: Tensor  # (N, places, 16)
    places: ClassVar[Tensor] = torch.arange(PIXELS).view(SIDE, SIDE)  # that predict each pixel

    def looks_at(self, layer: int, head: int, row: int, column: int) -> Tensor:
        """Attention on each pixel (N, 32, 32) in predicting one. The rest is on the start."""
        if not self.attention:
            raise ValueError("This run was recorded with attention=False.")
        row, column = (
            checks.whole("row", row, 0, SIDE - 1),
            checks.whole("column", column, 0, SIDE - 1),
        )
        weights = self.attention[layer][:, head, self.places[row, column]]
        return torch.nn.functional.pad(weights[:, 1:], (0, 1)).unflatten(1, (SIDE, SIDE))


def layers_of(model: Any) -> list[Any]:
    base.check(model)
    if not isinstance(model, PixelTransformer):
        raise TypeError(f"This needs a PixelTransformer, not a {type(model).__name__}.")
    layers = list(model.layers)
    if not 0 < len(layers) == len({layer for layer in layers if isinstance(layer, Layer)}):
        raise ValueError("model.layers must hold one or more of the paper's layers, each once.")
    return layers


@torch.no_grad()
def record(model: Any, images: ArrayLike, starts: Any, *, attention: bool = True) -> Inside:
    """Run the model's own `forward`, without dropout, and keep what it computes: at most 1 GB.

    `images` are grey levels (N, 32, 32). `starts` is a numerosity or a start vector, for all of
    them or for each. `attention=False` saves 4 MB for each head and image.
    """
    layers, levels = layers_of(model), raster.images(images)
    base.check_side(model, levels)
    each = LEVELS + 2 * model.shape.hidden + 4 * model.shape.width  # with room for the work
    each += sum(2 * model.shape.width + attention * layer.heads * PIXELS for layer in layers)
    most = 10**9 // (each * PIXELS * model.starts.element_size())
    if not 0 < len(levels) <= most:
        limit = f"1 GB: {most} images of this model with {attention=}"
        raise ValueError(f"A record needs an image, and may take {limit}. There are {len(levels)}.")
    one_vector = getattr(starts, "ndim", 0) == 1 and torch.as_tensor(starts).is_floating_point()
    if one_vector or not np.iterable(starts):
        starts = [starts] * len(levels)
    if len(vectors := [model.as_start(start) for start in starts]) != len(levels):
        raise ValueError(f"There are {len(levels)} images, but {len(vectors)} starts.")
    first, looks, heads, residual = [], [], [], []

    def attend(own: Callable[..., Tensor], q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        weights, attended = q @ k.mT, own(q, k, v)
        future = torch.full_like(weights[0, 0], -torch.inf).triu(1)
        for scores in weights.flatten(0, 1):  # in place, as there is no room for a copy
            scores.copy_((scores / q.shape[-1] ** 0.5 + future).softmax(-1))
        if (weights @ v - attended).abs().max() > 0.01 * v.abs().max():
            raise ValueError("This model has its own way to attend. Pass attention=False.")
        looks.append(weights)
        return attended

    with ExitStack() as hooks, mode(model, training=False):
        keep = hooks.enter_context
        keep(layers[0].register_forward_pre_hook(lambda _, given: first.append(given[0])))
        for layer in layers:
            keep(layer.mix.register_forward_pre_hook(lambda _, given: heads.append(given[0])))
            keep(layer.register_forward_hook(lambda _, given, out: residual.append(out)))
            if attention:
                keep(_replaced(layer, "attend", partial(attend, layer.attend)))
        logits = model(torch.tensor(levels, device=model.starts.device), torch.stack(vectors))
    heads = [x.unflatten(2, (one.heads, -1)) for x, one in zip(heads, layers, strict=True)]
    return Inside(first[0], looks, [x.transpose(1, 2) for x in heads], residual, logits)


@contextmanager
def patch(
    model: Any, donor: Inside, layer: int, head: int | None = None, places: Any = slice(None)
) -> Iterator[None]:
    """Inside `with`, a head's output is the donor's. With no head, the whole layer's is.

    A `donor` of one image serves every image and drawing. One of several serves `record` or
    `forward` on as many. `places` is a slice, or a part of `donor.places`.
    """
    layers = layers_of(model)
    if not isinstance(donor, Inside):
        raise TypeError(f"donor must come from numlib.record, and is a {type(donor).__name__}.")
    shapes = [(one.heads, PIXELS, model.shape.width // one.heads) for one in layers]
    if [x.shape[1:] for x in donor.heads] != shapes:
        raise ValueError("The donor was recorded from a model of another shape.")
    part = layers[checks.whole("layer", layer, most=len(layers) - 1)]
    new, where = donor.residual[layer], torch.zeros(PIXELS, part.heads, dtype=torch.bool)
    if head is not None:
        head = checks.whole("head", head, most=part.heads - 1)
        new = donor.heads[layer].transpose(1, 2).flatten(2)
    if not (isinstance(places, slice) or getattr(places, "dtype", None) == torch.int64):
        raise TypeError("places must be a slice, or a part such as donor.places[20, 16].")
    where[torch.arange(PIXELS)[places], slice(None) if head is None else head] = True
    where, end = where.repeat_interleave(new.shape[2] // part.heads, 1), PIXELS

    def note(_: Any, given: tuple[Tensor, ...], named: dict[str, Tensor]) -> None:
        nonlocal end
        end = (given[0] if given else named["images"])[0].numel()

    def swap(old: Tensor) -> Tensor:
        if len(new) not in (1, len(old)):
            rule = "It needs one, or as many as the run; while the model draws, it must have one."
            raise ValueError(f"The donor has {len(new)} images, and this run {len(old)}. {rule}")
        now = slice(end - old.shape[1], end)  # a drawing model passes only its newest place
        return torch.where(where[now].to(old.device), new[:, now].to(old), old)

    with (
        part.register_forward_hook(lambda _, given, out: swap(out))
        if head is None
        else part.mix.register_forward_pre_hook(lambda _, given: swap(given[0])),
        model.register_forward_pre_hook(note, with_kwargs=True),
    ):
        yield
