"""Rows far from the examples: isolated examples, and groups of unfamiliar new rows."""

from collections.abc import Iterator

import numpy as np

from nearkin.auditing.findings import NOTE, WARNING, Details, Finding, agreeing, percent
from nearkin.auditing.subject import Subject
from nearkin.features.transform import Transform
from nearkin.model.wording import counted
from nearkin.search import Index
from nearkin.search.sampling import sample_rows
from nearkin.table import Table
from nearkin.table.words import rows_phrase

# An isolated example's nearest row is this many times as far as nine rows in ten have theirs, and
# at least this part of the way to a row drawn at random.
LONELY, FAR = 3.0, 0.6
FEWEST_ROWS = 20
SMALLEST_GROUP, LINKS, LINKED_ROWS = 3, 12, 3_000
TO_LABEL = 5


def _main_difference(subject: Subject, view: Transform, cells: np.ndarray, example: int) -> str:
    """The column that most sets a row of cells apart from an example, and the two values."""
    column = subject.most_different(view, cells, example)
    reading = subject.problem.plan.readings[column]
    own, other = reading.show(cells[column]), subject.cell(example, column)
    return f"{reading.name}: {own or 'empty'}, against {other or 'empty'}"


def isolated(subject: Subject) -> Iterator[Finding]:
    parts = [near for near in subject.parts if near.nearest.size]
    if sum(map(len, parts)) < FEWEST_ROWS:
        return
    examples = np.concatenate([near.rows for near in parts])
    nearest = np.concatenate([near.rows[near.nearest[:, 0]] for near in parts])
    # A row with copies has company.
    distances = np.concatenate([near.distances[:, 0] * (near.counts == 1) for near in parts])
    usual = np.concatenate([near.distances[:, 0] for near in parts])
    at_random = np.sqrt(2 * subject.plain_features.var(axis=0).sum())
    limit = max(LONELY * np.quantile(usual, 0.9), FAR * at_random)
    far = np.flatnonzero(distances > limit)
    if len(far) and len(parts) > 1:  # the nearest row may be in another part
        found = Index(subject.plain_features, copy=False).search(None, 1, rows=examples[far])
        distances[far], nearest[far] = (column[:, 0] for column in found.table())
        far = far[distances[far] > limit]
    if not len(far):
        return
    far = far[np.lexsort((examples[far], -distances[far]))]
    times = distances[far] / np.median(usual)
    lines = (
        (
            subject.numbers[example],
            subject.label_of(example),
            f"row {subject.numbers[other]}, {ratio:,.0f}× the usual distance",
            _main_difference(subject, subject.plain, subject.problem.cells[example], other),
        )
        for example, other, ratio in zip(examples[far], nearest[far], times, strict=True)
    )
    yield Finding(
        "isolated",
        NOTE,
        f"{agreeing(len(far), 'example is', 'examples are')} far from all the others",
        f"With every column counting alike, the nearest row is {'up to ' * (len(far) > 1)}"
        f"{times[0]:,.0f} times as far as is usual. No neighbour can vouch for such a row.",
        "Look for a slip in typing or units. If the row is real, add more like it.",
        subject.positions[examples[far]],
        Details.of(("row", "label", "nearest", "largest difference"), lines, len(far)),
        {"times_usual_distance": times.tolist()},
    )


def unfamiliar(subject: Subject, new: Table) -> Iterator[Finding]:
    cells = subject.read(new)
    rows = np.flatnonzero(subject.fitted.guess(cells).unsure)
    if not len(rows):
        return
    view, features, fences = (
        subject.fitted.transform,
        subject.fitted.features,
        subject.fitted.fences,
    )
    # A cap or a small weight hides a wild number from the model's distance, but not from the plain.
    if fences is not None and fences.crossed(cells[rows]).any(axis=1).mean() > 0.25:
        view, features = subject.plain, subject.plain_features
    points = view.apply(cells[rows])
    distances, nearest = Index(features, copy=False).answer(lambda found: found.table(), points, 1)
    groups = _groups(points, distances[:, 0])
    centres = [_most_central(points, group) for group in groups]
    picks = _spread_out(points, distances[:, 0], centres[: 2 * TO_LABEL])
    numbers = new.row_numbers[rows]
    scattered = np.setdiff1d(np.arange(len(rows)), np.concatenate([rows[:0], *groups]))
    shown = [(f"group {n}", *pair) for n, pair in enumerate(zip(groups, centres, strict=True), 1)]
    if len(scattered):
        shown.append(("scattered", scattered, scattered[distances[scattered, 0].argmax()]))
    lines = (
        (
            name,
            rows_phrase(numbers[members].tolist(), 4),
            f"row {numbers[one]}",
            _main_difference(subject, view, cells[rows[one]], nearest[one, 0]),
        )
        for name, members, one in shown
    )
    share = len(rows) / len(cells)
    together = f"{len(rows) - len(scattered):,} of them form {counted(len(groups), 'group')}"
    yield Finding(
        "unfamiliar-rows",
        WARNING if groups or share > 0.05 else NOTE,
        f"{agreeing(len(rows), 'new row is', 'new rows are')} unlike every example",
        f"The model is unsure of {percent(share)} of the new rows. "
        + (
            f"{together}, which may be a new label or a change in how things are measured."
            if groups
            else "They are scattered, and form no group."
        ),
        f"Label {rows_phrase(numbers[picks].tolist(), len(picks))} of {new.source} next, "
        "and give them to nearkin add.",
        rows,
        Details.of(
            ("where", "new rows", "such as", "largest difference from an example"),
            lines,
            len(shown),
        ),
        {
            "share": share,
            "groups": [rows[g].tolist() for g in groups],
            "label_next": rows[picks].tolist(),
        },
    )


def _groups(points: np.ndarray, reach: np.ndarray) -> list[np.ndarray]:
    """Chains of points that are nearer to each other than to any example, the largest first."""
    linked = sample_rows(len(points), LINKED_ROWS)
    index = Index(points[linked], copy=False)
    distances, nearest = index.answer(lambda found: found.table(), points, min(LINKS, len(linked)))
    near = distances <= 0.8 * np.minimum(reach[:, None], reach[linked][nearest])
    these, those = np.nonzero(near)[0], linked[nearest[near]]
    leaders = np.arange(len(points))
    while not np.array_equal(leaders[these], leaders[those]):
        one, other = leaders[these], leaders[those]
        np.minimum.at(leaders, np.maximum(one, other), np.minimum(one, other))
        while not np.array_equal(leaders, leaders[leaders]):
            leaders = leaders[leaders]
    sizes = np.bincount(leaders)
    large = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes >= SMALLEST_GROUP)]
    return [np.flatnonzero(leaders == leader) for leader in large]


def _most_central(points: np.ndarray, group: np.ndarray) -> int:
    return int(group[np.linalg.norm(points[group] - points[group].mean(axis=0), axis=1).argmin()])


def _spread_out(points: np.ndarray, reach: np.ndarray, firsts: list[int]) -> list[int]:
    """`firsts`, and then each time the point farthest from the examples and the earlier picks."""
    picks: list[int] = []
    while len(picks) < min(max(TO_LABEL, len(firsts)), len(points)):
        if len(picks) >= len(firsts) and picks and not reach.any():
            break
        picks.append(firsts[len(picks)] if len(picks) < len(firsts) else int(reach.argmax()))
        reach = np.minimum(reach, np.linalg.norm(points - points[picks[-1]], axis=1))
    return picks
