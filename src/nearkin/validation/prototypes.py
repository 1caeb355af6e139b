"""The few examples that best answer for the rest.

Each judge lists its nearest candidates, and a kept candidate pulls at it, the harder the nearer it
is. A judge is content as far as the pull comes from its own label. Candidates are kept, and then
swapped, to raise the sum of that: a smooth stand-in for the accuracy of the vote.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nearkin.search import Index, Neighbours
from nearkin.search.ordering import by_number
from nearkin.search.ragged import ranges, starts_of
from nearkin.validation.separation import Separation, sample
from nearkin.validation.settings import Settings

# For each example to keep: how many candidates and judges are wanted, and the fewest that will do.
CANDIDATES, FEWEST_CANDIDATES, PLENTY_OF_CANDIDATES = 20, 4, 16_000
JUDGES, FEWEST_JUDGES, PLENTY_OF_JUDGES = 100, 6, 20_000
# Where judges are scarce each has doubles, which are made from this many of its neighbours.
MOST_DOUBLES, DOUBLE_NEIGHBOURS = 4, 20
# A judge's list is long enough to hold about this many kept examples beyond half of k.
REACH, SHORTEST_LIST = 3.5, 12
MOST_PAIRS = 12_000_000
# A judge's own row, and those close to it, pull only as a middling neighbour does. At their true
# distance wrong labels would keep themselves; with no pull, a rare label's lone rows would be lost.
OWN_PULL = 100.0
# A judge with nothing kept nearby is this content.
UNATTENDED = 0.3
# The budget is filled in this many batches; then two more are added and two dropped, so many times.
BATCHES, SWAPS = 12, 3
# A favoured label that would fill no more than this much of an equal share is kept whole: its few
# judges cannot show which of them new rows will need.
WHOLE_SHARE = 0.25


def choose_prototypes(
    features: np.ndarray,
    rows: np.ndarray,
    separation: Separation,
    settings: Settings,
    importance: np.ndarray,
    budget: int,
) -> np.ndarray:
    """`budget` of the shuffled `rows`, in rising order, with at least one of each of their labels.

    `importance` is what a row of each label is worth. No label outside `rows` is looked at.
    """
    if len(rows) <= budget:
        return np.sort(rows)
    labels = separation.labels

    def drawn(among: np.ndarray, wanted: int, plenty: int, fewest: int) -> np.ndarray:
        return sample(among, labels, max(min(wanted * budget, plenty), fewest * budget), 0.5)

    distinct = _without_copies(rows, separation)
    among = distinct if len(distinct) >= budget else rows
    candidates = drawn(among, CANDIDATES, PLENTY_OF_CANDIDATES, FEWEST_CANDIDATES)
    spacing = len(candidates) / budget
    length = max(math.ceil((REACH + settings.k / 2) * spacing), SHORTEST_LIST)
    length = min(length + 1, len(candidates))
    judges = drawn(rows, JUDGES, PLENTY_OF_JUDGES, FEWEST_JUDGES)
    judges = sample(judges, labels, max(MOST_PAIRS // length, 2 * budget), 0.5)

    def tabled(found: Neighbours) -> tuple[np.ndarray, np.ndarray]:
        distances, listed = found.table()
        farthest = np.maximum(distances[:, -1:], np.finfo(float).tiny)
        return (distances / farthest).astype(np.float32), listed.astype(np.int32)

    index = Index(features[candidates], settings.search_metric, settings.p, copy=False)
    queries = features[judges]
    doubles = min(MOST_DOUBLES, min(JUDGES * budget, PLENTY_OF_JUDGES) // len(judges) - 1)
    if doubles > 0 and len(judges) * length * (doubles + 1) <= MOST_PAIRS:
        queries = np.vstack([queries, *_doubles(queries, features[candidates], index, doubles)])
        judges = np.tile(judges, doubles + 1)
    distances, listed = index.answer(tabled, queries, length)
    allowed = ~separation.together(judges[:, None], candidates[listed])
    counts, judging = np.bincount(labels[rows]), np.bincount(labels[judges])
    stands_for = counts[labels[judges]] / judging[labels[judges]]
    lists = _Lists(
        listed,
        _pulls(distances, allowed, settings.k),
        labels[candidates][listed] == labels[judges][:, None],
        (importance[labels[judges]] * stands_for).astype(np.float32),
    )
    whole = (counts <= WHOLE_SHARE * budget / np.count_nonzero(counts)) & (
        importance[: len(counts)] > importance[counts.argmax()]
    )
    selection = _Selection(lists, labels[candidates], whole[labels[candidates]])
    return np.sort(candidates[selection.grown_to(budget)])


def _without_copies(rows: np.ndarray, separation: Separation) -> np.ndarray:
    if separation.copies is None:
        return rows
    kinds = separation.labels[rows].astype(np.int64) * len(separation.labels)
    return rows[np.sort(np.unique(kinds + separation.copies[rows], return_index=True)[1])]


def _doubles(
    judges: np.ndarray, candidates: np.ndarray, index: Index, count: int
) -> Iterator[np.ndarray]:
    """Imagined judges, each a real one moved half a step further from one of its neighbours.

    A few real judges are too easily pleased. On optdigits these gain a quarter of a point.
    """
    near = index.search(judges, min(DOUBLE_NEIGHBOURS, len(candidates))).table()[1]
    for places in np.random.default_rng(0).integers(near.shape[1], size=(count, len(judges))):
        yield judges + (judges - candidates[near[np.arange(len(judges)), places]]) / 2


def _pulls(distances: np.ndarray, allowed: np.ndarray, k: int) -> np.ndarray:
    """About 1 at the end of a list, whose last distance is 1, and up to millions at its start.

    Distance alone is too flat among many columns, and rank alone is blind to empty space, so this
    is a product of both. It flattens as more voters share the say.
    """
    ranks = allowed.cumsum(axis=1, dtype=np.float32) / allowed.shape[1]
    closeness = 1.125 / (ranks + 0.125) * (1.1 / np.maximum(distances + 0.1, 0.3)) ** 10
    return np.where(allowed, closeness, np.float32(OWN_PULL)) ** (1 / math.sqrt((k + 1) / 2))


class _Lists(NamedTuple):
    """Tables of shape (judges, places), and each judge's worth."""

    candidates: np.ndarray
    pulls: np.ndarray
    same_label: np.ndarray
    worth: np.ndarray


