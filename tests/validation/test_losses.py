import numpy as np
import pytest

from nearkin.search import Neighbours
from nearkin.validation.losses import boosted, soft_errors, squared_errors
from nearkin.vote import Voters, vote


def tallies(*labels):
    """One judge, whose neighbours have these labels."""
    count = len(labels)
    found = Neighbours(np.array([0, count]), np.arange(count), np.arange(count) + 1.0, count)
    return vote(found, Voters(np.array(labels), 5)).tallies


@pytest.mark.parametrize(
    ("labels", "soft", "squared"),
    [([0, 0], 0, 0), ([1, 1], 1, 1), ([0, 1], 1 / 2, 1 / 4), ([0, 1, 2, 3], 3 / 4, 3 / 8)],
)
def test_a_tie_is_worth_its_chance_of_winning(labels, soft, squared):
    assert soft_errors(tallies(*labels), np.array([0])) == pytest.approx([soft])
    assert squared_errors(tallies(*labels), np.array([0])) == pytest.approx([squared])


def test_label_weights_can_turn_a_loss_into_a_win():
    outvoted, truth = tallies(0, 1, 1), np.array([0])
    assert soft_errors(outvoted, truth) > 0.99
    assert soft_errors(boosted(outvoted, np.array([4.0, 1, 1, 1, 1])), truth) < 0.01
