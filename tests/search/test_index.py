import pickle
import tracemalloc
from itertools import pairwise

import numpy as np
import pytest

from nearkin.errors import InputError
from nearkin.search import Index, copies, find_copies
from nearkin.search.planning import Planner
from tests import oracle
from tests.search import cases

ROUTES = ["plain", "direct", "scan", "tree"]


def assert_same(found, expected):
    np.testing.assert_array_equal(found.table()[1], expected.table()[1])
    np.testing.assert_allclose(found.table()[0], expected.table()[0], rtol=1e-12)


@pytest.mark.parametrize("route", ["auto", *ROUTES])
def test_large_offsets_keep_their_differences(route):
    index = Index([[1760000000], [1760000007], [1760000020]], route=route)
    distances, rows = index.search([[1760000006]], 3).table()
    assert (distances.tolist(), rows.tolist()) == ([[1, 6, 14]], [[1, 0, 2]])


@pytest.mark.parametrize("dtype", [bool, "uint8", "int16", "int64", "float16", ">f4", object])
@pytest.mark.parametrize("route", ROUTES)
def test_any_dtype_and_memory_order(dtype, route):
    values = np.random.default_rng(0).integers(0, 200, (600, 14)).astype(dtype)
    plain = values[::2, ::2].astype(np.float64)
    expected = Index(plain, route="plain").search(plain[:20], 4)
    for awkward in (values[::2, ::2], np.asfortranarray(values[::2, ::2])):
        awkward.flags.writeable = False
        assert_same(Index(awkward, route=route, copy=False).search(awkward[:20], 4), expected)


@pytest.mark.parametrize("route", ROUTES)
def test_threads_batches_and_column_order_leave_the_answer_alone(route):
    rng = np.random.default_rng(1)
    rows = np.round(rng.normal(size=(40_000, 8)), 1)
    examples, queries, columns = rows[1100:], rows[:1100], rng.permutation(8)
    expected = Index(examples, route="scan", threads=1).search(queries, 6).table()
    index = Index(examples[:, columns], route=route, threads=3)
    distances, found = index.answer(lambda near: near.table(), queries[:, columns], 6, most=97)
    np.testing.assert_array_equal(found, expected[1])
    np.testing.assert_allclose(distances, expected[0], rtol=1e-12)


@pytest.mark.parametrize(("metric", "p"), cases.METRICS[1:])
@pytest.mark.parametrize("width", [1, 3, 8, 21, 300])
def test_routes_agree_to_the_last_bit(metric, p, width):
    rows = np.random.default_rng(width).normal(size=(900, width))
    indexes = [Index(rows[40:], metric, p, route=route) for route in ROUTES]
    expected = indexes[0].search(rows[:40], 4).table()[0]
    for index in indexes:
        np.testing.assert_array_equal(index.search(rows[:40], 4).table()[0], expected)
        np.testing.assert_array_equal(index.search(rows[:1], 1).table()[0], expected[:1, :1])


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("seed", range(25))
def test_radius_agrees_with_the_oracle(route, seed):
    rng, examples, queries = cases.make(seed)
    metric, p = cases.METRICS[seed % len(cases.METRICS)]
    radius = rng.choice(oracle.distances(examples, queries[4], metric, p))
    found = Index(examples, metric, p, route=route).search(queries, radius=radius).each_row()
    for number, query in enumerate(queries):
        apart = oracle.distances(examples, query, metric, p)
        rows = set(found.rows[found.owners == number])
        assert set(np.flatnonzero(apart <= radius)) <= rows
        assert rows <= set(np.flatnonzero(apart <= radius * (1 + 2 * oracle.TIE)))


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("seed", range(25))
def test_a_radius_gives_the_same_entries_by_row(route, seed, monkeypatch):
    monkeypatch.setattr("nearkin.search.threads.THREADED_COST", 0)
    rng, examples, queries = cases.make([seed, 1])
    metric, p = cases.METRICS[seed % len(cases.METRICS)]
    radius = rng.choice(oracle.distances(examples, queries[4], metric, p))
    index = Index(examples, metric, p, route=route, threads=1 + seed % 3)
    for _ in range(2):
        nearest_first = index.search(queries, radius=radius)
        (by_row,) = index.answer(each_query, queries, radius=radius, by_row=True)
        assert by_row.tolist() == [sorted(entries) for entries in each_query(nearest_first)[0]]
        index.add(examples[:1] + 1)


