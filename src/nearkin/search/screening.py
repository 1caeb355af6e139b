"""Euclidean neighbours through a matrix product, which rules rows out but never in.

|x|² − 2x·q + |q|² loses digits, so it is lowered by a bound on its rounding. The rows that it
cannot rule out get their float64 differences, as on every route.
"""

from collections.abc import Callable

import numpy as np

from nearkin.search.blas import one_blas_thread
from nearkin.search.metrics import SAFE_LENGTHS, norms
from nearkin.search.neighbours import Neighbours
from nearkin.search.ordering import kth_or_beyond
from nearkin.search.ragged import spans
from nearkin.search.route import Want
from nearkin.search.threads import PIECE_CELLS, over_rows

# With fewer queries or columns, or differences in all, the product saves less than it costs.
FEWEST_QUERIES, FEWEST_COLUMNS, FEWEST_DIFFERENCES = 3, 2, 100_000
# Where more than this share of the pairs is left, measuring them all is quicker.
MOST_LEFT = 0.2


def worth_screening(queries: int, count: int, width: int, p: float, want: Want) -> bool:
    large = queries >= FEWEST_QUERIES and width >= FEWEST_COLUMNS
    large &= queries * count * width >= FEWEST_DIFFERENCES
    return p == 2 and large and want.k <= MOST_LEFT * count / 2


@one_blas_thread()
def screened(
    queries: np.ndarray,
    examples: Callable[[slice | np.ndarray], np.ndarray],
    count: int,
    want: Want,
    threads: int,
) -> Neighbours | None:
    """The wanted ones of `count` examples, for float64 queries; None if the product is no help."""
    width, smallest, largest = queries.shape[1], *SAFE_LENGTHS
    # Centring and every sum together are out by less than this much of |x|² + |q|².
    error = 2 * (width + 16) * np.finfo(np.float64).eps
    floors = np.empty((len(queries), count))

    @np.errstate(all="ignore")
    def multiply(piece: slice) -> bool:
        held = examples(piece) - centre
        squares = np.einsum("ij,ij->i", held, held)
        products = np.matmul(doubled, held.T, out=floors[:, piece])
        products += squares * (1 - error)
        return bool(squares.max() < largest**2)

    with np.errstate(all="ignore"):
        centre = queries.mean(axis=0)
        asked = queries - centre
        own, doubled = np.einsum("ij,ij->i", asked, asked), -2 * asked
        if not (own.max() < largest**2 and all(over_rows(multiply, (count, width), threads))):
            return None
        # Each query's own square is the same for all its pairs, so it moves the gate instead.
        own_floors, farthest = own * (1 - error), np.full(len(queries), want.radius)
        if want.k:
            kth = kth_or_beyond(floors, want.k) + own_floors
            # A floor is at most 2 × error × (|x|² + |q|²) too low, and |x|² ≤ 2|q|² + 2 × length².
            farthest = np.sqrt((kth + 6 * error * own + smallest**2) / (1 - 4 * error))
        gates = want.reach(farthest) ** 2 * (1 + error) + smallest**2 - own_floors
    cells = np.flatnonzero(floors <= gates[:, None])
    if len(cells) > MOST_LEFT * floors.size:
        return None
    (owners, rows), lengths = np.divmod(cells, count), np.empty(len(cells))
    for piece in spans(len(cells), PIECE_CELLS // width):
        lengths[piece] = norms(examples(rows[piece]) - queries[owners[piece]], 2)
    return want.among(want.listed(owners, rows, lengths, len(queries)))
