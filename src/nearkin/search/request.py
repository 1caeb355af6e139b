"""One search, as the caller asked for it."""

import operator
from typing import Any, NamedTuple

import numpy as np

from nearkin.errors import InputError
from nearkin.search.copies import find_copies, repeated_share

# Among fewer queries, looking for repeats costs too much of the search.
MANY_QUERIES = 4096
# Grouping a query costs less than this share of the quickest search.
REPEATED_SHARE = 0.2


class Request(NamedTuple):
    queries: np.ndarray
    k: int | None
    radius: float | None
    own: np.ndarray | None  # the example that each query is, which must not find itself
    leave_copies: bool
    by_row: bool = False

    def without_repeats(self, threads: int | None) -> tuple["Request", np.ndarray | None]:
        """Where it pays, a request for one query of each kind, and the kind of each of these.

        Not within a radius, whose answers may be lists that no two queries should share.
        """
        plain = self.own is None and self.radius is None and len(self.queries) >= MANY_QUERIES
        if not (plain and repeated_share(self.queries) > REPEATED_SHARE):
            return self, None
        copies = find_copies(self.queries, threads)
        distinct = copies.distinct_rows()
        return self._replace(queries=self.queries[distinct]), copies.kinds(distinct)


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
