"""The direct route: examples are scored where they lie, so a few queries need nothing built.

The scan's roles are swapped. Queries fill the lanes of a vector, and each value of an example is
spread across them. Differences are taken in the examples' own precision, so nothing is centred.
"""

import math
from functools import reduce

import numba
import numpy as np
from llvmlite import ir

from nearkin.search.compiled.bounds import SHUT, Gauge, float_slack, underflow
from nearkin.search.compiled.emit import F32, I32, I64, Emitter, Memory, Value, emitted, filled
from nearkin.search.compiled.exhaustive import Exhaustive
from nearkin.search.compiled.jit import kernel, signed
from nearkin.search.compiled.memory import aligned
from nearkin.search.compiled.processor import PROCESSOR
from nearkin.search.compiled.scalars import fetch_ahead, lowest_bit
from nearkin.search.compiled.shortlist import (
    ALL_TRUSTED,
    Shortlists,
    begin,
    keep_room,
    offer,
    thin_out,
)
from nearkin.search.compiled.terms import AddTerm, for_each_norm
from nearkin.search.metrics import norms
from nearkin.search.route import Want
from nearkin.search.sampling import spread_order

# Enough separate totals to keep the arithmetic units busy.
ROWS = 8
# Stretches are visited in a spread order. Each is long enough for memory to stream.
STRETCH_CELLS, FEWEST_STRETCH_TILES = 1 << 13, 32
FETCH_AHEAD_BYTES = 4096


def lanes_for(cell_bytes: int) -> int:
    return PROCESSOR.vector_bytes // cell_bytes


def row_cost(width: int) -> float:
    """Rough nanoseconds to score one example against a vector of queries."""
    return 0.3 + 0.15 * width


class Direct(Exhaustive):
    """Searches `rows[order]` by one of `QUICK_NORMS`; `order` rises."""

    name = "direct"
    few_queries = math.inf

    def __init__(self, rows: np.ndarray, order: np.ndarray, p: float) -> None:
        self._rows, self._order, self._p, self._trusted = rows, order, p, ALL_TRUSTED
        self.gauge = Gauge(p, False, 1.0, float_slack(rows.shape[1]), math.inf)
        self._tile = lanes_for(rows.itemsize), ROWS
        self._pair_cost = row_cost(rows.shape[1]) / self._tile[0]

    def _encode(self, queries: np.ndarray, want: Want) -> tuple[np.ndarray, np.ndarray]:
        (count, width), lanes = queries.shape, self._tile[0]
        rounded = np.zeros((-(-count // lanes) * lanes, width), self._rows.dtype)
        with np.errstate(over="ignore"):
            rounded[:count] = queries
        margins = np.zeros((count, 3))
        margins[:, 1] = norms(queries - rounded[:count], self._p) + underflow(width, self._p)
        margins[:, 0] = margins[:, 1] + want.resolution
        codes = aligned((len(rounded) // lanes, width, lanes), rounded.dtype.name)
        codes[:] = rounded.reshape(-1, lanes, width).transpose(0, 2, 1)
        return codes, margins

    def _score(self, positions: slice, codes: np.ndarray, lists: Shortlists, room: int) -> None:
        vectors, width, lanes = codes.shape
        stretch = ROWS * max(STRETCH_CELLS // (ROWS * width), FEWEST_STRETCH_TILES)
        starts = np.arange(positions.start, positions.stop, stretch)
        starts = starts[spread_order(len(starts))]
        spare = (np.full(vectors * lanes, SHUT, np.int32), aligned((ROWS * (lanes + 1),), "int32"))
        examples = (self._rows, self._order[: positions.stop], ALL_TRUSTED)
        _sweep(*examples, starts, stretch, self.gauge, codes, lists, room, *spare)


@emitted(numba.int64)
def _score_rows(
    emit: Emitter,
    rows: Memory,
    order: Memory,
    position: Value,
    last: Value,
    width: Value,
    codes: Memory,
    vector: Value,
    p: Value,
    gates: Memory,
    scores: Memory,
) -> Value:
    """Score `ROWS` rows against one vector of queries; return a mask of queries that a row passes.

    Only if there are any is `scores` written, row by row. Positions stop at `last`.
    """
    builder, lanes = emit.builder, lanes_for(rows.element_bytes)
    whole = ir.VectorType(I32, lanes)
    positions = [emit.offset(position, number) for number in range(ROWS)]
    starts = [
        builder.mul(builder.zext(order.load(emit.call("llvm.smin.i64", I64, at, last)), I64), width)
        for at in positions
    ]
    totals = [emit.variable(filled(rows.element, lanes, 0)) for _ in range(ROWS)]
    following = emit.offset(starts[-1], FETCH_AHEAD_BYTES // rows.element_bytes)

    def accumulate(add_term: AddTerm) -> None:
        with emit.loop(width) as column:
            fetch_ahead(emit, rows, emit.offset(following, column, ROWS))
            cell = builder.mul(emit.offset(column, vector, width), I64(lanes))
            queries = codes.load(cell, ir.VectorType(rows.element, lanes))
            for start, total in zip(starts, totals, strict=True):
                value = emit.splat(rows.load(builder.add(start, column)), lanes)
                builder.store(add_term(builder.load(total), builder.fsub(queries, value)), total)

    for_each_norm(emit, p, accumulate, only_quick=True)
    found = [
        emit.view(builder.fptrunc(builder.load(total), ir.VectorType(F32, lanes)), I32)
        for total in totals
    ]
    least = reduce(lambda a, b: emit.lanewise("smin", a, b), found)
    own_gates = gates.load(builder.mul(vector, I64(lanes)), whole)
    passed = emit.bits(builder.icmp_signed("<=", least, own_gates))
    with builder.if_then(builder.icmp_unsigned("!=", passed, I64(0)), likely=False):
        for number, row in enumerate(found):
            scores.store(I64(number * lanes), row)
    return passed


@kernel
def _sweep(
    rows: np.ndarray,
    order: np.ndarray,
    trusted: np.ndarray,
    starts: np.ndarray,
    stretch: int,
    gauge: Gauge,
    codes: np.ndarray,
    lists: Shortlists,
    room: int,
    gates: np.ndarray,
    scores: np.ndarray,
) -> None:
    queries, last, (vectors, width, lanes) = len(lists.sizes), len(order) - 1, codes.shape
    for query in range(queries):
        gates[query] = begin(lists, gauge, query, query, query * room)
    for start in starts:
        for position in range(start, min(start + stretch, last + 1), ROWS):
            for vector in range(vectors):
                passed = _score_rows(
                    rows, order, position, last, width, codes, vector, gauge.p, gates, scores
                )
                while passed:
                    lane = lowest_bit(passed)
                    passed &= passed - 1
                    query, mask = vector * lanes + lane, signed(0)
                    gate = signed(gates[query])
                    for number in range(min(ROWS, last + 1 - position)):
                        # One query's scores are laid side by side, past the end of the others.
                        scores[ROWS * lanes + number] = score = scores[number * lanes + lane]
                        mask |= (score <= gate) << number
                    gate = offer(
                        lists,
                        gauge,
                        trusted,
                        query,
                        query,
                        gate,
                        mask,
                        scores,
                        ROWS * lanes,
                        position,
                    )
                    gates[query] = keep_room(lists, gauge, query, gate, room)
    for query in range(queries):
        if gates[query] != SHUT:
            thin_out(lists, gauge, query, query, signed(gates[query]))
