"""What a neighbour's vote is worth before its label is known: its share and its distance weight."""

from collections.abc import Callable

import numpy as np

from nearkin.errors import InputError
from nearkin.search import TIE, Neighbours
from nearkin.search.ragged import starts_of

TIES = ("shared", "first")
WEIGHTS = ("uniform", "distance")

Weights = str | Callable[[np.ndarray], np.ndarray]


def weigh(
    neighbours: Neighbours, ties: str = "shared", weights: Weights = "uniform"
) -> tuple[Neighbours, np.ndarray | None]:
    """Who has a place, and for each entry its rows' share × distance weight (None if all are 1).

    Distance weights are in proportion to 1/distance, with 1 for the query's nearest row. A function
    is given the distances of the places, of shape (queries, k), and returns their weights; within a
    radius, it is given one query's at a time.
    """
    if ties == "shared":
        placed, shares = neighbours, neighbours.shares()
    elif ties == "first":
        placed, shares = neighbours if neighbours.k is None else neighbours.first(), None
    else:
        raise InputError(f"Unknown tie rule {ties!r}. Choose one of: {', '.join(TIES)}.")
    if weights == "uniform":
        return placed, shares
    if weights == "distance":
        # Where the nearest is at 0, this gives rows at 0 the whole vote.
        distances = placed.distances
        closeness = np.ones(len(distances))
        nearest = placed.nearest.repeat(placed.sizes)
        np.divide(nearest, distances, out=closeness, where=distances > 0)
        return placed, times(shares, closeness)
    if callable(weights):
        placed = placed.first() if placed.k is None else placed
        return placed, times(shares, _call_weights(weights, placed, ties))
    raise InputError(f"Unknown weights {weights!r}. Choose one of: {', '.join(WEIGHTS)}.")


def _call_weights(
    weights: Callable[[np.ndarray], np.ndarray], placed: Neighbours, ties: str
) -> np.ndarray:
    if placed.k is None:
        each_query = np.split(placed.distances, placed.starts[1:-1])
        given = np.concatenate([np.asarray(weights(part), np.float64) for part in each_query])
    else:
        given = np.asarray(weights(placed.table()[0]), np.float64)
    if not (given >= 0).all():
        raise InputError("The weights function gave a negative or NaN weight. Return 0 or more.")
    if placed.k is not None:
        given = _shared_out(given, placed) if ties == "shared" else given.reshape(-1)
    # As with 1/distance, rows of infinite weight take the whole vote.
    infinite = np.isinf(given)
    overruled = np.bincount(placed.owners, infinite, len(placed)) > 0
    return np.where(overruled[placed.owners], infinite, given)


def _shared_out(table: np.ndarray, placed: Neighbours) -> np.ndarray:
    """Each entry's weight. Tied rows get the mean of their places', whatever their order."""
    k, before = table.shape[1], starts_of(placed.counts)
    places = before[:-1] - before[placed.starts[placed.owners]]
    farther = np.diff(placed.distances, prepend=0) > placed.distances * TIE
    leading = (places == 0) | (farther & (places < k))
    firsts = (placed.owners * k + places)[leading]
    means = np.add.reduceat(table.reshape(-1), firsts) / np.diff(firsts, append=table.size)
    return means[leading.cumsum() - 1]


def times(left: np.ndarray | None, right: np.ndarray | None) -> np.ndarray | None:
    """A product in which None stands for ones."""
    if left is None or right is None:
        return right if left is None else left
    return left * right
