"""Other metrics at the speed of `Index`, by searching the rows in another space."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from nearkin.search.index import Index
from nearkin.search.neighbours import Neighbours
from nearkin.search.ordering import kth_of_each
from nearkin.search.others.searcher import Arrays, Found, Searcher
from nearkin.search.others.spaces import Space
from nearkin.search.others.tables import Tables
from nearkin.search.plain import nearest_in
from nearkin.search.ragged import spans
from nearkin.search.route import Want
from nearkin.search.threads import PIECE_CELLS, over_rows

# Candidates held at once, unless a single query has more.
BATCH_CANDIDATES = 1 << 21
# Each further search for a query's neighbours asks for this many times the candidates.
GROWTH = 6


class Bounded(Searcher):
    """`Index` finds candidates in a `Space`, and the metric's own distances choose among them.

    A query is settled once its last candidate lies beyond the space's ceiling for its k-th
    distance. Others are searched again for more candidates or, given `fallback`, handed to that.
    """

    parallel = False

    def __init__(
        self,
        rows: Any,
        space_of: Callable[[np.ndarray], Space],
        threads: int | None,
        fallback: Callable[[np.ndarray], Tables] | None = None,
    ) -> None:
        super().__init__(rows, threads)
        self._space_of, self._fallback_of = space_of, fallback
        self._space  # noqa: B018 - a mistake in the parameters is reported now

    @property
    def learnt(self) -> dict[str, np.ndarray]:
        """The statistics that the metric took from the examples."""
        return self._space.learnt

    @cached_property
    def _space(self) -> Space:
        return self._space_of(self.rows)

    @cached_property
    def _layout(self) -> Index:
        placed = self._space.place(self._distinct.astype(np.float64, copy=False))
        return Index(placed, "minkowski", self._space.p, threads=self.threads, copy=False)

    @cached_property
    def _fallback(self) -> Tables | None:
        if self._fallback_of is None:
            return None
        fallback = self._fallback_of(self._distinct)
        fallback.groups_copies = False  # it must number rows as `_distinct` does
        return fallback

    def _batch_size(self, want: Want) -> int:
        return max(1, BATCH_CANDIDATES // (want.k * self._space.surplus + 1 if want.k else 1024))

    def _find(self, queries: np.ndarray, want: Want) -> Found:
        queries = queries.astype(np.float64, copy=False)
        self._layout.threads = self.threads
        placed, everyone = self._space.place(queries), len(self._layout)
        pending = np.arange(len(queries))
        size = want.k * self._space.surplus + 1 if want.k else self._likely_size(placed, want)
        while len(pending):
            size, left = min(size, everyone), []
            if self._fallback_of is not None and size > max(everyone // 128, 4 * want.k):
                yield from self._hand_over(queries, pending, want)
                return
            for piece in spans(len(pending), BATCH_CANDIDATES // size):
                batch = pending[piece]
                lengths, rows = self._layout.answer(Neighbours.table, placed[batch], size)
                distances = self._confirm(queries[batch], rows)
                farthest = (
                    kth_of_each(distances, want.k) if want.k else np.full(len(batch), want.radius)
                )
                ceiling = self._space.ceiling(np.asarray(want.reach(farthest)), placed[batch])
                settled = (lengths[:, -1] > ceiling * (1 + 1e-9)) | (size == everyone)
                left.append(batch[~settled])
                if settled.any():
                    found = nearest_in(distances[settled], want._replace(by_row=False))
                    found.rows = rows[np.flatnonzero(settled)[found.owners], found.rows]
                    yield batch[settled], found
            pending, size = np.concatenate(left), size * GROWTH

    def _likely_size(self, placed: np.ndarray, want: Want) -> int:
        """Enough candidates for most queries within a radius, judged from a few of them."""
        trial = placed[:: -(-len(placed) // 16)]
        ceiling = self._space.ceiling(np.full(len(trial), want.radius), trial)
        radius = float(np.sort(ceiling)[len(trial) // 2])
        (sizes,) = self._layout.answer(lambda found: (found.sizes,), trial, radius=radius)
        return int(np.quantile(sizes, 0.8) * 1.2) + 4

    def _confirm(self, queries: np.ndarray, rows: np.ndarray) -> np.ndarray:
        distances, size = np.empty(rows.size), rows.shape[1]
        candidates, examples = rows.reshape(-1), self._distinct

        def measure(piece: slice) -> None:
            asked = queries.take(np.arange(piece.start, piece.stop) // size, axis=0)
            held = examples.take(candidates[piece], axis=0).astype(np.float64, copy=False)
            distances[piece] = self._space.apart(held, asked)

        # Several temporaries are alive at once, so pieces are sized as for wider rows.
        over_rows(measure, (rows.size, min(4 * queries.shape[1], PIECE_CELLS)), self.threads)
        return distances.reshape(rows.shape)

    def _hand_over(self, queries: np.ndarray, pending: np.ndarray, want: Want) -> Found:
        assert self._fallback is not None
        for piece in spans(len(pending), self._fallback._batch_size(want)):
            for positions, found in self._fallback._find(queries[pending[piece]], want):
                yield pending[piece][positions], found


class Squared(Index):
    """Squared Euclidean distance."""

    def answer(  # type: ignore[override]
        self, reduce: Callable[[Neighbours], Arrays], queries: Any, k: int | None, **options: Any
    ) -> Arrays:
        def squaring(found: Neighbours) -> Arrays:
            found.distances = found.distances**2
            return reduce(found)

        if (options.get("radius") or 0) > 0:
            options["radius"] **= 0.5
        return super().answer(squaring, queries, k, **options)


class Correlation(Index):
    """Cosine distance between rows less their own means. A constant row is a row of zeros."""

    def __init__(self, rows: np.ndarray, threads: int | None) -> None:
        super().__init__(_centred(rows), "cosine", threads=threads)

    def add(self, examples: Any) -> None:
        super().add(_centred(examples))

    def answer(  # type: ignore[override]
        self, reduce: Callable[[Neighbours], Arrays], queries: Any, k: int | None, **options: Any
    ) -> Arrays:
        return super().answer(reduce, None if queries is None else _centred(queries), k, **options)


def _centred(rows: np.ndarray) -> np.ndarray:
    if not np.isfinite(rows).all():
        return rows  # for `Index` to refuse, naming the place
    gaps = np.subtract(rows, rows[:, :1], dtype=np.float64, order="C")
    gaps -= gaps.mean(axis=1, keepdims=True)
    return gaps
