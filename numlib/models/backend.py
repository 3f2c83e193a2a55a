"""The one place that chooses between the CPU kernels and PyTorch."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from operator import attrgetter
from types import ModuleType
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from numlib import checks
from numlib.checks import LEVELS, PIXELS
from numlib.models import tally
from numlib.models.transformer import Layer, PixelTransformer

HEAD_WIDTH = 16  # of the kernels


@cache
def _import_kernels() -> ModuleType | None:
    try:
        import numba  # noqa: F401
    except ImportError:
        return None
    from numlib.models.kernels import api

    return api


def kernels_for(model: PixelTransformer) -> ModuleType | None:
    """The kernels, if they compute the same function as this model's `forward`."""
    choice = os.environ.get("NUMLIB_BACKEND", "auto")
    checks.one_of("NUMLIB_BACKEND", choice, ("auto", "torch"))
    # The kernels read the weights directly, so they would miss a subclass's changes or a hook.
    plain = (
        type(model) in (PixelTransformer, tally.TallyTransformer)
        and all(type(layer) is Layer for layer in model.layers)
        and not any(part._forward_hooks or part._forward_pre_hooks for part in model.modules())
    )
    covered = plain and model.starts.is_cpu and model.starts.dtype == torch.float32
    return _import_kernels() if covered and choice == "auto" else None


@contextmanager
def on_best_device(model: torch.nn.Module) -> Iterator[torch.device]:
    """Lend a CPU model to the GPU, if there is one. A model placed elsewhere stays there."""
    home = next(model.parameters()).device
    device = torch.device("cuda") if home.type == "cpu" and torch.cuda.is_available() else home
    model.to(device)
    try:
        yield device
    finally:
        model.to(home)


def _weights(model: PixelTransformer, kernels: ModuleType) -> Any:
    """The model's weights as the kernels want them. Gradients flow back through this."""
    parts = ("qkv", "mix", "norm1", "up", "down", "norm2")
    getters = [attrgetter(f"{part}.{kind}") for part in parts for kind in ("weight", "bias")]
    qkv, bias, mix, *rest = (torch.stack([get(layer) for layer in model.layers]) for get in getters)

    # Narrow heads are padded with zeros, and queries are scaled to give scores in bits.
    narrow = model.shape.width // model.shape.heads
    padding = HEAD_WIDTH - narrow
    scale = torch.tensor([math.log2(math.e) / math.sqrt(narrow), 1, 1]).view(3, 1, 1, 1)
    qkv, bias = (
        F.pad(x.unflatten(1, (3, -1, narrow)) * scale, (0, 0, 0, padding)).flatten(1, 3)
        for x in (qkv, bias[..., None])
    )
    mix = F.pad(mix.unflatten(2, (-1, narrow)), (0, padding)).flatten(2)
    head = model.head.weight[None], model.head.bias[None]
    return kernels.Weights(qkv, bias[..., 0], mix, *rest, *head)


@torch.no_grad()
def logits(model: PixelTransformer, images: Tensor, starts: Tensor) -> Tensor:
    """What `model(images, starts)` gives for whole images, without a gradient."""
    if kernels := kernels_for(model):
        return kernels.logits(_weights(model, kernels), model.embed(images, starts))
    return model(images, starts)


def loss(
    model: PixelTransformer, images: Tensor, starts: Tensor, emphasis: Tensor | None = None
) -> Tensor:
    """Equation 4 in nats per pixel, ready for `backward`. `emphasis` weighs each pixel."""
    levels = images.flatten(1)
    emphasis = model.starts.new_ones(levels.shape) if emphasis is None else emphasis.flatten(1)
    if kernels := kernels_for(model):
        return kernels.loss(_weights(model, kernels), model.embed(images, starts), levels, emphasis)
    surprise = F.cross_entropy(model(images, starts).mT, levels.long(), reduction="none")
    return (emphasis * surprise).mean()


@torch.no_grad()
def sample(
    model: PixelTransformer, start: Tensor, draws: np.ndarray, given: np.ndarray
) -> np.ndarray:
    """Equation 13: levels (samples, 1024), from as many uniform draws. `given` begins them."""
    if kernels := kernels_for(model):
        weights, counting = _weights(model, kernels), None
        if isinstance(model, tally.TallyTransformer):
            fixed = torch.tensor(tally.WINDOW), torch.tensor(tally.CONTRAST)
            counting = kernels.Tally(*fixed, *model.detector.parameters(), model.debt)
        return kernels.sample(weights, start, model.pixels, model.positions, counting, draws, given)
    return _sample_with_cache(model, start, draws, given)


def _sample_with_cache(
    model: PixelTransformer, start: Tensor, draws: np.ndarray, given: np.ndarray
) -> np.ndarray:
    shape, count = model.shape, len(draws)
    layers: Any = model.layers
    cache = start.new_empty(len(layers), 2, count, shape.heads, PIXELS, shape.width // shape.heads)
    thresholds = torch.from_numpy(draws).float().to(start.device)
    fixed = torch.tensor(given, device=start.device).long()
    levels = fixed.new_zeros(count, PIXELS)
    for i, h in enumerate(model.embed_in_turn(levels, start.expand(count, -1))):
        for layer, memory in zip(layers, cache, strict=True):
            qkv = layer.project(h)
            memory[..., i : i + 1, :] = qkv[1:]
            keys, values = memory[..., : i + 1, :]
            h = layer.combine(h, F.scaled_dot_product_attention(qkv[0], keys, values))
        passed = model.head(h[:, 0]).softmax(-1).cumsum(-1) <= thresholds[:, i, None]
        levels[:, i] = fixed[:, i] if i < fixed.shape[1] else passed.sum(-1).clamp(max=LEVELS - 1)
    return levels.to("cpu", torch.uint8).numpy()
