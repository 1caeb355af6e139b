"""The fitted way from cells to features: plain arrays, and the few steps that use them."""

from dataclasses import dataclass

import numpy as np

from nearkin.features.categories import code_rows
from nearkin.search.ragged import spans
from nearkin.search.threads import run, threads_for

# Work on this many numbers at a time, so that temporary arrays stay in the cache.
CHUNK_NUMBERS = 1 << 17
# Blending goes over this many rows at once, and as many numbers as make this many terms. With
# 32 × 32 weights a row takes 420 ns, against 1,000 when each row's terms lie together. Fewer terms
# would be quicker on one thread, but two would then spend their time waiting for the GIL.
BLENDED_ROWS, BLENDED_TERMS = 1024, 1 << 18
# NumPy copies a broadcast operand into a buffer unless its rows are longer than this.
BUFFERED_NUMBERS = 64


@dataclass(frozen=True)
class Transform:
    """A row's features are three runs, joined in this order.

    1. For each column in `numbers`: its cell, or `fill` for a gap; held between `low` and `high`;
       times `prescale`, if any; sent through its curve, if there are `curves`; less `offset`; times
       `factor`. If there is a `mixing` matrix, this run is then multiplied by it, adding the terms
       in order.
    2. For each column in `gaps`: its `gap_weights` entry if the cell is a gap, else 0.
    3. For each column in `categories`: a row of its table in `codes`. That is the category's index,
       or the last row but one for a gap, or the last for a category that the examples lack.

    A row's features do not depend on the rows beside it, so a copy is at distance exactly 0.
    """

    numbers: np.ndarray
    fill: np.ndarray
    low: np.ndarray
    high: np.ndarray
    curves: tuple[np.ndarray, ...]
    """Each of shape (2, knots), inputs then outputs: straight between knots, level beyond them."""
    offset: np.ndarray
    factor: np.ndarray
    mixing: np.ndarray | None
    """Shape (len(numbers), blends), with at least two blends."""
    gaps: np.ndarray
    gap_weights: np.ndarray
    categories: np.ndarray
    codes: tuple[np.ndarray, ...]
    prescale: np.ndarray | None = None
    """Powers of two, present only if a column is too large or small for the steps after it."""

    @property
    def width(self) -> int:
        """The number of features."""
        numbers = len(self.numbers) if self.mixing is None else self.mixing.shape[1]
        return numbers + len(self.gaps) + sum(codes.shape[1] for codes in self.codes)

    def apply(self, cells: np.ndarray, threads: int | None = None) -> np.ndarray:
        """Finite float64 features, shape (rows, width), from cells of shape (rows, columns)."""
        step = max(CHUNK_NUMBERS // cells.shape[1], BLENDED_ROWS)
        if len(cells) <= step:
            return self._features(cells)
        features = np.empty((len(cells), self.width))

        def fill(piece: slice) -> None:
            features[piece] = self._features(cells[piece])

        # About 2 ns for each cell, and a third of one for each term of the blend.
        cost = 2 * cells.size + (0 if self.mixing is None else len(cells) * self.mixing.size / 3)
        run(fill, spans(len(cells), step), threads_for(cost, threads))
        return features

    def parts(self, these: np.ndarray, those: np.ndarray, p: float) -> np.ndarray:
        """The distance between paired rows of cells, were each column the only one to differ."""
        steps = np.abs(self._numbers(these) - self._numbers(those))
        if self.mixing is not None:
            steps *= np.linalg.norm(self.mixing, p, axis=1)
        parts = np.zeros((len(steps), these.shape[1], 2))
        parts[:, self.numbers, 0] = steps
        parts[:, self.gaps, 1] = np.abs(self._gaps(these) - self._gaps(those))
        for column, one, other in zip(
            self.categories, self._codes(these), self._codes(those), strict=True
        ):
            parts[:, column, 0] = np.linalg.norm(one - other, p, axis=1)
        unit = parts.max(initial=0) or 1.0
        return np.linalg.norm(parts / unit, p, axis=2) * unit

    def _features(self, cells: np.ndarray) -> np.ndarray:
        numbers = self._numbers(cells)
        if self.mixing is not None:
            numbers = _mixed(numbers, self.mixing)
        if not len(self.gaps) and not self.codes:
            return numbers
        return np.hstack([numbers, self._gaps(cells), *self._codes(cells)])

    def _numbers(self, cells: np.ndarray) -> np.ndarray:
        numbers = cells.take(self.numbers, axis=1).astype(np.float64, copy=False)
        np.copyto(numbers, self.fill, where=np.isnan(numbers))
        np.maximum(numbers, self.low, out=numbers)
        np.minimum(numbers, self.high, out=numbers)
        if self.prescale is not None:
            numbers *= self.prescale
        for position, curve in enumerate(self.curves):
            numbers[:, position] = np.interp(numbers[:, position], curve[0], curve[1])
        numbers -= self.offset
        numbers *= self.factor
        return numbers

    def _gaps(self, cells: np.ndarray) -> np.ndarray:
        return np.isnan(cells[:, self.gaps]) * self.gap_weights

    def _codes(self, cells: np.ndarray) -> list[np.ndarray]:
        rows = code_rows(cells[:, self.categories]).T
        return [codes[row] for codes, row in zip(self.codes, rows, strict=True)]


def _mixed(numbers: np.ndarray, mixing: np.ndarray) -> np.ndarray:
    """A matrix product whose rounding, unlike BLAS's, ignores the batch size and the processor."""
    mixed = np.empty((len(numbers), mixing.shape[1]))
    with np.errstate():  # which restores the buffer's size
        np.setbufsize(BUFFERED_NUMBERS)
        for rows in spans(len(numbers), BLENDED_ROWS):
            columns, totals = numbers[rows].T.copy(), np.zeros(1)
            for some in spans(len(mixing), BLENDED_TERMS // mixed[rows].size):
                terms = np.multiply(mixing[some, :, None], columns[some, None], order="C")
                terms[0] += totals
                totals = terms.sum(axis=0) if len(terms) > 1 else terms[0]
            mixed[rows] = totals.T
    return mixed
