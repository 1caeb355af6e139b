"""Working out from the examples what kind of column this is, and its conventions."""

import dataclasses
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence

import numpy as np

from nearkin.table.cells import Cells
from nearkin.table.column import Column
from nearkin.table.dates import ORDERS, dots_are_month_first, order_proofs, parse_date
from nearkin.table.numbers import parse_bound, parse_number, points_mark_thousands, proven_mark
from nearkin.table.reading import CATEGORY, DATE, EMPTY, NUMBER, YES_NO, Reading
from nearkin.table.shapes import Shapes
from nearkin.table.table import Table
from nearkin.table.words import (
    TRUTHS,
    case_matters,
    is_gap,
    key,
    quoted,
    rows_phrase,
    tidy,
    unify,
)

_TRIAL_CELLS = 200  # distinct cells tried before a whole column is parsed as a kind
_FEW_VALUES = 10  # no more distinct numbers than this may be codes rather than amounts
_MANY_WORDS = 10_000  # past this, unifying the spellings of a column takes a noticeable time
# Beside suffixes that may multiply, the largest number without one that is surely on their scale.
_LARGEST_BARE = {"k": 0, **dict.fromkeys(("m", "mn", "b", "bn"), 99_999)}


def learn_reading(column: Column, table: Table) -> tuple[Reading, list[str]]:
    """How to read `column`, and notes on whatever the user may not expect."""
    start = Reading(column.name, gaps=table.hints.missing)
    mark = table.hints.decimal or table.decimal
    if column.coded:
        return with_categories(start, Cells(column, table)), []
    if column.texts is None:
        if column.cells.dtype == bool:
            return dataclasses.replace(start, kind=YES_NO), []
        empty = column.blank()[0] and column.blank().all() if len(column) else True
        return dataclasses.replace(start, kind=EMPTY if empty else NUMBER, decimal=mark), []

    cells = Cells(column, table)
    if not mark and points_mark_thousands(cells.texts):
        cells.table = table.but(decimal=",")
    plain, words = cells.plain_numbers() or (np.zeros(0), [])
    amounts = np.count_nonzero(plain == plain)
    # So many numbers outweigh a few words, and need not be looked at one by one.
    if amounts > (_TRIAL_CELLS if words else 0):
        return _with_strays(dataclasses.replace(start, decimal=mark), words, cells, "a number")
    filled = {
        text: count
        for text, count in zip(cells.texts, cells.counts.tolist(), strict=True)
        if not cells.is_gap(text)
    }
    found = _as_truths(start, filled) or _as_numbers(start, filled, cells)
    found = found or _as_dates(start, filled, cells)
    return found or (with_categories(start, cells), [])


def never_repeats(column: Column) -> bool:
    """Whether a long column holds words that mostly occur once, as ids and sentences do."""
    if column.texts is None or len(column.texts) < _MANY_WORDS:
        return False
    texts, _, counts = column.distinct()
    alone = np.count_nonzero(counts == 1)
    if alone < _MANY_WORDS or 2 * alone <= len(column):
        return False
    return not (_worth_parsing(texts, parse_number) or _worth_parsing(texts, parse_date))


def with_categories(reading: Reading, cells: Cells) -> Reading:
    """`reading` with the categories in `cells` that it lacks, after those that it has."""
    kept = [i for i, text in enumerate(cells.texts) if not cells.is_gap(text, is_gap)]
    texts, counts = [cells.texts[i] for i in kept], cells.counts[kept].tolist()
    cased = reading.cased if reading.categories else case_matters(texts, counts)
    names = unify(texts, counts, cased=cased)
    new = [names[word] for word in sorted(names) if word not in reading.codes]
    categories = (*reading.categories, *new)
    kind = CATEGORY if categories else EMPTY
    return dataclasses.replace(reading, kind=kind, categories=categories, cased=cased)


def _as_truths(start: Reading, filled: dict[str, int]) -> tuple[Reading, list[str]] | None:
    # One value alone proves nothing: F may be a sex, and N a direction.
    if len(filled) > _TRIAL_CELLS or {TRUTHS.get(key(text)) for text in filled} != {0.0, 1.0}:
        return None
    letters = {key(text) for text in filled if len(key(text)) == 1}
    if not (letters <= {"y", "n"} or letters <= {"t", "f"}):
        return None
    return dataclasses.replace(start, kind=YES_NO), []


