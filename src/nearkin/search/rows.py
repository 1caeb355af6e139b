"""The edge of the search: any numeric table becomes finite, C-ordered floats, or is refused."""

import numpy as np
from numpy.typing import ArrayLike

from nearkin.errors import InputError
from nearkin.search.metrics import Metric, write_directions
from nearkin.search.threads import over_rows

# Compiled routes number rows with 32 bits.
MOST_ROWS = 2**31 - 1024


def as_matrix(values: ArrayLike, what: str, width: int | None = None) -> np.ndarray:
    """`values` as a 2-D array of numbers, not yet checked for NaN; `what` names it in errors."""
    try:
        matrix = np.asarray(values)
        if matrix.dtype.kind == "O":
            matrix = matrix.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"The {what} must be equally long rows of numbers: {error}") from None
    if matrix.dtype.kind not in "fiub":
        raise InputError(f"The {what} must be real numbers, not {matrix.dtype}.")
    if matrix.ndim != 2 or not matrix.shape[1]:
        raise InputError(
            f"The {what} must be rows of one or more columns, but have shape {matrix.shape}. "
            "Write one row as [[1, 2, 3]], and one column as [[1], [2], [3]]."
        )
    if width is not None and matrix.shape[1] != width:
        raise InputError(
            f"The {what} have {matrix.shape[1]} columns, but the examples have {width}. "
            "Give the same columns in the same order."
        )
    return matrix


def prepare(
    matrix: np.ndarray, what: str, metric: Metric, threads: int | None, *, copy: bool
) -> np.ndarray:
    """The rows that routes measure: float32 where that holds every value, otherwise float64."""
    count, width = matrix.shape
    narrow = np.can_cast(matrix.dtype, np.float32) and not metric.angular
    dtype = np.float32 if narrow else np.float64
    usable = matrix.dtype == dtype and matrix.flags.c_contiguous and matrix.flags.aligned
    shared = usable and not (copy or metric.angular)
    rows = matrix if shared else np.empty((count, width + metric.angular), dtype)

    def fill(piece: slice) -> bool:
        if metric.angular:
            return write_directions(matrix[piece], rows[piece])
        if not shared:
            rows[piece] = matrix[piece]
        return bool(np.isfinite(rows[piece]).all())

    if not all(over_rows(fill, matrix.shape, threads)):
        row, column = divmod(int(np.argmin(np.abs(matrix) <= np.finfo(dtype).max)), width)
        found = "NaN" if np.isnan(matrix[row, column]) else "infinity"
        raise InputError(
            f"The {what} contain {found}, first at row {row}, column {column} (counting from 0). "
            "Fill in or drop such values; nearkin.fit takes tables with gaps as they are."
        )
    return rows
