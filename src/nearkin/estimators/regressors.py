"""Regressors: the mean of the neighbours' targets, weighted as their votes would be."""

import warnings
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn import neighbors

from nearkin.errors import InputError
from nearkin.estimators.base import (
    Searching,
    SearchingNearest,
    SearchingWithin,
    nobody_voted,
)
from nearkin.estimators.inputs import checked_targets
from nearkin.search import Copies, Neighbours
from nearkin.search.others.pooling import Pooling
from nearkin.search.ragged import sums_of_others
from nearkin.vote import Weights, weigh


class _GroupSums:
    def __init__(self, copies: Copies, values: np.ndarray) -> None:
        self.copies, self._values = copies, values
        self.sums = np.add.reduceat(values[copies.members], copies.starts[:-1])

    @cached_property
    def others(self) -> np.ndarray:
        """For each row, the sum over its copies."""
        others, members = np.zeros_like(self._values), self.copies.members
        others[members] = sums_of_others(self._values[members], self.copies.starts)
        return others


class Targets:
    """The examples' targets, of shape (examples, outputs)."""

    def __init__(self, values: np.ndarray) -> None:
        self.values = values
        self._group_sums: _GroupSums | None = None

    def __reduce__(self) -> tuple[type, tuple[np.ndarray]]:
        return Targets, (self.values,)

    def means(self, found: Neighbours, ties: str, weights: Weights) -> np.ndarray:
        """Array of shape (queries, outputs); NaN where no neighbour has any weight."""
        placed, strengths = weigh(found, ties, weights)
        strengths = np.ones(len(placed.rows)) if strengths is None else strengths
        totals = np.bincount(placed.owners, strengths * placed.counts, len(placed))
        return self._sums(placed, strengths) / np.where(totals > 0, totals, np.nan)[:, None]

    def _sums(self, placed: Neighbours, strengths: np.ndarray) -> np.ndarray:
        """For each query, the sum of strength × target over the rows that its entries stand for."""

        def added(table: np.ndarray, picks: np.ndarray, parts: np.ndarray) -> np.ndarray:
            return (
                sparse.csr_array((parts, picks, placed.starts), (len(placed), len(table))) @ table
            )

        if placed.sums is not None:
            return added(placed.sums, np.arange(len(strengths)), strengths)
        if placed.groups is None or (copies := placed.copies) is None:
            return added(self.values, placed.rows, strengths)
        known = self._group_sums
        if known is None or known.copies is not copies:
            known = self._group_sums = _GroupSums(copies, self.values)
        grouped = whole = placed.groups >= 0
        sums = np.zeros((len(placed), self.values.shape[1]))
        if placed.own is not None:
            inside = grouped & (placed.groups == placed.own_groups[placed.owners])
            sums += added(known.others, placed.own[placed.owners], strengths * inside)
            whole = grouped & ~inside
        sums += added(known.sums, placed.groups * grouped, strengths * whole)
        return sums + added(self.values, placed.rows, strengths * ~grouped)


class Regressing(Searching):
    def fit(self, X: Any, y: Any) -> Self:
        """Keep the examples.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (rows, columns)
        y : array of shape (rows,) or (rows, outputs)
        """
        rows = self._begin_fit(X)
        given = checked_targets(self, y, rows.shape[0])
        values = np.array(given.reshape(len(given), -1), np.float64, order="C")
        if not (finite := np.isfinite(values).all(axis=1)).all():
            raise InputError(
                f"Input y contains NaN or infinity, first at row {finite.argmin()}. Drop such rows."
            )
        self._targets, self._target_shape = Targets(values), given.shape[1:]
        self._pooling = Pooling(amounts=values)
        self._fit_examples(rows)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Each query's target: an array of shape (queries,) or (queries, outputs).

        With `X=None`, each example is predicted from the others.
        """
        self._fitted()
        targets, ties = self._targets, self.ties
        (means,) = self._weighed(lambda found, weights: (targets.means(found, ties, weights),), X)
        if len(silent := np.flatnonzero(np.isnan(means[:, 0]))):
            self._without_voters(silent)
        return means.reshape(-1, *self._target_shape)

    def _without_voters(self, queries: np.ndarray) -> None:
        raise nobody_voted(queries)


class KNeighborsRegressor(Regressing, SearchingNearest, neighbors.KNeighborsRegressor):
    """Predict the mean target of the k nearest examples.

    The parameters are those of `KNeighborsClassifier`. With `ties="shared"`, rows as far as the
    k-th share the places left, so the prediction does not depend on the order of the rows.

    Examples
    --------
    >>> KNeighborsRegressor(n_neighbors=1).fit([[0], [2]], [10, 20]).predict([[1]]).tolist()
    [15.0]
    """

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        weights: Any = "uniform",
        algorithm: str = "auto",
        leaf_size: int = 30,
        p: float | None = 2,
        metric: Any = "minkowski",
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        ties: str = "shared",
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.p = p
        self.metric = metric
        self.metric_params = metric_params
        self.n_jobs = n_jobs
        self.ties = ties


class RadiusNeighborsRegressor(Regressing, SearchingWithin, neighbors.RadiusNeighborsRegressor):
    """Predict the mean target of the examples within `radius`; NaN, with a warning, if none is.

    The other parameters are those of `KNeighborsClassifier`. `ties` has no effect, since every row
    within the radius has a place.
    """

    def __init__(
        self,
        radius: float = 1.0,
        *,
        weights: Any = "uniform",
        algorithm: str = "auto",
        leaf_size: int = 30,
        p: float | None = 2,
        metric: Any = "minkowski",
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        ties: str = "shared",
    ) -> None:
        self.radius = radius
        self.weights = weights
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.p = p
        self.metric = metric
        self.metric_params = metric_params
        self.n_jobs = n_jobs
        self.ties = ties

    def _without_voters(self, queries: np.ndarray) -> None:
        # Programs filter this warning by its text, so the text is scikit-learn's.
        warnings.warn(
            "One or more samples have no neighbors within specified radius; predicting NaN.",
            stacklevel=3,
        )
