import math
import os

import pytest

from tests.search import cases

# NEARKIN_CASES=10000 runs the full set.
CASES = int(os.getenv("NEARKIN_CASES", "1000"))
ROUTES = ["plain", "direct", "scan", "tree"]


@pytest.mark.parametrize("shape", cases.SHAPES)
@pytest.mark.parametrize("route", ROUTES)
def test_search_and_vote_agree_with_the_oracle(route, shape, monkeypatch):
    monkeypatch.setattr("nearkin.search.threads.THREADED_COST", 0)  # as if every job were large
    for number in range(-(-CASES // (len(ROUTES) * len(cases.SHAPES)))):
        seed = [number, ROUTES.index(route), list(cases.SHAPES).index(shape)]
        # Copies are grouped at once, or never.
        cost = [-1, math.inf][number % 2]
        monkeypatch.setattr("nearkin.search.snapshot.grouping_cost", lambda *_, cost=cost: cost)
        try:
            cases.check(seed, route, shape)
        except AssertionError as error:
            error.add_note(f"cases.check({seed}, {route!r}, {shape!r})")
            raise
