import numpy as np
import pytest

import nearkin

ROWS = 120
random = np.random.default_rng(0)
LABELS = np.repeat(["a", "b", "c"], ROWS // 3)
WORDS = np.array(["the", "bird", "left", "its", "nest", "early", "and", "came", "back", "wet"])


def left_out(name, cells, **options):
    size = np.random.default_rng(1).normal(size=len(cells))
    table = {name: cells, "size": size, "kind": LABELS[: len(cells)]}
    return nearkin.fit(table, label="kind", k=1, weights="uniform", **options).left_out.get(name)


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("n", np.arange(ROWS), "counts the rows"),
        ("n", np.arange(10), "counts the rows"),
        ("n", np.arange(ROWS)[::-1], "counts the rows"),
        ("n", np.tile(np.arange(40), 3), "counts the rows"),
        ("n", np.cumsum(random.integers(1, 900, ROWS)), "counts the rows"),
        ("n", np.arange(ROWS // 2).repeat(2), "counts the rows"),
        ("n", random.permutation(ROWS) + 1000, "is an id"),
        ("customerId", random.integers(0, 10**6, ROWS), "is an id"),
        ("tag", [f"N{n}A" for n in random.permutation(ROWS)], "differs in nearly every row"),
        ("tag", [f"N{n // 2}A" for n in range(ROWS)], "differs in nearly every row"),
        ("n", np.arange(ROWS) / 10, "counts the rows"),
        ("n", 1.7e9 + np.cumsum(random.random(ROWS)), "only tells the order of the rows"),
        ("time", np.arange(ROWS) * 0.2, "only tells the order of the rows"),
        ("day", np.datetime64("2020-01-01") + np.arange(ROWS), "only tells the order of the rows"),
        ("remark", [" ".join(random.choice(WORDS, 6)) for _ in range(ROWS)], "is free text"),
        ("site", ["Anvers"] * ROWS, "never changes"),
        ("blank", [None] * ROWS, "is empty"),
    ],
)
def test_columns_that_only_name_rows_are_left_out(name, cells, reason):
    assert left_out(name, cells) == reason


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("income", random.integers(10**4, 10**6, ROWS)),
        ("age", np.sort(random.integers(18, 70, ROWS))),
        ("length", np.sort(random.normal(size=ROWS))),
        ("acid", random.integers(0, 500, ROWS)),
        ("shop_id", random.integers(0, 5, ROWS)),
        ("town", [f"town {n}" for n in random.integers(0, 30, ROWS)]),
        ("born", np.datetime64("1980-01-01") + random.integers(0, 9000, ROWS)),
        ("flag", [1.0, None] * (ROWS // 2)),
    ],
)
def test_measurements_and_categories_are_kept(name, cells):
    assert left_out(name, cells) is None


@pytest.mark.parametrize("ids", [np.arange(ROWS), [f"N{n}" for n in range(ROWS)]])
def test_copies_do_not_hide_an_id(ids):
    rows = np.random.default_rng(0).integers(0, ROWS, 2 * ROWS)
    rows = np.random.default_rng(1).permutation(np.r_[np.arange(ROWS), rows])
    table = {"n": np.array(ids)[rows], "size": np.sin(rows**2), "kind": LABELS[rows]}
    assert nearkin.fit(table, label="kind", k=1).columns == ("size",)


def test_use_insists_on_a_column():
    assert left_out("n", np.arange(ROWS), use=["n", "size"]) is None


def test_a_lone_column_in_order_is_a_measurement():
    model = nearkin.fit(np.arange(40)[:, None], np.arange(40) >= 20)
    assert model.predict([[3], [35]]).label.tolist() == [False, True]


def test_a_table_of_ids_alone_is_refused():
    with pytest.raises(nearkin.InputError, match="'id' is an id"):
        nearkin.fit({"id": np.arange(ROWS), "kind": LABELS}, label="kind")


@pytest.mark.parametrize("skewed", [False, True])
def test_a_table_may_be_sorted_by_a_measurement(skewed):
    spread = np.random.default_rng(2).normal(size=ROWS)
    salaries = np.sort(np.rint(4_000_000 * (np.exp(spread / 2) if skewed else 1 + spread / 5)))
    assert len(set(salaries)) == ROWS
    assert left_out("salary", salaries) is None
