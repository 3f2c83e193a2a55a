"""The kernels as functions of PyTorch tensors, one image a thread.

They need float32 on the CPU, 16 grey levels, heads of width 16, and a width, hidden width and
length in multiples of 16. Queries must be scaled so that the attention weights are 2**score.
"""

import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
import torch
from scipy.special import log_softmax
from torch import Tensor

from numlib.models.kernels.attention import RUN
from numlib.models.kernels.encoder import Trace, Weights, backward, forward
from numlib.models.kernels.lanes import LANES
from numlib.models.kernels.sampler import draw_image
from numlib.models.kernels.tally import Tally

T = TypeVar("T")
_local = threading.local()


def _zeros(*shape: int) -> np.ndarray:
    """An array that begins on a cache line."""
    flat = np.zeros(np.prod(shape) + LANES, np.float32)
    return flat[-flat.ctypes.data % 64 // 4 :][: np.prod(shape)].reshape(shape)


def _trace(w: Weights, length: int) -> Trace:
    """This thread's room for one image. It is kept, because fresh pages are slow to touch."""
    (layers, hidden, width), inner, tiles = w.up.shape, w.mix.shape[2], length // LANES
    key, heads = (layers, hidden, width, inner, tiles), inner // LANES
    if getattr(_local, "key", None) != key:
        _local.trace = Trace(
            stream=_zeros(layers + 1, tiles, width, LANES),
            qkv=_zeros(layers, 3 * heads, tiles, LANES, LANES),
            mixed=_zeros(layers, tiles, inner, LANES),
            norms=_zeros(layers, tiles, heads, LANES),
            unit1=_zeros(layers, tiles, width + 1, LANES),
            middle=_zeros(layers, tiles, width, LANES),
            hidden=_zeros(layers, tiles, hidden, LANES),
            unit2=_zeros(layers, tiles, width + 1, LANES),
            unit3=_zeros(tiles, width + 1, LANES),
            top=_zeros(tiles, width, LANES),
            logits=_zeros(tiles, LANES, LANES),
            d_stream=_zeros(tiles, width, LANES),
            d_qkv=_zeros(3 * heads, tiles, LANES, LANES),
            d_change=_zeros(width, LANES),
            d_wide=_zeros(max(hidden, 3 * inner), LANES),
            scratch=_zeros(RUN, LANES, LANES),
            share=np.zeros(1),
            keys=np.zeros((layers, 4), np.int64),
        )
        _local.key = key
    _local.trace.share[0] = 0
    return _local.trace


@lru_cache(maxsize=1)
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """One for each process, because a forked child inherits the pool but not its threads."""
    return ThreadPoolExecutor(threads)


def _each(work: Callable[[int], T], count: int) -> list[T]:
    """Run `work` for each image, on as many threads as PyTorch is allowed."""
    threads = torch.get_num_threads()
    return list((map if threads == 1 else _pool(threads, os.getpid()).map)(work, range(count)))


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().contiguous().numpy()


def _tokens(tiles: np.ndarray) -> np.ndarray:
    return tiles.swapaxes(1, 2).copy().reshape(-1, tiles.shape[1])  # (length, features)


def _run(w: Weights, x: np.ndarray, share: float = 0.0, keys: Any = 0) -> Trace:
    trace = _trace(w, len(x))
    trace.share[0], trace.keys[:] = share, keys
    trace.stream[0] = x.reshape(-1, LANES, x.shape[1]).swapaxes(1, 2)
    forward(w, trace)
    return trace


def logits(weights: list[Tensor], inputs: Tensor) -> Tensor:
    """Logits (batch, length, 16) for embedded inputs (batch, length, width). No gradient."""
    w, x = Weights(*map(_array, weights)), _array(inputs)
    return torch.from_numpy(np.stack(_each(lambda i: _tokens(_run(w, x[i]).logits), len(x))))


class _Loss(torch.autograd.Function):
    """Takes each image's gradient straight away, while its activations are still in the cache."""

    @staticmethod
    def forward(context: Any, inputs: Tensor, fixed: tuple[Any, ...], *weights: Tensor) -> Tensor:
        targets, emphasis, share, keys = fixed
        w, x, levels = Weights(*map(_array, weights)), _array(inputs), _array(targets)

        def one_image(i: int) -> tuple[float, np.ndarray, Weights]:
            trace = _run(w, x[i], share, _array(keys[i]) if share else 0)
            log_p = log_softmax(trace.logits, axis=1)
            truth = levels[i].reshape(-1, 1, LANES) == np.arange(LANES)[:, None]
            stress = _array(emphasis[i]).reshape(-1, 1, LANES)
            trace.logits[:] = stress * (np.exp(np.maximum(log_p, -40)) - truth)  # floor: see exp2
            g = Weights(*(_zeros(*a.shape, *[LANES] * (a.ndim == 2)) for a in w))
            backward(w, trace, g)
            return -(stress * log_p)[truth].sum(dtype=float), _tokens(trace.d_stream), g

        losses, d_inputs, gradients = zip(*_each(one_image, len(x)), strict=True)
        sums = (np.sum(parts, axis=0) for parts in zip(*gradients, strict=True))
        context.pixels = levels.size
        context.gradients = [np.stack(d_inputs)]
        context.gradients += [g.sum(-1) if a.ndim == 2 else g for a, g in zip(w, sums, strict=True)]
        return inputs.new_tensor(sum(losses) / levels.size)

    @staticmethod
    def backward(context: Any, *d_loss: Tensor) -> tuple[Tensor | None, ...]:
        scale = d_loss[0].item() / context.pixels
        d_inputs, *d_weights = (torch.from_numpy(g * scale) for g in context.gradients)
        return d_inputs, None, *d_weights


def loss(
    weights: list[Tensor],
    inputs: Tensor,
    targets: Tensor,
    emphasis: Tensor,
    share: float,
    keys: Tensor | None,
) -> Tensor:
    """The mean weighted cross-entropy of `targets` (batch, length), differentiable once.

    This `share` is dropped, by masks that `keys` (batch, layers, 4) fix.
    """
    return _Loss.apply(inputs, (targets, emphasis, share, keys), *weights)


def sample(
    weights: list[Tensor], tables: list[Tensor], draws: np.ndarray, images: np.ndarray, given: int
) -> Tensor:
    """Fill `images` (samples, length) after the `given` pixels. Returns the logits drawn from."""
    w, (start, pixels, positions, *rest) = Weights(*map(_array, weights)), map(_array, tables)
    tally = Tally(rest[0].astype(np.int64), *rest[1:]) if rest else None

    def one_image(i: int) -> np.ndarray:
        trace = _trace(w, draws.shape[1])
        draw_image(w, trace, start, pixels, positions, tally, draws[i], images[i], given)
        return _tokens(trace.logits)

    return torch.from_numpy(np.stack(_each(one_image, len(draws))))
