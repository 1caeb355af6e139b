"""Sentences about what a fit found in its table, and how it was scored."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from nearkin.features.plan import Plan
from nearkin.table.words import listed, quoted
from nearkin.validation.separation import Separation


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def cap_notes(plan: Plan) -> Iterator[str]:
    columns: dict[str, list[tuple[int, float, int]]] = defaultdict(list)
    for column, caps in plan.caps.items():
        for cap in caps:
            columns[plan.readings[column].show(cap.value)].append((column, cap.stand_in, cap.rows))
    for value, found in list(columns.items())[:4]:
        names = listed([plan.readings[column].name for column, _, _ in found], 4)
        reading, stand_in = plan.readings[found[0][0]], found[0][1]
        at = (
            f"at {reading.show(float(f'{stand_in:.6g}'))}"
            if len(found) == 1
            else "near their other values"
        )
        yield (
            f'{value} looks like "no reading" in {names} '
            f"({counted(sum(rows for _, _, rows in found), 'cell')}), so it is capped {at}. "
            "--cap or --missing changes that."
        )
    if len(columns) > 4:
        yield f"{counted(len(columns) - 4, 'more far value')} capped likewise."
    pinned: dict[float, list[str]] = defaultdict(list)
    for column, limit in plan.pinned_caps.items():
        pinned[limit].append(plan.readings[column].name)
    for limit, capped in pinned.items():
        where = "Numbers" if len(capped) > 4 else listed(capped)
        yield f"{where}: capped at {limit:g}, as asked."


def gap_notes(plan: Plan) -> Iterator[str]:
    for columns, treatment in (
        (plan.numbers, "A missing number is taken to be its column's median."),
        (plan.categories, "A missing category is a category of its own."),
    ):
        gaps = {
            plan.readings[c].name: plan.spreads[c].gaps for c in columns if plan.spreads[c].gaps
        }
        if gaps:
            yield f"{counted(sum(gaps.values()), 'gap')} in {listed(list(gaps), 4)}. {treatment}"


def label_notes(classes: np.ndarray, counts: np.ndarray) -> Iterator[str]:
    if "unsure" in classes.tolist():
        yield (
            "One label is 'unsure', which is also the prediction for a row unlike every example. "
            "The unsure column tells the two apart."
        )
    lone = classes[counts == 1].tolist()
    if len(classes) == 1:
        yield f"Every example is labelled {quoted(classes[0])}, so that is the only answer."
    elif lone:
        yield (
            f"There is only one example of {listed(lone, 4)}. With that left out nothing can find "
            "its label, so the score cannot vouch for it; more examples would help."
        )


def copies_note(added_again: int) -> str:
    return f"Rows identical to an earlier example: {added_again:,}. Each copy casts a vote."


def scoring_method(separation: Separation, chosen: bool, scored: int) -> str:
    total = len(separation.labels)
    rows = "Each example" if scored >= total else f"Each of {scored:,} examples"
    without = ["itself"]
    if separation.copies is not None:
        without.append(f"its copies ({separation.repeats:,} in the table)")
    if separation.groups is not None:
        without.append("its group")
    if separation.window:
        without.append(f"the {counted(separation.window, 'row')} on each side")
    left_out = " or ".join(filter(None, [", ".join(without[:-1]), without[-1]]))
    text = f"{rows} was answered without {left_out}"
    text += ", under settings chosen without it." if chosen else "."
    if separation.window:
        text += " The rows were taken as a recording, in which neighbouring moments look alike."
    if separation.fresh_copies:
        text += (
            f" Identical rows ({separation.repeats:,} repeats) are no commoner than chance makes"
            " them with so few values, so they count as fresh observations."
        )
    return text
