"""Choosing, scoring and calibrating, in that order."""

import math

import numpy as np

from nearkin.features.transform import Transform
from nearkin.model import wording
from nearkin.model.fitted import Account, Fitted
from nearkin.model.preparing import Prepared
from nearkin.model.scoring import Scorer, mark, reach_of
from nearkin.validation.problem import Choice, Problem
from nearkin.validation.settings import Settings
from nearkin.validation.unsure import distance_limit

# Pairs of rows over which a column's weight is measured.
WEIGHED_PAIRS = 256


def fit_prepared(
    prepared: Prepared, scorer: Scorer | None = None, *, scored: bool = True
) -> Fitted:
    """The model for a prepared table. A caller with scores of its own can spare it `scored`."""
    examples, problem, options = prepared.examples, prepared.problem, prepared.options
    scorer = scorer or Scorer(problem, scored=scored)
    batches = scorer.batches(reach_of(scorer.settings)) if scored else ()
    rows, guesses, calibration = mark(problem, batches, scorer.settings)
    tally = scorer.tally(examples.classes, rows, guesses)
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
