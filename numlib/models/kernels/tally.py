"""What one pixel adds to a running tally, for the sampler."""

import math
from typing import Any, NamedTuple

import numpy as np

from numlib.models.kernels.lanes import kernel


class Tally(NamedTuple):
    """A detector of three layers, as tensors or arrays. Matrices are (outputs, inputs)."""

    window: Any  # how far back each input lies
    contrast: Any  # the input for each grey level
    first: Any
    first_bias: Any
    second: Any
    second_bias: Any
    third: Any
    third_bias: Any
    debt: Any  # (2, width)


@kernel
def dense(weight: np.ndarray, bias: np.ndarray, x: np.ndarray) -> np.ndarray:
    y = bias.copy()
    for column in range(len(x)):
        if x[column] > 0:  # the ReLU of the layer before; ink is never negative
            for row in range(len(y)):
                y[row] += weight[row, column] * x[column]
    return y


@kernel
def step(t: Tally, image: np.ndarray, pixel: int) -> float:
    if not image[pixel]:
        return 0.0
    x = np.zeros(len(t.window), np.float32)
    for k, back in enumerate(t.window):
        if 0 <= back <= pixel:
            x[k] = t.contrast[image[pixel - back]]
    x = dense(t.second, t.second_bias, dense(t.first, t.first_bias, x))
    return 1 / (1 + math.exp(-dense(t.third, t.third_bias, x)[0]))
