"""Which columns make features, how each is capped, and the transforms that weigh them equally."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from nearkin.errors import InputError
from nearkin.features import selection
from nearkin.features.caps import Cap, suspected_caps
from nearkin.features.categories import GAP, equal_codes, with_unseen
from nearkin.features.fences import Fences
from nearkin.features.scales import MISMATCH, prescaling, scaling
from nearkin.features.spread import Spread
from nearkin.features.transform import Transform
from nearkin.table import Reading
from nearkin.table.words import quoted

# Every number is held within this many times its column's size, so that no distance overflows.
HEADROOM = 1e100
LARGEST, LARGEST_UNSCALED = float(np.finfo(float).max), 1e300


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
    for start in range(0, len(readings), 16):
        columns = np.ascontiguousarray(cells[:, start : start + 16].T, np.float64)
        for reading, column in zip(readings[start : start + 16], columns, strict=True):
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


@dataclass(eq=False)
class Plan:
    """All that the examples say about their columns without regard to labels.

    `pinned_caps` and `weights` are keyed by column. A negative cap is a floor.
    """

    readings: Sequence[Reading]
    spreads: Sequence[Spread]
    pinned_caps: Mapping[int, float]
    suspect: bool
    weights: Mapping[int, float]
    _equal: dict[tuple[str, float], Transform] = field(default_factory=dict)

    def __post_init__(self) -> None:
        kinds = [reading.kind for reading in self.readings]
        self.numbers = [column for column, kind in enumerate(kinds) if kind != "category"]
        self.categories = [column for column, kind in enumerate(kinds) if kind == "category"]
        self._ends = dict(
            zip(self.numbers, suspected_caps([self.spreads[c] for c in self.numbers]), strict=True)
        )
        self.caps = {
            column: [cap for cap in caps if self._applies(cap, column)]
            for column, caps in self._ends.items()
        }

    def equal(self, scale: str, p: float) -> Transform:
        """A transform in which no column counts for more, unless its weight was given."""
        if (scale, p) not in self._equal:
            self._equal[scale, p] = self._build(scale, p)
        return self._equal[scale, p]

    def finished(self, transform: Transform, scale: str, p: float) -> Transform:
        """Make room for unseen categories, which the examples themselves never need."""
        codes = tuple(
            with_unseen(codes, self._present(column), p, MISMATCH[scale] * self._weight(column))
            for column, codes in zip(self.categories, transform.codes, strict=True)
        )
        return replace(transform, codes=codes)

    def fences(self, rate: float) -> Fences:
        spreads = {column: self.spreads[column] for column in self.numbers}
        return Fences.around(len(self.readings), spreads, self._ends, rate)

    def _applies(self, cap: Cap, column: int) -> bool:
        if column in self.pinned_caps and cap.high == (self.pinned_caps[column] >= 0):
            return False
        return self.suspect or bool(np.isinf(cap.value))

    def _bounds_of(self, column: int, scale: str) -> tuple[float, float]:
        values = self.spreads[column].values
        size = max(-float(values[0]), float(values[-1])) if len(values) else 0.0
        limit = min(HEADROOM * (size or 1.0), LARGEST_UNSCALED if scale == "none" else LARGEST)
        bounds = [-limit, limit]
        for cap in self.caps[column]:
            bounds[cap.high] = min(max(cap.stand_in, -limit), limit)
        if column in self.pinned_caps:
            pinned = self.pinned_caps[column]
            bounds[pinned >= 0] = min(max(pinned, -limit), limit)
        return min(bounds), bounds[1]

    def _weight(self, column: int) -> float:
        return self.weights.get(column, 1.0)

    def _present(self, column: int) -> np.ndarray:
        spread = self.spreads[column]
        present = np.zeros(len(self.readings[column].categories) + 2, dtype=bool)
        present[spread.values.astype(np.intp)] = True
        present[GAP] = spread.gaps > 0
        return present

    def _build(self, scale: str, p: float) -> Transform:
        fills, prescales, scalings = [], [], []
        bounds = [self._bounds_of(column, scale) for column in self.numbers]
        for column, (least, most) in zip(self.numbers, bounds, strict=True):
            values, counts = self.spreads[column].clipped(least, most)
            passed = np.cumsum(counts)
            fills.append(values[passed.searchsorted(passed[-1] / 2)])
            prescales.append(prescaling(scale, values))
            scalings.append(scaling(scale, values * prescales[-1], counts))
        low, high = np.reshape(bounds, (-1, 2)).T.copy()
        # Unscaled, a gap is just its column's median; otherwise it is also half a mismatch.
        gaps = [c for c in self.numbers if self.spreads[c].gaps and scale != "none"]
        return Transform(
            numbers=np.array(self.numbers, np.intp),
            fill=np.array(fills, np.float64),
            low=low,
            high=high,
            prescale=np.array(prescales) if set(prescales) - {1.0} else None,
            curves=tuple(s.curve for s in scalings if s.curve is not None),
            offset=np.array([s.offset for s in scalings]),
            factor=np.array([s.factor for s in scalings]) * [self._weight(c) for c in self.numbers],
            mixing=None,
            gaps=np.array(gaps, np.intp),
            gap_weights=np.array([MISMATCH[scale] / 2 * self._weight(column) for column in gaps]),
            categories=np.array(self.categories, np.intp),
            codes=tuple(
                equal_codes(self._present(column), p) * MISMATCH[scale] * self._weight(column)
                for column in self.categories
            ),
        )
