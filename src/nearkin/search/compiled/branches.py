"""The tree's inner loops: one query against a node's sixteen boxes, or against a leaf's rows."""

import math
from collections.abc import Callable
from functools import reduce

import numba
from llvmlite import ir

from nearkin.search.compiled.emit import F32, I32, I64, Emitter, Memory, Value, emitted, filled
from nearkin.search.compiled.growing import FAN, LEAF_ROWS
from nearkin.search.compiled.processor import PROCESSOR
from nearkin.search.compiled.terms import AddTerm, for_each_norm
from nearkin.search.compiled.tile import within

# Each term waits for the last one's sum, so from this many columns they take turns among several.
CHAINED_WIDTH, CHAINS = 12, PROCESSOR.vector_bytes // 16


def _scores(
    emit: Emitter,
    lanes: int,
    codes: Memory,
    query: Value,
    width: Value,
    p: Value,
    differences: Callable[[Value, Value], Value],
) -> Value:
    builder = emit.builder
    totals = [emit.variable(filled(F32, lanes, 0)) for _ in range(CHAINS)]
    done = emit.variable(I64(0))

    def accumulate(add_term: AddTerm, chains: list[Value]) -> None:
        first = builder.load(done)
        rounds = builder.udiv(builder.sub(width, first), I64(len(chains)))
        with emit.loop(rounds) as turn:
            for number, total in enumerate(chains):
                column = emit.offset(emit.offset(first, number), turn, len(chains))
                value = emit.splat(codes.load(emit.offset(column, query, width)), lanes)
                builder.store(add_term(builder.load(total), differences(column, value)), total)
        builder.store(emit.offset(first, rounds, len(chains)), done)

    with builder.if_then(builder.icmp_signed(">=", width, I64(CHAINED_WIDTH))):
        for_each_norm(emit, p, lambda add_term: accumulate(add_term, totals), only_quick=True)
        sums = [builder.load(total) for total in totals]
        by_largest = builder.fcmp_ordered("==", p, p.type(math.inf))
        joined = builder.select(by_largest, reduce(emit.larger, sums), reduce(builder.fadd, sums))
        builder.store(joined, totals[0])
    for_each_norm(emit, p, lambda add_term: accumulate(add_term, totals[:1]))
    return emit.view(builder.load(totals[0]), I32)


@emitted(numba.int64)
def score_leaf(
    emit: Emitter,
    leaves: Memory,
    start: Value,
    size: Value,
    codes: Memory,
    query: Value,
    width: Value,
    p: Value,
    gate: Value,
    scores: Memory,
) -> Value:
    """Write the scores of a leaf's rows, and return a mask of those within the gate."""
    builder = emit.builder

    def differences(column: Value, value: Value) -> Value:
        cell = emit.offset(builder.mul(start, width), column, size)
        return builder.fsub(leaves.load(cell, ir.VectorType(F32, LEAF_ROWS)), value)

    found = _scores(emit, LEAF_ROWS, codes, query, width, p, differences)
    scores.store(I64(0), found)
    present = builder.sub(builder.shl(I64(1), size), I64(1))
    return builder.and_(within(emit, found, gate), present)


@emitted(numba.void)
def score_boxes(
    emit: Emitter,
    boxes: Memory,
    node: Value,
    codes: Memory,
    query: Value,
    width: Value,
    p: Value,
    keys: Memory,
    level: Value,
) -> None:
    """Write a key for each child: the score of its box, rounded down to hold the child's number."""
    builder, vector = emit.builder, ir.VectorType(F32, FAN)

    def gaps(column: Value, value: Value) -> Value:
        cell = builder.mul(emit.offset(column, node, width), I64(2 * FAN))
        under = builder.fsub(boxes.load(cell, vector), value)
        over = builder.fsub(value, boxes.load(emit.offset(cell, FAN), vector))
        return emit.larger(emit.larger(under, over), filled(F32, FAN, 0))

    found = builder.and_(_scores(emit, FAN, codes, query, width, p, gaps), filled(I32, FAN, -FAN))
    numbered = builder.or_(found, ir.VectorType(I32, FAN)(list(range(FAN))))
    keys.store(builder.mul(level, I64(FAN)), numbered)


@emitted(numba.int64)
def next_key(emit: Emitter, keys: Memory, level: Value, floor: Value) -> Value:
    """The least key of this level from `floor` up; above any gate if there is none."""
    builder = emit.builder
    level_keys = keys.load(builder.mul(level, I64(FAN)), ir.VectorType(I32, FAN))
    # Lower keys wrap round to 2³¹ or more.
    above = builder.sub(level_keys, emit.splat(builder.trunc(floor, I32), FAN))
    least = emit.call(f"llvm.vector.reduce.umin.v{FAN}i32", I32, above)
    return builder.add(builder.zext(least, I64), floor)
