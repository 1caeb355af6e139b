"""Whole commands, as a user waits for them: start-up, reading, fitting and writing.

Each runs in a new process. Memory is that process's peak resident size.
"""

import gzip
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.common import SHARED_DATA, clustered, print_header, print_row

ROWS, COLUMNS = 1_000_000, 20
USUAL_PROGRAM = [str(Path(__file__).with_name("usual_program.py"))]


class Run(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def run(*words: object, folder: Path, program: Sequence[str] = ("-m", "nearkin")) -> Run:
    """Run a command with `folder` as its working folder; it must succeed."""
    command = [sys.executable, *program, *map(str, words)]
    with (folder / "out").open("w+") as out, (folder / "err").open("w+") as err:
        started = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=out, stderr=err)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"{' '.join(command)} failed:\n{(folder / 'err').read_text()}")
    per_megabyte = 1e6 if sys.platform == "darwin" else 1e6 / 1024
    return Run(seconds, usage.ru_maxrss / per_megabyte, (folder / "out").read_text())


def write_tables(folder: Path) -> None:
    """1,000,000 × 20; parts of it in each format; four times it; a log with ids and times."""
    import polars as pl

    rows, labels = clustered(ROWS, COLUMNS)
    frame = pl.DataFrame(rows, [f"x{place}" for place in range(COLUMNS)])
    frame = frame.with_columns(label=np.array(list("abcdefghij"))[labels])
    frame.write_csv(folder / "1.csv", float_precision=4)
    frame.head(2000).write_csv(folder / "small.csv", float_precision=4)
    pl.concat([frame] * 4).write_csv(folder / "4.csv", float_precision=4)
    frame.head(1).write_csv(folder / "one.csv", float_precision=4)
    some = frame.head(200_000)
    some.write_csv(folder / "some.csv", float_precision=4)
    some.write_parquet(folder / "some.parquet")
    some.write_ndjson(folder / "some.jsonl")
    some.head(10_000).write_excel(folder / "some.xlsx")
    shuffled = pl.Series(np.random.default_rng(0).permutation(ROWS))
    frame.select(
        pl.nth(range(4)),
        "label",
        ticket="T-" + shuffled.cast(pl.String),
        at=pl.from_epoch(1_700_000_000 + 37 * shuffled),
    ).write_csv(folder / "log.csv", float_precision=4, datetime_format="%d/%m/%Y %T")


def time_fits(folder: Path) -> None:
    print_header("command", "seconds", "target", "peak MB", "accuracy")
    helped = run("--help", folder=folder)
    print_row(["`--help`", f"{helped.seconds:.2f}", 0.3, f"{helped.megabytes:.0f}", ""])
    for title, data, label, target in (
        ("candy.tsv, 103 × 6", SHARED_DATA / "candy.tsv", "Type of Candy", 1),
        ("adult, 32,561 × 14", SHARED_DATA / "adult_train.csv.gz", "income", 10),
        (f"{ROWS:,} × {COLUMNS}, CSV", folder / "1.csv", "label", 60),
        (f"{ROWS:,} × 6 with ids and timestamps, CSV", folder / "log.csv", "label", ""),
        ("MNIST, 60,000 × 784, csv.gz", SHARED_DATA / "mnist_train.csv.gz", "label", ""),
    ):
        if not data.exists():
            print_row([f"`fit` {title}", "needs ../shared/data", target, "", ""])
            continue
        fit = run("fit", data, "--label", label, "--json", folder=folder)
        accuracy = json.loads(fit.output)["score"]["accuracy"]
        cells = [f"{fit.seconds:.2f}", target, f"{fit.megabytes:.0f}", f"{accuracy:.1%}"]
        print_row([f"`fit` {title}", *cells])
    if (folder / "mnist_train.kin").exists():
        with gzip.open(SHARED_DATA / "mnist_test.csv.gz") as test:
            (folder / "digit.csv").write_bytes(test.readline() + test.readline())
        one = run("predict", "mnist_train.kin", "digit.csv", folder=folder)
        print_row(["`predict` one MNIST row", f"{one.seconds:.2f}", "", f"{one.megabytes:.0f}", ""])


def time_beside_the_usual_program(folder: Path) -> None:
    """It fits the model that `time_predictions` uses."""
    print_header("job", "seconds", "peak MB", "pandas and scikit-learn", "peak MB", "times as fast")

    def compare(job: str, ours: str, theirs: str) -> None:
        own = run(*ours.split(), folder=folder)
        peer = run(*theirs.split(), folder=folder, program=USUAL_PROGRAM)
        cells = [
            cell
            for each in (own, peer)
            for cell in (f"{each.seconds:.2f}", f"{each.megabytes:.0f}")
        ]
        print_row([job, *cells, f"{peer.seconds / own.seconds:.1f}"])

    compare(f"`fit` 2,000 × {COLUMNS}", "fit small.csv --label label", "fit small.csv small.pickle")
    for rows, name in (
        ("one row, CSV", "one.csv"),
        ("200,000 rows, CSV", "some.csv"),
        ("200,000 rows, Parquet", "some.parquet"),
        ("200,000 rows, JSON Lines", "some.jsonl"),
        ("10,000 rows, xlsx", "some.xlsx"),
    ):
        ours, theirs = f"small.kin {name} -o out-{name}", f"small.pickle {name} peer-{name}"
        compare(f"`predict` {rows}", f"predict {ours}", f"predict {theirs}")


def time_predictions(folder: Path) -> None:
    import polars as pl

    print_header(
        "`predict`, CSV to CSV, 2,000 examples", "file MB", "seconds", "peak MB", "accuracy"
    )
    for millions in (1, 4):
        data = folder / f"{millions}.csv"
        predict = run("predict", "small.kin", data, "-o", "answers.csv", folder=folder)
        right = (pl.col("label") == pl.col("best_guess")).mean()
        rows, accuracy = (
            pl.scan_csv(folder / "answers.csv").select(pl.len(), right).collect().row(0)
        )
        assert rows == millions * ROWS
        size = f"{data.stat().st_size / 1e6:.0f}"
        cells = [f"{predict.seconds:.1f}", f"{predict.megabytes:.0f}", f"{accuracy:.1%}"]
        print_row([f"{rows:,} × {COLUMNS}", size, *cells])


def main() -> None:
    # A child's peak memory starts from its parent's, so the tables are made in another process.
    from concurrent.futures import ProcessPoolExecutor

    with tempfile.TemporaryDirectory() as name:
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write_tables, Path(name)).result()
        time_fits(Path(name))
        time_beside_the_usual_program(Path(name))
        time_predictions(Path(name))


if __name__ == "__main__":
    main()
