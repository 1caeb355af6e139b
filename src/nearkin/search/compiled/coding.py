"""Rows as small codes: where to centre them, how finely to round them, and what that loses."""

import math
from dataclasses import dataclass

import numpy as np

from nearkin.search.compiled.bounds import FLOAT_ROUNDING, Gauge, float_slack, underflow
from nearkin.search.compiled.encoding import ERROR, LANES, ROUNDING, SQUARES, Box, encode_into
from nearkin.search.compiled.packing import SIDE, interleave
from nearkin.search.compiled.processor import PROCESSOR
from nearkin.search.compiled.terms import EXPONENT_RANGE, POWER_ERROR
from nearkin.search.compiled.tile import LAYOUTS

SAMPLE_ROWS = 512
# Coding writes, and packing reads, whole vectors: up to this many cells past the last code.
OVERRUN = max(LANES, SIDE * max(layout.step_columns for layout in LAYOUTS.values()))
# Float codes are clipped here, so that sums of their squares stay finite in float32.
FLOAT_CLIP = 2.0**50
# Past this power, float32 has too little range for |difference|^p, and the largest one stands in.
HIGHEST_POWER = 12
# Scores of wider rows could overflow 32 bits.
WIDEST_INTEGER_CODE = 30_000
# A code with more steps than this spends them on reaching outliers, up to this many times as far.
FINE_STEPS, MOST_STRETCH = 400, 12
# With a smaller scale, a difference that overflows float64 might belong inside the box.
SCALE_RANGE = (1e-290, 1e300)


