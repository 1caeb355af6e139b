"""How each column is capped, and the transforms that weigh the columns equally."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from nearkin.features.caps import Cap, suspected_caps
from nearkin.features.categories import GAP, equal_codes, with_unseen
from nearkin.features.fences import Fences
from nearkin.features.scales import MISMATCH, prescaling, scaling
from nearkin.features.spread import Spread
from nearkin.features.transform import Transform
from nearkin.table import Reading

# Every number is held within this many times its column's size, so that no distance overflows.
HEADROOM = 1e100
LARGEST, LARGEST_UNSCALED = float(np.finfo(float).max), 1e300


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
