"""A flat map of the examples, and which label wins at each place on it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nearkin.auditing.mislabels.shapes import main_axes
from nearkin.errors import InputError
from nearkin.model import Fitted
from nearkin.report.measures import one_of_each
from nearkin.search import Index
from nearkin.search.blas import one_blas_thread
from nearkin.table import Reading
from nearkin.table.names import match_names, suggestion
from nearkin.table.words import quoted
from nearkin.validation.separation import sample, shuffled
from nearkin.vote import Voters, vote

VOTERS, DOTS = 4_000, 1_500
GRID_WIDTH, GRID_HEIGHT = 441, 241
# Places are first asked this far apart. It divides the grid's sides, less one.
COARSE = 4
KS = (3, 9, 27, 60)
# Real columns are easier to read than a projection, so they are preferred unless this much worse.
WORTH_PROJECTING = 0.03
MARGIN = 0.05


class Regions(NamedTuple):
    points: np.ndarray
    """Shape (dots, 2): a fair sample of the examples, in random order."""
    labels: np.ndarray
    xs: np.ndarray
    ys: np.ndarray
    winners: np.ndarray
    """Shape (ys, xs)."""
    readings: tuple[Reading, ...]
    """The two columns on the axes; none for a projection."""
    exact: bool
    """Whether the model itself gave the winners. Otherwise the dots voted, on the flat map."""
    accuracy: float
    """The share of the dots that such a vote among the others gets right."""

    @property
    def beyond(self) -> int:
        """How many of the dots to draw lie off the map."""
        low, high = (self.xs[0], self.ys[0]), (self.xs[-1], self.ys[-1])
        return int(((self.points[:DOTS] < low) | (self.points[:DOTS] > high)).any(axis=1).sum())


class _Map(NamedTuple):
    points: np.ndarray
    labels: np.ndarray
    columns: tuple[int, ...]
    k: int
    accuracy: float


def regions(fitted: Fitted, columns: Sequence[str] | None = None) -> Regions:
    """Map two named columns, or else whichever tells more: the two heaviest, or a projection."""
    examples = fitted.examples
    order = shuffled(examples.cells, examples.labels)
    rows = order[np.isin(order, sample(order, examples.labels, VOTERS))]
    # Copies would vouch for each other, and so flatter any view.
    if fitted.problem is not None and fitted.problem.separation.copies is not None:
        rows = one_of_each(fitted, rows)
    numbers = fitted.transform.numbers
    if columns is not None:
        chosen = _of_columns(fitted, rows, positions_of(fitted, columns))
        if chosen is None:
            raise InputError("No example has a number in both columns. Choose two others.")
    else:
        chosen = _scored(fitted, _projection(fitted, rows), rows, ())
        if len(numbers) >= 2:
            pair = _best_pair(fitted, rows)
            whole = len(examples.schema.names) == 2
            if pair and (whole or pair.accuracy >= chosen.accuracy - WORTH_PROJECTING):
                chosen = pair
    xs, ys = map(_span, chosen.points[:DOTS].T, (GRID_WIDTH, GRID_HEIGHT))
    exact = len(chosen.columns) == len(examples.schema.names)

    def ask(places: np.ndarray) -> np.ndarray:
        if exact:
            return fitted.guess(places[:, np.argsort(chosen.columns)]).winners
        return _winners(fitted, chosen.points, chosen.labels, places, chosen.k)

    winners = _filled(xs, ys, chosen, ask)
    readings = tuple(examples.schema.readings[column] for column in chosen.columns)
    return Regions(chosen.points, chosen.labels, xs, ys, winners, readings, exact, chosen.accuracy)


def _filled(
    xs: np.ndarray, ys: np.ndarray, dots: _Map, ask: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """The winners on a grid. A square takes its corners' winner, unless they or its dots differ."""

    def fine(squares: np.ndarray) -> np.ndarray:
        return squares.repeat(COARSE, axis=0).repeat(COARSE, axis=1)[: len(ys), : len(xs)]

    grid = np.stack(np.meshgrid(xs, ys), axis=2)
    corners = grid[::COARSE, ::COARSE]
    coarse = ask(corners.reshape(-1, 2)).reshape(corners.shape[:2])
    around = sliding_window_view(np.pad(coarse, (0, 1), "edge"), (2, 2))
    mixed = np.ptp(around, axis=(2, 3)) > 0
    up = ys[COARSE::COARSE].searchsorted(dots.points[:, 1])
    across = xs[COARSE::COARSE].searchsorted(dots.points[:, 0])
    strays = coarse[up, across] != dots.labels
    mixed[up[strays], across[strays]] = True
    winners, unsettled = fine(coarse), fine(mixed)
    winners[unsettled] = ask(grid[unsettled])
    return winners


def positions_of(fitted: Fitted, columns: Sequence[str]) -> tuple[int, ...]:
    """Where two named columns of numbers are among the model's."""
    numbers = fitted.transform.numbers.tolist()
    names = [fitted.examples.schema.names[column] for column in numbers]
    if isinstance(columns, str) or len(set(columns)) != 2 or len(columns) != 2:
        raise InputError("The map needs two different columns: one across, and one up.")
    positions = []
    for name, place in zip(columns, match_names(list(map(str, columns)), names), strict=True):
        if place is None:
            advice = suggestion(str(name), names, "columns of numbers")
            raise InputError(f"The model has no column of numbers {quoted(name)}. {advice}")
        positions.append(numbers[place])
    return tuple(positions)


