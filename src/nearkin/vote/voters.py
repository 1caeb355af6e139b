"""Who votes: the examples' labels and weights, and the ballots that neighbours cast."""

from typing import Any, NamedTuple

import numpy as np

from nearkin.search import Copies, Neighbours
from nearkin.search.ordering import by_number
from nearkin.search.ragged import ranges, starts_of, sums_of_others
from nearkin.vote.weighing import times

# Cells of the (queries, labels) table of one batch: 8 MB.
BATCH_CELLS = 1 << 20


class Ballots(NamedTuple):
    """Votes cast, in order of query. Copies with one label cast one ballot."""

    owners: np.ndarray
    rows: np.ndarray
    distances: np.ndarray
    labels: np.ndarray
    votes: np.ndarray | None  # None where each is 1


class _Blocs(NamedTuple):
    """Each group of copies, split by label: group `g` has blocs `starts[g]:starts[g + 1]`."""

    copies: Copies
    starts: np.ndarray
    first_rows: np.ndarray
    second_rows: np.ndarray  # -1 in a bloc of one
    weights: np.ndarray
    others: np.ndarray | None = None  # by row, the weight of the rest of its bloc, if rows have any


class Voters:
    """The examples' labels and weights.

    Parameters
    ----------
    labels : array of shape (examples,), of whole numbers from 0 to `label_count - 1`
    label_weights : array of shape (label_count,), or None
    row_weights : array of shape (examples,), or None. Rows of weight 0 are not examples, so leave
        them out of the search.
    """

    def __init__(
        self,
        labels: np.ndarray,
        label_count: int,
        label_weights: np.ndarray | None = None,
        row_weights: np.ndarray | None = None,
    ) -> None:
        self.labels = labels
        self.label_count = label_count
        self.label_weights = label_weights
        self.row_weights = row_weights
        self._blocs: _Blocs | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_blocs": None}

    @property
    def batch_size(self) -> int:
        """The most queries to vote on at once: pass it to `Index.answer` as `most`.

        It bounds their tables, and their ballots too: a group of copies casts one for each label.
        """
        return max(1, BATCH_CELLS // self.label_count)

    def ballots(self, placed: Neighbours, strengths: np.ndarray | None) -> Ballots:
        """The votes of neighbours whose rows each have the strength that `weigh` gave them."""
        owners, rows, distances = placed.owners, placed.rows, placed.distances
        weights = None if self.row_weights is None else self.row_weights[rows]
        if placed.groups is not None:
            entries, rows, weights = self._split_copies(placed, weights)
            owners, distances = owners[entries], distances[entries]
            strengths = None if strengths is None else strengths[entries]
        elif placed.repeats is not None:
            weights = times(weights, placed.repeats)
        labels = self.labels[rows]
        votes = times(strengths, weights)
        if self.label_weights is not None:
            votes = times(votes, self.label_weights[labels])
        return Ballots(owners, rows, distances, labels, votes)

    def _split_copies(
        self, placed: Neighbours, weights: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The entry, first row and summed weight of each label among each entry's rows."""
        assert placed.groups is not None
        assert placed.copies is not None
        blocs = self._blocs
        if blocs is None or blocs.copies is not placed.copies:
            blocs = self._blocs = self._find_blocs(placed.copies)
        grouped = np.flatnonzero(placed.groups >= 0)
        groups = placed.groups[grouped]
        sizes = np.ones(len(placed.rows), np.intp)
        sizes[grouped] = blocs.starts[groups + 1] - blocs.starts[groups]
        entries = np.arange(len(sizes)).repeat(sizes)
        rows = placed.rows[entries]
        weights = np.ones(len(rows)) if weights is None else weights[entries]
        chosen = ranges(blocs.starts[groups], sizes[grouped])
        slots = ranges(starts_of(sizes)[grouped], sizes[grouped])
        rows[slots], weights[slots] = blocs.first_rows[chosen], blocs.weights[chosen]
        if placed.own is None:
            return entries, rows, weights
        owners = placed.owners[entries[slots]]
        own = placed.own[owners]
        inside = (placed.own_groups[owners] == placed.groups[entries[slots]]) & (
            self.labels[own] == self.labels[rows[slots]]
        )
        slots, chosen, own = slots[inside], chosen[inside], own[inside]
        weights[slots] = weights[slots] - 1 if blocs.others is None else blocs.others[own]
        rows[slots] = np.where(rows[slots] == own, blocs.second_rows[chosen], rows[slots])
        return entries[rows >= 0], rows[rows >= 0], weights[rows >= 0]

    def _find_blocs(self, copies: Copies) -> _Blocs:
        group_count = len(copies.starts) - 1
        labels = self.labels.take(copies.members).astype(np.min_scalar_type(self.label_count))
        # Members come by group and then by row, and stable sorts keep that order within a label.
        by_label = by_number(labels, self.label_count)
        rows, labels = copies.members.take(by_label), labels.take(by_label)
        groups = copies.group_of.take(rows)
        changes = (labels[1:] != labels[:-1]) | (groups[1:] != groups[:-1])
        edges = np.flatnonzero(np.concatenate(([True], changes, [True])))
        firsts, sizes = edges[:-1], np.diff(edges)
        if self.row_weights is None:
            weights, others = sizes.astype(np.float64), None
        else:
            weights = np.add.reduceat(self.row_weights[rows], firsts)
            others = np.zeros(len(self.labels))
            others[rows] = sums_of_others(self.row_weights[rows], edges)
        groups = groups[firsts]
        order = groups.argsort(kind="stable")
        seconds = np.where(sizes > 1, rows.take(firsts + 1, mode="clip"), -1)
        starts = starts_of(np.bincount(groups, minlength=group_count))
        return _Blocs(copies, starts, rows[firsts][order], seconds[order], weights[order], others)


def balanced_weights(
    labels: np.ndarray, label_count: int, row_weights: np.ndarray | None = None
) -> np.ndarray:
    """Label weights that give every label the same total, and keep the mean vote."""
    totals = np.bincount(labels, row_weights, label_count).astype(np.float64)
    fair = totals.sum() / np.count_nonzero(totals)
    return np.divide(fair, totals, out=np.ones(label_count), where=totals > 0)
