"""`KNeighborsClassifier` for examples that stay where they are: in Dask, or in a memory map."""

from collections.abc import Callable
from functools import partial
from operator import getitem
from typing import Any

import numpy as np

from nearkin.cluster import current_client, is_dask
from nearkin.errors import InputError
from nearkin.estimators.labels import encode, label_weights_of
from nearkin.estimators.metrics import Measure
from nearkin.large.memory import memory_limit
from nearkin.search import METRICS, Index, Metric, Neighbours
from nearkin.search.rows import as_matrix, prepare
from nearkin.shards import Arrays, Question, Shard, Stored
from nearkin.vote import NO_WINNER, Voters, Weights, balanced_weights, vote

# A memory map is searched in place if it is larger than this share of the memory.
MEMORY_SHARE = 0.25


def can_shard(measure: Measure, y: Any, sample_weight: Any, class_weight: Any) -> bool:
    """Whether a shard can be searched knowing nothing of the others, and its rows vote alike."""
    weights = class_weight.values() if isinstance(class_weight, dict) else ()
    native = measure.name in METRICS and measure.params.get("w") is None
    native &= measure.params.keys() <= {"p", "w"}
    return native and sample_weight is None and y.ndim == 1 and all(weights)


def is_mapped(X: Any) -> bool:
    """Whether `X` is a memory map too large to copy."""
    return isinstance(X, np.memmap) and X.nbytes > MEMORY_SHARE * memory_limit()


def head_of(X: Any) -> Any:
    """A row with the columns of a Dask array or frame, for scikit-learn's checks of them."""
    if not hasattr(X, "columns"):
        return np.zeros((1, *X.shape[1:]), X.dtype)
    import pandas as pd

    return pd.DataFrame(np.zeros((1, len(X.columns))), columns=X.columns)


class ShardedExamples:
    """Labelled examples in shards."""

    def __init__(self, X: Any, y: Any, measure: Measure, class_weight: Any) -> None:
        self.measure = measure
        index_of = partial(Index, metric=measure.name, p=measure.params.get("p", 2), copy=False)
        self.searcher: Any
        if is_dask(X):
            from nearkin.cluster.partitions import matching, partitions, task
            from nearkin.cluster.spread import Spread

            pairs = enumerate(zip(partitions(X), matching(X, y), strict=True))
            shards = [task(_partition_shard, index_of, number, *pair) for number, pair in pairs]
            self.searcher = Spread(current_client(), shards)
            summaries = self.searcher.summaries
            self.classes = np.unique(np.concatenate([each.classes for each in summaries]))
            self.searcher.codes = [self.classes.searchsorted(each.classes) for each in summaries]
            counts = np.concatenate([each.label_counts for each in summaries])
            codes = np.concatenate(self.searcher.codes)
        else:
            self.classes, codes = encode(y)
            read = partial(_mapped_shard, index_of, X, codes, self.classes)
            self.searcher, counts = Stored(len(X), X.shape[1], read, memory_limit()), None
            for piece in self.searcher.pieces:
                read(piece)  # refuses NaN now, not at the first query
        self.count = self.searcher.count
        self._label_weights = label_weights_of(class_weight, self.classes)
        if isinstance(class_weight, str):
            self._label_weights = balanced_weights(codes, len(self.classes), counts)

    def predict(self, X: Any, k: int, ties: str, weights: Weights, *, table: bool) -> Any:
        """Labels or, as a `table`, probabilities. They are a Dask array if `X` is in Dask."""
        reduce = partial(_vote, ties, weights, None if table else self.classes)
        form = (np.float64, (len(self.classes),)) if table else (self.classes.dtype, ())
        return self._answer(reduce, X, k, ties, [form])[0]

    def kneighbors(self, X: Any, k: int) -> Arrays:
        return self._answer(_listed, X, k, "first", [(np.float64, (k,)), (np.int64, (k,))])

    def _answer(self, reduce: Callable, X: Any, k: int, ties: str, forms: list[Any]) -> Arrays:
        question = Question(k, ties, len(self.classes), self._label_weights, reduce)
        if not is_dask(X) or isinstance(self.searcher, Stored):
            return self.searcher.answer(question, _as_queries(X))
        from nearkin.cluster.partitions import as_array, partitions, task

        answers = self.searcher.answers(question, [task(_as_queries, p) for p in partitions(X)])
        return tuple(
            as_array([task(getitem, answer, part) for answer in answers], X, *form)
            for part, form in enumerate(forms)
        )


def each_partition(method: Callable[[Any], np.ndarray], X: Any) -> Any:
    """`method` of a model that fits in memory, over partitioned queries, as a Dask array."""
    from nearkin.cluster.partitions import as_array, constant, partitions, task

    like, shipped = method(head_of(X))[:0], constant(method)
    tasks = [task(_unless_empty, shipped, part, like) for part in partitions(X)]
    return as_array(tasks, X, like.dtype, like.shape[1:])


def _unless_empty(method: Callable, queries: Any, nothing: np.ndarray) -> np.ndarray:
    return method(queries) if len(queries) else nothing


def _partition_shard(index_of: Callable, number: int, rows: Any, labels: Any) -> Shard | None:
    if not (len(rows) or len(labels)):
        return None
    try:
        classes, codes = encode(np.asarray(labels))
        # Dask gives each task one thread, and runs as many tasks as a worker has threads.
        return Shard(index_of(rows, threads=1), codes, classes)
    except InputError as error:
        raise InputError(f"In partition {number}: {error}") from None


def _mapped_shard(
    index_of: Callable, X: np.ndarray, codes: np.ndarray, classes: np.ndarray, piece: slice
) -> Shard:
    try:
        return Shard(index_of(X[piece]), codes[piece], classes)
    except InputError as error:
        raise InputError(f"In the rows from {piece.start:,} on: {error}") from None


def _as_queries(X: Any) -> np.ndarray:
    return prepare(as_matrix(X, "queries"), "queries", Metric(2), 1, copy=False)


def _vote(
    ties: str,
    weights: Weights,
    classes: np.ndarray | None,
    found: Neighbours,
    voters: Voters,
    rows: np.ndarray,
) -> Arrays:
    outcome = vote(found, voters, ties, weights)
    if (outcome.winners == NO_WINNER).any():
        raise InputError("The weights function gave all of a query's neighbours a weight of 0.")
    return (outcome.probabilities if classes is None else classes[outcome.winners],)


def _listed(found: Neighbours, voters: Voters, rows: np.ndarray) -> Arrays:
    distances, numbers = found.table()
    return distances, rows[numbers]
