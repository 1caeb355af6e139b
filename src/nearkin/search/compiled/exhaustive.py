"""What the two routes that score every pair share: room, batches, and examples among threads."""

import numpy as np

from nearkin.search.compiled.bounds import Gauge
from nearkin.search.compiled.confirm import confirm
from nearkin.search.compiled.lengths import length_cost
from nearkin.search.compiled.shortlist import GIVEN_UP, Shortlists, empty_shortlists
from nearkin.search.neighbours import Neighbours
from nearkin.search.ragged import spans
from nearkin.search.route import BATCH_COST, CACHED_CELLS, Want
from nearkin.search.threads import run

# Shortlist entries of one batch, at 8 bytes each.
BATCH_ENTRIES = 1 << 20
# Room for rows that a code cannot tell from the k-th: the least, unless examples are few, and most.
USUAL_ROOM = (384, 4096)
# Rows outdone since the last thinning take room too, and some queries have far more than the crowd.
ROOM_PER_PLACE, ROOM_PER_CROWD = 12, 6
# Each attempt has this many times the room of the last.
GROWTH = 8
# Entries that a shortlist needs beyond its rows, to take offers between two thinnings.
SPARE_ROOM = 128


def room_for(count: int, want: Want, attempt: int = 0) -> int:
    """At first, about as many of `count` rows as can be confirmed in the time of a float32 scan."""
    unresolved = min(max(count // 16, min(count // 4, USUAL_ROOM[0])), USUAL_ROOM[1])
    usual = unresolved + ROOM_PER_PLACE * want.k + ROOM_PER_CROWD * want.crowd
    return min(usual * GROWTH**attempt, 2 * count)


class Exhaustive:
    """Searches `rows[order]`. A subclass sets the attributes, and codes and scores the pairs."""

    gauge: Gauge
    _rows: np.ndarray
    _order: np.ndarray
    _p: float
    _trusted: np.ndarray
    _tile: tuple[int, int]  # the queries and the examples that are scored at once
    _pair_cost: float

    def __len__(self) -> int:
        return len(self._order)

    def batch_size(self, want: Want, attempt: int) -> int:
        room, width = room_for(len(self._order), want, attempt), self._rows.shape[1]
        cost = len(self._order) * self._pair_cost
        cost += (room if attempt else want.k + want.crowd) * length_cost(width, self._p)
        by_time = max(int(BATCH_COST / cost), self._tile[0])
        # Each batch reads all the examples, which outweighs its own size once they are many.
        by_cache = max(CACHED_CELLS // width, len(self._order) // 4)
        return max(1, min(BATCH_ENTRIES // (room + SPARE_ROOM), by_time, by_cache))

    def arrange(self, queries: np.ndarray, threads: int) -> None:
        return None

    def search(
        self, queries: np.ndarray, want: Want, attempt: int, threads: int
    ) -> tuple[Neighbours, np.ndarray | None]:
        queries = queries.astype(np.float64, copy=False)
        count, tile_rows = len(queries), self._tile[1]
        codes, margins = self._encode(queries, want)
        size = -(-len(self._order) // (threads * tile_rows)) * tile_rows
        room = room_for(len(self._order), want, attempt) // (threads if attempt else 1)
        room = min(room, 2 * size) + SPARE_ROOM
        given_up = np.zeros(count, bool)

        def search_part(positions: slice) -> Neighbours:
            lists = empty_shortlists(want, margins[:count], room * count, count)
            self._score(positions, codes, lists, room)
            given_up[lists.sizes == GIVEN_UP] = True
            return self._confirm(queries, want, lists)[0]

        parts = run(search_part, spans(len(self._order), size), threads)
        found = want.among(Neighbours.merge(parts, want.by_row)) if parts[1:] else parts[0]
        return found, given_up if given_up.any() else None

    def try_out(self, queries: np.ndarray, want: Want) -> tuple[np.ndarray, int]:
        """How many rows each query lists, infinite if it is given up, and how many are measured."""
        queries = queries.astype(np.float64)
        count, room = len(queries), room_for(len(self._order), want) + SPARE_ROOM
        codes, margins = self._encode(queries, want)
        lists = empty_shortlists(want, margins[:count], room * count, count)
        self._score(slice(0, len(self._order)), codes, lists, room)
        _, measured = self._confirm(queries, want, lists)
        return np.where(lists.sizes == GIVEN_UP, np.inf, lists.sizes), measured

    def _confirm(
        self, queries: np.ndarray, want: Want, lists: Shortlists
    ) -> tuple[Neighbours, int]:
        examples = (self._rows, self._order, self._trusted)
        return confirm(*examples, queries, self._p, want, self.gauge, lists)

    def _encode(self, queries: np.ndarray, want: Want) -> tuple[np.ndarray, np.ndarray]:
        """The codes, padded to whole tiles, and a `Margin` for each as the rows of an array."""
        raise NotImplementedError

    def _score(self, positions: slice, codes: np.ndarray, lists: Shortlists, room: int) -> None:
        """Fill the shortlists from the rows at these positions of `order`."""
        raise NotImplementedError
