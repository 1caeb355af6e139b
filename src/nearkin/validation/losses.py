"""The smooth losses by which settings are judged.

Counting mistakes is too coarse to choose by: on a small table most candidates tie, and the rest
differ by luck. These losses also see how narrowly each vote was won or lost.
"""

import numpy as np

from nearkin.vote.outcome import Tallies

# A label with a third more votes than its only rival counts as nine tenths of a win.
SHARPNESS = 8


def boosted(tallies: Tallies, label_weights: np.ndarray | None) -> Tallies:
    if label_weights is None:
        return tallies
    return tallies._replace(totals=tallies.totals * label_weights[tallies.labels])


def squared_errors(tallies: Tallies, truth: np.ndarray) -> np.ndarray:
    """Each judge's Brier score, from 0 for a sure right answer to 1 for a sure wrong one."""
    shares = _shares(tallies.totals, tallies.owners)
    terms = shares * (shares / 2 - (tallies.labels == truth[tallies.owners]))
    return 0.5 + np.bincount(tallies.owners, terms, len(truth))


def soft_errors(tallies: Tallies, truth: np.ndarray) -> np.ndarray:
    """For each judge, 0 for a clear win and 1 for a clear loss.

    Labels that nearly tie share the win, so a vote that leaves many level gains nothing by it.
    """
    owners = tallies.owners
    wins = _shares(_shares(tallies.totals, owners) ** SHARPNESS, owners)
    return 1 - np.bincount(owners, wins * (tallies.labels == truth[owners]), len(truth))


def _shares(amounts: np.ndarray, owners: np.ndarray) -> np.ndarray:
    return amounts / np.bincount(owners, amounts)[owners]
