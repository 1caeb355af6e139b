"""A table: named columns of cells, and where they came from."""

import dataclasses
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from nearkin.errors import InputError
from nearkin.table.column import Column
from nearkin.table.hints import NO_HINTS, Hints
from nearkin.table.names import match_names, suggestion
from nearkin.table.words import key, quoted


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """`content` is a sequence of columns, or a 2-D array of numbers, which is never copied."""

    names: tuple[str, ...]
    content: Sequence[Column] | np.ndarray
    named: bool = True  # False where the names are ours, for want of a header
    numbering: np.ndarray | None = None  # None numbers the rows from 0
    source: str = "the table"
    path: Path | None = None
    notes: tuple[str, ...] = ()
    hints: Hints = NO_HINTS
    decimal: str | None = None  # the mark that the top of a text file proves

    @classmethod
    def of(cls, columns: Sequence[Column], **details: Any) -> "Table":
        return cls(tuple(column.name for column in columns), tuple(columns), **details)

    def __len__(self) -> int:
        if isinstance(self.content, np.ndarray):
            return len(self.content)
        return len(self.content[0]) if self.content else 0

    def __repr__(self) -> str:
        return f"<Table of {len(self):,} rows and {len(self.names):,} columns from {self.source}>"

    @cached_property
    def columns(self) -> Sequence[Column]:
        if isinstance(self.content, np.ndarray):
            return tuple(map(Column, self.names, self.content.T))
        return self.content

    @cached_property
    def row_numbers(self) -> np.ndarray:
        """Each row's number as its spreadsheet shows it or, from Python, its position."""
        return np.arange(len(self)) if self.numbering is None else self.numbering

    def but(self, **changes: Any) -> "Table":
        return dataclasses.replace(self, **changes)

    def noting(self, *notes: str) -> "Table":
        return self.but(notes=(*self.notes, *notes)) if notes else self

    def position(self, name: str | int) -> int:
        """Find a column by name, by 'first', 'last' or '3' (from 1), or by an int (from 0)."""
        width = len(self.names)
        (found,) = match_names([str(name)], self.names)
        if isinstance(name, int | np.integer) and (found is None or not self.named):
            found = int(name) % width if -width <= name < width else None
        elif found is None:
            places = {str(place + 1): place for place in range(width)}
            found = {"first": 0, "last": width - 1, **places}.get(key(str(name)))
        if found is not None and 0 <= found < width:
            return found
        advice = suggestion(str(name), self.names)
        if not self.named:
            advice = (
                f"It has no header row, so name a column by its place: '1' to '{width}', or "
                "'last'. If its first row does hold names, add --header (header=True in Python)."
            )
        raise InputError(f"There is no column {quoted(name)} in {self.source}. {advice}")

    def column(self, name: str | int) -> Column:
        return self.columns[self.position(name)]

    def at(self, positions: Sequence[int]) -> "Table":
        """The columns at `positions`."""
        if list(positions) == list(range(len(self.names))):
            return self
        names = tuple(self.names[position] for position in positions)
        if isinstance(self.content, np.ndarray):
            return self.but(names=names, content=self.content[:, list(positions)])
        return self.but(names=names, content=[self.content[position] for position in positions])

    def without(self, names: Iterable[str]) -> "Table":
        unwanted = set(names)
        return self.at([place for place, name in enumerate(self.names) if name not in unwanted])

    def renamed(self, names: Sequence[str]) -> "Table":
        if isinstance(self.content, np.ndarray):
            return self.but(names=tuple(names))
        return self.but(names=tuple(names), content=list(map(Column.renamed, self.content, names)))

    def take(self, positions: Any) -> "Table":
        """The rows that a slice, a mask or positions pick; they keep their numbers."""
        numbering = self.row_numbers[positions]
        if isinstance(self.content, np.ndarray):
            return self.but(content=self.content[positions], numbering=numbering)
        return self.but(content=[c.take(positions) for c in self.content], numbering=numbering)

    def row(self, position: int) -> dict[str, str]:
        return {column.name: column.show(position) for column in self.columns}

    def position_of_row(self, number: int | None) -> int:
        """The position of the row that people know as `number`, or else of the only row."""
        numbers = self.row_numbers
        if not len(numbers):
            raise InputError(f"There are no rows in {self.source}.")
        span = f"from {numbers.min()} to {numbers.max()}"
        if number is None and len(numbers) == 1:
            return 0
        if not isinstance(number, Real):
            raise InputError(f"Say which row with --row (row= in Python): a number {span}.")
        if number not in numbers:
            raise InputError(
                f"Row {number} of {self.source} holds no data. Its rows are numbered {span}"
                + (", as a spreadsheet shows them." if self.path and numbers[0] > 1 else ".")
            )
        return int(np.argmax(numbers == number))

    def place(self, position: int, name: str) -> str:
        """Where a cell is, for the start of a message."""
        return f"Row {self.row_numbers[position]} of {self.source}, column {quoted(name)}"
