"""A model as one C99 header, which C++ can include too."""

import re
from typing import NamedTuple

import numpy as np

from nearkin.export import inputs
from nearkin.export.c_syntax import comment, constants, number, records, text, type_of, utf8, values
from nearkin.export.recipe import Recipe
from nearkin.export.rendering import SINGLE_BOUND, render
from nearkin.features.selection import CONSTANT
from nearkin.search.ragged import starts_of
from nearkin.table.reading import CATEGORY, DATE, YES_NO
from nearkin.table.words import quoted

# Examples that tie with the k-th fit in this many spare places; a larger crowd is measured again.
SPARE_PLACES = 8
ANY_COLUMN = -1

_HINTS = {DATE: "a date", YES_NO: "1 for yes, 0 for no", "%": "0.45 for 45%"}


class Word(NamedTuple):
    text: str
    column: int
    row: int
    """In the column's codes, or -2 for a gap."""
    cased: bool


def c_source(recipe: Recipe, name: str, file_name: str) -> str:
    schema, transform, capitals = recipe.examples.schema, recipe.transform, name.upper()
    readings = dict(zip(schema.names, schema.readings, strict=True))
    texts = [reading.name for reading in schema.readings if reading.kind == CATEGORY]
    numbers = _number_slots(recipe, texts)
    labels = list(map(str, recipe.examples.classes.tolist()))
    number_names = constants(f"{capitals}_NUMBER", numbers)
    # For each of the model's columns, the name of its place among the numbers.
    slot_of = dict(zip(numbers, number_names, strict=True))
    slots = [slot_of.get(column) for column in schema.names]

    def hint(column: str) -> str:
        if column not in readings:
            return f"{quoted(column)}: not read, as it {CONSTANT}"
        reading = readings[column]
        about = ", ".join(reading.categories[:4]) + ", ..." * (len(reading.categories) > 4)
        about = about[:60] or _HINTS.get(reading.kind) or _HINTS.get(reading.unit, reading.unit)
        return quoted(column) + (f": {about}" if about else "")

    def bound(value: float) -> str:
        if abs(value) <= SINGLE_BOUND or recipe.needing_double:
            return number(value)
        return f"{'-' * int(value < 0)}{capitals}_LARGE({abs(float(value))!r})"

    rules = [
        [slots[column] for column in transform.numbers],
        map(number, transform.fill),
        map(bound, transform.low),
        map(bound, transform.high),
        *([map(number, transform.offset), map(number, transform.factor)] * recipe.scaled),
    ]
    fences = [
        # A fence's own value is never beyond it, so it stands for "no usual value".
        [slots[column], *map(number, [low, high, *usual, low, low][:4])]
        for column, low, high, usual in recipe.fences
    ]
    words = _words(recipe)
    return render(
        "model.h.jinja",
        recipe,
        p=name,
        P=capitals,
        file_name=file_name if re.fullmatch(r"[\w.-]+", file_name, re.ASCII) else f"{name}.h",
        number=number,
        text=text,
        comment=comment,
        values=values,
        records=records,
        type_of=lambda array: type_of(np.asarray(array), name),
        starts=lambda sizes: starts_of(np.array(list(sizes), np.intp)),
        numbers=list(zip(number_names, map(hint, numbers), strict=True)),
        texts=list(zip(constants(f"{capitals}_TEXT", texts), map(hint, texts), strict=True)),
        labels=list(zip(constants(f"{capitals}_LABEL", labels), labels, strict=True)),
        unread=[slot for column, slot in slot_of.items() if column not in readings],
        has_dates=any(reading.kind == DATE for reading in schema.readings),
        rules=list(zip(*rules, strict=True)),
        gaps=[[slots[c], number(m)] for c, m in zip(transform.gaps, recipe.gap_marks, strict=True)],
        fences=fences,
        missing=_missing(recipe, slots),
        words=[[text(w.text), w.column, w.row, int(w.cased)] for w in words],
        longest_word=max((len(utf8(word.text)) for word in words), default=0),
        places=recipe.settings.k + SPARE_PLACES,
        row_comments=[
            f"row {row}: {quoted(labels[label])}"
            for row, label in zip(recipe.examples.row_numbers, recipe.examples.labels, strict=True)
        ],
    )


def _number_slots(recipe: Recipe, texts: list[str]) -> list[str]:
    """The columns of the array of numbers.

    C cannot see an array's length. So a sensor's reading that never changed keeps its place, lest
    the caller pass the whole frame and every later reading be taken for its neighbour.
    """
    schema, left_out = recipe.examples.schema, recipe.fitted.account.left_out
    read = set(schema.names) - set(texts)
    return [
        name
        for name in schema.source_names
        if name in read or (not texts and left_out.get(name) == CONSTANT)
    ]


def _missing(recipe: Recipe, slots: list[str | None]) -> list[tuple[float, list[str] | None]]:
    """Each number that was named as a gap, and the places where it is one (None for all)."""
    places: dict[float, list[str]] = {}
    for reading, slot in zip(recipe.examples.schema.readings, slots, strict=True):
        for value in inputs.missing_numbers(reading) if slot else ():
            places.setdefault(value, []).append(str(slot))
    everywhere = sum(slot is not None for slot in slots)
    return [(value, None if len(some) == everywhere else some) for value, some in places.items()]


def _words(recipe: Recipe) -> list[Word]:
    """The first word that matches decides."""
    readings = [r for r in recipe.examples.schema.readings if r.kind == CATEGORY]
    words = [Word(gap, ANY_COLUMN, -2, True) for gap in inputs.CASED_GAPS]
    words += [Word(gap, ANY_COLUMN, -2, False) for gap in inputs.CATEGORY_GAPS]
    for column, reading in enumerate(readings):
        words += [Word(gap, column, -2, False) for gap in inputs.missing_words(reading)]
        known = inputs.category_words(reading).items()
        words += [Word(form, column, row, reading.cased) for form, row in known]
    return words if readings else []
