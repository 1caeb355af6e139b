"""Dates and times of day as people write them, counted in days since 1970."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import chain
from math import isnan, nan

import numpy as np

from nearkin.table.hints import DAY_FIRST, MONTH_FIRST
from nearkin.table.words import key

# A cell's value when read in each of ORDERS, or NaN where that order cannot read it.
Date = tuple[float, float]
ORDERS = (DAY_FIRST, MONTH_FIRST)

_EPOCH = datetime(1970, 1, 1)
_DAY = timedelta(days=1)
_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    name[:length]: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for length in (3, 4, 9)
}
_ISO = re.compile(r"\d{4}-\d\d-\d\d")
# Lines of ISO dates in years whose microseconds a float holds exactly, so that NumPy agrees.
_ISO_LINES = re.compile(
    r"(?:(?:(?:1[7-9]|2[01])\d\d-\d\d-\d\d(?:[ T]\d\d:\d\d:\d\d(?:\.\d{1,6})?)?)?\n)*+", re.ASCII
)
_TIME = re.compile(
    r"(?:^|,? |t)(\d{1,3}):(\d\d)(?::(\d\d(?:[.,]\d+)?))? ?(?:([ap])\.?m)?"
    r" ?(?:z|utc|gmt)?(?:([-+])(\d\d):?(\d\d)?)?$"
)
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ")
_YEAR_FIRST = re.compile(r"(\d{4}) ?[-/.年] ?(\d\d?) ?[-/.月] ?(\d\d?)日?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)")
_DOTTED = re.compile(r"(?<![\d.:])(\d\d?)\. ?(\d\d?)\.(?= ?\d\d)")
_DAY_THEN_NAME = re.compile(r"(\d\d?)(?:st|nd|rd|th|\.)?[-/ ]?([a-z]+)[.,]?[-/ ]?(\d{4}|\d\d)")
_NAME_THEN_DAY = re.compile(r"([a-z]+)\.?[-/ ](\d\d?)(?:st|nd|rd|th)?,?[-/ ](\d{4}|\d\d)")
_YEAR_AND_MONTH = re.compile(r"((?:19|20)\d\d)[-/](\d\d)")
_NAME_AND_YEAR = re.compile(r"([a-z]+)\.?[-/ ](\d{4})")
_LONGEST = 60  # characters


def parse_date(text: str) -> Date | None:
    """The date or time in a cell, or None if it holds none. A time alone falls on day 0."""
    if len(text) > _LONGEST:
        return None
    if _ISO.match(text) and (days := _from_iso(text)) is not None:
        return days, days
    text = _WEEKDAY.sub("", key(text))
    time = 0.0
    if clock := _TIME.search(text):
        text, time = text[: clock.start()], _part_of_day(clock)
        if not text:
            return time, time
    first, second = _both_orders(text)
    return None if isnan(first) and isnan(second) else (first + time, second + time)


def parse_dates(texts: Sequence[str]) -> np.ndarray:
    """`parse_date` of each text, in an array of shape (texts, 2), with NaN for None."""
    if _ISO_LINES.fullmatch("\n".join([*texts, ""])):
        with suppress(ValueError):  # a day that its month lacks
            days = (np.array(texts, "M8[us]") - np.datetime64(_EPOCH)) / np.timedelta64(_DAY)
            return np.column_stack([days, days])

    # A million moments fall on a few thousand days and at most 86,400 seconds.
    day_of, time_of = cache(_day_alone), cache(_time_alone)

    def parse(text: str) -> Date:
        start, _, end = text.partition(" ")
        if end and (day := day_of(start)) and (time := time_of(end)) is not None:
            return day[0] + time, day[1] + time
        return parse_date(text) or (nan, nan)

    values = np.fromiter(chain.from_iterable(map(parse, texts)), float, 2 * len(texts))
    return values.reshape(-1, 2)


def order_proofs(dates: np.ndarray) -> np.ndarray:
    """For each of `parse_dates` and each of ORDERS, whether no other order can read it."""
    unread = np.isnan(dates)
    return ~unread & unread[:, ::-1]


def has_dots(text: str) -> bool:
    return bool(_DOTTED.search(text))


def dots_are_month_first(texts: Sequence[str], dates: np.ndarray, pinned: str | None) -> bool:
    """Whether dates like 02.11.2024 are, by most others with dots or else by the `pinned` order.

    `dates` is `parse_dates` of `texts`, which takes their day first wherever it can.
    """
    if pinned != MONTH_FIRST and not order_proofs(dates)[:, 1].any():
        return False
    dotted = list(map(has_dots, texts))
    day_first, month_first = order_proofs(without_dots(texts, dates)[dotted]).sum(axis=0)
    return bool(
        month_first > day_first or (pinned == MONTH_FIRST and any(dotted) and not day_first)
    )


def without_dots(texts: Sequence[str], dates: np.ndarray) -> np.ndarray:
    """`dates`, with those that have dots read in both orders, as if they had slashes."""
    dotted = [place for place, text in enumerate(texts) if has_dots(text)]
    dates = dates.copy()
    dates[dotted] = parse_dates([_DOTTED.sub(r"\1/\2/", texts[place], 1) for place in dotted])
    return dates


def show_date(days: float) -> str:
    """Days since 1970 in ISO form, to the second."""
    try:
        moment = _EPOCH + timedelta(seconds=round(days * 86400))
    except (OverflowError, ValueError):
        return ""
    return str(moment).removeprefix("1970-01-01 ").removesuffix(" 00:00:00")


def _day_alone(text: str) -> Date | None:
    """ISO dates are left out: the standard library reads them whole, and sooner."""
    return None if ":" in text or _ISO.match(text) else parse_date(text)


def _time_alone(text: str) -> float | None:
    clock = _TIME.match(key(text))
    return _part_of_day(clock) if clock else None


def _from_iso(text: str) -> float | None:
    try:
        moment = datetime.fromisoformat(text)
        if moment.tzinfo:
            moment = moment.astimezone(UTC).replace(tzinfo=None)
    except (ValueError, OverflowError):
        return None
    return (moment - _EPOCH) / _DAY


def _part_of_day(clock: re.Match[str]) -> float:
    hour, minute, second, half, zone_sign, zone_hour, zone_minute = clock.groups("0")
    hours = int(hour) if half == "0" else int(hour) % 12 + 12 * (half == "p")
    zone = (60 * int(zone_hour) + int(zone_minute)) * (-1 if zone_sign == "-" else 1)
    return (60 * (60 * hours + int(minute) - zone) + float(second.replace(",", "."))) / 86400


def _both_orders(text: str) -> Date:
    if parts := _YEAR_LAST.fullmatch(text):
        first, separator, second, year = parts.groups()
        day_first = _day(year, int(second), first)
        if separator == "." and not isnan(day_first):  # see `dots_are_month_first`
            return day_first, day_first
        return day_first, _day(year, int(first), second)
    day = nan
    if parts := _YEAR_FIRST.fullmatch(text):
        day = _day(parts[1], int(parts[2]), parts[3])
    elif parts := _DAY_THEN_NAME.fullmatch(text):
        day = _day(parts[3], _MONTHS.get(parts[2], 0), parts[1])
    elif parts := _NAME_THEN_DAY.fullmatch(text):
        day = _day(parts[3], _MONTHS.get(parts[1], 0), parts[2])
    elif parts := _YEAR_AND_MONTH.fullmatch(text):
        day = _day(parts[1], int(parts[2]), "1")
    elif parts := _NAME_AND_YEAR.fullmatch(text):
        day = _day(parts[2], _MONTHS.get(parts[1], 0), "1")
    return day, day


def _day(year: str, month: int, day: str) -> float:
    # Two-digit years run from 1950 to 2049.
    century = 0 if len(year) == 4 else 2000 if int(year) < 50 else 1900
    try:
        return (datetime(century + int(year), month, int(day)) - _EPOCH) / _DAY
    except ValueError:
        return nan
