"""A first k-th from many scores at once, so that few rows are offered only to be outdone.

The scores are dealt into groups. The k-th least of the groups' minima is reached by k different
rows, and is seldom far above the true k-th.
"""

import numba
import numpy as np
from llvmlite import ir

from nearkin.search.compiled.best import LANES, cut_back
from nearkin.search.compiled.bounds import OPEN
from nearkin.search.compiled.emit import I32, I64, Emitter, Memory, Value, emitted, filled
from nearkin.search.compiled.jit import inlined, signed

_VECTOR = ir.VectorType(I32, LANES)


def groups_for(k: int) -> int:
    """With three groups to a place, about 1.2 k rows reach the bound."""
    if k <= LANES:
        return LANES if k <= LANES // 2 else 2 * LANES
    return -(-3 * k // LANES) * LANES


@emitted(numba.void)
def _take_minima(
    emit: Emitter,
    scores: Memory,
    at: Value,
    floors: Memory,
    vectors: Value,
    minima: Memory,
    groups: Value,
) -> None:
    builder = emit.builder
    with emit.loop(groups) as group:
        least = emit.variable(filled(I32, LANES, OPEN))
        rounds = builder.udiv(
            builder.sub(builder.add(vectors, groups), emit.offset(group, 1)), groups
        )
        with emit.loop(rounds) as turn:
            cell = builder.mul(emit.offset(group, turn, groups), I64(LANES))
            found = scores.load(builder.add(at, cell), _VECTOR)
            counted = emit.lanewise("smax", found, floors.load(cell, _VECTOR))
            builder.store(emit.lanewise("smin", builder.load(least), counted), least)
        minima.store(builder.mul(group, I64(LANES)), builder.load(least))


def _kth_least(emit: Emitter, scores: Memory, lanes: int, k: Value) -> Value:
    """Of the first `lanes` scores, by counting for each how many are no greater."""
    builder, vector = emit.builder, ir.VectorType(I32, lanes)
    values, counts = scores.load(I64(0), vector), filled(I32, lanes, 0)
    for lane in range(lanes):
        within = builder.icmp_signed("<=", emit.splat(scores.load(I64(lane)), lanes), values)
        counts = builder.add(counts, builder.zext(within, vector))
    enough = builder.icmp_signed(">=", counts, emit.splat(builder.trunc(k, I32), lanes))
    reached = builder.select(enough, values, filled(I32, lanes, OPEN))
    return builder.sext(emit.call(f"llvm.vector.reduce.smin.v{lanes}i32", I32, reached), I64)


@emitted(numba.int64)
def _kth_of_one_vector(emit: Emitter, scores: Memory, k: Value) -> Value:
    return _kth_least(emit, scores, LANES, k)


@emitted(numba.int64)
def _kth_of_two_vectors(emit: Emitter, scores: Memory, k: Value) -> Value:
    return _kth_least(emit, scores, 2 * LANES, k)


@inlined
def first_kth(scores: np.ndarray, at: int, floors: np.ndarray, minima: np.ndarray, k: int) -> int:
    """A score that k of those from `at` on reach.

    Each is first raised to its one of `floors`, which is `OPEN` for a row that must not count.
    `minima` is room for `groups_for(k)`.
    """
    _take_minima(scores, at, floors, len(floors) // LANES, minima, len(minima) // LANES)
    if k > LANES:
        return cut_back(minima, signed(0), len(minima), k)[1]
    return _kth_of_one_vector(minima, k) if len(minima) == LANES else _kth_of_two_vectors(minima, k)
