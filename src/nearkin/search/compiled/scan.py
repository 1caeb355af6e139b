"""The scan: every example against every query, a tile at a time."""

import numpy as np

from nearkin.search.compiled.bounds import OPEN, SHUT
from nearkin.search.compiled.coding import Coding
from nearkin.search.compiled.encoding import ERROR, ROUNDING
from nearkin.search.compiled.exhaustive import Exhaustive
from nearkin.search.compiled.memory import aligned
from nearkin.search.compiled.priming import groups_for
from nearkin.search.compiled.scanning import Part, Spare, scan_part
from nearkin.search.compiled.shortlist import Shortlists
from nearkin.search.compiled.terms import term_cost
from nearkin.search.compiled.tile import LAYOUTS, QUERIES
from nearkin.search.route import Want
from nearkin.search.sampling import spread_order
from nearkin.search.threads import over_rows

# A stretch of blocks stays in L2 while every query of the batch meets it.
STRETCH_BYTES = 192 << 10
# The first rows are all scored before any is offered: this many, if they fit two stretches.
PRIMED_ROWS = 4096
# Instructions in a step of the tile, relative to one of byte products.
STEP_COSTS = {"int8": 1.0, "int16": 1.1, "uint8": 1.2, "float32": 1.4}


def pair_cost(dtype: str, width: int, p: float) -> float:
    """Rough nanoseconds to score one example against one query."""
    layout = LAYOUTS[dtype]
    steps = -(-width // layout.step_columns)
    return (steps * STEP_COSTS[dtype] * term_cost(p) + 1.5) * 0.15 / layout.lanes


class Scan(Exhaustive):
    """Searches `rows[order]`, and rearranges `order`."""

    name = "scan"
    few_queries: float = 3 * QUERIES

    def __init__(
        self, rows: np.ndarray, order: np.ndarray, p: float, coding: Coding, threads: int | None
    ) -> None:
        self._rows, self._p, self.coding, self.gauge = rows, p, coding, coding.gauge
        layout = LAYOUTS[coding.dtype]
        self._tile = QUERIES, layout.block_rows
        self._pair_cost = pair_cost(coding.dtype, rows.shape[1], coding.gauge.p)
        self._order = _interleaved(order, layout.block_rows)
        self._steps = -(-rows.shape[1] // layout.step_columns)
        block_rows = layout.block_rows
        count = -(-len(order) // block_rows)
        shape = (count, layout.products + self._steps, block_rows, layout.step_columns)
        blocks = aligned(shape, coding.dtype)
        errors = np.empty(count * block_rows, np.float32)

        def pack(part: slice) -> float:
            piece = slice(part.start * block_rows, part.stop * block_rows)
            facts = coding.pack(rows, self._order[piece], blocks[part])
            errors[piece] = np.minimum(facts[ERROR], 1e30)
            return facts[ROUNDING].max()

        self._rounding = max(over_rows(pack, (count, block_rows * rows.shape[1]), threads))
        # A row that clipping moved further than this cannot vouch for the k-th distance.
        self._error = 1.25 * self._rounding + 1e-6
        self._trusted = errors <= self._error * (1 - 1e-6)
        self._blocks = blocks.reshape(-1)
        self._stretch = max(1, STRETCH_BYTES // blocks[0].nbytes)

    def is_exact(self, queries: np.ndarray) -> bool:
        """Whether codes lose nothing of the examples or of these queries."""
        _, facts = self.coding.encode(queries.astype(np.float64, copy=False))
        return max(self._rounding, facts[ERROR].max()) < 1e-6 and bool(self._trusted.all())

    def _encode(self, queries: np.ndarray, want: Want) -> tuple[np.ndarray, np.ndarray]:
        padded, ours = -(-len(queries) // QUERIES) * QUERIES, (self._rounding, self._error)
        return self.coding.encode_queries(queries, padded, *ours, want.resolution)

    def _score(self, positions: slice, codes: np.ndarray, lists: Shortlists, room: int) -> None:
        start, end, block_rows = positions.start, positions.stop, self._tile[1]
        primed = (
            max(min(PRIMED_ROWS, 2 * self._stretch * block_rows), 8 * lists.k) if lists.k else 0
        )
        primed = -(-min(primed, end - start) // 64) * 64
        floors = np.full(primed, OPEN, np.int32)
        trusted = self._trusted[start : min(start + primed, end)]
        floors[: len(trusted)][trusted] = SHUT
        spare = Spare(
            np.full(len(codes), OPEN, np.int32),
            aligned((QUERIES * max(primed, 64),), "int32"),
            floors,
            aligned((groups_for(lists.k),), "int32"),
            *np.empty((2, primed // 64 + 1), np.int64),
        )
        shape = (start, end, block_rows, self._steps, self._stretch)
        scan_part(Part(self._blocks, self._trusted, *shape), self.gauge, codes, lists, room, spare)


def _interleaved(order: np.ndarray, block_rows: int) -> np.ndarray:
    blocks = len(order) // block_rows
    whole = order[: blocks * block_rows].reshape(blocks, block_rows)
    whole[:] = whole[spread_order(blocks)]
    return order
