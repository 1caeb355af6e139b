"""Finding the table in a grid of text: titles above it, its header, a row of units."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest
from statistics import median_high, median_low

from nearkin.table.dates import parse_date
from nearkin.table.names import default_names, distinct_names, loose
from nearkin.table.numbers import parse_bound, parse_number, points_mark_thousands, proven_mark
from nearkin.table.schema import Schema
from nearkin.table.words import is_gap_among_values, key, rows_phrase

Row = Sequence[str]

HEAD_ROWS = 200  # rows that the layout is judged from
_HEADER_WITHIN = 60  # rows from the top
_JUDGED_CELLS = 3_000  # of the body, so that a wide table is judged as quickly as a narrow one
_RULE = re.compile(r":?[-=–]+:?")


@dataclass(frozen=True)
class Layout:
    names: tuple[str, ...]
    header: tuple[str, ...] | None  # as written
    start: int  # the index of the first row below the header and whatever goes with it
    decimal: str | None
    notes: tuple[str, ...]


def find_layout(head: Sequence[Row], header: bool | None, expect: Schema | None) -> Layout:
    """Judge the first rows of a grid. `header` pins whether there is one."""
    rows = {index: row for index, row in enumerate(head) if _filled(row)}
    if not rows:
        return Layout((), None, len(head), None, ())
    grid = _Grid(rows)
    found = None if header is False else grid.find_header(expect, forced=bool(header))
    if found is None:
        start = grid.first_data()
        cells = None
        width = median_high(len(row) for index, row in rows.items() if index >= start)
        names = default_names(max(width, len(head[start])))
    else:
        start = grid.end_of_header(found)
        cells = _aligned(head[found], [row for index, row in rows.items() if index >= start])
        names = distinct_names(cells)

    skipped = [index + 1 for index in rows if index < start and index != found]
    notes = [f"Skipped {rows_phrase(skipped)}: a title, units or the like."] if skipped else []
    body = [row for index, row in rows.items() if index >= start][: grid.depth]
    marked = {cell for row in body for cell in row if "," in cell or "." in cell}
    decimal = proven_mark(map(parse_number, marked))
    # Large files reach `kinds` as floats, which no longer show how they were spelt.
    columns = zip_longest(*body, fillvalue="") if marked and not (decimal or expect) else ()
    decimal = "," if any(map(points_mark_thousands, columns)) else decimal
    return Layout(names, cells, start, decimal, tuple(notes))


def _filled(row: Row) -> int:
    return len(row) - list(map(str.strip, row)).count("")


def _form(cell: str) -> str | None:
    """A number's unit, if any; or that the cell is a date; or None, for a word."""
    number = parse_number(cell)
    return number.unit if number else "a date" if parse_date(cell) else None


def _aligned(header: Row, body: Sequence[Row]) -> tuple[str, ...]:
    """R writes no name above its row names; others write none after a final separator."""
    if len(header) > 1 and len(body) > 1 and all(len(row) == len(header) + 1 for row in body):
        counts_rows = len({row[0] for row in body}) == len(body)
        if counts_rows and all(row[-1].strip() for row in body) and body[0][0].strip() == "1":
            return ("", *header)
    return tuple(header)


