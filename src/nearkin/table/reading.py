"""Reading a column as the kind that was learnt, whatever these particular cells look like."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from nearkin.table.cells import Cells, gaps_of
from nearkin.table.column import Column
from nearkin.table.dates import (
    ORDERS,
    dots_are_month_first,
    has_dots,
    order_proofs,
    show_date,
    without_dots,
)
from nearkin.table.hints import MONTH_FIRST
from nearkin.table.numbers import Number, parse_bound, parse_number, proven_mark, show_number
from nearkin.table.shapes import Shapes
from nearkin.table.table import Table
from nearkin.table.words import TRUTHS, is_gap, key

NUMBER, DATE, YES_NO, CATEGORY, EMPTY = KINDS = ("number", "date", "yes/no", "category", "empty")
UNSEEN = -1.0

_PIN_DATES = "Say which with --dates day-first or --dates month-first (dates= in Python)."
_PIN_DECIMAL = "Name the decimal mark with --decimal comma or --decimal point (decimal= in Python)."


@dataclass(frozen=True)
class Reading:
    """How one column's cells become numbers."""

    name: str
    kind: str = NUMBER
    categories: tuple[str, ...] = ()
    cased: bool = False  # whether categories that differ in letter case are different
    gaps: tuple[str, ...] = ()  # texts that stand for a gap, beyond the usual ones
    decimal: str | None = None  # the examples' decimal mark
    grouped: bool = False  # whether the examples used the other mark between thousands
    unit: str = ""
    dates: str | None = None  # the examples' date order
    month_first_dots: bool = False  # whether that holds for dates with dots, which is unusual

    def read(self, column: Column, table: Table) -> np.ndarray:
        """One number for each cell of `column`, which belongs to `table`; NaN is a gap."""
        gap_numbers = gaps_of((*self.gaps, *table.hints.missing))[1]
        if self.kind == EMPTY:
            return np.full(len(column), np.nan)
        if self.kind == NUMBER and column.texts is None:
            return without(column.cells, gap_numbers)
        cells = Cells(column, table, self.gaps)
        if self.kind == NUMBER:
            return without(self._numbers(cells), gap_numbers)[cells.codes]
        read = {DATE: self._dates, YES_NO: self._truths, CATEGORY: self._categories}[self.kind]
        return np.array(read(cells), np.float64)[cells.codes]

    def unread(self, column: Column) -> np.ndarray:
        """A number for what `read` loses of each cell: a bound's sign, or words taken as a gap."""
        texts, codes, _ = column.distinct()
        gap_keys = gaps_of(self.gaps)[0]
        lost = [key(text) if key(text) in gap_keys or parse_bound(text) else "" for text in texts]
        return Column.of_texts("", lost).cells[codes]

    def show(self, value: float) -> str:
        """The text for a number that `read` gave."""
        if value != value or self.kind in (NUMBER, EMPTY):
            return show_number(value)
        if self.kind == CATEGORY:
            return self.categories[int(value)] if value >= 0 else "(unseen)"
        return show_date(value) if self.kind == DATE else "yes" if value else "no"

    @cached_property
    def codes(self) -> dict[str, int]:
        """The index of each category, by its key."""
        return {key(name, cased=self.cased): code for code, name in enumerate(self.categories)}

    def _categories(self, cells: Cells) -> list[float]:
        return [
            np.nan
            if cells.is_gap(text, is_gap)
            else self.codes.get(key(text, cased=self.cased), UNSEEN)
            for text in cells.texts
        ]

    def _truths(self, cells: Cells) -> list[float]:
        truths = {**TRUTHS, "1": 1.0, "0": 0.0}
        return [
            np.nan
            if cells.is_gap(text)
            else truths[key(text)]
            if key(text) in truths
            else cells.refuse(text, "is not yes or no, as this column was in the examples.")
            for text in cells.texts
        ]

    def _dates(self, cells: Cells) -> np.ndarray:
        dates, pinned_here = cells.column.dates, cells.table.hints.dates
        pinned = pinned_here or self.dates
        turned = self.month_first_dots or (
            pinned == MONTH_FIRST and dots_are_month_first(cells.texts, dates, pinned_here)
        )
        dates = without_dots(cells.texts, dates) if turned else dates.copy()
        unread = np.isnan(dates).all(axis=1)
        for position in np.flatnonzero(unread | bool(cells.gap_keys)).tolist():
            text = cells.texts[position]
            if cells.is_gap(text):
                dates[position] = np.nan
            elif unread[position]:
                cells.refuse(text, "is not a date, as this column was in the examples.")

        proofs = order_proofs(dates)
        for position in [] if turned else np.flatnonzero(proofs[:, 1]).tolist():
            if has_dots(text := cells.texts[position]):
                cells.refuse(text, "is month-first, but with dots the day comes first.", _PIN_DATES)
        if pinned:
            own = ORDERS.index(pinned)
            wrong, fault = (
                proofs[:, 1 - own],
                f"is {ORDERS[1 - own]}, but {pinned} dates were expected.",
            )
        else:
            proven = proofs.any(axis=0)
            own = int(proven.argmax())
            wrong = (abs(dates[:, 0] - dates[:, 1]) > 0) & (proven.sum() != 1)
            fault = "could have the day or the month first."
        if wrong.any():
            cells.refuse(cells.texts[wrong.argmax()], fault, _PIN_DATES)
        return np.where(proofs[:, 1 - own], dates[:, 1 - own], dates[:, own])

    def _numbers(self, cells: Cells) -> np.ndarray:
        table = cells.table
        plain, words = cells.plain_numbers(self.decimal) or (None, ())
        if plain is not None and not words:
            return plain
        # What the user or the examples named as a gap may have a number's shape, as -999 has.
        named = cells.named_gaps()
        shapes = Shapes(list(compress(cells.texts, (~named).tolist())))
        numbers = [parse_number(text) or parse_bound(text) for text in shapes.samples]
        mark = table.hints.decimal or proven_mark(numbers) or table.decimal
        sampled = [
            self._value(text, number, mark, cells)
            for text, number in zip(shapes.samples, numbers, strict=True)
        ]
        percent = [bool(number and number.unit.endswith("%")) for number in numbers]
        values = np.full(len(named), np.nan)
        values[~named] = shapes.values(np.array(sampled, float), np.array(percent, bool))
        return values

    def _value(self, text: str, number: Number | None, mark: str | None, cells: Cells) -> float:
        if number is None and cells.is_gap(text):
            return np.nan
        if number is None and key(text) in ("true", "false", "yes", "no"):
            return TRUTHS[key(text)]
        if number is None:
            cells.refuse(text, "is not a number, as this column was in the examples.")
        if number.unit not in ("", self.unit):
            cells.refuse(text, "has a unit that this column did not have in the examples.")
        return number.value(mark or self._mark_for(text, number, cells))

    def _mark_for(self, text: str, number: Number, cells: Cells) -> str | None:
        """The examples settle 1,234 or 1.234, provided that they used its mark at all."""
        mark = self.decimal or "."
        if number.ambiguous and mark not in text and not self.grouped:
            cells.refuse(text, "could be a decimal or a number in the thousands.", _PIN_DECIMAL)
        return mark


def without(values: np.ndarray, gap_numbers: Sequence[float]) -> np.ndarray:
    """`values` as floats, with NaN for each of `gap_numbers`; not a copy unless it must be."""
    if values.dtype not in (np.float32, np.float64):
        values = values.astype(np.float64)
    if not gap_numbers:
        return values
    with np.errstate(over="ignore"):
        return np.where(np.isin(values, np.array(gap_numbers, values.dtype)), np.nan, values)
