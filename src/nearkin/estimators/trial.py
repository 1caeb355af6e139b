"""Every candidate k and weighting, scored on one split from one search."""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
from sklearn.metrics import get_scorer

from nearkin.errors import InputError
from nearkin.estimators.base import reduce_weighed
from nearkin.estimators.classifiers import KNeighborsClassifier
from nearkin.estimators.examples import Arrays, Reduce
from nearkin.estimators.sweep import winners_at
from nearkin.search import Neighbours
from nearkin.shards import keep_neighbours
from nearkin.vote import Weights

# Cells of a sweep's (queries, k) tables. Smaller batches cost more calls, and larger gain nothing.
SWEEP_CELLS = 1 << 17


class Trial:
    """A fitted model and the rows that score it; None for its own, each left out in turn."""

    def __init__(
        self, model: Any, queries: Any, y: np.ndarray, weights: np.ndarray | None, copies: bool
    ) -> None:
        self._model, self._queries, self._leave_copies = model, queries, copies
        self._y, self._weights = y, weights
        self._voters = model._outputs[0].voters

    def scores(self, ks: list[int], weightings: list[Any], scoring: Any) -> np.ndarray:
        """One for each k and, within that, each weighting."""
        if scoring not in (None, "accuracy", "balanced_accuracy") or any(map(callable, weightings)):
            return self._by_scorer(ks, weightings, get_scorer(scoring or "accuracy"))
        voters, ties = self._voters, self._model.ties
        rising, order = np.unique(ks, return_inverse=True)

        def sweep(found: Neighbours) -> Arrays:
            each = (winners_at(rising, found, voters, ties, weights) for weights in weightings)
            return tuple(winners.astype(voters.labels.dtype) for winners in each)

        truth = self._model.classes_.searchsorted(self._y)
        worth = np.ones(len(truth)) if self._weights is None else self._weights
        if scoring == "balanced_accuracy":
            totals = np.bincount(truth, worth)
            worth = worth / np.where(totals > 0, totals, 1)[truth]
        right = [
            np.einsum("i,ij->j", worth, winners == truth[:, None])
            for winners in self._search(sweep, max(ks))
        ]
        return np.transpose(right)[order].ravel() / worth.sum()

    def _search(self, reduce: Reduce, k: int) -> Arrays:
        most = min(self._voters.batch_size, max(SWEEP_CELLS // k, 256))
        examples, pooling = self._model._examples, self._model._pooling
        return examples.answer(reduce, self._queries, k, None, most, pooling, self._leave_copies)

    def _by_scorer(self, ks: list[int], weightings: list[Any], scorer: Callable) -> np.ndarray:
        batches = keep_neighbours(lambda reduce: self._search(reduce, max(ks)))
        rows = self._model._fit_X if self._queries is None else self._queries
        extra = {} if self._weights is None else {"sample_weight": self._weights}
        candidate, scores = _Searched(), []
        candidate.__dict__.update(vars(self._model), _queries=rows, _batches=batches)
        candidate._left_out = self._queries is None
        for k, weights in product(ks, weightings):
            candidate.n_neighbors, candidate.weights = k, weights
            scores.append(scorer(candidate, rows, self._y, **extra))
        return np.array(scores)


class _Searched(KNeighborsClassifier):
    """A fitted classifier that already has the neighbours of one set of queries."""

    _queries: Any
    _left_out: bool
    _batches: list[tuple[np.ndarray, Neighbours]]

    def _weighed(
        self, reduce: Callable[[Neighbours, Weights], Arrays], X: Any, most: int | None = None
    ) -> Arrays:
        if X is self._queries:
            nearest = [(at, found.cut(self.n_neighbors)) for at, found in self._batches]
            return reduce_weighed(reduce, nearest, self.weights)
        if self._left_out:
            raise InputError(
                "With cv=None each row is left out in turn, so a scorer must predict the very X "
                "that it is given. To predict other rows, pass cv=5 or a splitter."
            )
        return super()._weighed(reduce, X, most)
