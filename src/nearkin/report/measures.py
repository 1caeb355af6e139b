"""The figures behind the charts and tables."""

from typing import Any, NamedTuple, Protocol

import numpy as np

from nearkin.errors import InputError
from nearkin.model import Fitted, Scorer
from nearkin.model.trials import tallies_of_examples
from nearkin.search import Neighbours
from nearkin.validation.problem import Problem
from nearkin.validation.repeats import kinds_of_row
from nearkin.validation.score import Tally

KS = (1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 100, 200, 500)
MOST_LABELS, MOST_COLUMNS = 30, 16
OTHERS = "(others)"
HARDEST, HARD_CANDIDATES, HARD_NEIGHBOURS, HARD_COLUMNS = 6, 10_000, 5, 7


class HasFitted(Protocol):
    """What `nearkin.fit` returns."""

    fitted: Fitted


class Bar(NamedTuple):
    name: str
    share: float
    aside: str = ""


class HardRow(NamedTuple):
    """An example that the others answer worst. `lines` are its own and then its neighbours'."""

    number: int
    label: str
    guess: str
    own_share: float
    guess_share: float
    headings: list[str]
    lines: list[list[str]]


def label_names(fitted: Fitted) -> list[str]:
    return [str(label) for label in fitted.examples.classes.tolist()]


def fresh_problem(fitted: Fitted) -> Problem:
    if fitted.problem is None:
        raise InputError(
            "This needs a model straight from nearkin.fit. One that was loaded, added to, "
            "condensed or fitted in parts does not know which rows must be left out together. Fit "
            "it again from one table, without keep= or on_disk=."
        )
    return fitted.problem


def score_against_k(fitted: Fitted) -> dict[int, Tally]:
    """The honest score at the model's k and at others around it."""
    problem, own = fresh_problem(fitted), fitted.settings.k
    most = min(max(50, 3 * own), len(problem.labels) - 1)
    ks = sorted({own, *(k for k in KS if k <= most and not 0.8 < k / own < 1.25)})
    tallies = tallies_of_examples(Scorer(problem, fitted.crossing), fitted.examples.classes, ks)
    # Each fold was scored at the k that it chose, so the headline need not lie on this curve.
    return dict(zip(ks, tallies, strict=True))


def shown_labels(tally: Tally) -> np.ndarray:
    """Every label or, if they are too many, those involved in most mistakes."""
    truth, guesses, counts = tally.outcomes.T
    mistakes, size = counts * (truth != guesses), len(tally.labels)
    involved = np.bincount(truth, mistakes, size) + np.bincount(guesses, mistakes, size)
    return np.sort(np.argsort(-involved, kind="stable")[:MOST_LABELS])


def confusion(tally: Tally) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The answers, each shown label's count of them, and how deep to shade each count (0 to 1).

    The answers are the shown labels and then, if there are others, one for them all.
    """
    labels = shown_labels(tally)
    size, partial = len(labels), len(labels) < len(tally.labels)
    places = np.full(len(tally.labels), size)
    places[labels] = np.arange(size)
    truth, guesses, counts = tally.outcomes.T
    table = np.zeros((size + 1, size + 1), np.intp)
    np.add.at(table, (places[truth], places[guesses]), counts)
    table = table[:size, : size + partial]
    shares = table / np.maximum(table.sum(axis=1, keepdims=True), 1)
    # Mistakes are mostly a small share, which a straight scale would leave invisible.
    depths = np.where(np.eye(*table.shape, dtype=bool), shares, np.sqrt(shares))
    return [*map(str, tally.labels[labels].tolist()), *[OTHERS] * partial], table, depths


def recall_bars(tally: Tally) -> list[Bar]:
    """The labels' recalls, the best first; of too many labels, the worst."""
    scored: list[tuple[Any, Any]] = [pair for pair in tally.per_label.items() if pair[1].rows]
    scored.sort(key=lambda pair: (-pair[1].recall, pair[1].rows))
    return [
        Bar(str(label), score.recall, f"{round(score.recall * score.rows):,} of {score.rows:,}")
        for label, score in scored[-MOST_LABELS:]
    ]


