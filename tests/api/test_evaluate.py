import json

import numpy as np
import pytest

import nearkin
from nearkin.api import evaluate
from tests import oracle
from tests.api.tables import TEXTBOOK, blobs

KS = [1, 2, 5, 10, 20]


def accuracy_by_oracle(rows, labels, queries, truth, k):
    guesses = [oracle.answer(oracle.distances(rows, query), labels, k)[0] for query in queries]
    return np.mean(np.array(guesses) == truth)


def test_a_holdout_at_several_k_is_the_textbooks():
    rows, labels = blobs(90)
    rows = rows.round() * [1, 10, 1, 1]
    result = evaluate(rows, labels, holdout="last:1/3", k=KS, row=70)
    for k, vote in zip(KS, result.votes, strict=True):
        expected = accuracy_by_oracle(rows[:60], labels[:60], rows[60:], labels[60:], k)
        assert result.scores[k].accuracy == pytest.approx(expected)
        assert vote.guess == oracle.answer(oracle.distances(rows[:60], rows[70]), labels, k)[0]
        assert sum(vote.counts.values()) == pytest.approx(k)
        assert vote.probabilities[vote.guess] == pytest.approx(vote.counts[vote.guess] / k)
    assert "Row 70" in str(result)
    json.dumps(result.to_dict(), allow_nan=False)


@pytest.mark.parametrize(
    ("holdout", "rows"), [("first:20%", 20), ("last:30", 30), ("random:0.25", 25), (0.1, 10)]
)
def test_holdout_sizes(holdout, rows):
    assert evaluate(*blobs(100), holdout=holdout, k=1).score.rows == rows


@pytest.mark.parametrize("holdout", ["middle:1/3", "last:0", "last:100", "1/0", "last:"])
def test_impossible_holdouts(holdout):
    with pytest.raises(nearkin.InputError, match="holdout"):
        evaluate(*blobs(100), holdout=holdout, k=1)


def test_copies_never_straddle_a_random_holdout():
    random = np.random.default_rng(0)
    rows, labels = (
        random.normal(size=(200, 3)).repeat(3, axis=0),
        random.integers(0, 2, 200).repeat(3),
    )
    assert evaluate(rows, labels, holdout="random:1/2", k=1).score.accuracy < 0.65


def test_without_test_rows_it_gives_the_honest_score():
    rows, labels = blobs(80)
    assert evaluate(rows, labels).score.to_dict() == nearkin.fit(rows, labels).score.to_dict()
    several = evaluate(rows, labels, k=KS, row=3)
    for k in KS:
        assert (
            several.scores[k].accuracy == nearkin.fit(rows, labels, k=k, **TEXTBOOK).score.accuracy
        )


def test_a_test_table_scores_the_model_that_fit_gives():
    (rows, labels), (new, truth) = blobs(80), blobs(200, seed=1)
    truth[:4], new[4] = 9, rows[0]
    result = evaluate(rows, labels, test=new, test_y=truth)
    guesses = nearkin.fit(rows, labels).predict(new).label
    assert result.score.accuracy == pytest.approx(np.mean(guesses == truth))
    assert "4 test rows cannot be right" in result.notes[0]
    assert "identical to an example: 1" in result.notes[1]
    assert f"is {np.delete(guesses == truth, 4).mean():.1%}." in result.notes[1]


def test_a_row_outside_the_holdout_is_told_which_are_in_it():
    with pytest.raises(nearkin.InputError, match="which has rows 27, 28 and 29"):
        evaluate(*blobs(30), holdout="last:3", row=5, k=1)


def test_the_published_optdigits_table(shared_data):
    train, test = (shared_data / f"optdigits_{part}.csv.gz" for part in ("train", "test"))
    result = evaluate(train, label="digit", test=test, k=range(1, 12), ties="first")
    published = [98.00, 97.38, 97.83, 97.61, 97.89, 97.77, 97.66, 97.66, 97.72, 97.55, 97.89]
    assert [round(100 * score.accuracy, 2) for score in result.scores.values()] == published
