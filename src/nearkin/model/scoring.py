"""Examples answered as if they were new: the source of the score and of the sets' calibration."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from nearkin import progress
from nearkin.features.transform import Transform
from nearkin.model import wording
from nearkin.search import Neighbours
from nearkin.validation.choosing import needs_choosing
from nearkin.validation.conformal import FEWEST_NEIGHBOURS, Calibration, strangeness
from nearkin.validation.crossing import Crossing, cross
from nearkin.validation.held_out import HeldOut
from nearkin.validation.problem import Choice, Problem
from nearkin.validation.score import Tally
from nearkin.validation.settings import Settings
from nearkin.vote import vote
from nearkin.vote.voters import BATCH_CELLS


class Scored(NamedTuple):
    """Some examples, and their neighbours under settings that they had no part in choosing."""

    rows: np.ndarray
    found: Neighbours
    settings: Settings
    examples: np.ndarray | slice = slice(None)
    """The rows that `found` is numbered among."""


class Marks(NamedTuple):
    rows: np.ndarray
    guesses: np.ndarray
    calibration: Calibration


def reach_of(settings: Settings) -> int:
    """How many neighbours `mark` needs, with these as the final settings."""
    return max(settings.k, FEWEST_NEIGHBOURS)


def mark(problem: Problem, batches: Iterable[Scored], final: Settings) -> Marks:
    """A batch's own vote gives its guesses. Sets compare shares, so they need the final vote."""
    nothing = np.zeros(0, np.intp)
    rows, guesses, strange = [nothing], [nothing], [np.zeros(0)]
    for batch, found, own, examples in batches:
        voters = problem.voters(final, examples)
        outcome = vote(found.cut(final.k), voters, final.ties, final.weights)
        table = strangeness(found.cut(reach_of(final)), outcome, voters)
        if own != final:
            voters = problem.voters(own, examples)
            outcome = vote(found.cut(own.k), voters, own.ties, own.weights)
        rows.append(batch)
        guesses.append(outcome.winners)
        strange.append(table[np.arange(len(batch)), problem.labels[batch]])
    scored = np.concatenate(rows)
    calibration = Calibration(problem.labels[scored], np.concatenate(strange))
    return Marks(scored, np.concatenate(guesses), calibration)


class Scorer:
    """The held-out searches of one crossing."""

    def __init__(
        self, problem: Problem, crossing: Crossing | None = None, *, scored: bool = True
    ) -> None:
        self.problem = problem
        self.crossing = crossing or cross(problem, scored=scored)
        self.settings = self.crossing.final.settings
        self.transform, self.features, self.held_out = self._ready(self.crossing.final)

    def batches(self, least_k: int) -> Iterator[Scored]:
        """Every scored row once, with at least `least_k` neighbours where there are so many."""
        folds = self.crossing.folds
        with progress.task("Scoring", sum(len(rows) for _, rows in folds)) as advance:
            for choice, rows in folds:
                final = choice is self.crossing.final
                held_out = self.held_out if final else self._ready(choice)[2]
                k, most = max(least_k, choice.settings.k), BATCH_CELLS // self.problem.classes
                for positions, found in held_out.batches(rows, k, most=most):
                    yield Scored(rows[positions], found, choice.settings)
                    advance(len(positions))

    def tally(self, classes: np.ndarray, rows: np.ndarray, guesses: np.ndarray) -> Tally:
        problem, units = self.problem, self.problem.separation.units
        return Tally.of(
            classes,
            problem.labels[rows],
            guesses,
            problem.label_counts,
            sampled=True,
            units=None if units is None else units[rows],
        )

    def method(self, scored: int) -> str:
        return wording.scoring_method(self.problem.separation, needs_choosing(self.problem), scored)

    def _ready(self, choice: Choice) -> tuple[Transform, np.ndarray, HeldOut]:
        problem, settings = self.problem, choice.settings
        transform = problem.finished(choice)
        features = transform.apply(problem.cells)
        held_out = HeldOut(features, problem.separation, settings.search_metric, settings.p)
        return transform, features, held_out
