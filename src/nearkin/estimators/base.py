"""What every estimator shares: taking in rows, and searching them."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import joblib
import numpy as np
from scipy import sparse
from sklearn.neighbors import BallTree, KDTree
from sklearn.utils.validation import check_is_fitted, validate_data

from nearkin.errors import InputError
from nearkin.estimators.examples import Arrays, Examples, Reduce
from nearkin.estimators.inputs import plain_numbers
from nearkin.estimators.listing import as_lists, as_table, trim
from nearkin.estimators.metrics import Measure
from nearkin.search import Neighbours
from nearkin.search.gathering import Gathered
from nearkin.search.others.pooling import Pooling
from nearkin.shards import keep_neighbours
from nearkin.vote import TIES, Weights

# The other sparse formats drop or invent zeros, and a stored zero is a neighbour at distance 0.
GRAPH_FORMATS = ("csr", "csc", "coo", "lil")
# For answers that read only the earliest of the rows that tie.
_EARLIEST = Pooling()


class Searching:
    """Comes before a class of `sklearn.neighbors` among the bases, and takes over its search."""

    algorithm: str
    metric: Any
    metric_params: dict[str, Any] | None
    n_features_in_: int
    n_jobs: int | None
    p: float | None
    ties: str
    weights: Any
    _examples: Examples
    _pooling: Pooling
    _reach: Any

    @property
    def effective_metric_(self) -> Any:
        """The metric in use: "euclidean" for Minkowski with p=2, and so on."""
        return self._examples.measure.metric

    @property
    def effective_metric_params_(self) -> dict[str, Any]:
        """The metric's parameters, with any that were learnt from the examples."""
        return self._examples.measure.params | getattr(self._examples.searcher, "learnt", {})

    @property
    def _fit_X(self) -> Any:
        """The name under which scikit-learn's graph functions look for the examples."""
        return self._examples.rows

    def __sklearn_is_fitted__(self) -> bool:
        return "_examples" in vars(self)

    def _begin_fit(self, X: Any) -> Any:
        """Check the parameters and forget any earlier fit; returns the checked rows."""
        self._validate_params()  # type: ignore[attr-defined]
        if self.ties not in TIES:
            raise InputError(f"ties must be 'shared' or 'first', not {self.ties!r}.")
        if isinstance(X, BallTree | KDTree):
            X = np.asarray(X.data)
        elif hasattr(X, "n_samples_fit_"):
            X = X._fit_X
        vars(self).pop("_examples", None)
        return self._checked(X, reset=True)

    def _fit_examples(self, rows: Any, kept: np.ndarray | None = None) -> None:
        measure = Measure.of(self.metric, self.p, self.metric_params)
        self._examples = Examples(rows, kept, measure, self._threads(), self.algorithm)
        self.n_samples_fit_ = self._examples.count

    def _checked(self, X: Any, *, reset: bool) -> Any:
        """`X` as an array or in CSR form. Its values are checked by the search, in its own pass."""
        matrix, names = plain_numbers(X)
        if matrix is not None:
            if reset:
                self.n_features_in_ = matrix.shape[1]
                vars(self).pop("feature_names_in_", None)
                if names is not None:
                    self.feature_names_in_ = np.array(names, object)
                return matrix
            known = self.__dict__.get("feature_names_in_")
            same_names = names == (None if known is None else known.tolist())
            if same_names and matrix.shape[1] == self.n_features_in_:
                return matrix
        if self.metric == "precomputed" and sparse.issparse(X) and X.format not in GRAPH_FORMATS:
            raise TypeError(
                f"The {X.format!r} format is not supported due to its handling of explicit zeros. "
                "Give precomputed distances in CSR format."
            )
        return validate_data(self, X, reset=reset, accept_sparse="csr", ensure_all_finite=False)

    def _threads(self) -> int | None:
        return None if self.n_jobs in (None, -1) else joblib.effective_n_jobs(self.n_jobs)

    def _fitted(self) -> Examples:
        if "_examples" not in self.__dict__:
            check_is_fitted(self)
        return self._examples

    def _answer(
        self,
        reduce: Reduce,
        X: Any,
        k: int | None,
        radius: float | None = None,
        most: int | None = None,
        pooling: Pooling = _EARLIEST,
        *,
        by_row: bool = False,
    ) -> Arrays:
        examples = self._fitted()
        examples.searcher.threads = self._threads()
        queries = None if X is None else self._checked(X, reset=False)
        return examples.answer(reduce, queries, k, radius, most, pooling, by_row=by_row)

    def _weighed(
        self, reduce: Callable[[Neighbours, Weights], Arrays], X: Any, most: int | None = None
    ) -> Arrays:
        """`_answer` for an estimator that predicts: `reduce` is also given the weights to use."""
        k, radius = self._reach()
        weights = self.weights or "uniform"
        pooling = self._pooling if self.ties == "shared" else _EARLIEST
        if k is None or not callable(weights):
            return self._answer(
                lambda found: reduce(found, weights),
                X,
                k,
                radius,
                most,
                pooling,
                by_row=not callable(weights),
            )
        batches = keep_neighbours(lambda note: self._answer(note, X, k, None, most, pooling))
        return reduce_weighed(reduce, batches, weights)


