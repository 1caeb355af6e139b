"""nearkin report: a web page about a table and its model."""

import argparse
from pathlib import Path

from nearkin.cli import options as shared
from nearkin.cli.output import note
from nearkin.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    shared.add_usage(
        parser,
        "DATA --label COLUMN [-o PAGE.html] [options]",
        "report example:robot --label situation -o robot.html",
        "report sweets.xlsx --label type --map length height",
    )
    shared.add_examples(parser)
    add = parser.add_argument
    add("-o", "--output", metavar="PAGE", default="report.html", help="default: report.html")
    add(
        "--map",
        nargs=2,
        metavar=("ACROSS", "UP"),
        help="the two columns on which to draw the decision regions (default: the clearest view)",
    )
    shared.add_other_tables(parser)
    shared.add_settings(parser)
    shared.add_reading(parser)


def run(options: argparse.Namespace) -> None:
    from nearkin import api, files, report
    from nearkin.auditing import Subject, all_findings
    from nearkin.files.safety import check_writable
    from nearkin.report.regions import positions_of

    files.refuse_overwrite(options.output, options.data, options.test, options.new)
    if Path(options.output).suffix.lower() not in (".html", ".htm"):
        raise InputError(
            f"The report is a web page. End its name with .html: not {options.output}."
        )
    check_writable(options.output)
    table = shared.read_examples(options)
    model = api.fit(table, label=options.label, **shared.settings(options, table))
    if options.map:
        positions_of(model.fitted, options.map)  # to refuse a wrong name before the long work
    others = [
        name and shared.read_rows(name, options, model.fitted.examples.schema)
        for name in (options.test, options.new)
    ]
    findings = all_findings(Subject(model.fitted, table), *others)
    page = report.page(model, findings, columns=options.map)
    with files.atomic(options.output) as file:
        file.write(page.encode("utf-8", "replace"))
    note(f"Wrote {options.output}. Open it in a browser.")
