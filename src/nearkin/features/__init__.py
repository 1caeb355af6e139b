"""From cells to finite numbers, between which a distance means something.

*Cells* are what `table.Schema.read` gives: one float for each column, with NaN for a gap and an
index for a category. *Features* are what the search sees. A `Transform` leads from one to the
other, and is nothing but arrays.

- `spread` summarises a column once; `selection`, `caps`, `fences` and `scales` read the summary.
- `survey` picks the columns to use.
- `categories` gives each category a short vector.
- `plan` joins these into a transform in which every column counts equally.
- `learning` finds the weights, or the blend of columns, that bring rows of one label together, and
  `reshaping` writes them into a transform.
"""
