"""Options' values, as argparse reads them."""

import argparse
import math


def count(text: str) -> int:
    """An option's value that is a whole number from 1."""
    if not (text.strip().isdecimal() and len(text) < 19 and int(text) > 0):
        raise argparse.ArgumentTypeError(f"expected a whole number from 1, not {text!r}")
    return int(text)


def share(text: str) -> float:
    """An option's value written as 0.9 or 90%."""
    value = number(text[:-1]) / 100 if text.endswith("%") else number(text)
    if not 0 <= value < 1:
        raise argparse.ArgumentTypeError(f"expected a share such as 0.05 or 5%, not {text!r}")
    return value


def number(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if math.isnan(value):
        raise argparse.ArgumentTypeError(f"expected a number, not {text!r}")
    return value


def whole_numbers(text: str) -> list[int]:
    numbers: list[int] = []
    for part in text.replace(",", " ").split() or [text]:
        low, dash, high = part.partition("-")
        span = range(count(low), count(high) + 1) if low and dash else [count(part)]
        if not 0 < len(span) <= 1000:
            raise argparse.ArgumentTypeError(f"expected a rising range of up to 1,000, not {part}")
        numbers += span
    return list(dict.fromkeys(numbers))


def amount(text: str) -> float:
    if not 0 <= number(text) < math.inf:
        raise argparse.ArgumentTypeError(f"expected a number from 0 up, not {text!r}")
    return float(text)