def each_query(found):
    entries = list(zip(found.rows.tolist(), found.distances.tolist(), strict=True))
    return (np.fromiter((entries[a:b] for a, b in pairwise(found.starts)), object),)


@pytest.mark.parametrize("route", ROUTES)
def test_rows_past_each_level_of_marks_come_in_order(route):
    examples = np.random.default_rng(0).random((600_000, 1))
    index = Index(examples, route=route)
    (found,) = index.answer(each_query, [[0.3], [0.6]], radius=0.01, by_row=True)
    for entries, query in zip(found, (0.3, 0.6), strict=True):
        assert [row for row, _ in entries] == np.flatnonzero(abs(examples - query) <= 0.01).tolist()


@pytest.mark.parametrize("seed", range(40))
def test_one_query_against_a_handful_agrees_with_the_plain_route(seed):
    _, examples, queries = cases.make(seed)
    examples, k = examples[:40], min(len(examples), 1 + seed % 7)
    for query in queries[:, None]:
        (rows,) = Index(examples).answer(lambda near: near.table()[1:], query, k)
        assert (rows == Index(examples, route="plain").search(query, k).table()[1]).all()


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_adding_equals_building_afresh(metric):
    rng = np.random.default_rng(2)
    rows = rng.integers(0, 5, (900, 3)).astype(np.float64)
    rows[700:] += 1e-9  # more digits than the float32 rows before them have
    index = Index(rows[:300].astype(np.float32), metric)
    for end in range(300, 900, 25):
        index.add(rows[end : end + 25].astype(np.float32 if end < 700 else np.float64))
        fresh = Index(rows[: end + 25], metric)
        assert_same(index.search(rows[:2], 9), fresh.search(rows[:2], 9))
        own = [0, end]
        assert_same(index.search(None, 9, rows=own), fresh.search(None, 9, rows=own))


def test_adding_rebuilds_rarely(monkeypatch):
    builds = []
    monkeypatch.setattr(
        "nearkin.search.snapshot.Planner", lambda *a: builds.append(1) or Planner(*a)
    )
    rows = np.random.default_rng(0).normal(size=(5500, 2))
    index = Index(rows[:5000])
    for row in rows[5000:, None]:
        index.add(row)
        assert index.search(row, 1).distances.tolist() == [0]
    assert len(builds) <= 5


@pytest.mark.parametrize("route", ROUTES)
def test_copies_can_be_left_out_together(route):
    index = Index(np.c_[[0, 0, 10, 10, 21, 21, 33, 33]], route=route)
    _, rows = index.search(None, 1, leave_copies=True).table()
    assert rows.ravel().tolist() == [2, 2, 0, 0, 2, 2, 4, 4]
    assert index.search(None, 1).table()[1].ravel().tolist() == [1, 0, 3, 2, 5, 4, 7, 6]


@pytest.mark.parametrize("route", ROUTES)
def test_multiples_of_a_row_are_its_copies_by_cosine(route):
    kinds = np.random.default_rng(0).normal(size=(50, 4))
    rows = np.vstack([kinds * factor for factor in (1, 3, 7, 0.1, 11)])
    distances, _ = Index(rows, "cosine", route=route).search(None, 2, leave_copies=True).table()
    nearest = [np.sort(oracle.distances(kinds, kind, "cosine"))[1] for kind in kinds]
    np.testing.assert_allclose(distances, np.c_[nearest * 5, nearest * 5])


