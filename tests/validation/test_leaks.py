import numpy as np
import pytest

import nearkin
from tests.api.tables import blobs

QUICK = {"k": 1, "weights": "uniform", "scale": "standard", "metric": "euclidean"}


@pytest.mark.parametrize("start", [0, np.datetime64("2020-01-01")])
def test_a_fresh_stamp_does_not_hide_copies(start):
    random = np.random.default_rng(0)
    rows = random.permutation(np.tile(np.arange(150), 3))
    table = {name: random.normal(size=150)[rows] for name in "abc"}
    table["sent"] = start + random.permutation(5000)[:450]
    model = nearkin.fit(table, random.integers(0, 2, 150)[rows], **QUICK)
    assert list(model.left_out) == ["sent"]
    assert model.score.accuracy < 0.65


def test_a_price_that_follows_the_other_columns_is_no_stamp():
    random = np.random.default_rng(0)
    models = random.integers(0, 80, 200)
    table = {name: random.normal(size=80)[models] for name in "abc"}
    table["price"] = (9000 + 2000 * table["a"] + random.normal(size=200) * 100).round()
    assert not nearkin.fit(table, table["b"] > 0, **QUICK).left_out


@pytest.mark.parametrize("decisive", [False, True])
def test_a_measurement_beside_columns_of_few_values_is_no_stamp(decisive):
    random = np.random.default_rng(0)
    table = {name: random.integers(0, 6, 400) for name in "ab"}
    table["income"] = random.integers(0, 10**6, 400)
    labels = table["income"] > 500_000 if decisive else table["a"] > 2
    assert not nearkin.fit(table, labels, **QUICK).left_out


@pytest.mark.parametrize(
    ("name", "prefix"), [("patient_id", ""), ("patient", "P"), ("hive_id", "")]
)
def test_a_subject_column_becomes_the_group(name, prefix):
    random = np.random.default_rng(0)
    people = random.permutation(np.arange(60).repeat(6))
    table = {name: [f"{prefix}{n + 100}" for n in people], "a": random.normal(size=360)}
    labels = random.integers(0, 2, 60)[people]
    model = nearkin.fit(table, labels, **QUICK)
    assert model.columns == ("a",)
    assert "its group" in model.score.method
    assert model.score.accuracy < 0.65
    ungrouped = nearkin.fit(table, labels, group=False, feature_weights={name: 1000}, **QUICK)
    assert ungrouped.score.accuracy > 0.95


def test_school_subjects_and_shops_are_categories():
    rows, labels = blobs(200)
    random = np.random.default_rng(1)
    subjects = random.choice([letter * 3 for letter in "abcdefghij"], 200)
    table = {"x": rows[:, 0], "subject": subjects, "shop_id": random.integers(0, 12, 200)}
    assert not nearkin.fit(table, labels, **QUICK).left_out


def test_labels_left_in_the_table_are_not_a_feature():
    rows, codes = blobs(60)
    labels = np.array(["auk", "gull", "tern"])[codes]
    model = nearkin.fit({"x": rows[:, 0], "kind": labels, "size": codes * 2}, labels, **QUICK)
    assert model.left_out == {"kind": "holds the labels themselves"}


def sorted_by_label(**more):
    labels = np.repeat(["a", "b"], 300)
    return {"x": np.random.default_rng(0).normal(size=600), **more}, labels


def test_labels_among_the_columns_are_found_in_a_sorted_table():
    table, labels = sorted_by_label()
    model = nearkin.fit({**table, "kind": labels}, labels, **QUICK)
    assert list(model.left_out) == ["kind"]


def test_sorting_by_label_makes_no_subjects():
    shops = np.random.default_rng(1).integers(0, 9, 600)
    assert not nearkin.fit(*sorted_by_label(shop_id=shops), **QUICK).left_out
