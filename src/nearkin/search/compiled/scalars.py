"""Single instructions that Numba has no words for."""

import numba
from llvmlite import ir

from nearkin.search.compiled.emit import F32, F64, I32, I64, Emitter, Memory, Value, emitted


@emitted(numba.int64)
def lowest_bit(emit: Emitter, mask: Value) -> Value:
    return emit.builder.cttz(mask, ir.IntType(1)(1))


@emitted(numba.int64)
def float_bits(emit: Emitter, number: Value) -> Value:
    """The bits of the nearest float32."""
    return emit.builder.sext(emit.builder.bitcast(emit.builder.fptrunc(number, F32), I32), I64)


@emitted(numba.float64)
def bits_float(emit: Emitter, bits: Value) -> Value:
    return emit.builder.fpext(emit.builder.bitcast(emit.builder.trunc(bits, I32), F32), F64)


@emitted(numba.void)
def prefetch(emit: Emitter, rows: Memory, start: Value, cells: Value) -> None:
    """Start bringing some cells into cache."""
    line = 64 // rows.element_bytes
    with emit.loop(emit.builder.udiv(emit.offset(cells, line - 1), I64(line))) as number:
        fetch_ahead(emit, rows, emit.offset(start, number, line))
    # Cells that start in the middle of a line reach into one more.
    fetch_ahead(emit, rows, emit.offset(emit.offset(start, cells), -1))


def fetch_ahead(emit: Emitter, memory: Memory, index: Value) -> None:
    """Start bringing a line into cache. It is only a hint, so it may lie past the end."""
    emit.call("llvm.prefetch.p0", ir.VoidType(), memory.address(index), I32(0), I32(3), I32(1))
