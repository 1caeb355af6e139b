"""Which rows may not vouch for each other, and splits that keep such rows together.

Lists of rows are kept in shuffled order throughout, so the start of one is a fair sample.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Self

import numpy as np

from nearkin.features.spread import Spread
from nearkin.search.ordering import by_number
from nearkin.table import Reading
from nearkin.validation.recordings import recording_window
from nearkin.validation.repeats import identical_pairs, kinds_of_row

# A recording is split in stretches of this many windows, or shorter ones if too few would result.
WINDOWS_IN_A_STRETCH, STRETCHES = 6, 24

_STIR = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Separation:
    """A row is left out together with its copies, its group, and `window` rows on each side."""

    labels: np.ndarray
    copies: np.ndarray | None = None
    """For each row, the first of its copies; None if no row is a copy."""
    groups: np.ndarray | None = None
    window: int = 0
    repeats: int = 0
    """How many rows are identical to an earlier one. Without `copies`, they are so by chance."""

    @classmethod
    def find(
        cls,
        readings: Sequence[Reading],
        cells: np.ndarray,
        labels: np.ndarray,
        groups: np.ndarray | None = None,
        ordered: bool | int | None = None,
    ) -> Self:
        """`ordered` is a window, or says whether the table is a recording; None finds out."""
        copies = kinds_of_row(cells)
        repeats = 0 if copies is None else int(np.count_nonzero(copies != np.arange(len(cells))))
        if copies is not None and identical_pairs(readings, cells, labels, copies).by_chance:
            copies = None
        if ordered is True or (ordered is None and groups is None):
            categorical = np.array([reading.kind == "category" for reading in readings])
            ordered = recording_window(cells, categorical, labels, declared=bool(ordered))
        return cls(labels, copies, groups, min(int(ordered or 0), len(cells)), repeats)

    @property
    def fresh_copies(self) -> bool:
        """Whether identical rows are separate observations that agree by chance."""
        return self.copies is None and self.repeats > 0

    @property
    def units(self) -> np.ndarray | None:
        """A number for each row, shared by rows that go to the same side of a split."""
        if self.groups is not None:
            return self.groups
        if self.window:
            count = len(self.labels)
            stretch = max(min(WINDOWS_IN_A_STRETCH * self.window, count // STRETCHES), 1)
            return np.arange(count) // stretch
        return self.copies

    def close(self, these: np.ndarray, those: np.ndarray) -> np.ndarray:
        """Which pairs may not be neighbours, shape (these, those)."""
        return self.together(these[:, None], those)

    def together(self, these: np.ndarray, those: np.ndarray) -> np.ndarray:
        """As `close`, for rows that are paired by broadcasting."""
        these, those = these.astype(np.int32), those.astype(np.int32)
        shared = [each for each in (self.copies, self.groups) if each is not None]
        marks = [each[these].astype(np.int32) == each[those].astype(np.int32) for each in shared]
        if self.window or not marks:
            marks.append((those >= these - self.window) & (those <= these + self.window))
        return reduce(np.logical_or, marks)

    def folds(self, rows: np.ndarray, count: int) -> list[np.ndarray]:
        """Deal `rows` into `count` folds alike in labels. With few units, the last are empty."""
        units = self.units
        leaders, members = rows, np.arange(len(rows))
        if units is not None:
            _, firsts, members = np.unique(units[rows], return_index=True, return_inverse=True)
            leaders, members = rows[np.sort(firsts)], firsts.argsort().argsort()[members]
        folds = np.empty(len(leaders), np.intp)
        folds[np.argsort(self.labels[leaders], kind="stable")] = np.arange(len(leaders)) % count
        dealt = folds[members]
        return [rows[dealt == fold] for fold in range(count)]

    def splits(
        self, rows: np.ndarray, count: int, tried: int | None = None
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each of the first `tried` of `count` folds: the rows clear of it, and its own."""
        held = self.folds(rows, count)[:tried]
        return [(self.clear_of(fold, rows), fold) for fold in held if len(fold)]

    def clear_of(self, held: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Those of `rows` that are close to none of `held`."""
        rows = rows[~self._touched(held)[rows]]
        return rows if self.groups is None else rows[~np.isin(self.groups[rows], self.groups[held])]

    def _touched(self, rows: np.ndarray) -> np.ndarray:
        """A mask of `rows`, their copies and the rows within their windows."""
        count = len(self.labels)
        edges = np.bincount(np.maximum(rows - self.window, 0), minlength=count + 1)
        edges -= np.bincount(np.minimum(rows + self.window + 1, count), minlength=count + 1)
        touched = np.cumsum(edges[:-1]) > 0
        if self.copies is not None:
            copied = np.zeros(count, dtype=bool)
            copied[self.copies[rows]] = True
            touched |= copied[self.copies]
        return touched


def shuffled(
    cells: np.ndarray, labels: np.ndarray, spreads: Sequence[Spread] = (), repeats: int = 0
) -> np.ndarray:
    """Every row's position, in an order that looks random and is always the same.

    It goes by the ranks of the cells, so the order of rows and columns and their units play no
    part. The columns' `spreads`, and how many rows are `repeats` of earlier ones, only save time.
    """
    spreads = spreads or [Spread.of(column) for column in cells.T]
    keys = np.zeros(len(cells), np.uint64)
    for taken, column in enumerate(_most_telling_first(cells, labels, spreads), 1):
        own = np.ascontiguousarray(cells[:, column], np.float64)
        ranks = spreads[column].values.searchsorted(own) + np.isnan(own)
        keys = keys * _STIR + ranks.astype(np.uint64)
        # Checking takes a sort, so it is done ever more seldom.
        if taken.bit_count() == 1 and np.count_nonzero(np.diff(np.sort(keys)) == 0) <= repeats:
            break
    order = np.argsort(keys * _STIR + labels.astype(np.uint64), kind="stable")
    return order[np.random.default_rng(0).permutation(len(cells))]


def _most_telling_first(
    cells: np.ndarray, labels: np.ndarray, spreads: Sequence[Spread]
) -> np.ndarray:
    """Columns by their number of values, and then by which rows lie in their upper half."""
    middles = [s.values[(len(s.values) - 1) // 2] if len(s.values) else 0.0 for s in spreads]
    upper = cells > np.array(middles, cells.dtype)
    marks = (upper.sum(axis=1) + 1) ** 2 * (labels.astype(np.int64) + 1)
    return np.lexsort((np.einsum("ij,i->j", upper, marks), [-len(s.values) for s in spreads]))


def sample(rows: np.ndarray, labels: np.ndarray, size: int, evenness: float = 0.3) -> np.ndarray:
    """About `size` of the shuffled `rows`, with each label's `evenness` of an equal share."""
    if len(rows) <= size:
        return rows
    own = labels[rows]
    counts = np.bincount(own)
    quotas = np.maximum(counts * size / len(rows), evenness * size / np.count_nonzero(counts))
    order = by_number(own, len(counts))
    places = np.empty(len(rows), np.intp)
    places[order] = np.arange(len(rows)) - (np.cumsum(counts) - counts).repeat(counts)
    return rows[places < quotas[own]]
