"""What the compiled routes cost: rough nanoseconds on one core, measured on Zen 5."""

import math
from typing import NamedTuple

from nearkin.search.compiled.lengths import length_cost
from nearkin.search.compiled.scan import PRIMED_ROWS, pair_cost
from nearkin.search.compiled.tree import visit_cost
from nearkin.search.route import Want


class Costs(NamedTuple):
    """For examples of one shape, whose lengths are by the norm `p` and scores by `scored_p`."""

    rows: int
    width: int
    p: float
    scored_p: float

    def packing(self) -> float:
        return self.rows * (6 + 0.4 * self.width)

    def growing(self, rows: int) -> float:
        return 1e5 + rows * (1.1 * math.log2(1 + rows / 16) + 3 * self.width)

    def scan_query(self, dtype: str, want: Want, surplus: float = 0) -> float:
        """`surplus` rows are listed only because the code is coarse."""
        pairs = self.rows * pair_cost(dtype, self.width, self.scored_p)
        priming = min(self.rows, PRIMED_ROWS) * 0.04
        outdone = want.k * math.log(max(self.rows / PRIMED_ROWS, 1))
        listing = (want.k + want.crowd + surplus) * (4 + length_cost(self.width, self.p))
        return pairs + priming + outdone * 25 + want.crowd * 6 + listing + 80

    def tree_query(self, visits: float, want: Want) -> float:
        listing = (want.k + want.crowd) * (6 + length_cost(self.width, self.p))
        return visits * visit_cost(self.width, self.scored_p) + listing + 90
