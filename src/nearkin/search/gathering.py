"""What batches give, in any order and on any thread, becomes whole arrays and a progress count."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from nearkin import progress
from nearkin.search.ragged import spans
from nearkin.search.threads import PIECE_CELLS

Arrays = tuple[np.ndarray, ...]


@dataclass(frozen=True)
class Cells:
    """A table that is zero but for a few cells. `np.asarray` fills it in."""

    rows: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    shape: tuple[int, int]

    @property
    def dtype(self) -> np.dtype:
        return self.values.dtype

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        table = np.zeros(self.shape, dtype or self.dtype)
        table[self.rows, self.columns] = self.values
        return table


class Gathered:
    """Arrays with one item for each of `count` queries."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._arrays: dict[int, np.ndarray] = {}

    def put(self, positions: np.ndarray, parts: tuple[np.ndarray | Cells, ...]) -> None:
        for number, part in enumerate(parts):
            if number not in self._arrays:
                # Of two threads that get here at once, `setdefault` keeps one's array.
                self._arrays.setdefault(
                    number, np.zeros((self._count, *part.shape[1:]), part.dtype)
                )
            if isinstance(part, Cells):
                self._arrays[number][positions[part.rows], part.columns] = part.values
            else:
                _scatter(self._arrays[number], positions, part)

    def copy_from(self, sources: np.ndarray) -> None:
        """Give each query the items of its source, which is its own source."""
        for array in self._arrays.values():
            for piece in spans(self._count, PIECE_CELLS // (array[:1].size + 1)):
                array[piece] = array.take(sources[piece], 0)

    def arrays(self) -> Arrays:
        return tuple(self._arrays[number] for number in range(len(self._arrays)))


def _scatter(whole: np.ndarray, positions: np.ndarray, part: np.ndarray) -> None:
    """`whole[positions] = part`, moving each row as one item, which is several times quicker."""
    if len(positions) and (positions[1:] - positions[:-1] == 1).all():
        whole[positions[0] : positions[-1] + 1] = part
        return
    if part.ndim == 2 and part.size and part.dtype == whole.dtype and not part.dtype.hasobject:
        item = f"V{whole.strides[0]}"
        whole, part = whole.view(item)[:, 0], np.ascontiguousarray(part).view(item)[:, 0]
    whole[positions] = part


@contextmanager
def counting(queries: int) -> Iterator[tuple[Callable[[int], None], Callable[[], None]]]:
    """Yield `finished(n)`, for any thread to call, and `report()`, for this one to show it."""
    unreported: list[int] = []
    with progress.task("Searching", queries) as advance:

        def report() -> None:
            while unreported:
                advance(unreported.pop())

        yield unreported.append, report
        report()
