"""nearkin predict: an answer for each new row, batch by batch."""

import argparse
import signal
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from nearkin.cli import options as shared
from nearkin.cli.output import note
from nearkin.cli.terminal import printable
from nearkin.cli.values import share
from nearkin.errors import InputError

if TYPE_CHECKING:
    from nearkin.api.answers import Answers
    from nearkin.api.model import Model
    from nearkin.files.batch import Batch
    from nearkin.table import Column, Table

_MOST_NOTES = 10
_LABEL_CELLS = 2_000_000  # rows × labels in a batch, where each row has something for every label


def configure(parser: argparse.ArgumentParser) -> None:
    shared.add_usage(
        parser,
        "MODEL [NEW] [-o OUT.csv] [options]",
        "predict sweets.kin new.csv",
        "predict sweets.kin new.xlsx -o answers.xlsx --sets 0.9",
        "predict robot.kin < /dev/ttyACM0",
    )
    shared.add_model(parser)
    parser.add_argument(
        "rows",
        metavar="NEW",
        nargs="?",
        default="-",
        help=f"{shared.FORMATS} and the default, where each line is answered as it arrives",
    )
    parser.add_argument(
        "-o",
        "--output",
        metavar="OUT",
        help="a .csv, .tsv, .csv.gz, .xlsx, .parquet or .jsonl file (default: CSV on the screen)",
    )
    parser.add_argument(
        "--sets",
        type=share,
        metavar="SHARE",
        help="add the set of labels that holds the right one this often, such as 0.9",
    )
    parser.add_argument(
        "--probabilities", action="store_true", help="add a column for each label's probability"
    )
    shared.add_cluster(parser)
    shared.add_json(parser, "write JSON Lines instead of CSV")
    shared.add_reading(parser)


def run(options: argparse.Namespace) -> None:
    from nearkin import api, files

    files.refuse_overwrite(options.output or "-", options.rows, options.model)
    job = _Job(api.load(options.model, cluster=options.cluster), options)
    if options.rows == "-" and sys.stdin.isatty():
        note(f"Waiting for rows, one a line: {', '.join(job.model.columns)}. Ctrl-C ends.")
    to_file = options.output not in (None, "-")
    screen = _Screen() if sys.stdout.isatty() else None
    with (
        _killed_gently(),
        files.table_writer(options.output, json=options.json, stream=screen) as writer,
    ):
        try:
            for (table, written, _), answers in job.answered():
                writer.write(job.columns(table, answers), written)
        except KeyboardInterrupt:
            # Ctrl-C is how a sensor's stream ends, so what it gave is kept.
            if not (job.live and job.waiting and job.counts):
                raise
    if to_file:
        note(f"Wrote {options.output}: {job.summary()}.")
    if job.skipped:
        raise InputError(f"Skipped {job.skipped:,} of the rows, which could not be read.")


@contextmanager
def _killed_gently() -> Iterator[None]:
    """`timeout` and service managers end a sensor's stream with SIGTERM, which acts as Ctrl-C."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


class _Screen:
    """Standard output on a terminal, where users' text must not act as control codes."""

    def write(self, data: bytes) -> None:
        sys.stdout.buffer.write(printable(bytes(data).decode(), lines=True).encode())

    def flush(self) -> None:
        sys.stdout.buffer.flush()


class _Job:
    def __init__(self, model: "Model", options: argparse.Namespace) -> None:
        self.model, self.options, self.schema = model, options, model.fitted.examples.schema
        self.counts: Counter[int] = Counter()  # by place among the labels, with -1 for unsure
        self.skipped = 0
        self.live = self.waiting = False
        self._notes = 0

    def answered(self) -> Iterator[tuple["Batch", "Answers"]]:
        from nearkin.files import stream_table

        hints = shared.hints(self.options)
        for batch in stream_table(self.options.rows, hints, self.schema, self._skip):
            self.live, self.waiting = batch.live, False
            for text in batch.table.notes[: max(0, _MOST_NOTES - self._notes)]:
                self._notes += 1
                note(text)
            self.schema.positions(batch.table)
            by_label = self.options.sets or self.options.probabilities
            for part in batch.parts(_LABEL_CELLS // len(self.model.labels) if by_label else None):
                yield from self._answer(part)
            self.waiting = True

    def _answer(self, batch: "Batch") -> Iterator[tuple["Batch", "Answers"]]:
        """A bad cell stops a file; in a live stream it costs only its own row."""
        from nearkin.table.cells import CellError

        try:
            answers = self.model.predict(batch.table, sets=self.options.sets)
        except CellError as error:
            if not batch.live:
                raise
            if len(batch.table) == 1:
                self._skip(error)
            else:
                for part in batch.parts((len(batch.table) + 1) // 2):
                    yield from self._answer(part)
        else:
            yield batch, answers

    def _skip(self, error: InputError) -> None:
        self.skipped += 1
        note(f"nearkin: {error}")

    def columns(self, table: "Table", answers: "Answers") -> list["Column"]:
        """The input's columns, then the answers'."""
        import numpy as np

        from nearkin.cli.answer_columns import answer_columns
        from nearkin.files.writing import columns_of

        if not table.named:
            table = table.renamed(self.schema.order_for(len(table.names)) or table.names)
        added = answer_columns(answers, table.names, probabilities=self.options.probabilities)
        self.counts.update(np.where(answers.unsure, -1, answers.winners).tolist())
        comma = any(reading.decimal == "," for reading in self.schema.readings)
        return [*columns_of(table, "," if comma else None), *added]

    def summary(self) -> str:
        from nearkin.model.wording import counted
        from nearkin.table.words import quoted

        commonest = [
            f"{count:,} {'unsure' if place < 0 else quoted(self.model.labels[place])}"
            for place, count in self.counts.most_common(6)
        ]
        rest = ", …" if len(self.counts) > len(commonest) else ""
        rows = counted(self.counts.total(), "row")
        return f"{rows} ({', '.join(commonest)}{rest})" if commonest else rows
