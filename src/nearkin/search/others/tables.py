"""Searches that measure a batch of queries against every example."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from nearkin.errors import InputError
from nearkin.search.neighbours import Neighbours
from nearkin.search.ordering import by_query_then_distance
from nearkin.search.others.searcher import Found, Searcher
from nearkin.search.plain import candidates_in
from nearkin.search.route import Want
from nearkin.search.rows import as_matrix

# Distances in one table: 4 MB.
TABLE_PAIRS = 1 << 19


class Tables(Searcher):
    """A subclass gives `_measure`. A row at an infinite distance is no neighbour."""

    def _measure(self, queries: Any, want: Want) -> np.ndarray:
        """The distances to `_distinct`, of shape (queries, examples)."""
        raise NotImplementedError

    def _batch_size(self, want: Want) -> int:
        return max(1, TABLE_PAIRS // self._distinct.shape[0])

    def _find(self, queries: Any, want: Want) -> Found:
        found = candidates_in(self._measure(queries, want), want)
        if found.distances.max(initial=0) == math.inf:
            found = found.where(found.distances < math.inf)
        yield np.arange(len(found)), found


def in_order(found: Neighbours, want: Want) -> Neighbours:
    """Candidates that are listed by query: in the wanted order, and none beyond a radius."""
    if not want.by_row:
        order = by_query_then_distance(found.owners, found.distances, len(found))
        found = found.select(found.starts, order, None, None)
    return found if want.k else want.among(found)


class Termwise(Tables):
    """Hamming, Canberra, Bray-Curtis and `nan_euclidean`: sums of one term for each column."""

    def __init__(
        self, rows: Any, name: str, threads: int | None, missing: float = math.nan
    ) -> None:
        self._name, self._missing = name, missing
        self.groups_copies = name != "nan_euclidean"
        super().__init__(rows, threads)

    def _accept(self, rows: Any, what: str, *, copy: bool) -> Any:
        if self._name != "nan_euclidean":
            return super()._accept(rows, what, copy=copy)
        values = np.array(as_matrix(rows, what), np.float64, order="C")
        values[values == self._missing] = np.nan
        if (too_large := np.abs(values) > 1e150).any():
            row, column = np.argwhere(too_large)[0]
            raise InputError(
                f"The {what} contain infinity, or a value too large to square, at row {row}, "
                f"column {column} (counting from 0). Make it NaN if it is a gap."
            )
        return values

    @cached_property
    def _layout(self) -> np.ndarray:
        from nearkin.search.others.kernels import in_blocks

        return in_blocks(self._distinct)

    def _measure(self, queries: np.ndarray, want: Want) -> np.ndarray:
        from nearkin.search.others.kernels import termwise_table

        return termwise_table(self._name, queries, self._layout)[:, : len(self._distinct)]


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """Of whole numbers, where `bottom` is 0 only if `top` is: rows that do not differ are at 0."""
    return top / np.maximum(bottom, 1)


# From how many columns are true in both rows, in just one, and in the query; and the width.
YES_NO_METRICS = {
    "jaccard": lambda both, one, query, width: _ratio(one, one + both),
    "dice": lambda both, one, query, width: _ratio(one, one + 2 * both),
    "sokalsneath": lambda both, one, query, width: _ratio(2 * one, 2 * one + both),
    "rogerstanimoto": lambda both, one, query, width: 2 * one / (width + one),
    "sokalmichener": lambda both, one, query, width: 2 * one / (width + one),
    "russellrao": lambda both, one, query, width: (width - both) / width,
    "yule": lambda both, one, query, width: _ratio(
        2 * (crossed := (query - both) * (one - query + both).astype(np.float64)),
        crossed + both * (width - both - one).astype(np.float64),
    ),
}


class YesNo(Tables):
    """Metrics of `YES_NO_METRICS`, for which any value but 0 is true."""

    def __init__(self, rows: Any, name: str, threads: int | None) -> None:
        self._name = name
        super().__init__(rows, threads)

    @cached_property
    def _layout(self) -> tuple[np.ndarray, np.ndarray]:
        return _packed(self._distinct)

    def _measure(self, queries: np.ndarray, want: Want) -> np.ndarray:
        (words, sizes), (query_words, query_sizes) = self._layout, _packed(queries)
        both = np.zeros((len(queries), len(sizes)), np.int32)
        for word, query_word in zip(words, query_words, strict=True):
            both += np.bitwise_count(word & query_word[:, None])
        one = sizes + query_sizes[:, None] - 2 * both
        return YES_NO_METRICS[self._name](both, one, query_sizes[:, None], queries.shape[1])


def _packed(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Bits, of shape (words, rows), and how many are set in each row."""
    truths = np.zeros((len(rows), -(-rows.shape[1] // 64) * 64), bool)
    np.not_equal(rows, 0, out=truths[:, : rows.shape[1]])
    words = np.ascontiguousarray(np.packbits(truths, axis=1).view(np.uint64).T)
    return words, np.bitwise_count(words).sum(axis=0, dtype=np.int32)


class Given(Tables):
    """Precomputed distances: a row holds its distance to each example.

    In a sparse row, only the stored entries are candidates.
    """

    groups_copies = False

    def _accept(self, rows: Any, what: str, *, copy: bool) -> Any:
        if sparse.issparse(rows):
            rows = sparse.csr_array(rows, dtype=np.float64, copy=copy)
            refuse_gaps(rows, what)
        else:
            rows = super()._accept(rows, what, copy=copy)
        if (rows.data if sparse.issparse(rows) else rows).min(initial=0) < 0:
            raise InputError(
                "Negative values in data passed to precomputed distance matrix. "
                "Give distances of 0 or more, not similarities."
            )
        return rows

    def _batch_size(self, want: Want) -> int:
        stored = self.rows.nnz // len(self) + 1 if sparse.issparse(self.rows) else len(self)
        return max(1, TABLE_PAIRS // stored)

    def _measure(self, queries: np.ndarray, want: Want) -> np.ndarray:
        return queries.astype(np.float64, copy=False)

    def _find(self, queries: Any, want: Want) -> Found:
        if not sparse.issparse(queries):
            yield from super()._find(queries, want)
            return
        starts, rows = queries.indptr.astype(np.intp), queries.indices.astype(np.intp)
        yield np.arange(queries.shape[0]), in_order(Neighbours(starts, rows, queries.data), want)

    def _cut(self, found: Neighbours, k: int) -> Neighbours:
        if (fewest := found.sizes.min()) < k:
            raise InputError(
                f"{k} neighbours are wanted, but a row of the precomputed graph holds only "
                f"{fewest}. Ask for fewer, or compute the graph with more."
            )
        return found.cut(k)


def refuse_gaps(rows: sparse.csr_array, what: str) -> None:
    if not (finite := np.isfinite(rows.data)).all():
        entry = finite.argmin()
        row = rows.indptr.searchsorted(entry, side="right") - 1
        found = "NaN" if np.isnan(rows.data[entry]) else "infinity"
        raise InputError(
            f"The {what} contain {found}, first at row {row}, column {rows.indices[entry]} "
            "(counting from 0). Fill in or drop such values."
        )
