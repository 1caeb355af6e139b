"""Learning from labels, written into a transform: weights, blends and categories' profiles."""

from dataclasses import replace

import numpy as np

from nearkin.features.categories import OWN_AXES, code_rows, label_profiles
from nearkin.features.learning import Pool, learn_mixing, learn_weights
from nearkin.features.transform import Transform
from nearkin.search.blas import one_blas_thread

# A feature whose weight is under this share of the greatest only slows the search.
NEGLIGIBLE = 0.01
# Wider runs of numbers are blended down to this many features.
MOST_BLENDS = 64
# A larger matrix has more entries than a quick fit can settle.
MOST_ENTRIES = 300_000
# With this few rows for each feature, the correlations between features are taken to be noise.
ROWS_TO_CORRELATE = 5
# How much more the squared distance counts along the direction that best parts the labels.
STRETCH = 3


def has_many_categories(transform: Transform) -> bool:
    return any(map(_is_long, transform.codes))


def profiled(
    transform: Transform, cells: np.ndarray, labels: np.ndarray, classes: int
) -> Transform:
    """In columns of many categories, add to each code the mix of labels that its rows have."""
    tables = list(transform.codes)
    for position, (column, codes) in enumerate(zip(transform.categories, tables, strict=True)):
        if _is_long(codes):
            profiles = label_profiles(code_rows(cells[:, column]), labels, len(codes), classes)
            size = np.linalg.norm(codes, axis=1).max()
            tables[position] = np.hstack([codes / 2, profiles * size])
    return replace(transform, codes=tuple(tables))


@one_blas_thread()
def weights_for(transform: Transform, cells: np.ndarray, pool: Pool) -> np.ndarray:
    """Learnt weights, with 0 for each feature that hardly counts."""
    features = _offsets(transform, cells)
    weights = learn_weights(features, pool)
    varies = features.min(axis=0) < features.max(axis=0)
    return np.where(weights < NEGLIGIBLE * weights[varies].max(initial=0), 0, weights)


def weighted(transform: Transform, weights: np.ndarray) -> Transform:
    """Multiply each feature by its weight, and drop those of weight 0."""
    numbers, gaps, *axes = (weights[run] for run in _runs(transform))
    kept = np.flatnonzero(numbers)
    return replace(
        transform,
        numbers=transform.numbers[kept],
        fill=transform.fill[kept],
        low=transform.low[kept],
        high=transform.high[kept],
        prescale=None if transform.prescale is None else transform.prescale[kept],
        curves=transform.curves and tuple(transform.curves[position] for position in kept),
        offset=transform.offset[kept],
        factor=(transform.factor * numbers)[kept],
        gaps=transform.gaps[gaps > 0],
        gap_weights=(transform.gap_weights * gaps)[gaps > 0],
        codes=tuple(map(_weighted_codes, transform.codes, axes)),
    )


def _weighted_codes(codes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Every table keeps an axis, if only of zeros."""
    return (codes * weights)[:, weights > 0 if weights.any() else [0]]


def can_blend(transform: Transform) -> bool:
    widths = [len(transform.numbers), *(codes.shape[1] for codes in transform.codes)]
    blended_width = transform.width - max(widths[0] - MOST_BLENDS, 0)
    return max(widths) > 1 and transform.width * blended_width <= MOST_ENTRIES


@one_blas_thread()
def mixing_for(transform: Transform, cells: np.ndarray, pool: Pool) -> np.ndarray:
    """A learnt matrix that blends numbers with numbers, and each category's code within itself."""
    features = _offsets(transform, cells)
    count, width = len(transform.numbers), transform.width
    blends = min(count, MOST_BLENDS)
    start = np.eye(width)[:, count - blends :]
    if blends < count:
        start[:count, :blends] = main_directions(features[:, :count], blends)
    if blends > 1:
        axes = start[:count, :blends]
        axes[:] = axes @ _first_blend(features[:, :count] @ axes, pool)
    runs = np.concatenate([np.full(r.stop - r.start, n) for n, r in enumerate(_runs(transform))])
    free = (runs[:, None] == runs[count - blends :]) & ((runs != 1)[:, None] | (start != 0))
    return learn_mixing(features, pool, start, free)


def blended(transform: Transform, matrix: np.ndarray) -> Transform:
    """Follow a transform by a matrix from `mixing_for`."""
    numbers, *others = _runs(transform)
    lost = len(matrix) - matrix.shape[1]
    mixing = matrix[numbers, : numbers.stop - lost].copy()
    gaps, *blocks = (matrix[run, run.start - lost : run.stop - lost] for run in others)
    return replace(
        transform,
        factor=transform.factor if len(mixing) > 1 else transform.factor * mixing.ravel(),
        mixing=mixing if len(mixing) > 1 else None,
        gap_weights=transform.gap_weights * np.abs(gaps.diagonal()),
        codes=tuple(codes @ block for codes, block in zip(transform.codes, blocks, strict=True)),
    )


def _offsets(transform: Transform, cells: np.ndarray) -> np.ndarray:
    """Features less the first row's, so that a huge constant leaves no rounding error behind."""
    features = transform.apply(cells)
    return features - features[0]


def _is_long(codes: np.ndarray) -> bool:
    return len(codes) > OWN_AXES + 2


def _runs(transform: Transform) -> list[slice]:
    """Where the numbers, the gaps and each column of categories lie among the features."""
    sizes = [len(transform.numbers), len(transform.gaps), *(c.shape[1] for c in transform.codes)]
    ends = np.cumsum(sizes).tolist()
    return [slice(end - size, end) for end, size in zip(ends, sizes, strict=True)]


def _first_blend(points: np.ndarray, pool: Pool) -> np.ndarray:
    """A matrix under which columns that move together within a label count once, and directions in
    which the labels' means differ count for more. Gradient steps would be slow to find either."""
    if (points == points[0]).all():
        return np.eye(points.shape[1])
    shares, means = pool.label_means(points)
    within = points - means[np.unique_inverse(pool.labels).inverse_indices]
    spreads = np.maximum(within.std(axis=0), 1e-3 * within.std() or 1)
    within /= spreads
    sizes, axes = np.linalg.eigh(within.T @ within / len(points))
    doubt = min(ROWS_TO_CORRELATE * len(sizes) / len(points) + 0.01, 1)
    whitening = (axes / np.sqrt(np.maximum(sizes, 0) * (1 - doubt) + doubt)) @ axes.T

    between = (means - shares @ means) / spreads @ whitening
    sizes, axes = np.linalg.eigh((between.T * shares) @ between)
    sizes = np.maximum(sizes - len(shares) / pool.evidence, 0)
    stretching = (axes * np.sqrt(1 + STRETCH * sizes / (sizes.max() or 1))) @ axes.T

    blend = whitening @ stretching / spreads[:, None] * spreads
    before, after = points.var(axis=0).sum(), (points @ blend).var(axis=0).sum()
    return blend * (np.sqrt(before / after) if after else 1)


def main_directions(features: np.ndarray, count: int) -> np.ndarray:
    """About the `count` directions in which the rows differ most, by subspace iteration."""
    points = (features - features.mean(axis=0)).astype(np.float32)
    # Random blends of the rows are a start that does not depend on the order of the columns.
    blends = np.random.default_rng(0).standard_normal((len(points), count), np.float32)
    directions = points.T @ blends
    for _ in range(3):
        directions = points.T @ (points @ np.linalg.qr(directions).Q)
    return np.linalg.qr(directions).Q
