"""A model as data that JSON can hold, plus named arrays: what a model file stores.

This is a stored format. Fields may be added, with a default for files that lack them, but what a
field means never changes. docs/model-format.md lists them.
"""

import math
from collections.abc import Mapping
from dataclasses import asdict, fields
from typing import Any

import numpy as np

from nearkin.errors import InputError
from nearkin.features.fences import Fences
from nearkin.features.transform import Transform
from nearkin.model.examples import PIECE_ROWS, Examples, Source, count_labels
from nearkin.model.fitted import Account, Condensed, Fitted
from nearkin.search.ragged import spans, starts_of
from nearkin.table import Schema
from nearkin.validation.conformal import Calibration
from nearkin.validation.score import Tally
from nearkin.validation.settings import GIVEN, Settings

_PER_NUMBER = ("fill", "low", "high", "offset", "factor")


def state_of(fitted: Fitted) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    examples, transform, account = fitted.examples, fitted.transform, fitted.account
    data = {
        "schema": examples.schema.to_json(),
        "labels": examples.classes.tolist(),
        "sources": [source._asdict() for source in examples.sources],
        "settings": asdict(fitted.settings),
        "limit": None if math.isinf(fitted.limit) else fitted.limit,
        "account": {
            "method": account.method,
            "pinned": list(account.pinned),
            "left_out": account.left_out,
            "notes": list(account.notes),
            "unsure_rate": account.unsure_rate,
            "commonest": account.tally.commonest,
            "independence": account.tally.independence,
            "condensed": account.condensed and account.condensed._asdict(),
        },
    }
    arrays = {
        "cells": examples.cells,
        "labels": examples.labels,
        "row_numbers": examples.row_numbers,
        **{name: getattr(transform, name) for name in ("numbers", *_PER_NUMBER, "mixing")},
        "prescale": transform.prescale,
        "curves": np.hstack([np.zeros((2, 0)), *transform.curves]),
        "curve_knots": np.array([curve.shape[1] for curve in transform.curves], np.intp),
        "gaps": transform.gaps,
        "gap_weights": transform.gap_weights,
        "codes": np.concatenate([np.zeros(0), *(codes.ravel() for codes in transform.codes)]),
        "code_widths": np.array([codes.shape[1] for codes in transform.codes], np.intp),
        "label_weights": fitted.given_label_weights,
        "calibration_labels": fitted.calibration.labels,
        "calibration_strangeness": fitted.calibration.strangeness,
        "score_outcomes": account.tally.outcomes,
        "score_population": account.tally.population,
        "column_weights": account.column_weights,
    }
    # Blending every example again would be most of the wait for one answer.
    if transform.mixing is not None and 2 * transform.width <= examples.cells.shape[1]:
        arrays["features"] = fitted.known_features
    if (fences := fitted.fences) is not None:
        arrays["fences"] = np.vstack([fences.low, fences.high, fences.usual, fences.room])
    return data, {
        name: array.astype(np.int64, copy=False) if array.dtype.kind in "iu" else array
        for name, array in arrays.items()
        if array is not None
    }


def fitted_from(data: Any, arrays: Mapping[str, np.ndarray]) -> Fitted:
    try:
        return _read(data, _Arrays(arrays))
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise InputError(
            f"The model is damaged ({cause}). Fit it again, or use a backup."
        ) from None


def _expect(sound: Any, what: str) -> None:
    if not sound:
        raise ValueError(f"its {what} cannot be right")


class _Arrays:
    """Stored arrays, each checked as it is taken. A size of None may be anything."""

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.stored = arrays

    def any_floats(self, name: str, *shape: int | None) -> np.ndarray:
        array = self._shaped(name, shape)
        _expect(array.dtype in (np.float32, np.float64), name)
        return array

    def floats(self, name: str, *shape: int | None) -> np.ndarray:
        array = self.any_floats(name, *shape).astype(np.float64)
        _expect(np.isfinite(array).all(), name)
        return array

    def counts(self, name: str, below: int, *shape: int | None) -> np.ndarray:
        array = self._shaped(name, shape)
        _expect(array.dtype.kind in "iu", name)
        _expect(not array.size or (array.min() >= 0 and array.max() < below), name)
        return array.astype(np.intp, copy=False)

    def _shaped(self, name: str, shape: tuple[int | None, ...]) -> np.ndarray:
        array = self.stored[name]
        sizes = zip(shape, array.shape, strict=False)
        _expect(array.ndim == len(shape) and all(size in (None, own) for size, own in sizes), name)
        return np.asarray(array)


def _read(data: Any, arrays: _Arrays) -> Fitted:
    examples = _examples(data, arrays)
    settings = Settings(**{field.name: data["settings"][field.name] for field in fields(Settings)})
    _expect(settings.k <= len(examples), "k")
    limit = math.inf if data["limit"] is None else float(data["limit"])
    _expect(limit >= 0, "limit")
    given = None
    if settings.class_weight == GIVEN:
        given = arrays.floats("label_weights", None)
        _expect(
            len(given) <= len(examples.classes) and ((given > 0) & (given <= 1e100)).all(),
            "label_weights",
        )
    fences = None
    if "fences" in arrays.stored:
        low, high, below, above, room = arrays.any_floats("fences", 5, examples.cells.shape[1])
        fences = Fences(low, high, np.array([below, above]), room)
    labels = arrays.counts("calibration_labels", len(examples.classes), None)
    calibration = Calibration(labels, arrays.floats("calibration_strangeness", len(labels)))
    transform, account = _transform(examples, arrays), _account(data["account"], examples, arrays)
    fitted = Fitted(examples, settings, transform, limit, fences, given, calibration, account)
    if "features" in arrays.stored:
        return fitted.knowing(arrays.any_floats("features", len(examples), transform.width))
    return fitted


