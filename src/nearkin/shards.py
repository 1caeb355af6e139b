"""Examples searched a shard at a time, with the answer that one search of them all would give.

A shard returns its own k nearest with everything that ties, which includes whatever it has among
the k nearest overall. Its `Candidates` carry their labels, so whoever merges them needs no other
trace of the examples. Tied rows with one label travel as one entry, so they stay small.

`Stored` visits the shards in turn, for examples on disk. `cluster.Spread` keeps them on workers.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from nearkin import progress
from nearkin.errors import InputError
from nearkin.search import TIE, Index, Neighbours
from nearkin.search.gathering import Arrays
from nearkin.search.ordering import by_query_then_distance
from nearkin.search.ragged import spans, starts_of
from nearkin.search.request import checked_k
from nearkin.vote import Voters

Kept = TypeVar("Kept")

# A shard that is read from disk takes about 24 bytes a cell to search, so with this many shards one
# takes a tenth of the data's size as float32. Each costs a query about 3 µs beyond the scan itself.
DISK_SHARDS = 64
FEWEST_SHARD_CELLS, SHARD_CELLS = 1 << 18, 1 << 23
# Candidates held while the shards on disk are visited. Every batch of queries reads them all.
BATCH_CANDIDATES = 1 << 19
# Where memory is short, it has this many bytes for each cell of a shard, and for each candidate.
MEMORY_PER_CELL, MEMORY_PER_CANDIDATE = 250, 2_500


class Candidates(NamedTuple):
    """Entries for a batch of queries. Each stands for `counts` rows; `rows` has the first."""

    owners: np.ndarray
    rows: np.ndarray
    distances: np.ndarray
    labels: np.ndarray
    counts: np.ndarray

    def take(self, entries: np.ndarray) -> "Candidates":
        return Candidates(*(part[entries] for part in self))


NOBODY = Candidates(*(np.zeros(0, kind) for kind in (np.intp, np.int64, float, np.intp, np.int64)))


class Question(NamedTuple):
    """What to find, and what to make of it.

    `reduce(neighbours, voters, rows)` gives arrays with one item for each query. The neighbours are
    numbered afresh, in the order of their rows: `voters` has their labels, `rows` their numbers.
    With `ties="first"` each entry is one row, as a list of neighbours needs. Of the tied rows that
    get no place, only the first of each label is there.
    """

    k: int
    ties: str
    label_count: int
    label_weights: np.ndarray | None
    reduce: Callable[[Neighbours, Voters, np.ndarray], Arrays]

    def settle(self, queries: int, *parts: Candidates) -> Arrays:
        """Merge the candidates of all shards, and reduce them."""
        merged = self.merge(queries, *parts)
        rows, first, numbers = np.unique(merged.rows, return_index=True, return_inverse=True)
        voters = Voters(merged.labels[first], self.label_count, self.label_weights)
        found = _as_neighbours(merged, numbers, queries)
        answers = [
            self.reduce(found.take(np.arange(piece.start, piece.stop)).cut(self.k), voters, rows)
            for piece in spans(queries, voters.batch_size) or [slice(0, 0)]
        ]
        return end_to_end(answers)

    def merge(self, queries: int, *parts: Candidates) -> Candidates:
        """Those of several shards' candidates that could still have a place, nearest first."""
        merged = _joined(parts)
        merged = merged.take(by_query_then_distance(merged.owners, merged.distances, queries))
        found = _as_neighbours(merged, np.arange(len(merged.rows)), queries).cut(self.k)
        merged = merged.take(found.rows)
        if len(merged.rows) <= 2 * self.k * queries:
            return merged
        if self.ties == "shared":
            return _pooled(merged)
        by_row = merged.rows.argsort()
        placed = Neighbours(found.starts, by_row.argsort(), merged.distances, self.k).first()
        return _with_each_label(merged.take(by_row[placed.rows]), merged)


