"""What the classifiers share: the neighbours' labels go to the one vote."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.exceptions import DataConversionWarning

from nearkin.errors import InputError
from nearkin.estimators.base import Searching, nobody_voted
from nearkin.estimators.examples import Arrays
from nearkin.estimators.inputs import checked_targets, checked_weights
from nearkin.estimators.labels import Labels, encode, label_weights_of, refuse_unknown_weights
from nearkin.search import Neighbours
from nearkin.search.others.pooling import Pooling
from nearkin.vote import NO_WINNER, Weights, vote

# For each output: its sorted labels, and each row's position among them.
Encoded = list[tuple[np.ndarray, np.ndarray]]


class Classifying(Searching):
    class_weight: Any
    _outputs: list[Labels]

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Keep the examples.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (rows, columns)
        y : array of shape (rows,) or (rows, outputs)
        sample_weight : array of shape (rows,), which scales each row's vote. A row of weight 0 is
            not an example.
        """
        self._fit_labelled(self._begin_fit(X), y, sample_weight, None)
        given = self._class_weights(len(self._outputs))
        for labels, class_weight in zip(self._outputs, given, strict=True):
            refuse_unknown_weights(class_weight, labels.classes)
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Add examples, with the same result as fitting all rows so far.

        Labels may be new. `classes` is optional, and names labels that have no example yet.
        """
        if not self.__sklearn_is_fitted__():
            self._fit_labelled(self._begin_fit(X), y, sample_weight, classes)
            return self
        rows = self._checked(X, reset=False)
        outputs, weights, kept = self._read_targets(y, sample_weight, rows.shape[0], classes)
        if len(outputs) != len(self._outputs):
            raise InputError(f"y has {len(outputs)} outputs, but had {len(self._outputs)} before.")
        for labels, (names, _) in zip(self._outputs, outputs, strict=True):
            labels.classes_with(names)
        self._examples.add(rows, kept)
        for labels, output in zip(self._outputs, outputs, strict=True):
            labels.extend(*output, weights)
        self._publish()
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Each query's label: an array of shape (queries,) or (queries, outputs).

        With `X=None`, each example is predicted from the others.
        """
        winners = self._vote(X, with_probabilities=False)
        if not self.outputs_2d_:
            return self._named(0, winners[0])
        return np.stack([self._named(*output) for output in enumerate(winners)], axis=1)

    def predict_proba(self, X: Any) -> Any:
        """Each label's part of the votes, in the order of `classes_`.

        An array of shape (queries, labels), or a list of them for several outputs.
        """
        parts = self._vote(X, with_probabilities=True)
        tables = list(parts[len(self._outputs) :])
        for output, table in enumerate(tables):
            if len(silent := np.flatnonzero(parts[output] == NO_WINNER)):
                label = self._without_voters(output, silent)
                table[silent] = self._outputs[output].classes == label
        return tables if self.outputs_2d_ else tables[0]

    def _vote(self, X: Any, *, with_probabilities: bool) -> Arrays:
        """Each output's winners and then, if asked for, each output's probabilities."""
        self._fitted()
        outputs, ties = self._outputs, self.ties

        def reduce(found: Neighbours, weights: Weights) -> Arrays:
            winners = []
            tables: list[Any] = []
            for labels in outputs:
                outcome = vote(found, labels.voters, ties, weights)
                winners.append(outcome.winners)
                if with_probabilities:
                    tables.append(outcome.probability_cells)
            return (*winners, *tables)

        return self._weighed(reduce, X, self._batch_size)

    def _named(self, output: int, winners: np.ndarray) -> np.ndarray:
        labels = self._outputs[output].classes[winners]
        if (winners[0] if len(winners) == 1 else winners.min()) == NO_WINNER:
            silent = np.flatnonzero(winners == NO_WINNER)
            label = self._without_voters(output, silent)
            labels = labels.astype(np.append(labels[:0], label).dtype)
            labels[silent] = label
        return labels

    def _without_voters(self, output: int, queries: np.ndarray) -> Any:
        """The label of queries for which nobody voted."""
        raise nobody_voted(queries)

    def _fit_labelled(self, rows: Any, y: Any, sample_weight: Any, classes: Any) -> None:
        outputs, weights, kept = self._read_targets(y, sample_weight, rows.shape[0], classes)
        if kept is not None and not kept.any():
            raise InputError("Every row has a weight of zero. Give at least one a higher weight.")
        self._outputs = [
            Labels(*output, weights, class_weight)
            for output, class_weight in zip(outputs, self._class_weights(len(outputs)), strict=True)
        ]
        self._fit_examples(rows, kept)
        self._publish()

    def _read_targets(
        self, y: Any, sample_weight: Any, count: int, declared: Any
    ) -> tuple[Encoded, np.ndarray | None, np.ndarray | None]:
        """The labels and weights of the rows that are examples, and a mask of those (None: all)."""
        targets = checked_targets(self, y, count)
        if targets.shape[1:] == (1,):
            warnings.warn(
                "A column-vector y was passed when a 1d array was expected. Pass y.ravel().",
                DataConversionWarning,
                stacklevel=4,
            )
        outputs = [encode(column) for column in targets.reshape(count, -1).T]
        if declared is not None:
            each = declared if len(outputs) > 1 else [declared]
            outputs = [
                _declaring(*output, more) for output, more in zip(outputs, each, strict=True)
            ]
        weights = checked_weights(sample_weight, count)
        kept = None if weights is None else weights > 0
        for (classes, codes), given in zip(outputs, self._class_weights(len(outputs)), strict=True):
            by_label = label_weights_of(given, classes)
            if by_label is not None and len(outputs) == 1 and not by_label.all():
                kept = (by_label > 0)[codes] & (True if kept is None else kept)
        if kept is None or kept.all():
            return outputs, weights, None
        outputs = [(classes, codes[kept]) for classes, codes in outputs]
        return outputs, None if weights is None else weights[kept], kept

    def _class_weights(self, outputs: int) -> list[Any]:
        if not isinstance(self.class_weight, list):
            return [self.class_weight] * outputs
        if len(self.class_weight) != outputs:
            raise InputError(
                f"Give one class_weight, or a list of one for each of {outputs} outputs."
            )
        return self.class_weight

    def _publish(self) -> None:
        classes = [labels.classes for labels in self._outputs]
        self.outputs_2d_ = len(classes) > 1
        self.classes_: Any = classes if self.outputs_2d_ else classes[0]
        self.n_samples_fit_ = self._examples.count
        self._batch_size = min(labels.voters.batch_size for labels in self._outputs)
        traits = [labels.voters.labels for labels in self._outputs]
        if (row_weights := self._outputs[0].voters.row_weights) is not None:
            traits.append(row_weights)
        self._pooling = Pooling(traits)


def _declaring(classes: np.ndarray, codes: np.ndarray, more: Any) -> tuple[np.ndarray, np.ndarray]:
    merged = np.union1d(classes, more)
    return merged, merged.searchsorted(classes)[codes]
