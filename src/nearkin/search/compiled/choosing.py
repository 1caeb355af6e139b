"""Which compiled route, and on which code.

A scan's cost follows from the shape of the data. A tree's does not: it is found by growing trees
over ever larger samples and counting what real queries visit.
"""

import math
from functools import cached_property

import numpy as np

from nearkin.search.compiled import coding
from nearkin.search.compiled.costs import Costs
from nearkin.search.compiled.direct import Direct, direct_cost
from nearkin.search.compiled.growing import LEAF_ROWS
from nearkin.search.compiled.scan import Scan, pair_cost
from nearkin.search.compiled.tile import QUERIES
from nearkin.search.compiled.tree import Tree
from nearkin.search.metrics import QUICK_NORMS
from nearkin.search.route import Route, Want
from nearkin.search.sampling import sample_rows
from nearkin.search.threads import allowed_threads

# A choice is made again when this many times more queries, or another k by this factor, have come.
REVIEW = 4
TRIAL_QUERIES = 24
# The part of a scan's cost that may go on finding out whether a tree is better.
TRIAL_SHARE = 0.04
# Samples of so few rows show too little, so the whole tree is tried if that is cheap.
UNSAMPLED_ROWS = 4096
# With this few columns a tree wins on any data, once its building is paid for.
SURE_WIDTH = 5
# Retrying this many queries with more room costs less than building a float32 scan.
PATIENCE = 4
# An integer code that saves a query less than this loses it again on the rows that it lets by.
LEAST_SAVING = 25
# From a job of this cost, trial queries measure how much an integer code leaves to confirm.
TRIED_COST, TRIED_QUERIES = 5e5, 8 * TRIAL_QUERIES
# Any scan lists about this many rows for each place.
LISTED_PER_PLACE = 1.2
# A scan that proves this many times dearer than hoped is weighed against the others again.
DISAPPOINTING = 1.2