class Shard:
    """Some consecutive examples, with `labels` as positions in `classes`."""

    def __init__(self, index: Index, labels: np.ndarray, classes: Any) -> None:
        if len(labels) != len(index):
            raise InputError(f"{len(index)} rows come with {len(labels)} labels. Give one each.")
        self.index, self.classes = index, classes
        self.voters = Voters(labels, len(classes))

    def __sizeof__(self) -> int:
        """Tells Dask that a shard is dearer to move than the queries are."""
        return self.index.rows.nbytes

    def candidates(
        self,
        queries: np.ndarray,
        k: int,
        ties: str,
        first_row: int,
        codes: np.ndarray | None = None,
    ) -> Candidates:
        """Rows are numbered from `first_row`, and `codes` renumbers the labels."""

        def entries(found: Neighbours) -> Candidates:
            owners, rows, distances, labels, counts = self.voters.ballots(found, None)
            counts = np.ones(len(rows), np.int64) if counts is None else counts.astype(np.int64)
            labels = labels if codes is None else codes[labels]
            return Candidates(owners, rows.astype(np.int64) + first_row, distances, labels, counts)

        def summarise(found: Neighbours) -> Candidates:
            own = entries(found)
            crowded = len(own.rows) > 2 * k * len(found)
            if ties == "first" and (crowded or own.counts.max(initial=0) > 1):
                return _with_each_label(entries(found.first()), own)
            return _pooled(own) if crowded else own

        batches = keep_batches(
            lambda reduce: self.index.answer(reduce, queries, min(k, len(self.index))), summarise
        )
        return _joined([own._replace(owners=positions[own.owners]) for positions, own in batches])


class Stored:
    """Examples too many for `memory` bytes: `shard(rows)` reads some, and is soon let go.

    `screen(piece, queries, limits)` may name the only rows of a piece that could be within a limit,
    counting from its start.
    """

    def __init__(
        self, count: int, width: int, shard: Callable[[Any], Shard], memory: float = math.inf
    ) -> None:
        self.count, self.shard = count, shard
        self.screen: Callable[..., np.ndarray | None] = lambda piece, queries, limits: None
        self.pieces = disk_shards(count, width, memory)
        self._candidates = int(min(BATCH_CANDIDATES, memory / MEMORY_PER_CANDIDATE))

    def answer(self, question: Question, queries: np.ndarray) -> Arrays:
        """What `question.reduce` makes of each query's neighbours."""
        k = checked_k(question.k, self.count, leaving_one_out=False)
        if not len(queries):
            return question.settle(0, NOBODY)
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
        k, rows = question.k, self.screen(piece, queries, limits)
        if rows is not None and not len(rows):
            return NOBODY
        shard = self.shard(piece if rows is None else piece.start + rows)
        search = partial(shard.candidates, ties=question.ties, first_row=0)
        found = search(queries, likely)
        if likely < k and (short := _farthest(found, len(queries)) <= limits * (1 + 2 * TIE)).any():
            again = search(queries[short], k)
            again = again._replace(owners=np.flatnonzero(short)[again.owners])
            found = _joined([found.take(~short[found.owners]), again])
        found = found.take(found.distances <= limits[found.owners])
        return found._replace(rows=piece.start + (found.rows if rows is None else rows[found.rows]))


def _farthest(candidates: Candidates, queries: int) -> np.ndarray:
    farthest = np.zeros(queries)
    np.maximum.at(farthest, candidates.owners, candidates.distances)
    return farthest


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


def _joined(parts: Sequence[Candidates]) -> Candidates:
    return Candidates(*end_to_end(parts))


def disk_shards(count: int, width: int, memory: float) -> list[slice]:
    cells = max(min(count * width / DISK_SHARDS, memory / MEMORY_PER_CELL), FEWEST_SHARD_CELLS)
    return spans(count, int(min(cells, SHARD_CELLS)) // width)


def _pooled(candidates: Candidates) -> Candidates:
    """Make one entry of those with the same query, distance and label."""
    owners, rows, distances, labels, counts = candidates
    owners, rows, distances, labels, counts = ordered = candidates.take(
        np.lexsort((rows, labels, distances, owners))
    )
    differs = (np.diff(owners) != 0) | (np.diff(distances) != 0) | (labels[1:] != labels[:-1])
    firsts = np.flatnonzero(np.concatenate(([True], differs)))
    return ordered.take(firsts)._replace(counts=np.add.reduceat(counts, firsts))


def _with_each_label(placed: Candidates, everyone: Candidates) -> Candidates:
    """The rows with a place and, as single rows, the first of each label at each distance."""
    both = _joined([placed, _pooled(everyone)])
    both = both.take(np.lexsort((both.rows, both.owners)))
    both = both.take(np.append(True, (np.diff(both.owners) != 0) | (np.diff(both.rows) != 0)))
    both = both.take(np.lexsort((both.distances, both.owners)))
    return both._replace(counts=np.ones_like(both.counts))


def _as_neighbours(candidates: Candidates, rows: np.ndarray, queries: int) -> Neighbours:
    starts = starts_of(np.bincount(candidates.owners, minlength=queries))
    found = Neighbours(starts, rows, candidates.distances)
    return found.repeated(candidates.counts) if candidates.counts.max(initial=0) > 1 else found
