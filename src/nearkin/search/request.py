"""One search, as the caller asked for it."""

import operator
from typing import Any, NamedTuple

import numpy as np

from nearkin.errors import InputError


class Request(NamedTuple):
    queries: np.ndarray
    k: int | None
    radius: float | None
    own: np.ndarray | None  # the example that each query is, which must not find itself
    leave_copies: bool
    by_row: bool = False


def checked_k(k: Any, count: int, *, leaving_one_out: bool) -> int:
    if isinstance(k, bool) or not hasattr(k, "__index__") or k < 1:
        raise InputError(f"k must be a whole number of at least 1, not {k!r}.")
    available = count - leaving_one_out
    if k > available:
        noun = ("other " if leaving_one_out else "") + ("example" if available == 1 else "examples")
        raise InputError(
            f"k is {k}, but there {'is' if available == 1 else 'are'} only {available} {noun}. "
            "Choose a smaller k or give more examples."
        )
    return operator.index(k)
