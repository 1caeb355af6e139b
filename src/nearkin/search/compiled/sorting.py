"""Sorting one query's neighbours by counting, which gives the processor no branch to guess.

Equal lengths go by row, which spares `Neighbours.first` a second sort.
"""

import math
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir

from nearkin.search.compiled.emit import F64, I32, I64, Emitter, Memory, Value, emitted, filled
from nearkin.search.compiled.jit import inlined, signed, unsigned

# Lengths that are compared at once. Longer lists are first dealt into even buckets.
FEW, LONGEST_COUNTED = 16, 32
# Nearly equal lengths all share a bucket, so still longer lists are left to NumPy.
LONGEST_SORTED = 2048


class Bench(NamedTuple):
    """One query's unsorted `rows` and `lengths`, and room to sort them."""

    rows: np.ndarray
    lengths: np.ndarray
    buckets: np.ndarray
    ends: np.ndarray


def empty_bench(size: int) -> Bench:
    numbers = np.empty((3, size + LONGEST_COUNTED), np.intp)
    return Bench(numbers[0], np.empty(size + LONGEST_COUNTED), numbers[1], numbers[2])


def _counting_sort(lanes: int) -> Any:
    @emitted(numba.void)
    def sort(
        emit: Emitter,
        from_rows: Memory,
        from_lengths: Memory,
        size: Value,
        rows: Memory,
        lengths: Memory,
        at: Value,
    ) -> None:
        builder = emit.builder
        numbers = ir.VectorType(I64, lanes)(list(range(lanes)))
        present = builder.icmp_signed("<", numbers, emit.splat(size, lanes))
        held = from_lengths.load(I64(0), ir.VectorType(F64, lanes))
        held = builder.select(present, held, filled(F64, lanes, math.inf))
        held_rows = builder.trunc(from_rows.load(I64(0), numbers.type), ir.VectorType(I32, lanes))
        with emit.loop(size) as entry:
            row, length = from_rows.load(entry), from_lengths.load(entry)
            less, equal = (
                emit.bits(builder.fcmp_ordered(order, held, emit.splat(length, lanes)))
                for order in ("<", "==")
            )
            own = emit.splat(builder.trunc(row, I32), lanes)
            earlier = emit.bits(builder.and_(present, builder.icmp_signed("<", held_rows, own)))
            place = builder.add(at, builder.ctpop(builder.or_(less, builder.and_(equal, earlier))))
            rows.store(place, row)
            lengths.store(place, length)

    return sort


_sort_few, _sort_more = _counting_sort(FEW), _counting_sort(LONGEST_COUNTED)


@inlined
def _deal(bench: Bench, size: int, at: int, rows: np.ndarray, lengths: np.ndarray) -> None:
    """Write the entries nearly in order: by which of `size` even buckets they fall in."""
    least = most = bench.lengths[0]
    for entry in range(size):
        least, most = min(least, bench.lengths[entry]), max(most, bench.lengths[entry])
        bench.ends[entry] = 0
    spread = most - least
    scale = (size - 1) / spread if 1e-300 < spread < 1e300 else 0.0
    for entry in range(size):
        bucket = unsigned((bench.lengths[entry] - least) * scale) if scale else unsigned(0)
        bench.buckets[entry] = bucket
        bench.ends[bucket] += 1
    start = at
    for entry in range(size):
        bench.ends[entry], start = start, start + bench.ends[entry]
    for entry in range(size):
        bucket = unsigned(bench.buckets[entry])
        place = unsigned(bench.ends[bucket])
        bench.ends[bucket] += 1
        rows[place], lengths[place] = bench.rows[entry], bench.lengths[entry]


@inlined
def sort_into(bench: Bench, size: int, at: int, rows: np.ndarray, lengths: np.ndarray) -> None:
    """Write the first `size` entries of the bench from `at` on, sorted unless too many."""
    if size <= FEW:
        _sort_few(bench.rows, bench.lengths, size, rows, lengths, at)
    elif size <= LONGEST_COUNTED:
        _sort_more(bench.rows, bench.lengths, size, rows, lengths, at)
    else:
        _deal(bench, size, at, rows, lengths)
        if size <= LONGEST_SORTED:
            _finish(bench, size, at, rows, lengths)


@inlined
def _finish(bench: Bench, size: int, at: int, rows: np.ndarray, lengths: np.ndarray) -> None:
    """Sort within the buckets, as many whole ones at a time as `FEW` lanes hold."""
    start, bucket = at, 0
    while start < at + size:
        while bucket + 1 < size and bench.ends[unsigned(bucket + 1)] - start <= FEW:
            bucket += 1
        count = signed(bench.ends[unsigned(bucket)]) - start
        for entry in range(count):
            place = unsigned(start + entry)
            bench.rows[entry], bench.lengths[entry] = rows[place], lengths[place]
        if count <= FEW:
            _sort_few(bench.rows, bench.lengths, count, rows, lengths, start)
        else:
            for entry in range(count):
                row, length, place = bench.rows[entry], bench.lengths[entry], unsigned(start)
                for other in range(unsigned(count)):
                    earlier = (bench.lengths[other] == length) & (bench.rows[other] < row)
                    place += unsigned((bench.lengths[other] < length) | earlier)
                rows[place], lengths[place] = row, length
        start, bucket = start + count, bucket + 1
