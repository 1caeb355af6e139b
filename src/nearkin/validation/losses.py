"""The smooth losses by which settings are judged.

Counting mistakes is too coarse to choose by: on a small table most candidates tie, and the rest
differ by luck. These losses also see how narrowly each vote was won or lost.
"""

import numpy as np

from nearkin.vote.outcome import Tallies

# A vote is clear once the winner leads by this share of its own and its rival's votes.
CLEAR_LEAD = 0.15


def boosted(tallies: Tallies, label_weights: np.ndarray | None) -> Tallies:
    if label_weights is None:
        return tallies
    return tallies._replace(totals=tallies.totals * label_weights[tallies.labels])


def squared_errors(tallies: Tallies, truth: np.ndarray) -> np.ndarray:
    """Each judge's Brier score, from 0 for a sure right answer to 1 for a sure wrong one."""
    owners = tallies.owners
    shares = tallies.totals / np.bincount(owners, tallies.totals)[owners]
    terms = shares * (shares / 2 - (tallies.labels == truth[owners]))
    return 0.5 + np.bincount(owners, terms, len(truth))


def soft_errors(tallies: Tallies, truth: np.ndarray) -> np.ndarray:
    """For each judge, 0 for a clear win and 1 for a clear loss, passing through 1/2 at a tie."""
    rightly = tallies.totals * (tallies.labels == truth[tallies.owners])
    own = np.bincount(tallies.owners, rightly, len(truth))
    rival = tallies.highest(tallies.totals - rightly, len(truth))
    lead = (own - rival) / np.maximum(own + rival, 1e-300)
    return np.clip(0.5 - lead / (2 * CLEAR_LEAD), 0, 1)
