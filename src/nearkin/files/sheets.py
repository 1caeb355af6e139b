"""Spreadsheets: xlsx, and the older and open formats that the same library reads."""

import io
import re
import zipfile
from collections.abc import Callable, Iterator
from typing import Any

import fastexcel
import numpy as np
import polars as pl

from nearkin.errors import InputError
from nearkin.files.batch import Batch, batch_rows
from nearkin.files.frames import compact, filled_rows, text_column
from nearkin.files.model_file import starts_like_a_model
from nearkin.files.source import Source
from nearkin.table import Column, Schema, Table
from nearkin.table.grid import body_table, finished
from nearkin.table.layout import HEAD_ROWS, find_layout
from nearkin.table.limits import check_size
from nearkin.table.names import match_names, suggestion
from nearkin.table.numbers import parse_number, proven_mark, unmistakable
from nearkin.table.words import listed, quoted

MAX_UNPACKED_BYTES = 2 << 30
MAX_SHEET_CELLS = 50_000_000  # the library holds every cell from A1 to the last, at 32 bytes each

_NOT_AN_AMOUNT = r"^(?:true|false|[0+]\d|\d{16,20}$)"  # yes or no, 007, a long code
_DECIMAL_COMMA = re.compile(r"-?[\d.]+,\d")
_DIMENSION = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,7})"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,7})"[^>/]*>')


def read_batches(source: Source, expect: Schema | None) -> Iterator[Batch]:
    data = b"".join(source.blocks())
    if starts_like_a_model(data):
        raise InputError(f"{source.name} is a model, where a table of rows was expected.")
    try:
        _check_unpacked(data, source.name)
        book = fastexcel.read_excel(data)
        sheet, notes = _choose_sheet(book, source)
        check_size(sheet.height, sheet.width, source.name)
        table = _table(
            sheet.to_polars(),
            lambda kind: _load(book, sheet.name, kind).to_polars(),
            source,
            expect,
        )
    except (InputError, KeyboardInterrupt, MemoryError):
        raise
    except BaseException as error:  # a damaged file can raise anything, a Rust panic included
        raise InputError(
            f"{source.name} is not a spreadsheet that can be opened: it may be damaged, protected "
            "by a password, or a zip archive. Save it again as xlsx or CSV."
        ) from error
    table = table.but(notes=(*notes, *table.notes))
    yield from Batch(table).parts(None if source.whole else batch_rows(len(table.names)))


def locate(data: bytes, source: Source) -> tuple[str, dict[str, int]]:
    """The sheet that `read_batches` reads, and the place in it of each column, from 0."""
    sheet, _ = _choose_sheet(fastexcel.read_excel(data), source)
    names = find_layout(_head(sheet.to_polars()), source.hints.header, None).names
    places = (column.absolute_index for column in sheet.selected_columns)
    return sheet.name, dict(zip(names, places, strict=True))


def _head(texts: pl.DataFrame) -> list[tuple[str, ...]]:
    return texts.head(HEAD_ROWS).fill_null("").rows()


def _check_unpacked(data: bytes, name: str) -> None:
    if not data.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(
                f"{name} unpacks to more than {MAX_UNPACKED_BYTES >> 30} GB, the limit for a "
                "spreadsheet. Save it as CSV."
            )
        for member in archive.namelist():
            if member.startswith("xl/worksheets/") and member.endswith(".xml"):
                with archive.open(member) as sheet:
                    stated = _DIMENSION.findall(sheet.read(4096))
                # Formatting alone stretches the stated extent, and costs nothing.
                if _area(stated) > MAX_SHEET_CELLS and (
                    _area(m.groups() for m in _FILLED_CELL.finditer(archive.read(member)))
                    > MAX_SHEET_CELLS
                ):
                    raise InputError(
                        f"A sheet of {name} spans more than {MAX_SHEET_CELLS:,} cells, which is "
                        "the limit. Delete any stray cell far from the table, or save it as CSV."
                    )


