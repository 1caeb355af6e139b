"""A column of numbers as its distinct values and their counts."""

from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Spread:
    """What a column holds, whatever the order of its rows."""

    values: np.ndarray
    """The distinct finite values, rising."""
    counts: np.ndarray
    gaps: int
    infinities: tuple[int, int]
    """How many cells hold minus and plus infinity."""

    @classmethod
    def of(cls, column: np.ndarray) -> Self:
        ordered = np.sort(column.astype(np.float64, copy=False))
        start = int(ordered.searchsorted(-np.inf, "right"))
        stop, filled = ordered.searchsorted([np.inf, np.nan]).tolist()
        finite = ordered[start:stop]
        edges = np.ones(len(finite) + 1, dtype=bool)
        edges[1:-1] = finite[1:] != finite[:-1]
        starts = np.flatnonzero(edges)
        counts = starts[1:] - starts[:-1]
        return cls(finite[starts[:-1]], counts, len(column) - filled, (start, filled - stop))

    @property
    def filled(self) -> int:
        return int(self.counts.sum()) + sum(self.infinities)

    @property
    def whole(self) -> bool:
        """Whether the values could be counts or ids. Every huge float is whole, but is neither."""
        return bool(
            ((self.values == np.rint(self.values)) & (np.abs(self.values) <= 2.0**64)).all()
        )

    def clipped(self, low: float, high: float) -> tuple[np.ndarray, np.ndarray]:
        """The distinct values and their counts once held between two finite caps."""
        if not self.filled or low == high:
            return np.clip([0.0], low, high), np.ones(1)
        if not any(self.infinities) and low <= self.values[0] and self.values[-1] <= high:
            return self.values, self.counts
        inside = (low < self.values) & (self.values < high)
        below = self.infinities[0] + self.counts[self.values <= low].sum()
        above = self.infinities[1] + self.counts[self.values >= high].sum()
        values = np.concatenate([[low], self.values[inside], [high]])
        counts = np.concatenate([[below], self.counts[inside], [above]])
        return values[counts > 0], counts[counts > 0]
