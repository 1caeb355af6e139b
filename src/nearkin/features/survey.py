"""Which columns make features, given each one's reason not to and the user's wishes."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from nearkin.errors import InputError
from nearkin.features import selection
from nearkin.features.spread import Spread
from nearkin.search.ragged import spans
from nearkin.table import Reading
from nearkin.table.words import quoted

# Columns are copied out this many at a time, so that each cache line of the table is read once.
COLUMNS_AT_ONCE = 16


class Survey(NamedTuple):
    """The positions and summaries of the columns to use, and the reasons to leave out the rest."""

    kept: list[int]
    spreads: list[Spread]
    left_out: dict[str, str]


def survey(
    readings: Sequence[Reading],
    cells: np.ndarray,
    originals: np.ndarray,
    wanted: Collection[str],
    barred: Mapping[str, str],
    as_they_stand: bool,
) -> Survey:
    """Sort the columns. Those `wanted` are kept; so are constant numbers, if `as_they_stand`.

    `barred` gives reasons that are known already. `originals` are the rows that repeat no earlier
    one; it is empty if no row does.
    """
    spreads, reasons = [], []
    for piece in spans(len(readings), COLUMNS_AT_ONCE):
        columns = np.ascontiguousarray(cells[:, piece].T, np.float64)
        for reading, column in zip(readings[piece], columns, strict=True):
            spreads.append(Spread.of(column))
            reason = barred.get(reading.name)
            reason = reason or selection.reason_to_leave_out(reading, column, spreads[-1])
            if not reason and len(spreads[-1].values) == len(originals) >= len(cells) / 4:
                # Copies repeat their ids too, which would hide an id's pattern.
                once = column[originals]
                reason = selection.reason_to_leave_out(reading, once, Spread.of(once))
            stands = as_they_stand and reason == selection.CONSTANT and reading.kind == "number"
            insisted = reading.name in wanted and reason != selection.EMPTY
            reasons.append(None if stands or insisted else reason)
    if not any(reason is None for reason in reasons):
        reasons = _last_resort(readings, reasons)
    kept = [position for position, reason in enumerate(reasons) if reason is None]
    left_out = {r.name: reason for r, reason in zip(readings, reasons, strict=True) if reason}
    return Survey(kept, [spreads[position] for position in kept], left_out)


def _last_resort(readings: Sequence[Reading], reasons: list[str | None]) -> list[str | None]:
    """With nothing else to go on, numbers in order are measurements, and constants must do."""
    ordered = [
        reading.kind != "category"
        and reason in (selection.COUNTER, selection.CLOCK, selection.IDENTIFIER)
        and not selection.named_as_id(reading.name)
        for reading, reason in zip(readings, reasons, strict=True)
    ]
    constant = [reason == selection.CONSTANT for reason in reasons]
    for spared in (ordered, constant):
        if any(spared):
            return [None if spare else why for spare, why in zip(spared, reasons, strict=True)]
    if not readings:
        raise InputError("There is no column but the label. Add columns that describe each row.")
    causes = [f"{quoted(r.name)} {why}" for r, why in zip(readings[:5], reasons, strict=False)]
    raise InputError(
        f"No column can make a distance: {', '.join(causes)}. Add columns of measurements or "
        "categories, or insist on one with --use (use= in Python)."
    )
