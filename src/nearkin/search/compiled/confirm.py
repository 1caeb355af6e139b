"""Shortlists become exact neighbours: the only float64 distances that a compiled route takes."""

import math

import numba
import numpy as np
from llvmlite import ir

from nearkin.search.compiled.bounds import OPEN, SHUT, Gauge, gate_for
from nearkin.search.compiled.emit import F64, Emitter, Memory, Value, emitted, filled
from nearkin.search.compiled.jit import inlined, kernel, signed, unsigned
from nearkin.search.compiled.marks import Marks, empty_marks, mark, take_marked
from nearkin.search.compiled.scalars import prefetch
from nearkin.search.compiled.shortlist import Shortlists, margin_of
from nearkin.search.compiled.sorting import LONGEST_SORTED, Bench, empty_bench, sort_into
from nearkin.search.metrics import QUICK_NORMS, SAFE_LENGTHS
from nearkin.search.neighbours import TIE, Neighbours
from nearkin.search.remeasuring import LANES, remeasure
from nearkin.search.route import Want

# Rows are fetched from memory this many queries, or this many cells, before they are needed.
QUERIES_AHEAD, CELLS_AHEAD = 3, 512

_SMALLEST_SQUARE, _LARGEST_SQUARE = (length**2 for length in SAFE_LENGTHS)


def confirm(
    rows: np.ndarray,
    order: np.ndarray,
    trusted: np.ndarray,
    queries: np.ndarray,
    p: float,
    want: Want,
    gauge: Gauge,
    lists: Shortlists,
) -> Neighbours:
    """The wanted rows of each shortlist; `order` gives the row at each position of the route."""
    sizes = lists.sizes
    longest = int(sizes.max(initial=0)) + 1
    room = int(sizes.sum()) + len(queries)
    found = Neighbours(np.zeros(len(queries) + 1, np.intp), np.empty(room, np.intp), np.empty(room))
    results = (found.starts, found.rows, found.distances)
    if want.by_row:
        reach = float(want.reach(want.radius))
        _confirm_by_row(rows, order, queries, p, reach, lists, empty_marks(len(rows)), *results)
    else:
        bench = empty_bench(longest)
        _confirm(rows, order, trusted, queries, p, want.resolution, gauge, lists, bench, *results)
    found.rows, found.distances = (
        found.rows[: found.starts[-1]],
        found.distances[: found.starts[-1]],
    )
    if longest > LONGEST_SORTED and not want.by_row:
        found = _sort_long_lists(found, want)
    if p not in (1, 2):
        # NumPy's powers round otherwise than the C library's.
        remeasure(found, rows, queries, p, want.by_row)
    return found


def length_cost(width: int, p: float) -> float:
    """Rough nanoseconds to confirm one row."""
    return 10 + width * (0.3 if p in QUICK_NORMS else 20)


def _sort_long_lists(found: Neighbours, want: Want) -> Neighbours:
    for query in np.flatnonzero(found.sizes > LONGEST_SORTED):
        own = slice(found.starts[query], found.starts[query + 1])
        order = found.distances[own].argsort()
        found.rows[own], found.distances[own] = found.rows[own][order], found.distances[own][order]
    return want.among(found)


@emitted(numba.float64)
def _sum_of_terms(
    emit: Emitter,
    rows: Memory,
    row_at: Value,
    queries: Memory,
    query_at: Value,
    width: Value,
    squared: Value,
) -> Value:
    """Squared or absolute differences, added in the order that `remeasuring` lays down."""
    builder = emit.builder
    sums = emit.variable(filled(F64, LANES, 0))

    def add(column: Value, present: Value | None) -> None:
        row = rows.load_lanes(builder.add(row_at, column), LANES, present)
        query = queries.load_lanes(builder.add(query_at, column), LANES, present)
        apart = builder.fsub(builder.fpext(row, ir.VectorType(F64, LANES)), query)
        terms = builder.select(squared, builder.fmul(apart, apart), emit.lanewise("fabs", apart))
        builder.store(builder.fadd(builder.load(sums), terms), sums)

    emit.over_columns(width, LANES, add)
    return emit.sum_lanes(builder.load(sums))


