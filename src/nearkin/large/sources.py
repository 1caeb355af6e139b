"""Tables that are read a part at a time: Parquet files, and Dask arrays and frames."""

import re
from collections.abc import Callable, Iterator
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nearkin import files
from nearkin.errors import InputError
from nearkin.search.ragged import spans
from nearkin.table import Column, Hints, Table
from nearkin.table.hints import NO_HINTS

# Cells in a part of a Parquet file.
PART_CELLS = 1 << 23


class Part(NamedTuple):
    """Consecutive rows, the first of which is at `start` in the whole, from the source `name`."""

    start: int
    name: str
    table: Table
    labels: Column


def parquet_files(path: Path) -> list[Path]:
    """The file, if it is Parquet, or the Parquet files in and below a folder, in order of name."""
    from nearkin.files.source import open_binary

    def is_parquet(file: Path) -> bool:
        with open_binary(file) as opened:
            return opened.read(5) == b"PAR1\x15"

    def in_order(file: Path) -> list[Any]:
        """part.2 comes before part.10."""
        return [
            word.zfill(20) if word.isdigit() else word for word in re.split(r"(\d+)", str(file))
        ]

    if not path.is_dir():
        return [path] if path.is_file() and is_parquet(path) else []
    # Names that begin so are writers' notes and unfinished work, not data.
    shown = (f for f in path.rglob("*") if all(p[0] not in "._" for p in f.relative_to(path).parts))
    # A damaged part is listed too, so that it is refused and its rows are not quietly missed.
    parts = (f for f in shown if f.is_file() and (f.suffix.lower() == ".parquet" or is_parquet(f)))
    return sorted(parts, key=in_order)


class Parquet:
    """The Parquet `paths` at or below `root`, end to end, with labels in the column `label`.

    `folder` is where the model keeps what does not fit in memory, or None for the default.
    """

    def __init__(
        self, root: Path, paths: list[Path], label: Any, hints: Hints | None, folder: Path | None
    ) -> None:
        from nearkin.files.parquet import scan_rows

        self._label, self._hints, self.folder = label, hints or NO_HINTS, folder
        self._top = root if root.is_dir() else root.parent
        # In a folder, names such as year=2020 hold a column's value for the files below them.
        self._files = [(p, *scan_rows(p.absolute(), str(p), hive=root.is_dir())) for p in paths]
        self.count = sum(rows for _, _, rows in self._files)
        path, scan, _ = next((file for file in self._files if file[2]), self._files[0])
        self.head = self._read(path, scan, slice(0, 1))
        self.width = len(self.head.names)

    def each(self, work: Callable[..., Any], *arguments: Any) -> Iterator[tuple[int, Any]]:
        """For each part in turn: its number of rows, and `work(part, *arguments)`."""
        start = 0
        for path, scan, rows in self._files:
            name = path.relative_to(self._top).as_posix()
            for piece in spans(rows, PART_CELLS // max(self.width, 8)):
                table = self._read(path, scan, piece)
                part = Part(start, name, table, table.column(self._label))
                yield len(table), work(part, *arguments)
                start += len(table)

    def _read(self, path: Path, scan: Any, piece: slice) -> Table:
        from nearkin.files.parquet import read_rows

        return read_rows(scan, piece, source=str(path), path=path, hints=self._hints)[0]


class Partitioned:
    """A Dask array or frame. `labels` names one of its columns, or has one label for each row."""

    def __init__(self, data: Any, labels: Any, hints: Hints | None, folder: Path | None) -> None:
        from nearkin.cluster.connection import current_client
        from nearkin.cluster.partitions import matching, partitions, sizes_of, task

        self.client, self.folder = current_client(), folder
        sizes = sizes_of(data)
        *starts, self.count = accumulate(sizes, initial=0)
        self.width = len(data.columns) if hasattr(data, "columns") else data.shape[-1]
        named = isinstance(labels, str | int)
        each_labels = [labels] * len(sizes) if named else matching(data, labels)
        rows = zip(starts, sizes, partitions(data), each_labels, strict=True)
        kept = [(size, task(_as_part, start, *pair, hints)) for start, size, *pair in rows if size]
        self._sizes, self.parts = [size for size, _ in kept], [part for _, part in kept]

    def each(self, work: Callable[..., Any], *arguments: Any) -> Iterator[tuple[int, Any]]:
        """For each part in turn: its number of rows, and `work(part, *arguments)`."""
        from nearkin.cluster.partitions import each_result

        return zip(self._sizes, each_result(self.client, work, self.parts, *arguments), strict=True)


def _as_part(start: int, rows: Any, labels: Any, hints: Hints | None) -> Part:
    table = files.load_table(rows, hints).but(numbering=np.arange(start, start + len(rows)))
    if isinstance(labels, str | int):
        return Part(start, table.source, table, table.column(labels))
    if len(labels) != len(table):
        raise InputError(
            f"A partition has {len(table):,} rows but {len(labels):,} labels. Partition them alike."
        )
    return Part(start, table.source, table, files.load_column(labels))
