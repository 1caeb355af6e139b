"""The model of `nearkin.fit`, as an estimator."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from nearkin import api
from nearkin.cluster import is_dask
from nearkin.estimators.inputs import checked_targets
from nearkin.estimators.labels import encode, refuse_unknown_weights
from nearkin.estimators.sharded import head_of
from nearkin.table import as_column, read_labels


class AutoKNNClassifier(ClassifierMixin, BaseEstimator):
    """A classifier that chooses its own scale, metric, column weights, k and vote.

    It takes data frames as they are, with text, dates and gaps. Each parameter is the option of
    `nearkin.fit` with that name, and None leaves it to be chosen.

    Attributes
    ----------
    model_ : the `Model`, to print, save, or ask for its `score` and `explain`
    classes_, n_features_in_, feature_names_in_ : as in scikit-learn

    Examples
    --------
    >>> X, y = [[0], [1], [2], [10], [11], [12]], list("aaabbb")
    >>> model = AutoKNNClassifier().fit(X, y)
    >>> model.predict([[3], [1000000]]).tolist(), model.predict_unsure([[3], [1000000]]).tolist()
    (['a', 'b'], [False, True])
    """

    def __init__(
        self,
        *,
        k: int | None = None,
        weights: str | None = None,
        class_weight: Any = None,
        ties: str | None = None,
        scale: str | None = None,
        metric: str | None = None,
        p: float | None = None,
        feature_weights: Any = None,
        optimise: str | None = None,
        cap: Any = None,
        missing: Any = (),
        use: Any = None,
        ignore: Any = None,
        categories: Any = None,
        ordered: bool | int | None = None,
        unsure: float | None = None,
        max_distance: float | None = None,
    ) -> None:
        self.k = k
        self.weights = weights
        self.class_weight = class_weight
        self.ties = ties
        self.scale = scale
        self.metric = metric
        self.p = p
        self.feature_weights = feature_weights
        self.optimise = optimise
        self.cap = cap
        self.missing = missing
        self.use = use
        self.ignore = ignore
        self.categories = categories
        self.ordered = ordered
        self.unsure = unsure
        self.max_distance = max_distance

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Choose the settings, and keep the examples.

        Parameters
        ----------
        X : data frame, or array of shape (rows, columns)
        y : array of shape (rows,)
        groups : array of shape (rows,), naming rows to be left out together when choosing
        """
        rows = self._checked(X, reset=True)
        targets = column_or_1d(checked_targets(self, y, len(rows)), warn=True)
        classes, codes = encode(targets)
        refuse_unknown_weights(self.class_weight, classes)
        options = self.get_params(deep=False) | {"group": groups}
        # `nearkin.fit` reads "Cat" and "cat" as one label, and a blank as none. Estimators may not.
        names = _names(classes, self.missing)
        if isinstance(self.class_weight, Mapping):
            pairs = zip(names.tolist(), classes.tolist(), strict=True)
            options["class_weight"] = {
                name: self.class_weight.get(label, 1) for name, label in pairs
            }
        self.model_ = api.fit(rows, names[codes], **options)
        self.classes_ = classes
        self._order = read_labels(as_column(names), self.model_.labels).codes
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Each query's best guess, even where the model is unsure: an array of shape (queries,)."""
        winners = self._answers(X).winners
        return self.classes_[self._order.argsort()[winners]]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each label's part of the votes: an array of shape (queries, labels)."""
        return self._answers(X).probabilities[:, self._order]

    def predict_unsure(self, X: Any) -> np.ndarray:
        """Whether each query is unlike every example: an array of shape (queries,)."""
        return self._answers(X).unsure

    def _answers(self, X: Any) -> api.Answers:
        check_is_fitted(self, "model_")
        return self.model_.predict(self._checked(X, reset=False))

    def _checked(self, X: Any, *, reset: bool) -> Any:
        if hasattr(X, "columns"):
            validate_data(self, head_of(X) if is_dask(X) else X, reset=reset, skip_check_array=True)
            return X
        if isinstance(X, list) and any(isinstance(cell, str) for cell in np.ravel(X[:1])):
            X = np.array(X, object)  # or NumPy would make text of the numbers too
        return validate_data(self, X, reset=reset, dtype=None, ensure_all_finite=False)


def _names(classes: np.ndarray, missing: Any) -> np.ndarray:
    """The labels themselves if the model would keep them all apart; otherwise, numbered."""
    read = read_labels(as_column(classes), None, missing)
    if read.codes.min() >= 0 and len(read.classes) == len(classes):
        return classes
    return np.array([f"{code + 1}: {label}" for code, label in enumerate(classes.tolist())])