def _examples(data: Any, arrays: _Arrays) -> Examples:
    schema, names = Schema.from_json(data["schema"]), data["labels"]
    kinds = set(map(type, names))
    _expect(isinstance(names, list) and len(set(names)) == len(names), "labels")
    _expect(kinds == {str} or (kinds and kinds <= {bool, int, float}), "labels")
    _expect(max(len(str(name)) for name in names) * len(names) <= 10**8, "labels")
    cells = arrays.any_floats("cells", None, len(schema.readings))
    labels = arrays.counts("labels", len(names), len(cells))
    _expect(cells.size and count_labels(labels, len(names)).all(), "labels")
    for reading, whole in zip(schema.readings, cells.T, strict=True):
        for piece in spans(len(whole), PIECE_ROWS) if reading.kind == "category" else ():
            column = whole[piece]
            known = (column >= 0) & (column < len(reading.categories)) & (column == np.rint(column))
            _expect((known | np.isnan(column)).all(), "cells")
    sources = tuple(Source(str(source["name"]), int(source["rows"])) for source in data["sources"])
    sizes = [source.rows for source in sources]
    _expect(min(sizes) > 0 and sum(sizes) == len(cells), "sources")
    numbers = arrays.counts("row_numbers", 2**62, len(cells))
    return Examples(schema, cells, labels, np.array(names), numbers, sources)


def _transform(examples: Examples, arrays: _Arrays) -> Transform:
    readings = examples.schema.readings
    numbers = arrays.counts("numbers", len(readings), None)
    gaps = arrays.counts("gaps", len(readings), None)
    _expect(max(len(numbers), len(gaps)) <= len(readings), "numbers")
    knots = arrays.counts("curve_knots", 2**31, None)
    _expect(len(knots) in (0, len(numbers)) and knots.all(), "curve_knots")
    curves = np.split(arrays.floats("curves", 2, knots.sum()), starts_of(knots)[1:], axis=1)[:-1]
    _expect(all((np.diff(curve[0]) >= 0).all() for curve in curves), "curves")
    mixing = None
    if "mixing" in arrays.stored:
        mixing = arrays.floats("mixing", len(numbers), None)
        _expect(2 <= mixing.shape[1] <= len(numbers), "mixing")
    categories = [column for column, reading in enumerate(readings) if reading.kind == "category"]
    widths = arrays.counts("code_widths", 2**31, len(categories))
    sizes = widths * np.array([len(readings[column].categories) + 2 for column in categories], int)
    codes = np.split(arrays.floats("codes", sizes.sum()), starts_of(sizes)[1:])[:-1]
    transform = Transform(
        numbers=numbers,
        **{name: arrays.floats(name, len(numbers)) for name in _PER_NUMBER},
        curves=tuple(np.ascontiguousarray(curve) for curve in curves),
        prescale=arrays.floats("prescale", len(numbers)) if "prescale" in arrays.stored else None,
        mixing=mixing,
        gaps=gaps,
        gap_weights=arrays.floats("gap_weights", len(gaps)),
        categories=np.array(categories, np.intp),
        codes=tuple(flat.reshape(-1, width) for flat, width in zip(codes, widths, strict=True)),
    )
    _expect(transform.width, "numbers")
    return transform


def _account(data: Any, examples: Examples, arrays: _Arrays) -> Account:
    condensed = _condensed(data["condensed"], len(examples)) if data.get("condensed") else None
    fitted_on = condensed.rows if condensed else len(examples)
    population = arrays.counts("score_population", fitted_on + 1, None)
    outcomes = arrays.counts("score_outcomes", fitted_on + 1, None, 3)
    commonest, independence = int(data["commonest"]), float(data["independence"])
    _expect(0 <= commonest < len(population) <= len(examples.classes), "score")
    _expect((outcomes[:, :2] < len(population)).all() and outcomes[:, 2].all(), "score")
    _expect(1e-12 < independence <= 1 and population.all(), "score")
    rate = float(data["unsure_rate"])
    _expect(0 <= rate < 1, "unsure_rate")
    return Account(
        Tally(examples.classes[: len(population)], outcomes, population, commonest, independence),
        str(data["method"]),
        tuple(map(str, data["pinned"])),
        arrays.floats("column_weights", examples.cells.shape[1]),
        {str(name): str(reason) for name, reason in data["left_out"].items()},
        tuple(map(str, data["notes"])),
        rate,
        condensed,
    )


def _condensed(data: Any, examples: int) -> Condensed:
    rows, kept, *scores = (data[name] for name in Condensed._fields)
    _expect(0 < int(kept) <= min(int(rows), examples) and rows < 2**62, "condensed")
    _expect(scores == [None, None] or all(0 <= score <= 1 + 1e-9 for score in scores), "condensed")
    return Condensed(int(rows), int(kept), *scores)
