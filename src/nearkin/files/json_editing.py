"""Removing records and changing values in JSON's own text, so that all else keeps its spelling."""

import json
import re
from collections.abc import Collection, Mapping

from nearkin.table.words import tidy

_DECODER = json.JSONDecoder(strict=False)
_BETWEEN = re.compile(r"[\s,:]*")


def edited_json(
    text: str, removed: Collection[int], borrowed: Mapping[tuple[int, str], int]
) -> str | None:
    """A list of records, or one on each line; None if a value cannot be found by its name.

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


def _value(record: str, name: str, start: int = 0) -> slice:
    """Where a column's value lies. That of `a.b` may be inside the record `a`."""
    members = _members(record, record.index("{", start))
    for key, value in zip(members[::2], members[1::2], strict=True):
        own = tidy(_DECODER.decode(record[key]))
        if own == name:
            return value
        if name.startswith(f"{own}.") and record[value.start] == "{":
            return _value(record, name.removeprefix(f"{own}."), value.start)
    raise KeyError(name)


def _members(text: str, opening: int) -> list[slice]:
    """Where a list's items lie, or a record's names and values in turn."""
    members, end = [], opening + 1
    while (gap := _BETWEEN.match(text, end)) and text[gap.end()] not in "]}":
        end = _DECODER.raw_decode(text, gap.end())[1]
        members.append(slice(gap.end(), end))
    return members
