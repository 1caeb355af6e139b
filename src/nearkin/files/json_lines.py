"""JSON Lines, and a JSON file that is one list of records."""

import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from nearkin.errors import InputError
from nearkin.files.batch import Batch, gaps
from nearkin.files.separated import POLARS_CHARACTERS, OnBadRow
from nearkin.files.source import Source
from nearkin.table import Table, as_column
from nearkin.table.limits import check_size
from nearkin.table.names import default_names, distinct_names, match_names
from nearkin.table.words import listed

_JSON = re.compile(r'\s*(?:\{\s*["}]|\[\s*[-\d"\[{][^\n]*[\]}],?\s*\n|\[\s*[\[{])')
_KEY = re.compile(r'"[^"]*"\s*:')
_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_SCALARS = {str, int, float, bool, type(None)}
# Among text, Polars makes text of other values too: a vector, a record, 1.234 (which is not 1234).
_MADE_TEXT = r"^[\[{]|^-?\d+\.\d{3}$|\x00"
_decode = json.JSONDecoder(strict=False).decode


def is_json(source: Source, start: str) -> bool:
    suffixes = {suffix.lower() for suffix in source.path.suffixes[-2:]} if source.path else set()
    return bool(_JSON.match(start[: 1 << 20]) or suffixes & _SUFFIXES)


def read_batches(
    source: Source, texts: Iterator[str], on_bad_row: OnBadRow | None
) -> Iterator[Batch]:
    first: Table | None = None
    for table in _tables(source, texts, on_bad_row if source.live else None):
        first = table.take(slice(0)) if first is None else first
        yield Batch(table if source.whole else _conformed(table, first), live=source.live)
    if first is None:
        raise InputError(f"There is no table in {source.name}: it holds no records.")


def _tables(source: Source, texts: Iterator[str], on_bad_row: OnBadRow | None) -> Iterator[Table]:
    """A table for each block that has records."""
    number = 1
    for text in texts:
        if source.one_list:
            records = dict(enumerate(_parsed(text + "".join(texts), source.name, 1), 1))
        elif len(text) >= POLARS_CHARACTERS and (table := _plain_table(text, number, source)):
            records = {}
            yield table
        else:
            records = dict(_records(text, number, source.name, on_bad_row))
        if records:
            yield _table(records, source)
        number += text.count("\n")


def _plain_table(text: str, first: int, source: Source) -> Table | None:
    """By Polars, where each line is a record of values and vectors that both would read alike."""
    # Polars would build every column of records whose keys keep changing, however many.
    if len(set(_KEY.findall(text, 0, 100_000))) > 2 * len(_KEY.findall(text, 0, text.find("\n"))):
        return None
    import polars as pl

    from nearkin.files.frames import frame_table

    try:
        frame = pl.read_ndjson(text.encode(), infer_schema_length=None)
    except pl.exceptions.PolarsError:
        return None

    def is_plain(series: pl.Series) -> bool:
        if series.dtype == pl.String:
            return not series.str.contains(_MADE_TEXT).any()
        whole = series.dtype == pl.Boolean and not series.has_nulls()
        return whole or series.dtype in (pl.Int64, pl.Float64, pl.Null, pl.List(pl.Float64))

    lines = text.count("\n") + (not text.endswith("\n"))
    if frame.height != lines or not frame.width or not all(map(is_plain, frame)):
        return None
    numbering = first + np.arange(lines)
    return frame_table(frame, numbering=numbering, notes=source.take_notes(), **source.details)


def _records(
    text: str, first: int, source: str, on_bad_row: OnBadRow | None
) -> Iterator[tuple[int, Any]]:
    """Each record, after its line's number."""
    for number, line in enumerate(text.split("\n"), first):
        if line.strip() and not line.startswith(("```", "//", "#")):
            try:
                yield number, _parsed(line.strip("\ufeff\x1e \t").removesuffix(","), source, number)
            except InputError as error:
                if not on_bad_row:
                    raise
                on_bad_row(error)


def _parsed(text: str, source: str, line: int) -> Any:
    try:
        value = _decode(text)
    except (ValueError, RecursionError) as error:
        line += getattr(error, "lineno", 1) - 1
        raise InputError(
            f"Line {line} of {source} is not JSON ({getattr(error, 'msg', 'too long or deep')}). "
            'Write one whole record on each line, such as {"length": 1.8, "colour": "blue"}.'
        ) from None
    if not isinstance(value, dict | list):
        raise InputError(f"Line {line} of {source} holds a lone value, not a record.")
    return value


def _table(records: dict[int, Any], source: Source) -> Table:
    named = any(isinstance(record, dict) for record in records.values())
    rows = [_flat(record, number, named, source.name) for number, record in records.items()]
    keys = dict.fromkeys(key for layout in dict.fromkeys(map(tuple, rows)) for key in layout)
    check_size(len(rows), len(keys), source.name)
    if not keys:
        raise InputError(f"There is no table in {source.name}: its records are empty.")
    names = distinct_names(keys)
    columns = [
        as_column([row.get(key) for row in rows], name)
        for key, name in zip(keys, names, strict=True)
    ]
    numbering = np.fromiter(records, np.int64)
    notes = source.take_notes()
    return Table.of(columns, named=named, numbering=numbering, notes=notes, **source.details)


def _flat(record: Any, number: int, named: bool, source: str) -> dict[str, Any]:
    """A record's values, each part of a vector or an inner record under a name of its own."""
    if not isinstance(record, dict if named else list):
        raise InputError(f"Record {number} of {source} is not of the same form as the others.")
    if not named:
        if record and all(isinstance(inner, dict) for inner in record):
            raise InputError(
                f"Line {number} of {source} is a whole list of records. Remove the lines around it."
            )
        check_size(1, len(record), source)
        record = dict(zip(default_names(len(record)), record, strict=True))
    if _SCALARS.issuperset(map(type, record.values())):
        return record
    flat, pending = {}, list(record.items())[::-1]
    while pending:
        name, value = pending.pop()
        if isinstance(value, dict):
            pending += [(f"{name}.{key}", inner) for key, inner in value.items()][::-1]
        elif not isinstance(value, list):
            flat[name] = value
        elif all(isinstance(inner, int | float | None) for inner in value):
            flat.update({f"{name}[{place}]": inner for place, inner in enumerate(value)})
        else:
            flat[name] = json.dumps(value, ensure_ascii=False)
    return flat


def _conformed(table: Table, first: Table) -> Table:
    """`table` with the columns of `first`; a record may omit a key that has no value."""
    places = match_names(first.names, table.names)
    columns = [
        gaps(name, len(table)) if place is None else table.columns[place].renamed(name)
        for name, place in zip(first.names, places, strict=True)
    ]
    conformed = table.but(names=first.names, content=columns)
    taken = set(places)
    if extra := [name for place, name in enumerate(table.names) if place not in taken]:
        return conformed.noting(f"Left out {listed(extra)}, which the first records lack.")
    return conformed
