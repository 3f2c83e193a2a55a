"""Causal attention for one head of width 16 and one tile of queries. A lane is a query.

Keys and values are runs of (feature, token) blocks. Scores are in bits: the queries arrive
already scaled, and the weights are powers of two.
"""

import math

from numlib.kernels.lanes import (
    BLOCK,
    LANES,
    Pointer,
    any_above,
    exp2,
    fill,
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
# A block of keys is passed over when each of its weights is under 2**-24 of the query's
# largest, which is the rounding step of float32.
NEGLIGIBLE = 24.0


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
    live: Pointer,
    scratch: Pointer,
) -> None:
    """Mix the values into `out`. Keep log2 of the softmax's sum, and which blocks counted."""
    peaks = skip(scratch, (tile + 1) * BLOCK)
    top = splat(MASKED)
    for block in range(tile + 1):
        scores = skip(scratch, block * BLOCK)
        score(scores, skip(keys, block * BLOCK), queries, block == tile)
        even, odd = load(scores, 0), load(scores, 1)
        for key in range(2, LANES, 2):
            even, odd = larger(even, load(scores, key)), larger(odd, load(scores, key + 1))
        store(peaks, block, larger(even, odd))
        top = larger(top, load(peaks, block))

    total = splat(0.0)
    fill(out, LANES, 0.0)
    for block in range(tile + 1):
        live[block] = any_above(load(peaks, block), top - splat(NEGLIGIBLE))
        if live[block]:
            scores = skip(scratch, block * BLOCK)
            for key in range(LANES):
                weight = exp2(load(scores, key) - top)
                store(scores, key, weight)
                total = total + weight
            matmul(out, 1, skip(values, block * BLOCK), LANES, 1, scores, LANES, True)

    inverse = splat(1.0) / total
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
    live: Pointer,
    d_queries: Pointer,
    d_keys: Pointer,
    d_values: Pointer,
    scratch: Pointer,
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

    fill(d_queries, LANES, 0.0)
    for block in range(tile + 1):
        if not live[block]:
            continue
        first = block * BLOCK
        score(weights, skip(keys, first), queries, block == tile)
        matmul(d_scores, 1, skip(values, first), 1, LANES, errors, LANES, False)
        for key in range(LANES):
            weight = exp2(load(weights, key) - offset)
            store(weights, key, weight)
            store(d_scores, key, weight * (load(d_scores, key) - mean))
        matmul(d_queries, 1, skip(keys, first), LANES, 1, d_scores, LANES, True)
        matmul(skip(d_keys, first), 1, d_scores, LANES, 1, query_rows, LANES, True)
        matmul(skip(d_values, first), 1, weights, LANES, 1, error_rows, LANES, True)
