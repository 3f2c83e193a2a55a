"""Linear maps, dropout and layer normalisation on one tile, with their gradients.

The gradient of a bias or gain is left as (features, 16), one sum for each lane.
"""

from numlib.models.kernels.lanes import (
    BLOCK,
    LANES,
    Pointer,
    cut_for,
    kept,
    kernel,
    load,
    matmul,
    skip,
    splat,
    sqrt,
    store,
    transpose,
)

EPSILON = 1e-5  # torch.nn.LayerNorm's


@kernel
def linear(
    out: Pointer, x: Pointer, weight: Pointer, bias: Pointer, outputs: int, inputs: int
) -> None:
    for row in range(outputs):
        store(out, row, splat(bias[row]))
    for block in range(inputs // LANES):
        part = skip(weight, block * LANES)
        matmul(out, 1, part, inputs, 1, skip(x, block * BLOCK), outputs, True)


@kernel
def linear_backward(
    d_out: Pointer,
    x: Pointer,
    weight: Pointer,
    outputs: int,
    inputs: int,
    d_x: Pointer,
    d_weight: Pointer,
    d_bias: Pointer,
    scratch: Pointer,
) -> None:
    """Add to all three gradients."""
    for row in range(outputs):
        store(d_bias, row, load(d_bias, row) + load(d_out, row))
    for block in range(outputs // LANES):
        part = skip(weight, block * LANES * inputs)
        matmul(d_x, 1, part, 1, inputs, skip(d_out, block * BLOCK), inputs, True)
    for block in range(inputs // LANES):
        transpose(scratch, skip(x, block * BLOCK))
        part = skip(d_weight, block * LANES)
        matmul(part, inputs // LANES, d_out, LANES, 1, scratch, outputs, True)


@kernel
def drop(x: Pointer, features: int, tile: int, share: float, key: int) -> None:
    """Dropout, which is its own gradient, on one tile."""
    if share:
        first, cut, scale = key + tile * LANES * features, cut_for(share), splat(1 / (1 - share))
        for row in range(features):
            store(x, row, load(x, row) * kept(first + row, features, cut) * scale)


@kernel
def add_and_norm(
    out: Pointer, unit: Pointer, x: Pointer, gain: Pointer, shift: Pointer, width: int
) -> None:
    """out = norm(x + unit). `unit` becomes the standardised sum, then one row of 1 / deviation."""
    mean = spread = splat(0.0)
    for row in range(width):
        store(unit, row, load(unit, row) + load(x, row))
        mean = mean + load(unit, row)
    mean = mean / splat(width)
    for row in range(width):
        centred = load(unit, row) - mean
        spread = spread + centred * centred
    scale = splat(1.0) / sqrt(spread / splat(width) + splat(EPSILON))
    store(unit, width, scale)
    for row in range(width):
        store(unit, row, (load(unit, row) - mean) * scale)
        store(out, row, load(unit, row) * splat(gain[row]) + splat(shift[row]))


@kernel
def norm_backward(
    d_x: Pointer,
    d_change: Pointer,
    unit: Pointer,
    gain: Pointer,
    width: int,
    d_gain: Pointer,
    d_shift: Pointer,
) -> None:
    """Turn the output's gradient, in `d_x`, into that of both terms of the sum."""
    mean = along = splat(0.0)
    for row in range(width):
        error = load(d_x, row)
        store(d_shift, row, load(d_shift, row) + error)
        store(d_gain, row, load(d_gain, row) + error * load(unit, row))
        error = error * splat(gain[row])
        mean, along = mean + error, along + error * load(unit, row)
    mean, along = mean / splat(width), along / splat(width)
    for row in range(width):
        error = load(d_x, row) * splat(gain[row]) - mean - load(unit, row) * along
        store(d_x, row, error * load(unit, width))
        store(d_change, row, load(d_x, row))
