from dataclasses import replace

import numpy as np
import pytest

import nearkin
from nearkin.validation.held_out import HeldOut
from nearkin.validation.problem import Choice
from nearkin.validation.separation import Separation
from nearkin.validation.unsure import distance_limit
from tests.api.tables import TEXTBOOK, blobs, column

EQUAL = {"k": 5, "weights": "uniform", "metric": "euclidean", "feature_weights": "equal"}


@pytest.mark.parametrize("scale", [None, "none", "rank"])
def test_a_far_row_is_unsure(scale):
    model = nearkin.fit(column(0, 1, 2, 10, 11, 12), list("aaabbb"), scale=scale)
    answers = model.predict(column(1000000, 1.5, 11.5))
    assert answers.prediction.tolist() == ["unsure", "a", "b"]
    assert answers.label[0] == "b"


@pytest.mark.parametrize("tails", ["normal", "heavy"])
@pytest.mark.parametrize(("options", "rate"), [({}, 0.01), ({"unsure": 0.1, **EQUAL}, 0.1)])
def test_about_the_chosen_share_of_familiar_rows_are_unsure(tails, options, rate):
    shape = (lambda rows: np.exp(2 * rows)) if tails == "heavy" else np.asarray
    rows, labels = blobs(3000)
    answers = nearkin.fit(shape(rows), labels, **options).predict(shape(blobs(6000, seed=1)[0]))
    assert 0.5 * rate < answers.unsure.mean() < 1.6 * rate


def test_categories_that_are_often_new_are_not_alarming():
    def table(seed):
        rows, labels = blobs(2000, seed)
        towns = np.random.default_rng(seed).zipf(1.4, 2000)
        return {"x": rows[:, 0], "town": [f"t{town}" for town in towns], "kind": labels}

    model = nearkin.fit(table(0), label="kind", scale="standard", **EQUAL)
    assert model.predict(table(1)).unsure.mean() < 0.02


@pytest.mark.parametrize("options", [{}, {"cap": 100}, {"scale": "rank"}])
def test_no_cap_rank_or_weight_hides_a_wild_value(options):
    random = np.random.default_rng(0)
    rows = random.uniform(10, 60, (200, 3))
    labels = rows[:, 0] > 35
    rows[:20, 1] = 400
    model = nearkin.fit(rows, labels, **options)
    queries = [[20, 400, 30], [20, 30, 30], [20, 1e6, 30], [20, 30, -1e6]]
    assert model.predict(queries).unsure.tolist() == [False, False, True, True]
    assert "'column 2' is 1000000" in " ".join(model.explain(queries[2]).doubts)


def test_a_row_between_examples_that_all_have_twins_is_familiar():
    ages = np.random.default_rng(0).integers(20, 30, (400, 1))
    model = nearkin.fit(ages, ages[:, 0] > 24)
    assert model.predict(column(23, 23.4, 33)).unsure.tolist() == [False, False, True]


def test_a_row_of_gaps_is_unsure():
    model = nearkin.fit(*blobs(60))
    assert model.predict([[None] * 4, [None, 0, 0, 1]]).unsure.tolist() == [True, False]
    assert model.explain([None] * 4).doubts == ["Every cell of the row is a gap."]


def test_the_limit_can_be_pinned_or_lifted():
    examples, queries = (column(0, 1, 2), list("aab")), column(52, 53, 1e9)
    limited = nearkin.fit(*examples, k=1, max_distance=50, **TEXTBOOK)
    assert limited.predict(queries).unsure.tolist() == [False, True, True]
    assert not nearkin.fit(*examples, always_answer=True).predict(queries).unsure.any()


@pytest.mark.parametrize("options", [{}, {"k": 1, **TEXTBOOK}])
def test_sets_hold_each_label_as_often_as_asked(options):
    shares = (0.7, 0.2, 0.1)
    model = nearkin.fit(*blobs(2000, shares=shares), **options)
    rows, labels = blobs(4000, seed=1, shares=shares)
    answers = model.predict(rows, sets=0.9)
    held = np.array([label in each for label, each in zip(labels, answers.sets, strict=True)])
    for label in range(3):
        assert 0.85 < held[labels == label].mean() < 0.96
    assert [each[0] for each in answers.sets] == answers.label.tolist()
    assert np.mean(list(map(len, answers.sets))) < 2.1
    assert answers.label.tolist() == model.predict(rows).label.tolist()


def test_half_a_step_is_measured_by_the_chosen_metric():
    rows = np.tile([[0.0, 0], [1, 1]], (40, 1))
    problem = nearkin.fit(rows, np.arange(80) % 2, scale="none").fitted.problem
    problem = replace(problem, separation=Separation(problem.labels))
    settings, transform = problem.default
    choice = Choice(replace(settings, metric="manhattan"), transform)
    held_out = HeldOut(rows, problem.separation, "manhattan", 1)
    assert distance_limit(problem, choice, held_out, 0.01) == 1
