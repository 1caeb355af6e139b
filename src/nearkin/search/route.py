"""What the routes have in common."""

import math
from typing import NamedTuple, Protocol

import numpy as np

from nearkin.search.neighbours import TIE, Neighbours
from nearkin.search.ordering import by_query_then_distance
from nearkin.search.ragged import starts_of

# Nanoseconds that a batch may take, so that Ctrl-C and progress never wait long.
BATCH_COST = 5e7
# Cells of a batch of queries, which stay in cache from their coding to their confirming.
CACHED_CELLS = 1 << 18


class Want(NamedTuple):
    """Which rows a route must return: the k nearest or, if k is 0, those within `radius`.

    Either way it includes what ties with the farthest, and anything `resolution` beyond that.
    Rows within a radius may be wanted `by_row` and not nearest first, which is quicker. `crowd` is
    a guess at how many of them a query has.
    """

    k: int
    radius: float = math.inf
    resolution: float = 0.0
    by_row: bool = False
    crowd: int = 0

    def reach(self, farthest: np.ndarray | float) -> np.ndarray | float:
        """The greatest length to return."""
        return farthest * (1 + TIE) + self.resolution

    def listed(
        self, owners: np.ndarray, rows: np.ndarray, lengths: np.ndarray, queries: int
    ) -> Neighbours:
        """Entries that come by query and then by row, in the wanted order."""
        order = slice(None) if self.by_row else by_query_then_distance(owners, lengths, queries)
        starts = starts_of(np.bincount(owners, minlength=queries))
        return Neighbours(starts, rows[order], lengths[order])

    def among(self, found: Neighbours) -> Neighbours:
        """The wanted ones of some candidates, which for a k are listed nearest first."""
        farthest = found.kth(self.k) if self.k and len(found.rows) else self.radius
        kept = found.distances <= self.reach(farthest)
        return found if kept.all() else found.where(kept)


class Route(Protocol):
    """A way to find exact neighbours among a fixed set of rows.

    A batch of queries has bounded room and time. A query that needs more is given up, and comes
    back in a smaller batch with a higher `attempt`, counted from 0.
    """

    name: str
    # Up to this many queries, threads share out the examples instead.
    few_queries: float

    def batch_size(self, want: Want, attempt: int) -> int:
        """The most queries to pass to one `search`."""

    def arrange(self, queries: np.ndarray, threads: int) -> np.ndarray | None:
        """The order in which these queries are quickest to search, if it matters."""

    def search(
        self, queries: np.ndarray, want: Want, attempt: int, threads: int
    ) -> tuple[Neighbours, np.ndarray | None]:
        """Neighbours by p-norm, and a mask of the queries given up (None if there are none)."""
