"""nearkin export: a saved model as source code."""

import argparse
import sys
from pathlib import Path

from nearkin.cli import options as shared
from nearkin.cli.output import note
from nearkin.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    shared.add_usage(
        parser,
        "MODEL --to python|c [-o FILE] [--name NAME]",
        "export robot.kin --to python -o robot_model.py",
        "export sweets.kin --to c -o sweets.h",
    )
    shared.add_model(parser)
    parser.add_argument(
        "--to",
        type=str.lower,
        choices=("python", "c"),
        help="a module for Python or MicroPython, or a header for C, C++ or Arduino "
        "(default: as FILE's ending says)",
    )
    parser.add_argument(
        "-o", "--output", metavar="FILE", help="where to write it (default: standard output)"
    )
    parser.add_argument(
        "--name", help="what every name in a C header begins with (default: FILE's or MODEL's name)"
    )


def run(options: argparse.Namespace) -> None:
    from nearkin import api, files
    from nearkin.export import LANGUAGES, export
    from nearkin.model.wording import counted

    output = None if options.output == "-" else options.output
    by_ending = {ending: language for language, ending in LANGUAGES.items()}
    implied = by_ending.get(Path(output or "").suffix.lower())
    language = options.to or implied
    if language is None:
        raise InputError("Say which language to write, with --to python or --to c.")
    if implied not in (None, language):
        raise InputError(
            f"With --to {language}, give -o a name that ends in {LANGUAGES[language]}."
        )
    files.refuse_overwrite(output, options.model)
    fitted = api.load(options.model).fitted
    text, notes = export(
        fitted, language, output, options.name, default_name=Path(options.model).stem
    )
    if output is None:
        sys.stdout.buffer.write(text.encode())
    else:
        examples = counted(len(fitted.examples), "example")
        note(f"Wrote {output}, with {examples}. Its first lines show how to call it.")
    for each in notes:
        note(each)
