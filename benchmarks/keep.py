"""What `keep` costs on test rows, beside what `fit` foretold and a random sample of that size."""

import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl

import nearkin
from benchmarks.common import SHARED_DATA, print_header, print_row
from nearkin.validation.separation import sample

TEXTBOOK = {"k": 1, "scale": "none", "metric": "euclidean", "weights": "uniform"}
OPTDIGITS_TARGET = 1.5


class Case(NamedTuple):
    name: str
    examples: pl.DataFrame
    test: pl.DataFrame
    label: str
    divisors: tuple[int, ...] = (10, 100)
    pins: dict[str, Any] | None = None


def read(name: str) -> pl.DataFrame:
    if not (SHARED_DATA / f"{name}.csv.gz").exists():
        raise SystemExit(f"This benchmark needs {name}.csv.gz in ../shared/data.")
    return pl.read_csv(SHARED_DATA / f"{name}.csv.gz", infer_schema_length=None)


def cases() -> Iterator[Case]:
    digits = read("optdigits_train"), read("optdigits_test")
    yield Case("optdigits", *digits, "digit")
    yield Case("optdigits, textbook 1-NN", *digits, "digit", (10,), TEXTBOOK)
    letter, walls = read("letter"), read("wall_following")
    yield Case("letter", letter[:16_000], letter[16_000:], "lettr", (10,))
    yield Case("wall following", walls[:4000], walls[4000:], "OUTPUT")
    yield Case("shuttle", read("shuttle_train"), read("shuttle_test"), "Class", (100,))
    yield Case("adult", read("adult_train"), read("adult_test"), "income")
    yield Case("MNIST", read("mnist_train"), read("mnist_test"), "label", (10,))


def balanced_accuracy(model: Any, case: Case) -> tuple[float, float]:
    """The mean of the labels' recalls, and the share of rows answered unsure, in percent."""
    answers, truth = model.predict(case.test), case.test[case.label].to_numpy().astype(str)
    right = answers.label.astype(str) == truth
    recalls = [right[truth == label].mean() for label in np.unique(truth)]
    return 100 * float(np.mean(recalls)), 100 * float(answers.unsure.mean())


def timed_fit(case: Case, examples: pl.DataFrame, **options: Any) -> tuple[Any, float]:
    started = time.perf_counter()
    model = nearkin.fit(examples, label=case.label, **(case.pins or {}), **options)
    return model, time.perf_counter() - started


def main() -> None:
    print(
        "Balanced accuracy on test rows, in %. The random sample is fitted as a table of its own.\n"
        "The foretold range is the score's 95% interval. One rare row is what a single test row of "
        "the rarest label costs."
    )
    print_header(
        *("data", "kept", "all rows", "kept rows", "cost", "cost foretold"),
        *(
            "kept rows foretold",
            "one rare row",
            "random sample",
            "unsure",
            "fit, s",
            "with keep, s",
        ),
    )
    for case in cases():
        whole, seconds = timed_fit(case, case.examples)
        full, _ = balanced_accuracy(whole, case)
        labels = whole.fitted.examples.labels
        counts = case.test[case.label].value_counts()["count"].to_numpy()
        rare_row = 100 / (len(counts) * counts.min())
        for divisor in case.divisors:
            keep = len(labels) // divisor
            model, keep_seconds = timed_fit(case, case.examples, keep=keep)
            assert len(model.fitted.examples) == keep
            kept, unsure = balanced_accuracy(model, case)
            foretold = 100 * (whole.score.balanced_accuracy - model.score.balanced_accuracy)
            drawn = sample(np.random.default_rng(0).permutation(len(labels)), labels, keep)
            random, _ = balanced_accuracy(timed_fit(case, case.examples[drawn])[0], case)
            low, high = model.score.balanced_interval
            print_row(
                [
                    case.name,
                    f"{keep:,} of {len(labels):,}",
                    *(f"{figure:z.1f}" for figure in (full, kept, full - kept, foretold)),
                    f"{100 * low:.1f} to {100 * high:.1f}",
                    *(f"{each:.1f}" for each in (rare_row, random, unsure, seconds, keep_seconds)),
                ]
            )
            if case.label == "digit" and divisor == 10 and full - kept >= OPTDIGITS_TARGET:
                print(f"This misses the target of {OPTDIGITS_TARGET} points.")


if __name__ == "__main__":
    main()
