"""Options that several commands share, and how they become arguments of nearkin's functions."""

import argparse
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from nearkin.cli.values import count, number, share, whole_numbers
from nearkin.errors import InputError

if TYPE_CHECKING:
    from nearkin.table import Hints, Schema, Table

FORMATS = "CSV, TSV (gzipped too), xlsx, Parquet or JSON Lines; - is standard input"

_HINTS = ("missing", "decimal", "dates", "header", "separator", "sheet", "encoding")
_PLAIN_SETTINGS = (
    *("weights", "ties", "scale", "metric", "p", "optimise"),
    *("group", "ordered", "unsure", "max_distance", "always_answer"),
)


def add_examples(parser: argparse.ArgumentParser) -> None:
    """DATA and --label."""
    parser.add_argument(
        "data", metavar="DATA", help=f"labelled examples: {FORMATS}; example:robot is built in"
    )
    parser.add_argument(
        "--label",
        metavar="COLUMN",
        help="the column to predict: its name or, with no header, its place (1, 2, ... or last)",
    )


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model that `nearkin fit` saved")


def add_other_tables(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--test", metavar="FILE", help="find rows that this test file shares with DATA")
    add("--new", metavar="FILE", help="find rows of this file that are unlike every example")


def add_json(parser: argparse.ArgumentParser, what: str = "print the result as JSON") -> None:
    parser.add_argument("--json", action="store_true", help=what)


def add_cluster(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--cluster", metavar="ADDRESS", help="share the search among a Dask scheduler's workers"
    )


def add_usage(parser: argparse.ArgumentParser, usage: str, *lines: str) -> None:
    """A usage line short enough to read, and sample commands at the foot of the help."""
    parser.usage = f"%(prog)s {usage}"
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.epilog = "examples:\n" + "\n".join(f"  nearkin {line}" for line in lines)


def add_reading(parser: argparse.ArgumentParser) -> None:
    """The options that `hints` collects."""
    add = parser.add_argument_group("reading files (worked out unless given)").add_argument
    add(
        "--missing",
        metavar="VALUE",
        action="append",
        help="a value that stands for a gap, such as -999; may be repeated",
    )
    add("--decimal", choices=("point", "comma"), help="the decimal mark")
    add("--dates", choices=("day-first", "month-first"), help="how to read 01/02/2024")
    add(
        "--header",
        action=argparse.BooleanOptionalAction,
        help="whether the table starts with column names",
    )
    add("--separator", metavar="MARK", help="one character, tab or space")
    add("--sheet", metavar="NAME", help="a spreadsheet's sheet, by name or place")
    add("--encoding", metavar="NAME", help="such as utf-8, cp1251 or shift_jis")


def _add_columns(parser: argparse.ArgumentParser) -> None:
    """Which columns count, and which rows belong together."""
    add = parser.add_argument_group("columns and rows").add_argument
    for name, purpose in (
        ("--use", "use only these columns (separated by commas)"),
        ("--ignore", "leave these columns out"),
        ("--categories", "columns whose numbers are codes, not amounts"),
    ):
        add(name, metavar="COLUMNS", action="append", help=purpose)
    add("--group", metavar="COLUMN", help="score with each subject's rows left out together")
    add(
        "--ordered",
        action=argparse.BooleanOptionalAction,
        help="whether the rows are a recording, to be scored with adjacent rows left out",
    )


def add_settings(parser: argparse.ArgumentParser, *, several_k: bool = False) -> None:
    """The options that `settings` collects."""
    _add_columns(parser)
    add = parser.add_argument_group("settings (chosen for you unless given)").add_argument
    if several_k:
        add(
            "--k",
            "-k",
            type=whole_numbers,
            metavar="1,3,5",
            help="score each of these (1-11 is a range); whatever else is not given is then the "
            "textbook's: unscaled, Euclidean, equal votes",
        )
    else:
        add("--k", "-k", type=count, metavar="N", help="how many neighbours vote")
    add("--weights", metavar="HOW", help="uniform, or distance (nearer neighbours count more)")
    add(
        "--class-weight",
        metavar="HOW",
        help="none, half or balanced (rare labels count more), or LABEL=WEIGHT,...",
    )
    add("--scale", metavar="HOW", help="none, minmax, standard or rank")
    add(
        "--metric",
        metavar="NAME",
        help="euclidean, manhattan, chebyshev, minkowski, cosine or learnt",
    )
    add("--p", type=number, metavar="POWER", help="the power of the minkowski metric")
    add("--feature-weights", metavar="HOW", help="equal, learnt, or COLUMN=WEIGHT,...")
    add(
        "--cap",
        metavar="VALUE",
        help="treat larger values as this one: a number, COLUMN=VALUE,... or none",
    )
    add(
        "--ties",
        choices=("shared", "first"),
        help="equally near rows share the last places (default), or the first rows take them",
    )
    add(
        "--optimise",
        "--optimize",
        choices=("balanced", "accuracy"),
        help="choose for balanced accuracy (default), or for plain accuracy",
    )

    group = parser.add_argument_group("saying unsure").add_mutually_exclusive_group()
    group.add_argument(
        "--unsure",
        type=share,
        metavar="RATE",
        help="the share of familiar rows that may be answered unsure (default 0.01)",
    )
    group.add_argument(
        "--max-distance",
        type=number,
        metavar="D",
        help="answer unsure when the nearest example is farther than this",
    )
    group.add_argument("--always-answer", action="store_true", help="never answer unsure")


def hints(options: argparse.Namespace) -> "Hints":
    from nearkin.table import Hints

    return Hints(**{name: getattr(options, name) for name in _HINTS})


def read_examples(options: argparse.Namespace, head: "Table | None" = None) -> "Table":
    """The table that DATA names (or its `head`), once it is known to have the label column."""
    from nearkin.table.words import listed

    table = read_rows(options.data, options) if head is None else head
    if options.label is None:
        raise InputError(
            f"Say which column holds the labels, with --label. The columns of {table.source} "
            f"are {listed(table.names, 30)}."
        )
    table.position(options.label)
    return table


def read_rows(name: str, options: argparse.Namespace, expect: "Schema | None" = None) -> "Table":
    from nearkin.files import load_table

    return load_table(name, hints(options), expect)


def settings(options: argparse.Namespace, table: "Table") -> dict[str, Any]:
    """The keywords of `nearkin.fit` for those options that the command has and the user gave."""
    given = {name: value for name, value in vars(options).items() if value is not None}
    chosen = {name: given[name] for name in ("k", *_PLAIN_SETTINGS) if name in given}
    for name in {"use", "ignore", "categories"} & set(given):
        chosen[name] = [column for text in given[name] for column in _columns(text, table.names)]
    for name in {"class_weight", "feature_weights", "cap"} & set(given):
        chosen[name] = _word_number_or_pairs(given[name], f"--{name.replace('_', '-')}")
    return chosen


def _columns(text: str, names: Sequence[str]) -> list[str]:
    """Names between commas, unless the whole text is one column's name."""
    from nearkin.table.names import match_names

    if match_names([text], names) != [None]:
        return [text]
    return [name.strip() for name in text.split(",") if name.strip()]


def _word_number_or_pairs(text: str, option: str) -> str | float | dict[str, float]:
    if "=" not in text:
        try:
            return float(text)
        except ValueError:
            return text
    try:
        pairs = (pair.rpartition("=") for pair in text.split(","))
        return {name.strip(): float(value) for name, _, value in pairs}
    except ValueError:
        raise InputError(f"Write {option} as NAME=NUMBER,NAME=NUMBER, not {text!r}.") from None
