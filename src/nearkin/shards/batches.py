"""Results that come a batch of queries at a time."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from nearkin.search import Neighbours
from nearkin.search.gathering import Arrays

Kept = TypeVar("Kept")


def keep_batches(
    answer: Callable[[Callable[[Neighbours], Arrays]], Arrays], keep: Callable[[Neighbours], Kept]
) -> list[tuple[np.ndarray, Kept]]:
    """For each batch that `answer` gives its `reduce`: the queries' positions, and `keep` of it."""
    kept: dict[int, tuple[Kept]] = {}

    def note(found: Neighbours) -> Arrays:
        boxed = (keep(found),)
        kept[id(boxed)] = boxed
        return np.full(len(found), id(boxed), np.uint64), np.arange(len(found))

    batches, places = answer(note)
    order, keys = np.lexsort((places, batches)), sorted(kept)
    each = np.split(order, batches[order].searchsorted(np.array(keys[1:], np.uint64)))
    return [(positions, kept[key][0]) for positions, key in zip(each, keys, strict=True)]


def end_to_end(answers: Sequence[Arrays]) -> Arrays:
    """The answers to consecutive batches of queries, as one."""
    return tuple(np.concatenate(parts) for parts in zip(*answers, strict=True))
