"""Identical rows: copies of one observation, or fresh observations that agree by chance?"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nearkin.search import find_copies
from nearkin.table import Reading

# Chance explains the repeats if it predicts this share of the identical pairs...
SHARE_BY_CHANCE = 0.8
# ...or, since related columns agree more often than unrelated ones would, a far smaller share where
# it gives each row so many twins that a few copies among them could not sway a vote.
CROWD, SHARE_IN_A_CROWD = 8, 0.1
# A number that recurs this often is a setting or a grade, however far from the next it lies.
ROWS_IN_A_GRADE = 10


def kinds_of_row(cells: np.ndarray) -> np.ndarray | None:
    """For each row, the first that is identical to it; None if all differ."""
    copies = find_copies(cells if np.isfinite(cells).all() else _finite(cells))
    return copies.firsts() if len(copies.members) else None


def repeats_earlier(cells: np.ndarray, known: int) -> np.ndarray:
    """For each row after the first `known`, whether it is identical to one of those."""
    kinds = kinds_of_row(cells)
    return np.zeros(len(cells) - known, bool) if kinds is None else kinds[known:] < known


def _finite(cells: np.ndarray) -> np.ndarray:
    return np.nan_to_num(cells, nan=float(np.finfo(cells.dtype).max) / np.pi)


class IdenticalPairs(NamedTuple):
    """Within the labels of so many `rows`. `expected` is 0 if chance would give under a tenth."""

    observed: float
    expected: float
    rows: int

    @property
    def by_chance(self) -> bool:
        """Whether a label's rows would be identical this often, were their columns drawn apart."""
        observed, expected, rows = self
        crowded = 2 * expected >= CROWD * rows
        # Below this, the slack for luck would excuse a copy in any small table.
        luck = 2 * np.sqrt(expected) if expected > 0.5 else 0
        return bool(observed and (crowded or expected + luck >= SHARE_BY_CHANCE * observed))


def identical_pairs(
    readings: Sequence[Reading], cells: np.ndarray, labels: np.ndarray, kinds: np.ndarray
) -> IdenticalPairs:
    observed = float(_pairs_by_label(kinds, labels).sum())
    pairs = _pairs(np.bincount(labels))
    expected = pairs
    for reading, column in zip(readings, cells.T, strict=True):
        values, codes = np.unique(column, return_inverse=True)
        agreeing = _pairs_by_label(codes, labels) / np.maximum(pairs, 1)
        expected = expected * agreeing * _share_of_grid(reading, values, len(cells))
        if expected.sum() < SHARE_IN_A_CROWD * observed:
            return IdenticalPairs(observed, 0.0, len(cells))
    return IdenticalPairs(observed, float(expected.sum()), len(cells))


def _pairs(counts: np.ndarray) -> np.ndarray:
    return counts * (counts - 1.0) / 2


def _pairs_by_label(codes: np.ndarray, labels: np.ndarray) -> np.ndarray:
    classes = int(labels.max()) + 1
    keys, counts = np.unique(codes.astype(np.int64) * classes + labels, return_counts=True)
    return np.bincount((keys % classes).astype(np.intp), _pairs(counts), classes)


def _share_of_grid(reading: Reading, values: np.ndarray, rows: int) -> float:
    """How many of the values that a measurement could have taken it does take.

    Copies make a column agree with itself. Values such as 0, 10, 21, 33 show that it had far more
    to choose from. The usual step between them decides, for the tails of any measurement are thin.
    """
    values = values[np.isfinite(values)].astype(np.float64)
    if reading.kind == "category" or len(values) < 3 or rows >= ROWS_IN_A_GRADE * len(values):
        return 1.0
    for places in range(7):
        if np.abs(values).max() >= 2**53 / 10**places:
            break
        scaled = values * 10**places
        if np.allclose(scaled, np.rint(scaled), 1e-7, 0):
            steps = np.diff(np.rint(scaled).astype(np.int64))
            return float(np.gcd.reduce(steps) / max(np.median(steps), 1))
    return 0.0
