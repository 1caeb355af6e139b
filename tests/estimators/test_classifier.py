import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import datasets, neighbors
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import nearkin
from nearkin import InputError, KNeighborsClassifier, RadiusNeighborsClassifier
from nearkin.estimators.labels import encode
from tests import oracle


def column(values):
    return np.array(values, float)[:, None]


RARE = [0, 0.2, *range(5, 13)], ["rare"] * 2 + ["common"] * 8


@pytest.mark.parametrize(
    ("examples", "labels", "query", "settings", "row_weights", "winner", "probability"),
    [
        ([1, 4], ["pear", "apple"], 0, {"n_neighbors": 2}, None, "pear", 1 / 2),
        ([3] * 8, ["no"] * 3 + ["yes"] * 5, 3, {"n_neighbors": 3}, None, "yes", 5 / 8),
        ([2, 2, 2, 2.5], [*"abba"], 2, {"n_neighbors": 4, "weights": "distance"}, None, "b", 2 / 3),
        (*RARE, 0.1, {}, None, "common", 3 / 5),
        (*RARE, 0.1, {"class_weight": "balanced"}, None, "rare", 8 / 11),
        (*RARE, 0.1, {"class_weight": {"rare": 4}}, None, "rare", 8 / 11),
        ([1, 2, 3], [*"aab"], 0, {"n_neighbors": 3}, [1, 1, 5], "b", 5 / 7),
        ([1, 4], ["pear", "apple"], 0, {"n_neighbors": 2, "ties": "first"}, None, "apple", 1 / 2),
    ],
)
def test_worked_examples(examples, labels, query, settings, row_weights, winner, probability):
    model = KNeighborsClassifier(**settings).fit(column(examples), labels, row_weights)
    (probabilities,) = model.predict_proba(column([query]))
    assert model.predict(column([query])).tolist() == [winner]
    assert model.classes_[probabilities.argmax()] == winner
    assert probabilities.max() == pytest.approx(probability)


def test_large_offsets_keep_their_differences():
    model = KNeighborsClassifier(1).fit([[1760000000], [1760000007], [1760000020]], [*"abc"])
    assert model.predict([[1760000006]]).tolist() == ["b"]
    assert model.kneighbors([[1760000006]], 3)[0].tolist() == [[1, 6, 14]]


@pytest.mark.parametrize("ties", ["shared", "first"])
@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_votes_match_the_oracle_with_rows_of_weight_zero(ties, weights):
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, 4, (300, 3)), rng.integers(0, 3, 300)
    row_weights = rng.integers(0, 3, 300)
    model = KNeighborsClassifier(7, ties=ties, weights=weights, class_weight={1: 2})
    model.fit(X, y, row_weights)
    for own, queries in [(False, X[:40] + 0.5), (True, X)]:
        asked = None if own else queries
        winners, tables = model.predict(asked), model.predict_proba(asked)
        for row, query in enumerate(queries[:40]):
            apart = np.where(row_weights > 0, oracle.distances(X, query), np.inf)
            apart[row] = np.inf if own else apart[row]
            winner, parts = oracle.answer(apart, y, 7, ties, weights, [1, 2, 1], row_weights)
            assert winners[row] == winner
            assert tables[row] == pytest.approx([parts.get(label, 0) for label in range(3)])


def test_neighbours_keep_their_row_numbers_beside_rows_of_weight_zero():
    X, weights = column([0, 1, 3, 6, 10]), [0, 1, 0, 1, 1]
    for metric, rows in [("euclidean", X), ("precomputed", np.abs(X - X.T))]:
        model = KNeighborsClassifier(2, metric=metric).fit(rows, [*"abcde"], weights)
        assert model.kneighbors(rows[:1])[1].tolist() == [[1, 3]]
        assert model.kneighbors()[1].tolist() == [[1, 3], [3, 4], [1, 3], [4, 1], [3, 1]]
        assert model.kneighbors_graph().shape == (5, 5)


