"""Sets of labels that hold the right one a given share of the time, for each label.

Every label gets a *strangeness* for a row. A label joins the set unless it is stranger than nearly
all of its own held-out examples were (class-conditional conformal prediction).
"""

import math
from typing import NamedTuple

import numpy as np

from nearkin.search import Neighbours
from nearkin.vote import Outcome, Voters

# However small k is, this many neighbours are searched, so that losing labels can be ranked too.
FEWEST_NEIGHBOURS = 24


class Calibration(NamedTuple):
    """The true label of each held-out example, and how strange that label was for it."""

    labels: np.ndarray
    strangeness: np.ndarray

    def limits(self, coverage: float, classes: int) -> np.ndarray:
        """The most strangeness allowed to each label; any, if it has too few examples."""
        counts = np.bincount(self.labels, minlength=classes)
        ordered = np.append(self.strangeness[np.lexsort((self.strangeness, self.labels))], math.inf)
        places = np.ceil((counts + 1) * coverage - 1e-9).astype(np.intp)
        return ordered[np.where(places <= counts, np.cumsum(counts) - counts + places - 1, -1)]


def strangeness(found: Neighbours, outcome: Outcome, voters: Voters) -> np.ndarray:
    """Shape (queries, labels): the votes that a label lacks, plus how much nearer another lies.

    `outcome` is the model's vote; `found` is the wider search that it was cut from.
    """
    ballots = voters.ballots(found, None)
    nearest = np.full((len(found), voters.label_count + 1), math.inf)
    np.minimum.at(nearest, (ballots.owners, ballots.labels), ballots.distances)
    first, second = np.partition(nearest, 1, axis=1)[:, :2].T[:, :, None]
    own = nearest[:, :-1]
    rival = np.where(own == first, second, first)
    with np.errstate(all="ignore"):
        remoteness = np.where(own == rival, 0.5, 1 / (1 + rival / own))
    return 1 - outcome.probabilities + remoteness
