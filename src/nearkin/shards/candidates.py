"""What a shard offers for each query, and how the offers of several become one answer."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from nearkin.errors import InputError
from nearkin.search import Index, Neighbours
from nearkin.search.gathering import Arrays
from nearkin.search.ordering import by_number, by_query_then_distance
from nearkin.search.ragged import ranges, spans, starts_of
from nearkin.shards.batches import end_to_end, keep_batches
from nearkin.vote import Voters


class Candidates(NamedTuple):
    """Entries for a batch of queries. Each stands for `counts` rows; `rows` has the first."""

    owners: np.ndarray
    rows: np.ndarray
    distances: np.ndarray
    labels: np.ndarray
    counts: np.ndarray

    def take(self, entries: np.ndarray) -> "Candidates":
        return Candidates(*(part[entries] for part in self))

    def of_queries(self, queries: np.ndarray) -> "Candidates":
        """The entries of the queries at these positions, which are numbered afresh."""
        sizes = np.bincount(self.owners, minlength=queries.max() + 1)
        entries = ranges(starts_of(sizes)[queries], sizes[queries])
        taken = self.take(by_number(self.owners, len(sizes))[entries])
        return taken._replace(owners=np.arange(len(queries)).repeat(sizes[queries]))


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
        merged = joined(parts)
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

        answer = partial(self.index.answer, queries=queries, k=min(k, len(self.index)))
        batches = keep_batches(answer, summarise, Candidates.of_queries)
        return joined([own._replace(owners=positions[own.owners]) for positions, own in batches])


def joined(parts: Sequence[Candidates]) -> Candidates:
    return Candidates(*end_to_end(parts))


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
    both = joined([placed, _pooled(everyone)])
    both = both.take(np.lexsort((both.rows, both.owners)))
    both = both.take(np.append(True, (np.diff(both.owners) != 0) | (np.diff(both.rows) != 0)))
    both = both.take(np.lexsort((both.distances, both.owners)))
    return both._replace(counts=np.ones_like(both.counts))


def _as_neighbours(candidates: Candidates, rows: np.ndarray, queries: int) -> Neighbours:
    starts = starts_of(np.bincount(candidates.owners, minlength=queries))
    found = Neighbours(starts, rows, candidates.distances)
    return found.repeated(candidates.counts) if candidates.counts.max(initial=0) > 1 else found
