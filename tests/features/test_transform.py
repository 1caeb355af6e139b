import numpy as np
import pytest

import nearkin
from nearkin.features.categories import identities
from tests.api.tables import mixed

PLAIN = {"k": 1, "weights": "uniform", "metric": "euclidean", "feature_weights": "equal"}


def by_the_recipe(transform, row):
    """The steps in the docstring of `Transform`, one number at a time."""
    numbers = []
    for place, column in enumerate(transform.numbers):
        value = transform.fill[place] if np.isnan(row[column]) else row[column]
        value = min(max(value, transform.low[place]), transform.high[place])
        if transform.curves:
            value = np.interp(value, *transform.curves[place])
        numbers.append((value - transform.offset[place]) * transform.factor[place])
    if transform.mixing is not None:
        terms = [value * weights for value, weights in zip(numbers, transform.mixing, strict=True)]
        numbers = list(sum(terms[1:], terms[0]))
    for column, weight in zip(transform.gaps, transform.gap_weights, strict=True):
        numbers.append(weight if np.isnan(row[column]) else 0.0)
    for column, codes in zip(transform.categories, transform.codes, strict=True):
        numbers.extend(codes[-2 if np.isnan(row[column]) else int(row[column])])
    return numbers


@pytest.mark.parametrize("scale", ["none", "minmax", "standard", "rank"])
@pytest.mark.parametrize("metric", ["manhattan", "learnt"])
def test_features_follow_the_recipe_whatever_the_batch(scale, metric):
    fitted = nearkin.fit(mixed(150), label="kind", scale=scale, metric=metric, k=3).fitted
    cells = fitted.examples.cells
    expected = [by_the_recipe(fitted.transform, row) for row in cells]
    assert np.isfinite(expected).all()
    assert fitted.features.tolist() == expected
    assert [fitted.transform.apply(row[None])[0].tolist() for row in cells] == expected


@pytest.mark.parametrize(
    ("scale", "expected"),
    [
        ("none", [1, 3, 8, 15]),
        ("minmax", [0, 2 / 7, 1, 2]),
        ("standard", np.array([-3, -1, 4, 11]) / np.std([1, 3, 8])),
        ("rank", [1 / 6, 1 / 2, 5 / 6, 11 / 6]),
    ],
)
def test_scales_come_from_the_examples_alone(scale, expected):
    transform = nearkin.fit([[1], [3], [8]], list("abc"), scale=scale, **PLAIN).fitted.transform
    assert transform.apply(np.array([[1.0], [3], [8], [15]]))[:, 0] == pytest.approx(expected)


@pytest.mark.parametrize("scale", [None, "minmax", "rank"])
@pytest.mark.parametrize("unit", [1e-313, 1e-200, 1000, 1e200, 1e301, 4e307])
def test_units_do_not_matter(unit, scale, tmp_path):
    rows, new = np.random.default_rng(0).normal(size=(2, 60, 3))
    labels, units = rows[:, 0] > rows[:, 1], [unit, 1, 1]
    nearkin.fit(rows * units, labels, scale=scale).save(tmp_path / "model.kin")
    model = nearkin.load(tmp_path / "model.kin")
    answers, expected = (
        model.predict(new * units),
        nearkin.fit(rows, labels, scale=scale).predict(new),
    )
    assert answers.label.tolist() == expected.label.tolist()
    assert answers.distance == pytest.approx(expected.distance, rel=1e-4)
    assert model.predict([1.7e308, 0, -1e308]).unsure[0]


def test_ranks_of_chances_that_all_but_vanish():
    chances = np.array([0, 1e-320, 3e-320, 0.2, 0.7, 0.9])
    model = nearkin.fit(chances[:, None], chances > 0.5, scale="rank")
    assert model.predict([[2e-320], [0.8]]).label.tolist() == [False, True]


def test_a_long_blend_adds_its_terms_in_order():
    rows = np.random.default_rng(0).normal(size=(2100, 70))
    fitted = nearkin.fit(rows[:99], rows[:99, 0] > 0, metric="learnt", scale="standard").fitted
    expected = [by_the_recipe(fitted.transform, row) for row in rows[::42]]
    for threads in (1, 2):
        assert fitted.transform.apply(rows, threads)[::42].tolist() == expected


@pytest.mark.parametrize("towns", [2, 9, 200])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev", "learnt"])
def test_an_unseen_category_is_never_nearer(towns, metric):
    random = np.random.default_rng(towns)
    town = random.integers(0, towns, 900)
    table = {"town": [f"t{n}" for n in town], "x": random.normal(size=900), "kind": town % 2}
    model = nearkin.fit(table, label="kind", metric=metric, k=3, scale="standard")
    for _ in range(2):
        (codes,) = model.fitted.transform.codes
        apart = np.linalg.norm(codes[:, None] - codes[:-2], model.settings.power, axis=2)
        assert (apart[-1] >= apart[:-2].max(axis=0) * (1 - 1e-9)).all()
        model.add({"town": ["new", "newer"], "x": [0, 0], "kind": [0, 1]})
    assert model.predict({"town": ["new", "newer"], "x": [0, 0]}).label.tolist() == [0, 1]


def test_thousands_of_categories_stay_narrow_and_useful():
    random = np.random.default_rng(0)
    town = random.integers(0, 2000, 12_000)
    labels = (random.random(2000) < 0.5)[town] ^ (random.random(len(town)) < 0.05)
    table = {"town": [f"t{n}" for n in town], "x": random.normal(size=len(town)), "kind": labels}
    model = nearkin.fit(table, label="kind")
    assert model.fitted.transform.width < 30
    assert 0.88 < model.score.accuracy < 0.96


def test_many_categories_keep_distinct_codes():
    assert len(np.unique(identities(50_000, 2), axis=0)) == 50_000


def test_given_weights_and_codes():
    table = {"x": [0, 1], "code": [7, 90], "kind": ["a", "b"]}
    options = {**PLAIN, "feature_weights": {"x": 3, "code": 4}}
    model = nearkin.fit(table, label="kind", scale="none", categories="code", **options)
    assert model.explain({"x": 0, "code": 7}).nearest["b"].distance == pytest.approx(5)
