"""What the compiled routes cost: rough nanoseconds on one core, measured on Zen 5."""

import math
from typing import NamedTuple

from nearkin.search.compiled.direct import lanes_for, row_cost
from nearkin.search.compiled.growing import DISTANT_BYTES
from nearkin.search.compiled.lengths import length_cost
from nearkin.search.compiled.scan import PRIMED_ROWS, pair_cost
from nearkin.search.compiled.tree import visit_cost
from nearkin.search.route import Want


class Costs(NamedTuple):
    """For examples of one shape, whose lengths are by the norm `p` and scores by `scored_p`."""

    rows: int
    width: int
    cell_bytes: int
    p: float
    scored_p: float

    def direct(self, queries: int) -> float:
        return self.rows * -(-queries // lanes_for(self.cell_bytes)) * row_cost(self.width)

    def packing(self) -> float:
        return self.rows * (6 + 0.4 * self.width)

    def growing(self, rows: int) -> float:
        distant = min(0.7 * rows * self.width * self.cell_bytes / DISTANT_BYTES, 2)
        return 1e5 + rows * (1.1 * math.log2(1 + rows / 16) + 1.3 * self.width) * (1 + distant)

    def scan_query(self, dtype: str, want: Want) -> float:
        pairs = self.rows * pair_cost(dtype, self.width, self.scored_p)
        priming = min(self.rows, PRIMED_ROWS) * 0.04
        outdone = want.k * math.log(max(self.rows / PRIMED_ROWS, 1))
        listing = (want.k + want.crowd) * (4 + length_cost(self.width, self.p))
        return pairs + priming + outdone * 25 + want.crowd * 6 + listing + 80

    def surplus(self, listed: float, measured: float) -> float:
        """What rows cost a query that lists, and measures, them only because a code is coarse."""
        each = 4 if self.rows <= PRIMED_ROWS else 15
        return max(listed, 0) * each + max(measured, 0) * length_cost(self.width, self.p)

    def tree_query(self, visits: float, want: Want) -> float:
        listing = (want.k + want.crowd) * (6 + length_cost(self.width, self.p))
        return visits * visit_cost(self.width, self.scored_p) + listing + 90
