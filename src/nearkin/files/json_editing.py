"""Removing records and changing values in JSON's own text, so that all else keeps its spelling."""

import json
import re
from collections.abc import Collection, Mapping

_DECODER = json.JSONDecoder(strict=False)
_BETWEEN = re.compile(r"[\s,:]*")


def edited_json(
    text: str, removed: Collection[int], borrowed: Mapping[tuple[int, str], int]
) -> str | None:
    """A list of records, or one on each line; None if a value is not simply under its name.

    Records, or lines, count from 0. In `borrowed`, {(2, "a"): 8} gives record 2 record 8's "a".
    """
    start, between, end, records = _records(text)
    copy = dict(enumerate(records))
    try:
        for (place, name), like in borrowed.items():
            own, value = _value(copy[place], name), records[like][_value(records[like], name)]
            copy[place] = copy[place][: own.start] + value + copy[place][own.stop :]
    except (LookupError, TypeError, ValueError):
        return None
    return start + between.join(copy[place] for place in copy if place not in removed) + end


def _records(text: str) -> tuple[str, str, str, list[str]]:
    """What stands before, between and after the records, and the records."""
    try:
        if text.lstrip().startswith("[") and (items := _members(text, text.index("["))):
            start, end = text[: items[0].start], text[items[-1].stop :]
            if end.strip() == "]":
                between = text[items[0].stop : items[1].start] if items[1:] else ""
                return start, between, end, [text[item] for item in items]
    except (LookupError, ValueError):
        pass
    return "", "\n", "", text.split("\n")


def _value(record: str, name: str) -> slice:
    members = _members(record, record.index("{"))
    names = (_DECODER.decode(record[member]) for member in members[::2])
    return dict(zip(names, members[1::2], strict=True))[name]


def _members(text: str, opening: int) -> list[slice]:
    """Where a list's items lie, or a record's names and values in turn."""
    members, end = [], opening + 1
    while (gap := _BETWEEN.match(text, end)) and text[gap.end()] not in "]}":
        end = _DECODER.raw_decode(text, gap.end())[1]
        members.append(slice(gap.end(), end))
    return members
