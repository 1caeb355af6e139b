"""Tables from Python's own objects: arrays, lists and dicts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta
from numbers import Number
from typing import Any

import numpy as np

from nearkin.errors import InputError
from nearkin.table.column import Column
from nearkin.table.hints import NO_HINTS, Hints
from nearkin.table.limits import check_size
from nearkin.table.names import default_names, distinct_names
from nearkin.table.numbers import EXACT_WHOLES, unmistakable
from nearkin.table.table import Table
from nearkin.table.words import quoted

_SOURCE = "the table"
_BOOLEANS = {bool, np.bool_}


def as_table(data: Any, hints: Hints | None = None) -> Table:
    """A table from an array, a list of rows or of dicts, a dict of columns, or one row."""
    if isinstance(data, Table):
        return data.but(hints=hints.over(data.hints)) if hints else data
    hints = hints or NO_HINTS
    if isinstance(data, Mapping):
        return _from_columns(data, hints)
    if hasattr(data, "toarray"):
        check_size(data.shape[0], data.shape[-1], _SOURCE)
        data = data.toarray()
    if hasattr(data, "__array__"):
        return _from_array(_unmasked(data), hints)
    if not _is_sequence(data):
        raise InputError(
            "Expected a table (a file name, a data frame, an array, a list of rows or a dict of "
            f"columns), not {type(data).__name__}."
        )
    rows = list(data)
    if rows and all(isinstance(row, Mapping) for row in rows):
        names = dict.fromkeys(name for row in rows for name in row)
        check_size(len(rows), len(names), _SOURCE)
        return _from_columns({name: [row.get(name) for row in rows] for name in names}, hints)
    return _from_rows(rows if not rows or _is_sequence(rows[0]) else [rows], hints)


def as_column(values: Any, name: str = "label") -> Column:
    """A column from a 1-D array or any sequence of cells."""
    if isinstance(values, Column):
        return values
    if not _is_sequence(values):
        raise InputError(f"Expected one {quoted(name)} for each row, not {quoted(values)}.")
    if hasattr(values, "__array__"):
        array = _unmasked(values)
        if array.ndim == 2 and array.shape[1] == 1:
            array = array[:, 0]
        if array.ndim != 1:
            raise InputError(
                f"Expected one {quoted(name)} for each row, not an array of shape {array.shape}."
            )
        if array.dtype.kind in "biuf":
            return Column(name, array)
        if array.dtype.kind == "m":
            return Column(name, array / np.timedelta64(1, "s"))
        values = (array.astype("M8[us]") if array.dtype.kind == "M" else array).tolist()
    return _from_cells(name, list(values))


def _is_sequence(value: Any) -> bool:
    return (
        isinstance(value, Iterable)
        and not isinstance(value, str | bytes | Mapping)
        and getattr(value, "ndim", 1) > 0
    )


def _unmasked(data: Any) -> np.ndarray:
    if type(data) is np.ndarray or not hasattr(data, "filled"):
        return np.asarray(data)
    return np.asarray(data.astype(float if data.dtype.kind in "biuf" else object).filled(np.nan))


def _from_array(array: np.ndarray, hints: Hints) -> Table:
    if array.dtype.names:
        return _from_columns({name: array[name] for name in array.dtype.names}, hints)
    if array.ndim == 1:
        array = array[np.newaxis]
    if array.ndim != 2:
        raise InputError(
            f"Expected rows and columns, not an array of shape {array.shape}. "
            "Give each example one row, as with array.reshape(len(array), -1)."
        )
    check_size(len(array), array.shape[1], _SOURCE)
    names = default_names(array.shape[1])
    if array.dtype.kind in "biuf":
        return Table(names, array, named=False, hints=hints)
    return Table.of(list(map(as_column, array.T, names)), named=False, hints=hints)


def _from_rows(rows: list[Any], hints: Hints) -> Table:
    for position, row in enumerate(rows):
        if not isinstance(row, list | tuple | np.ndarray):
            rows[position] = row = list(row) if _is_sequence(row) else [row]
        if len(row) != len(rows[0]):
            raise InputError(
                f"Row {position} has {len(row):,} values, but row 0 has {len(rows[0]):,}. "
                "Give every row the same columns, with None for a gap."
            )
    if hints.header and rows:
        names = distinct_names(rows[0])
        return _from_rows(rows[1:], NO_HINTS).renamed(names).but(named=True, hints=hints)
    if rows and all(isinstance(cell, float | int | np.number) for cell in rows[0]):
        try:
            array = np.array(rows)
        except ValueError:  # a nested cell, which the slow way names
            pass
        else:
            if array.dtype.kind in "iuf":
                return _from_array(array, hints)
    names = default_names(len(rows[0]) if rows else 0)
    check_size(len(rows), len(names), _SOURCE)
    columns = list(map(_from_cells, names, zip(*rows, strict=True)))
    return Table.of(columns, named=False, hints=hints)


def _from_columns(data: Mapping[Any, Any], hints: Hints) -> Table:
    check_size(1, len(data), _SOURCE)
    one_row = not any(map(_is_sequence, data.values()))
    columns = [
        _from_cells(name, [cells]) if one_row else as_column(cells, name)
        for name, cells in zip(distinct_names(data), data.values(), strict=True)
    ]
    for column in columns:
        if len(column) != len(columns[0]):
            raise InputError(
                f"Column {quoted(column.name)} has {len(column):,} values, but "
                f"{quoted(columns[0].name)} has {len(columns[0]):,}. Use None for a gap."
            )
    return Table.of(columns, hints=hints)


def _from_cells(name: str, cells: Sequence[Any]) -> Column:
    types = set(map(type, cells))
    if types <= {str}:
        return Column.of_texts(name, cells)
    if types <= {date, datetime, type(None)} and types != {type(None)}:
        return Column.of_texts(name, [str(cell or "") for cell in cells])
    if types <= _BOOLEANS:
        return Column(name, np.array(cells, bool))
    if any(issubclass(kind, timedelta) for kind in types):
        seconds = [cell.total_seconds() if isinstance(cell, timedelta) else cell for cell in cells]
        return _from_cells(name, seconds)
    if types & _BOOLEANS and all(type(c) in _BOOLEANS or _is_gap(c) for c in cells):
        return replace(Column.of_texts(name, [_as_text(c, name) for c in cells]), truths=True)
    if all(issubclass(t, int | float | np.integer | np.floating | None) for t in types - {bool}):
        # NumPy holds whole numbers exactly only where nothing else is among them.
        limit = 2**63 if types == {int} else EXACT_WHOLES
        fit = all(abs(cell) < limit for cell in cells if type(cell) is int)
        if fit:
            return Column(name, np.array(cells, float if type(None) in types else None))
    return Column.of_texts(name, [_as_text(cell, name) for cell in cells])


def _is_gap(cell: Any) -> bool:
    nan = isinstance(cell, float) and cell != cell
    return nan or cell is None or type(cell).__name__ in ("NAType", "NaTType")


def _as_text(cell: Any, name: str) -> str:
    if isinstance(cell, str):
        return str(cell)
    if _is_gap(cell):
        return ""
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    if isinstance(cell, complex | Iterable):
        raise InputError(
            f"Column {quoted(name)} holds a {type(cell).__name__}, {quoted(cell)}. "
            "Give each number or word a column of its own."
        )
    if isinstance(cell, Number):
        return unmistakable(str(cell)) if cell == cell else ""
    return str(cell)
