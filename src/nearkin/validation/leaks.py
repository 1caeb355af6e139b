"""Columns that would let a row find its label without anything being learnt."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from nearkin.features.selection import named_as_id
from nearkin.features.spread import Spread
from nearkin.search.sampling import sample_rows
from nearkin.table import Labels, Reading, Table, read_labels
from nearkin.validation.repeats import identical_pairs, kinds_of_row

SUBJECTS = "is an id, so its rows are left out together when scoring"
LABEL_AGAIN = "holds the labels themselves"
STAMP = "only tells copies apart"

FEWEST_SUBJECTS = 8
# Rows that share an id, or all but a stamp, are one observation if this share have one label.
AGREEMENT = 0.95
# More columns of distinct whole numbers than this are measurements.
MOST_STAMPS = 2
SHARE_OF_COPIES = 0.05
GLANCE_ROWS = 200

_SUBJECT_NAME = re.compile(
    r"(?i)(patient|subject|participant|person|respondent|speaker|user|customer|animal)"
    r"[\W_]?(id|no\.?|nr|number|code)?"
)


def subject_column(
    readings: Sequence[Reading], cells: np.ndarray, labels: np.ndarray, spared: Collection[str]
) -> tuple[str, np.ndarray] | None:
    """A column that says whose each row is, and a number for each row's group.

    It is named for a person and holds codes, or is named as an id and decides the label.
    """
    for reading, column in zip(readings, cells.T, strict=True):
        personal = _SUBJECT_NAME.fullmatch(reading.name)
        if reading.name in spared or not (personal or named_as_id(reading.name)):
            continue
        values, groups = np.unique(column, return_inverse=True)
        if not FEWEST_SUBJECTS <= len(values) <= 0.8 * len(column) or not Spread.of(values).whole:
            continue
        coded = all(re.search(r"\d", name) for name in reading.categories[:50])
        if (personal and coded) or _agreement(groups, labels) >= AGREEMENT:
            return reading.name, groups
    return None


def label_again(table: Table, names: Sequence[str], cells: np.ndarray, labels: Labels) -> list[str]:
    """The columns that equal labels which were passed apart from their table."""
    if not table.named or len(names) < 2 or len(table) < FEWEST_SUBJECTS:
        return []
    # The table may be sorted by label, so its start would not do.
    some = np.unique(labels.codes, return_index=True)[1]
    some = np.union1d(some, sample_rows(len(table), GLANCE_ROWS))
    return [
        name
        for name, column in zip(names, cells.T, strict=True)
        if len(np.unique(column[some])) == len(labels.classes) > 1
        and np.array_equal(read_labels(table.column(name), labels.classes).codes, labels.codes)
    ]


def stamps(
    readings: Sequence[Reading], spreads: Sequence[Spread], cells: np.ndarray, labels: np.ndarray
) -> list[str]:
    """Columns of serial numbers or dates, without which many rows turn out to be copies."""
    stamped = np.array(
        [
            2 * len(spread.values) > spread.filled
            and (reading.kind == "date" or (reading.kind == "number" and spread.whole))
            for reading, spread in zip(readings, spreads, strict=True)
        ]
    )
    if not 0 < stamped.sum() <= MOST_STAMPS or stamped.all() or len(cells) < 2 * FEWEST_SUBJECTS:
        return []
    rest = cells[:, ~stamped]
    kinds = kinds_of_row(rest)
    if kinds is None:
        return []
    # Rows that were copies with their stamps too say nothing against the stamps.
    whole = kinds_of_row(cells)
    revealed = len(cells if whole is None else np.unique(whole)) - len(np.unique(kinds))
    others = [reading for reading, stamp in zip(readings, stamped, strict=True) if not stamp]
    if (
        revealed < max(SHARE_OF_COPIES * len(cells), FEWEST_SUBJECTS)
        or len(np.unique(kinds)) < len(cells) / 10
        or _agreement(kinds, labels) < AGREEMENT
        or not all(_is_arbitrary(column, kinds) for column in cells[:, stamped].T)
        or identical_pairs(others, rest, labels, kinds).by_chance
    ):
        return []
    return [reading.name for reading, stamp in zip(readings, stamped, strict=True) if stamp]


def _is_arbitrary(column: np.ndarray, kinds: np.ndarray) -> bool:
    """Whether like rows differ here about as much as any do. A measurement would be alike too."""
    ranks = np.unique_inverse(column).inverse_indices
    apart = np.abs(ranks - ranks[kinds])
    # Two ranks drawn at random lie a third of their range apart, on average.
    return bool(apart[apart > 0].sum() > np.count_nonzero(apart) * ranks.max() / 6)


def _agreement(groups: np.ndarray, labels: np.ndarray) -> float:
    """How often two rows of a group share a label, beyond chance: 1 if they always do."""
    classes, sizes = int(labels.max()) + 1, np.bincount(groups)
    kinds, alike = np.unique(groups.astype(np.int64) * classes + labels, return_counts=True)
    # A group counts by its rows beyond the first, so that one large group cannot outweigh the rest.
    agreeing = (alike * (alike - 1.0) / sizes[kinds // classes]).sum()
    differing = 1 - agreeing / (len(groups) - np.count_nonzero(sizes))
    by_chance = chance_of_differing(labels)
    return float(1 - differing / by_chance) if by_chance else 0.0


def chance_of_differing(labels: np.ndarray) -> float:
    """How often two rows drawn at random have different labels."""
    return float(1 - ((np.bincount(labels) / len(labels)) ** 2).sum())
