"""A column's cells for the formats that have types: JSON, Parquet and xlsx."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, time
from typing import TYPE_CHECKING, Any

import numpy as np

from nearkin.table import Column
from nearkin.table.words import is_gap_among_values

if TYPE_CHECKING:
    import polars as pl

# Leading zeros and long runs of digits mark codes, which stay text.
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?")
# How tables spell typed cells. A sheet has no time zones, and no sound dates before 1901.
_DAY, _TIME = r"(?:19(?!00)|[2-9]\d)\d\d-\d\d-\d\d", r"\d\d:\d\d:\d\d(?:\.\d{1,3})?"
_SHEET_TYPES: dict[re.Pattern[str], Callable[[str], object]] = {
    re.compile(_DAY): date.fromisoformat,
    re.compile(f"{_DAY}[ T]{_TIME}"): datetime.fromisoformat,
    re.compile(_TIME): time.fromisoformat,
    re.compile("true|false"): lambda text: text == "true",
}


def typed_cells(column: Column) -> list[Any]:
    """Python values: None for a gap, and numbers where all are numbers."""
    if column.texts is None:
        cells = column.cells
        if cells.dtype == np.float32:  # so that 0.1 does not become 0.10000000149
            cells = cells.astype(str).astype(float)
        return [cell if math.isfinite(cell) else _unusual(cell) for cell in cells.tolist()]
    texts, codes, _ = column.distinct()
    values = _typed(texts, column.coded)
    return [values[code] for code in codes.tolist()]


def typed_series(column: Column) -> "pl.Series":
    """What `typed_cells` gives, but that infinity stays a number."""
    import polars as pl

    if column.texts is not None:
        texts, codes, _ = column.distinct()
        kind = pl.String if column.coded else None
        return pl.Series(_typed(texts, column.coded), dtype=kind).gather(codes)
    compacted = column.cells.dtype in (np.uint8, np.int16)
    return pl.Series(column.cells.astype(np.int64) if compacted else column.cells, nan_to_null=True)


def sheet_cells(column: Column) -> list[Any]:
    """Each cell of a sheet has a type of its own, so 'n/a' need not turn its column to text."""
    if column.texts is None or column.coded:
        return typed_cells(column)
    texts, codes, _ = column.distinct()
    filled = [text for text in texts if not is_gap_among_values(text)]
    typed = dict(zip(filled, _typed(filled, False), strict=True))
    values = [_as_moment_or_truth(typed.get(text, text or None)) for text in texts]
    return [values[code] for code in codes.tolist()]


def encodable(text: str) -> str:
    """JSON can hold half an emoji, which UTF-8 cannot."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def _unusual(cell: float) -> str | None:
    return None if math.isnan(cell) else str(cell)


def _typed(texts: list[str], coded: bool) -> list[Any]:
    if coded or not all(_PLAIN_NUMBER.fullmatch(text.strip() or "0") for text in texts):
        return [encodable(text) or None for text in texts]
    forms = [_PLAIN_NUMBER.fullmatch(text.strip()) for text in texts]
    kind = float if any(form and form.lastindex for form in forms) else int
    return [form and kind(form[0]) for form in forms]


def _as_moment_or_truth(cell: Any) -> Any:
    for form, read in _SHEET_TYPES.items() if isinstance(cell, str) else ():
        if form.fullmatch(cell):
            with suppress(ValueError):
                return read(cell)
    return cell
