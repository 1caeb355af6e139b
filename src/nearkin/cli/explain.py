"""nearkin explain: why a model gives one row its answer."""

import argparse

from nearkin.cli import options as shared
from nearkin.cli.output import note, show


def configure(parser: argparse.ArgumentParser) -> None:
    shared.add_usage(
        parser,
        "MODEL NEW [--row N] [options]",
        "explain sweets.kin new.csv --row 7",
        "explain robot.kin example:robot --row 4 --json",
    )
    shared.add_model(parser)
    parser.add_argument("rows", metavar="NEW", help=shared.FORMATS)
    parser.add_argument(
        "--row",
        type=int,
        metavar="N",
        help="the row to explain, numbered as in a spreadsheet: under a header, the first is 2",
    )
    shared.add_cluster(parser)
    shared.add_json(parser)
    shared.add_reading(parser)


def run(options: argparse.Namespace) -> None:
    from nearkin import api

    model = api.load(options.model, cluster=options.cluster)
    table = shared.read_rows(options.rows, options, model.fitted.examples.schema)
    for text in table.notes:
        note(text)
    show(model.explain(table, row=options.row), options.json)
