"""nearkin add: more examples for a saved model, with its settings unchanged."""

import argparse

from nearkin.cli import options as shared
from nearkin.cli.output import note, show


def configure(parser: argparse.ArgumentParser) -> None:
    shared.add_usage(
        parser,
        "MODEL MORE [-o MODEL] [options]",
        "add sweets.kin more_sweets.csv",
        "add sweets.kin more_sweets.csv -o bigger.kin",
    )
    shared.add_model(parser)
    parser.add_argument(
        "rows", metavar="MORE", help=f"labelled rows, new labels too: {shared.FORMATS}"
    )
    parser.add_argument(
        "-o", "--output", metavar="MODEL", help="save the result here, and leave MODEL as it is"
    )
    shared.add_json(parser)
    shared.add_reading(parser)


def run(options: argparse.Namespace) -> None:
    from nearkin import api, files

    output = options.output or options.model
    files.refuse_overwrite(output, options.rows)
    with files.locked(output):
        model = api.load(options.model)
        added = model.add(shared.read_rows(options.rows, options, model.fitted.examples.schema))
        model.save(output)
    show(added, options.json, saved=output)
    if not options.json:
        note(f"Saved {output}.")
