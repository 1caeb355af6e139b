"""A model as one module, for CPython and MicroPython."""

import keyword
import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from nearkin.export import inputs
from nearkin.export.recipe import READABLE_VALUES, Recipe, narrowed
from nearkin.export.rendering import WIDTH, finite_number, lines_of, render
from nearkin.table.reading import CATEGORY, DATE, YES_NO
from nearkin.table.words import escaped, quoted


def python_source(recipe: Recipe, module: str) -> str:
    schema, transform = recipe.examples.schema, recipe.transform
    readings, names = schema.readings, schema.names
    numbers = [transform.numbers, transform.fill, transform.low, transform.high]
    if recipe.scaled:
        numbers += [transform.offset, transform.factor]

    def columns_of(kind: str) -> list[int]:
        return [column for column, reading in enumerate(readings) if reading.kind == kind]

    def by_column(records: Iterable[Any]) -> str:
        return _commented((record, quoted(names[record[0]])) for record in records)

    whole_row = [name for name in schema.source_names if name != schema.label]
    usable = module.isascii() and module.isidentifier() and not keyword.iskeyword(module)
    return render(
        "model.py.jinja",
        recipe,
        module=module if usable else "model",
        literal=literal,
        by_column=by_column,
        inputs=inputs,
        names=names,
        labels=_labels(recipe),
        whole_row=whole_row,
        places=[whole_row.index(name) for name in names],
        dates=columns_of(DATE),
        percentages=any(reading.unit == "%" for reading in readings),
        truths=columns_of(YES_NO),
        categories={c: inputs.category_words(readings[c]) for c in columns_of(CATEGORY)},
        cased=[column for column in columns_of(CATEGORY) if readings[column].cased],
        missing=[(*inputs.missing_numbers(r), *inputs.missing_words(r)) for r in readings],
        numbers=list(zip(*numbers, strict=True)),
        gaps=list(zip(transform.gaps, recipe.gap_marks, strict=True)),
        codes=dict(zip(transform.categories, transform.codes, strict=True)),
        examples=_examples(recipe),
    )


class _Code(str):
    """Text that is already Python."""


def literal(value: Any, taken: int = 30, indent: int = 0) -> str:
    """Python for text, numbers, dicts and sequences, after `taken` characters of its line.

    Sequences become tuples, which MicroPython can leave in flash.
    """
    if isinstance(value, _Code):
        return value
    if isinstance(value, str):
        return _text(value)
    if isinstance(value, int | float | np.number):
        value = float(value)
        return finite_number(value) if math.isfinite(value) else f"{'-' * int(value < 0)}_INFINITY"
    inner = indent + 4
    if isinstance(value, Mapping):
        brackets = "{}"
        items = [f"{literal(k)}: {literal(v, inner + 8, inner)}" for k, v in value.items()]
    else:
        brackets = "()"
        members = value.tolist() if isinstance(value, np.ndarray) else value
        items = [literal(member, inner + 1, inner) for member in members]
    flat = ", ".join(items) + "," * (len(items) == 1 and brackets == "()")
    if taken + len(flat) + 2 <= WIDTH and "\n" not in flat:
        return f"{brackets[0]}{flat}{brackets[1]}"
    return "\n".join([brackets[0], *lines_of(items, inner), " " * indent + brackets[1]])


def _text(text: str) -> str:
    return '"' + escaped(text.replace("\\", "\\\\").replace('"', '\\"')) + '"'


def _commented(records: Iterable[tuple[Any, str]]) -> str:
    lines = [f"    {literal(record, 5, 4)},  # {escaped(comment)}" for record, comment in records]
    return "\n".join(["(", *lines, ")"])


def _labels(recipe: Recipe) -> list[Any]:
    """Each keeps its type: 1, 1.0 and True are different labels to read."""
    return [
        label if isinstance(label, str) or not math.isfinite(label) else _Code(repr(label))
        for label in recipe.examples.classes.tolist()
    ]


def _examples(recipe: Recipe) -> str:
    examples = recipe.examples
    table = narrowed(np.column_stack([recipe.packed.values, recipe.categories, examples.labels]))
    rows: Iterable[Any] = table
    if table.dtype == np.uint8 and table.size > READABLE_VALUES:
        rows = (_Code('b"\\x' + row.tobytes().hex(" ").replace(" ", "\\x") + '"') for row in table)
    comments = (
        f"row {number}: {quoted(examples.classes[label])}"
        for number, label in zip(examples.row_numbers, examples.labels, strict=True)
    )
    return _commented(zip(rows, comments, strict=True))
