import json
import subprocess
import sys

import numpy as np
import pytest

import nearkin
from tests import oracle
from tests.api.tables import TEXTBOOK, blobs, column, mixed

RARE = column(0, 0.2, *range(5, 13)), ["rare"] * 2 + ["common"] * 8


@pytest.mark.parametrize(
    ("examples", "query", "options", "label", "probability"),
    [
        ((column(1, 4), ["pear", "apple"]), 0, {"k": 2}, "pear", 0.5),
        ((column(*[3] * 8), ["no"] * 3 + ["yes"] * 5), 3, {"k": 3}, "yes", 5 / 8),
        ((column(1760000000, 1760000007, 1760000020), list("abc")), 1760000006, {"k": 1}, "b", 1),
        ((column(2, 2, 2, 2.5), list("abba")), 2, {"k": 4, "weights": "distance"}, "b", 2 / 3),
        (RARE, 0.1, {"k": 5}, "common", 3 / 5),
        (RARE, 0.1, {"k": 5, "class_weight": "balanced"}, "rare", 8 / 11),
        (RARE, 0.1, {"k": 5, "class_weight": {"Rare": 3}}, "rare", 6 / 9),
    ],
)
@pytest.mark.parametrize("scale", ["none", "standard"])
def test_the_rules_of_an_answer(examples, query, options, label, probability, scale):
    answers = nearkin.fit(*examples, **{**TEXTBOOK, **options, "scale": scale}).predict([query])
    assert answers.label.tolist() == [label]
    assert answers.probability[0] == pytest.approx(probability)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev", "cosine"])
@pytest.mark.parametrize("ties", ["shared", "first"])
def test_pinned_settings_are_the_textbooks(metric, ties):
    random = np.random.default_rng(0)
    rows, labels = random.integers(0, 4, (200, 3)), random.integers(0, 3, 200)
    rows[:5, 0], queries = 400, random.integers(0, 5, (30, 3))
    model = nearkin.fit(rows, labels, **{**TEXTBOOK, "metric": metric}, k=5, ties=ties)
    answers = model.predict(queries)
    for query, label, distance in zip(queries, answers.label, answers.distance, strict=True):
        apart = oracle.distances(rows, query, metric)
        assert label == oracle.answer(apart, labels, 5, ties)[0]
        assert distance == pytest.approx(apart.min())


def test_every_form_of_row_gives_one_answer():
    table = mixed(90)
    model = nearkin.fit(table, label="kind")
    expected = model.predict(table)
    assert (expected.distance == 0).all()
    row = {name.upper(): str(cells[7]) for name, cells in reversed(table.items())}
    assert model.predict(row).probabilities.tolist() == expected.probabilities[7:8].tolist()
    assert model.predict([str(table[name][7]) for name in model.columns]).distance[0] == 0
    assert len(model.predict([], sets=0.9)) == 0
    json.dumps([expected.to_dict(), model.to_dict()], allow_nan=False)


def test_answers_compare_as_their_best_guesses():
    rows, labels = blobs(50)
    answers = nearkin.fit(rows, labels, k=1, **TEXTBOOK).predict(rows)
    assert np.all(answers == np.asarray(labels))
    assert [answers[0], *answers[1:]] == list(answers) == list(labels)


def test_answers_say_which_rows_of_a_file_they_are_for(tmp_path):
    (tmp_path / "new.csv").write_text("name,x\nann,1\n\nbob,4\nTotal,5\n")
    answers = nearkin.fit({"x": [1.5, 4]}, ["a", "b"]).predict(tmp_path / "new.csv")
    assert answers.row.tolist() == [2, 4]
    assert "Skipped row 5" in str(answers)


def test_wide_letters_line_up():
    answers = nearkin.fit(column(1, 4), ["梨", "fig"], k=1).predict(column(1, 4))
    wide, narrow = str(answers).split("\n")[1:]
    assert len(wide) + 2 == len(narrow)


