"""A model as one C99 header, which C++ can include too."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from nearkin.errors import InputError
from nearkin.export import inputs
from nearkin.export.recipe import Recipe, narrowed
from nearkin.export.rendering import SINGLE_BOUND, WIDTH, finite_number, lines_of, render
from nearkin.features.selection import CONSTANT
from nearkin.search.ragged import starts_of
from nearkin.table.reading import CATEGORY, DATE, YES_NO
from nearkin.table.words import escaped, quoted

# The bytes that C99 promises in a string, and characters that it promises to tell apart in a name.
LONGEST_TEXT, LONGEST_NAME = 4095, 63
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


def name_from(stem: str) -> str:
    name = _slug(stem).lower()
    return name if name[:1].isalpha() else f"model_{name}".rstrip("_")


def checked_name(name: Any) -> str:
    if not (isinstance(name, str) and re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name)):
        raise InputError(
            f"{quoted(name)} cannot be a name in C. Use a letter, then letters, digits or _."
        )
    return name


def c_source(recipe: Recipe, name: str, file_name: str) -> str:
    schema, transform, capitals = recipe.examples.schema, recipe.transform, name.upper()
    readings = dict(zip(schema.names, schema.readings, strict=True))
    texts = [reading.name for reading in schema.readings if reading.kind == CATEGORY]
    numbers = _number_slots(recipe, texts)
    labels = list(map(str, recipe.examples.classes.tolist()))
    number_names = _constants(f"{capitals}_NUMBER", numbers)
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
        type_of=lambda array: _type_of(np.asarray(array), name),
        starts=lambda sizes: starts_of(np.array(list(sizes), np.intp)),
        numbers=list(zip(number_names, map(hint, numbers), strict=True)),
        texts=list(zip(_constants(f"{capitals}_TEXT", texts), map(hint, texts), strict=True)),
        labels=list(zip(_constants(f"{capitals}_LABEL", labels), labels, strict=True)),
        unread=[slot for column, slot in slot_of.items() if column not in readings],
        has_dates=any(reading.kind == DATE for reading in schema.readings),
        rules=list(zip(*rules, strict=True)),
        gaps=[[slots[c], number(m)] for c, m in zip(transform.gaps, recipe.gap_marks, strict=True)],
        fences=fences,
        missing=_missing(recipe, slots),
        words=[[text(w.text), w.column, w.row, int(w.cased)] for w in words],
        longest_word=max((len(_bytes(word.text)) for word in words), default=0),
        places=recipe.settings.k + SPARE_PLACES,
        row_comments=[
            f"row {row}: {quoted(labels[label])}"
            for row, label in zip(recipe.examples.row_numbers, recipe.examples.labels, strict=True)
        ],
    )


def number(value: float) -> str:
    return finite_number(value) if math.isfinite(value) else f"{'-' * int(value < 0)}INFINITY"


def text(value: str) -> str:
    """A string of UTF-8 in plain ASCII. Two question marks could begin a trigraph."""
    data = _bytes(value)
    if len(data) > LONGEST_TEXT:
        raise InputError(
            f"{quoted(value)} is {len(data):,} bytes long, and C promises only {LONGEST_TEXT:,}. "
            "Shorten it and fit again, or export to python."
        )
    spelt = (
        f"\\{chr(byte)}" if byte in b'"\\' else chr(byte) if 32 <= byte < 127 else f"\\{byte:03o}"
        for byte in data
    )
    return '"' + re.sub(r"(?<=\?)\?", r"\\?", "".join(spelt)) + '"'


def comment(words: str) -> str:
    """A comment of one line, which nothing in `words` can end or nest."""
    return "/* " + re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", escaped(words)) + " */"


def values(*arrays: np.ndarray) -> str:
    """One list in braces, of all that the arrays hold."""
    items = (number(value) for array in arrays for value in np.ravel(array).tolist())
    return "\n".join(["{", *lines_of(items, 4), "}"])


def records(rows: Iterable[Any], comments: Sequence[str] = ()) -> str:
    """A list of lists in braces: of numbers if the rows are arrays, or else of code."""
    lines = ["{"]
    for place, row in enumerate(rows):
        items = list(map(number, row.tolist()) if isinstance(row, np.ndarray) else map(str, row))
        note = f" {comment(comments[place])}" if comments else ""
        flat = f"    {{{', '.join(items)}}},"
        wrapped = [f"    {{{note}", *lines_of(items, 8), "    },"]
        lines += [flat + note] if len(flat) <= WIDTH else wrapped
    return "\n".join([*lines, "}"])


def _bytes(value: str) -> bytes:
    return value.encode(errors="replace")


def _type_of(array: np.ndarray, name: str) -> str:
    kind = narrowed(array).dtype
    return f"{name}_real" if kind.kind == "f" else f"{kind.name}_t"


def _slug(words: str) -> str:
    unaccented = "".join(
        c for c in unicodedata.normalize("NFKD", words) if not unicodedata.combining(c)
    )
    return "_".join(re.findall(r"[A-Za-z0-9]+", unaccented))


def _constants(prefix: str, texts: Sequence[str]) -> list[str]:
    """A distinct name for each text. Where two would be alike, the later has a number."""
    room = max(LONGEST_NAME - len(prefix) - 8, 8)
    slugs = [
        _slug(re.sub(r"^-(?=\d)", "minus ", each))[:room].rstrip("_").upper() or "OTHER"
        for each in texts
    ]
    reserved, names = set(slugs), dict[str, None]()
    for place, slug in enumerate(slugs):
        name = slug
        while name in names or (name != slug and name in reserved):
            name += f"_{place}"
        names[name] = None
    return [f"{prefix}_{name}" for name in names]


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
