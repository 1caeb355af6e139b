"""nearkin audit: what is wrong with a table of examples, and a mended copy."""

import argparse

from nearkin.cli import options as shared
from nearkin.cli.output import note, show
from nearkin.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    shared.add_usage(
        parser,
        "DATA --label COLUMN [--test FILE] [--new FILE] [--fix -o CLEAN.csv] [options]",
        "audit example:robot --label situation",
        "audit train.csv --label type --test test.csv --new today.csv",
        "audit sweets.xlsx --label type --fix --relabel -o clean.xlsx",
    )
    shared.add_examples(parser)
    shared.add_other_tables(parser)
    add = parser.add_argument
    add(
        "--fix",
        action="store_true",
        help="write a copy without copies, test rows or misspelt categories, and list each change",
    )
    add("--relabel", action="store_true", help="with --fix, change doubtful labels too")
    add("-o", "--output", metavar="FILE", help="where --fix writes; the ending chooses the format")
    shared.add_json(parser)
    shared.add_settings(parser)
    shared.add_reading(parser)


def run(options: argparse.Namespace) -> None:
    from nearkin import api, files
    from nearkin.files.safety import check_writable

    if options.fix and options.output in (None, "-"):
        raise InputError("--fix writes a mended copy. Name it with -o, such as -o clean.csv.")
    if not options.fix and (options.output or options.relabel):
        given = "--relabel" if options.relabel else "-o"
        raise InputError(f"{given} is for the mended copy. Add --fix to write one.")
    files.refuse_overwrite(options.output, options.data, options.test, options.new)
    if options.fix:
        check_writable(options.output)

    table = shared.read_examples(options)
    audit = api.audit(
        table,
        label=options.label,
        test=options.test,
        new=options.new,
        **shared.settings(options, table),
        **vars(shared.hints(options)),
    )
    if not options.fix:
        show(audit, options.json)
        return
    fixes = audit.fix(options.output, relabel=options.relabel)
    show(audit, options.json, fixed={"saved": options.output, **fixes.to_dict()})
    if not options.json:
        print()
        show(fixes, as_json=False)
        note(f"\nWrote {options.output}. The original is untouched.")