def test_a_label_of_weight_zero_takes_no_place():
    model = KNeighborsClassifier(1, class_weight={"a": 0}).fit(column([0, 5]), [*"ab"])
    assert model.predict_proba([[0]]).tolist() == [[0, 1]]


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "seuclidean", "hamming"])
@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_partial_fit_equals_a_refit(metric, class_weight):
    rng = np.random.default_rng(1)
    X, queries = rng.integers(0, 3, (900, 4)), rng.integers(0, 3, (30, 4))
    y = np.array(["m", "zebra", "a"])[rng.integers(0, 1 + np.arange(900) // 300)]
    weights = np.where(np.arange(900) < 400, 1, rng.integers(0, 3, 900))
    grown = KNeighborsClassifier(metric=metric, class_weight=class_weight)
    for start, stop in [(0, 200), (200, 201), (201, 400), (400, 410), (410, 411), (411, 900)]:
        added = None if stop <= 400 else weights[start:stop]
        grown.partial_fit(X[start:stop], y[start:stop].tolist(), sample_weight=added)
        whole = clone(grown).fit(X[:stop], y[:stop], weights[:stop])
        assert grown.classes_.tolist() == whole.classes_.tolist()
        assert grown.predict(queries).tolist() == whole.predict(queries).tolist()
        np.testing.assert_allclose(grown.predict_proba(queries), whole.predict_proba(queries))
        np.testing.assert_array_equal(grown.kneighbors(queries)[1], whole.kneighbors(queries)[1])
        grown = pickle.loads(pickle.dumps(grown)) if stop == 410 else grown


def test_partial_fit_takes_more_labels_than_a_byte_holds():
    model = KNeighborsClassifier(1).partial_fit([[0]], [0], classes=[0, -1])
    assert model.classes_.tolist() == [-1, 0]
    for label in range(1, 300):
        model.partial_fit([[label]], [label])
    assert model.predict(column(range(300))).tolist() == list(range(300))


@pytest.mark.parametrize(("X", "y"), [([[np.nan]], ["c"]), ([[1]], [3]), ([[1, 2]], ["c"])])
def test_a_refused_partial_fit_changes_nothing(X, y):
    model = KNeighborsClassifier(2).fit([[0], [1]], [*"ab"])
    with pytest.raises(ValueError, match=r"NaN|text|features"):
        model.partial_fit(X, y)
    assert (model.classes_.tolist(), model.n_samples_fit_) == (["a", "b"], 2)
    assert model.predict([[1]]).tolist() == ["b"]


def test_later_changes_to_the_users_arrays_do_not_reach_the_model():
    X, y, weights = column(range(2000)), np.arange(2000) % 2, np.ones(2000)
    model = KNeighborsClassifier(1).fit(X, y, weights)
    X[:], y[:], weights[:] = 0, 0, 0
    assert model.predict([[7]]).tolist() == [1]


@pytest.mark.parametrize(
    ("X", "y", "settings", "message"),
    [
        ([[0], [np.nan]], [0, 1], {}, "NaN, first at row 1, column 0"),
        ([[0], [np.inf]], [0, 1], {}, "infinity, first at row 1"),
        (np.zeros((0, 1)), [], {}, "0 sample"),
        ([[0], [1], [9]], [*"aab"], {}, "k is 5, but there are only 3"),
        ([[0, 1]], [0], {}, "X has 1 features.*expecting 2"),
        ([[0], [1]], [0], {}, "X has 2 rows"),
        ([[0], [1]], [0, np.nan], {}, "NaN or infinity, first at row 1"),
        ([[0], [1]], ["a", None], {}, "None at row 1"),
        ([[0], [1]], ["a", np.nan], {}, "nan at row 1"),
        ([[0], [1]], pd.Series(["a", None], dtype="string"), {}, "at row 1"),
        ([[0], [1]], pd.Series([1, None], dtype="Int64"), {}, "at row 1"),
        ([[0], [1]], [0.5, 1.5], {}, "continuous"),
        ([[0]], [0], {"n_neighbors": 1, "weights": np.sum}, "one weight for each distance"),
        ([[0]], [0], {"ties": "last"}, "'shared' or 'first'"),
        ([[0]], [0], {"class_weight": "even"}, "'balanced'"),
        ([[0]], [0], {"class_weight": {"0": 2}}, "'0', which is not a label"),
        ([[0]], [0], {"class_weight": {0: -1}}, "0 or more"),
        ([[0]], [0], {"metric_params": {"V": [1]}}, "takes no 'V'"),
    ],
)
def test_mistakes_are_named(X, y, settings, message):
    with pytest.raises(ValueError, match=message):
        KNeighborsClassifier(**settings).fit(X, y).predict(np.zeros((1, 1)))


def test_no_probability_is_nan_when_nobody_votes():
    model = KNeighborsClassifier(1, weights=np.zeros_like).fit([[0], [1]], [0, 1])
    for method in (model.predict, model.predict_proba):
        with pytest.raises(InputError, match="No neighbour has a vote for query 0"):
            method([[0]])


@pytest.mark.parametrize("name", ["KNeighborsClassifier", "KNeighborsRegressor"])
def test_a_weights_function_sees_all_the_queries_at_once(name):
    def kernel(distances):
        return np.exp(-distances / distances.mean())

    rng = np.random.default_rng(0)
    X, y, queries = rng.normal(size=(300, 3)), rng.integers(0, 140, 300), rng.normal(size=(9000, 3))
    ours, theirs = (getattr(home, name)(weights=kernel).fit(X, y) for home in (nearkin, neighbors))
    method = "predict_proba" if hasattr(ours, "predict_proba") else "predict"
    np.testing.assert_allclose(getattr(ours, method)(queries), getattr(theirs, method)(queries))


def test_labels_may_be_bytes():
    model = KNeighborsClassifier(1).fit([[0], [1]], np.array([b"no", b"yes"]))
    assert model.predict([[1]]).tolist() == [b"yes"]


@pytest.mark.parametrize("radius", [-1, None, np.nan])
def test_a_bad_radius_is_named(radius):
    with pytest.raises(InputError, match="radius must be a number of 0 or more"):
        nearkin.NearestNeighbors(radius=None).fit([[0]]).radius_neighbors([[0]], radius)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_data_frames_are_checked_by_column_name(frame):
    model = KNeighborsClassifier(1).fit(frame({"a": [0, 5], "b": [5, 0]}), pd.Series([*"xy"]))
    assert model.predict(frame({"a": [4], "b": [1]})).tolist() == ["y"]
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame({"b": [1], "a": [4]}))
    assert not hasattr(model.fit(np.eye(2), [0, 1]), "feature_names_in_")


def test_a_grid_search_over_a_pipeline_scores_as_scikit_learns_does():
    X, y = datasets.load_wine(return_X_y=True)
    grid = {"kneighborsclassifier__n_neighbors": [1, 4], "kneighborsclassifier__p": [1, 2]}
    ours, theirs = (
        GridSearchCV(make_pipeline(StandardScaler(), model), grid).fit(X, y).cv_results_
        for model in (KNeighborsClassifier(ties="first"), neighbors.KNeighborsClassifier())
    )
    assert ours["mean_test_score"].tolist() == theirs["mean_test_score"].tolist()


def test_an_outlier_label_longer_than_the_others_is_kept_whole():
    model = RadiusNeighborsClassifier(outlier_label="unknown").fit([[0], [1]], [*"ab"])
    with pytest.warns(UserWarning, match="not in training classes"):
        assert model.predict([[0], [9]]).tolist() == ["a", "unknown"]


@pytest.mark.parametrize("kind", [np.int64, np.uint8, np.float32, bool, str, object])
@pytest.mark.parametrize("spread", [2, 200, 4000])
def test_labels_are_encoded_as_numpy_would(kind, spread):
    y = (np.random.default_rng(2).zipf(1.5, 5000) % spread).astype(str if kind is object else kind)
    y = y.astype(kind)
    for found, expected in zip(encode(y), np.unique(y, return_inverse=True), strict=True):
        np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize(
    "dtypes",
    [("f4", "f4"), ("f4", "i8"), (bool, "f8"), (bool, bool), ("Int64", "f8"), ("u1", "i1")],
)
def test_a_frame_is_read_as_scikit_learn_reads_it(dtypes):
    values = np.random.default_rng(0).integers(0, 100, (30, 2))
    frame = pd.DataFrame(values, columns=["a", "b"]).astype(dict(zip("ab", dtypes, strict=True)))
    labels = np.arange(30) % 2
    ours = KNeighborsClassifier().fit(frame, labels)
    theirs = neighbors.KNeighborsClassifier().fit(frame.astype(float), labels)
    np.testing.assert_array_equal(ours.feature_names_in_, theirs.feature_names_in_, strict=True)
    np.testing.assert_allclose(ours.kneighbors(frame)[0], theirs.kneighbors(frame.astype(float))[0])
    with pytest.raises(ValueError, match="same order"):
        ours.predict(frame[["b", "a"]])
    with pytest.warns(UserWarning, match="valid feature names"):
        ours.predict(values)
    assert not hasattr(ours.fit(values, labels), "feature_names_in_")
    with pytest.warns(UserWarning, match="fitted without feature names"):
        ours.predict(frame)


@pytest.fixture(params=[-1, np.inf], ids=["copies grouped", "copies apart"])
def with_copies(request, monkeypatch):
    monkeypatch.setattr("nearkin.search.snapshot.grouping_cost", lambda *_: request.param)
    return column([0, 0, 0, 5, 5] + [9] * 200)


def test_tied_rows_share_what_a_function_gives_their_places(with_copies):
    model = KNeighborsClassifier(4, weights=lambda distances: distances * 0 + [9, 2, 1, 4])
    model.fit(with_copies, [0, 1, 1, 0, 2] + [0] * 200)
    np.testing.assert_allclose(model.predict_proba([[1]]), np.array([[4 + 2, 8, 2]]) / 16)


def test_a_function_sees_every_row_within_a_radius(with_copies):
    seen = []
    model = RadiusNeighborsClassifier(4.5, weights=lambda d: seen.append(d.tolist()) or d)
    model.fit(with_copies, np.arange(205) % 2).predict([[1]])
    assert seen == [[1, 1, 1, 4, 4]]


def test_a_huge_row_leaves_its_copies_whole(with_copies):
    amounts = np.r_[1e17, 3, 1, np.ones(202)]
    assert nearkin.KNeighborsRegressor(2).fit(with_copies, amounts).predict(None)[0] == 2
    model = KNeighborsClassifier(2).fit(with_copies, [0, 0, 1] + [0] * 202, sample_weight=amounts)
    assert model.predict_proba(None)[0].tolist() == [0.75, 0.25]


def test_copies_with_many_labels_vote_in_bounded_memory():
    rows = np.zeros((3000, 2))
    model = KNeighborsClassifier(n_jobs=1).fit(rows, np.arange(3000))
    tracemalloc.start()
    winners = model.predict(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert not winners.any()
    assert peak < 250e6  # every ballot at once would take over 1 GB
