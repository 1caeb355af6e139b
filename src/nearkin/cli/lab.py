"""`nearkin lab`: open the interactive guide, or export it as a static site."""

import argparse
import threading
import webbrowser
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from nearkin.cli.output import note
from nearkin.errors import InputError

# A browser keeps learners' work by address, so the port must be the same from day to day.
USUAL_PORT = 8634


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--export", type=Path, metavar="FOLDER", help="write a static site for any web host")
    add("--port", type=int, help=f"serve on this port (default: {USUAL_PORT}; 0: any free one)")
    add("--no-browser", action="store_true", help="print the address without opening it")


def run(options: argparse.Namespace) -> None:
    from nearkin.lab.downloads import third_party
    from nearkin.lab.export import check_destination, export
    from nearkin.lab.site import site_files

    if options.export:
        check_destination(options.export)
    files = site_files(third_party(note))
    if options.export:
        export(files, options.export)
        megabytes = sum(map(len, files.values())) / 1e6
        note(f"Wrote the lab to {options.export} ({megabytes:.0f} MB). Put it on any web host.")
    else:
        _serve(files, options)


def _serve(files: Mapping[str, bytes], options: argparse.Namespace) -> None:
    from nearkin.lab.server import LabServer

    try:
        server = LabServer(files, USUAL_PORT if options.port is None else options.port)
    except (OSError, OverflowError) as error:
        if options.port is not None:
            raise InputError(f"cannot use port {options.port} ({error}); try --port 0") from None
        server = LabServer(files, 0)
        note(f"Port {USUAL_PORT} is in use. Work saved there will not show at this new address.")
    with server, suppress(KeyboardInterrupt):
        print(server.url, flush=True)
        note("The lab is open at that address, on this computer only. Press Ctrl-C to close it.")
        if not options.no_browser:
            # Opening can block until the browser closes, and the browser needs the server.
            threading.Thread(target=webbrowser.open, args=(server.url,), daemon=True).start()
        server.serve_forever()
