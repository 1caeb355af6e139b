"""Neighbours in the forms that `kneighbors` and `radius_neighbors` return."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from nearkin.errors import InputError
from nearkin.search import TIE, Neighbours
from nearkin.search.gathering import Arrays
from nearkin.search.ordering import by_query_then_row


def as_table(found: Neighbours) -> Arrays:
    """`Neighbours.table`, or an error where a query has too few."""
    placed = found.first()
    shape = (len(placed), placed.k or 0)
    if len(placed.rows) < shape[0] * shape[1]:
        raise InputError(
            f"A query can be compared with only {placed.sizes.min()} of the examples, but "
            f"{placed.k} neighbours are wanted. Ask for fewer, or fill in some of its gaps."
        )
    return placed.distances.reshape(shape), placed.rows.reshape(shape)


def as_lists(
    as_given: Callable[[np.ndarray], np.ndarray],
    nearest_first: bool,
    measured: bool,
    found: Neighbours,
) -> Arrays:
    """Each query's distances, if `measured`, and its rows; by row unless `nearest_first`."""
    found = found.first() if nearest_first else found.each_row()
    rows, distances = found.rows.astype(np.intp, copy=False), found.distances
    if not (nearest_first or _is_by_row(found)):
        order = by_query_then_row(found.owners, rows)
        rows, distances = rows[order], distances[order]
    lists = _split(as_given(rows), found.starts)
    return (_split(distances, found.starts), lists) if measured else (lists,)


def _is_by_row(found: Neighbours) -> bool:
    rising = np.ones(len(found.rows) + 1, bool)
    np.greater(found.rows[1:], found.rows[:-1], out=rising[1:-1])
    rising[found.starts] = True
    return bool(rising.all())


def _split(values: np.ndarray, starts: np.ndarray) -> np.ndarray:
    pieces = [values[start:stop] for start, stop in pairwise(starts.tolist())]
    return np.fromiter(pieces, object, len(pieces))


def trim(lists: Arrays, radii: np.ndarray) -> None:
    """Cut `as_lists` to each query's own radius."""
    distances, rows = lists
    if len(radii) != len(rows):
        raise InputError(f"Give one radius, or one for each of the {len(rows)} queries.")
    for query, radius in enumerate(radii):
        within = distances[query] <= radius * (1 + TIE)
        distances[query], rows[query] = distances[query][within], rows[query][within]
