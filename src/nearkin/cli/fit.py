"""nearkin fit: from a table of labelled examples to a saved model."""

import argparse
from contextlib import nullcontext
from pathlib import Path

from nearkin.cli import options as shared
from nearkin.cli.output import as_typed, note, show
from nearkin.cli.values import count
from nearkin.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    shared.add_usage(
        parser,
        "DATA --label COLUMN [-o MODEL] [options]",
        "fit example:robot --label situation",
        "fit sweets.xlsx --label type --ignore notes,date -o sweets.kin",
        "fit views.csv --label situation --k 3 --scale none --cap 100",
    )
    shared.add_examples(parser)
    parser.add_argument(
        "-o",
        "--output",
        metavar="MODEL",
        help="where to save the model (default: DATA's name with .kin, in the current folder)",
    )
    parser.add_argument(
        "--keep",
        type=count,
        metavar="N",
        help="condense the examples to at most N, for a small device, and say what that costs",
    )
    parser.add_argument(
        "--on-disk",
        nargs="?",
        const=True,
        metavar="FOLDER",
        help="read Parquet in parts, working in FOLDER (default: only if memory is too small)",
    )
    shared.add_json(parser)
    shared.add_settings(parser)
    shared.add_reading(parser)


def run(options: argparse.Namespace) -> None:
    from nearkin import api, files
    from nearkin.api.large import large_parquet
    from nearkin.auditing import Subject, serious_faults
    from nearkin.files.model_file import check_replaceable

    output = options.output or _default_output(options.data)
    files.refuse_overwrite(output, options.data)
    check_replaceable(output)
    if not options.output:
        _spare_added_examples(output)

    parts = large_parquet(options.data, options.label, shared.hints(options), options.on_disk)
    table = shared.read_examples(options, parts.head if parts else None)
    settings = shared.settings(options, table)
    model = api.fit(parts or table, label=options.label, keep=options.keep, **settings)
    exists = Path(output).is_file()
    with files.locked(output) if exists else nullcontext():
        model.save(output)
    show(model, options.json, saved=output)
    if faults := serious_faults(Subject(model.fitted)) if model.fitted.problem else []:
        note(f"\nCheck the examples with nearkin audit. {'. '.join(faults[:3])}.")
    if not options.json:
        verb = "Replaced" if exists else "Saved"
        note(f"\n{verb} {output}. Next: nearkin predict {as_typed(output)} NEW_ROWS")


def _spare_added_examples(name: str) -> None:
    """What `add` put in a model may exist nowhere else, so only -o replaces such a model."""
    from nearkin import api

    try:
        added = api.load(name).added
    except InputError:
        return
    if added:
        raise InputError(
            f"{name} holds examples that were added after it was fitted. Choose another name with "
            f"-o, or replace it with -o {as_typed(name)}."
        )


def _default_output(data: str) -> str:
    if data == "-":
        return "model.kin"
    name = Path(data.removeprefix("example:"))
    if name.suffix.lower() in (".gz", ".bz2", ".xz"):
        name = Path(name.stem)
    return f"{name.stem}.kin"
