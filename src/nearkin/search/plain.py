"""The plain route: float64 arithmetic in NumPy, with nothing to compile."""

import math
from itertools import repeat

import numpy as np

from nearkin.search.metrics import QUICK_NORMS, SAFE_LENGTHS, norms
from nearkin.search.neighbours import TIE, Neighbours
from nearkin.search.ordering import kth_or_beyond
from nearkin.search.ragged import spans
from nearkin.search.remeasuring import remeasure
from nearkin.search.route import Want
from nearkin.search.screening import screened, worth_screening
from nearkin.search.threads import PIECE_CELLS, over_rows

# Distances held at once, unless a single query has more. Screening passes over the examples once
# for each batch, so its batches are larger until they hold `SCREENED_QUERIES`.
BATCH_PAIRS, SCREENED_PAIRS, SCREENED_QUERIES = 1 << 17, 1 << 21, 64
# From this many pairs, passes over a column at a time beat short passes over each pair's columns.
COLUMNWISE_PAIRS_PER_COLUMN = 200


class Plain:
    """Searches `rows[chosen]`, or all rows."""

    name = "plain"
    few_queries: float = 8

    def __init__(self, rows: np.ndarray, chosen: np.ndarray | None, p: float) -> None:
        self._rows = rows
        self._chosen = chosen
        self._shape = len(rows if chosen is None else chosen), rows.shape[1]
        self._p = p

    def cost(self, queries: int, want: Want) -> float:
        """Rough nanoseconds to search."""
        (count, width), together = self._shape, min(queries, self.batch_size(want, 0))
        if worth_screening(together, count, width, self._p, want):
            pair = 2.5 + (0.04 + 0.5 / together) * width
        else:
            pair = 4 + (0.5 if self._p in QUICK_NORMS else 8) * width
        return queries * (count * pair + want.k * (30 + 2 * width))

    def batch_size(self, want: Want, attempt: int) -> int:
        count, width = self._shape
        together = min(SCREENED_PAIRS // count, SCREENED_QUERIES)
        screening = not attempt and worth_screening(together, count, width, self._p, want)
        return max(1, BATCH_PAIRS // count, together * screening)

    def arrange(self, queries: np.ndarray, threads: int) -> None:
        return None

    def search(
        self, queries: np.ndarray, want: Want, attempt: int, threads: int
    ) -> tuple[Neighbours, np.ndarray | None]:
        """A batch that was sized for screening is given up if that fails; a retry never is."""
        queries = queries.astype(np.float64, copy=False)
        found = None
        if worth_screening(len(queries), *self._shape, self._p, want):
            found = screened(queries, self._examples, self._shape[0], want, threads)
        if found is None and len(queries) > self.batch_size(want, 1):
            return Neighbours.none(len(queries)), np.ones(len(queries), bool)
        if found is None:
            found = nearest_in(self.lengths(queries, threads), want)
        if self._chosen is not None:
            found.rows = self._chosen[found.rows]
        remeasure(found, self._rows, queries, self._p, want.by_row)
        return found, None

    def lengths(self, queries: np.ndarray, threads: int) -> np.ndarray:
        """From float64 queries to every example, in shape (queries, examples)."""
        lengths = np.empty((len(queries), self._shape[0]))

        def measure(piece: slice) -> None:
            _measure(queries, self._examples(piece), self._p, lengths[:, piece])

        over_rows(measure, self._shape, threads)
        return lengths

    def _examples(self, which: slice | np.ndarray) -> np.ndarray:
        return self._rows[which if self._chosen is None else self._chosen[which]]


def nearest_in(lengths: np.ndarray, want: Want) -> Neighbours:
    """The neighbours in a table of lengths of shape (queries, examples)."""
    found = candidates_in(lengths, want)
    return want.among(found) if len(found.rows) > want.k * len(lengths) else found


def candidates_in(lengths: np.ndarray, want: Want) -> Neighbours:
    """As `nearest_in`, but there may be a few rows more."""
    cells = np.flatnonzero(lengths <= want.reach(far_enough(lengths, want)[:, None]))
    owners, rows = np.divmod(cells, lengths.shape[1])
    return want.listed(owners, rows, lengths[owners, rows], len(lengths))


def far_enough(lengths: np.ndarray, want: Want) -> np.ndarray:
    """For each query, the radius, or a length no less than its k-th and seldom much more."""
    return kth_or_beyond(lengths, want.k) if want.k else np.full(len(lengths), want.radius)


def _measure(queries: np.ndarray, examples: np.ndarray, p: float, out: np.ndarray) -> None:
    count, width = examples.shape
    with np.errstate(all="ignore"):
        if p in QUICK_NORMS and out.size > COLUMNWISE_PAIRS_PER_COLUMN * width:
            columns = np.ascontiguousarray(examples.T, np.float64)
            for piece in spans(len(queries), PIECE_CELLS // 2 // count):
                out[piece] = _by_column(queries[piece], columns, p)
        else:
            for piece in spans(len(queries), PIECE_CELLS // examples.size):
                differences = examples - queries[piece, None]
                out[piece] = norms(differences.reshape(-1, width), p).reshape(-1, count)


def _by_column(queries: np.ndarray, columns: np.ndarray, p: float) -> np.ndarray:
    total = np.zeros((len(queries), columns.shape[1]))
    term = np.empty_like(total)
    size = np.square if p == 2 else np.abs
    combine = np.maximum if p == math.inf else np.add
    for column, values in zip(columns, queries.T, strict=True):
        np.subtract(column, values[:, None], out=term)
        combine(total, size(term, out=term), out=total)
    if p == 2:
        np.sqrt(total, out=total)
        unsafe = np.flatnonzero((total < SAFE_LENGTHS[0]) | (total > SAFE_LENGTHS[1]))
        for piece in spans(len(unsafe), PIECE_CELLS // len(columns)):
            query, example = np.divmod(unsafe[piece], total.shape[1])
            total[query, example] = norms(columns.T[example] - queries[query], 2)
    return total


def nearest_to_one(
    examples: list[tuple[float, ...]], query: list[float], k: int
) -> Neighbours | None:
    """One query against a handful of examples, by Euclidean distance; None if it is not finite.

    At this size a call into NumPy costs more than all the arithmetic.
    """
    lengths = list(map(math.dist, examples, repeat(tuple(query))))
    order = sorted(range(len(lengths)), key=lengths.__getitem__)
    reach = lengths[order[k - 1]] * (1 + TIE)
    if not reach < math.inf:
        return None
    size = k
    while size < len(order) and lengths[order[size]] <= reach:
        size += 1
    del order[size:]
    distances = np.array([lengths[row] for row in order])
    return Neighbours(np.array((0, size)), np.array(order), distances, k)
