"""Each compiled route, built over some examples or over a sample of them."""

import math
from functools import cached_property

import numpy as np

from nearkin.search.compiled.coding import HIGHEST_POWER, SAMPLE_ROWS, Coding, coding_for
from nearkin.search.compiled.costs import Costs
from nearkin.search.compiled.direct import Direct
from nearkin.search.compiled.scan import Scan
from nearkin.search.compiled.tree import Tree
from nearkin.search.sampling import sample_rows


class Builder:
    """Builds over `rows[chosen]` (or all rows); given a `size`, over a sample of so many."""

    def __init__(self, rows: np.ndarray, chosen: np.ndarray | None, p: float) -> None:
        self._rows, self._chosen, self._p = rows, chosen, p
        count = len(rows if chosen is None else chosen)
        scored_p = p if p <= HIGHEST_POWER else math.inf
        self.costs = Costs(count, rows.shape[1], rows.itemsize, p, scored_p)
        self._codings: dict[str, Coding] = {}

    def direct(self) -> Direct:
        return Direct(self._rows, self._order(), self._p)

    def scan(self, dtype: str, threads: int, size: int | None = None) -> Scan:
        return Scan(self._rows, self._order(size), self._p, self.coding(dtype), threads)

    def tree(self, threads: int, size: int | None = None) -> Tree:
        return Tree(self._rows, self._order(size), self._p, self.coding("float32"), threads)

    def coding(self, dtype: str) -> Coding:
        if dtype not in self._codings:
            self._codings[dtype] = coding_for(self._sample, self._p, dtype)
        return self._codings[dtype]

    def _order(self, size: int | None = None) -> np.ndarray:
        """A fresh list of the rows, which a route may rearrange."""
        if size is not None:
            picks = sample_rows(self.costs.rows, size)
            return (picks if self._chosen is None else self._chosen[picks]).astype(np.int32)
        if self._chosen is None:
            return np.arange(self.costs.rows, dtype=np.int32)
        return self._chosen.astype(np.int32)

    @cached_property
    def _sample(self) -> np.ndarray:
        """Some rows, with each column sorted."""
        return np.sort(self._rows[self._order(SAMPLE_ROWS)], axis=0)
