"""`nearkin.fit` beside a grid-searched scikit-learn kNN and a random forest, on the same splits.

Copies never straddle a split, and the recording is cut into stretches of time. Each time is that of
one fit, with the libraries already imported; nearkin's includes its honest score.
"""

import argparse
import os
import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GridSearchCV, KFold, StratifiedGroupKFold, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import nearkin
from benchmarks.common import SHARED_DATA, clustered, geometric_mean, print_header, print_row

GRID = {
    "knn__n_neighbors": [1, 3, 5, 7, 11, 15, 21],
    "knn__weights": ["uniform", "distance"],
    "knn__metric": ["euclidean", "manhattan"],
}
LEAST_ERROR = 0.005
FOLDS = 4
# From this many rows, one fold is tested rather than all.
LARGE = 5000
# The grid search needs many minutes for the whole of a large table.
DEFAULT_ROWS, ROWS_OF_EACH_LABEL = 6000, 40

SHARED = {
    "candy": ("candy.tsv", "Type of Candy", "\t"),
    "penguins": ("penguins.csv", "species", ","),
    "wine_red": ("wine_red.csv", "quality", ";"),
    "wall_following": ("wall_following.csv.gz", "OUTPUT", ","),
    "optdigits": ("optdigits_*.csv.gz", "digit", ","),
    "letter": ("letter.csv.gz", "lettr", ","),
    "shuttle": ("shuttle_*.csv.gz", "Class", ","),
    "adult": ("adult_*.csv.gz", "income", ","),
    "mnist": ("mnist_*.csv.gz", "label", ","),
}
BUNDLED = ("iris", "wine", "breast_cancer", "digits")
MADE = ("noisy columns", "heavy tails", "many categories", "blobs")

Predict = Callable[[pd.DataFrame], np.ndarray]


class Case(NamedTuple):
    rows: pd.DataFrame
    labels: np.ndarray
    recording: bool = False


def load(name: str, most: int, seed: int) -> Case:
    if name in BUNDLED:
        rows, labels = getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)
    elif name in MADE:
        rows, labels = made(name, min(most, DEFAULT_ROWS), seed)
    else:
        pattern, label, separator = SHARED[name]
        paths = sorted(SHARED_DATA.glob(pattern))
        if not paths:
            raise SystemExit(f"This benchmark needs {pattern} in ../shared/data.")
        rows = pd.concat([pd.read_csv(path, sep=separator) for path in paths], ignore_index=True)
        labels = rows.pop(label)
    codes = pd.factorize(labels, sort=True)[0]
    order = np.random.default_rng(seed).permutation(len(rows))
    turns = pd.Series(codes[order]).groupby(codes[order]).cumcount()
    kept = np.sort(order[(np.arange(len(order)) < most) | (turns < ROWS_OF_EACH_LABEL)])
    return Case(rows.iloc[kept], codes[kept], name == "wall_following")