class _Grid:
    """The filled rows at the top of a grid, by index. The later half stands for the data."""

    def __init__(self, rows: dict[int, Row]) -> None:
        self.rows = rows
        self.depth = max(5, _JUDGED_CELLS // max(map(len, rows.values())))
        self.body = list(rows.values())[len(rows) // 2 :][-self.depth :]
        usual = median_low(map(_filled, self.body))
        width = median_low(map(len, self.body))
        # Titles, comments and export details fill few cells, or stop short of the table's width.
        self.solid = [
            index
            for index, row in rows.items()
            if 2 * _filled(row) > usual and len(row) >= width - 1 - width // 4
        ][:_HEADER_WITHIN] or list(rows)
        # The columns of numbers or dates, each with the forms that its cells take.
        self.valued = {place: forms for place in range(width) if (forms := self._forms(place))}

    def _forms(self, place: int) -> set[str | None]:
        cells = {row[place] for row in self.body if place < len(row)}
        forms = [_form(cell) for cell in cells if not is_gap_among_values(cell)]
        return {*forms, ""} - {None} if 2 * forms.count(None) < len(forms) else set()

    def first_data(self) -> int:
        """Where a table with no header begins; its first rows may be mostly gaps."""
        start = self.solid[0]
        while len(self.rows.get(start - 1, ())) == len(self.rows[start]):
            words = self._words(start - 1)
            if not words or any(words):
                break
            start -= 1
        return start

    def find_header(self, expect: Schema | None, *, forced: bool) -> int | None:
        if expect and (named := self._row_naming(expect)) is not None:
            return named
        top = list(self.rows)[:_HEADER_WITHIN]
        for index in self.solid:
            above = [other for other in self.solid if other < index]
            details = all(_filled(self.rows[other]) <= 2 for other in above)
            set_off = index - 1 not in self.rows or _filled(self.rows[index]) > 2
            if index in top and (not above or (details and set_off)) and self._is_wordy(index):
                return self._fullest_from(index)
        first = self.solid[0]
        return first if forced or self._stands_out(first, expect) else None

    def end_of_header(self, header: int) -> int:
        """The index below the header and any units or rule that go with it."""
        below = header + 1
        for _ in range(2):
            if below in self.rows and self._goes_with_header(below):
                below += 1
        return below

    def _row_naming(self, expect: Schema) -> int | None:
        """The row that holds the most of the model's column names, if it holds enough."""
        wanted = set(map(loose, expect.source_names))
        best, most = None, 0
        for index in list(self.rows)[:_HEADER_WITHIN]:
            found = wanted.intersection(map(loose, self.rows[index]))
            if found == wanted:
                return index
            words = sum(_form(name) is None for name in found)
            if max(words, 2 * len(found) - len(wanted)) > most and 2 * len(found) >= min(
                len(expect.names), _filled(self.rows[index])
            ):
                best, most = index, len(found)
        return best

    def _valued_cells(self, index: int) -> dict[int, str]:
        row = self.rows[index]
        cells = {place: row[place] for place in self.valued if place < len(row)}
        return {place: cell for place, cell in cells.items() if not is_gap_among_values(cell)}

    def _words(self, index: int) -> list[bool]:
        """For each of a row's cells in a column of values, whether it is unlike them."""
        cells = self._valued_cells(index)
        return [_form(cell) not in self.valued[place] for place, cell in cells.items()]

    def _is_wordy(self, index: int) -> bool:
        # Bounds such as <18 may name columns, but not beside a word that the data has too.
        if self._has_bound(index) and any(self._recurrences(index)):
            return False
        words = self._words(index)
        return 2 * sum(words) > len(words)

    def _has_bound(self, index: int) -> bool:
        return any(map(parse_bound, self._valued_cells(index).values()))

    def _recurrences(self, index: int) -> list[bool]:
        """For each of a row's cells in a column of words, whether other rows have it too."""
        others = [row for other, row in self.rows.items() if other != index]
        return [
            key(cell) in {key(row[place]) for row in others if place < len(row)}
            for place, cell in enumerate(self.rows[index][:50])
            if place not in self.valued and cell.strip()
        ]

    def _goes_with_header(self, index: int) -> bool:
        row = self.rows[index]
        if all(_RULE.fullmatch(cell.strip()) for cell in row if cell.strip()):
            return True
        if self._has_bound(index):
            return False
        words, recurs = self._words(index), self._recurrences(index)
        # A row whose only number is mistyped is still data, and its other cells show that.
        enough = len(words) > 1 or (len(words) == 1 and not recurs)
        return enough and all(words) and not any(recurs)

    def _fullest_from(self, index: int) -> int:
        """Of a row of group names and the row of column names below it, the latter."""

        def variety(row: int) -> int:
            return len({cell.strip() for cell in self.rows[row]} - {""})

        below = index + 1
        if below in self.rows and self._is_wordy(below) and variety(below) > variety(index):
            return below
        return index

    def _stands_out(self, index: int, expect: Schema | None) -> bool:
        """Whether a first row without words above the numbers is a header all the same."""
        row, recurs = self.rows[index], self._recurrences(index)
        cells, words = self._valued_cells(index).values(), sum(self._words(index))
        if words > 1 and not any(recurs):
            return True
        if not cells:
            known = (
                {word for reading in expect.readings for word in reading.codes} if expect else ()
            )
            familiar = any(key(cell) in known for cell in row)
            return not familiar and bool(recurs) and 2 * sum(recurs) < len(recurs)
        # Years, wavelengths and pandas' 0, 1, 2 are names that rise from left to right.
        numbers = [number.value(".") for number in map(parse_number, cells) if number]
        rising = all(left < right for left, right in pairwise(numbers))
        if not rising or any(recurs) or len(self.rows) == 1:
            return False
        if words or (len(numbers) > 2 and numbers == [*range(len(numbers))]):
            return True
        below = [other for other in self.rows if other > index][:5]
        return bool(recurs) and len(numbers) > 1 and all(any(self._recurrences(i)) for i in below)
