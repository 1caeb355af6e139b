"""The one interface to every route."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nearkin.errors import InputError
from nearkin.search.gathering import Arrays, Gathered
from nearkin.search.locks import ProcessLock
from nearkin.search.metrics import Metric
from nearkin.search.neighbours import Neighbours
from nearkin.search.plain import nearest_to_one
from nearkin.search.planning import ROUTES
from nearkin.search.request import Request, checked_k
from nearkin.search.rows import MOST_ROWS, as_matrix, prepare
from nearkin.search.snapshot import Snapshot, Visit

# Up to this many rows, and cells, a single query is quickest without NumPy.
HANDFUL_ROWS, HANDFUL_CELLS = 128, 4096


class Index:
    """Examples to search for exact nearest neighbours.

    Routes are built by the first search that needs them. Searching is safe from several threads;
    `add` must not run beside anything else.

    Parameters
    ----------
    examples : array of shape (rows, columns), of any real dtype and memory order
    metric : one of `METRICS`
    p : the power of the Minkowski metric
    route : "auto", or one of `ROUTES` to pin it
    threads : how many to use; by default all that the user's limits allow
    copy : if false, the caller promises not to change `examples`, which may then be used in place
    """

    _handful: list[tuple[float, ...]] | None

    def __init__(
        self,
        examples: ArrayLike,
        metric: str = "euclidean",
        p: float = 2,
        *,
        route: str = "auto",
        threads: int | None = None,
        copy: bool = True,
    ) -> None:
        if route not in ROUTES:
            raise InputError(f"Unknown route {route!r}. Choose one of: {', '.join(ROUTES)}.")
        self.metric = Metric.named(metric, p)
        self.route = route
        self.threads = threads
        matrix = as_matrix(examples, "examples")
        if not len(matrix):
            raise InputError("There are no examples. Give at least one row.")
        _check_count(len(matrix))
        self.width = matrix.shape[1]
        self._rows = self._store = prepare(matrix, "examples", self.metric, threads, copy=copy)
        self._forget_routes()

    def __len__(self) -> int:
        return len(self._rows)

    def __getstate__(self) -> dict[str, Any]:
        """Routes are laid out for one processor, so they are built afresh after unpickling."""
        return {name: vars(self)[name] for name in ("metric", "route", "threads", "width", "_rows")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._rows = self._store = np.ascontiguousarray(self._rows)
        self._forget_routes()

    @property
    def rows(self) -> np.ndarray:
        """The examples as they are measured (for cosine, their directions). Do not change them."""
        return self._rows[:, : self.width]

    def add(self, examples: ArrayLike) -> None:
        """Append examples, at an amortised cost in proportion to their number."""
        matrix = as_matrix(examples, "new examples", self.width)
        more = prepare(matrix, "new examples", self.metric, self.threads, copy=False)
        count, total = len(self), len(self) + len(more)
        _check_count(total)
        dtype = np.promote_types(self._rows.dtype, more.dtype)
        if total == count:
            return
        if total > len(self._store) or dtype != self._store.dtype:
            self._store = np.empty((total + total // 2, more.shape[1]), dtype)
            self._store[:count] = self._rows
            self._forget_routes()
        self._store[count:total] = more
        self._rows = self._store[:total]
        self._handful = None

    def search(
        self,
        queries: ArrayLike | None,
        k: int | None = None,
        *,
        radius: float | None = None,
        rows: ArrayLike | None = None,
        leave_copies: bool = False,
    ) -> Neighbours:
        """The `k` nearest examples to each query, or those within `radius`, with all ties.

        With `queries=None` the examples themselves are the queries (only `rows`, if given), and
        each is left out of its own neighbours; `leave_copies` leaves out all at distance 0.
        """
        pieces: list[tuple[np.ndarray, Neighbours]] = []
        request = self._request(queries, k, radius, rows, leave_copies)
        self._visit(request, lambda positions, found: pieces.append((positions, found)), None)
        if len(pieces) == 1 and len(pieces[0][0]) < 2:
            return pieces[0][1]
        positions = np.concatenate([positions for positions, _ in pieces])
        return Neighbours.stack([found for _, found in pieces]).take(positions.argsort())

    def answer(
        self,
        reduce: Callable[[Neighbours], Arrays],
        queries: ArrayLike | None,
        k: int | None = None,
        *,
        radius: float | None = None,
        rows: ArrayLike | None = None,
        leave_copies: bool = False,
        most: int | None = None,
        by_row: bool = False,
    ) -> Arrays:
        """`reduce(self.search(...))`, in bounded memory and on all threads.

        `reduce` meets batches of at most `most` queries, in any order and on any thread. It returns
        arrays (or `Cells`) with one item for each query, which are gathered in the queries' order.
        It may meet only one of several identical queries.

        With `by_row`, those within a radius need not come nearest first, which is quicker.
        """
        if radius is None and (found := self._search_handful(queries, k)) is not None:
            return tuple(map(np.asarray, reduce(found)))
        request = self._request(queries, k, radius, rows, leave_copies)
        request = request._replace(by_row=by_row and radius is not None)
        gathered = Gathered(len(request.queries))
        if (repeats := request.repeats(self.threads)) is None:
            self._visit(request, lambda at, found: gathered.put(at, reduce(found)), most)
        else:
            asked = repeats.distinct_rows()
            request = request._replace(queries=request.queries[asked])
            self._visit(request, lambda at, found: gathered.put(asked[at], reduce(found)), most)
            gathered.copy_from(repeats.firsts())
        return gathered.arrays()

    def _forget_routes(self) -> None:
        self._snapshot: Snapshot | None = None
        self._lock = ProcessLock()
        self._handful = None

    def _search_handful(self, queries: Any, k: int | None) -> Neighbours | None:
        if self._handful is None:
            few = len(self) <= HANDFUL_ROWS and self._rows.size <= HANDFUL_CELLS
            suited = few and self.metric == Metric(2) and self.route == "auto"
            self._handful = list(map(tuple, self._rows.tolist())) if suited else []
        if (
            type(queries) is np.ndarray
            and type(k) is int
            and 0 < k <= len(self._handful)
            and queries.shape == (1, self.width)
            and queries.dtype.kind in "fiu"
        ):
            return nearest_to_one(self._handful, queries.tolist()[0], k)
        return None

    def _request(
        self,
        queries: ArrayLike | None,
        k: int | None,
        radius: float | None,
        rows: ArrayLike | None,
        leave_copies: bool,
    ) -> Request:
        if radius is None:
            k = checked_k(k, len(self), leaving_one_out=queries is None and not leave_copies)
        elif k is not None or not radius >= 0:
            raise InputError(f"Give either k or a radius of 0 or more, not {k=} and {radius=}.")
        if queries is not None:
            matrix = as_matrix(queries, "queries", self.width)
            prepared = prepare(matrix, "queries", self.metric, self.threads, copy=False)
            return Request(prepared, k, radius, None, False)
        if rows is None:
            return Request(self._rows, k, radius, np.arange(len(self)), leave_copies)
        own = np.arange(len(self))[np.asarray(rows)]
        return Request(self._rows[own], k, radius, own, leave_copies)

    def _visit(self, request: Request, visit: Visit, most: int | None) -> None:
        if not len(request.queries):
            visit(np.zeros(0, np.intp), Neighbours.none(0, request.k))
            return
        with self._lock:
            snapshot = self._snapshot or Snapshot(
                self._rows, self.metric, self.route, self.threads, request.leave_copies
            )
            snapshot = self._snapshot = snapshot.renewed(self._rows, request, self.threads)
        snapshot.search(self._rows, request, visit, self.threads, most)


def _check_count(count: int) -> None:
    if count > MOST_ROWS:
        raise InputError(f"One index holds at most {MOST_ROWS:,} rows; split these {count:,}.")
