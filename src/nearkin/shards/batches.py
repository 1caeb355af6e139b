"""Results that come a batch of queries at a time."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from nearkin.search import Neighbours
from nearkin.search.gathering import Arrays
from nearkin.search.ragged import spans

Kept = TypeVar("Kept")

# A batch of repeated queries is spread out in pieces of its own size, or of this if that is more.
FEWEST_QUERIES = 64


def keep_batches(
    answer: Callable[[Callable[[Neighbours], Arrays]], Arrays],
    keep: Callable[[Neighbours], Kept],
    take: Callable[[Kept, np.ndarray], Kept],
) -> list[tuple[np.ndarray, Kept]]:
    """For each batch that `answer` gives its `reduce`: the queries' positions, and `keep` of it.

    Where `answer` met only one of several identical queries, `take(kept, queries)` repeats it.
    """
    kept: dict[int, tuple[Kept, int]] = {}

    def note(found: Neighbours) -> Arrays:
        boxed = keep(found), len(found)
        kept[id(boxed)] = boxed
        return np.full(len(found), id(boxed), np.uint64), np.arange(len(found))

    def spread(positions: np.ndarray, whole: Kept, size: int) -> list[tuple[np.ndarray, Kept]]:
        if len(positions) == size:
            return [(positions, whole)]
        pieces = (positions[piece] for piece in spans(len(positions), max(size, FEWEST_QUERIES)))
        return [(piece, take(whole, places[piece])) for piece in pieces]

    batches, places = answer(note)
    order, keys = np.lexsort((places, batches)), sorted(kept)
    each = np.split(order, batches[order].searchsorted(np.array(keys[1:], np.uint64)))
    return [part for at, key in zip(each, keys, strict=True) for part in spread(at, *kept[key])]


def keep_neighbours(
    answer: Callable[[Callable[[Neighbours], Arrays]], Arrays],
) -> list[tuple[np.ndarray, Neighbours]]:
    """`keep_batches`, whole."""
    return keep_batches(answer, lambda found: found, Neighbours.take)


def end_to_end(answers: Sequence[Arrays]) -> Arrays:
    """The answers to consecutive batches of queries, as one."""
    return tuple(np.concatenate(parts) for parts in zip(*answers, strict=True))
