"""A first k-th from many scores at once, so that few rows are offered only to be outdone.

The scores are dealt into groups. The k-th least of the groups' minima is reached by k different
rows, and is seldom far above the true k-th.
"""

from typing import Any

import numba
import numpy as np
from llvmlite import ir

from nearkin.search.compiled.best import LANES, SCORES, cut_back
from nearkin.search.compiled.bounds import OPEN
from nearkin.search.compiled.emit import I32, I64, Emitter, Memory, Value, emitted, filled
from nearkin.search.compiled.jit import inlined, signed, unsigned


def groups_for(k: int) -> int:
    """With two groups to a place, about 1.4 k rows reach the bound; with three, 1.2 k."""
    counted = (groups for groups in (16, 32, 64) if 2 * k <= groups)
    return next(counted, -(-3 * k // LANES) * LANES)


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
            found = scores.load(builder.add(at, cell), SCORES)
            counted = emit.lanewise("smax", found, floors.load(cell, SCORES))
            builder.store(emit.lanewise("smin", builder.load(least), counted), least)
        minima.store(builder.mul(group, I64(LANES)), builder.load(least))


def _sorter(lanes: int) -> Any:
    @emitted(numba.void)
    def sort(emit: Emitter, scores: Memory) -> None:
        scores.store(I64(0), emit.sort(scores.load(I64(0), ir.VectorType(I32, lanes))))

    return sort


_sort_16, _sort_32, _sort_64 = map(_sorter, (16, 32, 64))


@inlined
def first_kth(
    scores: np.ndarray, at: int, floors: np.ndarray, minima: np.ndarray, k: int, whole: bool
) -> int:
    """A score that k of those from `at` on reach.

    Each is first raised to its one of `floors`, which is `OPEN` for a row that must not count.
    `minima` is room for `groups_for(k)`.
    """
    _take_minima(scores, at, floors, len(floors) // LANES, minima, len(minima) // LANES)
    if len(minima) == 16:
        _sort_16(minima)
    elif len(minima) == 32:
        _sort_32(minima)
    elif len(minima) == 64:
        _sort_64(minima)
    else:
        return cut_back(minima, signed(0), len(minima), k, whole)[1]
    return signed(minima[unsigned(k - 1)])
