"""One search of the examples among themselves, which several findings share."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nearkin import progress
from nearkin.search import Index
from nearkin.search.ragged import spans
from nearkin.validation.repeats import kinds_of_row

NEIGHBOURS = 32
# A larger table is dealt at random into parts of at most this size, so time grows as the rows do.
PART_SIZE = 125_000
QUERIES_PER_STEP = 16_384
# Not 0 or 42: a table that its owner shuffled with the same seed would come out sorted again.
SEED = 7_364_519


@dataclass(frozen=True)
class Neighbourhoods:
    """The *cases* of a table, in a fixed random order, and the nearest other cases to each.

    A case is all the rows with the same features and label. Cases with the same features stand on
    one *spot*, and are never each other's neighbours.
    """

    members: np.ndarray
    """The rows of the table that these cases cover."""
    case_of: np.ndarray
    """The case of each of `members`."""
    rows: np.ndarray
    """Each case's first row."""
    features: np.ndarray
    labels: np.ndarray
    counts: np.ndarray
    spots: np.ndarray
    nearest: np.ndarray
    """Cases, of shape (cases, neighbours), nearest first."""
    distances: np.ndarray

    def __len__(self) -> int:
        return len(self.rows)


def neighbourhoods(features: np.ndarray, labels: np.ndarray) -> Iterator[Neighbourhoods]:
    """The parts of a table; most tables have one."""
    kinds = kinds_of_row(features)
    firsts, spots = np.unique(
        np.arange(len(features)) if kinds is None else kinds, return_inverse=True
    )
    # Among equally near rows the search prefers the earlier, which in a sorted table is a bias.
    spots = np.random.default_rng(SEED).permutation(len(firsts))[spots]
    parts = -(-len(firsts) // PART_SIZE)
    for part in range(parts):
        members = np.flatnonzero(spots % parts == part)
        keys = (spots[members] // parts).astype(np.int64) * (int(labels.max()) + 1)
        _, leaders, case_of, counts = np.unique(
            keys + labels[members], return_index=True, return_inverse=True, return_counts=True
        )
        rows = members[leaders]
        own, own_spots = features[rows], spots[rows] // parts
        found = _search(own, min(NEIGHBOURS, len(rows) - int(np.bincount(own_spots).max())))
        yield Neighbourhoods(members, case_of, rows, own, labels[rows], counts, own_spots, *found)


def _search(features: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    nearest, distances = np.zeros((len(features), k), np.intp), np.zeros((len(features), k))
    if not k:
        return nearest, distances
    index = Index(features, copy=False)
    with progress.task("Comparing the examples", len(features)) as advance:
        for piece in spans(len(features), QUERIES_PER_STEP):
            step = np.arange(piece.start, piece.stop)
            distances[step], nearest[step] = index.answer(
                lambda found: found.table(), None, k, rows=step, leave_copies=True
            )
            advance(len(step))
    return nearest, distances
