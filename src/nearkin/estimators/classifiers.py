"""The classifiers that scikit-learn has too."""

import warnings
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn import neighbors

from nearkin.cluster import is_dask
from nearkin.errors import InputError
from nearkin.estimators.base import (
    SearchingNearest,
    SearchingWithin,
    describe_queries,
)
from nearkin.estimators.inputs import checked_targets
from nearkin.estimators.labels import refuse_unknown_weights
from nearkin.estimators.metrics import Measure
from nearkin.estimators.sharded import (
    ShardedExamples,
    can_shard,
    each_partition,
    head_of,
    is_mapped,
)
from nearkin.estimators.voting import Classifying
from nearkin.search import METRICS


class KNeighborsClassifier(Classifying, SearchingNearest, neighbors.KNeighborsClassifier):
    """Classify by a vote of the k nearest examples, as scikit-learn's class of this name does.

    Parameters
    ----------
    n_neighbors : k, the number of places in the vote
    weights : "uniform", "distance", or a function from an array of distances to their weights
    algorithm, leaf_size : the quickest exact route is chosen whatever these say. For a metric
        function, "ball_tree" is your word that it obeys the triangle inequality.
    p, metric, metric_params : the distance; every metric of scikit-learn's is accepted
    n_jobs : how many threads to use; by default, all that the user's limits allow
    ties : "shared": rows as far as the k-th share the places left, and a tied vote goes to the
        label with the nearest example. "first": earlier rows take the places, and a tied vote goes
        to the lowest label.
    class_weight : None, "balanced" or `{label: weight}` (for several outputs, also a list of them)

    Attributes
    ----------
    classes_ : array of shape (labels,), or a list of them for several outputs
    effective_metric_, effective_metric_params_, n_features_in_, feature_names_in_, n_samples_fit_,
    outputs_2d_ : as in scikit-learn

    Examples
    --------
    >>> model = KNeighborsClassifier(n_neighbors=2).fit([[1], [4]], ["pear", "apple"])
    >>> model.predict([[0]]).tolist()
    ['pear']
    """

    _sharded: ShardedExamples | None = None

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
        class_weight: Any = None,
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
        self.class_weight = class_weight

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Keep the examples.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (rows, columns). A Dask array or frame
            stays on its workers, and a memory map too large to copy stays on disk.
        y : array of shape (rows,) or (rows, outputs)
        sample_weight : array of shape (rows,), which scales each row's vote. A row of weight 0 is
            not an example.
        """
        self.__dict__.pop("_sharded", None)
        if not (is_dask(X) or is_mapped(X)):
            return super().fit(X, y, sample_weight)
        self._begin_fit(head_of(X))
        measure = Measure.of(self.metric, self.p, self.metric_params)
        y = y if is_dask(X) and is_dask(y) else checked_targets(self, y, len(X))
        if not can_shard(measure, y, sample_weight, self.class_weight):
            if is_mapped(X):
                return super().fit(X, y, sample_weight)
            raise InputError(
                f"Examples in Dask take one output, no sample_weight, no class_weight of 0, and "
                f"one of the metrics {', '.join(METRICS)}. For more, pass X.compute()."
            )
        sharded = ShardedExamples(X, y, measure, self.class_weight)
        refuse_unknown_weights(self.class_weight, sharded.classes)
        self._examples = self._sharded = sharded  # type: ignore[assignment]
        self.classes_, self.outputs_2d_, self.n_samples_fit_ = sharded.classes, False, sharded.count
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Add examples, with the same result as fitting all rows so far.

        Labels may be new. `classes` is optional, and names labels that have no example yet.
        """
        if self._sharded is not None:
            raise InputError("Examples in Dask or on disk cannot be added to. Call fit with all.")
        return super().partial_fit(X, y, classes, sample_weight)

    def predict(self, X: Any) -> np.ndarray:
        """Each query's label: an array of shape (queries,) or (queries, outputs).

        With `X=None`, each example is predicted from the others. Queries in Dask give a Dask array.
        """
        if self._sharded is not None:
            return self._ask_shards(X, table=False)
        return each_partition(self.predict, X) if is_dask(X) else super().predict(X)

    def predict_proba(self, X: Any) -> Any:
        """Each label's part of the votes, in the order of `classes_`.

        An array of shape (queries, labels), or a list of them for several outputs.
        """
        if self._sharded is not None:
            return self._ask_shards(X, table=True)
        if is_dask(X) and self._fitted() and not self.outputs_2d_:
            return each_partition(self.predict_proba, X)
        return super().predict_proba(X)

    def kneighbors(
        self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """The distances and rows of each query's nearest examples, as in `NearestNeighbors`."""
        if self._sharded is None:
            return super().kneighbors(X, n_neighbors, return_distance)
        k = self.n_neighbors if n_neighbors is None else n_neighbors
        lists = self._sharded.kneighbors(self._for_shards(X), k)
        return lists if return_distance else lists[1]

    def _ask_shards(self, X: Any, *, table: bool) -> Any:
        assert self._sharded is not None
        settings = self.n_neighbors, self.ties, self.weights or "uniform"
        return self._sharded.predict(self._for_shards(X), *settings, table=table)

    def _for_shards(self, X: Any) -> Any:
        if X is None:
            raise InputError(
                "Examples in Dask or on disk cannot be left out in turn. Give queries."
            )
        checked = self._checked(head_of(X) if is_dask(X) else X, reset=False)
        return X if is_dask(X) else checked.toarray() if sparse.issparse(checked) else checked


class RadiusNeighborsClassifier(Classifying, SearchingWithin, neighbors.RadiusNeighborsClassifier):
    """Classify by a vote of the examples within a radius.

    Parameters
    ----------
    radius : how far a neighbour may be
    outlier_label : the label of a query with no neighbour (one for each output, if a list),
        "most_frequent", or None to raise an error

    The other parameters and the attributes are those of `KNeighborsClassifier`.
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
        outlier_label: Any = None,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        ties: str = "shared",
        class_weight: Any = None,
    ) -> None:
        self.radius = radius
        self.weights = weights
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.p = p
        self.metric = metric
        self.outlier_label = outlier_label
        self.metric_params = metric_params
        self.n_jobs = n_jobs
        self.ties = ties
        self.class_weight = class_weight

    @property
    def outlier_label_(self) -> list[Any] | None:
        """For each output, the label of a query with no neighbour."""
        outputs, given = self._outputs, self.outlier_label
        if isinstance(given, str) and given == "most_frequent":
            return [
                labels.classes[
                    np.bincount(labels.voters.labels, labels.voters.row_weights).argmax()
                ]
                for labels in outputs
            ]
        if given is None:
            return None
        return list(given) if np.ndim(np.asarray(given, object)) else [given] * len(outputs)

    def _publish(self) -> None:
        super()._publish()
        if isinstance(self.outlier_label, str) and self.outlier_label == "most_frequent":
            return
        if (given := self.outlier_label_) is None:
            return
        if len(given) != len(self._outputs):
            raise InputError(
                f"Give one outlier_label, or one for each of {len(self._outputs)} outputs."
            )
        for labels, label in zip(self._outputs, given, strict=True):
            kind = labels.classes.dtype.kind
            if np.ndim(label) or (kind != "O" and isinstance(label, str) != (kind == "U")):
                raise TypeError(
                    f"outlier_label must be one label of the same kind as those in y, such as "
                    f"{labels.classes.tolist()[0]!r}, not {label!r}."
                )

    def _without_voters(self, output: int, queries: np.ndarray) -> Any:
        if (labels := self.outlier_label_) is None:
            raise InputError(
                f"No neighbors found within the radius for {describe_queries(queries)}. "
                "Widen the radius, or set outlier_label."
            )
        if labels[output] not in self._outputs[output].classes.tolist():
            warnings.warn(
                f"Outlier label {labels[output]} is not in training classes, so the probabilities "
                "of queries with no neighbour are all 0.",
                stacklevel=3,
            )
        return labels[output]
