"""Writing CSV, TSV and JSON Lines. No cell of CSV or TSV opens as a spreadsheet formula."""

import csv
import io
import json
import re
from collections.abc import Sequence
from itertools import starmap, zip_longest
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from nearkin.files.typed_cells import encodable, typed_cells, typed_series
from nearkin.table import Column
from nearkin.table.numbers import show_number

if TYPE_CHECKING:
    import polars as pl

# Both patterns are in the syntax that Python and Polars share.
_FORMULA = r"^(?:\s*[-+=@＝＋－＠]\s*\S|[\t\r])"
_SIGNED_NUMBER = r"^ *[-+] ?[$€£]?[.,]?[0-9][0-9.,]*(?:[eE][-+]?[0-9]+)? ?[%€]? *$"
_is_formula, _is_signed_number = re.compile(_FORMULA).match, re.compile(_SIGNED_NUMBER).match
_POLARS_CELLS = 200_000  # from here, importing Polars pays for itself


def inert(text: str) -> str:
    """Text that a spreadsheet would run gains the apostrophe that marks it as text."""
    return "'" + text if _is_formula(text) and not _is_signed_number(text) else text


class SeparatedWriter:
    def __init__(self, file: IO[bytes], separator: str = ",") -> None:
        self._file, self._separator = file, separator
        self._begun = False

    def write(self, columns: Sequence[Column], written: "pl.DataFrame | None" = None) -> None:
        if not self._begun:
            self._write_rows([[inert(column.name) for column in columns]])
            self._begun = True
        if written is None and len(columns) * len(columns[0]) < _POLARS_CELLS:
            self._write_rows(zip(*map(_texts, columns), strict=True))
        else:
            self._write_frame(columns, written)
        self._file.flush()

    def _write_rows(self, rows: Any) -> None:
        text = io.StringIO()
        csv.writer(text, delimiter=self._separator, lineterminator="\n").writerows(rows)
        self._file.write(text.getvalue().encode(errors="backslashreplace"))

    def _write_frame(self, columns: Sequence[Column], written: "pl.DataFrame | None") -> None:
        import polars as pl

        originals = [] if written is None else written.get_columns()
        series = list(starmap(_series, zip_longest(columns, originals)))
        # Numbers with gaps as their file spelt them, which may be as '--' or '-inf'.
        spelt = pl.nth(
            [
                place
                for place, (column, own) in enumerate(zip(columns, series, strict=True))
                if column.texts is None and own.dtype == pl.String and not _finite(column)
            ]
        )
        runs = spelt.str.contains(_FORMULA) & ~spelt.str.contains(_SIGNED_NUMBER)
        floats = pl.selectors.float().cast(pl.String).str.strip_suffix(".0")
        frame = pl.DataFrame({str(place): own for place, own in enumerate(series)}).with_columns(
            pl.when(runs).then(spelt.str.replace("^", "'")).otherwise(spelt),
            floats.str.replace("-inf", inert("-inf"), literal=True),
        )
        data = io.BytesIO()
        frame.write_csv(data, include_header=False, separator=self._separator)
        self._file.write(data.getbuffer())

    def finish(self) -> None:
        pass


def _texts(column: Column) -> list[str]:
    if column.texts is not None:
        texts, codes, _ = column.distinct()
        safe = list(map(inert, texts))
        return [safe[code] for code in codes.tolist()]
    if column.cells.dtype == bool:
        return ["true" if cell else "false" for cell in column.cells.tolist()]
    return [inert(show_number(cell)) for cell in column.cells]


def _series(column: Column, original: "pl.Series | None") -> "pl.Series":
    """Text made inert, or numbers, which keep any `original` spelling."""
    import polars as pl

    if column.texts is not None:
        safe = pl.Series([inert(encodable(text)) or None for text in column.texts], dtype=pl.String)
        return safe.gather(column.cells)
    if original is not None and original.dtype == pl.String:
        return original
    return pl.Series(column.cells, nan_to_null=True)


def _finite(column: Column) -> bool:
    return bool(np.isfinite(column.cells).all())


def _records(columns: Sequence[Column]) -> str:
    """A line of JSON for each row. Polars would write infinity as a gap."""
    cells = len(columns) * len(columns[0])
    if cells >= _POLARS_CELLS and not any(np.isinf(column.cells).any() for column in columns):
        import polars as pl

        return pl.DataFrame({c.name: typed_series(c) for c in columns}).write_ndjson()
    names = [column.name for column in columns]
    rows = zip(*map(typed_cells, columns), strict=True)
    return "".join(json.dumps(dict(zip(names, row, strict=True))) + "\n" for row in rows)


class JsonLinesWriter:
    """One record a line; `as_list` puts them in one JSON list."""

    def __init__(self, file: IO[bytes], as_list: bool = False) -> None:
        self._file, self._as_list = file, as_list
        self._begun = False

    def write(self, columns: Sequence[Column], written: "pl.DataFrame | None" = None) -> None:
        if not (text := _records(columns)):
            return
        if self._as_list:
            text = (",\n" if self._begun else "[\n") + text[:-1].replace("\n", ",\n")
        self._begun = True
        self._file.write(text.encode())
        self._file.flush()

    def finish(self) -> None:
        if self._as_list:
            self._file.write(b"\n]\n" if self._begun else b"[]\n")
