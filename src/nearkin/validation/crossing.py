"""Choices, each paired with rows that had no part in it and so can score it.

The rows are dealt into folds. Each trial learns without two folds, which give its judges. The final
choice hears every judge. To score a fold, the choice is made again from only the trials that left
it out, and only their other judges, so little has to be learnt or searched twice.
"""

from typing import NamedTuple

import numpy as np

from nearkin import progress
from nearkin.features.reshaping import has_many_categories
from nearkin.validation.choosing import STEPS, choose, needs_choosing
from nearkin.validation.judging import Panel, Trial
from nearkin.validation.problem import Choice, Problem
from nearkin.validation.separation import sample
from nearkin.validation.spaces import Spaces

FOLDS = 6
# In each round every fold is left out once. The first three folds all meet, for they are the only
# ones if there are three groups.
ROUNDS = (((0, 3), (1, 4), (2, 5)), ((0, 2), (1, 5), (3, 4)), ((0, 4), (1, 2), (3, 5)))
# Rounds are added where a fold's choice would rest on too few judges: below so many rows' worth,
# and below so many rows or groups. With one round, tables of 20 rare rows scored 4 to 8 points low.
SECOND_ROUND_WORTH, FEW_UNITS = 300, 100
# From so many rows, and rows' worth, one trial will do: a quarter judges, and a quarter is scored.
LARGE_ROWS, LARGE_WORTH, LARGE_FOLDS = 3000, 1000, 4
# Tables of this size get no further trials for the sake of rare labels.
COSTLY_ROWS, COSTLY_CELLS = 100_000, 2_000_000
MOST_SCORED = 10_000
TITLE = "Choosing settings"


class Crossing(NamedTuple):
    final: Choice
    folds: list[tuple[Choice, np.ndarray]]


def cross(problem: Problem, *, scored: bool = True) -> Crossing:
    """Make the final choice and, if `scored`, whatever others it takes to score it honestly."""
    rows, separation = problem.rows, problem.separation
    if not needs_choosing(problem):
        final = problem.default
        return Crossing(final, [(final, sample(rows, problem.labels, MOST_SCORED))] * scored)
    if len(rows) < FEW_UNITS or _are_few(separation.groups):
        return _in_rounds(problem, 3, scored)
    worth, costly = _worth(problem.label_counts), problem.cells.size >= COSTLY_CELLS
    if len(rows) < LARGE_ROWS:
        return _in_rounds(problem, 1 if costly or worth >= SECOND_ROUND_WORTH else 2, scored)
    folds = separation.folds(rows, max(LARGE_FOLDS, len(rows) // (4 * MOST_SCORED)))
    # One fold of a recording is a few stretches of time, which may all but miss a label.
    held = [np.bincount(problem.labels[fold], minlength=problem.classes) for fold in folds[:2]]
    enough = all(each.all() and _worth(each) * len(folds) >= LARGE_WORTH for each in held)
    if costly or len(rows) >= COSTLY_ROWS or enough:
        return _in_one_trial(problem, folds[0], folds[1], scored)
    return _in_rounds(problem, 1, scored)


def _are_few(units: np.ndarray | None) -> bool:
    return units is not None and len(np.unique(units)) < FEW_UNITS


def _worth(label_counts: np.ndarray) -> float:
    """How many rows of equally common labels would measure balanced accuracy as closely."""
    return float(len(label_counts) ** 2 / (1 / label_counts).sum())


def _in_one_trial(problem: Problem, own: np.ndarray, judges: np.ndarray, scored: bool) -> Crossing:
    """The scored fold, `own`, has no part even in the final choice."""
    rows, separation = problem.rows, problem.separation
    others = separation.clear_of(own, rows)
    with progress.task(TITLE, STEPS + 1) as advance:
        spaces = Spaces(problem, separation.clear_of(judges, others))
        settings = choose(Panel(problem, [Trial(spaces, judges)], own), advance)
        # The trial's rows were enough to learn from, except the labels of each of many categories.
        if has_many_categories(problem.default.transform):
            spaces = Spaces(problem, others)
        final = Choice(settings, spaces.transform(settings))
        advance(1)
    return Crossing(final, [(final, sample(own, problem.labels, MOST_SCORED))] * scored)


def _in_rounds(problem: Problem, rounds: int, scored: bool) -> Crossing:
    rows, separation = problem.rows, problem.separation
    folds = separation.folds(rows, FOLDS)
    trials = {}
    for pair in (pair for pairs in ROUNDS[:rounds] for pair in pairs):
        held = rows[np.isin(rows, np.concatenate([folds[number] for number in pair]))]
        trials[pair] = Trial(
            Spaces(problem, separation.clear_of(held, rows), quick=True), held, rounds
        )
    with progress.task(TITLE, STEPS + 1 + FOLDS * scored) as advance:
        settings = choose(Panel(problem, list(trials.values()), rows[:0]), advance)
        crossing = Crossing(Choice(settings, Spaces(problem, rows).transform(settings)), [])
        advance(1)
        for number, own in enumerate(folds * scored):
            blind = [trial for pair, trial in trials.items() if number in pair]
            if len(own):
                settings = choose(Panel(problem, blind, own), lambda _: None)
                choice = Choice(settings, blind[0].spaces.transform(settings))
                crossing.folds.append((choice, sample(own, problem.labels, MOST_SCORED // FOLDS)))
            advance(1)
    return crossing
