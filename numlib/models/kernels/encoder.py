"""One image through the post-norm layers and the output head, forwards and backwards."""

from typing import Any, NamedTuple

from numlib.models.kernels.attention import Dropout, attend, attend_backward
from numlib.models.kernels.lanes import (
    LANES,
    at,
    fill,
    kernel,
    larger,
    load,
    splat,
    store,
    transpose,
    where_positive,
)
from numlib.models.kernels.pointwise import (
    add_and_norm,
    drop,
    linear,
    linear_backward,
    norm_backward,
)


class Weights(NamedTuple):
    """Tensors or arrays, stacked over layers. Matrices are (outputs, inputs), as in PyTorch."""

    qkv: Any  # (layers, 3 * heads * 16, width): queries, then keys, then values
    qkv_bias: Any
    mix: Any  # (layers, width, heads * 16)
    mix_bias: Any
    gain1: Any
    shift1: Any
    up: Any  # (layers, hidden, width)
    up_bias: Any
    down: Any
    down_bias: Any
    gain2: Any
    shift2: Any
    gain3: Any  # (1, width) with a last norm, and (0, width) without
    shift3: Any
    head: Any  # (1, 16, width)
    head_bias: Any


class Trace(NamedTuple):
    """One image's activations, and room for their gradients. `api` gives the shapes."""

    stream: Any  # the input of each layer, and the last output
    qkv: Any
    mixed: Any
    norms: Any
    unit1: Any
    middle: Any
    hidden: Any
    unit2: Any
    unit3: Any
    top: Any  # the last norm's output
    logits: Any
    d_stream: Any
    d_qkv: Any
    d_change: Any
    d_wide: Any
    scratch: Any
    share: Any  # (1,): how much to drop
    keys: Any  # (layers, 4): of the masks on attention, its output, the hidden units and theirs


@kernel
def attention_dropout(t: Trace, layer: int, head: int, tile: int) -> Dropout:
    length = len(t.logits) * LANES
    return t.share[0], t.keys[layer, 0] + (head * length + tile * LANES) * length, length


# One call a line is easier to follow here than the formatter's one argument a line.
# fmt: off
@kernel
def advance(w: Weights, t: Trace, layer: int, tile: int) -> None:
    """Equations 6 and 7 for one tile. Earlier tiles must have been through this layer."""
    hidden, width = w.up.shape[1:]
    heads, here, own = t.norms.shape[2], (layer, tile), (layer,)
    x, middle, wide = at(t.stream, here), at(t.middle, here), at(t.hidden, here)
    unit1, unit2 = at(t.unit1, here), at(t.unit2, here)

    for part in range(3 * heads):
        rows = (layer, part * LANES)
        linear(at(t.qkv, (layer, part, tile)), x, at(w.qkv, rows), at(w.qkv_bias, rows),
               LANES, width)
    for h in range(heads):
        attend(at(t.mixed, (layer, tile, h * LANES)), at(t.qkv, (layer, h, tile)),
               at(t.qkv, (layer, heads + h)), at(t.qkv, (layer, 2 * heads + h)), tile,
               at(t.norms, (layer, tile, h)), at(t.scratch, (0,)),
               attention_dropout(t, layer, h, tile))
    linear(unit1, at(t.mixed, here), at(w.mix, own), at(w.mix_bias, own), width, heads * LANES)
    drop(unit1, width, tile, t.share[0], t.keys[layer, 1])
    add_and_norm(middle, unit1, x, at(w.gain1, own), at(w.shift1, own), width)

    linear(wide, middle, at(w.up, own), at(w.up_bias, own), hidden, width)
    for row in range(hidden):
        store(wide, row, larger(splat(0.0), load(wide, row)))
    drop(wide, hidden, tile, t.share[0], t.keys[layer, 2])
    linear(unit2, wide, at(w.down, own), at(w.down_bias, own), width, hidden)
    drop(unit2, width, tile, t.share[0], t.keys[layer, 3])
    add_and_norm(at(t.stream, (layer + 1, tile)), unit2, middle,
                 at(w.gain2, own), at(w.shift2, own), width)

    if layer == len(w.up) - 1:
        top = at(t.stream, (layer + 1, tile))
        if len(w.gain3):
            fill(at(t.unit3, (tile,)), width, 0.0)
            add_and_norm(at(t.top, (tile,)), at(t.unit3, (tile,)), top,
                         at(w.gain3, (0,)), at(w.shift3, (0,)), width)
            top = at(t.top, (tile,))
        linear(at(t.logits, (tile,)), top, at(w.head, (0,)), at(w.head_bias, (0,)), LANES, width)