@pytest.mark.parametrize("labels", [[1, np.inf], np.array([3, 2**63 + 1], np.uint64)])
def test_labels_that_no_array_or_json_would_keep_are_text(tmp_path, labels):
    nearkin.fit(column(1, 4), labels, k=1).save(tmp_path / "m.kin")
    assert nearkin.load(tmp_path / "m.kin").predict([4]).label[0] == str(labels[1])


def test_more_labels_may_be_named_by_their_column_as_for_fit():
    model = nearkin.fit({"x": [1.5, 4], "kind": ["a", "b"]}, "kind")
    assert model.add({"x": 9, "kind": "c"}, "kind").new_labels == ["c"]
    assert model.add({"x": 9}, "x").new_labels == ["x"]
    assert model.added == 2


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"test_y": [1]}, "as test="),
        ({"row": "3"}, "a number from 0 to 49"),
        ({"row": [3, 4]}, "a number from 0 to 49"),
        ({"header": "no"}, "True or False"),
        ({"separator": 5}, "one ASCII character"),
    ],
)
def test_a_mistaken_argument_is_named(mistake, message):
    with pytest.raises(nearkin.InputError, match=message):
        nearkin.evaluate(*blobs(50), k=1, **mistake)


def test_stored_features_give_the_answers_that_fresh_ones_do(tmp_path):
    rows, labels = blobs(350)
    rows = np.hstack([rows + blobs(350, seed)[0] for seed in range(1, 50)])
    model = nearkin.fit(rows[:300], labels[:300], k=3, metric="learnt")
    model.add(rows[300:], labels[300:])
    model.save(tmp_path / "m.kin")
    fitted = nearkin.load(tmp_path / "m.kin").fitted
    assert (fitted.known_features == fitted.transform.apply(fitted.examples.cells)).all()


def test_data_frames():
    pd, pl = pytest.importorskip("pandas"), pytest.importorskip("polars")
    table = mixed(60)
    expected = nearkin.fit(table, label="kind").to_dict()
    assert nearkin.fit(pl.DataFrame(table), label="kind").to_dict() == expected
    frame = pd.DataFrame(table)
    assert (
        nearkin.fit(frame.drop(columns="kind"), frame["kind"]).score.to_dict() == expected["score"]
    )


def test_a_large_table_of_probabilities_waits_until_asked_for(monkeypatch):
    rows, labels = blobs(50)
    model = nearkin.fit(rows, labels, k=5, **TEXTBOOK)
    expected = model.predict(rows).probabilities
    monkeypatch.setattr("nearkin.api.model.EAGER_PROBABILITIES", 0)
    answers = model.predict(rows)
    rows[:] = 0
    assert answers.probabilities.tolist() == expected.tolist()


def test_lists_need_numpy_alone():
    program = """
import sys, nearkin
model = nearkin.fit([[n % 7, "ab"[n % 2]] for n in range(40)], [n % 3 for n in range(40)])
str(model), str(model.explain([1, "a"])), model.add([2, "c"], 5), model.predict([1, "a"], sets=0.9)
print({"numba", "scipy", "sklearn", "polars", "pandas", "nearkin.files"} & set(sys.modules))
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.stdout == "set()\n", result.stderr


@pytest.mark.parametrize("kind", ["list", "polars", "object", "boolean"])
def test_true_and_false_stay_booleans_beside_a_missing_label(kind):
    table = {"x": [1.0, 1.2, 9, 9.3, 5], "y": [False, False, True, True, None]}
    if kind == "polars":
        table = pytest.importorskip("polars").DataFrame(table)
    elif kind != "list":
        table = pytest.importorskip("pandas").DataFrame(table).astype({"y": kind})
    labels = nearkin.fit(table, label="y").predict({"x": [1.0, 9.0]}).label
    assert (labels.dtype, labels.tolist()) == (bool, [False, True])


def test_two_values_for_one_column_are_not_taken_for_a_row_and_its_label():
    model = nearkin.fit({"x": [1.0, 1.2, 9, 9.3], "y": [0, 0, 1, 1]}, label="y")
    with pytest.raises(nearkin.InputError, match="list of its own"):
        model.predict([1.0, 9.0])
    assert model.predict([9.0, 1]).label.tolist() == [1]
