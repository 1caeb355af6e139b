"""Polars data frames to tables; Parquet files and spreadsheets come this way too."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from nearkin.errors import InputError
from nearkin.table import Column, Table
from nearkin.table.limits import check_size
from nearkin.table.names import distinct_names
from nearkin.table.numbers import EXACT_WHOLES
from nearkin.table.words import quoted


def frame_table(frame: pl.DataFrame, **details: Any) -> Table:
    """A frame's cells, with each part of a vector or a record as a column of its own."""
    source = details.get("source", "the data frame")
    check_size(frame.height, frame.width, source)
    flat = [part for series in frame.get_columns() for part in _flattened(series, source)]
    check_size(frame.height, len(flat), source)
    names = distinct_names(series.name for series in flat)
    return Table.of(list(map(series_column, names, flat)), **details)


def _flattened(series: pl.Series, source: str) -> Iterator[pl.Series]:
    kind = series.dtype
    if isinstance(kind, pl.Struct):
        for field in series.struct.unnest().get_columns():
            yield from _flattened(field.alias(f"{series.name}.{field.name}"), source)
    elif isinstance(kind, pl.List | pl.Array):
        lists = series.arr.to_list() if isinstance(kind, pl.Array) else series
        if not (kind.inner.is_numeric() or isinstance(kind.inner, pl.Array)):
            yield pl.Series(
                series.name, [str(v) if v else None for v in lists.to_list()], pl.String
            )
            return
        width = int(lists.list.len().fill_null(0).to_numpy().max(initial=0))
        check_size(len(series), width, source)
        for place in range(width):
            part = lists.list.get(place, null_on_oob=True)
            yield from _flattened(part.alias(f"{series.name}[{place}]"), source)
    else:
        yield series


def series_column(name: str, series: pl.Series) -> Column:
    kind = series.dtype
    if kind == pl.Duration:
        series = series.dt.total_microseconds() / 1e6
    elif kind.is_decimal() or kind in (pl.Null, pl.Int128, pl.UInt128):
        series = series.cast(pl.Float64)
    elif kind.is_integer() and series.has_nulls() and not (abs(series * 1.0) < EXACT_WHOLES).all():
        series = series.cast(pl.String)  # a gap would make floats of these, and round them
    if series.dtype.is_numeric() or (kind == pl.Boolean and not series.has_nulls()):
        return Column(name, series.to_numpy())
    if kind == pl.Object:
        series = pl.Series(
            [None if cell is None else str(cell) for cell in series], dtype=pl.String
        )
    if kind == pl.Datetime:
        series = series.dt.to_string("%F %T%.f" + "%:z" * bool(getattr(kind, "time_zone", None)))
    if kind == pl.Binary:
        series = series.bin.encode("hex")
    try:
        column = text_column(name, series.cast(pl.String))
        return replace(column, coded=kind == pl.Categorical, truths=kind == pl.Boolean)
    except pl.exceptions.PolarsError:
        raise InputError(
            f"Column {quoted(name)} holds values of type {kind}, which are not numbers, text or "
            "dates. Convert it or leave it out."
        ) from None


def text_column(name: str, series: pl.Series) -> Column:
    series = series.fill_null("")
    texts = series.unique(maintain_order=True)
    codes = series.cast(pl.Enum(texts)).to_physical().to_numpy()
    return Column(name, codes.astype(np.int32), texts.to_list())


def compact(values: np.ndarray) -> np.ndarray:
    """Small whole numbers in the fewest bytes: pixels take an eighth of the room."""
    if len(values) and float(values[0]).is_integer() and max(-values.min(), values.max()) < 2**15:
        small = values.astype(np.int16)
        if (small == values).all():
            return small.astype(np.uint8) if 0 <= small.min() <= small.max() < 256 else small
    return values


def filled_rows(columns: list[pl.Series]) -> np.ndarray:
    """Which rows of a file hold something. A column that is not text has no gaps."""
    filled = np.full(len(columns[0]), any(series.dtype != pl.String for series in columns))
    for series in columns:
        if filled.all():
            break
        filled |= (series.fill_null("").str.strip_chars() != "").to_numpy()
    return filled
