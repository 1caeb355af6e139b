"""The result of a search, and the rules for who takes the k places."""

from collections.abc import Sequence

import numpy as np

from nearkin.search.copies import Copies
from nearkin.search.ordering import by_query_then_distance, by_query_then_row
from nearkin.search.ragged import ranges, starts_of

# Distances, and votes, within this relative difference are equal: float64 sums taken in another
# order differ by far less, and measurements by far more.
TIE = 1e-10


class Neighbours:
    """Each query's neighbours, nearest first, with everything that ties with the k-th.

    Query `i` has the entries `starts[i]:starts[i + 1]` of `rows` and `distances`.

    Where `groups` is not None, an entry with a group of 0 or more stands for all the identical rows
    of that group of `copies`, and `rows` holds the first of them. `own` then names, for each query,
    a row that does not count, or is None. A caller that has grouped rows itself says so through
    `repeated`, which sets `repeats`. Where such an entry pools rows with different amounts, `sums`
    holds each entry's total of them, in shape (entries, outputs).

    `k` is the number of places, or None where every entry has a place, as within a radius. A query
    has fewer than k neighbours only if there are no more to be had.

    A search within a radius lists entries in order of `rows` instead, if asked for them `by_row`.
    """

    __slots__ = (
        "_owners",
        "copies",
        "distances",
        "groups",
        "k",
        "own",
        "repeats",
        "rows",
        "starts",
        "sums",
    )

    def __init__(
        self,
        starts: np.ndarray,
        rows: np.ndarray,
        distances: np.ndarray,
        k: int | None = None,
        groups: np.ndarray | None = None,
        copies: Copies | None = None,
        own: np.ndarray | None = None,
    ) -> None:
        self.starts = starts
        self.rows = rows
        self.distances = distances
        self.k = k
        self.groups = groups
        self.copies = copies
        self.own = own
        self.repeats: np.ndarray | None = None
        self.sums: np.ndarray | None = None
        self._owners: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def sizes(self) -> np.ndarray:
        """The number of entries of each query."""
        return self.starts[1:] - self.starts[:-1]

    @property
    def owners(self) -> np.ndarray:
        """The query of each entry."""
        if self._owners is None:
            if len(self.starts) == 2:
                self._owners = np.zeros(len(self.rows), np.intp)
            else:
                self._owners = np.arange(len(self)).repeat(self.sizes)
        return self._owners

    @property
    def counts(self) -> np.ndarray:
        """The number of rows that each entry stands for."""
        if self.groups is None or self.copies is None:
            return np.ones(len(self.rows), np.intp) if self.repeats is None else self.repeats
        counts = self.copies.sizes(self.groups)
        if self.own is not None:
            counts -= (self.groups >= 0) & (self.groups == self.own_groups[self.owners])
        return counts

    @property
    def own_groups(self) -> np.ndarray:
        """For each query, the group of copies that holds its `own` row, or -1."""
        if self.own is None or self.copies is None:
            return np.full(len(self), -1)
        known = (self.own >= 0) & (self.own < len(self.copies.group_of))
        return np.where(known, self.copies.group_of.take(self.own, mode="clip"), -1)

    @property
    def nearest(self) -> np.ndarray:
        """Each query's least distance; infinite if it has no neighbour."""
        nearest, any_found = np.full(len(self), np.inf), self.sizes > 0
        firsts = self.starts[:-1][any_found]
        if self.k is None and len(firsts):
            nearest[any_found] = np.minimum.reduceat(self.distances, firsts)
        else:
            nearest[any_found] = self.distances[firsts]
        return nearest

    def kth(self, k: int) -> np.ndarray:
        """For each entry, the distance of its query's k-th row (or last, if it has fewer)."""
        if self.groups is not None or self.repeats is not None:
            before = starts_of(self.counts)
            ends = before.searchsorted(before[self.starts[:-1]] + k)
        elif len(self.starts) == 2:
            return self.distances[min(k, len(self.rows)) - 1]
        else:
            ends = self.starts[:-1] + k
        return self.distances[np.minimum(ends, self.starts[1:]) - 1].repeat(self.sizes)

    def where(self, kept: np.ndarray) -> "Neighbours":
        """Only the entries that the mask keeps. `cut` the result to say how many places it has."""
        entries = np.flatnonzero(kept)
        starts = starts_of(np.bincount(self.owners[entries], minlength=len(self)))
        return self.select(starts, entries, None, self.own)

    def take(self, queries: np.ndarray) -> "Neighbours":
        """The neighbours of the queries at these positions."""
        sizes = self.sizes[queries]
        own = None if self.own is None else self.own[queries]
        return self.select(starts_of(sizes), ranges(self.starts[queries], sizes), self.k, own)

    def without(self, own: np.ndarray) -> "Neighbours":
        """Leave out one row for each query; its copies stay."""
        kept = self.rows != own[self.owners]
        if self.groups is not None:
            kept |= self.groups >= 0
        others = self.where(kept)
        others.own = None if self.groups is None else own
        return others

    def repeated(self, repeats: np.ndarray) -> "Neighbours":
        """Let each entry of `each_row()` count as its row this many times; 0 drops the entry."""
        counted = Neighbours(self.starts, self.rows, self.distances)
        counted.repeats = repeats
        return counted.where(repeats > 0)

    def cut(self, k: int) -> "Neighbours":
        """What a search for this smaller k would have found."""
        if k == self.k:
            return self
        if len(self.rows):
            near = self.where(self.distances <= self.kth(k) * (1 + TIE))
        else:
            near = self.select(self.starts, slice(None), k, self.own)
        near.k = k
        return near

    def shares(self) -> np.ndarray | None:
        """The part of a place that each row of each entry gets; None if all get a whole one.

        Rows as far as the k-th share the places left equally.
        """
        if self.k is None or not len(self.rows) or self._exactly_k():
            return None
        owners, queries = self.owners, len(self.starts) - 1
        nearer = self.distances < self.kth(self.k) * (1 - TIE)
        if self.groups is not None or self.repeats is not None:
            counts = self.counts
            rows = np.bincount(owners, counts, queries)
            placed = np.bincount(owners, counts * nearer, queries)
        elif queries > 1:
            rows, placed = self.sizes, np.bincount(owners, nearer, queries)
        else:
            whole = int(np.count_nonzero(nearer))
            return np.maximum(nearer, (self.k - whole) / (max(len(nearer), self.k) - whole))
        left = self.k - placed
        return np.maximum(nearer, (left / np.maximum(rows - placed, left))[owners])

    def each_row(self, most: int | None = None) -> "Neighbours":
        """One entry for each row; with `most`, only that many of any group of copies."""
        if self.repeats is not None:
            sizes = self.repeats if most is None else np.minimum(self.repeats, most)
            rows, distances = self.rows.repeat(sizes), self.distances.repeat(sizes)
            return Neighbours(starts_of(sizes)[self.starts], rows, distances, self.k)
        if self.groups is None or self.copies is None:
            return self
        sizes = self.copies.sizes(self.groups)
        if most is not None:
            sizes = np.minimum(sizes, most + (self.own is not None))
        rows = self.rows.repeat(sizes)
        grouped = self.groups >= 0
        members = ranges(self.copies.starts[self.groups[grouped]], sizes[grouped])
        rows[grouped.repeat(sizes)] = self.copies.members[members]
        spread = Neighbours(starts_of(sizes)[self.starts], rows, self.distances.repeat(sizes))
        if self.own is not None:
            spread = spread.without(self.own)
        spread.k = self.k
        return spread

    def first(self) -> "Neighbours":
        """One entry for each place: earlier rows win ties, and equal distances go by row."""
        listed = self.each_row(self.k)
        starts, rows, distances = listed.starts, listed.rows, listed.distances
        if not len(rows):
            return listed
        farther = np.ones(len(rows) + 1, bool)
        np.greater(distances[1:], distances[:-1] * (1 + TIE), out=farther[1:-1])
        farther[starts] = True
        if not (farther.all() or (farther[1:-1] | _rising(rows, distances)).all()):
            rows = listed._ties_by_row(farther)
        if self.k is None or listed._exactly_k():
            return Neighbours(starts, rows, distances, self.k)
        sizes = np.minimum(listed.sizes, self.k)
        placed = ranges(starts[:-1], sizes)
        return Neighbours(starts_of(sizes), rows[placed], distances[placed], self.k)

    def table(self) -> tuple[np.ndarray, np.ndarray]:
        """The distances and rows of `first`, each of shape (queries, k)."""
        placed = self.first()
        shape = (len(self), self.k or 0)
        return placed.distances.reshape(shape), placed.rows.reshape(shape)

    @staticmethod
    def none(queries: int, k: int | None = None) -> "Neighbours":
        """No neighbour for any of these queries."""
        return Neighbours(np.zeros(queries + 1, np.intp), np.zeros(0, np.intp), np.zeros(0), k)

    @staticmethod
    def stack(pieces: Sequence["Neighbours"]) -> "Neighbours":
        """The results of several batches of queries against the same examples, end to end."""
        grouped = next((piece for piece in pieces if piece.groups is not None), None)
        whole = Neighbours(
            starts_of(np.concatenate([piece.sizes for piece in pieces])),
            np.concatenate([piece.rows for piece in pieces]),
            np.concatenate([piece.distances for piece in pieces]),
            pieces[0].k,
        )
        if grouped is not None:
            whole.copies = grouped.copies
            whole.groups = np.concatenate(
                [_or_none(piece.groups, len(piece.rows)) for piece in pieces]
            )
            if grouped.own is not None:
                whole.own = np.concatenate([_or_none(piece.own, len(piece)) for piece in pieces])
        return whole

    @staticmethod
    def merge(pieces: Sequence["Neighbours"], by_row: bool = False) -> "Neighbours":
        """The results of the same queries against several sets of examples, not yet `cut`.

        The pieces must number rows, and groups of copies, alike.
        """
        whole = Neighbours.stack(pieces)
        owners = np.concatenate([piece.owners for piece in pieces])
        starts = np.sum([piece.starts for piece in pieces], axis=0)
        if by_row:
            order = by_query_then_row(owners, whole.rows)
        else:
            order = by_query_then_distance(owners, whole.distances, len(starts) - 1)
        return whole.select(starts, order, None, None)

    def select(
        self, starts: np.ndarray, entries: np.ndarray | slice, k: int | None, own: np.ndarray | None
    ) -> "Neighbours":
        """These entries, divided among queries at `starts`."""
        groups = None if self.groups is None else self.groups[entries]
        rows, distances = self.rows[entries], self.distances[entries]
        selected = Neighbours(starts, rows, distances, k, groups, self.copies, own)
        selected.repeats = None if self.repeats is None else self.repeats[entries]
        selected.sums = None if self.sums is None else self.sums[entries]
        return selected

    def _ties_by_row(self, farther: np.ndarray) -> np.ndarray:
        """`rows` with each run of ties sorted; `farther` marks the entries that begin a run."""
        if self.k is not None and not self._exactly_k():
            last_tie = self.distances >= self.kth(self.k) * (1 - TIE)
            farther[1:-1] = np.where(last_tie[1:], ~last_tie[:-1], farther[1:-1])
            farther[self.starts] = True
        tied = np.flatnonzero(~(farther[:-1] & farther[1:]))
        rows, bits = self.rows.copy(), int(self.rows.max()).bit_length()
        ordered = np.sort(np.cumsum(farther[tied], dtype=np.int64) << bits | rows[tied])
        rows[tied] = ordered & ((1 << bits) - 1)
        return rows

    def _exactly_k(self) -> bool:
        queries = len(self.starts) - 1
        return (
            self.groups is None
            and self.repeats is None
            and self.k is not None
            and len(self.rows) == queries * self.k
            and (queries == 1 or bool((self.sizes == self.k).all()))
        )


def _rising(rows: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """For each entry but the first, whether it is a later row at the very same distance."""
    return (distances[1:] == distances[:-1]) & (rows[1:] > rows[:-1])


def _or_none(numbers: np.ndarray | None, count: int) -> np.ndarray:
    """-1 names no group and no row."""
    return np.full(count, -1, np.intp) if numbers is None else numbers