@pytest.mark.parametrize("colliding", [False, True])
def test_copies_are_grouped_exactly(colliding, monkeypatch):
    if colliding:
        monkeypatch.setattr(copies, "_hashes", lambda rows: np.zeros(len(rows), np.uint64))
    rows = np.random.default_rng(3).choice([-0.0, 0.0, 1.0, 2.0], (300, 5)).astype(np.float32)
    found = find_copies(rows)
    expected = {tuple(np.flatnonzero((rows == row).all(axis=1))) for row in rows}
    groups = {tuple(group) for group in np.split(found.members, found.starts[1:-1])}
    assert groups == {group for group in expected if len(group) > 1}
    assert found.distinct_rows().tolist() == sorted(group[0] for group in expected)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_identical_queries_are_answered_once(metric):
    rng = np.random.default_rng(0)
    queries = rng.permutation(np.r_[rng.integers(0, 3, (5000, 4)), rng.normal(size=(100, 4))])
    index, met = Index(rng.integers(0, 4, (300, 4)), metric), []
    answers = index.answer(lambda found: met.append(len(found)) or found.table(), queries, 7)
    assert sum(met) <= 3**4 + 100
    np.testing.assert_array_equal(answers, index.search(queries, 7).table())


@pytest.mark.parametrize(("width", "answers"), [(700, 1), (3, 700)])
def test_identical_queries_cost_no_second_copy_of_queries_or_answers(width, answers):
    rng = np.random.default_rng(0)
    index, queries = Index(rng.normal(size=(50, width))), rng.normal(size=(20_000, width))
    queries[::3] = 0
    index.search(queries[:2000], 1)
    tracemalloc.start()
    (table,) = index.answer(lambda found: (np.ones((len(found), answers)),), queries, 1, most=500)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert table.all()
    assert peak < table.nbytes + 40e6


def test_copies_are_grouped_once_they_have_cost_enough():
    rows = np.random.default_rng(0).normal(size=(3000, 4)).repeat(30, axis=0)
    index = Index(rows)
    before = index.search(rows[:2], 3)
    assert before.groups is None
    index.search(rows[::30], 3)
    after = index.search(rows[:2], 3)
    assert after.counts.tolist() == [30, 30]
    assert_same(after, before)


def test_changing_the_given_array_later_changes_nothing():
    examples = np.c_[[0.0, 5.0]]
    index = Index(examples)
    examples[:] = 9
    assert index.search([[4]], 1).distances.tolist() == [1]


def test_a_pickle_holds_no_route():
    rows = np.random.default_rng(4).normal(size=(2000, 4))
    index = Index(rows, route="tree")
    expected = index.search(rows[:9], 3)
    stored = pickle.dumps(index)
    assert len(stored) < rows.nbytes + 1000
    assert_same(pickle.loads(stored).search(rows[:9], 3), expected)


@pytest.mark.parametrize("route", ROUTES)
def test_memory_stays_bounded_when_every_example_ties(route):
    examples = np.random.default_rng(5).normal(size=(20_000, 2))
    index, queries = Index(examples, route=route, threads=2), np.full((400, 2), 1e15)
    index.search(queries[:1], 3)
    tracemalloc.start()
    (sizes,) = index.answer(lambda near: (near.sizes,), queries, 3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (sizes == len(examples)).all()
    assert peak < 80e6  # all the results at once would take 128 MB


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Index([[1, 2], [3, np.nan]]), "NaN, first at row 1, column 1"),
        (lambda: Index([[1, 2]], "cosine").search([[np.inf, 0]], 1), "queries contain infinity"),
        (lambda: Index([[1, 2]]).answer(tuple, np.array([[np.nan, 0]]), 1), "queries contain NaN"),
        (lambda: Index([[1, 2]]).search([[1]], 1), "1 columns, but the examples have 2"),
        (lambda: Index(np.zeros((0, 2))), "no examples"),
        (lambda: Index([1, 2]), r"shape \(2,\)"),
        (lambda: Index([[1], [2, 3]]), "equally long rows"),
        (lambda: Index([["a"]]), "real numbers"),
        (lambda: Index([[1]]).search([[1]], 0), "at least 1, not 0"),
        (lambda: Index([[1], [2]]).search(None, 2), "only 1 other example"),
        (lambda: Index([[1]], "taxi"), "Unknown metric 'taxi'"),
        (lambda: Index([[1]], "minkowski", 0), "above 0"),
        (lambda: Index([[1.7e308]]).search([[-1.7e308]], 1), "too large for float64"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(InputError, match=message):
        call()
