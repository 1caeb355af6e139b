"""Float64 lengths, the only ones that a compiled route takes."""

import math
from collections.abc import Callable

import numba
import numpy as np

from nearkin.search.compiled.emit import F64, I64, Emitter, Memory, Value, emitted, filled
from nearkin.search.compiled.jit import inlined, unsigned
from nearkin.search.compiled.scalars import lowest_bit, prefetch
from nearkin.search.metrics import QUICK_NORMS, SAFE_LENGTHS
from nearkin.search.remeasuring import LANES

# Rows measured at once. Each sum has a fixed order, so only separate sums can overlap.
TOGETHER = 4
# Examples of more bytes than this are not in the cache, so rows are fetched before they are needed.
CACHED_BYTES = 1 << 20
# Once this many cells of a row are on their way, the processor fetches the rest unasked.
FETCHED_CELLS = 128


def length_cost(width: int, p: float) -> float:
    """Rough nanoseconds to confirm one row."""
    return 5 + width * (0.15 if p in QUICK_NORMS else 20)


@inlined
def fetch(rows: np.ndarray, row: int) -> None:
    width = rows.shape[1]
    prefetch(rows, row * width, min(width, FETCHED_CELLS))


@inlined
def measure(
    rows: np.ndarray,
    chosen: np.ndarray,
    start: int,
    end: int,
    queries: np.ndarray,
    query: int,
    p: float,
    lengths: np.ndarray,
) -> None:
    """Write `lengths[start:end]`, to those of `rows[chosen]`, and spoil a few beyond."""
    width, distant = rows.shape[1], rows.size * rows.itemsize > CACHED_BYTES
    for at in range(start, end, TOGETHER):
        if distant:
            for later in range(at + 2 * TOGETHER, min(at + 3 * TOGETHER, end)):
                fetch(rows, chosen[unsigned(later)])
        unsafe = (1 << TOGETHER) - 1
        if p == 1 or p == 2:
            cell = query * width
            unsafe = _measure_together(
                rows, chosen, at, end - 1, queries, cell, width, p == 2, lengths
            )
        while unsafe:
            entry = at + lowest_bit(unsafe)
            unsafe &= unsafe - 1
            if entry < end:
                lengths[entry] = _rescaled_length(rows, chosen[entry], queries, query, p)


@emitted(numba.int64)
def _measure_together(
    emit: Emitter,
    rows: Memory,
    chosen: Memory,
    at: Value,
    last: Value,
    queries: Memory,
    query_at: Value,
    width: Value,
    squared: Value,
    lengths: Memory,
) -> Value:
    """Sum in the order that `remeasuring` lays down; return a mask of sums out of range."""
    builder = emit.builder
    entries = [emit.call("llvm.smin.i64", I64, emit.offset(at, n), last) for n in range(TOGETHER)]
    starts = [builder.mul(builder.sext(chosen.load(entry), I64), width) for entry in entries]
    sums = [emit.variable(filled(F64, LANES, 0)) for _ in starts]

    def add_terms(term: Callable[[Value], Value]) -> None:
        def add(column: Value, present: Value | None) -> None:
            query = queries.load_lanes(builder.add(query_at, column), LANES, present)
            for start, total in zip(starts, sums, strict=True):
                row = rows.load_lanes(builder.add(start, column), LANES, present)
                apart = builder.fsub(builder.fpext(row, query.type), query)
                builder.store(builder.fadd(builder.load(total), term(apart)), total)

        emit.over_columns(width, LANES, add)

    with builder.if_else(squared) as (squares, sizes):
        with squares:
            add_terms(lambda apart: builder.fmul(apart, apart))
        with sizes:
            add_terms(lambda apart: emit.lanewise("fabs", apart))
    totals = emit.sum_each([builder.load(total) for total in sums])
    lengths.store(at, builder.select(squared, emit.lanewise("sqrt", totals), totals))
    least, most = (filled(F64, TOGETHER, length**2) for length in SAFE_LENGTHS)
    unsafe = builder.or_(
        builder.fcmp_ordered("<=", totals, least), builder.fcmp_ordered(">=", totals, most)
    )
    return builder.select(squared, emit.bits(unsafe), I64(0))


@inlined
def _rescaled_length(
    rows: np.ndarray, row: int, queries: np.ndarray, query: int, p: float
) -> float:
    width = rows.shape[1]
    largest = total = 0.0
    for column in range(width):
        size = abs(rows[row, column] - queries[query, column])
        largest = size if size > largest else largest
    if p == math.inf or largest == 0 or largest == math.inf:
        return largest
    for column in range(width):
        total += (abs(rows[row, column] - queries[query, column]) / largest) ** p
    return largest * total ** (1 / p)
