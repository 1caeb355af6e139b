from importlib.resources import files

import numpy as np
import pytest

import nearkin
from nearkin.features.caps import suspected_caps
from nearkin.features.spread import Spread

ORDINARY = [10.0, 12, 15, 19, 22, 26, 30]
PLAIN = {"k": 1, "weights": "uniform", "metric": "euclidean", "feature_weights": "equal"}


def suspects(*columns):
    caps = suspected_caps([Spread.of(np.array(column)) for column in columns])
    return [[cap.value for cap in column] for column in caps]


def test_a_far_value_must_recur_or_be_a_customary_code():
    assert suspects([*ORDINARY, 400, 400]) == [[400]]
    assert suspects([*ORDINARY, 400], [*ORDINARY, 400]) == [[400], [400]]
    assert suspects([*ORDINARY, -999]) == [[-999]]
    assert suspects([*ORDINARY, -999, 9999]) == [[-999, 9999]]
    assert suspects([*ORDINARY, 400]) == [[]]
    assert suspects([*ORDINARY, 45, 45]) == [[]]
    assert suspects([*ORDINARY, 255], [0, 150, 255], [9, 255]) == [[], [], []]
    assert suspects([0, 0, 1, 1, 400, 400]) == [[]]


def test_a_capped_value_stays_a_value_apart_and_no_gap():
    rows = [[value] for value in [*ORDINARY, 99999, 99999]]
    model = nearkin.fit(rows, ["low"] * 7 + ["top"] * 2, scale="minmax", **PLAIN)
    assert model.fitted.features[:, 0].tolist()[-3:] == pytest.approx([2 / 3, 1, 1])
    assert model.predict([[99999], [29]]).prediction.tolist() == ["top", "low"]
    assert "99999" in model.notes[0]


def test_the_robots_400s_do_not_swamp_the_distance():
    path = files("nearkin") / "data" / "robot_views.csv"
    start, first_view = (4, 0)
    shares = {}
    for cap in (None, "none"):
        fitted = nearkin.fit(path, label="situation", scale="minmax", cap=cap, **PLAIN).fitted
        column = fitted.features[:, 0]
        ordinary = np.ptp(column[fitted.examples.cells[:, 0] < 400])
        shares[cap] = abs(column[start] - column[first_view]) / ordinary
    assert shares[None] < 1 < 5 < shares["none"]


def test_pinned_caps_and_gaps():
    rows, labels = [[0], [50], [400], [-999]], list("abcd")
    capped = nearkin.fit(rows, labels, scale="none", cap=100, **PLAIN)
    assert capped.fitted.features.ravel().tolist() == [0, 50, 100, -999]
    floored = nearkin.fit(rows, labels, scale="none", cap={0: -5}, **PLAIN)
    assert floored.fitted.features.ravel().tolist() == [0, 50, 400, -5]
    gapped = nearkin.fit(rows, labels, scale="none", missing=-999, **PLAIN)
    assert gapped.fitted.features.ravel().tolist() == [0, 50, 400, 50]


def test_infinity_is_no_reading():
    model = nearkin.fit([[1], [2], [3], [np.inf], [np.inf]], list("aaabb"))
    assert model.predict([[np.inf], [2.2], [-np.inf]]).prediction.tolist() == ["b", "a", "unsure"]


def test_a_cap_below_every_value_and_floor_leaves_a_constant():
    rows = [[-np.inf, 0], [100, 0], [101, 1], [102, 1]]
    model = nearkin.fit(rows, list("aabb"), cap=5)
    assert model.predict([[100, 0], [100, 1]]).label.tolist() == ["a", "b"]
