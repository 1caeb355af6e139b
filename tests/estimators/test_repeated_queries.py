"""Identical queries are searched once. Every caller must answer as if each had been searched."""

import math

import numpy as np
import pytest

import nearkin
from nearkin import shards
from nearkin.estimators import sharded

RNG = np.random.default_rng(0)
X, Y = RNG.integers(0, 4, (600, 3)) * 1.0, RNG.integers(0, 3, 600)
QUERIES = RNG.permutation(np.r_[RNG.integers(0, 3, (4500, 3)), RNG.normal(size=(40, 3))])


def classified(model):
    return model.predict(QUERIES), model.predict_proba(QUERIES), *model.kneighbors(QUERIES)


def plain(folder, ties):
    return classified(nearkin.KNeighborsClassifier(9, ties=ties).fit(X, Y))


def by_a_function(folder, ties):
    model = nearkin.KNeighborsClassifier(30, ties=ties, weights=lambda d: np.exp(-d / d.mean()))
    return classified(model.fit(X, Y))


def by_another_metric(folder, ties):
    return classified(nearkin.KNeighborsClassifier(9, ties=ties, metric="sqeuclidean").fit(X, Y))


def in_shards(folder, ties):
    np.save(folder / "rows.npy", X)
    model = nearkin.KNeighborsClassifier(9, ties=ties)
    assert model.fit(np.load(folder / "rows.npy", mmap_mode="r"), Y)._sharded is not None
    return classified(model)


def regressed(folder, ties):
    return [nearkin.KNeighborsRegressor(9, ties=ties).fit(X, Y).predict(QUERIES)]


def cross_validated(folder, ties):
    rows, labels = np.r_[X, QUERIES], np.resize(Y, len(X) + len(QUERIES))
    split = [(np.arange(len(X)), np.arange(len(X), len(rows)))]
    models = (
        nearkin.KNeighborsClassifierCV([3, 40], ties=ties, cv=split, scoring=scoring)
        for scoring in ("accuracy", "neg_log_loss")
    )
    return [model.fit(rows, labels).cv_results_["mean_test_score"] for model in models]


def fitted(folder, ties):
    answers = nearkin.fit(X, Y, k=9, ties=ties).predict(QUERIES, sets=0.9)
    return answers.label, answers.probabilities, answers.distance, answers.unsure


@pytest.mark.parametrize("ties", ["shared", "first"])
@pytest.mark.parametrize(
    "job",
    [
        plain,
        by_a_function,
        by_another_metric,
        in_shards,
        regressed,
        cross_validated,
        fitted,
    ],
)
def test_answers_are_those_of_searching_each_query(job, ties, tmp_path, monkeypatch):
    monkeypatch.setattr(sharded, "MEMORY_SHARE", 0)
    monkeypatch.setattr(shards.stored, "SHARD_CELLS", 600)
    once = job(tmp_path, ties)
    monkeypatch.setattr("nearkin.search.request.MANY_QUERIES", math.inf)
    for got, expected in zip(once, job(tmp_path, ties), strict=True):
        np.testing.assert_allclose(got, expected, rtol=1e-12)
