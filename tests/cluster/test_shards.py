"""Merged shards against the oracle, whatever their size."""

import numpy as np
import pytest

from nearkin import InputError, KNeighborsClassifier, shards
from nearkin.estimators import sharded
from nearkin.search import Index
from tests import oracle


def mapped(folder, rows):
    np.save(folder / "rows.npy", rows)
    return np.load(folder / "rows.npy", mmap_mode="r")


@pytest.fixture(autouse=True)
def _map_everything(monkeypatch):
    monkeypatch.setattr(sharded, "MEMORY_SHARE", 0)


@pytest.mark.parametrize("ties", ["shared", "first"])
@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize(
    ("values", "shard_rows"), [(2, 300), (4, 5), (4, 200), (9, 30), (10**6, 30)]
)
def test_answers_keep_the_rules(tmp_path, monkeypatch, ties, weights, values, shard_rows):
    monkeypatch.setattr(shards.stored, "SHARD_CELLS", 3 * shard_rows)
    monkeypatch.setattr(shards.stored, "BATCH_CANDIDATES", 8 * 15)
    rng = np.random.default_rng(values)
    X, y = rng.integers(0, values, (700, 3)), rng.integers(0, 3, 700)
    X[300:] = X[300:][X[300:, 0].argsort()]  # some shards are alike, and some are not
    queries = rng.integers(0, 2 * values, (25, 3)) / 2
    model = KNeighborsClassifier(8, ties=ties, weights=weights, class_weight={0: 1.5})
    assert model.fit(mapped(tmp_path, X), y)._sharded is not None
    answers = model.predict(queries), model.predict_proba(queries), *model.kneighbors(queries)
    for query, label, probabilities, distances, rows in zip(queries, *answers, strict=True):
        apart = oracle.distances(X, query)
        winner, parts = oracle.answer(apart, y, 8, ties, weights, [1.5, 1, 1])
        assert label == winner
        assert probabilities == pytest.approx([parts.get(code, 0) for code in range(3)])
        assert rows.tolist() == np.argsort(apart, kind="stable")[:8].tolist()
        np.testing.assert_allclose(distances, apart[rows])


@pytest.mark.parametrize("ties", ["shared", "first"])
@pytest.mark.parametrize("rows", [np.ones((500, 500)), np.eye(500)], ids=["identical", "distinct"])
def test_a_crowd_of_tied_rows_travels_as_a_few_entries(ties, rows):
    shard = shards.Shard(Index(rows), np.arange(500) % 2, range(2))
    found = shard.candidates(np.zeros((1, 500)), 3, ties, 0)
    assert len(found.rows) <= 3
    assert found.counts.sum() == (500 if ties == "shared" else 3)


def test_a_list_keeps_its_order_beside_many_tied_labels(tmp_path):
    X = np.array([[2]] * 40 + [[1], [0]])
    model = KNeighborsClassifier(3).fit(mapped(tmp_path, X), np.arange(42) // 2)
    assert model.kneighbors([[0]], return_distance=False).tolist() == [[41, 40, 0]]


def test_a_gap_in_a_mapped_array_is_refused_at_fit(tmp_path, monkeypatch):
    monkeypatch.setattr(shards.stored, "SHARD_CELLS", 10)
    X = np.zeros((30, 1))
    X[23] = np.nan
    with pytest.raises(InputError, match=r"rows from 20 on.*NaN, first at row 3"):
        KNeighborsClassifier().fit(mapped(tmp_path, X), np.arange(30) % 2)


def test_a_mapped_array_is_loaded_for_what_shards_cannot_do(tmp_path):
    model = KNeighborsClassifier(3).fit(mapped(tmp_path, [[1], [2], [3]]), [*"aab"], [1, 1, 5])
    assert model.predict([[0]]).tolist() == ["b"]
