"""Exact nearest rows, behind one interface: `Index`.

A neighbour is exact when float64 differences of the given values make it so. Four routes find the
same ones, and `planning` picks the cheapest for each job:

- `plain` takes every float64 difference with NumPy. It needs no compiling, so it serves small jobs
  and the browser.
- `compiled.direct` scores the examples where they lie, which pays for a few queries.
- `compiled.scan` packs them first, and then meets many pairs at once in vector registers.
- `compiled.tree` skips boxes of examples that lie too far away, which pays with few columns.

The compiled routes *filter, then confirm*. They score pairs in bytes, shorts or floats, with an
error that has a proven bound. A score only rules rows out; the few that are left get a float64
distance, once.

Ties are collected during the search, so queries have different numbers of neighbours and
`Neighbours` is ragged. Once it pays, identical rows are searched once and come back as one entry
(`Copies`). A query can still tie with every example, so `Index.answer` hands its caller one bounded
batch at a time, and memory never grows as queries × examples.
"""

from nearkin.search.copies import Copies, find_copies
from nearkin.search.index import Index
from nearkin.search.metrics import METRICS, Metric
from nearkin.search.neighbours import TIE, Neighbours

__all__ = ["METRICS", "TIE", "Copies", "Index", "Metric", "Neighbours", "find_copies"]