def _best_pair(fitted: Fitted, rows: np.ndarray) -> _Map | None:
    """Of the few heaviest columns, the two that best tell the labels apart."""
    numbers, cells = fitted.transform.numbers, fitted.examples.cells[rows[:600]]
    heaviest = numbers[np.argsort(-fitted.account.column_weights[numbers], kind="stable")[:8]]
    if cells.shape[1] > 2:
        # Dots would pile up on a column with few values, or with one that most rows share.
        tallies = [np.unique_counts(cells[:, column]).counts for column in heaviest]
        heaviest = heaviest[[len(t) > 5 and 2 * t.max() < len(cells) for t in tallies]][:4]
    pairs = [(int(a), int(b)) for a in heaviest for b in heaviest if a < b]
    trials = [trial for pair in pairs if (trial := _of_columns(fitted, rows[:600], pair))]
    best = max(trials, key=lambda trial: trial.accuracy, default=None)
    return best and _of_columns(fitted, rows, best.columns)


def _of_columns(fitted: Fitted, rows: np.ndarray, columns: tuple[int, ...]) -> _Map | None:
    transform = fitted.transform
    places = transform.numbers.searchsorted(columns)
    cells = fitted.examples.cells[rows[:, None], columns].astype(np.float64)
    points = np.clip(cells, transform.low[places], transform.high[places])
    filled = np.isfinite(points).all(axis=1)
    return _scored(fitted, points[filled], rows[filled], columns) if filled.any() else None


@one_blas_thread()
def _projection(fitted: Fitted, rows: np.ndarray) -> np.ndarray:
    """The two directions along which the labels differ most, for their own spread."""
    features = fitted.transform.apply(fitted.examples.cells[rows])
    labels = fitted.examples.labels[rows]
    points = np.zeros((len(rows), 2))
    if np.ptp(features, axis=0).any():
        # Otherwise one heavy column with a few far values would take an axis for itself.
        features = features[:, np.ptp(features, axis=0) > 0]
        features = features / np.abs(features).max(axis=0)  # or their squares might overflow
        features = main_axes(np.tanh((features - features.mean(axis=0)) / features.std(axis=0) / 2))
        centres = np.zeros((len(fitted.examples.classes), features.shape[1]))
        np.add.at(centres, labels, features)
        between = centres[labels] / np.bincount(labels)[labels, None]
        within, total = (features - between).T @ (features - between), features.T @ features
        ridge = (0.05 + features.shape[1] / len(rows)) * np.trace(total) / len(total)
        whiten = np.linalg.inv(np.linalg.cholesky(within + ridge * np.eye(len(total))))
        # Two labels differ along one direction only; a little of the total spread offers others.
        spread = whiten @ (between.T @ between + 1e-3 * total) @ whiten.T
        views = (features @ whiten.T @ np.linalg.eigh(spread)[1][:, :-9:-1]).T
        points[:, 0] = views[0]
        if len(views) > 1:
            points[:, 1] = views[1] if len(centres) > 2 else max(views[1:], key=_evenness)
    return points


def _evenness(values: np.ndarray) -> float:
    """How well dots at these places would fill an axis."""
    return float(np.sqrt(np.histogram(values, 20)[0]).sum())


def _scored(fitted: Fitted, points: np.ndarray, rows: np.ndarray, columns: tuple[int, ...]) -> _Map:
    labels = fitted.examples.labels[rows]
    accuracies = {
        k: float(np.mean(_winners(fitted, points, labels, None, k) == labels))
        for k in KS
        if 3 * k <= len(rows)
    } or {1: np.nan}
    # A larger k draws calmer borders, so it may be a little worse.
    best = max(accuracies.values())
    k = max(k for k, accuracy in accuracies.items() if not accuracy < best - 0.01)
    return _Map(points, labels, columns, k, accuracies[k])


def _winners(
    fitted: Fitted, points: np.ndarray, labels: np.ndarray, places: np.ndarray | None, k: int
) -> np.ndarray:
    """The vote of the dots at some places or, with None, at each dot without it."""
    sizes = np.array([np.ptp(_span(values, 2)) for values in points.T])
    voters = Voters(labels, len(fitted.examples.classes))
    return Index(points / sizes).answer(
        lambda found: (vote(found, voters).winners,),
        None if places is None else places / sizes,
        k,
        most=voters.batch_size,
    )[0]


def _span(values: np.ndarray, count: int) -> np.ndarray:
    """Even steps over the values, short of any few that would squeeze the rest into a corner."""
    low, high = np.quantile(values, [0.015, 0.985], method="nearest")
    reach = (high - low) / 2 if high > low else np.inf
    inside = values[(values >= low - reach) & (values <= high + reach)]
    low, high = inside.min(), inside.max()
    margin = MARGIN * (high - low) or max(abs(low), 1.0)
    return np.linspace(low - margin, high + margin, count)
