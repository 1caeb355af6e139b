"""One column of cells, kept as they were given."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from nearkin.table.dates import parse_dates
from nearkin.table.numbers import show_number, unmistakable


@dataclass(frozen=True, eq=False)
class Column:
    """`cells` are numbers or booleans or, where there are `texts`, positions in those."""

    name: str
    cells: np.ndarray
    texts: Sequence[str] | None = None
    # Whether the cells are known to be names, though they may look like numbers.
    coded: bool = False
    # Whether the texts stand for booleans, which an array cannot hold beside gaps.
    truths: bool = False

    @classmethod
    def of_texts(cls, name: str, cells: Sequence[str], *, coded: bool = False) -> "Column":
        codes = {text: code for code, text in enumerate(dict.fromkeys(cells))}
        positions = np.fromiter(map(codes.get, cells), np.int32, len(cells))
        return cls(name, positions, list(codes), coded)

    def stored(self) -> tuple[np.ndarray, list[str] | None]:
        """The cells as a plain array and, for text, the strings that it points to."""
        if self.texts is None:
            return self.cells, None
        texts, codes, _ = self.distinct()
        return codes.astype(np.int32), texts

    def __len__(self) -> int:
        return len(self.cells)

    def show(self, position: int) -> str:
        cell = self.cells[position]
        return show_number(cell) if self.texts is None else self.texts[cell]

    def take(self, positions: Any) -> "Column":
        return Column(self.name, self.cells[positions], self.texts, self.coded, self.truths)

    def renamed(self, name: str) -> "Column":
        return self if name == self.name else replace(self, name=name)

    def distinct(self) -> tuple[list[str], np.ndarray, np.ndarray]:
        """The distinct cells as text, each row's position among them, and how often each occurs."""
        if self.texts is None:
            values, codes, counts = np.unique(self.cells, return_inverse=True, return_counts=True)
            # Python's floats print faster than NumPy's, but would lengthen a float32.
            numbers = values.tolist() if values.dtype == float else values
            return list(map(show_number, numbers)), codes, counts
        counts = np.bincount(self.cells, minlength=len(self.texts))
        if counts.all():
            return list(self.texts), self.cells, counts
        used = np.flatnonzero(counts)
        codes = (np.cumsum(counts > 0) - 1)[self.cells]
        return [self.texts[code] for code in used.tolist()], codes, counts[used]

    @cached_property
    def dates(self) -> np.ndarray:
        """`parse_dates` of the distinct cells, kept because learning and reading both need it."""
        return parse_dates(self.distinct()[0])

    def blank(self) -> np.ndarray:
        """Which cells hold nothing at all."""
        if self.texts is None:
            return self.cells != self.cells
        return np.array([not text.strip() for text in self.texts], bool)[self.cells]


def join_columns(parts: Sequence[Column]) -> Column:
    """The cells of `parts`, one below the other; numbers become text if any part is text."""
    name = parts[0].name
    parts = [part for part in parts if len(part)] or parts
    if all(part.texts is None for part in parts):
        return Column(name, np.concatenate([part.cells for part in parts]))
    known: dict[str, int] = {}
    cells = []
    for part in parts:
        texts, codes, _ = part.distinct()
        if part.texts is None:
            texts = list(map(unmistakable, texts))
        recoded = np.array([known.setdefault(text, len(known)) for text in texts], np.int32)
        cells.append(recoded[codes])
    return Column(name, np.concatenate(cells), list(known))
