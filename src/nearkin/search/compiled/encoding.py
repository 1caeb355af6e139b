"""The loop that turns rows into codes, and measures what each row loses."""

from typing import NamedTuple

import numba
import numpy as np
from llvmlite import ir

from nearkin.search.compiled.emit import F32, F64, I32, Emitter, Memory, Value, emitted, filled
from nearkin.search.compiled.jit import kernel, unsigned
from nearkin.search.compiled.scalars import prefetch
from nearkin.search.compiled.tile import LAYOUTS

LANES = 8
# Rows come in no useful order, so each is fetched about this many cells before it is needed.
LOOK_AHEAD = 1024

# What is known of each code: the length lost to rounding, that lost in all (both squared, if the
# code is for products), and the sum of `code * (code - 2 * bias)`.
ROUNDING, ERROR, SQUARES = range(3)


class Box(NamedTuple):
    centre: np.ndarray
    scale: float
    low: float
    high: float


@kernel
def encode_into(
    rows: np.ndarray,
    chosen: np.ndarray,
    box: Box,
    bias: float,
    codes: np.ndarray,
    stride: int,
    facts: np.ndarray,
) -> None:
    """Write the codes of `rows[chosen]`, each `stride` cells after the last, and their facts.

    Zeros fill out the last `LANES` cells of each code, so `codes` needs that many to spare.
    """
    width = len(box.centre)
    ahead = 1 + LOOK_AHEAD // (width + 16)
    for number in range(len(chosen)):
        prefetch(rows, chosen[unsigned(min(number + ahead, len(chosen) - 1))] * width, width)
        start, at = chosen[unsigned(number)] * width, number * stride
        rounding, error, squares = _encode_row(
            rows, start, width, box.centre, box.scale, box.low, box.high, bias, codes, at
        )
        facts[ROUNDING, number], facts[ERROR, number] = rounding, error
        facts[SQUARES, number] = squares


@emitted(numba.types.UniTuple(numba.float64, 3))
def _encode_row(
    emit: Emitter,
    rows: Memory,
    start: Value,
    width: Value,
    centre: Memory,
    scale: Value,
    low: Value,
    high: Value,
    bias: Value,
    cells: Memory,
    at: Value,
) -> Value:
    builder, doubles = emit.builder, ir.VectorType(F64, LANES)
    sums = [emit.variable(filled(F64, LANES, 0)) for _ in range(3)]
    scale, low, high, biases = (
        emit.splat(value, LANES) for value in (scale, low, high, builder.fadd(bias, bias))
    )

    def add(fact: int, left: Value, right: Value) -> None:
        builder.store(emit.lanewise("fmuladd", left, right, builder.load(sums[fact])), sums[fact])

    def encode(column: Value, present: Value | None) -> None:
        values = rows.load_lanes(builder.add(start, column), LANES, present)
        offsets = builder.fsub(
            builder.fpext(values, doubles), centre.load_lanes(column, LANES, present)
        )
        exact = builder.fmul(offsets, scale)
        code = clipped = emit.smaller(emit.larger(exact, low), high)
        stored = ir.VectorType(cells.element, LANES)
        if cells.element == F32:
            cells.store(builder.add(at, column), builder.fptrunc(code, stored))
        else:
            code = emit.lanewise("rint", clipped)
            whole = builder.fptosi(code, ir.VectorType(I32, LANES))
            cells.store(builder.add(at, column), builder.trunc(whole, stored))
            for fact, before in ((ROUNDING, clipped), (ERROR, exact)):
                lost = builder.fsub(before, code)
                if LAYOUTS[cells.dtype].products:
                    add(fact, lost, lost)
                else:
                    add(fact, emit.lanewise("fabs", lost), filled(F64, LANES, 1))
        add(SQUARES, code, builder.fsub(code, biases))

    emit.over_columns(width, LANES, encode)
    facts = ir.Constant(ir.ArrayType(F64, 3), ir.Undefined)
    totals = emit.sum_each([*map(builder.load, sums), filled(F64, LANES, 0)])
    for fact in range(3):
        facts = builder.insert_value(facts, builder.extract_element(totals, I32(fact)), fact)
    return facts
