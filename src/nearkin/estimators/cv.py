"""A classifier that chooses its own k and weights."""

from collections.abc import Iterator
from copy import copy
from itertools import product
from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.stats import rankdata
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import check_cv
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_is_fitted, column_or_1d

from nearkin.errors import InputError
from nearkin.estimators.classifiers import KNeighborsClassifier
from nearkin.estimators.examples import Arrays
from nearkin.estimators.inputs import checked_targets, checked_weights
from nearkin.estimators.labels import refuse_unknown_weights
from nearkin.estimators.trial import Trial
from nearkin.table import Reading
from nearkin.validation.repeats import identical_pairs, kinds_of_row
from nearkin.vote import WEIGHTS

# Scores this close are equal, whatever order their sums were taken in.
SCORE_DIGITS = 12


class KNeighborsClassifierCV(ClassifierMixin, BaseEstimator):
    """`KNeighborsClassifier` with the k and weights that score best, chosen from one search.

    Parameters
    ----------
    n_neighbors : the values of k to try, or a number n for 1 to n (fewer, if rows are few)
    weights : the weights to try: one, or a list
    cv : None to leave out each row in turn, together with its copies unless chance alone would
        give that many. Otherwise as in `GridSearchCV`, with one search for each split.
    scoring : one name or function, as in `GridSearchCV`; by default, accuracy

    The other parameters are those of `KNeighborsClassifier`.

    Attributes
    ----------
    n_neighbors_, weights_ : the choice. Of equal scores, the first in `cv_results_` wins.
    best_estimator_, best_params_, best_score_, best_index_, cv_results_ : as in `GridSearchCV`

    Examples
    --------
    >>> X, y = [[0], [1], [2], [3], [10], [11], [12], [13]], list("aaaabbbb")
    >>> KNeighborsClassifierCV([3, 7], weights="uniform").fit(X, y).n_neighbors_
    3
    """

    def __init__(
        self,
        n_neighbors: Any = 30,
        *,
        weights: Any = WEIGHTS,
        cv: Any = None,
        scoring: Any = None,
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
        self.cv = cv
        self.scoring = scoring
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.p = p
        self.metric = metric
        self.metric_params = metric_params
        self.n_jobs = n_jobs
        self.ties = ties
        self.class_weight = class_weight

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(KNeighborsClassifier(metric=self.metric)).input_tags
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Score every candidate, and keep all the examples under the best.

        `sample_weight` scales both votes and scores. `groups` goes to the splitter in `cv`.
        """
        if groups is not None and (self.cv is None or isinstance(self.cv, Integral)):
            raise InputError("To keep groups together, pass a splitter such as cv=GroupKFold().")
        if not (self.scoring is None or isinstance(self.scoring, str) or callable(self.scoring)):
            raise InputError(f"scoring must be one name or one function, not {self.scoring!r}.")
        own = ("n_neighbors", "weights", "cv", "scoring")
        shared = {name: value for name, value in self.get_params(False).items() if name not in own}
        model = KNeighborsClassifier(**shared)
        rows = model._begin_fit(X)
        y = column_or_1d(checked_targets(self, y, rows.shape[0]), warn=True)
        weights = checked_weights(sample_weight, len(y))
        model._fit_labelled(rows, y, weights, None)
        refuse_unknown_weights(self.class_weight, model.classes_)

        splits = []
        if self.cv is not None:
            splits = list(check_cv(self.cv, y, classifier=True).split(rows, y, groups))
        ks, weightings = self._ks(model, splits), self._weightings()
        scores = np.array(
            [
                trial.scores(ks, weightings, self.scoring)
                for trial in self._trials(model, rows, y, weights, splits)
            ]
        )
        self._record(
            [dict(zip(own, pair, strict=False)) for pair in product(ks, weightings)], scores
        )
        self.best_estimator_ = model.set_params(**self.best_params_)
        self.__dict__.pop("feature_names_in_", None)
        for name in vars(model).keys() & {"classes_", "n_features_in_", "feature_names_in_"}:
            setattr(self, name, getattr(model, name))
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Each query's label: an array of shape (queries,)."""
        return self._best().predict(X)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each label's part of the votes: an array of shape (queries, labels)."""
        return self._best().predict_proba(X)

    def kneighbors(
        self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """As `KNeighborsClassifier.kneighbors`."""
        return self._best().kneighbors(X, n_neighbors, return_distance)

    def _best(self) -> KNeighborsClassifier:
        if "best_estimator_" not in vars(self):
            check_is_fitted(self, "best_estimator_")
        return self.best_estimator_

    def _ks(self, model: KNeighborsClassifier, splits: list[Arrays]) -> list[int]:
        examples = model._examples
        fewest = min((len(train) for train, _ in splits), default=examples.count - 1)
        most = fewest - (examples.count - len(examples.searcher))
        if examples.count < 2:
            raise InputError("k cannot be chosen from 1 sample. Give at least two rows.")
        if isinstance(self.n_neighbors, Integral) and int(self.n_neighbors) > 0:
            return list(range(1, max(min(int(self.n_neighbors), most), 1) + 1))
        ks = np.asarray(self.n_neighbors)
        if ks.ndim != 1 or ks.dtype.kind not in "iu" or ks.min(initial=1) < 1 or not len(ks):
            raise InputError(
                f"n_neighbors must be a whole number of at least 1, or a list of them, not "
                f"{self.n_neighbors!r}."
            )
        return ks.tolist()

    def _weightings(self) -> list[Any]:
        given = self.weights if isinstance(self.weights, list | tuple) else [self.weights]
        if not given:
            raise InputError("weights is empty. Give 'uniform', 'distance' or both.")
        for weights in given:
            if not (weights is None or callable(weights) or weights in WEIGHTS):
                raise InputError(f"Unknown weights {weights!r}. Give 'uniform' or 'distance'.")
        return ["uniform" if weights is None else weights for weights in given]

    def _trials(
        self,
        model: Any,
        rows: Any,
        y: np.ndarray,
        weights: np.ndarray | None,
        splits: list[Arrays],
    ) -> Iterator[Trial]:
        if not splits:
            yield Trial(model, None, y, weights, _has_copies(model, rows, y))
        for train, test in splits:
            known = rows[:, train] if self.metric == "precomputed" else rows
            parts = (None, None) if weights is None else (weights[train], weights[test])
            fitted = copy(model)
            fitted._fit_labelled(known[train], y[train], parts[0], model.classes_)
            yield Trial(fitted, known[test], y[test], parts[1], False)

    def _record(self, candidates: list[dict[str, Any]], scores: np.ndarray) -> None:
        means = scores.mean(axis=0)
        ranks = rankdata(-np.nan_to_num(means, nan=-np.inf).round(SCORE_DIGITS), method="min")
        self.cv_results_ = {
            "params": candidates,
            **{f"param_{name}": np.array([c[name] for c in candidates]) for name in candidates[0]},
            **{f"split{split}_test_score": row for split, row in enumerate(scores)},
            "mean_test_score": means,
            "std_test_score": scores.std(axis=0),
            "rank_test_score": ranks.astype(int),
        }
        self.best_index_ = int(ranks.argmin())
        self.best_params_ = candidates[self.best_index_]
        self.best_score_ = float(means[self.best_index_])
        self.n_neighbors_, self.weights_ = self.best_params_.values()


def _has_copies(model: KNeighborsClassifier, rows: Any, y: np.ndarray) -> bool:
    """Whether rows at distance 0 are one observation, and so must be left out together."""
    if sparse.issparse(rows) or model.metric == "precomputed":
        return True
    cells = rows if rows.dtype in (np.float32, np.float64) else rows.astype(np.float64)
    if (kinds := kinds_of_row(cells)) is None:
        return False
    readings = [Reading(str(column), "number") for column in range(cells.shape[1])]
    return not identical_pairs(readings, cells, model.classes_.searchsorted(y), kinds).by_chance
