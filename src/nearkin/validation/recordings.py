"""Rows in time order, where each is much like the last, and how long that likeness lasts."""

import numpy as np

from nearkin.search.sampling import sample_rows

FEWEST_PAIRS = 40
SAMPLE_PAIRS = 600
# In a recording, adjacent rows of one label differ by under this share of what any two do. It is
# 0.2 on the wall-following robot, and 0.8 to 1 on tables that are shuffled or sorted by label.
ADJACENT_SHARE = 0.5
# The likeness is over once rows differ by this share.
FADED_SHARE = 0.65
# Leaving out more of the table than this would measure its size rather than its order.
LONGEST_SHARE, LONGEST = 1 / 20, 200


def recording_window(
    cells: np.ndarray, categorical: np.ndarray, labels: np.ndarray, declared: bool
) -> int:
    """How many rows each way to leave out with a row: 0 unless the table is a recording.

    Rows are compared with rows of their own label, so sorting by label makes no recording.
    """
    longest = int(min(max(len(cells) * LONGEST_SHARE, 1), LONGEST))
    if len(cells) <= FEWEST_PAIRS:
        return int(declared)
    rows = sample_rows(len(cells) - 1, SAMPLE_PAIRS)
    columns = _unsorted_columns(cells, labels, rows, declared)
    if not len(columns):
        return longest if declared else 0
    by_label = np.argsort(labels, kind="stable")
    counts = np.bincount(labels)
    places = np.random.default_rng(0).integers(counts[labels[rows]])
    strangers = by_label[(np.cumsum(counts) - counts)[labels[rows]] + places]
    landmarks = np.sort(cells[np.ix_(rows, columns)], axis=0).T.copy()
    own = _ranks(cells[np.ix_(rows, columns)], landmarks)

    def differences(others: np.ndarray) -> np.ndarray:
        """From 0 to 1 in each column: by rank, so that no outlier matters."""
        steps = np.abs(_ranks(cells[np.ix_(others, columns)], landmarks) - own)
        return np.where(categorical[columns], steps > 0, steps / len(rows))

    usual = differences(strangers)
    unit = np.maximum(usual.mean(axis=0), 0.02)

    def share_at(lag: int) -> float:
        later = np.minimum(rows + lag, len(cells) - 1)
        apart = (differences(later) / unit).mean(axis=1)
        # Adjacent copies are dealt with as copies.
        fair = (labels[later] == labels[rows]) & (apart > 0)
        baseline = (usual[fair] / unit).mean(axis=1)
        if np.count_nonzero(baseline) < FEWEST_PAIRS // 2:
            return 1.0
        return float(np.median(apart[fair]) / np.median(baseline[baseline > 0]))

    if share_at(1) >= ADJACENT_SHARE and not declared:
        return 0
    window = 2
    while window < longest and share_at(window) < FADED_SHARE:
        window += window // 2
    return min(window, longest)


def _unsorted_columns(
    cells: np.ndarray, labels: np.ndarray, rows: np.ndarray, declared: bool
) -> np.ndarray:
    """Some columns to compare rows by, without those that the table was sorted by."""
    columns = sample_rows(cells.shape[1], 32)
    if declared:
        return columns
    rows = rows[labels[rows] == labels[rows + 1]]
    with np.errstate(invalid="ignore", over="ignore"):
        steps = np.nan_to_num(
            np.sign(cells[np.ix_(rows + 1, columns)] - cells[np.ix_(rows, columns)])
        )
    # Each further key of a sort is in order among the rows that tie on the keys before it.
    while steps.size:
        moves = np.abs(steps).sum(axis=0)
        keys = (np.abs(steps.sum(axis=0)) >= 0.95 * moves) & (moves > 0)
        if not keys.any():
            return columns[moves > 0]
        steps, columns = steps[~steps[:, keys].any(axis=1)][:, ~keys], columns[~keys]
        if not len(steps):
            break
    return columns


def _ranks(cells: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    return np.column_stack(list(map(np.searchsorted, landmarks, cells.T)))
