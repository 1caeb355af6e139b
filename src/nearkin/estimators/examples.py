"""The rows that an estimator was fitted to, whatever their form and metric."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from nearkin.errors import InputError
from nearkin.estimators.metrics import Measure
from nearkin.search import Neighbours
from nearkin.search.others.pooling import Pooling
from nearkin.search.others.sparse import Sparse
from nearkin.search.ragged import spans
from nearkin.shards import Arrays, end_to_end

Reduce = Callable[[Neighbours], Arrays]

# Sparse queries against dense examples are made dense this many cells at a time: 32 MB.
DENSE_CELLS = 1 << 22


class Examples:
    """Every row given so far. Rows of weight 0 are set aside: they are queries, never neighbours.

    Searches number the rows that are left from 0, and `as_given` restores the user's numbers.
    """

    def __init__(
        self,
        rows: Any,
        kept: np.ndarray | None,
        measure: Measure,
        threads: int | None,
        algorithm: str,
    ) -> None:
        self.measure = measure
        self.count = 0
        self._aside: list[Any] = []
        self._aside_at = np.zeros(0, np.intp)
        self._pairwise = measure.name == "precomputed"
        if self._pairwise and rows.shape[0] != rows.shape[1]:
            raise InputError(
                f"Precomputed distances between the examples must be square, not {rows.shape}."
            )
        examples = rows if kept is None else rows[kept]
        if self._pairwise and kept is not None:
            examples = examples[:, kept]
        self.searcher = measure.searcher(examples, threads, algorithm)
        self._sparse = sparse.issparse(rows)
        self._note(rows, kept)

    def add(self, rows: Any, kept: np.ndarray | None) -> None:
        if self._pairwise:
            raise InputError("Precomputed distances cannot be added to. Call fit with all of them.")
        if sparse.issparse(rows) != self._sparse:
            rows = sparse.csr_array(rows) if self._sparse else rows.toarray()
        self.searcher.add(rows if kept is None else rows[kept])
        self._note(rows, kept)

    @property
    def rows(self) -> Any:
        """All rows in their given order (for cosine, only their directions are kept)."""
        if not self._aside:
            return self.searcher.rows
        return self._stack([self.searcher.rows, *self._aside])[self._given_order()]

    def as_given(self, rows: np.ndarray) -> np.ndarray:
        """The user's numbers for rows that a search found."""
        if not self._aside:
            return rows
        kept_before = self._aside_at - np.arange(len(self._aside_at))
        return rows + kept_before.searchsorted(rows, side="right")

    def answer(
        self,
        reduce: Reduce,
        queries: Any,
        k: int | None,
        radius: float | None,
        most: int | None,
        pooling: Pooling,
        leave_copies: bool = False,
        by_row: bool = False,
    ) -> Arrays:
        """As `Index.answer`, with None for each given row, left out of its own neighbours."""
        if type(queries) is np.ndarray and not (self._aside or self._sparse):
            return self.searcher.answer(reduce, queries, k, radius=radius, most=most, by_row=by_row)
        hints: dict[str, Any] = {"by_row": by_row}
        if isinstance(self.searcher, Sparse):
            hints["pooling"] = pooling

        def ask(queries: Any) -> Arrays:
            if self._pairwise and self._aside and queries is not None:
                queries = queries[:, self._kept_at()]
            if sparse.issparse(queries) and not (self._sparse or self._pairwise):
                pieces = spans(queries.shape[0], DENSE_CELLS // queries.shape[1])
                return end_to_end([ask(queries[piece].toarray()) for piece in pieces])
            alone = leave_copies and queries is None
            return self.searcher.answer(
                reduce, queries, k, radius=radius, most=most, leave_copies=alone, **hints
            )

        if queries is not None or not self._aside:
            return ask(queries)
        order = self._given_order()
        return tuple(part[order] for part in end_to_end([ask(None), ask(self._stack(self._aside))]))

    def _note(self, rows: Any, kept: np.ndarray | None) -> None:
        if kept is not None:
            self._aside.append(rows[~kept])
            self._aside_at = np.append(self._aside_at, self.count + np.flatnonzero(~kept))
        self.count += rows.shape[0]

    def _kept_at(self) -> np.ndarray:
        return np.delete(np.arange(self.count), self._aside_at)

    def _given_order(self) -> np.ndarray:
        """What restores the user's order to the examples followed by the rows set aside."""
        return np.concatenate([self._kept_at(), self._aside_at]).argsort()

    def _stack(self, parts: list[Any]) -> Any:
        return sparse.vstack(parts, format="csr") if self._sparse else np.concatenate(parts)
