"""Distances that other code works out: a user's function, or SciPy's."""

import heapq
import math
import warnings
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from nearkin.errors import InputError
from nearkin.search.gathering import Arrays
from nearkin.search.others.tables import Tables, refuse_gaps
from nearkin.search.route import Want
from nearkin.search.sampling import sample_rows

# What rounding in a user's function may come to, as a part of the distances around it.
ROUNDING = 1e-7
# About a minute of calls, which is worth a word on how to avoid them.
SLOW_CALLS = 30_000_000
PIVOTS = 6
# Under this many examples, measuring them all costs little more than measuring the pivots.
PIVOTED_ROWS = 32


class Delegated(Tables):
    """`measure(queries, examples)` gives a whole table."""

    def __init__(self, rows: Any, measure: Callable[..., Any], threads: int | None) -> None:
        self._function = measure
        self._dense = self.groups_copies = not sparse.issparse(rows)
        super().__init__(rows, threads)

    def _accept(self, rows: Any, what: str, *, copy: bool) -> Any:
        if not sparse.issparse(rows):
            rows = super()._accept(rows, what, copy=copy).astype(np.float64, copy=False)
            return rows if self._dense else sparse.csr_matrix(rows)
        rows = rows.astype(np.float64, copy=copy)
        refuse_gaps(rows, what)
        return rows

    def _measure(self, queries: Any, want: Want) -> np.ndarray:
        return _checked(self._function(queries, self._distinct))


class Called(Delegated):
    """`measure(query, example)` gives one distance.

    With `as_given`, whole numbers and truth values reach it as they are; otherwise as float64.

    `prune` is the user's word that it obeys the triangle inequality, which no sample can show. An
    example is then no nearer to a query than their distances to a pivot differ, so most need no
    call. Pruning still stops for a function that is seen to break the inequality.
    """

    parallel = False

    def __init__(
        self, rows: Any, measure: Callable[..., Any], *, prune: bool, as_given: bool
    ) -> None:
        self._prune = prune
        self._whole = as_given and not sparse.issparse(rows) and rows.dtype.kind in "biu"
        super().__init__(rows, measure, 1)
        self.groups_copies &= not self._whole

    def answer(self, reduce: Any, queries: Any, *arguments: Any, **options: Any) -> Arrays:
        calls = len(self) * (len(self) if queries is None else queries.shape[0])
        if calls > SLOW_CALLS and not self._prune:
            warnings.warn(
                f"The metric function will be called up to {calls:,} times. If it obeys the "
                "triangle inequality, algorithm='ball_tree' skips most of those calls.",
                stacklevel=2,
            )
        return super().answer(reduce, queries, *arguments, **options)

    def _accept(self, rows: Any, what: str, *, copy: bool) -> Any:
        if self._whole and rows.dtype.kind in "biu":
            return np.array(rows, order="C")
        return super()._accept(rows, what, copy=copy)

    @cached_property
    def _each(self) -> list[Any]:
        rows = self._distinct
        return [rows[[row]] for row in range(len(self))] if sparse.issparse(rows) else list(rows)

    @cached_property
    def _pivots(self) -> tuple[list[int], np.ndarray] | None:
        """Examples far from each other, and their distances to all, of shape (pivots, examples)."""
        if not self._prune or len(self._each) < PIVOTED_ROWS:
            return None
        pivots, table = [0], [self._to_all(self._each[0])]
        while len(pivots) < PIVOTS:
            pivots.append(int(np.min(table, axis=0).argmax()))
            table.append(self._to_all(self._each[pivots[-1]]))
        distances = np.array(table)
        if not np.isfinite(distances).all():
            return None
        trials = [self._each[row] for row in sample_rows(len(self._each), 2)]
        for apart in [*distances, *map(self._to_all, trials)]:
            if (_floors(distances, apart[pivots]) > apart).any():
                return None
        return pivots, distances

    def _to_all(self, query: Any) -> np.ndarray:
        return _checked([self._function(query, example) for example in self._each])

    def _measure(self, queries: Any, want: Want) -> np.ndarray:
        if sparse.issparse(queries):
            return np.array([self._to_all(queries[[row]]) for row in range(queries.shape[0])])
        return np.array([self._to_nearest(query, want) for query in queries])

    def _to_nearest(self, query: np.ndarray, want: Want) -> np.ndarray:
        """Distances to all that might be wanted, and infinity for the rest."""
        if self._pivots is None:
            return self._to_all(query)
        (pivots, table), each = self._pivots, self._each
        floors = _floors(table, _checked([self._function(query, each[row]) for row in pivots]))
        order = floors.argsort()
        measured: list[float] = []
        nearest = [-math.inf] * want.k  # negated, so that the k-th is on top of the heap
        reach = want.reach(want.radius)
        for row in order:
            if floors[row] > reach:
                break
            measured.append(distance := self._function(query, each[row]))
            if want.k and distance < -nearest[0]:
                heapq.heapreplace(nearest, -distance)
                reach = want.reach(max(-nearest[0], 0))
        distances = np.full(len(each), math.inf)
        distances[order[: len(measured)]] = _checked(measured)
        return self._to_all(query) if (floors > distances).any() else distances


def _floors(table: np.ndarray, to_pivots: np.ndarray) -> np.ndarray:
    """The least that each example's distance can be."""
    return np.abs(table - to_pivots[:, None]).max(axis=0) - ROUNDING * (1 + to_pivots.max())


def _checked(given: Any) -> np.ndarray:
    distances = np.asarray(given, np.float64)
    if not (valid := distances >= -ROUNDING).all():
        raise InputError(
            f"The metric gave {distances[~valid][0]} as a distance. Make it give 0 or more: "
            "subtract a similarity from its highest value."
        )
    return np.maximum(distances, 0)
