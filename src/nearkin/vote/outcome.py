"""The count: ballots become totals, a winner and probabilities."""

from typing import NamedTuple

import numpy as np

from nearkin.search import TIE
from nearkin.search.gathering import Cells
from nearkin.vote.voters import BATCH_CELLS, Ballots

NO_WINNER = -1

# Sorting a ballot costs about as much as this many cells of a table of every query and label.
CELLS_PER_BALLOT = 12
# Up to this many labels, one query's totals are quickest to compare as a list.
LISTED_LABELS = 64


class Tallies(NamedTuple):
    """Each label that got votes, by query and then by label, so that unnamed ones cost nothing."""

    owners: np.ndarray
    labels: np.ndarray
    totals: np.ndarray
    # Ballot `b` was counted in bin `bin_of_ballot[b]`, and tally `t` is bin `bins[t]`.
    bin_of_ballot: np.ndarray
    bins: np.ndarray

    @classmethod
    def of(cls, ballots: Ballots, queries: int, label_count: int) -> "Tallies":
        cells, names = ballots.owners * label_count + ballots.labels, None
        affordable = min(CELLS_PER_BALLOT * len(cells), len(cells) + BATCH_CELLS)
        if queries * label_count > affordable + LISTED_LABELS:
            names, cells = np.unique(cells, return_inverse=True)
        totals = np.bincount(cells, ballots.votes)
        bins = np.flatnonzero(totals > 0)
        named = bins if names is None else names[bins]
        owners = named // label_count
        return cls(owners, named - owners * label_count, totals[bins], cells, bins)

    def highest(self, values: np.ndarray, queries: int) -> np.ndarray:
        """Each query's greatest of these values, one for each tally and none negative."""
        highest = np.zeros(queries, values.dtype)
        np.maximum.at(highest, self.owners, values)
        return highest


class Outcome:
    """The result of a vote on a batch of queries.

    Attributes
    ----------
    winners : array of shape (queries,): the winning label, or `NO_WINNER` where nobody voted
    tied : array of the queries whose vote was tied
    ballots : the votes that were cast
    """

    __slots__ = ("_shape", "_shared", "_tallies", "ballots", "tied", "winners")

    def __init__(self, ballots: Ballots, queries: int, label_count: int, ties: str) -> None:
        self.ballots, self._shape, self._shared = ballots, (queries, label_count), ties == "shared"
        self._tallies: Tallies | None = None
        self.tied = ballots.owners[:0]
        if queries == 1 and label_count <= LISTED_LABELS:
            # Two floats tell whether there is anything to settle, far sooner than arrays would.
            totals = np.bincount(ballots.labels, ballots.votes, 1)
            *_, second, best = [0.0, *sorted(totals.tolist())]
            if second < best * (1 - TIE):
                self.winners = totals.argmax(0, keepdims=True)
                return
        tallies = self.tallies
        enough = tallies.highest(tallies.totals, queries) * (1 - TIE)
        leading = np.flatnonzero(tallies.totals >= enough[tallies.owners])
        owners = tallies.owners[leading]
        self.winners = np.full(queries, NO_WINNER)
        self.winners[owners] = tallies.labels[leading]
        if (owners[1:] == owners[:-1]).any():
            contested = np.bincount(owners) > 1
            self.tied = np.flatnonzero(contested)
            self._settle(leading[contested[owners]])

    @property
    def tallies(self) -> Tallies:
        if self._tallies is None:
            self._tallies = Tallies.of(self.ballots, *self._shape)
        return self._tallies

    @property
    def totals(self) -> np.ndarray:
        """Array of shape (queries, labels): each label's votes."""
        owners, labels, totals, *_ = self.tallies
        return np.asarray(Cells(owners, labels, totals, self._shape))

    @property
    def probabilities(self) -> np.ndarray:
        """Array of shape (queries, labels), whose argmax is the winner; zeros if nobody voted."""
        return np.asarray(self.probability_cells)

    @property
    def probability_cells(self) -> Cells:
        """`probabilities` with no time spent on its zeros, for `Index.answer` to gather."""
        owners, labels, totals, *_ = tallies = self.tallies
        parts = totals / np.bincount(owners, totals)[owners]
        if len(self.tied):
            winning = labels == self.winners[owners]
            rival = tallies.highest(np.where(winning, 0, parts), self._shape[0])[owners[winning]]
            # argmax takes the lowest of equal labels, which is already the winner under "first".
            least = np.nextafter(rival, 2) if self._shared else rival
            parts[winning] = np.maximum(parts[winning], least)
        return Cells(owners, labels, parts, self._shape)

    def _settle(self, contending: np.ndarray) -> None:
        """Choose among these tallies, which are those of tied labels."""
        tallies, (owners, rows, distances, labels, votes) = self.tallies, self.ballots
        if not self._shared:
            lowest = contending[tallies.owners[contending].searchsorted(self.tied)]
            self.winners[self.tied] = tallies.labels[lowest]
            return
        in_contention = np.zeros(tallies.bin_of_ballot.max() + 1, bool)
        in_contention[tallies.bins[contending]] = True
        contenders = np.flatnonzero(in_contention[tallies.bin_of_ballot])
        if votes is not None:
            contenders = contenders[votes[contenders] > 0]
        firsts = owners[contenders].searchsorted(self.tied)
        sizes = np.diff(firsts, append=len(contenders))

        def least(values: np.ndarray) -> np.ndarray:
            return np.minimum.reduceat(values, firsts).repeat(sizes)

        distances = distances[contenders]
        nearest = distances <= least(distances) * (1 + TIE)
        rows = np.where(nearest, rows[contenders], np.iinfo(rows.dtype).max)
        self.winners[self.tied] = labels[contenders[rows == least(rows)]]
