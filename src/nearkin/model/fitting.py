"""Choosing, scoring and calibrating, in that order."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nearkin import progress
from nearkin.features.transform import Transform
from nearkin.model import wording
from nearkin.model.fitted import Account, Fitted
from nearkin.model.preparing import Prepared
from nearkin.search import Neighbours
from nearkin.validation.choosing import needs_choosing
from nearkin.validation.conformal import FEWEST_NEIGHBOURS, Calibration, strangeness
from nearkin.validation.crossing import Crossing, cross
from nearkin.validation.held_out import HeldOut
from nearkin.validation.problem import Choice, Problem
from nearkin.validation.score import Tally
from nearkin.validation.settings import Settings
from nearkin.validation.unsure import distance_limit
from nearkin.vote import vote

# Pairs of rows over which a column's weight is measured.
WEIGHED_PAIRS = 256


class Scored(NamedTuple):
    """Some examples, and their neighbours under settings that they had no part in choosing."""

    rows: np.ndarray
    found: Neighbours
    settings: Settings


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
                k, most = max(least_k, choice.settings.k), 2**20 // self.problem.classes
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
        transform = problem.plan.finished(choice.transform, settings.scale, settings.power)
        features = transform.apply(problem.cells)
        held_out = HeldOut(features, problem.separation, settings.search_metric, settings.p)
        return transform, features, held_out


def fit_prepared(
    prepared: Prepared, scorer: Scorer | None = None, *, scored: bool = True
) -> Fitted:
    """The model for a prepared table. A caller with scores of its own can spare it `scored`."""
    examples, problem, options = prepared.examples, prepared.problem, prepared.options
    scorer = scorer or Scorer(problem, scored=scored)
    tally, calibration = _score(scorer, examples.classes, scored)
    rate = options.unsure_rate
    limit = math.inf if options.max_distance is None else float(options.max_distance)
    if rate:
        limit = distance_limit(
            problem, Choice(scorer.settings, scorer.transform), scorer.held_out, rate
        )
    notes = (
        *prepared.notes,
        *wording.cap_notes(problem.plan),
        *wording.gap_notes(problem.plan),
        *wording.label_notes(examples.classes, problem.label_counts),
    )
    account = Account(
        tally=tally,
        method=scorer.method(tally.rows),
        pinned=tuple(problem.pins),
        column_weights=_column_weights(problem, scorer.settings, scorer.transform),
        left_out=prepared.left_out,
        notes=notes,
        unsure_rate=rate,
    )
    return Fitted(
        examples=examples,
        settings=scorer.settings,
        transform=scorer.transform,
        limit=limit,
        fences=problem.plan.fences(rate / 4) if rate else None,
        given_label_weights=problem.given_label_weights,
        calibration=calibration,
        account=account,
        problem=problem,
        crossing=scorer.crossing if scorer.crossing.folds else None,
    ).knowing(scorer.features)


def _score(scorer: Scorer, classes: np.ndarray, wanted: bool) -> tuple[Tally, Calibration]:
    """Each fold's own vote gives the score. Sets need the final vote, whose shares they compare."""
    problem, final = scorer.problem, scorer.settings
    final_voters = problem.voters(final)
    reach = max(final.k, FEWEST_NEIGHBOURS)
    nothing = np.zeros(0, np.intp)
    rows, guesses, strange = [nothing], [nothing], [np.zeros(0)]
    for batch, found, settings in scorer.batches(reach) if wanted else ():
        outcome = own = vote(found.cut(final.k), final_voters, final.ties, final.weights)
        if settings != final:
            own = vote(
                found.cut(settings.k), problem.voters(settings), final.ties, settings.weights
            )
        table = strangeness(found.cut(reach), outcome, final_voters)
        rows.append(batch)
        guesses.append(own.winners)
        strange.append(table[np.arange(len(batch)), problem.labels[batch]])
    scored = np.concatenate(rows)
    calibration = Calibration(problem.labels[scored], np.concatenate(strange))
    return scorer.tally(classes, scored, np.concatenate(guesses)), calibration


def _column_weights(problem: Problem, settings: Settings, transform: Transform) -> np.ndarray:
    weights = np.array([problem.plan.weights.get(c, 1.0) for c in range(problem.cells.shape[1])])
    if settings.feature_weights == "learnt":
        # One pair spans each column's range, so that even a rare flag is measured.
        some = problem.cells[problem.rows[:WEIGHED_PAIRS]]
        lowest, highest = np.fmin.reduce(problem.cells), np.fmax.reduce(problem.cells)
        these, those = np.vstack([some, lowest]), np.vstack([np.roll(some, 1, axis=0), highest])
        learnt = transform.parts(these, those, 2).sum(axis=0)
        equal = problem.plan.equal(settings.scale, 2.0).parts(these, those, 2).sum(axis=0)
        weights = np.divide(learnt, equal, out=np.zeros(len(equal)), where=equal > 0)
    return weights / (weights.max() or 1.0)
