"""Whatever users pass, as tables, labels and options."""

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from nearkin.errors import InputError
from nearkin.model import Options
from nearkin.table import Column, Hints, Schema, Table, as_column, as_table
from nearkin.table.words import listed, quoted

PLAIN = (np.ndarray, list, tuple, dict, Table)

_HINTS = tuple(field.name for field in fields(Hints))
_OPTIONS = tuple(field.name for field in fields(Options))
_ELSEWHERE = {"n_neighbors": "k", "target": "label", "groups": "group", "scaling": "scale"}


def table_of(data: Any, hints: Hints | None = None, expect: Schema | None = None) -> Table:
    """Python's own objects need no library, so `files` is imported only for the rest."""
    if isinstance(data, PLAIN):
        return as_table(data, hints)
    from nearkin import files
    from nearkin.cluster import is_dask

    return files.load_table(data.compute() if is_dask(data) else data, hints, expect)


def column_of(values: Any) -> Column:
    if isinstance(values, np.ndarray | list | tuple | range | str | Column):
        return as_column(values)
    from nearkin import files

    return files.load_column(values)


def label_of(table: Table, y: Any, label: Any) -> str | int | Column:
    """The name of the label column, or the labels themselves."""
    if y is not None and label is not None:
        raise InputError("Give either label=, a column's name, or y, the labels, but not both.")
    given = label if y is None else y
    if given is None:
        raise InputError(
            f"Say which column holds the labels (label=), or pass them as y. The columns of "
            f"{table.source} are {listed(table.names, 20)}."
        )
    if isinstance(given, np.integer):
        return int(given)
    return given if isinstance(given, str | int) else column_of(given)


def labels_for(table: Table, schema: Schema, y: Any) -> Column:
    """The labels of more examples, or of test rows: as for `fit`, or one label for one row."""
    if y is None:
        return schema.label_column(table)
    if isinstance(y, str) and y in table.names and y not in schema.names:
        return table.column(y)
    return column_of(y) if isinstance(y, Iterable) and not np.isscalar(y) else as_column([y])


def check_one_row(table: Table, schema: Schema, labels: np.ndarray) -> None:
    """For a model of one column, [1, 9] is two rows far more often than a row and its label."""
    pair = isinstance(table.content, np.ndarray) and table.content.shape == (1, 2)
    if pair and not table.named and schema.label and len(schema.source_names) == 2:
        label = schema.label_column(table).cells[0]
        if label == label and label not in labels.tolist():
            raise InputError(
                "The model takes 1 value a row, but was given one row of 2. Write each row as a "
                "list of its own, as in [[1], [9]]."
            )


def hints_of(keywords: Mapping[str, Any]) -> Hints | None:
    _check_names(keywords, _HINTS)
    return Hints(**keywords) if keywords else None


def options_of(keywords: Mapping[str, Any]) -> tuple[Options, Hints | None]:
    """Part the keywords of `fit` into those about the model and those about reading a table."""
    _check_names(keywords, _OPTIONS + _HINTS)
    options = Options(**{name: value for name, value in keywords.items() if name in _OPTIONS})
    return options, hints_of({name: value for name, value in keywords.items() if name in _HINTS})


def _check_names(keywords: Mapping[str, Any], known: tuple[str, ...]) -> None:
    for name in keywords:
        if name not in known:
            close = difflib.get_close_matches(_ELSEWHERE.get(name, name), [*known, "label"], n=1)
            advice = f"Did you mean {close[0]}?" if close else f"There are: {', '.join(known)}."
            raise InputError(f"There is no option {quoted(name)}. {advice}")
