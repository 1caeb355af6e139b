"""An index's rows at one moment: their copies and routes, and how a request is met from them."""

import math
from collections.abc import Callable

import numpy as np

from nearkin.errors import InputError
from nearkin.search.batches import search_in_batches
from nearkin.search.copies import copies_per_row, find_copies, grouping_cost
from nearkin.search.metrics import Metric
from nearkin.search.neighbours import TIE, Neighbours
from nearkin.search.plain import Plain
from nearkin.search.planning import Planner
from nearkin.search.request import Request
from nearkin.search.route import Want

Visit = Callable[[np.ndarray, Neighbours], None]

# Up to this many rows, copies cost a search less than grouping them costs the vote.
UNGROUPED_ROWS = 128
# Building a route takes about as long as this many plain queries over the same rows.
BUILD_IN_QUERIES = 4
# Stands for k in the cost of a radius.
USUAL_CROWD = 50


class Snapshot:
    """If `grouped`, routes search one row of each kind. Rows added since are searched plainly."""

    def __init__(
        self, rows: np.ndarray, metric: Metric, route: str, threads: int | None, grouped: bool
    ) -> None:
        self._count = self._kinds = len(rows)
        self._metric, self._route, self._grouped = metric, route, grouped
        self._copies, distinct, self._rarest = None, None, 1
        if grouped and len((copies := find_copies(rows, threads)).members):
            self._copies, distinct = copies, copies.distinct_rows()
            self._kinds = len(distinct)
            if len(copies.members) == len(rows):
                self._rarest = int(np.diff(copies.starts).min())
        self._copies_per_row = 0 if grouped or len(rows) <= UNGROUPED_ROWS else copies_per_row(rows)
        self._planner = Planner(rows, distinct, metric.p, route)
        self._plain_pairs, self._spent_on_copies = 0, 0.0

    def renewed(self, rows: np.ndarray, request: Request, threads: int | None) -> "Snapshot":
        """This snapshot, until added rows or ungrouped copies have cost what a new one does."""
        (count, width), queries = rows.shape, len(request.queries)
        self._plain_pairs += queries * (count - self._count)
        self._spent_on_copies += queries * self._cost_of_copies(width, request.k or USUAL_CROWD)
        grouped = request.leave_copies or self._spent_on_copies > grouping_cost(count, width)
        outgrown = self._plain_pairs > (0 if request.leave_copies else BUILD_IN_QUERIES * count)
        if outgrown or (grouped and not self._grouped):
            return Snapshot(rows, self._metric, self._route, threads, grouped or self._grouped)
        return self

    def _cost_of_copies(self, width: int, k: int) -> float:
        """Rough nanoseconds that a query spends on scoring and listing copies, less on groups."""
        copies = self._copies_per_row
        scored = self._count * copies / (1 + copies)
        return max(scored * (0.02 + 0.005 * width) + copies * (40 + width) - 40 * k, 0)

    def search(
        self,
        rows: np.ndarray,
        request: Request,
        visit: Visit,
        threads: int | None,
        most: int | None,
    ) -> None:
        """Call `visit(positions, neighbours)` until every query has been met."""
        k, leaving = request.k, int(request.own is not None)
        if request.leave_copies and self._metric.angular:
            leaving = self._most_at_zero(request.queries, threads)
        radius = math.inf if request.radius is None else self._metric.to_length(request.radius)
        want = Want(
            0 if k is None else k + leaving, radius, self._metric.resolution, request.by_row
        )
        kinds = 0 if k is None else min(-(-k // self._rarest) + leaving, self._kinds)
        added = None
        if len(rows) > self._count:
            added = Plain(rows, np.arange(self._count, len(rows)), self._metric.p)
            most = min(most or len(request.queries), added.batch_size(want, 1))

        def finish(positions: np.ndarray, batch: np.ndarray, found: Neighbours) -> None:
            if self._copies is not None:
                groups = self._copies.group_of[found.rows]
                if groups.max(initial=-1) >= 0:
                    found.groups, found.copies = groups, self._copies
            if added is not None:
                found = Neighbours.merge([found, added.search(batch, want, 1, 1)[0]], want.by_row)
            elif found.groups is None and not (leaving or self._metric.angular):
                found.k = k  # the route's own cut stands
            visit(positions, self._narrow(found, request, positions))

        routed = want._replace(k=kinds)
        search_in_batches(self._planner, request.queries, routed, finish, threads, most)

    def _most_at_zero(self, queries: np.ndarray, threads: int | None) -> int:
        """Multiples of one row have directions that differ by rounding, and so are not grouped."""
        sizes: list[int] = []
        want = Want(0, 0.0, self._metric.resolution)
        search_in_batches(
            self._planner, queries, want, lambda *batch: sizes.append(batch[2].sizes.max()), threads
        )
        return int(max(sizes))

    def _narrow(self, found: Neighbours, request: Request, positions: np.ndarray) -> Neighbours:
        found.distances = self._metric.to_distances(found.distances)
        if request.leave_copies:
            found = found.where(found.distances > 0)
        elif request.own is not None:
            found = found.without(request.own[positions])
        if request.k is not None:
            found = found.cut(request.k)
        elif request.radius is not None and self._metric.angular:
            found = found.where(found.distances <= request.radius * (1 + TIE))
        if found.distances.max(initial=0) == math.inf:
            raise InputError("A distance is too large for float64. Scale the values down.")
        return found
