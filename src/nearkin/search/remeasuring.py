"""Neighbours' lengths summed in one fixed order, so that routes agree to the last bit.

Column `c` goes to sum `c % LANES`, and the sums are then folded in halves. `compiled.lengths` takes
the same steps in vector registers. Without this, a model could give other last digits after it was
saved and loaded, merely because its search had moved to another route. Lengths beyond
`SAFE_LENGTHS`, and those of one query against a handful of rows, may still differ in the last bit.
"""

import math

import numpy as np

from nearkin.search.metrics import SAFE_LENGTHS, norms
from nearkin.search.neighbours import Neighbours
from nearkin.search.ordering import by_query_then_distance
from nearkin.search.ragged import spans
from nearkin.search.threads import PIECE_CELLS

LANES = 8


def remeasure(
    found: Neighbours, rows: np.ndarray, queries: np.ndarray, p: float, by_row: bool
) -> None:
    """Replace the lengths from float64 `queries` to the `rows` that were found, in place."""
    if p == math.inf:
        return
    owners, lengths = found.owners, found.distances
    with np.errstate(all="ignore"):
        for piece in spans(len(lengths), PIECE_CELLS // rows.shape[1]):
            differences = rows.take(found.rows[piece], 0) - queries.take(owners[piece], 0)
            lengths[piece] = _lengths(differences, p, lengths[piece])
    if not by_row and ((lengths[1:] < lengths[:-1]) & (owners[1:] == owners[:-1])).any():
        order = by_query_then_distance(owners, lengths, len(found))
        found.rows, found.distances = found.rows[order], lengths[order]


def _lengths(differences: np.ndarray, p: float, before: np.ndarray) -> np.ndarray:
    if p not in (1, 2):
        return norms(differences, p)
    count, width = differences.shape
    terms = np.zeros((-(-width // LANES) * LANES, count))
    (np.square if p == 2 else np.abs)(differences.T, out=terms[:width])
    # NumPy adds along any axis but the last in plain order.
    sums = terms.reshape(-1, LANES * count).sum(axis=0).reshape(LANES, count)
    while half := len(sums) // 2:
        sums = sums[:half] + sums[half:]
    if p == 1:
        return sums[0]
    safe = (before > SAFE_LENGTHS[0]) & (before < SAFE_LENGTHS[1])
    return np.where(safe, np.sqrt(sums[0]), before)
