"""A copy of a table with a few rows removed and a few cells changed.

Reading forgets much: titles, the separator, types, the spelling of numbers. So where the copy is of
the same kind as the table's file, that file is edited, and all else in it stays as it was.
"""

import csv
import gzip
import io
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nearkin.files.decoding import encoding_of
from nearkin.files.json_editing import edited_json
from nearkin.files.json_lines import is_json
from nearkin.files.safety import Name, atomic
from nearkin.files.source import Source, opened
from nearkin.files.text_writers import inert
from nearkin.files.writing import write_table
from nearkin.table import Column, Table
from nearkin.table.numbers import parse_number
from nearkin.table.text import open_text, records
from nearkin.table.words import is_gap_among_values, quoted

_SEPARATED = {".csv": ",", ".txt": ",", ".tsv": "\t", ".tab": "\t"}
_TYPED = (".xlsx", ".parquet", ".pq", ".json", ".jsonl", ".ndjson")


class Edited(NamedTuple):
    """Rows are positions in `table`. A changed cell is borrowed, type and all, from another row."""

    table: Table
    removed: Collection[int]
    borrowed: Mapping[str, Mapping[int, int]]

    def kept(self, name: str | None = None) -> np.ndarray:
        """The position from which each row of the copy takes its cell in a column."""
        positions = np.arange(len(self.table))
        changes = self.borrowed.get(name, {}) if name else {}
        positions[list(changes)] = list(changes.values())
        return np.delete(positions, list(self.removed))


def write_edited(name: Name, edited: Edited) -> list[str]:
    """Write the copy, and say how else it differs from the original."""
    table, suffix = edited.table, _suffix(Path(name))
    data, notes = None, list[str]()
    if table.path and table.path.is_file():
        with opened(table.path, table.hints, whole=True) as source:
            if source.format != "sheet":
                data = _edited_file(source, suffix, edited)
            elif suffix == _suffix(table.path) and (book := _edited_book(source, edited)):
                data, notes = book
    if data is None:
        columns = [column.take(edited.kept(column.name)) for column in table.columns]
        commas = suffix in _TYPED and (table.hints.decimal or table.decimal) == ","
        write_table(name, list(map(_without_decimal_commas, columns)) if commas else columns)
        if table.path:
            notes.append("It holds the table alone, without titles, formatting or other sheets.")
    else:
        with atomic(name) as file:
            file.write(gzip.compress(data, 4) if str(name).lower().endswith(".gz") else data)
    texts = (text for column in table.columns for text in (column.name, *(column.texts or ())))
    if suffix not in (*_TYPED, ".xlsm") and (
        formula := next((t for t in texts if inert(t) != t), None)
    ):
        notes.append(
            f"Text that a spreadsheet would run as a formula, such as {quoted(formula)}, has an "
            "apostrophe in front. To keep it as it was, write .xlsx or .parquet."
        )
    return notes


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _edited_file(source: Source, suffix: str, edited: Edited) -> bytes | None:
    """The file with the edits made, or None if the copy must be built from the table's cells."""
    assert source.path is not None
    data = b"".join(source.blocks())
    if source.format == "parquet":
        return _edited_parquet(data, edited) if suffix in (".parquet", ".pq") else None
    encoding = source.hints.encoding or encoding_of(data, source.name)
    whole = data.decode(encoding)
    text = io.StringIO(whole.removeprefix("\ufeff"), newline=None).read()
    alike = suffix == _suffix(source.path)
    if is_json(source, text):
        copy = edited_json(text, *_by_record(edited)) if alike else None
    else:
        usual = _SEPARATED.get(suffix)
        copy = None if suffix in _TYPED else _edited_rows(text, usual, alike, edited)
    if copy is None:
        return None
    copy = "\ufeff" * whole.startswith("\ufeff") + copy
    return (copy.replace("\n", "\r\n") if "\r\n" in whole else copy).encode(encoding)


def _edited_rows(text: str, usual: str | None, alike: bool, edited: Edited) -> str | None:
    """`usual` is the separator that the copy's name suggests, and `alike` overrules it."""
    table = edited.table
    if not (usual or alike):
        return None
    separator, layout, body = open_text(text, table.source, table.hints, None)
    numbers = table.row_numbers.tolist()
    removed = {numbers[at] for at in edited.removed}
    places = {name: place for place, name in enumerate(layout.names)}
    worded = [places[column.name] for column in table.columns if column.texts is not None]
    cells: dict[int, dict[int, str]] = {}
    for name, changes in edited.borrowed.items():
        column = table.column(name)
        for at, like in changes.items():
            cells.setdefault(numbers[at], {})[places[name]] = column.show(like)

    copy = io.StringIO()
    writer = csv.writer(copy, delimiter=separator if alike else str(usual), lineterminator="\n")
    head = records(text[: len(text) - len(body)], separator, table.source, 1)
    writer.writerows(map(inert, row) for row in head)
    first = layout.start + 1
    for number, row in enumerate(map(list, records(body, separator, table.source, first)), first):
        if number in removed:
            continue
        for place, cell in cells.get(number, {}).items():
            row[place] = cell
        for place in worded:
            if place < len(row):
                row[place] = inert(row[place])
        writer.writerow(row)
    return copy.getvalue()


def _by_record(edited: Edited) -> tuple[set[int], dict[tuple[int, str], int]]:
    places = (edited.table.row_numbers - 1).tolist()
    borrowed = {
        (places[at], name): places[like]
        for name, changes in edited.borrowed.items()
        for at, like in changes.items()
    }
    return {places[at] for at in edited.removed}, borrowed


def _edited_book(source: Source, edited: Edited) -> tuple[bytes, list[str]] | None:
    from openpyxl.utils import get_column_letter

    from nearkin.files.sheet_editing import edited_book
    from nearkin.files.sheets import locate

    data, rows = b"".join(source.blocks()), edited.table.row_numbers.tolist()
    sheet, places = locate(data, source)
    borrowed: dict[str, str] = {}
    for name, changes in edited.borrowed.items():
        letters = get_column_letter(places[name] + 1)
        borrowed |= {
            f"{letters}{rows[at]}": f"{letters}{rows[like]}" for at, like in changes.items()
        }
    return edited_book(data, sheet, {rows[at] for at in edited.removed}, borrowed)


def _edited_parquet(data: bytes, edited: Edited) -> bytes | None:
    import polars as pl

    frame, copy = pl.read_parquet(data), io.BytesIO()
    if not set(edited.borrowed) <= set(frame.columns):  # a cell inside a record or a list
        return None
    # The file's own Arrow schema is not carried over: Polars may store a duration in another unit.
    pl.DataFrame([series.gather(edited.kept(series.name)) for series in frame]).write_parquet(copy)
    return copy.getvalue()


def _without_decimal_commas(column: Column) -> Column:
    """A typed format would hold 1,5 as text, and take 1.234 for a little over one."""
    texts, codes, _ = column.distinct()
    numbers = {text: parse_number(text) for text in texts if not is_gap_among_values(text)}
    values = {text: n.value(",") for text, n in numbers.items() if n and not n.unit}
    marked = any("," in text or "." in text for text in values)
    if column.texts is None or len(values) < len(numbers) or not marked:
        return column
    return Column(column.name, np.array([values.get(text, np.nan) for text in texts])[codes])
