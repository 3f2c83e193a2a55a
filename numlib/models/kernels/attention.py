"""Causal attention for one head of width 16 and one tile of queries. A lane is a query.

Keys and values are runs of (feature, token) blocks. Scores are in bits: the queries arrive
already scaled, and the weights are powers of two. `dropout` is the share to drop, the place of the
tile's first query and the image's first key among dropout's hashes, and the step between queries.
"""

import math

from numlib.models.kernels.lanes import (
    BLOCK,
    LANES,
    Pointer,
    cut_for,
    exp2,
    fill,
    kept,
    kernel,
    larger,
    load,
    matmul,
    skip,
    splat,
    store,
    transpose,
)

MASKED = -1e30
Dropout = tuple[float, int, int]
RUN = 8  # blocks of keys at a time, so that their scores stay in the first cache


@kernel
def score(scores: Pointer, keys: Pointer, queries: Pointer, diagonal: bool) -> None:
    """One (key, query) block. On the diagonal, keys that follow a query are masked."""
    matmul(scores, 1, keys, 1, LANES, queries, LANES, False)
    if diagonal:
        for key in range(LANES):
            for query in range(key):
                scores[key * LANES + query] = MASKED


@kernel
def attend(
    out: Pointer,
    queries: Pointer,
    keys: Pointer,
    values: Pointer,
    tile: int,
    norm: Pointer,
    scratch: Pointer,
    dropout: Dropout,
) -> None:
    """Mix the values into `out`, and keep log2 of the softmax's sum in `norm`."""
    top, total = splat(MASKED), splat(0.0)
    share, place, step = dropout
    cut = cut_for(share)
    fill(out, LANES, 0.0)
    for first in range(0, tile + 1, RUN):
        blocks, before = min(RUN, tile + 1 - first), top
        for i in range(blocks):
            scores = skip(scratch, i * BLOCK)
            score(scores, skip(keys, (first + i) * BLOCK), queries, first + i == tile)
            even, odd = load(scores, 0), load(scores, 1)
            for key in range(2, LANES, 2):
                even, odd = larger(even, load(scores, key)), larger(odd, load(scores, key + 1))
            top = larger(top, larger(even, odd))
        shrink = exp2(before - top)  # puts the sums so far on the scale of the new top
        total = total * shrink
        for feature in range(LANES):
            store(out, feature, load(out, feature) * shrink)
        for key in range(blocks * LANES):
            weight = exp2(load(scratch, key) - top)
            store(scratch, key, weight)
            total = total + weight
        if share:
            for key in range(blocks * LANES):
                mask = kept(place + first * LANES + key, step, cut)
                store(scratch, key, load(scratch, key) * mask)
        for i in range(blocks):
            block, weights = skip(values, (first + i) * BLOCK), skip(scratch, i * BLOCK)
            matmul(out, 1, block, LANES, 1, weights, LANES, True)

    inverse = splat(1 / (1 - share)) / total
    for feature in range(LANES):
        store(out, feature, load(out, feature) * inverse)
    store(norm, 0, total)
    for query in range(LANES):
        norm[query] = math.log2(norm[query])
    store(norm, 0, load(norm, 0) + top)


@kernel
def attend_backward(
    d_out: Pointer,
    out: Pointer,
    queries: Pointer,
    keys: Pointer,
    values: Pointer,
    tile: int,
    norm: Pointer,
    d_queries: Pointer,
    d_keys: Pointer,
    d_values: Pointer,
    scratch: Pointer,
    dropout: Dropout,
) -> None:
    """Set `d_queries`, and add to `d_keys` and `d_values`, whose blocks are (token, feature)."""
    weights, d_scores = scratch, skip(scratch, BLOCK)
    query_rows, error_rows = skip(scratch, 2 * BLOCK), skip(scratch, 3 * BLOCK)
    errors = skip(scratch, 4 * BLOCK)
    transpose(query_rows, queries)
    transpose(error_rows, d_out)
    mean, offset = splat(0.0), load(norm, 0)
    for feature in range(LANES):
        store(errors, feature, load(d_out, feature) * splat(math.log(2)))  # the slope of 2**x
        mean = mean + load(errors, feature) * load(out, feature)

    share, place, step = dropout
    cut, scale = cut_for(share), splat(1 / (1 - share))
    fill(d_queries, LANES, 0.0)
    for block in range(tile + 1):
        first = block * BLOCK
        score(weights, skip(keys, first), queries, block == tile)
        matmul(d_scores, 1, skip(values, first), 1, LANES, errors, LANES, False)
        if share:
            for key in range(LANES):
                weight = exp2(load(weights, key) - offset)
                mask = kept(place + block * LANES + key, step, cut) * scale
                store(weights, key, weight * mask)
                store(d_scores, key, weight * (load(d_scores, key) * mask - mean))
        else:
            for key in range(LANES):
                weight = exp2(load(weights, key) - offset)
                store(weights, key, weight)
                store(d_scores, key, weight * (load(d_scores, key) - mean))
        matmul(d_queries, 1, skip(keys, first), LANES, 1, d_scores, LANES, True)
        matmul(skip(d_keys, first), 1, d_scores, LANES, 1, query_rows, LANES, True)
        matmul(skip(d_values, first), 1, weights, LANES, 1, error_rows, LANES, True)
