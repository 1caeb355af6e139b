"""What the other searches share: holding rows, grouping copies, batches and leaving one out."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import sparse

from nearkin.search.copies import Copies, copies_per_row, find_copies
from nearkin.search.gathering import Arrays, Gathered, counting
from nearkin.search.metrics import Metric
from nearkin.search.neighbours import Neighbours
from nearkin.search.ragged import spans
from nearkin.search.request import checked_k
from nearkin.search.route import Want
from nearkin.search.rows import as_matrix, prepare
from nearkin.search.threads import allowed_threads, run

# Positions in a batch of queries, and the neighbours of those queries.
Found = Iterator[tuple[np.ndarray, Neighbours]]


class Searcher:
    """Examples to search. What a subclass works out from them, it keeps in a `cached_property`."""

    # Whether batches run side by side. They do not where each is threaded, or holds the GIL.
    parallel = True
    groups_copies = True

    def __init__(self, rows: Any, threads: int | None) -> None:
        self.threads = threads
        self._parts = [self._accept(rows, "examples", copy=True)]
        self._count = rows.shape[0]

    def __len__(self) -> int:
        return self._count

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not self._is_cached(name)}

    @property
    def rows(self) -> Any:
        """The examples. Do not change them."""
        if len(parts := self._parts) > 1:
            join = sparse.vstack if sparse.issparse(parts[0]) else np.concatenate
            self._parts = [join(parts)]
        return self._parts[0]

    def add(self, rows: Any) -> None:
        """Append examples. The next search works everything out afresh."""
        self._parts.append(self._accept(rows, "new examples", copy=True))
        self._count += rows.shape[0]
        for name in [name for name in vars(self) if self._is_cached(name)]:
            delattr(self, name)

    def answer(
        self,
        reduce: Callable[[Neighbours], Arrays],
        queries: Any,
        k: int | None = None,
        *,
        radius: float | None = None,
        leave_copies: bool = False,
        most: int | None = None,
        by_row: bool = False,
        **hints: Any,
    ) -> Arrays:
        """As `Index.answer`. `hints` go to `_find`."""
        own = queries is None
        queries = self.rows if own else self._accept(queries, "queries", copy=False)
        count, (copies, distinct) = queries.shape[0], self._copies
        if radius is None:
            k = checked_k(k, len(self), leaving_one_out=own)
            want = Want(min(k + own, len(self if distinct is None else distinct)))
        else:
            want = Want(0, radius, by_row=by_row)
        self._layout  # noqa: B018 - worked out once, before the threads start
        gathered = Gathered(count)
        find: Callable[..., Found] = partial(self._find, **hints)
        if leave_copies:
            find = partial(self._beyond_copies, find)

        def search(piece: slice) -> None:
            for positions, found in find(queries[piece], want):
                positions = positions + piece.start
                if copies is not None and distinct is not None:
                    found.rows = distinct[found.rows]
                    found.groups, found.copies = copies.group_of[found.rows], copies
                if own:
                    found = found.without(positions)
                gathered.put(positions, reduce(found if k is None else self._cut(found, k)))
                finished(len(positions))

        pieces = spans(count, min(self._batch_size(want), most or count))
        threads = (self.threads or allowed_threads()) if self.parallel and len(pieces) > 1 else 1
        with counting(count) as (finished, report):
            run(search, pieces, threads, report)
        return gathered.arrays()

    def _accept(self, rows: Any, what: str, *, copy: bool) -> Any:
        """`rows` as this search measures them; `what` names them in errors."""
        return prepare(as_matrix(rows, what), what, Metric(2), self.threads, copy=copy)

    def _batch_size(self, want: Want) -> int:
        raise NotImplementedError

    def _find(self, queries: Any, want: Want) -> Found:
        """Neighbours among `_distinct`, for each query once."""
        raise NotImplementedError

    def _beyond_copies(self, find: Callable[..., Found], queries: Any, want: Want) -> Found:
        """One of the wanted places is for the query itself; each further row at 0 needs another."""
        for positions, found in find(queries, want):
            at_zero = int(np.bincount(found.owners[found.distances == 0]).max(initial=0))
            more = want._replace(k=min(want.k + at_zero - 1, self._distinct.shape[0]))
            again = find(queries[positions], more) if more.k > want.k else None
            for among, nearest in again or [(slice(None), found)]:
                yield positions[among], nearest.where(nearest.distances > 0)

    def _cut(self, found: Neighbours, k: int) -> Neighbours:
        return found.cut(k)

    @cached_property
    def _layout(self) -> Any:
        """The examples in the form that `_find` reads."""
        return None

    @cached_property
    def _copies(self) -> tuple[Copies | None, np.ndarray | None]:
        if not (self.groups_copies and copies_per_row(self.rows)):
            return None, None
        copies = find_copies(self.rows, self.threads)
        return (copies, copies.distinct_rows()) if len(copies.members) else (None, None)

    @cached_property
    def _distinct(self) -> Any:
        """The rows to search: of identical ones, only the first."""
        chosen = self._copies[1]
        return self.rows if chosen is None else self.rows[chosen]

    @classmethod
    def _is_cached(cls, name: str) -> bool:
        return isinstance(getattr(cls, name, None), cached_property)
