"""pandas data frames to tables, by way of their own methods: pandas is never imported."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from nearkin.table import Column, Table, as_column
from nearkin.table.limits import check_size
from nearkin.table.names import default_names, distinct_names
from nearkin.table.numbers import EXACT_WHOLES


def pandas_table(frame: Any, source: str, **details: Any) -> Table:
    if frame.ndim == 1:  # one row, as frame.iloc[0] gives
        frame = frame.to_frame().T.infer_objects()
    check_size(len(frame), frame.shape[1], source)
    named = list(frame.columns) != list(range(frame.shape[1]))
    names = distinct_names(frame.columns) if named else default_names(frame.shape[1])
    kinds = set(frame.dtypes)
    if len(kinds) == 1 and _is_plain(*kinds):
        return Table(names, frame.to_numpy(), named, source=source, **details)
    pairs = zip(names, frame.items(), strict=True)
    columns = [part for name, (_, series) in pairs for part in _flattened(name, series, source)]
    columns = list(map(Column.renamed, columns, distinct_names(c.name for c in columns)))
    return Table.of(columns, named=named, source=source, **details)


def pandas_column(name: str, series: Any) -> Column:
    if _is_plain(series.dtype) or series.dtype == object or series.dtype.kind == "m":
        return as_column(series.to_numpy(), name)
    if series.dtype.kind in "iuf" and not (series.abs() >= EXACT_WHOLES).any():
        return Column(name, series.to_numpy(float, na_value=np.nan))
    codes, values = series.factorize()
    if isinstance(series.dtype, np.dtype) and series.dtype.kind == "M":  # Timestamps are slow
        values = values.to_numpy().astype("M8[us]")
    # A gap has the code -1, which picks the None at the end.
    column = as_column([*values.tolist(), *[None] * bool((codes < 0).any())], name).take(codes)
    return replace(column, coded=series.dtype == "category" and not series.dtype.ordered)


def _is_plain(kind: Any) -> bool:
    return isinstance(kind, np.dtype) and kind.kind in "biuf"


def _flattened(name: str, series: Any, source: str) -> Iterator[Column]:
    """A column of vectors gives one column for each place in them, as it does in Parquet."""
    present = series.dropna().tolist() if series.dtype == object else []
    if not present or not all(isinstance(cell, np.ndarray | list | tuple) for cell in present):
        yield pandas_column(name, series)
        return
    width = max(map(len, present))
    check_size(len(series), width, source)
    vectors = np.full((len(series), width), np.nan)
    try:
        for row, vector in zip(np.flatnonzero(series.notna()), present, strict=True):
            vectors[row, : len(vector)] = vector
    except (TypeError, ValueError):  # lists of words, such as tags
        yield pandas_column(name, series.map(lambda cell: str(list(cell)), na_action="ignore"))
    else:
        yield from (Column(f"{name}[{place}]", cells) for place, cells in enumerate(vectors.T))
