"""A model's choices, in plain words."""

import math
from collections import defaultdict
from collections.abc import Collection

import numpy as np

from nearkin.api.text import bullets, figure, grid, paragraph, percent
from nearkin.model import Fitted
from nearkin.model.wording import counted
from nearkin.table.words import listed, quoted

LISTED_WEIGHTS = 8

_MEANINGS = {
    "weights": {
        "uniform": "near and far neighbours count alike",
        "distance": "nearer neighbours count for more",
    },
    "class_weight": {
        "none": "no label is favoured",
        "half": "votes for rare labels count for somewhat more",
        "balanced": "votes for rare labels count for more, to make up for their rarity",
        "given": "each label's votes have the weight that was given",
    },
    "scale": {
        "none": "numbers are taken as they stand",
        "minmax": "each column of numbers runs from 0 to 1",
        "standard": "each column of numbers is measured in standard deviations",
        "rank": "each number is replaced by its rank among the examples",
    },
    "metric": {
        "euclidean": "distance is a straight line",
        "manhattan": "distance is the sum of the columns' differences",
        "chebyshev": "distance is the largest of the columns' differences",
        "minkowski": "distance sums the columns' differences to the power {p:g}",
        "cosine": "distance goes by the angle between rows",
        "learnt": "distance is a straight line, after blending columns to set the labels apart",
    },
}


def overview(fitted: Fitted) -> str:
    examples = fitted.examples
    sources = list(dict.fromkeys(source.name for source in examples.sources))
    origin = (
        ""
        if sources == ["the table"]
        else f", from {', '.join(sources[:3])}{' and more' * (len(sources) > 3)}"
    )
    lines = [
        paragraph(
            f"{counted(len(examples), 'example')} of {counted(len(examples.classes), 'label')}, "
            f"in {counted(len(examples.schema.names), 'column')}{origin}."
        )
    ]
    by_reason = defaultdict(list)
    for name, reason in fitted.account.left_out.items():
        by_reason[reason].append(name)
    left_out = [
        f"{quoted(names[0])}, which {reason}"
        if len(names) == 1
        else f"{listed(names)}, each of which {reason}"
        for reason, names in by_reason.items()
    ]
    notes = [f"Left out {'; '.join(left_out)}."] if left_out else []
    return "\n".join([*lines, *bullets([*notes, *fitted.account.notes])])


def setting_rows(fitted: Fitted) -> list[tuple[str, str, str]]:
    """Each setting's name, value and meaning."""
    settings, pinned = fitted.settings, fitted.account.pinned
    voters = (
        "the nearest example decides"
        if settings.k == 1
        else f"the {settings.k} nearest examples vote"
    )
    meanings = {"k": voters}
    for name, words in _MEANINGS.items():
        meanings[name] = words[getattr(settings, name)].format(p=settings.p)
    meanings["feature_weights"] = _column_weights(fitted)
    if settings.ties == "first":
        meanings["ties"] = "earlier rows and lower labels win ties"
    rows = [
        (
            name.replace("_", " "),
            f"{getattr(settings, name)}{' (pinned)' * (name in pinned)}",
            meaning,
        )
        for name, meaning in meanings.items()
    ]
    return [*rows, ("unsure", *_unsure(fitted))]


def choices(fitted: Fitted, omitted: Collection[str] = ()) -> str:
    settings, rows = fitted.settings, setting_rows(fitted)
    all_pinned = all(value.endswith("(pinned)") for _, value, _ in rows[:-1])
    rows = [row for row in rows if row[0] not in omitted]
    width = max(len(value) for _, value, _ in rows)
    goal = "balanced accuracy" if settings.optimise == "balanced" else "accuracy"
    title = "Settings:" if all_pinned else f"Settings, chosen for {goal}:"
    return "\n".join(
        [title, *(paragraph(m, f"  {name:15}  {value:{width}}  ") for name, value, m in rows)]
    )


def cost_of_condensing(fitted: Fitted) -> str | None:
    before, now = fitted.account.condensed, fitted.account.tally
    if before is None:
        return None
    title = f"Kept {before.kept:,} of {before.rows:,} examples"
    if before.accuracy is None or before.balanced_accuracy is None or not now.rows:
        return f"{title}."
    rows = [("", f"all {before.rows:,}", f"{before.kept:,} kept", "change")]
    for name, old, new in (
        ("accuracy", before.accuracy, now.accuracy),
        ("balanced accuracy", before.balanced_accuracy, now.balanced_accuracy),
    ):
        rows.append((name, percent(old), percent(new), f"{100 * (new - old):+z.1f} points"))
    return f"{title}:\n{grid(rows)}"


def _column_weights(fitted: Fitted) -> str:
    if fitted.settings.feature_weights == "equal":
        return "every column counts alike"
    weights, names = fitted.account.column_weights, fitted.examples.schema.names
    order = np.argsort(-weights, kind="stable")
    shown = ", ".join(f"{names[column]} {weights[column]:.2f}" for column in order[:LISTED_WEIGHTS])
    more = len(order) - LISTED_WEIGHTS
    return shown + (f", and {more:,} with less" if more > 0 else "")


def _unsure(fitted: Fitted) -> tuple[str, str]:
    rate, beyond = fitted.account.unsure_rate, f"when no example is within {figure(fitted.limit)}"
    if math.isinf(fitted.limit):
        return "never", "every row gets an answer"
    if not rate:
        return "(pinned)", beyond
    return f"{100 * rate:g}%", f"{beyond}, or a number is far out of range"
