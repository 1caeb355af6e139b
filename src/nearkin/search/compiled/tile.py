"""The scan's inner loop: a few queries against a block of examples, all in vector registers.

A block holds its examples step by step. A *step* is as many columns as one instruction combines in
a lane: one float, two shorts, four bytes to multiply or eight to subtract. Blocks for products
begin with one extra step, which holds each example's share of the squared distance.
"""

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

import numba
from llvmlite import binding, ir

from nearkin.search.compiled.emit import (
    F32,
    I8,
    I16,
    I32,
    I64,
    Emitter,
    Memory,
    Value,
    emitted,
    filled,
)
from nearkin.search.compiled.processor import PROCESSOR
from nearkin.search.compiled.terms import AddTerm, for_each_norm

# The totals, a step of examples and a query must fit the registers: 6 × 4 in 32, or 6 × 2 in 16.
QUERIES = 6
VECTORS = PROCESSOR.registers // 8

Step = Callable[[Value, Value, Value], Value]


class Layout(NamedTuple):
    step_columns: int
    lane_bytes: int
    products: bool

    @property
    def lanes(self) -> int:
        return PROCESSOR.vector_bytes // self.lane_bytes

    @property
    def block_rows(self) -> int:
        return VECTORS * self.lanes


LAYOUTS = {
    "float32": Layout(1, 4, products=False),
    "int16": Layout(2, 4, products=True),
    "int8": Layout(4, 4, products=True),
    "uint8": Layout(8, 8, products=False),
}


@emitted(numba.int64)
def score_tile(
    emit: Emitter,
    blocks: Memory,
    block: Value,
    codes: Memory,
    first: Value,
    steps: Value,
    p: Value,
    gates: Memory,
    scores: Memory,
    at: Value,
    stride: Value,
) -> Value:
    """Score a block against the queries from `first` on, and return a mask of those that it passes.

    Only if there are any is `scores` written: from `at` on, each query `stride` after the last.
    """
    builder, layout = emit.builder, LAYOUTS[blocks.dtype]
    lane = ir.IntType(8 * layout.lane_bytes)
    vector = ir.VectorType(lane, layout.lanes)
    vector_cells = layout.lanes * layout.step_columns
    block_steps = builder.add(steps, I64(int(layout.products)))
    base = builder.mul(builder.mul(block, block_steps), I64(VECTORS * vector_cells))
    query_cells = builder.mul(steps, I64(layout.step_columns))

    def load_step(step: Value) -> list[Value]:
        start = emit.offset(base, step, VECTORS * vector_cells)
        return [blocks.load(emit.offset(start, n, vector_cells), vector) for n in range(VECTORS)]

    initial = load_step(I64(0)) if layout.products else [filled(lane, layout.lanes, 0)] * VECTORS
    totals = [[emit.variable(value) for value in initial] for _ in range(QUERIES)]

    def accumulate(take_step: Step) -> None:
        with emit.loop(steps) as step:
            examples = load_step(builder.add(step, I64(int(layout.products))))
            column = builder.mul(step, I64(layout.step_columns))
            for number, row in enumerate(totals):
                cell = emit.offset(column, emit.offset(first, number), query_cells)
                query = emit.splat(codes.load(cell, lane), layout.lanes)
                for total, example in zip(row, examples, strict=True):
                    builder.store(take_step(builder.load(total), query, example), total)

    if blocks.dtype == "float32":
        for_each_norm(emit, p, lambda add_term: accumulate(_float_step(emit, add_term)))
    else:
        accumulate(integer_step(emit, blocks.dtype))

    passes = []
    for number, row in enumerate(totals):
        least = reduce(lambda a, b: emit.lanewise("smin", a, b), map(builder.load, row))
        gate = builder.sext(gates.load(emit.offset(first, number)), lane)
        passes.append(builder.icmp_signed("<=", least, emit.splat(gate, layout.lanes)))
    passed = emit.variable(I64(0))
    with builder.if_then(_any(emit, reduce(builder.or_, passes)), likely=False):
        for number, row in enumerate(totals):
            for position, total in enumerate(row):
                narrow = builder.trunc(builder.load(total), ir.VectorType(I32, layout.lanes))
                own = emit.offset(at, number, stride)
                scores.store(emit.offset(own, position, layout.lanes), narrow)
            flag = builder.shl(builder.zext(_any(emit, passes[number]), I64), I64(number))
            builder.store(builder.or_(builder.load(passed), flag), passed)
    return builder.load(passed)


@emitted(numba.int64)
def passing_in_block(
    emit: Emitter, blocks: Memory, scores: Memory, at: Value, gate: Value
) -> Value:
    """A mask of the rows whose scores, from `at` on, are within the gate."""
    return within(emit, scores.load(at, ir.VectorType(I32, LAYOUTS[blocks.dtype].block_rows)), gate)


@emitted(numba.int64)
def passing_in_word(emit: Emitter, scores: Memory, at: Value, gate: Value) -> Value:
    """The same for 64 rows."""
    return within(emit, scores.load(at, ir.VectorType(I32, 64)), gate)


def within(emit: Emitter, scores: Value, gate: Value) -> Value:
    gates = emit.splat(emit.builder.trunc(gate, I32), scores.type.count)
    return emit.bits(emit.builder.icmp_signed("<=", scores, gates))


def _any(emit: Emitter, flags: Value) -> Value:
    return emit.builder.icmp_unsigned("!=", emit.bits(flags), I64(0))


def _float_step(emit: Emitter, add_term: AddTerm) -> Step:
    def step(total: Value, query: Value, example: Value) -> Value:
        differences = emit.builder.fsub(emit.view(example, F32), emit.view(query, F32))
        return emit.view(add_term(emit.view(total, F32), differences), I32)

    return step


def integer_step(emit: Emitter, dtype: str) -> Step:
    def byte_products(total: Value, query: Value, example: Value) -> Value:
        name = str(PROCESSOR.byte_products)
        # Until LLVM 22, the x86 intrinsic took its bytes as 32-bit lanes.
        element = I32 if "x86" in name and binding.llvm_version_info[0] < 22 else I8
        operands = (emit.view(query, element), emit.view(example, element))
        return emit.call(name, total.type, total, *operands)

    def summed(name: str | None, element: ir.Type) -> Step:
        return lambda total, query, example: emit.builder.add(
            total,
            emit.call(
                str(name), total.type, emit.view(query, element), emit.view(example, element)
            ),
        )

    return {
        "int8": byte_products,
        "int16": summed(PROCESSOR.short_products, I16),
        "uint8": summed(PROCESSOR.byte_differences, I8),
    }[dtype]
