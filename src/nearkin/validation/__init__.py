"""Honest scores, and the choices that are made by them.

- `separation` says which rows may not vouch for each other: copies (`repeats`), the rows of one
  group, and neighbouring moments of a recording (`recordings`).
- `leaks` finds columns that would get around those rules.
- `held_out` finds each example's neighbours under those rules.
- `crossing` sets up trials (`judging`), each of which learns its `spaces` from some rows. By the
  `losses` of other rows, `choosing` picks a distance and `voting` a way to vote. Yet other rows
  give the `score`.
- `unsure` and `conformal` calibrate the distance limit and the sets of labels.
- `condensing` and `prototypes` keep a few examples, and score them.
"""
