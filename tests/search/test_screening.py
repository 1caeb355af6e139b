import numpy as np
import pytest

from nearkin.search import Index
from nearkin.search.route import Want
from nearkin.search.screening import screened
from tests import oracle
from tests.search.cases import SHAPES


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("width", [2, 6, 90])
def test_the_product_rules_out_no_neighbour(shape, width):
    for seed in range(4):
        rng = np.random.default_rng(seed)
        rows = SHAPES[shape](rng, rng.normal(size=(900, width)))
        queries, k = np.vstack([rows[:4], rows[-20:]]), [1, 3, 10, 40][seed]
        table = np.array([oracle.distances(rows[:-20], query) for query in queries])
        index, kth = Index(rows[:-20], route="plain"), np.sort(table)[:, k - 1]
        for found, limits in [
            (index.search(queries, k), kth[:, None]),
            (index.search(queries, radius=kth[5]), kth[5]),
        ]:
            listed, kept = found.each_row(), np.zeros(table.shape, bool)
            kept[listed.owners, listed.rows] = True
            np.testing.assert_array_equal(kept, table <= limits * (1 + oracle.TIE))
            np.testing.assert_allclose(listed.distances, table[listed.owners, listed.rows], 1e-12)


@pytest.mark.parametrize("apart", [1, 1e4, 1e8])
def test_rows_whose_differences_the_product_loses_are_measured(apart):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(20, 8)).repeat(50, axis=0) * apart + rng.normal(size=(1000, 8)) * 1e-3
    queries = rows[::25] + 1e-4
    found = screened(queries, rows.__getitem__, len(rows), Want(3), 1)
    expected = [oracle.distances(rows, query).argsort()[:3] for query in queries]
    np.testing.assert_array_equal(found.rows.reshape(-1, 3), expected)