def made(name: str, count: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Generated tables, new with every seed. In blobs, equal weights are already the best."""
    random = np.random.default_rng(seed)
    if name == "blobs":
        rows, labels = clustered(count, 12, seed)
    else:
        rows, labels = datasets.make_classification(
            count,
            n_features=40 if name == "noisy columns" else 10,
            n_informative=6,
            n_classes=4,
            weights=[0.5, 0.3, 0.15],
            random_state=seed,
        )
    if name == "heavy tails":
        rows = np.where(random.random(rows.shape) < 0.03, np.nan, np.exp(rows))
    table = pd.DataFrame(rows).add_prefix("x")
    if name == "many categories":
        hints = np.where(random.random(count) < 0.4, labels, random.integers(0, 4, count))
        table["town"] = [f"t{town}" for town in random.integers(0, 10, count) * 4 + hints]
        table["shop"] = [f"s{shop}" for shop in random.integers(0, 5, count)]
    return table, labels


def splits(case: Case, folds: int, seed: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    if case.recording:
        return KFold(folds).split(case.rows)
    copies = pd.util.hash_pandas_object(case.rows, index=False).to_numpy()
    kind = StratifiedKFold if len(set(copies)) == len(copies) else StratifiedGroupKFold
    return kind(folds, shuffle=True, random_state=seed).split(case.rows, case.labels, copies)


def encoder(rows: pd.DataFrame) -> Any:
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    texts = list(rows.select_dtypes(exclude="number"))
    if not texts:
        return numbers
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return ColumnTransformer([("texts", one_hot, texts)], remainder=numbers)


def fit_nearkin(case: Case) -> Predict:
    model = nearkin.fit(case.rows, case.labels)
    return lambda rows: model.predict(rows).label


def fit_grid(case: Case) -> Predict:
    pipeline = Pipeline([("encode", encoder(case.rows)), ("knn", KNeighborsClassifier())])
    folds = list(splits(case, 5, seed=0))
    search = GridSearchCV(pipeline, GRID, scoring="balanced_accuracy", cv=folds, n_jobs=-1)
    return search.fit(case.rows, case.labels).predict


def fit_forest(case: Case) -> Predict:
    forest = RandomForestClassifier(class_weight="balanced", n_jobs=-1, random_state=0)
    return make_pipeline(encoder(case.rows), forest).fit(case.rows, case.labels).predict


def measure(fit: Callable[[Case], Predict], case: Case, seed: int) -> tuple[float, float]:
    """The balanced error over the test folds, and the mean seconds of a fit."""
    truth, guesses, seconds = [], [], []
    for train, test in list(splits(case, FOLDS, seed))[: 1 if len(case.rows) >= LARGE else None]:
        examples = case._replace(rows=case.rows.iloc[train], labels=case.labels[train])
        started = time.perf_counter()
        predict = fit(examples)
        seconds.append(time.perf_counter() - started)
        truth.append(case.labels[test])
        guesses.append(predict(case.rows.iloc[test]))
    error = 1 - balanced_accuracy_score(np.concatenate(truth), np.concatenate(guesses))
    return max(error, LEAST_ERROR), float(np.mean(seconds))


def compare(names: list[str], most: int, seed: int) -> None:
    print_header(
        *("table", "rows", "nearkin error", "grid search", "random forest", "error ratio"),
        *("nearkin s", "grid search s", "times sooner"),
    )
    ratios, forest_ratios, leads = [], [], []
    for name in names:
        case = load(name, most, seed)
        (ours, our_time), (grid, grid_time), (forest, _) = (
            measure(fit, case, seed) for fit in (fit_nearkin, fit_grid, fit_forest)
        )
        ratios.append(ours / grid)
        forest_ratios.append(forest / grid)
        leads.append((grid_time / our_time, len(case.rows)))
        errors = (f"{error:.1%}" for error in (ours, grid, forest))
        times = (f"{our_time:.2f}", f"{grid_time:.2f}", f"{grid_time / our_time:.1f}")
        print_row([name, f"{len(case.rows):,}", *errors, f"{ratios[-1]:.2f}", *times])
    print(
        f"\nBalanced error over the grid search's: {geometric_mean(ratios):.2f} in the geometric "
        f"mean, {max(ratios):.2f} at worst (random forest: {geometric_mean(forest_ratios):.2f})."
    )
    print(f"At least {min(leads)[0]:.1f} times sooner.")
    if large := [lead for lead, rows in leads if rows >= LARGE]:
        print(f"From {LARGE:,} rows, at least {min(large):.1f} times sooner.")


def warm_up() -> None:
    """Start the grid search's workers, and load nearkin's compiled code."""
    rows, labels = clustered(40_000, 12)
    fit_nearkin(Case(pd.DataFrame(rows), labels))
    fit_grid(Case(pd.DataFrame(rows[:200]), labels[:200]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"any of {[*SHARED, *BUNDLED, *MADE]}")
    parser.add_argument("--rows", type=int, default=DEFAULT_ROWS, help="sample larger tables")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    # The grid search's workers read this, and would warn of every label too rare to split.
    os.environ["PYTHONWARNINGS"] = "ignore"
    warm_up()
    print(f"Larger tables are sampled to {options.rows:,} rows, plus some of each rare label.")
    real = [name for name in (*BUNDLED, *SHARED) if name != "mnist"]
    for names in [options.tables] if options.tables else [real, list(MADE)]:
        compare(names, options.rows, options.seed)


if __name__ == "__main__":
    main()
