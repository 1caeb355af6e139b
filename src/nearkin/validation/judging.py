"""Rows set aside to judge settings."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

import numpy as np

from nearkin.search import Index
from nearkin.validation.problem import Problem
from nearkin.validation.separation import sample
from nearkin.validation.settings import Settings
from nearkin.validation.spaces import Spaces
from nearkin.vote import Voters, vote
from nearkin.vote.outcome import Tallies

# A trial has at most this many judges. Sharing out its seats leaves it at least the second number.
MOST_JUDGES, FEWEST_JUDGES = 4000, 150


class Trial:
    """Judges drawn from `held`, who are answered by the rows that `spaces` learns from."""

    def __init__(self, spaces: Spaces, held: np.ndarray, rounds: int = 1) -> None:
        """Further `rounds` are for the sake of rare labels, so common ones share their seats."""
        self.spaces, self.examples = spaces, spaces.rows
        self.problem = problem = spaces.problem
        known = np.bincount(problem.labels[self.examples], minlength=problem.classes) > 0
        most = min(max(len(held) // rounds, FEWEST_JUDGES), MOST_JUDGES)
        self.judges = sample(held[known[problem.labels[held]]], problem.labels, most)
        self.truth = problem.labels[self.judges]
        self._measured: dict[Hashable, np.ndarray] = {}

    def losses(self, measure: Callable[..., np.ndarray], *question: Any) -> np.ndarray:
        """`measure(self, *question)`, worked out once however many panels ask."""
        if (measure, question) not in self._measured:
            self._measured[measure, question] = measure(self, *question)
        return self._measured[measure, question]

    def tallies(
        self, settings: Settings, rows: np.ndarray, ks: Sequence[int], weightings: Sequence[str]
    ) -> Iterator[Tallies]:
        """How `rows` vote on the judges, for each k and, within it, each weighting."""
        problem, transform = self.problem, self.spaces.transform(settings)
        features = transform.apply(problem.cells[rows])
        index = Index(features, settings.search_metric, settings.p, copy=False)
        found = index.search(transform.apply(problem.cells[self.judges]), min(max(ks), len(rows)))
        if found.counts.sum() < 2 * len(found.rows):
            found = found.each_row()  # A few copies vote sooner one by one than as groups.
        voters = Voters(problem.labels[rows], problem.classes)
        for k in ks:
            nearest = found.cut(min(k, len(rows)))
            for weights in weightings:
                yield vote(nearest, voters, settings.ties, weights).tallies


class Panel:
    """The judges of some trials, less any that are close to the `spared` rows."""

    def __init__(self, problem: Problem, trials: Sequence[Trial], spared: np.ndarray) -> None:
        self.problem, self.trials = problem, [trial for trial in trials if len(trial.judges)]
        everyone = np.concatenate([spared[:0], *(trial.judges for trial in self.trials)])
        seats = np.flatnonzero(np.isin(everyone, problem.separation.clear_of(spared, everyone)))
        self._seats = seats[np.argsort(everyone[seats], kind="stable")]
        self.judges, self._firsts, self._sittings = np.unique(
            everyone[self._seats], return_index=True, return_counts=True
        )

    def shares(self) -> np.ndarray:
        """Each judge's part in the score to be optimised."""
        weights = self.problem.importance(self.judges)[self.problem.labels[self.judges]]
        return weights / weights.sum()

    def losses(self, measure: Callable[..., np.ndarray], *question: Any) -> np.ndarray:
        """As `Trial.losses`, whose last axis is the judges. One who sat twice gives the mean."""
        each = np.concatenate([trial.losses(measure, *question) for trial in self.trials], axis=-1)
        return np.add.reduceat(each[..., self._seats], self._firsts, axis=-1) / self._sittings
