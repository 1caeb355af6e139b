"""Which of a table's columns make the distance, and which says whose each row is."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from nearkin.errors import InputError
from nearkin.features.selection import DISTINCT
from nearkin.features.spread import Spread
from nearkin.features.survey import survey
from nearkin.model.options import Options
from nearkin.table import Labels, Schema, Table
from nearkin.table.kinds import never_repeats
from nearkin.table.words import quoted
from nearkin.validation import leaks
from nearkin.validation.repeats import kinds_of_row


class Columns(NamedTuple):
    schema: Schema
    cells: np.ndarray
    spreads: list[Spread]
    left_out: dict[str, str]
    subjects: np.ndarray | None
    """Each row's group, if the user named none and a column clearly does."""


def choose_columns(
    table: Table, label: str | None, labels: Labels, options: Options, unused: dict[str, str]
) -> Columns:
    """`unused` names columns that have another job, with the words for it."""
    wanted, codes = named(table, options.use), named(table, options.categories)
    if label in wanted:
        raise InputError(f"{quoted(label)} is the label, so it cannot also make the distance.")
    unused = unused | dict.fromkeys(named(table, options.ignore), "was to be ignored")
    unwanted = [name for name in table.names if wanted and name not in wanted]
    passed_over = {label, *unused, *unwanted, *wanted, *codes}
    # `survey` would leave these out too, but only after a million ids had been read as categories.
    ids = [c.name for c in table.columns if c.name not in passed_over and never_repeats(c)]
    unused |= dict.fromkeys(ids, DISTINCT)
    schema = Schema.learn(table, label, [*unused, *unwanted], codes)
    cells = schema.read(table) if schema.readings else np.zeros((len(table), 0))

    insisted = {*wanted, *codes}
    again = [] if label is not None else leaks.label_again(table, schema.names, cells, labels)
    barred, subjects = dict.fromkeys(again, leaks.LABEL_AGAIN), None
    if options.group is None and (
        found := leaks.subject_column(schema.readings, cells, labels.codes, insisted)
    ):
        barred[found[0]], subjects = leaks.SUBJECTS, found[1]
    kept, spreads, left_out = survey(
        schema.readings, cells, _originals(cells), insisted, barred, options.scale == "none"
    )
    # Taking the columns also copies them, so the user's later changes cannot reach the model.
    columns = _only(Columns(schema, cells, [], unused | left_out, subjects), kept, spreads)

    stamps = leaks.stamps(columns.schema.readings, spreads, columns.cells, labels.codes)
    if not stamps or insisted.intersection(stamps):
        return columns
    columns.left_out.update(dict.fromkeys(stamps, leaks.STAMP))
    kept = [position for position, name in enumerate(columns.schema.names) if name not in stamps]
    return _only(columns, kept, [spreads[position] for position in kept])


def named(table: Table, names: Iterable[Any]) -> list[str]:
    """The table's own names for columns that a user named."""
    return [table.names[table.position(name)] for name in names]


def _only(columns: Columns, kept: list[int], spreads: list[Spread]) -> Columns:
    schema = columns.schema.select([columns.schema.names[position] for position in kept])
    return columns._replace(schema=schema, cells=columns.cells.take(kept, axis=1), spreads=spreads)


def _originals(cells: np.ndarray) -> np.ndarray:
    kinds = kinds_of_row(cells) if cells.size else None
    return np.zeros(0, np.intp) if kinds is None else np.unique(kinds)
