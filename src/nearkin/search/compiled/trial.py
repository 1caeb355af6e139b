"""What the shape of the data does not tell, found by trying a few of the real queries.

That is how much of a tree they visit, and how many rows an integer code leaves them to confirm.
"""

import math

import numpy as np

from nearkin.search.compiled.building import Builder
from nearkin.search.compiled.exhaustive import room_for
from nearkin.search.compiled.growing import LEAF_ROWS
from nearkin.search.compiled.scan import Scan
from nearkin.search.compiled.tree import Tree
from nearkin.search.route import Want
from nearkin.search.sampling import sample_rows

TRIAL_QUERIES = 24
# For fewer queries than this, a scan tries only half of those.
QUERIES_FOR_ALL = 16 * TRIAL_QUERIES
# A tree's growth slows with size, so a forecast from samples may be this many times too high.
FORECAST_EXCESS = 3
# A sample tree that prunes nothing is hopeless once it holds one row in so many.
TELLING_EVERY = 100
# Samples of so few rows show too little of a tree, so the whole one is tried if that is cheap.
UNSAMPLED_ROWS = 4096
# Any scan lists about this many rows for each place.
LISTED_PER_PLACE = 1.2
# What it costs to set a query aside and start it again.
RETRY_COST = 1000


class Trial:
    """A few of the `queries`, which stand for as many as are `expected`."""

    def __init__(self, builder: Builder, queries: np.ndarray, expected: int, want: Want) -> None:
        self.queries = queries[sample_rows(len(queries), TRIAL_QUERIES)]
        self.expected, self.want = expected, want
        self._builder, self._costs = builder, builder.costs
        self._visits: dict[int, float] = {}  # by the size of the tree

    def tree_query(self, whole: Tree) -> float:
        """What a query costs in the tree over all the rows."""
        visits = self._visits[self._costs.rows] = whole.visits(self.queries, self.want)
        return self._costs.tree_query(visits, self.want)

    def tree_promises(self, affordable: float, budget: float) -> bool:
        """Whether a query may cost less in a tree, by as many sample trees as `budget` pays for."""
        costs, count = self._costs, self._costs.rows

        def will_do(visits: float) -> bool:
            return costs.tree_query(visits, self.want) < affordable

        if count in self._visits:
            return will_do(self._visits[count])
        visiting_all = len(self.queries) * costs.tree_query(2 * count / LEAF_ROWS, self.want)
        if count <= UNSAMPLED_ROWS and costs.growing(count) + visiting_all < budget:
            return True
        size, before, foretold = max(256, 8 * self.want.k), 0.0, math.inf
        while size < count and not will_do(foretold):
            budget -= costs.growing(size)
            if budget < 0:
                return will_do(foretold / FORECAST_EXCESS)
            if size not in self._visits:
                self._visits[size] = self._builder.tree(1, size).visits(self.queries, self.want)
            visits = self._visits[size] + 1
            if before:
                foretold = visits * min(max(visits / before, 1), 4) ** math.log(count / size, 4)
            unpruned = before and visits * LEAF_ROWS > 1.2 * size and size * TELLING_EVERY > count
            if unpruned or not will_do(visits):
                break
            size, before = 4 * size, visits
        return will_do(foretold)

    def surplus(self, scan: Scan) -> float:
        """What the coarseness of its code costs a query, by a scan of all the rows or a sample.

        In a sample the k-th lies farther out, where rows are denser, so that errs high.
        """
        queries = self.queries[:: 1 if self.expected >= QUERIES_FOR_ALL else 2]
        want, costs = self.want, self._costs
        if scan.is_exact(queries):
            return 0
        share = len(scan) / costs.rows
        fewer = want._replace(k=math.ceil(want.k * share), crowd=math.ceil(want.crowd * share))
        listed, measured = scan.try_out(queries, fewer)
        usual, room = LISTED_PER_PLACE * fewer.k + fewer.crowd, room_for(costs.rows, want)
        listed, needless = (listed - usual) / share, (measured / len(queries) - usual) / share
        redone = (listed > room).mean() * (costs.scan_query("float32", want) + RETRY_COST)
        return float(redone + costs.surplus(np.minimum(listed, room).mean(), needless))
