"""Examples that are the same as each other, or nearly."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from nearkin.auditing.findings import (
    NOTE,
    SERIOUS,
    WARNING,
    Change,
    Details,
    Finding,
    agreeing,
    percent,
)
from nearkin.auditing.neighbourhoods import Neighbourhoods
from nearkin.auditing.subject import Subject
from nearkin.features.selection import COUNTER, DISTINCT, IDENTIFIER
from nearkin.model.wording import counted
from nearkin.search import Index
from nearkin.validation.repeats import identical_pairs, kinds_of_row
from nearkin.vote import Voters, vote

SERIOUS_CONFLICTS = 0.02
MANY_NEAR = 0.1
SCORED_ROWS = 2_000
# A near copy is at most this share of the way to the neighbour in this place.
NEAR, YARDSTICK = 0.1, 8


def _groups(kinds: np.ndarray, examples: np.ndarray) -> list[np.ndarray]:
    """The `examples` of each kind, the largest groups first."""
    ordered = examples[np.argsort(kinds[examples], kind="stable")]
    groups = np.split(ordered, np.flatnonzero(np.diff(kinds[ordered])) + 1)
    return sorted(groups, key=len, reverse=True)


def _labels_among(subject: Subject, group: np.ndarray) -> str:
    counts = Counter(subject.problem.labels[group].tolist()).most_common()
    if len(counts) == 1:
        return subject.names[counts[0][0]]
    return ", ".join(f"{subject.names[label]} ×{count}" for label, count in counts[:6])


def _listing(subject: Subject, groups: list[np.ndarray]) -> Details:
    lines = ((subject.phrase(g), len(g), _labels_among(subject, g)) for g in groups)
    return Details.of(("identical", "times", "label"), lines, len(groups))


def exact_copies(subject: Subject) -> Iterator[Finding]:
    problem = subject.problem
    kinds, repeats = problem.separation.copies, problem.separation.repeats
    if not repeats:
        return
    different = f"The {len(subject):,} examples hold only {len(subject) - repeats:,} different rows"
    figures = {"copies": repeats, "different": len(subject) - repeats}
    if kinds is None:
        yield Finding(
            "chance-repeats",
            NOTE,
            f"{agreeing(repeats, 'row repeats', 'rows repeat')} an earlier one, as chance would",
            f"{different}. With so few possible values, separate things often measure the same.",
            "Keep them. To tell such rows apart, add columns or measure more finely.",
            figures=figures,
        )
        return
    examples = np.flatnonzero(np.bincount(kinds)[kinds] > 1)
    groups = _groups(kinds, examples)
    most = len(groups[0])
    largest = sum(len(group) == most for group in groups)
    flattered, fair = _nearest_neighbour_scores(subject)
    effect = (
        f"{different}: {agreeing(largest, 'row appears', 'rows appear')} {most:,} times"
        f"{' each' * (largest > 1)}, and every copy casts a vote."
    )
    if percent(flattered) != percent(fair) and flattered > fair:
        effect += (
            f" A test that lets rows meet their own copies is flattered: at k=1 it scores "
            f"{percent(flattered)}, not {percent(fair)}. The scores from nearkin keep copies apart."
        )
    removals = _removals(subject, kinds, examples)
    fix = " --fix does."
    if len(removals) < repeats:
        fix = f" --fix drops the {len(removals):,} whose label and unused columns agree too."
    yield Finding(
        "copies",
        WARNING,
        agreeing(repeats, "row is a copy of an earlier one", "rows are copies of earlier ones"),
        effect,
        "Unless each was a separate observation, keep one of each." + fix * bool(removals),
        subject.positions[examples],
        _listing(subject, groups),
        {
            **figures,
            "groups": [subject.positions[group].tolist() for group in groups],
            "score_with_copies": flattered,
            "score_without_copies": fair,
        },
        removals,
    )


def _removals(subject: Subject, kinds: np.ndarray, examples: np.ndarray) -> list[Change]:
    """A copy stays if it differs in its label, or in anything unused but an id or a counter."""
    problem, schema = subject.problem, subject.fitted.examples.schema
    if identical_pairs(schema.readings, problem.cells, problem.labels, kinds).expected:
        return []  # some may be identical by chance, and nothing tells which
    left_out, rows = subject.fitted.account.left_out, subject.positions[examples]
    ids = [name for name, reason in left_out.items() if reason in (COUNTER, DISTINCT, IDENTIFIER)]
    unused = subject.table.without([*ids, *schema.names, *filter(None, [subject.label_name])])
    keys = [kinds[examples], problem.labels[examples]]
    keys += [column.take(rows).distinct()[1] for column in unused.columns]
    used = zip(schema.readings, schema.match(subject.table).columns, strict=True)
    keys += [reading.unread(column.take(rows)) for reading, column in used if column.texts]
    firsts = kinds_of_row(np.column_stack(keys).astype(np.float64))
    if firsts is None:
        return []
    later = np.flatnonzero(firsts != np.arange(len(firsts)))
    pairs = zip(
        rows[later].tolist(), subject.numbers[examples[firsts[later]]].tolist(), strict=True
    )
    return [Change(row, None, None, f"a copy of row {first}") for row, first in pairs]


def _nearest_neighbour_scores(subject: Subject) -> tuple[float, float]:
    """The accuracy at k=1 when a row may meet its copies, and when it may not."""
    problem = subject.problem
    index, rows = Index(subject.plain_features, copy=False), problem.rows[:SCORED_ROWS]
    voters = Voters(problem.labels, problem.classes)

    def score(leave_copies: bool) -> float:
        (winners,) = index.answer(
            lambda found: (vote(found, voters).winners,),
            None,
            1,
            rows=rows,
            leave_copies=leave_copies,
            most=voters.batch_size,
        )
        return float(np.mean(winners == problem.labels[rows]))

    return score(False), score(True)


def conflicting_copies(subject: Subject) -> Iterator[Finding]:
    problem = subject.problem
    if not problem.separation.repeats:
        return
    kinds = kinds_of_row(problem.cells) if subject.fresh_copies else problem.separation.copies
    assert kinds is not None
    examples = np.flatnonzero(np.isin(kinds, kinds[problem.labels != problem.labels[kinds]]))
    if not len(examples):
        return
    groups = _groups(kinds, examples)
    lost = sum(len(group) - int(np.bincount(problem.labels[group]).max()) for group in groups)
    share = lost / len(subject)
    yield Finding(
        "conflicting-copies",
        NOTE if subject.fresh_copies else SERIOUS if share >= SERIOUS_CONFLICTS else WARNING,
        f"{counted(len(groups), 'set')} of identical rows "
        f"{'has' if len(groups) == 1 else 'have'} more than one label",
        f"No model can tell identical rows apart, so at least {lost:,} of these {len(examples):,} "
        f"rows will be answered wrongly: {percent(share)} of all the examples.",
        "Settle which label is right, or add a column that tells the rows apart.",
        subject.positions[examples],
        _listing(subject, groups),
        {"bound_to_be_wrong": lost, "groups": [subject.positions[g].tolist() for g in groups]},
    )


def near_copies(subject: Subject) -> Iterator[Finding]:
    # Each moment of a recording is nearly a copy of the last, and the scores allow for that.
    if subject.problem.separation.window:
        return
    pairs = sorted(pair for near in subject.parts for pair in _near_pairs(near))
    if not pairs:
        return
    examples = np.unique(pairs)
    cells, labels = subject.problem.cells, subject.problem.labels

    def line(one: int, other: int) -> tuple[str, ...]:
        column = subject.most_different(subject.plain, cells[one], other)
        name = subject.problem.plan.readings[column].name
        gap = f"{name}: {subject.cell(one, column)} and {subject.cell(other, column)}"
        pair = np.array([one, other])
        return subject.phrase(pair), _labels_among(subject, pair), gap

    # A pair is met only if both its rows were dealt into the same part.
    parts = len(subject.parts)
    share = min(parts * len(examples) / len(subject), 1.0)
    which = f"These rows, {percent(share)} of the examples,"
    if parts > 1:
        which = f"They are a sample, one pair in {parts}. About {percent(share)} of the examples"
    conflicts = sum(int(labels[one] != labels[other]) for one, other in pairs)
    yield Finding(
        "near-copies",
        WARNING if share >= MANY_NEAR else NOTE,
        f"{agreeing(len(pairs), 'pair of rows is', 'pairs of rows are')} nearly identical",
        f"{which} are at least {1 / NEAR:.0f} times nearer "
        "to each other than to the rows around them. If they measure one thing twice, they vouch "
        "for each other and flatter the score."
        + f" In {counted(conflicts, 'pair')} the labels differ."
        * bool(conflicts),
        "Keep one of each, or name the column that says which thing was measured with --group.",
        subject.positions[examples],
        Details.of(("pair", "label", "largest difference"), (line(*p) for p in pairs), len(pairs)),
        {"pairs": subject.positions[np.array(pairs)].tolist()},
    )


def _near_pairs(near: Neighbourhoods) -> set[tuple[int, int]]:
    """Pairs nearer than chance would bring any two rows of a table this size and shape."""
    k = near.distances.shape[1]
    if k < 2 * YARDSTICK:
        return set()
    yardsticks = near.distances[:, YARDSTICK - 1]
    # The number of rows within a distance grows as that distance to the power of the dimension.
    growth = np.log(near.distances[:, -1] / yardsticks).mean()
    limit = (0.05 / (len(near) * YARDSTICK)) ** (growth / np.log(k / YARDSTICK))
    nearness = near.distances[:, 0] / (min(NEAR, limit) * yardsticks)
    cases = np.flatnonzero(nearness < 1)
    # Near copies stand apart. If as many rows only just miss, these are the thin end of a crowd.
    if np.count_nonzero(nearness < 2) > 1.5 * len(cases):
        return set()
    pairs = np.sort([near.rows[cases], near.rows[near.nearest[cases, 0]]], axis=0)
    return set(zip(*pairs.tolist(), strict=True))