def precision_bars(tally: Tally) -> list[Bar]:
    """The precision of each label that was ever the answer, the best first."""
    bars = [Bar(str(label), score.precision) for label, score in tally.per_label.items()]
    return sorted((bar for bar in bars if not np.isnan(bar.share)), key=lambda bar: -bar.share)


def column_bars(fitted: Fitted, weights: np.ndarray) -> list[Bar]:
    """The columns with the greatest `weights`."""
    names = fitted.examples.schema.names
    order = np.argsort(-weights, kind="stable")[:MOST_COLUMNS]
    return [Bar(names[column], float(weights[column])) for column in order]


def one_of_each(fitted: Fitted, rows: np.ndarray) -> np.ndarray:
    """`rows`, less any with the cells and the label of an earlier one."""
    examples = fitted.examples
    kinds = kinds_of_row(np.column_stack([examples.cells[rows], examples.labels[rows]]))
    return rows if kinds is None else rows[kinds == np.arange(len(rows))]


def hardest_rows(fitted: Fitted) -> list[HardRow]:
    """Examples that get least of their own vote when left out, and have the closest rivals."""
    problem, k = fresh_problem(fitted), fitted.settings.k
    rows = problem.rows[:HARD_CANDIDATES]
    rows = rows[problem.label_counts[problem.labels[rows]] > 1]
    rows = one_of_each(fitted, rows)
    hard: list[tuple[float, float, float, int, Neighbours]] = []
    for positions, found in fitted.held_out().batches(
        rows, max(k, HARD_NEIGHBOURS), most=fitted.voters.batch_size
    ):
        batch, outcome = rows[positions], fitted.vote(found.cut(k))
        table = outcome.probabilities
        own, best = table[np.arange(len(batch)), problem.labels[batch]], table.max(axis=1)
        wrong = np.flatnonzero((outcome.winners != problem.labels[batch]) & (outcome.winners >= 0))
        nearest = found.nearest
        for at in wrong[np.lexsort((nearest[wrong], -best[wrong], own[wrong]))[:HARDEST]]:
            hard.append((own[at], -best[at], nearest[at], batch[at], found.take(np.array([at]))))
    hard.sort(key=lambda entry: entry[:4])
    return [_hard_row(fitted, row, found) for *_, row, found in hard[:HARDEST]]


def _rounded(cell: float) -> float:
    """To few digits, but not so few as to lose those of a large number or a time."""
    return float(f"{cell:.{5 if abs(cell) < 100 else 12}g}")


def _hard_row(fitted: Fitted, row: int, found: Neighbours) -> HardRow:
    examples, names = fitted.examples, label_names(fitted)
    outcome = fitted.vote(found.cut(fitted.settings.k))
    listed = found.cut(HARD_NEIGHBOURS).first()
    # A row that stands for a crowd of identical ones is listed once.
    others = dict(zip(listed.rows.tolist(), listed.distances.tolist(), strict=True))
    columns = np.sort(np.argsort(-fitted.account.column_weights, kind="stable")[:HARD_COLUMNS])
    readings = [examples.schema.readings[column] for column in columns]

    def line(example: int, distance: str) -> list[str]:
        cells = zip(readings, examples.cells[example, columns], strict=True)
        values = [reading.show(_rounded(cell)) for reading, cell in cells]
        number, label = examples.row_numbers[example], names[examples.labels[example]]
        return [str(number), label, distance, *values]

    return HardRow(
        int(examples.row_numbers[row]),
        names[examples.labels[row]],
        names[outcome.winners[0]],
        float(outcome.probabilities[0, examples.labels[row]]),
        float(outcome.probabilities[0].max()),
        ["row", "label", "distance", *(reading.name for reading in readings)],
        [line(row, ""), *(line(other, f"{distance:.3g}") for other, distance in others.items())],
    )
