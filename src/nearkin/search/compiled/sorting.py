"""Sorting one query's neighbours by counting, which gives the processor no branch to guess.

A few equal lengths go by row, which spares `Neighbours.first` a second sort.
"""

import math
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir

from nearkin.search.compiled.emit import F64, I32, I64, Emitter, Memory, Value, emitted, filled
from nearkin.search.compiled.jit import inlined, signed, unsigned

# Lengths that are compared at once. Longer lists are first dealt into even buckets.
FEW, MORE = 16, 32
# Counting takes n² steps, so a list with a larger bucket of unequal lengths is left to NumPy.
LONGEST_COUNTED = 256


class Bench(NamedTuple):
    """One query's unsorted `rows` and `lengths`, and room to sort them."""

    rows: np.ndarray
    lengths: np.ndarray
    buckets: np.ndarray
    ends: np.ndarray


def empty_bench(size: int) -> Bench:
    numbers = np.empty((3, size + MORE), np.intp)
    return Bench(numbers[0], np.empty(size + MORE), numbers[1], numbers[2])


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


_sort_few, _sort_more = _counting_sort(FEW), _counting_sort(MORE)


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
def sort_into(bench: Bench, size: int, at: int, rows: np.ndarray, lengths: np.ndarray) -> bool:
    """Write the first `size` entries of the bench from `at` on; return whether they are sorted."""
    if size <= MORE:
        _sort_short(bench, size, at, rows, lengths)
        return True
    _deal(bench, size, at, rows, lengths)
    start, bucket = at, 0
    while start < at + size:
        # As many whole buckets at a time as `FEW` lanes hold.
        while bucket + 1 < size and bench.ends[unsigned(bucket + 1)] - start <= FEW:
            bucket += 1
        count, unequal = signed(bench.ends[unsigned(bucket)]) - start, 0
        for entry in range(count):
            place = unsigned(start + entry)
            bench.rows[entry], bench.lengths[entry] = rows[place], lengths[place]
            unequal += lengths[place] != lengths[unsigned(start)]
        if count <= MORE:
            _sort_short(bench, count, start, rows, lengths)
        elif unequal:
            if count > LONGEST_COUNTED:
                return False
            _sort_long(bench, count, start, rows, lengths)
        start, bucket = start + count, bucket + 1
    return True


@inlined
def _sort_short(bench: Bench, size: int, at: int, rows: np.ndarray, lengths: np.ndarray) -> None:
    if size <= FEW:
        _sort_few(bench.rows, bench.lengths, size, rows, lengths, at)
    else:
        _sort_more(bench.rows, bench.lengths, size, rows, lengths, at)


@inlined
def _sort_long(bench: Bench, size: int, at: int, rows: np.ndarray, lengths: np.ndarray) -> None:
    for entry in range(size):
        row, length, place = bench.rows[entry], bench.lengths[entry], unsigned(at)
        for other in range(size):
            earlier = (bench.lengths[other] == length) & (bench.rows[other] < row)
            place += unsigned((bench.lengths[other] < length) | earlier)
        rows[place], lengths[place] = row, length
