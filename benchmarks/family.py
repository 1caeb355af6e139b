"""Each estimator and metric beside scikit-learn's: fit plus answer, with the answers compared.

scikit-learn gets all cores and the quicker of its default algorithm and brute force.
Pass words to run only the rows whose names contain one: `python -m benchmarks.family sparse`.
"""

import sys
import timeit
import warnings
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import neighbors
from sklearn.model_selection import GridSearchCV

import nearkin
from benchmarks.common import best_time, clustered, print_header, print_row


class Job(NamedTuple):
    name: str
    estimator: str
    method: str
    settings: dict[str, Any]
    examples: Any
    targets: np.ndarray | None
    queries: Any

    def run(self, library: Any, **settings: Any) -> Any:
        model = getattr(library, self.estimator)(**self.settings | settings)
        return getattr(model.fit(self.examples, self.targets), self.method)(self.queries)


def split(count: int, width: int, queries: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rows, labels = clustered(count + queries, width)
    return rows[:count].astype(np.float64), labels[:count], rows[count:].astype(np.float64)


def text_like(count: int) -> sparse.csr_array:
    """Tf-idf of documents of 20 to 200 words, drawn from 50,000 by Zipf's law."""
    rng, words = np.random.default_rng(0), 50_000
    rows = np.arange(count).repeat(rng.integers(20, 200, count))
    columns = (words ** rng.random(len(rows))).astype(int) - 1
    cells = rows.astype(np.int32), columns.astype(np.int32)
    counts = sparse.csr_array((np.ones(len(rows)), cells), (count, words))
    counts.data *= 1 + np.log(count / np.bincount(counts.indices)[counts.indices])
    return counts


def rare_words(*counts: int) -> list[sparse.csr_array]:
    """Texts of about three words from 500,000, so most queries tie with nearly every example."""
    shapes = [(count, 500_000) for count in counts]
    texts = [sparse.random_array(each, density=6e-6, format="csr", rng=each[0]) for each in shapes]
    return [rows[np.diff(rows.indptr) > 0] for rows in texts]


def estimator_jobs() -> Iterator[Job]:
    for count, width, asked in [(100_000, 3, 20_000), (50_000, 32, 4_000)]:
        X, y, queries = split(count, width, asked)
        radius = float(np.quantile(cdist(queries[:100], X), 30 / count))
        for estimator, method, settings, targets in [
            ("KNeighborsClassifier", "predict", {}, y),
            ("KNeighborsRegressor", "predict", {}, X[:, 0]),
            ("NearestNeighbors", "kneighbors", {}, None),
            ("NearestNeighbors", "radius_neighbors", {"radius": radius}, None),
            ("KNeighborsTransformer", "transform", {}, None),
            ("RadiusNeighborsTransformer", "transform", {"radius": radius}, None),
            ("RadiusNeighborsClassifier", "predict", {"radius": radius, "outlier_label": 0}, y),
            ("RadiusNeighborsRegressor", "predict", {"radius": radius}, X[:, 0]),
        ]:
            yield Job(f"{estimator}.{method}", estimator, method, settings, X, targets, queries)


def bulky_jobs() -> Iterator[Job]:
    """Calls whose time goes on their results."""
    for count, width, asked in [(50_000, 3, 2_000), (20_000, 100, 1_000)]:
        X, y, queries = split(count, width, asked)
        within = {"radius": float(np.quantile(cdist(queries[:100], X), 2000 / count))}
        for estimator, method, settings, targets in [
            ("NearestNeighbors", "radius_neighbors", within, None),
            ("RadiusNeighborsTransformer", "transform", within, None),
            ("RadiusNeighborsClassifier", "predict", within | {"outlier_label": 0}, y),
        ]:
            name = f"{estimator}.{method}, 2,000 rows each"
            yield Job(name, estimator, method, settings, X, targets, queries)
    X, _, queries = split(50_000, 2, 20_000)
    name, labels = "KNeighborsClassifier.predict_proba, 1,000 labels", np.arange(50_000) % 1000
    yield Job(name, "KNeighborsClassifier", "predict_proba", {}, X, labels, queries)


def manhattan(left: np.ndarray, right: np.ndarray) -> float:
    return np.abs(left - right).sum()


def metric_jobs() -> Iterator[Job]:
    def job(name: str, X: Any, queries: Any, metric: Any = None, **params: Any) -> Job:
        settings = {"metric": metric or name, "metric_params": params or None}
        return Job(name, "NearestNeighbors", "kneighbors", settings, X, None, queries)

    text = text_like(50_500)
    for metric in ("cosine", "euclidean"):
        yield job(f"sparse {metric}", text[:50_000], text[50_000:], metric)
    yield job("sparse manhattan", text[:50_000], text[50_000:50_050], "manhattan")
    yield job("sparse cosine, rare words", *rare_words(50_000, 500), "cosine")
    for count, width, asked in [(20_000, 4, 2_000), (20_000, 12, 500), (10_000, 64, 300)]:
        X, _, queries = split(count, width, asked)
        yield job("seuclidean", X, queries, V=X.var(axis=0))
        yield job("mahalanobis", X, queries[:100], VI=np.linalg.inv(np.cov(X.T)))
        yield job("weighted minkowski", X, queries, "minkowski", w=X.var(axis=0))
        for metric in ("sqeuclidean", "correlation", "canberra", "braycurtis"):
            yield job(metric, np.abs(X), np.abs(queries), metric)
        yield job("hamming", X.round(), queries.round())
        for metric in ("jaccard", "dice", "yule"):
            # Between two rows of zeros, scikit-learn's Dice distance is NaN.
            yield job(metric, (X > 0)[(X > 0).any(axis=1)], queries > 0, metric)
        yield job("nan_euclidean", np.where(X > 2.5, np.nan, X), queries[:500])
        function = job("a Python function", X[:2000], queries[:50], manhattan)
        yield function
        if width == 4:
            settings = function.settings | {"algorithm": "ball_tree"}
            yield function._replace(name="a Python function, ball_tree", settings=settings)
    X, _, queries = split(100_000, 2, 10_000)
    yield job("haversine", X / 5, queries / 5)
    yield job("precomputed", cdist(X[:4000], X[:4000]), cdist(queries[:4000], X[:4000]))


def comparable(answer: Any) -> np.ndarray:
    """Distances rather than rows, since the libraries may choose differently among equal ones."""
    answer = answer[0] if isinstance(answer, tuple) else answer
    if sparse.issparse(answer):
        return answer.sum(axis=1)
    return np.array([part.sum() for part in answer]) if answer.dtype == object else answer


def agreement(ours: Any, theirs: Any) -> np.ndarray:
    return np.isclose(comparable(ours), comparable(theirs), atol=1e-6, equal_nan=True)


def compare(job: Job) -> None:
    job.run(nearkin, ties="first")
    ours, answer = best_time(lambda: job.run(nearkin, ties="first"), budget=0.3)
    trials = [
        best_time(lambda how=algorithm: job.run(neighbors, algorithm=how, n_jobs=-1), budget=0.3)
        for algorithm in algorithms(job)
    ]
    theirs = min(seconds for seconds, _ in trials)
    agree = agreement(answer, trials[-1][1])
    if not agree.all():
        # On several threads, its Mahalanobis ball tree gives different answers from run to run.
        agree = agreement(answer, job.run(neighbors, algorithm="brute"))
    count, width = job.examples.shape
    shape = f"{count:,} × {width:,}, {job.queries.shape[0]:,}"
    print_row([job.name, shape, *times(theirs, ours), f"{agree.mean():.1%}"])


def algorithms(job: Job) -> list[str]:
    """Past 15 columns the default is brute force, and up to 4 the default tree is far quicker."""
    return ["auto", "brute"] if 4 < job.examples.shape[1] <= 15 else ["auto"]


def times(theirs: float, ours: float) -> list[str]:
    return [f"{theirs:.3g}", f"{ours:.3g}", f"{theirs / ours:.1f}×"]


def choosing_k() -> None:
    """The small table goes last. By itself it would not start Numba, and take 3× as long."""
    print_header("choosing among 30 k", "rows × columns", "GridSearchCV s", "nearkin s", "ratio")
    ks = list(range(1, 31))
    for count, width, whole in [(10_000, 16, False), (10_000, 16, True), (500, 8, False)]:
        X, y, _ = split(count, width, 0)
        X = X.round() if whole else X
        grid = GridSearchCV(neighbors.KNeighborsClassifier(), {"n_neighbors": ks}, cv=5)
        theirs = min(
            best_time(lambda g=grid, n=jobs, X=X, y=y: g.set_params(n_jobs=n).fit(X, y), most=2)[0]
            for jobs in (None, -1)
        )
        for name, cv in [("leave one out", None), ("the same five folds", 5)]:
            model = nearkin.KNeighborsClassifierCV(ks, weights="uniform", cv=cv)
            ours, _ = best_time(lambda model=model, X=X, y=y: model.fit(X, y))
            print_row([name, f"{count:,} × {width}{', whole' * whole}", *times(theirs, ours)])
        scores = model.set_params(ties="first").fit(X, y).cv_results_["mean_test_score"]
        # Among whole numbers, the libraries choose differently between equally near rows.
        assert np.allclose(scores, grid.cv_results_["mean_test_score"], atol=0.01 * whole)


def one_row() -> None:
    print_header("one row", "rows × columns", "scikit-learn µs", "nearkin µs", "ratio")
    X, y, query = split(34, 16, 1)

    def microseconds(predict: Callable[[np.ndarray], np.ndarray]) -> float:
        return min(timeit.repeat(lambda: predict(query), number=200, repeat=9)) / 200 * 1e6

    theirs, ours = (
        microseconds(library.KNeighborsClassifier(3).fit(X, y % 3).predict)
        for library in (neighbors, nearkin)
    )
    print_row(["KNeighborsClassifier.predict", "34 × 16", *times(theirs, ours)])


def main() -> None:
    warnings.simplefilter("ignore")

    def wanted(name: str) -> bool:
        return len(sys.argv) < 2 or any(word in name for word in sys.argv[1:])

    if wanted("one row"):
        one_row()
    for title, jobs in [
        ("estimator", estimator_jobs),
        ("bulky", bulky_jobs),
        ("metric", metric_jobs),
    ]:
        print_header(
            title, "rows × columns, queries", "scikit-learn s", "nearkin s", "ratio", "agree"
        )
        for job in jobs():
            if wanted(f"{title} {job.name}"):
                compare(job)
    if wanted("choosing"):
        choosing_k()


if __name__ == "__main__":
    main()