class _Pairs(NamedTuple):
    """Every place that some candidates have in the judges' lists."""

    candidates: np.ndarray
    judges: np.ndarray
    own_pulls: np.ndarray
    pulls: np.ndarray


class _Selection:
    def __init__(self, lists: _Lists, labels: np.ndarray, fixed: np.ndarray) -> None:
        """The `fixed` candidates are kept whatever their worth."""
        self._lists, self._labels, self._fixed = lists, labels, fixed
        self._kept = fixed.copy()
        # Each step looks at a few candidates, so the lists are also held candidate by candidate.
        listed = lists.candidates.ravel()
        order = by_number(listed, len(labels))
        self._starts = starts_of(np.bincount(listed, minlength=len(labels)))
        self._judges = (order // lists.candidates.shape[1]).astype(np.int32)
        self._pulls = lists.pulls.take(order)
        self._own_pulls = self._pulls * lists.same_label.take(order)

    def grown_to(self, budget: int) -> np.ndarray:
        """A mask of the candidates to keep."""
        kept, batch = self._kept, max(budget // BATCHES, 1)
        gains = self._gains(*self._pulled(self._pairs(np.flatnonzero(kept))))
        kept[self._first_of_each_label(np.argsort(-gains))] = True
        while (room := budget - int(kept.sum())) > 0:
            self._change(min(batch, room), adding=True)
        for _ in range(SWAPS):
            for _ in range(2):
                self._change(batch, adding=True)
            while (excess := int(kept.sum()) - budget) > 0:
                self._change(min(batch, excess), adding=False)
        return kept

    def _change(self, count: int, *, adding: bool) -> None:
        held = self._pairs(np.flatnonzero(self._kept))
        own, total = self._pulled(held)
        open_to = np.flatnonzero(self._kept != adding)
        gains = self._gains(own, total) if adding else -self._worth(held, own, total)
        best = open_to[np.argsort(-gains[open_to], kind="stable")]
        if not adding:
            best = best[~(self._fixed[best] | np.isin(best, self._first_of_each_label(best[::-1])))]
        best = best[: 3 * count]
        gains = self._gains_in_turn(best, own, total, 1 if adding else -1)
        self._kept[best[np.argsort(-gains, kind="stable")[:count]]] = adding

    def _first_of_each_label(self, candidates: np.ndarray) -> np.ndarray:
        return candidates[np.unique(self._labels[candidates], return_index=True)[1]]

    def _pairs(self, candidates: np.ndarray) -> _Pairs:
        sizes = self._starts[candidates + 1] - self._starts[candidates]
        at = ranges(self._starts[candidates], sizes)
        return _Pairs(
            candidates.repeat(sizes), self._judges[at], self._own_pulls[at], self._pulls[at]
        )

    def _pulled(self, held: _Pairs) -> tuple[np.ndarray, np.ndarray]:
        """The pull on each judge from its own label, and from all."""
        own, total = (
            np.bincount(held.judges, pulls, len(self._lists.worth))
            for pulls in (held.own_pulls, held.pulls)
        )
        return own + UNATTENDED, total + 1

    def _gains(self, own: np.ndarray, total: np.ndarray) -> np.ndarray:
        """What keeping each candidate would add."""
        lists = self._lists
        content, total = (own / total).astype(np.float32), total.astype(np.float32)
        gains = lists.same_label - content[:, None]
        gains *= lists.pulls / (lists.pulls + total[:, None])
        gains *= lists.worth[:, None]
        return np.bincount(lists.candidates.ravel(), gains.ravel(), len(self._kept))

    def _worth(self, held: _Pairs, own: np.ndarray, total: np.ndarray) -> np.ndarray:
        """What dropping each kept candidate would lose."""
        own, total = own[held.judges], total[held.judges]
        lost = own / total - (own - held.own_pulls) / (total - held.pulls)
        return np.bincount(held.candidates, lost * self._lists.worth[held.judges], len(self._kept))

    def _gains_in_turn(
        self, shortlist: np.ndarray, own: np.ndarray, total: np.ndarray, sign: int
    ) -> np.ndarray:
        """What each change would add after those before it, so that twins are not both made."""
        pairs = self._pairs(shortlist)
        order = by_number(pairs.judges, len(own))
        judges = pairs.judges[order]
        firsts = starts_of(np.bincount(judges, minlength=len(own)))[judges]

        def before_and_after(start: np.ndarray, pulls: np.ndarray) -> np.ndarray:
            steps = sign * pulls[order].astype(np.float64)
            earlier = steps.cumsum() - steps
            before = start[judges] + (earlier - earlier[firsts])
            return np.array([before, before + steps])

        before, after = before_and_after(own, pairs.own_pulls) / before_and_after(
            total, pairs.pulls
        )
        gains = (after - before) * self._lists.worth[judges]
        return np.bincount(pairs.candidates[order], gains, len(self._kept))[shortlist]
