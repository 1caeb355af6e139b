"""Shortlists become exact neighbours."""

import numpy as np

from nearkin.search.compiled.bounds import OPEN, Gauge, gate_for
from nearkin.search.compiled.jit import inlined, kernel, signed, unsigned
from nearkin.search.compiled.lengths import CACHED_BYTES, TOGETHER, fetch, measure
from nearkin.search.compiled.marks import Marks, empty_marks, mark, take_marked
from nearkin.search.compiled.shortlist import Shortlists, margin_of
from nearkin.search.compiled.sorting import Bench, empty_bench, sort_into
from nearkin.search.neighbours import TIE, Neighbours
from nearkin.search.remeasuring import remeasure
from nearkin.search.route import Want

# The first rows of a shortlist are fetched from memory this many queries before they are needed.
QUERIES_AHEAD, FETCHED_ROWS = 2, 2 * TOGETHER
# Measuring this many cells beyond the k-th row costs less than finding out which need it.
SPARE_CELLS = 256


def confirm(
    rows: np.ndarray,
    order: np.ndarray,
    trusted: np.ndarray,
    queries: np.ndarray,
    p: float,
    want: Want,
    gauge: Gauge,
    lists: Shortlists,
) -> tuple[Neighbours, int]:
    """The wanted rows of each shortlist, and how many were measured.

    `order` gives the row at each position of the route.
    """
    sizes = lists.sizes
    unsorted = np.zeros(len(queries), bool)
    measured = int(sizes.sum())
    room = measured + len(queries) + TOGETHER
    found = Neighbours(np.zeros(len(queries) + 1, np.intp), np.empty(room, np.intp), np.empty(room))
    results = (found.starts, found.rows, found.distances)
    if want.by_row:
        reach = float(want.reach(want.radius))
        _confirm_by_row(rows, order, queries, p, reach, lists, empty_marks(len(rows)), *results)
    else:
        bench = empty_bench(int(sizes.max(initial=0)))
        measured = _confirm(
            rows,
            order,
            trusted,
            queries,
            p,
            want.resolution,
            gauge,
            lists,
            bench,
            unsorted,
            *results,
        )
    found.rows, found.distances = (
        found.rows[: found.starts[-1]],
        found.distances[: found.starts[-1]],
    )
    if unsorted.any():
        found = _sort_lists(found, np.flatnonzero(unsorted), want)
    if p not in (1, 2):
        # NumPy's powers round otherwise than the C library's.
        remeasure(found, rows, queries, p, want.by_row)
    return found, measured


def _sort_lists(found: Neighbours, queries: np.ndarray, want: Want) -> Neighbours:
    for query in queries:
        own = slice(found.starts[query], found.starts[query + 1])
        order = found.distances[own].argsort()
        found.rows[own], found.distances[own] = found.rows[own][order], found.distances[own][order]
    return want.among(found)


@inlined
def _pick(
    lists: Shortlists, query: int, low: int, high: int, order: np.ndarray, bench: Bench, size: int
) -> int:
    """Add to the bench the rows with scores above `low` and up to `high`; return its size.

    Until the sort needs them, the bench's `buckets` hold those rows' positions.
    """
    first, end = unsigned(lists.firsts[query]), unsigned(size)
    for entry in range(first, first + unsigned(max(lists.sizes[query], 0))):
        position = np.uint32(lists.positions[entry])
        bench.rows[end], bench.buckets[end] = order[position], position
        end += unsigned((low < lists.scores[entry]) & (lists.scores[entry] <= high))
    return signed(end)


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
    unsorted: np.ndarray,
    starts: np.ndarray,
    found_rows: np.ndarray,
    found_lengths: np.ndarray,
) -> int:
    k, at, measured, zero = lists.k, signed(0), signed(0), signed(0)
    few = k + SPARE_CELLS // (rows.shape[1] + 32)
    for query in range(len(queries)):
        if rows.size * rows.itemsize > CACHED_BYTES:
            later = min(query + QUERIES_AHEAD, len(queries) - 1)
            first = unsigned(lists.firsts[later])
            for entry in range(
                first, first + unsigned(min(max(lists.sizes[later], 0), FETCHED_ROWS))
            ):
                fetch(rows, signed(order[np.uint32(lists.positions[entry])]))
        # First the k best by score. Their true lengths make a far lower gate for the rest.
        high = signed(lists.kths[query] if lists.sizes[query] > few else OPEN)
        size = _pick(lists, query, signed(-OPEN - 2), high, order, bench, zero)
        measure(rows, bench.rows, zero, size, queries, query, p, bench.lengths)
        farthest = lists.radius
        if high < OPEN:
            farthest, best = 0.0, size
            for entry in range(best):
                if not gauge.whole or trusted[unsigned(bench.buckets[entry])]:
                    farthest = max(farthest, bench.lengths[entry])
            gate = gate_for(gauge, margin_of(lists, query), farthest * gauge.scale)
            size = _pick(lists, query, high, gate, order, bench, best)
            measure(rows, bench.rows, best, size, queries, query, p, bench.lengths)
        measured += size
        if high < OPEN or not k:
            size = _keep_within(
                farthest * (1 + TIE) + resolution, bench.rows, bench.lengths, zero, size
            )
        if not sort_into(bench, size, at, found_rows, found_lengths):
            unsorted[query] = True
        elif 0 < k < size:
            reach = found_lengths[unsigned(at + k - 1)] * (1 + TIE) + resolution
            while found_lengths[unsigned(at + size - 1)] > reach:
                size -= 1
        at += size
        starts[query + 1] = at
    return measured


@inlined
def _keep_within(reach: float, rows: np.ndarray, lengths: np.ndarray, start: int, end: int) -> int:
    """Close up the entries that are within reach; return where they end."""
    kept = unsigned(start)
    for entry in range(unsigned(start), unsigned(end)):
        length = lengths[entry]
        rows[kept], lengths[kept] = rows[entry], length
        kept += unsigned(length <= reach)
    return signed(kept)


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
    at = signed(0)
    for query in range(len(queries)):
        first = unsigned(lists.firsts[query])
        for entry in range(first, first + unsigned(max(lists.sizes[query], 0))):
            mark(marks, order[np.uint32(lists.positions[entry])])
        end = signed(take_marked(marks, found_rows, unsigned(at)))
        measure(rows, found_rows, at, end, queries, query, p, found_lengths)
        starts[query + 1] = at = _keep_within(reach, found_rows, found_lengths, at, end)