class SearchingNearest(Searching):
    n_neighbors: int

    def kneighbors(
        self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """The nearest examples to each query, nearest first; equal distances are listed by row.

        Parameters
        ----------
        X : array or sparse matrix of shape (queries, columns), or None for the examples
            themselves, each left out of its own neighbours
        n_neighbors : by default, the estimator's
        return_distance : if false, only the rows are returned

        Returns
        -------
        distances, rows : arrays of shape (queries, n_neighbors)
        """
        examples = self._fitted()
        k = operator.index(self.n_neighbors if n_neighbors is None else n_neighbors)
        if X is None and self.ties == "first" and 0 < k < len(examples.searcher) - 1:
            distances, rows = self._others_as_scikit_learn(k)
        else:
            distances, rows = self._answer(as_table, X, k)
        rows = examples.as_given(rows).astype(np.intp, copy=False)
        return (distances, rows) if return_distance else rows

    def _others_as_scikit_learn(self, k: int) -> Arrays:
        """It finds k + 1 and drops the query or, if earlier copies crowd that out, the first."""
        distances, rows = self._answer(as_table, None, k)
        if distances[:, -1].all() or self.metric == "precomputed":
            return distances, rows
        distances, rows = self._answer(as_table, None, k + 1)
        earlier = self._examples.as_given(rows[:, k]) < np.arange(len(rows))
        crowded = (earlier & (distances[:, k] == 0))[:, None]
        return distances[:, :k].copy(), np.where(crowded, rows[:, 1:], rows[:, :k])

    def _reach(self) -> tuple[int | None, float | None]:
        return self.n_neighbors, None


class SearchingWithin(Searching):
    radius: float

    def radius_neighbors(
        self,
        X: Any = None,
        radius: Any = None,
        return_distance: bool = True,
        sort_results: bool = False,
    ) -> Any:
        """The examples within a radius of each query, the boundary included.

        Parameters
        ----------
        X : array or sparse matrix of shape (queries, columns), or None for the examples
            themselves, each left out of its own neighbours
        radius : a number, or an array of shape (queries,); by default, the estimator's
        return_distance : if false, only the rows are returned
        sort_results : list the nearest first, not the earliest row

        Returns
        -------
        distances, rows : arrays of shape (queries,), each item an array
        """
        examples = self._fitted()
        if sort_results and not return_distance:
            raise InputError("return_distance must be True to sort the results by distance.")
        radius = self.radius if radius is None else radius
        if radius is None or not np.min(radius) >= 0:
            raise InputError(f"The radius must be a number of 0 or more, not {radius}.")

        reduce = partial(
            as_lists, examples.as_given, sort_results, return_distance or np.ndim(radius) > 0
        )
        lists = self._answer(reduce, X, None, float(np.max(radius)), by_row=not sort_results)
        if np.ndim(radius):
            trim(lists, np.ravel(radius))
        return lists if return_distance else lists[-1]

    def _reach(self) -> tuple[int | None, float | None]:
        return None, self.radius


def reduce_weighed(
    reduce: Callable[[Neighbours, Weights], Arrays],
    batches: list[tuple[np.ndarray, Neighbours]],
    weights: Weights,
) -> Arrays:
    """Reduce the batches of `keep_neighbours`.

    A function is called once, on the distances of all the queries, as scikit-learn calls it. One
    that scales by their mean or spread would otherwise depend on where the batches were cut.
    """
    count = sum(len(found) for _, found in batches)
    given, answers = None, Gathered(count)
    if callable(weights):
        distances = np.empty((count, batches[0][1].k or 0))
        for positions, found in batches:
            distances[positions] = as_table(found)[0]
        given = np.asarray(weights(distances))
        if given.shape != distances.shape:
            raise InputError(
                f"The weights function was given distances of shape {distances.shape}, and gave "
                f"shape {given.shape}. Return one weight for each distance."
            )
    for positions, found in batches:
        own = weights if given is None else lambda _, part=given[positions]: part
        answers.put(positions, reduce(found, own))
    return answers.arrays()


def describe_queries(queries: np.ndarray) -> str:
    others = f" and {len(queries) - 1} more" if len(queries) > 1 else ""
    return f"query {queries[0]} (counting from 0){others}"


def nobody_voted(queries: np.ndarray) -> InputError:
    return InputError(
        f"No neighbour has a vote for {describe_queries(queries)}: all have weight 0, or no "
        "column in common with the query. Change the weights, or fill in some of its gaps."
    )
