"""A column of labels: which rows have one, and which spellings are the same label."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from nearkin.errors import InputError
from nearkin.table.cells import gaps_of
from nearkin.table.column import Column
from nearkin.table.hints import as_texts
from nearkin.table.numbers import EXACT_WHOLES, show_number
from nearkin.table.words import (
    case_matters,
    is_gap,
    is_gap_among_values,
    key,
    quoted,
    tidy,
    unify,
)

UNLABELLED = -1

# A leading zero or plus, or more digits than a float holds, makes a code, which stays text.
_AMOUNT = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]{1,20})?|-?[1-9]\.[0-9]+[eE][-+][0-9]{2}")
_LONGEST = 1_000  # characters
_MAX_CHARACTERS = 100_000_000  # of an array of classes, which pads each to the longest


class Labels(NamedTuple):
    codes: np.ndarray  # each row's position in `classes`, or UNLABELLED
    classes: np.ndarray
    notes: tuple[str, ...] = ()


def read_labels(column: Column, known: Any = None, missing: Any = ()) -> Labels:
    """Code a column's labels. Classes are sorted, after any `known` ones, which keep theirs."""
    old = [] if known is None else np.asarray(known).tolist()
    gap_keys, gap_numbers = gaps_of(as_texts(missing))
    notes: list[str] = []
    labels: list[Any]
    if column.texts is None:
        values, codes = np.unique(column.cells, return_inverse=True)
        labels = [None if v != v or v in gap_numbers else v for v in values.tolist()]
        if values.dtype.kind == "f":
            labels = _whole_if_all(labels)
    else:
        texts, codes, counts = column.distinct()
        labels = _unified(texts, counts.tolist(), gap_keys, old, notes)
        if column.truths:
            labels = [label and key(label) == "true" for label in labels]

    if old:
        labels = _as_known(labels, old)
    # JSON has no infinity, and an array would round whole numbers from 2**63.
    if any(isinstance(x, str) or (x and abs(x) >= 2**63) for x in (*old, *labels)):
        old, labels = _as_text(old), _as_text(labels)
    classes = [*old, *sorted(set(labels) - {None, *old})]
    _check_lengths(classes, column.name)
    index = {None: UNLABELLED, **{label: code for code, label in enumerate(classes)}}
    recoded = np.array([index[label] for label in labels], np.intp)
    return Labels(recoded[codes], np.array(classes), tuple(notes))


def _unified(
    texts: list[str], counts: list[int], gap_keys: frozenset[str], old: list[Any], notes: list[str]
) -> list[Any]:
    """The label that each distinct text stands for, or None."""
    used = {t: n for t, n in zip(texts, counts, strict=True) if not is_gap(t)}
    used = {text: count for text, count in used.items() if key(text) not in gap_keys}
    amounts = {text: key(text) for text in used if not is_gap_among_values(text)}
    among_words = any(isinstance(label, str) for label in old)
    if amounts and not among_words and all(map(_AMOUNT.fullmatch, amounts.values())):
        values = {text: float(amount) for text, amount in amounts.items()}
        # Sections 1.1 and 1.10 are two labels, though one number.
        if len({v for v in values.values() if v % 1}) == len(
            {amounts[text] for text, v in values.items() if v % 1}
        ):
            return _whole_if_all([values.get(text) for text in texts])

    cased = _differ_in_case(old) if old else case_matters(list(used), used.values())
    names = unify(list(used), list(used.values()), cased=cased)
    labels = [names[key(text, cased=cased)] if text in used else None for text in texts]
    respelt = [
        f"{quoted(tidy(text))} as {quoted(label)}"
        for text, label in zip(texts, labels, strict=True)
        if label is not None and label != tidy(text)
    ]
    if respelt:
        rest = f" and {len(respelt) - 3:,} more like them" if len(respelt) > 3 else ""
        notes.append(f"Read the label {', '.join(respelt[:3])}{rest}.")
    return labels


def _differ_in_case(classes: Sequence[Any]) -> bool:
    return len({key(str(label)) for label in classes}) < len(classes)


def _as_known(labels: list[Any], known: list[Any]) -> list[Any]:
    cased = _differ_in_case(known)
    by_key = {key(str(label), cased=cased): label for label in known}
    exact = set(known)
    return [
        label
        if label is None or label in exact
        else by_key.get(key(str(label), cased=cased), label)
        for label in labels
    ]


def _whole_if_all(labels: list[Any]) -> list[Any]:
    if all(label is None or (label.is_integer() and abs(label) < EXACT_WHOLES) for label in labels):
        return [None if label is None else int(label) for label in labels]
    return labels


def _as_text(labels: list[Any]) -> list[Any]:
    return [x if x is None or isinstance(x, str) else show_number(x) for x in labels]


def _check_lengths(classes: list[Any], name: str) -> None:
    longest = max((len(label) for label in classes if isinstance(label, str)), default=0)
    if longest > _LONGEST or longest * len(classes) > _MAX_CHARACTERS:
        raise InputError(
            f"Column {quoted(name)} holds text of up to {longest:,} characters, too long for "
            "labels. Choose the column that names each row's class."
        )
