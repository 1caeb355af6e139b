"""Ruling rows out for a few queries, at far less than the cost of their features and an index."""

from dataclasses import replace

import numpy as np

from nearkin.features.transform import Transform
from nearkin.search.blas import one_blas_thread
from nearkin.search.ragged import spans
from nearkin.search.threads import PIECE_CELLS, allowed_threads, run

# With more queries than this, building an index is as quick.
MOST_QUERIES = 128
# BLAS's blend, and |x|² − 2x·q + |q|², round by far less than this share of the squares that go in.
# Squares below the second figure may have underflowed.
ROUNDING, SMALLEST = 1e-10, 1e-290


def possible_rows(
    cells: np.ndarray, transform: Transform, queries: np.ndarray, limits: np.ndarray
) -> np.ndarray | None:
    """Rows that include all within a query's limit, by Euclidean distance; None for every row."""
    if len(queries) > MOST_QUERIES or not np.isfinite(limits).all():
        return None
    unmixed, mixing = replace(transform, mixing=None), transform.mixing
    asked, own = -2 * queries, np.einsum("ij,ij->i", queries, queries)

    @np.errstate(all="ignore")
    def screen(piece: slice) -> np.ndarray:
        rough = unmixed.apply(cells[piece], 1)
        size = np.maximum(rough.max(), -rough.min()) ** 2 * rough.shape[1]
        if mixing is not None:
            size *= 1 + np.vdot(mixing, mixing)
            blends, rest = rough[:, : len(mixing)] @ mixing, rough[:, len(mixing) :]
            rough = np.hstack([blends, rest]) if rest.size else blends
        gates = limits**2 - own + ROUNDING * (size + own + limits**2) + SMALLEST
        excess = asked @ rough.T
        excess -= gates[:, None]
        least = excess.min(axis=0) + np.einsum("ij,ij->i", rough, rough)
        # Put this way round, a sum that overflowed rules nothing out.
        return piece.start + np.flatnonzero(~(least > 0))

    pieces, threads = spans(len(cells), 2 * PIECE_CELLS // unmixed.width), allowed_threads()
    with one_blas_thread():
        return np.concatenate(run(screen, pieces, threads))
