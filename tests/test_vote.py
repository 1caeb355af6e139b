import numpy as np
import pytest

from nearkin.errors import InputError
from nearkin.search import Index
from nearkin.vote import NO_WINNER, Voters, balanced_weights, vote


def ask(examples, labels, query, k, ties="shared", weights="uniform", balanced=False, rows=None):
    """The winner and the probabilities by name, for one query on a line."""
    names, codes = np.unique(labels, return_inverse=True)
    label_weights = balanced_weights(codes, len(names)) if balanced else None
    voters = Voters(codes, len(names), label_weights, rows)
    outcome = vote(Index(np.c_[examples]).search([[query]], k), voters, ties, weights)
    assert outcome.probabilities.argmax() == outcome.winners[0]
    return names[outcome.winners[0]], dict(zip(names, outcome.probabilities[0], strict=True))


RARE = ([0, 0.2, *range(5, 13)], ["rare"] * 2 + ["common"] * 8, 0.1, 5)


@pytest.mark.parametrize(
    ("question", "settings", "winner", "probability"),
    [
        (([1, 4], ["pear", "apple"], 0, 2), {}, "pear", 1 / 2),
        (([1, 4], ["pear", "apple"], 0, 2), {"ties": "first"}, "apple", 1 / 2),
        (([3] * 8, ["no"] * 3 + ["yes"] * 5, 3, 3), {}, "yes", 5 / 8),
        (([3] * 8, ["no"] * 3 + ["yes"] * 5, 3, 3), {"ties": "first"}, "no", 1),
        (([3] * 800, ["no"] * 300 + ["yes"] * 500, 3, 3), {}, "yes", 5 / 8),
        (([1760000000, 1760000007, 1760000020], list("abc"), 1760000006, 1), {}, "b", 1),
        (([2, 2, 2, 2.5], list("abba"), 2, 4), {"weights": "distance"}, "b", 2 / 3),
        (RARE, {}, "common", 3 / 5),
        (RARE, {"balanced": True}, "rare", 8 / 11),
        (([1, 2, 3], list("aab"), 0, 3), {"rows": np.array([1.0, 1, 5])}, "b", 5 / 7),
        (([1, -1], list("ba"), 0, 2), {}, "b", 1 / 2),
        (([1e-320, 3e-320], list("ab"), 0, 2), {"weights": "distance"}, "a", 3 / 4),
        (([1, 2], list("ab"), 0, 2), {"weights": lambda apart: apart}, "b", 2 / 3),
    ],
)
def test_worked_answers(question, settings, winner, probability):
    found, probabilities = ask(*question, **settings)
    assert found == winner
    assert probabilities[winner] == pytest.approx(probability)


def test_a_tied_winner_is_raised_by_the_least_step():
    _, probabilities = ask([1, 4], ["pear", "apple"], 0, 2)
    assert probabilities == {"apple": 0.5, "pear": np.nextafter(0.5, 1)}


def test_votes_that_differ_only_by_rounding_are_tied():
    weights = np.array([0.3, 0.1, 0.2])
    assert weights[1] + weights[2] > weights[0]
    assert ask([1, 2, 3], list("baa"), 0, 3, rows=weights)[0] == "b"


def test_too_large_a_k_names_both_numbers():
    with pytest.raises(InputError, match=r"k is 5, but there are only 3 examples"):
        ask([0, 1, 9], list("aab"), 0, 5)


def test_shared_probabilities_do_not_depend_on_row_order():
    rng = np.random.default_rng(0)
    examples, labels = rng.integers(0, 3, (300, 3)), rng.integers(0, 4, 300)

    def probabilities(order):
        found = Index(examples[order]).search(examples[:50] + 0.5, 7)
        return vote(found, Voters(labels[order], 4)).probabilities

    np.testing.assert_allclose(probabilities(np.arange(300)), probabilities(rng.permutation(300)))


def test_nobody_votes_within_an_empty_radius():
    found = Index([[0], [1]]).search([[9], [0]], radius=0.5)
    outcome = vote(found, Voters(np.array([1, 0]), 2), weights="distance")
    assert outcome.winners.tolist() == [NO_WINNER, 1]
    assert outcome.probabilities.tolist() == [[0, 0], [0, 1]]


@pytest.mark.parametrize("ties", ["shared", "first"])
def test_a_repeated_entry_votes_like_that_many_rows(ties):
    values, labels, repeats = np.c_[[0.0, 1, 2, 3]], np.array([0, 1, 0, 1]), np.array([1, 3, 0, 4])
    found = Index(values).search([[0.2], [2.6]], 4)
    counted = vote(found.repeated(repeats[found.rows]).cut(5), Voters(labels, 2), ties)
    spelt_out = Index(values.repeat(repeats, axis=0)).search([[0.2], [2.6]], 5)
    expected = vote(spelt_out, Voters(labels.repeat(repeats), 2), ties)
    np.testing.assert_allclose(counted.probabilities, expected.probabilities)


@pytest.mark.parametrize("ties", ["shared", "first"])
@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_a_radius_votes_alike_in_either_order(ties, weights):
    rng = np.random.default_rng(0)
    rows, voters = rng.integers(0, 30, (500, 2)), Voters(rng.integers(0, 4, 400), 4)

    def count(found):
        outcome = vote(found, voters, ties, weights)
        return outcome.winners, outcome.probability_cells

    index = Index(rows[:400])
    expected = index.answer(count, rows[400:], radius=3)
    winners, probabilities = index.answer(count, rows[400:], radius=3, by_row=True)
    np.testing.assert_array_equal(winners, expected[0])
    np.testing.assert_allclose(probabilities, expected[1], atol=1e-15)


def test_labels_that_nobody_names_change_nothing():
    rng = np.random.default_rng(1)
    rows, labels = rng.integers(0, 30, (500, 2)), rng.integers(0, 9, 400)
    found = Index(rows[:400]).search(rows[400:], 7)
    few = vote(found, Voters(labels, 9), weights="distance")
    many = vote(found, Voters(labels * 1000, 9000), weights="distance")
    np.testing.assert_array_equal(many.winners, few.winners * 1000)
    np.testing.assert_array_equal(many.probabilities[:, ::1000], few.probabilities)
