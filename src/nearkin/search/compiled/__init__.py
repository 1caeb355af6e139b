"""The compiled routes. Importing any module here imports Numba.

A search runs: `coding` turns rows into small codes, `scan` or `tree` scores the codes and keeps a
`shortlist` of rows that the `bounds` cannot rule out, and `confirm` measures those in float64.
`direct` does the same with no coding. `choosing` says which of the three it is to be, from their
`costs` and a `trial`.

A *score* is a 32-bit integer that rises with the distance between two codes: a sum for integer
codes, and the bits of a float32 for float codes (non-negative floats order as their bits do). A
query's *gate* is the highest score that a true neighbour could have.
"""
