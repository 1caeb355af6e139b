import numpy as np
import pytest

import nearkin
from nearkin.features import learning


def test_forces_are_the_slope_of_the_log_chance():
    random = np.random.default_rng(0)
    points, labels = random.normal(size=(12, 3)), random.integers(0, 2, 12)
    weights = random.uniform(0.5, 2, 12)
    pool = learning.Pool(labels, weights, None, learning.Effort(1, 5, 12))

    def objective(points):
        squares = ((points[:5, None] - points) ** 2).sum(axis=2)
        odds = weights * np.exp(-learning.SHARPNESS * np.sqrt(squares + learning.ROUNDING))
        np.fill_diagonal(odds, 0)
        chance = (odds * (labels[:5, None] == labels)).sum(axis=1) / odds.sum(axis=1)
        return np.mean(weights[:5] * np.log(chance + learning.DOUBT))

    nudge = random.normal(size=points.shape) * 1e-6
    predicted = (learning._forces(points, np.arange(12), pool) * nudge).sum()
    assert predicted == pytest.approx(objective(points + nudge) - objective(points), rel=1e-3)


def test_weights_find_columns_that_matter_only_together():
    rows = np.random.default_rng(0).normal(size=(600, 12))
    model = nearkin.fit(rows, (rows[:, 3] > 0) ^ (rows[:, 7] > 0))
    weights = np.array(list(model.column_weights.values()))
    assert min(weights[[3, 7]]) > 3 * np.delete(weights, [3, 7]).max()
    assert model.score.accuracy > 0.9


def test_a_blend_finds_a_small_difference_between_two_columns():
    random = np.random.default_rng(0)
    labels = random.integers(0, 2, 300)
    shared = random.normal(size=(300, 3))
    rows = np.hstack([shared, shared + random.normal(size=(300, 3)) * 0.05 + labels[:, None] * 0.1])
    blended, plain = (nearkin.fit(rows, labels, metric=name) for name in (None, "euclidean"))
    assert blended.settings.metric == "learnt"
    assert blended.score.accuracy > plain.score.accuracy + 0.1


def test_a_wide_table_is_blended_down():
    random = np.random.default_rng(0)
    labels = random.integers(0, 3, 120)
    rows = random.normal(size=(3, 150))[labels] + random.normal(size=(120, 150))
    model = nearkin.fit(rows, labels, metric="learnt", scale="standard", k=3, weights="uniform")
    assert model.fitted.transform.width == 64
    assert model.score.accuracy > 0.95


def test_blending_down_ignores_the_order_of_the_columns():
    rows = np.random.default_rng(0).normal(size=(200, 90))
    options = {"metric": "learnt", "scale": "standard", "k": 3, "weights": "uniform"}
    one, other = (
        nearkin.fit(each[:150], rows[:150, 0] > 0, **options).predict(each[150:]).distance
        for each in (rows, rows[:, ::-1])
    )
    assert one == pytest.approx(other, rel=1e-3)


def test_a_huge_constant_does_not_upset_learning():
    rows = np.random.default_rng(0).normal(size=(70, 3)) * [1, 1, 0] + [0, 0, 1.1e299]
    assert nearkin.fit(rows, rows[:, 0] > 0, scale="none", metric="learnt").score.accuracy > 0.85
