"""The distance beyond which a row is unlike every example."""

import math
from collections.abc import Iterator
from typing import Protocol

import numpy as np

from nearkin.features.categories import code_rows
from nearkin.search import Index, Neighbours
from nearkin.validation.problem import Choice, Problem
from nearkin.validation.settings import Settings

DEFAULT_RATE = 0.01
# Enough rows are measured for this many to lie beyond the limit, within these bounds.
ROWS_BEYOND, FEWEST_ROWS, MOST_ROWS = 20, 1000, 30_000


class LeavesOut(Protocol):
    """Searches for examples as if they were new, as `HeldOut` does."""

    def batches(
        self, rows: np.ndarray, k: int, queries: np.ndarray
    ) -> Iterator[tuple[np.ndarray, Neighbours]]: ...


def distance_limit(problem: Problem, choice: Choice, held_out: LeavesOut, rate: float) -> float:
    """The distance to the nearest example that about `rate` of new, familiar rows will exceed."""
    rows = problem.rows[: int(min(max(ROWS_BEYOND / rate, FEWEST_ROWS), MOST_ROWS))]
    queries = choice.transform.apply(_as_if_new(problem, rows))
    batches = [found.nearest for _, found in held_out.batches(rows, 1, queries)]
    distances = np.sort(np.concatenate([np.zeros(0), *batches]))
    distances = distances[np.isfinite(distances)]
    if not len(distances):
        return math.inf
    place = math.ceil((len(distances) + 1) * (1 - rate) - 1e-9)
    limit = float(distances[min(max(place, 1), len(distances)) - 1])
    if place > len(distances):
        # Even the farthest of so few rows would be exceeded too often, so allow for a tail.
        limit *= (rate * (len(distances) + 1)) ** -0.25
    return limit or _half_a_step(queries, choice.settings)


def _half_a_step(features: np.ndarray, settings: Settings) -> float:
    """Where nearly every example has a twin, a row between two of them is still familiar."""
    index = Index(features, settings.search_metric, settings.p)
    steps = index.search(None, 1, leave_copies=True).nearest
    return float(np.median(steps)) / 2 if np.isfinite(steps).all() else 0.0


def _as_if_new(problem: Problem, rows: np.ndarray) -> np.ndarray:
    """The rows' cells, where a category that no other row has is one that was never seen."""
    cells, copies = problem.cells[rows], problem.separation.copies
    own = 1 if copies is None else np.bincount(copies)[copies[rows]]
    for column in problem.plan.categories:
        size = len(problem.plan.readings[column].categories) + 2
        codes = code_rows(problem.cells[:, column]) % size
        cells[np.bincount(codes)[codes[rows]] <= own, column] = -1
    return cells
