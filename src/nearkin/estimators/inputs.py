"""The `X`, `y` and `sample_weight` that an estimator is given, as arrays."""

import sys
from typing import Any

import numpy as np
from scipy import sparse

from nearkin.errors import InputError

_NUMBERS = "fiub"


def plain_numbers(X: Any) -> tuple[np.ndarray | None, list[str] | None]:
    """The values and column names of an `X` that needs no check but the search's own, or None.

    scikit-learn's check of a small frame takes several times as long as searching it.
    """
    if type(X) is np.ndarray:
        return X if X.ndim == 2 and X.size and X.dtype.kind in _NUMBERS else None, None
    if type(X) is not getattr(sys.modules.get("pandas"), "DataFrame", None):
        return None, None
    names, dtypes = X.columns.tolist(), set(X.dtypes.tolist())
    named = {type(name) for name in names} == {str} and len(set(names)) == len(names)
    if named and len(X) and all(isinstance(d, np.dtype) and d.kind in _NUMBERS for d in dtypes):
        return X.to_numpy(np.result_type(*dtypes)), names
    return None, None


def checked_targets(estimator: Any, y: Any, count: int) -> np.ndarray:
    """`y` as an array of shape (count,) or (count, outputs)."""
    if y is None:
        raise InputError(
            f"{type(estimator).__name__} requires y to be passed, but the target y is None."
        )
    targets = y.toarray() if sparse.issparse(y) else np.asarray(y)
    if targets.dtype.kind == "U" and isinstance(y, list | tuple) and (targets == "nan").any():
        targets = np.array(y, object)  # NumPy spelt out a NaN among the text
    if targets.ndim not in (1, 2) or len(targets) != count or not targets.size:
        raise InputError(
            f"X and y have inconsistent numbers of samples: X has {count} rows, and y has shape "
            f"{targets.shape}. Give one value, or one row of values, for each row of X."
        )
    if targets.dtype.kind == "c":
        raise InputError("Complex data not supported. Give real numbers or text as y.")
    return targets


def checked_weights(sample_weight: Any, count: int) -> np.ndarray | None:
    """A copy of `sample_weight`, of shape (count,)."""
    if sample_weight is None:
        return None
    weights = np.array(sample_weight, np.float64)
    if weights.shape not in ((), (count,)):
        raise InputError(
            f"sample_weight has shape {weights.shape}. Give one for each of {count} rows."
        )
    weights = np.full(count, weights)
    if not (valid := np.isfinite(weights) & (weights >= 0)).all():
        row = valid.argmin()
        raise InputError(
            f"sample_weight is {weights[row]} at row {row}. Give 0 or more, and finite."
        )
    return weights
