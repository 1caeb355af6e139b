"""The choice of scale, feature weights and metric, one step at a time."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from nearkin.progress import Advance
from nearkin.validation.judging import Panel, Trial
from nearkin.validation.losses import boosted, soft_errors, squared_errors
from nearkin.validation.problem import Problem
from nearkin.validation.separation import sample
from nearkin.validation.settings import Settings
from nearkin.validation.voting import choose_vote

DISTANCE = ("scale", "metric", "feature_weights")
VOTE = ("k", "weights", "class_weight")
STEPS = 5

# With fewer rows than this, the defaults are a better bet than any choice. It counts the table's
# rows, not a panel's, or a model with chosen settings would be scored by the defaults.
ROWS_TO_CHOOSE = 10
# Distances are compared at the best of these k, among at most so many examples and cells.
PROBE_KS = (3, 8, 24)
# The vote may take this many times the best probe's k. A recording's judges are only a few
# stretches of time, which can favour a huge k by luck.
REACH, RECORDING_REACH = 7, 2
PROBE_ROWS, PROBE_CELLS = 20_000, 4_000_000
# How many standard errors a rival must win by. Across public tables, learnt weights beat equal ones
# so often that they get the benefit of the doubt, except where there are few rows to learn from.
CLEARLY, BARELY, UNLESS_WORSE = 1.0, 0.0, -1.0
FEW_ROWS = 50
# Ranking goes column by column; with more than this it would be most of the time of every answer.
MOST_RANKED = 256


class _Verdict(NamedTuple):
    settings: Settings
    losses: np.ndarray
    best_k: int


def needs_choosing(problem: Problem) -> bool:
    """Whether labels have any say in the settings or the transform."""
    return problem.open(*DISTANCE, *VOTE) or problem.pins["feature_weights"] == "learnt"


def choose(panel: Panel, advance: Advance) -> Settings:
    """The settings that a panel likes best. It calls `advance` with `STEPS` in all."""
    problem = panel.problem
    settings = problem.default.settings
    if len(problem.rows) < ROWS_TO_CHOOSE or len(np.unique(problem.labels[panel.judges])) < 2:
        advance(STEPS)
        return settings
    settings, _, best_k = _Contest(panel, advance).winner(settings)
    if problem.open(*VOTE):
        reach = RECORDING_REACH if problem.separation.window else REACH
        settings = choose_vote(panel, settings, reach * best_k)
    advance(1)
    return settings


def _probe_losses(trial: Trial, settings: Settings, ks: tuple[int, ...]) -> np.ndarray:
    """Shape (ks, judges)."""
    problem, truth = trial.problem, trial.truth
    most = min(PROBE_ROWS, PROBE_CELLS // problem.default.transform.width)
    rows = sample(trial.examples, problem.labels, most)
    tallies = trial.tallies(replace(settings, ties="shared"), rows, ks, ["distance"])
    importance = problem.importance(rows)
    fair = (boosted(each, importance) for each in tallies)
    return np.array([squared_errors(each, truth) + soft_errors(each, truth) for each in fair])


class _Contest:
    def __init__(self, panel: Panel, advance: Advance) -> None:
        self._panel, self._problem, self._advance = panel, panel.problem, advance
        self._shares = panel.shares()

    def winner(self, plainest: Settings) -> _Verdict:
        problem = self._problem
        if not problem.open(*DISTANCE):
            self._advance(4)
            return _Verdict(plainest, self._shares, PROBE_KS[-1])
        few = len(problem.labels) < FEW_ROWS
        margin = CLEARLY if few else BARELY
        plain = self._judge(plainest)
        if problem.plan.numbers:
            plain = self._challenge(plain, CLEARLY, scale="minmax")
        self._advance(1)
        learnt = self._vary(plain, feature_weights="learnt") or plain
        self._advance(1)
        if 0 < len(problem.plan.numbers) <= MOST_RANKED:
            learnt = self._challenge(learnt, margin, scale="rank")
        best = learnt if self._beats(learnt, plain, CLEARLY if few else UNLESS_WORSE) else plain
        self._advance(1)
        best = self._challenge(best, margin, metric="manhattan")
        blendable = learnt.settings.feature_weights == "learnt"
        blend = self._vary(learnt, metric="learnt") if blendable else None
        self._advance(1)
        return blend if blend and self._beats(blend, best, margin) else best

    def _challenge(self, holder: _Verdict, margin: float, **changes: Any) -> _Verdict:
        rival = self._vary(holder, **changes)
        return rival if rival and self._beats(rival, holder, margin) else holder

    def _vary(self, verdict: _Verdict, **changes: Any) -> _Verdict | None:
        settings = self._problem.varied(verdict.settings, **changes)
        return None if settings in (None, verdict.settings) else self._judge(settings)

    def _judge(self, settings: Settings) -> _Verdict:
        ks = PROBE_KS if self._problem.open("k") else (settings.k,)
        losses = self._panel.losses(_probe_losses, settings, ks)
        # Of equally good k the largest wins, which leaves the vote the most to choose from.
        best = len(ks) - 1 - int(np.argmin((losses @ self._shares)[::-1]))
        return _Verdict(settings, losses[best], ks[best])

    def _beats(self, rival: _Verdict, holder: _Verdict, margin: float) -> bool:
        gains = holder.losses - rival.losses
        gain = gains @ self._shares
        return bool(gain > margin * np.linalg.norm((gains - gain) * self._shares))