def _as_numbers(
    start: Reading, filled: dict[str, int], cells: Cells
) -> tuple[Reading, list[str]] | None:
    if not _worth_parsing(filled, parse_number):
        return None
    texts = list(filled)
    shapes = Shapes(texts)
    rows = dict(zip(shapes.samples, np.bincount(shapes.codes, list(filled.values())), strict=True))
    numbers = {text: number for text in rows if (number := parse_number(text))}

    def shaped_like_numbers() -> np.ndarray:
        return np.array([text in numbers for text in rows], bool)[shapes.codes]

    # Among few values, <5 and >5 are the names of two ranges.
    many = np.count_nonzero(shaped_like_numbers()) > _FEW_VALUES
    others = [text for text in rows if text not in numbers] if many else []
    bounds = {text: number for text in others if (number := parse_bound(text))}
    numbers |= bounds
    units: Counter[str] = Counter()
    for text, number in numbers.items():
        units[number.unit] += int(rows[text])
    unit = max(units, key=units.__getitem__, default="")
    if not unit and len(units) == 2 and not (symbol := max(units)).isalpha():
        unit = symbol  # $ or % on some cells only; letters could be a suffix, as in 12a
    numbers = {text: number for text, number in numbers.items() if number.unit in ("", unit)}
    strays = [texts[position] for position in np.flatnonzero(~shaped_like_numbers())]
    if not _mostly(filled, strays):
        return None

    table = cells.table
    own_mark = table.hints.decimal or proven_mark(numbers.values())
    mark = own_mark or table.decimal
    check_bare_numbers(cells, unit, mark)
    marked = [text for text in numbers if ("." if mark == "," else ",") in text]
    grouped = [t for t in marked if mark and numbers[t].mark in (None, mark)]
    reading, notes = _with_strays(start, strays, cells, "a number")
    if bound := next((text for text in bounds if text in numbers), None):
        notes.append(
            f"In {quoted(start.name)}, a bound like {quoted(tidy(bound))} was read as its number."
        )
    if grouped and not own_mark:
        value = numbers[grouped[0]].value(mark)
        notes.append(
            f"In {quoted(start.name)}, {quoted(grouped[0])} was read as {value:g}, going by the "
            "table's other numbers; --decimal changes that."
        )
    return dataclasses.replace(reading, decimal=mark, grouped=bool(grouped), unit=unit), notes


def check_bare_numbers(cells: Cells, unit: str, mark: str | None) -> None:
    """A cell may leave out a unit like cm. Beside K or %, it may be on another scale instead."""
    if unit != "%" and unit not in _LARGEST_BARE:
        return

    def sizes(texts: Iterable[str], own: str) -> dict[str, float]:
        numbers = ((text, parse_number(text)) for text in texts if not cells.is_gap(text))
        return {text: abs(n.value(mark)) for text, n in numbers if n and n.unit == own}

    bare = sizes((text for text in cells.texts if unit not in text.lower()), "")
    if not (bare and (marked := sizes(cells.texts, unit))):
        return
    largest = max(marked, key=marked.__getitem__)
    limit = _LARGEST_BARE.get(unit, 2 * marked[largest])
    if odd := next((text for text, size in bare.items() if size > limit), None):
        fault = f"has no {unit.upper()}, as {quoted(tidy(largest))} has, so its scale is unclear."
        cells.refuse(odd, fault, "Write the column's numbers in one way.")


def _as_dates(
    start: Reading, filled: dict[str, int], cells: Cells
) -> tuple[Reading, list[str]] | None:
    if not _worth_parsing(filled, parse_date):
        return None
    dates = cells.column.dates
    unread = (cells.texts[position] for position in np.flatnonzero(np.isnan(dates).all(axis=1)))
    strays = [text for text in unread if text in filled]
    if not _mostly(filled, strays):
        return None
    proofs = order_proofs(dates).sum(axis=0)
    order = cells.table.hints.dates or (ORDERS[proofs.argmax()] if proofs.any() else None)
    reading, notes = _with_strays(start, strays, cells, "a date")
    dots = dots_are_month_first(cells.texts, dates, cells.table.hints.dates)
    return dataclasses.replace(reading, kind=DATE, dates=order, month_first_dots=dots), notes


def _worth_parsing(texts: Collection[str], parse: Callable[[str], object]) -> bool:
    """Whether there are few texts, or `parse` can read half of a sample of them."""
    if len(texts) <= _TRIAL_CELLS:
        return True
    trial = list(texts)[:: len(texts) // _TRIAL_CELLS]
    return 2 * sum(parse(text) is None for text in trial) <= len(trial)


def _mostly(filled: dict[str, int], strays: Sequence[str]) -> bool:
    """Whether `strays` are slips in a column of values, rather than categories among codes."""
    rows, stray_rows = sum(filled.values()), sum(filled[text] for text in strays)
    values = len(filled) - len(strays)
    if not values or not strays:
        return values > 0
    if values > _FEW_VALUES:
        return stray_rows <= 0.2 * rows or 4 * len(strays) <= values
    # Among 1, 2 and 3, a '4+' that keeps coming back is a category.
    recurring = max(filled[text] for text in strays) > max(2, 0.01 * rows)
    return not recurring and stray_rows <= max(0.1 * rows, 1 if values > 2 else 0)


def _with_strays(
    reading: Reading, strays: Sequence[str], cells: Cells, kind: str
) -> tuple[Reading, list[str]]:
    if not strays:
        return reading, []
    stray_set = set(strays)
    is_stray = np.array([text in stray_set for text in cells.texts])
    positions = np.flatnonzero(is_stray[cells.codes])
    first = cells.texts[cells.codes[positions[0]]]
    what = quoted(tidy(first)) if len(strays) == 1 else f"text such as {quoted(tidy(first))}"
    note = (
        f"In {quoted(reading.name)}, {what} is not {kind} and was read as a gap "
        f"({rows_phrase(cells.table.row_numbers[positions].tolist())})."
    )
    return dataclasses.replace(reading, gaps=(*reading.gaps, *strays)), [note]
