"""The choice of k, distance weights and label weights, from one search."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nearkin.validation.judging import Panel, Trial
from nearkin.validation.losses import boosted, soft_errors
from nearkin.validation.settings import BALANCES, Settings
from nearkin.vote import WEIGHTS

KS = (1, 2, 3, 5, 7, 10, 15, 22, 33, 50, 75, 110, 160)
# Labels whose counts differ by less than this factor gain nothing from label weights.
UNEVEN = 1.2
# Each kind of weight, and each step down in k, must cut the loss by this share to be worth it.
PLAINNESS = 0.01


def choose_vote(panel: Panel, settings: Settings, largest_k: int) -> Settings:
    """`settings` with the vote that loses least, trying each k up to `largest_k`."""
    problem = panel.problem
    fewest = min(len(trial.examples) for trial in panel.trials)
    ks = tuple(k for k in KS if k <= min(largest_k, max(fewest // 3, 1)))
    ks = ks if problem.open("k") else (settings.k,)
    weightings = WEIGHTS if problem.open("weights") else (settings.weights,)
    counts = problem.label_counts
    balances: tuple[str, ...] = (settings.class_weight,)
    if problem.open("class_weight") and counts.max() > UNEVEN * counts.min():
        balances = tuple(BALANCES) if settings.optimise == "balanced" else ("none", "half")

    losses = panel.losses(_vote_losses, settings, ks, weightings, balances) @ panel.shares()
    # The true loss changes slowly with k, so its neighbours steady each estimate.
    padded = np.concatenate([losses[:1], losses, losses[-1:]])
    losses = losses + (padded[:-2] + padded[2:]) / 2
    plain = np.indices(losses.shape)
    losses *= 1 + PLAINNESS * (plain[1] + plain[2] - plain[0])
    # With one neighbour, no weight can change the answer.
    if ks[0] == 1:
        losses[0].flat[1:] = np.inf
    # Where several k lose nothing, the middle one is the safest.
    best = np.argwhere(losses <= losses.min() * (1 + 1e-9))
    best = best[(best[:, 1:] == best[best[:, 1:].sum(axis=1).argmin(), 1:]).all(axis=1)]
    k, weights, balance = best[len(best) // 2]
    return replace(settings, k=ks[k], weights=weightings[weights], class_weight=balances[balance])


def _vote_losses(
    trial: Trial,
    settings: Settings,
    ks: Sequence[int],
    weightings: Sequence[str],
    balances: Sequence[str],
) -> np.ndarray:
    """Shape (ks, weightings, balances, judges)."""
    balanced = (replace(settings, class_weight=name) for name in balances)
    boosts = [trial.problem.voters(each, trial.examples).label_weights for each in balanced]
    losses = [
        soft_errors(boosted(tallies, boost), trial.truth)
        for tallies in trial.tallies(settings, trial.examples, ks, weightings)
        for boost in boosts
    ]
    return np.reshape(losses, (len(ks), len(weightings), len(balances), -1))
