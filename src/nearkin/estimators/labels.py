"""A classifier's labels and weights, in the form that the vote takes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.utils.multiclass import check_classification_targets

from nearkin.errors import InputError
from nearkin.search.sampling import sample_rows
from nearkin.vote import Voters, balanced_weights

# A sample this large shows every common label, so only rare ones are left to sort.
SAMPLED_LABELS = 512
HASH_BITS = 16


def encode(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`np.unique(y, return_inverse=True)` without sorting the rows; refuses what is no label."""
    if y.dtype.kind == "O":
        classes, codes = _encode_objects(y)
    elif len(y) > 2 * SAMPLED_LABELS and y.dtype.kind in "biufUS":
        classes, codes = _encode_by_sample(np.ascontiguousarray(y))
    else:
        classes, codes = np.unique(y, return_inverse=True)
    if y.dtype.kind == "f" and not np.isfinite(classes).all():
        row = np.argmin(np.isfinite(y))
        raise InputError(f"Input y contains NaN or infinity, first at row {row}. Drop such rows.")
    if y.dtype.kind not in "biuUS":
        # Repeated, so that scikit-learn does not take the labels for one a row.
        check_classification_targets(classes.repeat(3))
    return classes, codes.astype(_code_type(len(classes)), copy=False)


def _code_type(count: int) -> np.dtype:
    return np.min_scalar_type(-count - 1)


def _encode_objects(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    items = y.tolist()
    distinct = set(items)
    if len({isinstance(label, str) for label in distinct}) > 1 or None in distinct:
        row = next((row for row, label in enumerate(items) if not isinstance(label, str)), 0)
        raise InputError(
            f"Input y contains NaN, None or a number among text: {items[row]!r} at row {row}. "
            "Give every row a label of the same kind, or drop the rows that have none."
        )
    classes = np.fromiter(sorted(distinct), object)
    code_of = {label: code for code, label in enumerate(classes)}
    return classes, np.fromiter(map(code_of.__getitem__, items), np.int32, len(items))


def _encode_by_sample(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    common = np.unique(y[sample_rows(len(y), SAMPLED_LABELS)])
    if y.dtype.kind in "iu" and y.min() == 0 and y.max() == len(common) - 1:
        return common, y.astype(_code_type(len(common)))
    # Guess each row's label from a hash of its bytes, then put right the guesses that were wrong.
    words, common_words = _words(y), _words(common)
    guesses = np.zeros(1 << HASH_BITS, np.int32)
    guesses[_hashes(common_words)] = np.arange(len(common))
    codes = guesses.take(_hashes(words))
    wrong = np.flatnonzero(common_words.take(codes, axis=0) != words) // words.shape[1]
    if not len(wrong):
        return common, codes
    wrong = wrong[np.diff(wrong, prepend=-1) > 0]
    classes, order = np.unique(np.concatenate([common, y[wrong]]), return_inverse=True)
    corrected = order.take(codes)
    corrected[wrong] = order[len(common) :]
    return classes, corrected


def _words(labels: np.ndarray) -> np.ndarray:
    return labels.view(np.uint8 if labels.itemsize % 4 else np.uint32).reshape(len(labels), -1)


def _hashes(words: np.ndarray) -> np.ndarray:
    multipliers = np.full(words.shape[1], 0x9E3779B1, np.uint32).cumprod(dtype=np.uint32)
    return np.einsum("ij,j->i", words, multipliers) >> (32 - HASH_BITS)


def label_weights_of(class_weight: Any, classes: np.ndarray) -> np.ndarray | None:
    """The weights that a `{label: weight}` gives `classes`; None for None and "balanced"."""
    if class_weight is None or (isinstance(class_weight, str) and class_weight == "balanced"):
        return None
    if not isinstance(class_weight, Mapping):
        raise InputError(
            f"class_weight must be None, 'balanced' or {{label: weight}}, not {class_weight!r}."
        )
    weights = np.array([class_weight.get(label, 1) for label in classes.tolist()], np.float64)
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError(f"Each class_weight must be finite and 0 or more, not {class_weight!r}.")
    return weights


def refuse_unknown_weights(class_weight: Any, classes: np.ndarray) -> None:
    """A fold may lack a rare label, so an unknown one is a slip only if another is unnamed."""
    if isinstance(class_weight, Mapping):
        known, named = set(classes.tolist()), set(class_weight)
        if named - known and known - named:
            raise InputError(
                f"class_weight names {(named - known).pop()!r}, which is not a label in y. "
                f"Name labels as y has them, such as {min(known - named)!r}."
            )


class Labels:
    """The labels of one output. `extend` adds rows at an amortised cost.

    Attributes
    ----------
    classes : array of shape (labels,), sorted
    voters : the code and weight of each example, and the weight of each label
    """

    def __init__(
        self, classes: np.ndarray, codes: np.ndarray, weights: np.ndarray | None, class_weight: Any
    ) -> None:
        self.classes = classes
        self.voters = Voters(codes, len(classes), None, weights)
        self._class_weight = class_weight
        self._codes, self._weights = _Growing(), _Growing()
        self._totals = np.bincount(codes, weights, len(classes)) if self._balanced else None
        self._weigh_labels()

    @property
    def _balanced(self) -> bool:
        return isinstance(self._class_weight, str)

    def classes_with(self, more: np.ndarray) -> np.ndarray:
        """What `classes` would be with these too."""
        if (more.dtype.kind in "OUS") != (self.classes.dtype.kind in "OUS"):
            raise InputError(
                f"The new labels are like {more.tolist()[0]!r}, but the earlier ones are like "
                f"{self.classes.tolist()[0]!r}. Give all as text or all as numbers."
            )
        return np.union1d(self.classes, more)

    def extend(self, classes: np.ndarray, codes: np.ndarray, weights: np.ndarray | None) -> None:
        """Append examples, whose `codes` are positions in their own `classes`."""
        merged, old = self.classes_with(classes), self.voters
        code_type = _code_type(len(merged))
        if len(merged) > len(self.classes):
            moved = merged.searchsorted(self.classes).astype(code_type)
            self.voters = Voters(moved[old.labels], len(merged), None, old.row_weights)
            if self._totals is not None:
                self._totals = np.bincount(moved, self._totals, len(merged))
        self.classes, voters = merged, self.voters
        codes = merged.searchsorted(classes).astype(code_type)[codes]
        if weights is not None or voters.row_weights is not None:
            before = np.ones(len(old.labels)) if old.row_weights is None else old.row_weights
            more = np.ones(len(codes)) if weights is None else weights
            voters.row_weights = self._weights.joined(before, more)
        voters.labels = self._codes.joined(voters.labels, codes)
        if self._totals is not None:
            self._totals = self._totals + np.bincount(codes, weights, len(merged))
        self._weigh_labels()

    def _weigh_labels(self) -> None:
        count = len(self.classes)
        if self._totals is None:
            self.voters.label_weights = label_weights_of(self._class_weight, self.classes)
        else:
            self.voters.label_weights = balanced_weights(np.arange(count), count, self._totals)


class _Growing:
    """A vector with spare room at its end."""

    def __init__(self) -> None:
        self._room = self._used = np.zeros(0)

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return _Growing, ()

    def joined(self, values: np.ndarray, more: np.ndarray) -> np.ndarray:
        """Both end to end, without moving `values` if they are what the last call returned."""
        total = len(values) + len(more)
        if values is not self._used or total > len(self._room):
            self._room = np.empty(total + total // 2, values.dtype)
            self._room[: len(values)] = values
        self._room[len(values) : total] = more
        self._used = self._room[:total]
        return self._used