@dataclass(frozen=True)
class Coding:
    """A code is `(row - centre) * gauge.scale`, clipped to `low` and `high`, rounded to `dtype`."""

    dtype: str
    centre: np.ndarray
    low: float
    high: float
    gauge: Gauge

    def encode(self, queries: np.ndarray, count: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """The codes of float64 rows, padded with zeros to `count` rows and to whole steps.

        Also each row's `ROUNDING`, `ERROR`, and the sum of `SQUARES` of its code.
        """
        count = max(count, len(queries))
        codes, facts = self._encode(queries, np.arange(len(queries), dtype=np.int32), 0, count)
        return codes[:-OVERRUN].reshape(count, -1), facts

    def pack(self, rows: np.ndarray, chosen: np.ndarray, blocks: np.ndarray) -> np.ndarray:
        """Fill whole blocks of the scan with `rows[chosen]`, and return their facts."""
        layout = LAYOUTS[self.dtype]
        codes, facts = self._encode(rows, chosen, self.query_bias, len(blocks) * layout.block_rows)
        steps = blocks.view(f"i{layout.lane_bytes}")[..., 0]
        interleave(codes.view(steps.dtype), steps, int(layout.products))
        if layout.products:
            # What each example's product starts from, so that it ends as ‖x‖²/2 − q·x.
            steps[:, 0] = (facts[SQUARES].astype(np.int32) >> 1).reshape(len(blocks), -1)
        return facts

    def _encode(
        self, rows: np.ndarray, chosen: np.ndarray, bias: int, count: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """`count` codes end to end, then `OVERRUN`; and their facts."""
        layout = LAYOUTS[self.dtype]
        stride = -(-len(self.centre) // layout.step_columns) * layout.step_columns
        codes, facts = np.empty(count * stride + OVERRUN, self.dtype), np.zeros((3, count))
        codes[len(chosen) * stride :] = 0
        box = Box(self.centre, self.gauge.scale, self.low, self.high)
        encode_into(rows, chosen, box, float(bias), codes, stride, facts)
        if layout.products:
            np.sqrt(facts[:SQUARES], out=facts[:SQUARES])
        return codes, facts

    def misfits(self, queries: np.ndarray) -> bool:
        """Whether so many queries lie well outside the box that a finer code would be quicker."""
        _, facts = self.encode(queries.astype(np.float64))
        outside = np.count_nonzero(facts[ERROR] > 2 * facts[ROUNDING] + 8)
        return bool(outside > max(4, 0.4 * len(queries)))

    @property
    def query_bias(self) -> int:
        """Products take a query as `bias - code`, which fits the operand and flips the sign."""
        if self.dtype != "int8":
            return 0
        return 127 if PROCESSOR.unsigned_queries else -1

    def encode_queries(
        self, queries: np.ndarray, count: int, rounding: float, error: float, resolution: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Codes for the scoring loops, and a `Margin` for each query as the rows of an array.

        `rounding` and `error` are the examples' part of the bounds, for integer codes.
        """
        codes, facts = self.encode(queries, count)
        width, p = len(self.centre), self.gauge.p
        margins = np.empty((count, 3))
        if self.gauge.whole:
            # Float64 itself rounds while centring and scaling, by far less than this.
            margins[:, 0] = facts[ROUNDING] + (rounding + 1e-9 * width)
            margins[:, 1] = facts[ERROR] + (error + 1e-9 * width)
        else:
            # Float32 rounds in proportion to size, and a row is no larger than the query plus their
            # distance: the query's part is here, twice, and the distance's is in the gauge's slack.
            size = np.sqrt(facts[SQUARES])
            part = 2.1 * FLOAT_ROUNDING * width ** max(1 / p - 0.5, 0)
            margins[:, 0] = size * part + underflow(width, p)
            margins[:, 1] = np.where(size < FLOAT_CLIP / 2, margins[:, 0], math.inf)
        margins[:, 0] += resolution * self.gauge.scale
        margins[:, 2] = facts[SQUARES]
        if LAYOUTS[self.dtype].products:
            np.subtract(self.query_bias, codes, out=codes)
        return codes, margins


def coding_for(sample: np.ndarray, p: float, dtype: str) -> Coding:
    """A coding for rows like these, each of whose columns is sorted."""
    return _float_coding(sample, p) if dtype == "float32" else _integer_coding(sample, p, dtype)


def _float_coding(sample: np.ndarray, p: float) -> Coding:
    """Float32 codes, which suit any rows."""
    width = sample.shape[1]
    eighth = len(sample) // 8
    halves = sample[[0, eighth, -1 - eighth, -1]].astype(np.float64) / 2
    spread = float((halves[2] - halves[1]).max() or (halves[3] - halves[0]).max() or 1)
    slack = float_slack(width)
    saturation = FLOAT_CLIP / 4
    if p > HIGHEST_POWER:
        slack, p = slack * width ** (1 / p), math.inf
    elif p not in (1, 2):
        slack += POWER_ERROR
        saturation = min(saturation, 2.0 ** ((EXPONENT_RANGE[1] - 1) / p))
    gauge = Gauge(p, False, _held(1 / spread), slack, saturation)
    median = sample[len(sample) // 2].astype(np.float64)
    return Coding("float32", median, -FLOAT_CLIP, FLOAT_CLIP, gauge)


def dtypes_for(p: float, width: int) -> list[str]:
    """The codes that this processor can score by this norm, coarsest and quickest first."""
    scored = {
        "uint8": p == 1 and PROCESSOR.byte_differences,
        "int8": p == 2 and PROCESSOR.byte_products,
        "int16": p == 2 and PROCESSOR.short_products,
    }
    return [dtype for dtype in scored if scored[dtype] and width <= WIDEST_INTEGER_CODE] + [
        "float32"
    ]


def _integer_coding(sample: np.ndarray, p: float, dtype: str) -> Coding:
    """Codes on one grid for all columns, which spans the widest of them but not its outliers."""
    low, high = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
    if dtype == "int16":
        high = min(high, math.isqrt(2**30 // sample.shape[1]))
        low = -high
    middle, span = _grid(sample, min(max((high - low) / FINE_STEPS, 1), MOST_STRETCH))
    scale = _held((high - low) / span)
    centre = middle - (low + high) / 2 / scale
    if 1 <= scale < 2**16 and (sample == np.rint(sample)).all():
        # Whole numbers that fit are coded exactly.
        scale = float(math.floor(scale))
        centre = np.rint(middle * scale - (low + high) / 2) / scale
    return Coding(dtype, centre, float(low), float(high), Gauge(p, True, scale, 1 + 1e-9, math.inf))


def _grid(sample: np.ndarray, stretch: float) -> tuple[np.ndarray, float]:
    """Each column's middle, and the span to cover around it; `stretch` takes in more outliers."""
    trim = len(sample) // 128
    # Quarters, so that no sum or difference below overflows.
    least, low, high, most = sample[[0, trim, -1 - trim, -1]].astype(float) / 4
    full, usual = float((most - least).max()), float((high - low).max())
    span = full if full <= 2 * usual * stretch or not usual else 1.5 * usual * stretch
    if span > usual:
        span *= 1.1  # the ends are not limits, so rows outside the sample go past them
    shared = float(most.max() - least.min())
    if shared <= 1.1 * span:
        middle, span = np.full(len(low), most.max() + least.min()), shared
    else:
        middle = np.where(most - least <= span, most + least, high + low)
    return 2 * middle, 4 * span or 1.0


def _held(scale: float) -> float:
    return min(max(scale, SCALE_RANGE[0]), SCALE_RANGE[1])
