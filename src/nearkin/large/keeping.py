"""Where a large model's cells are kept, and how to run a function over each piece of them.

Such a function takes `(cells, labels, *arguments)`.
"""

import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NoReturn, Self

import numpy as np

from nearkin.errors import InputError
from nearkin.large.memory import memory_limit
from nearkin.model import Examples
from nearkin.search.ragged import spans
from nearkin.shards.stored import Stored, disk_shards

# A worker keeps its shards, so they can be larger than those that are read for each search.
WORKER_SHARD_CELLS = 1 << 24
# The most memory that a feature takes, with the copies that searching makes of it.
BYTES_TO_SEARCH = 24


class OnDisk:
    """Examples in memory maps. `width` is the number of features that a row makes.

    They `may_load` into memory unless the user asked for the disk, or they would not fit.
    """

    def __init__(self, examples: Examples, width: int, folder: Path | None, may_load: bool) -> None:
        self._examples, self.folder = examples, folder
        self.may_load = may_load and len(examples) * width * BYTES_TO_SEARCH <= memory_limit()
        self._width = max(width, examples.cells.shape[1])

    def each(self, work: Callable[..., Any], *arguments: Any) -> Iterator[Any]:
        for piece in disk_shards(len(self._examples), self._width, memory_limit()):
            yield self._apply(work, arguments, piece)

    def searcher(self, shard_of: Callable[..., Any], *arguments: Any) -> Stored:
        read = partial(self._apply, shard_of, arguments)
        return Stored(len(self._examples), self._width, read, memory_limit())

    def _apply(self, work: Callable[..., Any], arguments: tuple, piece: slice | np.ndarray) -> Any:
        cells, labels = self._examples.cells[piece], self._examples.labels[piece]
        return work(np.asarray(cells), np.asarray(labels), *arguments)


class OnWorkers:
    """Examples as Dask tasks that each give some cells and their labels."""

    may_load = False

    def __init__(self, client: Any, pieces: list[Any], folder: Path | None) -> None:
        self._client, self._pieces, self.folder = client, pieces, folder

    @classmethod
    def reading(cls, source: Any, read: Callable[..., Any], *how: Any) -> Self:
        from nearkin.cluster.partitions import tasks_of

        return cls(source.client, tasks_of(read, source.parts, *how), source.folder)

    @classmethod
    def sharing(cls, client: Any, examples: Examples, mapped: dict[str, Any], width: int) -> Self:
        """Workers read `mapped` arrays from the model file; others are sent to them."""
        from nearkin.cluster.partitions import constant, task

        count, threads = len(examples), sum(client.nthreads().values())
        rounds = -(-count * width // (WORKER_SHARD_CELLS * threads))

        def piece_of(name: str, piece: slice) -> Any:
            if not isinstance(array := mapped.get(name), np.memmap):
                return constant(np.asarray(getattr(examples, name)[piece]))
            where = str(array.filename), _stamp(str(array.filename)), array.offset
            return task(_read_mapped, *where, array.dtype.str, array.shape, piece)

        pieces = spans(count, -(-count // (rounds * threads)))
        return cls(
            client, [task(_pair, piece_of("cells", p), piece_of("labels", p)) for p in pieces], None
        )

    def each(self, work: Callable[..., Any], *arguments: Any) -> Iterator[Any]:
        from nearkin.cluster.partitions import each_result

        results = each_result(self._client, partial(_unless_empty, work), self._pieces, *arguments)
        return (result for result in results if result is not None)

    def searcher(self, shard_of: Callable[..., Any], *arguments: Any) -> Any:
        from nearkin.cluster.partitions import tasks_of
        from nearkin.cluster.spread import Spread

        # Dask gives each task one thread, and runs as many tasks as a worker has threads.
        build = partial(_unless_empty, partial(shard_of, threads=1))
        return Spread(self._client, tasks_of(build, self._pieces, *arguments))


def _pair(cells: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return cells, labels


def _unless_empty(work: Callable[..., Any], piece: tuple[np.ndarray, ...], *arguments: Any) -> Any:
    cells, labels, *_ = piece
    return work(cells, labels, *arguments) if len(labels) else None


def _stamp(path: str) -> tuple[int, int] | None:
    status = Path(path).stat() if os.access(path, os.R_OK) else None
    return status and (status.st_size, int(status.st_mtime))


def _read_mapped(
    path: str, stamp: tuple[int, int], offset: int, dtype: str, shape: tuple[int, ...], piece: slice
) -> np.ndarray:
    if _stamp(path) != stamp:
        raise InputError(
            f"A worker cannot read {path}, or finds another file there. Keep the model, unchanged, "
            "in a folder that every worker sees under the same name."
        )
    return np.array(np.memmap(path, dtype, "r", offset, shape)[piece])


class Unavailable:
    """Stands for cells that only the workers hold."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.shape = shape

    def __array__(self, *arguments: Any, **options: Any) -> NoReturn:
        raise InputError("The examples are held by Dask. Save the model and load it to do this.")

    __getitem__ = __array__