@inlined
def _length(rows: np.ndarray, row: int, queries: np.ndarray, query: int, p: float) -> float:
    width = rows.shape[1]
    if p == 1 or p == 2:
        total = _sum_of_terms(rows, row * width, queries, query * width, width, p == 2)
        if p == 1:
            return total
        if _SMALLEST_SQUARE < total < _LARGEST_SQUARE:
            return math.sqrt(total)
    largest = total = 0.0
    for column in range(width):
        size = abs(rows[row, column] - queries[query, column])
        largest = size if size > largest else largest
    if p == math.inf or largest == 0 or largest == math.inf:
        return largest
    for column in range(width):
        total += (abs(rows[row, column] - queries[query, column]) / largest) ** p
    return largest * total ** (1 / p)


@kernel
def _confirm(
    rows: np.ndarray,
    order: np.ndarray,
    trusted: np.ndarray,
    queries: np.ndarray,
    p: float,
    resolution: float,
    gauge: Gauge,
    lists: Shortlists,
    bench: Bench,
    starts: np.ndarray,
    found_rows: np.ndarray,
    found_lengths: np.ndarray,
) -> None:
    k, width = lists.k, rows.shape[1]
    ahead = 1 + CELLS_AHEAD // (width + 32)
    at, picked = 0, bench.dealt
    for query in range(len(queries)):
        later = min(query + QUERIES_AHEAD, len(queries) - 1)
        first = unsigned(lists.firsts[later])
        for entry in range(first, first + unsigned(max(min(lists.sizes[later], ahead), 0))):
            prefetch(rows, order[np.uint32(lists.positions[entry])], width)
        first = unsigned(lists.firsts[query])
        end = first + unsigned(max(lists.sizes[query], 0))
        # First the k best by score. Their true lengths make a far lower gate for the rest.
        low, high = signed(SHUT), signed(lists.kths[query])
        farthest = 0.0 if high < OPEN else lists.radius
        reach = math.inf if k else farthest * (1 + TIE) + resolution
        size = 0
        while low < high:
            picks = 0
            for entry in range(first, end):
                picked[picks] = lists.positions[entry]
                picks += (low < lists.scores[entry]) & (lists.scores[entry] <= high)
            for pick in range(picks):
                if pick + ahead < picks:
                    prefetch(rows, order[np.uint32(picked[pick + ahead])], width)
                position = np.uint32(picked[pick])
                row = np.uint32(order[position])
                length = _length(rows, row, queries, query, p)
                bench.rows[size], bench.lengths[size] = row, length
                size += length <= reach
                if k and low == SHUT and (not gauge.whole or trusted[position]):
                    farthest = length if length > farthest else farthest
            reach = farthest * (1 + TIE) + resolution
            low, high = high, gate_for(gauge, margin_of(lists, query), farthest * gauge.scale)
        sort_into(bench, size, at, found_rows, found_lengths)
        if 0 < k < size <= LONGEST_SORTED:
            reach = found_lengths[at + k - 1] * (1 + TIE) + resolution
            while found_lengths[at + size - 1] > reach:
                size -= 1
        at += size
        starts[query + 1] = at


@kernel
def _confirm_by_row(
    rows: np.ndarray,
    order: np.ndarray,
    queries: np.ndarray,
    p: float,
    reach: float,
    lists: Shortlists,
    marks: Marks,
    starts: np.ndarray,
    found_rows: np.ndarray,
    found_lengths: np.ndarray,
) -> None:
    width = rows.shape[1]
    ahead = unsigned(1 + CELLS_AHEAD // (width + 32))
    kept = unsigned(0)
    for query in range(len(queries)):
        first = unsigned(lists.firsts[query])
        for entry in range(first, first + unsigned(max(lists.sizes[query], 0))):
            mark(marks, order[np.uint32(lists.positions[entry])])
        end = take_marked(marks, found_rows, kept)
        for entry in range(kept, end):
            if entry + ahead < end:
                prefetch(rows, found_rows[entry + ahead], width)
            row = found_rows[entry]
            length = _length(rows, row, queries, query, p)
            found_rows[kept], found_lengths[kept] = row, length
            kept += unsigned(length <= reach)
        starts[query + 1] = kept
