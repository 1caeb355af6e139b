"""Sparse rows, searched through an inverted index and never made dense."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from nearkin.errors import InputError
from nearkin.search.metrics import Metric
from nearkin.search.others.pooling import Pooling
from nearkin.search.others.searcher import Found
from nearkin.search.others.tables import Tables, in_order, refuse_gaps
from nearkin.search.plain import far_enough
from nearkin.search.route import Want

SPARSE_METRICS = ("euclidean", "manhattan", "cosine")


class Rows(NamedTuple):
    """CSR rows, each measured as its values over its unit; `sums` adds their squares or sizes."""

    starts: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    units: np.ndarray
    sums: np.ndarray


class Sparse(Tables):
    """One of `SPARSE_METRICS`, with the distances that `Index` gives the dense rows."""

    groups_copies = False

    def __init__(self, rows: Any, name: str, threads: int | None) -> None:
        self._metric = Metric.named(name)
        super().__init__(rows, threads)

    def _accept(self, rows: Any, what: str, *, copy: bool) -> sparse.csr_array:
        rows = sparse.csr_array(rows, dtype=np.float64, copy=True)
        if max(rows.shape) >= 2**31:
            raise InputError(f"Sparse {what} must have under 2³¹ rows and columns: {rows.shape}.")
        rows.sum_duplicates()
        refuse_gaps(rows, what)
        rows.eliminate_zeros()
        return rows

    @cached_property
    def _unit(self) -> float:
        """For Euclid, a power of two near the largest value, so that squares stay in float64."""
        if self._metric != Metric(2):
            return 1.0
        largest = max(self.rows.data.max(initial=0), -self.rows.data.min(initial=0))
        return 2.0 ** (np.frexp(largest)[1] - 1.0)

    @cached_property
    def _layout(self) -> tuple[Rows, tuple[np.ndarray, ...]]:
        by_column = self.rows.tocsc()
        # Unsigned row numbers spare the kernel a check for negative ones.
        rows = by_column.indices.astype(np.int32, copy=False).view(np.uint32)
        return self._measured(self.rows), (by_column.indptr.astype(np.int64), rows, by_column.data)

    def _measured(self, rows: sparse.csr_array) -> Rows:
        from nearkin.search.others.kernels import sparse_lengths

        count = rows.shape[0]
        starts, lengths = rows.indptr.astype(np.int64), np.empty(count)
        if self._metric.p == 2:
            sparse_lengths(starts, rows.data, lengths)
        else:
            lengths = abs(rows).sum(axis=1)
        if self._metric.angular:
            units, sums = np.where(lengths > 0, lengths, 1), np.ones(count)
        else:
            with np.errstate(over="ignore"):
                units, sums = np.full(count, self._unit), (lengths / self._unit) ** self._metric.p
        if max(lengths.max(), sums.max()) > 1e300:
            raise InputError("A distance is too large for float64. Scale the values down.")
        return Rows(starts, rows.indices.astype(np.int32, copy=False), rows.data, units, sums)

    def _measure(self, queries: sparse.csr_array, want: Want) -> np.ndarray:
        from nearkin.search.others.kernels import sparse_table

        table = np.empty((queries.shape[0], len(self)))
        asked, (examples, postings) = self._measured(queries), self._layout
        sparse_table(self._metric.p == 2, tuple(asked), tuple(examples), postings, table)
        # As in `write_directions`, rows of zeros share a direction that no other row has.
        for query in np.flatnonzero(np.diff(asked.starts) == 0):
            table[query, np.diff(examples.starts) == 0] = 0
        return table

    def _find(self, queries: Any, want: Want, pooling: Pooling | None = None) -> Found:
        # The table holds sums, which rank as distances do, so only the nearest are converted.
        # Squaring a tie's width doubles it, and a wider net is cut to size afterwards.
        metric, unit, table = self._metric, self._unit, self._measure(queries, want)
        with np.errstate(over="ignore"):
            limit = np.float64(metric.to_length(want.radius) / unit) ** metric.p
        sums = Want(want.k, limit, metric.resolution**2)
        edges = far_enough(table, sums)
        reaches = np.asarray(sums.reach(sums.reach(edges)))
        # Rows at 0 are never pooled, since one of them may be the query, to be left out.
        pooled = (edges > sums.resolution) & bool(pooling and want.k)
        found = (pooling or Pooling()).entries(table, np.where(pooled, edges, -1), reaches, want.k)
        found.distances = metric.to_distances(found.distances ** (1 / metric.p) * unit)
        yield np.arange(len(table)), in_order(found, want)