class Chooser:
    """Holds the current compiled route over `rows[chosen]` (or all rows)."""

    def __init__(self, rows: np.ndarray, chosen: np.ndarray | None, p: float, pinned: str) -> None:
        self._rows, self._chosen, self._p, self._pinned = rows, chosen, p, pinned
        self._count, self._width = len(rows if chosen is None else chosen), rows.shape[1]
        self._costs = Costs(
            self._count, self._width, p, p if p <= coding.HIGHEST_POWER else math.inf
        )
        self._dtypes = coding.dtypes_for(p, self._width)  # the first is the scan's, until it fails
        self._codings: dict[str, coding.Coding] = {}
        self._route: Scan | Tree | None = None
        self._float_scan: Scan | None = None
        self._query_cost = self._direct_spent = 0.0
        self._surplus = 0.0  # rows that a query lists only because that code is coarse
        self._seen = self._chosen_at = self._chosen_k = self._given_up = 0

    def choose(self, queries: np.ndarray, want: Want, threads: int | None) -> tuple[Route, float]:
        """The route for these queries, and what they will cost on it."""
        self._seen += max(len(queries), QUERIES)
        cost = direct_cost(self._rows, self._count, len(queries))
        if self._stays_direct(cost, len(queries)):
            self._direct_spent += cost
            return Direct(self._rows, self._order(), self._p), cost
        low, high = sorted((want.k + want.crowd + 4, self._chosen_k + 4))
        if self._route is None or self._seen > REVIEW * self._chosen_at or high > REVIEW * low:
            self._chosen_at, self._chosen_k = self._seen, want.k + want.crowd
            # As many queries are expected to come as have come so far.
            self._route = self._cheapest(queries, self._seen, want, threads or allowed_threads())
        return self._route, len(queries) * self._query_cost

    def replace(
        self, route: Route, given_up: np.ndarray, asked: int, want: Want, threads: int
    ) -> Route:
        """Where integer codes were too coarse for some queries, take those by float32."""
        if isinstance(route, Direct) and self._pinned == "auto" and len(given_up) > PATIENCE:
            # Values beyond float32's range look all alike until a coding has scaled them.
            self._direct_spent = math.inf
            return self.choose(given_up, want, threads)[0]
        if not (isinstance(route, Scan) and route.coding.gauge.whole) or route.is_exact(given_up):
            return route
        if len(given_up) > max(asked // 2, QUERIES):
            self._dtypes, self._surplus = ["float32"], 0
            self._route = self._cheapest(given_up, len(given_up), want, threads)
            return self._route
        if self._float_scan is None:
            self._given_up += len(given_up)
            if self._given_up <= PATIENCE:
                return route
            self._float_scan = Scan(
                self._rows, self._order(), self._p, self._coding("float32"), threads
            )
        return self._float_scan

    def _stays_direct(self, cost: float, queries: int) -> bool:
        """Until direct searches have cost what building a route would have."""
        if self._p not in QUICK_NORMS or self._route is not None:
            return False
        if self._pinned != "auto":
            return self._pinned == "direct"
        scanning = queries * self._count * pair_cost(self._dtypes[0], self._width, self._p)
        built = min(self._costs.packing() + scanning, self._costs.growing(self._count))
        return self._direct_spent + cost < built

    def _cheapest(
        self, queries: np.ndarray, expected: int, want: Want, threads: int
    ) -> Scan | Tree:
        trial = queries[sample_rows(len(queries), TRIAL_QUERIES)]
        costs = self._costs
        while self._route is None and len(self._dtypes) > 1:
            saving = costs.scan_query("float32", want) - costs.scan_query(self._dtypes[0], want)
            if saving > LEAST_SAVING and not self._coding(self._dtypes[0]).misfits(trial):
                break
            del self._dtypes[0]
        self._route = self._by_estimate(trial, expected, want, threads)
        while self._disappoints(trial, expected, want):
            finer = expected * costs.scan_query(self._dtypes[1], want) + costs.packing()
            if finer > expected * costs.scan_query(self._dtypes[0], want, self._surplus):
                return self._by_estimate(trial, expected, want, threads)
            self._dtypes, self._surplus = self._dtypes[1:], 0
            self._route = self._by_estimate(trial, expected, want, threads)
        return self._route

    def _disappoints(self, trial: np.ndarray, expected: int, want: Want) -> bool:
        """Whether the route is a scan whose code leaves trial queries much to confirm."""
        scan, hoped = self._route, self._query_cost
        large = expected >= TRIED_QUERIES and expected * hoped > TRIED_COST
        if not (large and isinstance(scan, Scan) and scan.gauge.whole) or scan.is_exact(trial):
            return False
        usual = LISTED_PER_PLACE * want.k + want.crowd
        self._surplus = max(scan.listed(trial[::2], want) - usual, 0)
        return self._costs.scan_query(self._dtypes[0], want, self._surplus) > DISAPPOINTING * hoped

    def _by_estimate(
        self, trial: np.ndarray, expected: int, want: Want, threads: int
    ) -> Scan | Tree:
        dtype = self._dtypes[0]
        scan_query = self._costs.scan_query(dtype, want, self._surplus)
        scan = self._route if isinstance(self._route, Scan) else None
        if scan is not None and scan.coding.dtype != dtype:
            scan = self._float_scan if dtype == "float32" else None
        scan_cost = expected * scan_query + (0 if scan else self._costs.packing())
        if self._pinned != "scan" and (
            tree := self._tree_if_cheaper(trial, expected, scan_cost, want, threads)
        ):
            self._float_scan = None
            return tree
        self._query_cost = scan_query
        if scan is not None:
            return scan
        self._route = None  # its memory is free before the next takes any
        return Scan(self._rows, self._order(), self._p, self._coding(dtype), threads)

    def _tree_if_cheaper(
        self, trial: np.ndarray, expected: int, scan_cost: float, want: Want, threads: int
    ) -> Tree | None:
        tree = self._route if isinstance(self._route, Tree) else None
        affordable = (scan_cost - (0 if tree else self._costs.growing(self._count))) / expected
        if self._pinned == "tree":
            affordable = math.inf
        elif affordable < self._costs.tree_query(3, want):
            return None
        elif tree is None and self._width > SURE_WIDTH:
            visits = self._expected_visits(trial, want, TRIAL_SHARE * scan_cost, affordable)
            if self._costs.tree_query(visits, want) > affordable:
                return None
        tree = tree or Tree(self._rows, self._order(), self._p, self._coding("float32"), threads)
        self._query_cost = self._costs.tree_query(tree.visits(trial, want), want)
        return tree if self._pinned == "tree" or self._query_cost * expected < scan_cost else None

    def _expected_visits(
        self, trial: np.ndarray, want: Want, budget: float, affordable: float
    ) -> float:
        """Extrapolate from sample trees. Growth slows with size, so this errs on the high side."""
        if self._costs.growing(self._count) < budget and self._count <= UNSAMPLED_ROWS:
            return 0
        size, before, expected = max(256, 8 * want.k), 0.0, math.inf
        while size < self._count:
            budget -= self._costs.growing(size)
            if budget < 0:
                # A last look with the whole tree is worth it if the samples came close.
                close = self._costs.tree_query(expected / 3, want) < affordable
                return 0 if close else expected
            sample = Tree(self._rows, self._order(size), self._p, self._coding("float32"), 1)
            visits = sample.visits(trial, want) + 1
            if before:
                growth = min(max(visits / before, 1), 4)
                expected = visits * growth ** math.log(self._count / size, 4)
                hopeless = visits * LEAF_ROWS > 1.2 * size and size * 100 > self._count
                if hopeless or self._costs.tree_query(expected, want) < affordable:
                    break
            size, before = 4 * size, visits
        return expected

    def _order(self, size: int | None = None) -> np.ndarray:
        """A fresh list of the rows to search, or of a sample of them."""
        if size is not None:
            picks = sample_rows(self._count, size)
            return (picks if self._chosen is None else self._chosen[picks]).astype(np.int32)
        if self._chosen is None:
            return np.arange(self._count, dtype=np.int32)
        return self._chosen.astype(np.int32)

    @cached_property
    def _sample(self) -> np.ndarray:
        """Some rows, with each column sorted."""
        return np.sort(self._rows[self._order(coding.SAMPLE_ROWS)], axis=0)

    def _coding(self, dtype: str) -> coding.Coding:
        if dtype not in self._codings:
            self._codings[dtype] = coding.coding_for(self._sample, self._p, dtype)
        return self._codings[dtype]
