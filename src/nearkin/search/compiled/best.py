"""A query's k best scores so far, of which only the k-th matters.

Up to `LANES` of them stay sorted in one vector. More are merely collected, and now and then cut
back to about k, since keeping a long list sorted would cost far more than a slightly stale k-th.
"""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import models, register_model

from nearkin.search.compiled.bounds import OPEN, SHUT
from nearkin.search.compiled.emit import I32, I64, Emitter, Memory, Value, emitted, filled
from nearkin.search.compiled.jit import inlined, signed, unsigned

LANES = 16
# Float scores this many steps apart differ by under a thousandth.
FLOAT_STEPS = 1 << 13
SCORES = ir.VectorType(I32, LANES)


class _SortedType(numba.types.Type):
    """`LANES` sorted scores as a value, which stays in a register between insertions."""


@register_model(_SortedType)
class _SortedModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _SortedType) -> None:
        super().__init__(manager, kind, SCORES)


_SORTED = _SortedType("SortedScores")


@emitted(_SORTED)
def load_sorted(emit: Emitter, best: Memory, at: Value) -> Value:
    return best.load(at, SCORES)


@emitted(numba.void)
def store_sorted(emit: Emitter, best: Memory, at: Value, scores: Value) -> None:
    best.store(at, scores)


@emitted(_SORTED)
def insert(emit: Emitter, scores: Value, score: Value) -> Value:
    """Add a score and drop the worst, with no branch to mispredict.

    Each place takes the middle one of its own score, its left neighbour's and the new one.
    """
    new = emit.splat(emit.builder.trunc(score, I32), LANES)
    left = emit.shuffle(filled(I32, LANES, SHUT), scores, range(LANES - 1, 2 * LANES - 1))
    return emit.lanewise("smin", emit.lanewise("smax", left, new), scores)


@emitted(_SORTED)
def least_of(emit: Emitter, scores: Memory, mask: Value) -> Value:
    """The best of those of the first `2 * LANES` scores that are in the mask."""
    builder, lanes = emit.builder, 2 * LANES
    flags = builder.bitcast(builder.trunc(mask, I32), ir.VectorType(ir.IntType(1), lanes))
    held = scores.load(I64(0), ir.VectorType(I32, lanes))
    ordered = emit.sort(builder.select(flags, held, filled(I32, lanes, OPEN)))
    return emit.shuffle(ordered, ordered, range(LANES))


def places_for(k: int) -> int:
    """Room for a query's best scores: up to `crowded`, and then a whole block more."""
    return LANES if k <= LANES else -(-(k + k // 2 + 64) // LANES) * LANES


@inlined
def crowded(k: int) -> int:
    return k + k // 2


@inlined
def about(k: int) -> int:
    """So few more than k that finding the k-th among them is not worth its time."""
    return k + k // 16 + 2


@emitted(numba.int64)
def _count_within(emit: Emitter, best: Memory, at: Value, vectors: Value, limit: Value) -> Value:
    builder = emit.builder
    limits = emit.splat(builder.trunc(limit, I32), LANES)
    counts = emit.variable(filled(I32, LANES, 0))
    with emit.loop(vectors) as number:
        within = builder.icmp_signed(
            "<=", best.load(emit.offset(at, number, LANES), SCORES), limits
        )
        builder.store(builder.add(builder.load(counts), builder.zext(within, SCORES)), counts)
    total = emit.call(f"llvm.vector.reduce.add.v{LANES}i32", I32, builder.load(counts))
    return builder.zext(total, at.type)


@inlined
def cut_back(best: np.ndarray, at: int, count: int, k: int, whole: bool) -> tuple[int, int]:
    """Keep the best k or slightly more of `count` scores; return how many, and a bound on them."""
    first, vectors = unsigned(at), (count + LANES - 1) // LANES
    low, high = np.int32(OPEN), np.int32(SHUT)
    for place in range(first, first + unsigned(count)):
        low, high = min(low, best[place]), max(high, best[place])
    for place in range(first + unsigned(count), first + unsigned(vectors * LANES)):
        best[place] = OPEN
    # Fewer than k scores are `under` or less, and `held` of them are `bound` or less.
    under, bound, held = signed(low) - 1, signed(high), count
    while held > about(k) and bound - under > (1 if whole else FLOAT_STEPS):
        middle = (under + bound) >> 1
        within = _count_within(best, at, vectors, middle)
        under = middle if within < k else under
        bound = bound if within < k else middle
        held = held if within < k else within
    # Where many scores are at the bound, only as many are kept as make up k.
    limit = bound if held <= about(k) else under
    kept = first
    for place in range(first, first + unsigned(count)):
        best[kept] = score = best[place]
        kept += unsigned(score <= limit)
    for place in range(kept, first + unsigned(k)):
        best[place] = bound
    return max(signed(kept - first), k), bound