def _area(cells: Any) -> int:
    """How many cells lie from A1 to the farthest of these column letters and row numbers."""
    widest, rows = (0, b""), 0
    for letters, row in cells:
        widest, rows = max(widest, (len(letters), letters)), max(rows, int(row))
    return rows * sum((letter - 64) * 26**place for place, letter in enumerate(widest[1][::-1]))


def _load(book: Any, name: str, kind: str) -> Any:
    return book.load_sheet(name, header_row=None, skip_rows=0, dtypes=kind)


def _choose_sheet(book: Any, source: Source) -> tuple[Any, list[str]]:
    """The sheet that was asked for, or the first with a table: a cover is one column wide."""
    names = book.sheet_names
    if source.hints.sheet is not None:
        return _load(book, _named_sheet(source.hints.sheet, names, source.name), "string"), []
    chosen = None
    for sheet in (_load(book, name, "string") for name in names):
        if sheet.visible == "visible" and sheet.height:
            is_table = sheet.width > 1 and sheet.height > 1
            chosen = sheet if is_table or chosen is None else chosen
            if is_table:
                break
    if chosen is None:
        raise InputError(f"There is no table in {source.name}: its sheets are empty.")
    if others := [other for other in names if other != chosen.name]:
        return chosen, [f"Read sheet {quoted(chosen.name)}; --sheet chooses {listed(others)}."]
    return chosen, []


def _named_sheet(wanted: str | int, names: list[str], source: str) -> str:
    (found,) = match_names([str(wanted)], names)
    if found is None:
        places = {str(place + (not isinstance(wanted, int))): place for place in range(len(names))}
        found = places.get(str(wanted))
    if found is None:
        advice = suggestion(str(wanted), names, "sheets")
        raise InputError(f"There is no sheet {quoted(wanted)} in {source}. {advice}")
    return names[found]


def _table(
    texts: pl.DataFrame,
    cells_as: Callable[[str], pl.DataFrame],
    source: Source,
    expect: Schema | None,
) -> Table:
    head = _head(texts)
    layout = find_layout(head, source.hints.header, expect)
    if not layout.names:
        raise InputError(f"There is no table at the top of the sheet in {source.name}.")
    # The library rounds numbers when it gives them as text, so they are read again as numbers.
    numbers = typed = cells_as("float")
    if source.hints.decimal == "," or any(_DECIMAL_COMMA.match(c) for row in head for c in row):
        # It also reads the text 1.234 as a number, which here may be 1234; but not as a boolean.
        typed = cells_as("boolean")
    filled = np.flatnonzero(filled_rows(texts.get_columns()))
    body = filled[filled >= layout.start]
    columns = list(map(_column, layout.names, texts[body], numbers[body], typed[body]))
    written = (text for column in columns for text in (column.texts or ())[:HEAD_ROWS])
    table = body_table(columns, layout, body + 1, **source.details)
    return finished(table.but(decimal=proven_mark(map(parse_number, written))), layout, expect)


def _column(name: str, texts: pl.Series, numbers: pl.Series, typed: pl.Series) -> Column:
    is_number = typed.is_not_null() & numbers.is_not_null() & ~texts.str.contains(_NOT_AN_AMOUNT)
    if (is_number | texts.is_null()).all():
        return Column(name, compact(numbers.to_numpy()))
    exact = numbers.cast(pl.String).str.strip_suffix(".0")
    if typed.dtype == pl.Boolean:
        exact = pl.Series([text and unmistakable(text) for text in exact], dtype=pl.String)
    return text_column(name, exact.zip_with(is_number.fill_null(False), _as_shown(texts)))


def _as_shown(texts: pl.Series) -> pl.Series:
    """The library gives times and durations as moments after 1899-12-31, and dates a time."""
    day = texts.str.extract(r"^1900-01-(\d\d) \d\d:").cast(pl.Int32)
    dated = texts.str.contains(r"^\d{4}-") & ~texts.str.contains("^1899-12-31 |^1900-01-")
    if day.count() and not dated.any():
        hours = 24 * day + texts.str.slice(11, 2).cast(pl.Int32, strict=False)
        texts = (hours.cast(pl.String) + texts.str.slice(13)).fill_null(texts)
    return texts.str.strip_prefix("1899-12-31 ").str.strip_suffix(" 00:00:00")
