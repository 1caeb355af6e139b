"""Writing xlsx and Parquet. Both keep their rows in a scratch folder, not in memory."""

import shutil
from collections.abc import Sequence
from datetime import date, datetime, time
from pathlib import Path
from typing import IO

import polars as pl

from nearkin.errors import InputError
from nearkin.files.typed_cells import sheet_cells, typed_series
from nearkin.table import Column
from nearkin.table.words import quoted

_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_576, 16_384, 32_767
_SHOWN = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss", time: "hh:mm:ss"}


class SheetWriter:
    def __init__(self, file: IO[bytes], scratch: Path) -> None:
        import xlsxwriter

        self._file, self._path = file, scratch / "book.xlsx"
        options = {"constant_memory": True, "tmpdir": str(scratch), "use_zip64": True}
        self._book = xlsxwriter.Workbook(self._path, options)
        self._sheet = self._book.add_worksheet()
        self._formats = {
            kind: self._book.add_format({"num_format": shown}) for kind, shown in _SHOWN.items()
        }
        self._rows = 0

    def write(self, columns: Sequence[Column], written: pl.DataFrame | None = None) -> None:
        sheet = self._sheet
        if max(self._rows, 1) + len(columns[0]) > _SHEET_ROWS or len(columns) > _SHEET_COLUMNS:
            raise InputError(
                f"A spreadsheet holds at most {_SHEET_ROWS:,} rows and {_SHEET_COLUMNS:,} columns. "
                "Write .csv or .parquet instead."
            )
        if not self._rows:
            bold = self._book.add_format({"bold": True})
            for place, column in enumerate(columns):
                longest = max(map(len, [column.name, *(column.texts or ())[:9]]))
                sheet.set_column(place, place, min(40, max(10, longest + 2)))
                sheet.write_string(0, place, column.name, bold)
            sheet.freeze_panes(1, 0)
            self._rows = 1
        for row in zip(*map(sheet_cells, columns), strict=True):
            for place, cell in enumerate(row):
                # `write` would make a formula or a link of some text; `write_string` never does.
                if isinstance(cell, str):
                    self._check_length(cell, columns[place].name)
                    sheet.write_string(self._rows, place, cell)
                elif cell is not None:
                    sheet.write(self._rows, place, cell, self._formats.get(type(cell)))
            self._rows += 1

    def _check_length(self, cell: str, name: str) -> None:
        if len(cell) > _CELL_CHARACTERS:
            raise InputError(
                f"Column {quoted(name)} has a cell longer than a spreadsheet's limit of "
                f"{_CELL_CHARACTERS:,} characters. Write .csv or .parquet instead."
            )

    def finish(self) -> None:
        from xlsxwriter.exceptions import FileCreateError

        try:
            self._book.close()
        except FileCreateError as error:
            raise OSError(str(error)) from error
        with self._path.open("rb") as book:
            shutil.copyfileobj(book, self._file)


class ParquetWriter:
    """Each batch is set aside until the last, which may yet show that a column holds text."""

    def __init__(self, file: IO[bytes], scratch: Path) -> None:
        self._file, self._scratch = file, scratch
        self._parts: list[Path] = []

    def write(self, columns: Sequence[Column], written: pl.DataFrame | None = None) -> None:
        typed = written is not None and set(written.dtypes) != {pl.String}
        kept = written.get_columns() if typed and written is not None else []
        series = [*kept, *map(typed_series, columns[len(kept) :])]
        frame = pl.DataFrame({c.name: s for c, s in zip(columns, series, strict=True)})
        self._parts.append(self._scratch / f"{len(self._parts)}.arrow")
        frame.write_ipc(self._parts[-1], compression="lz4")

    def finish(self) -> None:
        parts = [pl.scan_ipc(part, glob=False) for part in self._parts]
        whole = self._scratch / "whole.parquet"
        try:
            pl.concat(parts, how="vertical_relaxed").sink_parquet(whole)
        except pl.exceptions.PolarsError as error:
            raise OSError(str(error)) from error
        with whole.open("rb") as parquet:
            shutil.copyfileobj(parquet, self._file)
