"""Codes that lie row by row are turned to lie step by step, as the scan's blocks hold them."""

import numba
import numpy as np
from llvmlite import ir

from nearkin.search.compiled.emit import I64, Emitter, Memory, Value, emitted
from nearkin.search.compiled.jit import kernel
from nearkin.search.compiled.tile import LAYOUTS

# A square of this many rows and steps is turned in registers. It must not outgrow a block.
SIDE = min(8, *(layout.block_rows for layout in LAYOUTS.values()))


@kernel
def interleave(codes: np.ndarray, blocks: np.ndarray, first_step: int) -> None:
    """Fill `blocks`, of shape (blocks, steps, rows), from `first_step` on.

    An element of either array is one step. `codes` is flat, with `SIDE` steps to spare.
    """
    count, block_steps, block_rows = blocks.shape
    steps = block_steps - first_step
    for block in range(count):
        for step in range(0, steps, SIDE):
            for row in range(0, block_rows, SIDE):
                source = (block * block_rows + row) * steps + step
                target = (block * block_steps + first_step + step) * block_rows + row
                _turn(codes, source, steps, blocks, target, block_rows, steps - step)


@emitted(numba.void)
def _turn(
    emit: Emitter,
    codes: Memory,
    source: Value,
    steps: Value,
    blocks: Memory,
    target: Value,
    block_rows: Value,
    steps_left: Value,
) -> None:
    line, half = ir.VectorType(codes.element, SIDE), SIDE // 2
    lines = [codes.load(emit.offset(source, row, steps), line) for row in range(SIDE)]
    # Riffling the two halves of a square, once for each bit of its side, transposes it.
    riffles = [
        [start + lane // 2 + SIDE * (lane % 2) for lane in range(SIDE)] for start in (0, half)
    ]
    for _ in range(half.bit_length()):
        pairs = zip(lines[:half], lines[half:], strict=True)
        lines = [emit.shuffle(left, right, picks) for left, right in pairs for picks in riffles]
    for step, turned in enumerate(lines):
        with emit.builder.if_then(emit.builder.icmp_signed("<", I64(step), steps_left)):
            blocks.store(emit.offset(target, step, block_rows), turned)