@kernel
def forward(w: Weights, t: Trace) -> None:
    """From `t.stream[0]` to `t.logits`."""
    for layer in range(len(w.up)):
        for tile in range(len(t.logits)):
            advance(w, t, layer, tile)


@kernel
def backward(w: Weights, t: Trace, g: Weights) -> None:
    """From the logits' gradient, put in `t.logits`, to `t.d_stream` and the weights' in `g`."""
    layers, hidden, width = w.up.shape
    tiles, heads = t.norms.shape[1:3]
    d_change, d_wide, scratch = at(t.d_change, (0,)), at(t.d_wide, (0,)), at(t.scratch, (0,))

    fill(at(t.d_stream, (0,)), tiles * width, 0.0)
    for tile in range(tiles):
        top = at(t.top, (tile,)) if len(w.gain3) else at(t.stream, (layers, tile))
        linear_backward(at(t.logits, (tile,)), top, at(w.head, (0,)), LANES, width,
                        at(t.d_stream, (tile,)), at(g.head, (0,)), at(g.head_bias, (0,)), scratch)
        if len(w.gain3):
            norm_backward(at(t.d_stream, (tile,)), d_change, at(t.unit3, (tile,)),
                          at(w.gain3, (0,)), width, at(g.gain3, (0,)), at(g.shift3, (0,)))

    for layer in range(layers - 1, -1, -1):
        own = (layer,)
        fill(at(t.d_qkv, (0,)), 3 * heads * tiles * LANES, 0.0)
        # Last tile first: a tile's keys and values are then complete when its turn ends.
        for tile in range(tiles - 1, -1, -1):
            here = (layer, tile)
            d_x, wide = at(t.d_stream, (tile,)), at(t.hidden, here)

            norm_backward(d_x, d_change, at(t.unit2, here), at(w.gain2, own), width,
                          at(g.gain2, own), at(g.shift2, own))
            drop(d_change, width, tile, t.share[0], t.keys[layer, 3])
            fill(d_wide, hidden, 0.0)
            linear_backward(d_change, wide, at(w.down, own), width, hidden,
                            d_wide, at(g.down, own), at(g.down_bias, own), scratch)
            for row in range(hidden):
                store(d_wide, row, where_positive(load(wide, row), load(d_wide, row)))
            drop(d_wide, hidden, tile, t.share[0], t.keys[layer, 2])
            linear_backward(d_wide, at(t.middle, here), at(w.up, own), hidden, width,
                            d_x, at(g.up, own), at(g.up_bias, own), scratch)

            norm_backward(d_x, d_change, at(t.unit1, here), at(w.gain1, own), width,
                          at(g.gain1, own), at(g.shift1, own))
            drop(d_change, width, tile, t.share[0], t.keys[layer, 1])
            fill(d_wide, heads * LANES, 0.0)
            linear_backward(d_change, at(t.mixed, here), at(w.mix, own), width, heads * LANES,
                            d_wide, at(g.mix, own), at(g.mix_bias, own), scratch)
            for h in range(heads):
                keys, values = heads + h, 2 * heads + h
                attend_backward(at(t.d_wide, (h * LANES,)), at(t.mixed, (layer, tile, h * LANES)),
                                at(t.qkv, (layer, h, tile)), at(t.qkv, (layer, keys)),
                                at(t.qkv, (layer, values)), tile,
                                at(t.norms, (layer, tile, h)),
                                at(t.d_qkv, (h, tile)), at(t.d_qkv, (keys,)),
                                at(t.d_qkv, (values,)), scratch,
                                attention_dropout(t, layer, h, tile))

            for part in range(3 * heads):
                block, into = at(t.d_qkv, (part, tile)), at(t.d_wide, (part * LANES,))
                if part < heads:
                    for row in range(LANES):
                        store(into, row, load(block, row))
                else:
                    transpose(into, block)
            linear_backward(d_wide, at(t.stream, here), at(w.qkv, own), 3 * heads * LANES, width,
                            d_x, at(g.qkv, own), at(g.qkv_bias, own), scratch)
# fmt: on
