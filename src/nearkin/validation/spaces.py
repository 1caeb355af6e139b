"""The transform that some settings call for, learnt from some rows."""

from functools import cached_property

import numpy as np

from nearkin.features import reshaping
from nearkin.features.learning import Effort, Pool
from nearkin.features.transform import Transform
from nearkin.validation.problem import Problem
from nearkin.validation.separation import sample
from nearkin.validation.settings import Settings

# Up to so many rows to learn from, the effort that they repay: quick, in one of several trials,
# which has only to rank settings, and in full.
EFFORTS = (
    (150, Effort(steps=16, choosers=128, candidates=150), Effort(24, 128, 150)),
    (5_000, Effort(steps=20, choosers=96, candidates=256), Effort(32, 96, 512)),
    (15_000, Effort(steps=32, choosers=128, candidates=768), Effort(48, 192, 1024)),
    (np.inf, Effort(steps=40, choosers=256, candidates=1024), Effort(64, 320, 1536)),
)
POOL_ROWS, POOL_CELLS = 20_000, 5_000_000
# A batch must hold several rows of each label.
POOL_LABELS = 64
FEWEST_ROWS = 6
# Rare labels weigh a little less than their due, which would rest too much on too few rows.
BALANCE = 0.75


class Spaces:
    """Learns transforms from `rows`, each only once."""

    def __init__(self, problem: Problem, rows: np.ndarray, *, quick: bool = False) -> None:
        self.problem, self.rows, self._quick = problem, rows, quick
        self._weighted: dict[str, tuple[Transform, Transform]] = {}
        self._blended: dict[str, Transform] = {}

    def transform(self, settings: Settings) -> Transform:
        equal = self.problem.plan.equal(settings.scale, settings.power)
        if settings.feature_weights != "learnt" or len(self._pool_rows) < FEWEST_ROWS:
            return equal
        if settings.scale not in self._weighted:
            self._weighted[settings.scale] = self._weigh(settings.scale)
        trial, final = self._weighted[settings.scale]
        if settings.metric != "learnt" or not reshaping.can_blend(final):
            return final
        if settings.scale not in self._blended:
            mixing = reshaping.mixing_for(trial, self._cells, self._pool)
            self._blended[settings.scale] = reshaping.blended(final, mixing)
        return self._blended[settings.scale]

    def _weigh(self, scale: str) -> tuple[Transform, Transform]:
        """A weighted transform twice: to learn more with, and to use.

        They differ in categories' profiles. A row would find its own label in its category's
        profile, so while learning, profiles come only from rows outside the pool.
        """
        trial = final = self.problem.plan.equal(scale, 2.0)
        if reshaping.has_many_categories(final):
            trial, final = self._profiled(final, self._halves[0]), self._profiled(final, self.rows)
        weights = reshaping.weights_for(trial, self._cells, self._pool)
        return reshaping.weighted(trial, weights), reshaping.weighted(final, weights)

    def _profiled(self, transform: Transform, rows: np.ndarray) -> Transform:
        problem = self.problem
        return reshaping.profiled(
            transform, problem.cells[rows], problem.labels[rows], problem.classes
        )

    @cached_property
    def _halves(self) -> tuple[np.ndarray, np.ndarray]:
        return self.problem.separation.splits(self.rows, 2, tried=1)[0]

    @cached_property
    def _pool_rows(self) -> np.ndarray:
        problem, rows = self.problem, self.rows
        equal = problem.default.transform
        if len(rows) and reshaping.has_many_categories(equal):
            rows = self._halves[1]
        if problem.classes > POOL_LABELS:
            labels = problem.labels[rows]
            rows = rows[np.isin(labels, list(dict.fromkeys(labels[:5000].tolist()))[:POOL_LABELS])]
        return sample(rows, problem.labels, min(POOL_ROWS, POOL_CELLS // equal.width), 0.5)

    @cached_property
    def _cells(self) -> np.ndarray:
        return self.problem.cells[self._pool_rows]

    @cached_property
    def _pool(self) -> Pool:
        problem, rows = self.problem, self._pool_rows
        labels = problem.labels[rows]
        weights = problem.importance(rows)[labels] ** BALANCE
        quick, full = next(efforts for most, *efforts in EFFORTS if len(self.rows) <= most)

        def close(these: np.ndarray, those: np.ndarray) -> np.ndarray:
            return problem.separation.close(rows[these], rows[those])

        return Pool(
            labels.astype(np.min_scalar_type(problem.classes)),
            (weights / weights.mean()).astype(np.float32),
            None if problem.separation.units is None else close,
            quick if self._quick else full,
        )
