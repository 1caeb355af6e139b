"""A model of few examples: which to keep, how they vote, and rehearsals that judge it honestly.

Every example helps to choose the kept ones, so none can score them. A rehearsal chooses afresh,
without the rows that it is then asked about.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from nearkin.search import Index, Neighbours
from nearkin.search.ragged import spans
from nearkin.validation.losses import soft_errors
from nearkin.validation.problem import Problem
from nearkin.validation.prototypes import choose_prototypes
from nearkin.validation.separation import sample
from nearkin.validation.settings import Settings
from nearkin.validation.voting import KS
from nearkin.vote import WEIGHTS, Voters, balanced_weights, vote

PARTS = 4
ENOUGH_JUDGES, MOST_JUDGES = 600, 4000
# Kept examples are chosen to be right alone, so a crowd of them seldom does better.
LARGEST_K = 22
BATCH_ROWS = 4096


class Heard(NamedTuple):
    """Positions among the rows asked about, and their neighbours among the `kept` rows."""

    positions: np.ndarray
    found: Neighbours
    kept: np.ndarray


class Condenser:
    """Keeps `budget` examples, by the `features` of all of them under `settings`."""

    def __init__(
        self, problem: Problem, settings: Settings, features: np.ndarray, budget: int
    ) -> None:
        self._problem, self._features, self._budget = problem, features, budget
        # The kept examples' numbers favour rare labels as far as is wanted, so votes need not.
        plain: dict[str, Any] = {"k": 1, "weights": "uniform", "class_weight": "none"}
        self.plainest = replace(settings, **{n: v for n, v in plain.items() if problem.open(n)})

    def kept(self, rows: np.ndarray) -> np.ndarray:
        """The examples to keep, by the labels of `rows` and of no others."""
        separation, importance = self._problem.separation, self._importance(rows)
        return choose_prototypes(
            self._features, rows, separation, self.plainest, importance, self._budget
        )

    def voters(self, kept: np.ndarray) -> Voters:
        return self._problem.voters(self.plainest, kept)

    def choose_vote(self, rows: np.ndarray) -> Settings:
        """The settings under which examples kept from some of `rows` best answer the others."""
        problem, plainest = self._problem, self.plainest
        ks = [k for k in KS if k <= max(min(LARGEST_K, self._budget // 3), 1)]
        votes = [
            replace(plainest, k=k, weights=weights)
            for k in (ks if problem.open("k") else [plainest.k])
            for weights in (WEIGHTS if problem.open("weights") else [plainest.weights])
        ]
        if len(votes) == 1 or not len(rows):
            return votes[0]
        tried = min(PARTS, -(-PARTS * ENOUGH_JUDGES // len(rows)))
        importance, losses = self._importance(rows), [np.zeros((len(votes), 0))]
        for others, own in problem.separation.splits(rows, PARTS, tried):
            judges = sample(own, problem.labels, MOST_JUDGES)
            truth = problem.labels[judges]
            worth = importance[truth] * np.bincount(problem.labels[own])[truth]
            worth /= np.bincount(truth)[truth]
            for positions, found, kept in self._hear(others, self._features[judges], votes[-1].k):
                voters = self.voters(kept)
                outcomes = (vote(found.cut(v.k), voters, v.ties, v.weights) for v in votes)
                errors = [soft_errors(o.tallies, truth[positions]) for o in outcomes]
                losses.append(np.array(errors) * worth[positions])
        # The examples are kept for the first vote, so another must win by a standard error.
        gains = (table := np.hstack(losses))[0] - table
        return votes[int(np.argmax(gains.sum(axis=1) - np.linalg.norm(gains, axis=1)))]

    def rehearse(
        self, rows: np.ndarray, k: int, queries: np.ndarray | None = None
    ) -> Iterator[Heard]:
        """Each row's neighbours among examples that were kept without it, if there are any."""
        queries = self._features[rows] if queries is None else queries
        position_of = np.zeros(len(self._features), np.intp)
        position_of[rows] = np.arange(len(rows))
        for part in self._parts(rows):
            own = position_of[part]
            for positions, found, kept in self._hear(self.clear_of(part), queries[own], k):
                yield Heard(own[positions], found, kept)

    def batches(
        self, rows: np.ndarray, k: int, queries: np.ndarray | None = None
    ) -> Iterator[tuple[np.ndarray, Neighbours]]:
        """As `HeldOut.batches`, for a caller that wants only distances."""
        return ((positions, found) for positions, found, _ in self.rehearse(rows, k, queries))

    def clear_of(self, rows: np.ndarray) -> np.ndarray:
        """The examples that may vouch for all of `rows`, shuffled."""
        return self._problem.separation.clear_of(rows, self._problem.rows)

    def _parts(self, rows: np.ndarray) -> list[np.ndarray]:
        """`rows`, split if leaving out all of them would leave too little of a label."""
        problem = self._problem
        left = np.bincount(problem.labels[self.clear_of(rows)], minlength=problem.classes)
        if (left >= 2 * problem.label_counts // 3).all() and left.any():
            return [rows]
        return [own for _, own in problem.separation.splits(rows, PARTS)]

    def _hear(self, examples: np.ndarray, queries: np.ndarray, k: int) -> Iterator[Heard]:
        if not len(examples):
            return
        kept, settings = self.kept(examples), self.plainest
        index = Index(self._features[kept], settings.search_metric, settings.p, copy=False)
        for piece in spans(len(queries), min(BATCH_ROWS, self.voters(kept).batch_size)):
            found = index.search(queries[piece], min(k, len(kept)))
            yield Heard(np.arange(len(queries))[piece], found, kept)

    def _importance(self, rows: np.ndarray) -> np.ndarray:
        """What a row of each label is worth: by the score, or by label weights if pinned."""
        problem, labels = self._problem, self._problem.labels[rows]
        if problem.open("class_weight"):
            balanced = self.plainest.optimise == "balanced"
            weights = balanced_weights(labels, problem.classes) if balanced else None
        else:
            weights = self.voters(rows).label_weights
        return np.ones(problem.classes) if weights is None else weights
