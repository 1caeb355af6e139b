"""One column's part of a float32 score, for each p-norm."""

import math
from collections.abc import Callable

import numpy as np

from nearkin.search.compiled.emit import F32, I32, Emitter, Value, filled
from nearkin.search.metrics import QUICK_NORMS

AddTerm = Callable[[Value, Value], Value]

# For other powers, |difference|^p is 2^(p · log2 |difference|) by two short polynomials, with the
# exponent held to this range. A test checks the error of the resulting length, at every mantissa.
EXPONENT_RANGE = (-126, 100)
POWER_ERROR = 5e-4


def _polynomial(function: Callable[[np.ndarray], np.ndarray], degree: int, low: int) -> list[float]:
    """Coefficients, highest power first, that fit `function` from `low` to `low + 1`."""
    points = low + (1 + np.cos(np.pi * (np.arange(degree + 1) + 0.5) / (degree + 1))) / 2
    return np.linalg.solve(np.vander(points), function(points)).tolist()


LOG2 = _polynomial(np.log2, 4, 1)
EXP2 = _polynomial(np.exp2, 3, 0)


def term_cost(p: float) -> float:
    """The time of one term, relative to a square."""
    return 1 if p in QUICK_NORMS else 8


def for_each_norm(
    emit: Emitter, p: Value, body: Callable[[AddTerm], None], *, only_quick: bool = False
) -> None:
    """Emit `body` once for each kind of norm, with `p` choosing among them at run time.

    `body` is given `add_term(total, differences)`.
    """
    builder = emit.builder

    def add_power(total: Value, differences: Value) -> Value:
        return builder.fadd(total, _power(emit, emit.lanewise("fabs", differences), p))

    norms: dict[float, AddTerm] = {
        2: lambda total, differences: emit.lanewise("fmuladd", differences, differences, total),
        1: lambda total, differences: builder.fadd(total, emit.lanewise("fabs", differences)),
        math.inf: lambda total, differences: emit.larger(total, emit.lanewise("fabs", differences)),
    }
    done = builder.append_basic_block()
    for power, add_term in norms.items():
        with builder.if_then(builder.fcmp_ordered("==", p, p.type(power))):
            body(add_term)
            builder.branch(done)
    if not only_quick:
        body(add_power)
    builder.branch(done)
    builder.position_at_end(done)


def _power(emit: Emitter, sizes: Value, p: Value) -> Value:
    builder, floats, lanes = emit.builder, sizes.type, sizes.type.count

    def whole(value: int) -> Value:
        return filled(I32, lanes, value)

    def horner(coefficients: list[float], point: Value) -> Value:
        total = filled(F32, lanes, coefficients[0])
        for coefficient in coefficients[1:]:
            total = emit.lanewise("fmuladd", total, point, filled(F32, lanes, coefficient))
        return total

    bits = emit.view(sizes, I32)
    exponent = builder.sitofp(builder.sub(builder.lshr(bits, whole(23)), whole(127)), floats)
    mantissa = emit.view(builder.or_(builder.and_(bits, whole(2**23 - 1)), whole(127 << 23)), F32)
    log = builder.fadd(exponent, horner(LOG2, mantissa))
    # Adding float32's bias makes the exponent positive, so that truncating it rounds down.
    biased = emit.lanewise(
        "fmuladd", log, emit.splat(builder.fptrunc(p, F32), lanes), filled(F32, lanes, 127)
    )
    lowest, highest = (filled(F32, lanes, 127 + end) for end in EXPONENT_RANGE)
    biased = emit.smaller(emit.larger(biased, lowest), highest)
    floor = builder.fptosi(biased, bits.type)
    fraction = builder.fsub(biased, builder.sitofp(floor, floats))
    return builder.fmul(horner(EXP2, fraction), emit.view(builder.shl(floor, whole(23)), F32))
