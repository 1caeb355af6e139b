"""One search, as the caller asked for it."""

import operator
from typing import Any, NamedTuple

import numpy as np

from nearkin.errors import InputError
from nearkin.search.copies import Copies, find_copies, repeated_share

# Among fewer queries, looking for repeats costs too much of the search.
MANY_QUERIES = 4096
# Grouping a query costs less than this share of the quickest search.
REPEATED_SHARE = 0.2
# The queries that are asked have to be copied.
MOST_COPIED_BYTES = 32 << 20


class Request(NamedTuple):
    queries: np.ndarray
    k: int | None
    radius: float | None
    own: np.ndarray | None  # the example that each query is, which must not find itself
    leave_copies: bool
    by_row: bool = False

    def repeats(self, threads: int | None) -> Copies | None:
        """The identical queries, where it pays to ask only the first of each kind.

        Not within a radius, whose answers may be lists that no two queries should share.
        """
        suited = self.own is None and self.radius is None and len(self.queries) >= MANY_QUERIES
        if not (suited and repeated_share(self.queries) > REPEATED_SHARE):
            return None
        copies = find_copies(self.queries, threads)
        kinds = len(self.queries) - len(copies.members) + len(copies.starts) - 1
        return copies if kinds * self.queries[0].nbytes <= MOST_COPIED_BYTES else None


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
