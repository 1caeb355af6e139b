"""Shards that are read, searched and let go in turn."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from nearkin import progress
from nearkin.search import TIE
from nearkin.search.gathering import Arrays
from nearkin.search.planning import foresee
from nearkin.search.ragged import spans
from nearkin.search.request import checked_k
from nearkin.shards.batches import end_to_end
from nearkin.shards.candidates import NOBODY, Candidates, Question, Shard, joined

# A shard that is read from disk takes about 24 bytes a cell to search, so with this many shards one
# takes a tenth of the data's size as float32. Each costs a query about 3 µs beyond the scan itself.
DISK_SHARDS = 64
FEWEST_SHARD_CELLS, SHARD_CELLS = 1 << 18, 1 << 23
# Candidates held while the shards on disk are visited. Every batch of queries reads them all.
BATCH_CANDIDATES = 1 << 19
# Where memory is short, it has this many bytes for each cell of a shard, and for each candidate.
MEMORY_PER_CELL, MEMORY_PER_CANDIDATE = 200, 2_000
# Nanoseconds for a query and an example without Numba, at the least.
PAIR_COST = 0.4


class Stored:
    """Examples too many for `memory` bytes: `shard(rows)` reads some, and is soon let go.

    `screen(piece, queries, limits)` may name the only rows of a piece that could be within a limit,
    counting from its start.
    """

    screen: Callable[..., np.ndarray | None] | None = None
    _candidates = BATCH_CANDIDATES

    def __init__(
        self, count: int, width: int, shard: Callable[[Any], Shard], memory: float = math.inf
    ) -> None:
        self.count, self.shard = count, shard
        self.pieces = disk_shards(count, width, memory)
        self._candidates = int(min(BATCH_CANDIDATES, memory / MEMORY_PER_CANDIDATE))

    def answer(self, question: Question, queries: np.ndarray) -> Arrays:
        """What `question.reduce` makes of each query's neighbours."""
        k = checked_k(question.k, self.count, leaving_one_out=False)
        if not len(queries):
            return question.settle(0, NOBODY)
        foresee(len(queries) * self.count * PAIR_COST)
        batches = [queries[piece] for piece in spans(len(queries), self._candidates // k)]
        steps = len(batches) * len(self.pieces)
        with progress.task("Searching", steps) as advance, progress.shown_by(progress.unseen):
            return end_to_end([self._visit(question, batch, advance) for batch in batches])

    def _visit(self, question: Question, queries: np.ndarray, advance: progress.Advance) -> Arrays:
        """Each query's k-th distance so far limits what the later shards can add."""
        k, count = question.k, len(queries)
        best, since = NOBODY, []
        limits, merged_shards = np.full(count, np.inf), 0
        for number, piece in enumerate(self.pieces, 1):
            # Where shards are alike, each holds about k / merged_shards rows within a limit.
            likely = min(k, 2 * k // merged_shards + 4) if merged_shards else k
            since.append(self._search(piece, question, queries, limits, likely))
            if 2 * sum(len(part.rows) for part in since) >= k * count:
                best, since, merged_shards = question.merge(count, best, *since), [], number
                full = np.bincount(best.owners, best.counts, count) >= k
                limits[full] = _farthest(best, count)[full] * (1 + 2 * TIE)
            advance(1)
        return question.settle(count, best, *since)

    def _search(
        self, piece: slice, question: Question, queries: np.ndarray, limits: np.ndarray, likely: int
    ) -> Candidates:
        """A piece's candidates within the limits; a search for the `likely` may find them all."""
        k, rows = question.k, None if self.screen is None else self.screen(piece, queries, limits)
        if rows is not None and not len(rows):
            return NOBODY
        shard = self.shard(piece if rows is None else piece.start + rows)
        search = partial(shard.candidates, ties=question.ties, first_row=0)
        found = search(queries, likely)
        if likely < k and (short := _farthest(found, len(queries)) <= limits * (1 + 2 * TIE)).any():
            again = search(queries[short], k)
            again = again._replace(owners=np.flatnonzero(short)[again.owners])
            found = joined([found.take(~short[found.owners]), again])
        found = found.take(found.distances <= limits[found.owners])
        return found._replace(rows=piece.start + (found.rows if rows is None else rows[found.rows]))


def _farthest(candidates: Candidates, queries: int) -> np.ndarray:
    farthest = np.zeros(queries)
    np.maximum.at(farthest, candidates.owners, candidates.distances)
    return farthest


def disk_shards(count: int, width: int, memory: float) -> list[slice]:
    cells = max(min(count * width / DISK_SHARDS, memory / MEMORY_PER_CELL), FEWEST_SHARD_CELLS)
    return spans(count, int(min(cells, SHARD_CELLS)) // width)
