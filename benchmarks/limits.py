"""Single queries, memory, copies, compiling, Ctrl-C, and the scan against the processor's peak."""

import os
import signal
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import numba
import numpy as np
from llvmlite import ir

import nearkin
from benchmarks.common import best_time, clustered, print_header, print_row
from benchmarks.workloads import MNIST
from nearkin.search import Index
from nearkin.search.compiled import emit, tile
from nearkin.search.compiled.coding import dtypes_for
from nearkin.search.compiled.processor import PROCESSOR

VIEWS = Path(nearkin.__file__).parent / "data" / "robot_views.csv"


def median_time(call: Callable[[np.ndarray], object], queries: np.ndarray) -> float:
    """Seconds for one call, over the second half of the queries, taken one at a time."""
    times = [best_time(lambda row=row: call(row[None]), most=1)[0] for row in queries]
    return float(np.median(times[len(times) // 2 :]))


def one_query() -> None:
    import faiss
    from sklearn.neighbors import KNeighborsClassifier

    print_header("one row against", "nearkin, µs", "peer, µs", "ratio")
    views = np.loadtxt(VIEWS, delimiter=",", skiprows=1, usecols=range(16))
    labels = np.loadtxt(VIEWS, str, delimiter=",", skiprows=1, usecols=16)
    seen = np.tile(views, (60, 1)) + np.random.default_rng(0).integers(-2, 3, (34 * 60, 16))
    ours = median_time(nearkin.KNeighborsClassifier().fit(views, labels).predict, seen)
    theirs = median_time(KNeighborsClassifier().fit(views, labels).predict, seen)
    cells = (f"{ours * 1e6:.1f}", f"{theirs * 1e6:.0f} scikit-learn", f"{theirs / ours:.1f}×")
    print_row(["the robot's 34 × 16", *cells])

    rows, labels = clustered(1_000_100, 64)
    ours = median_time(
        nearkin.KNeighborsClassifier().fit(rows[100:], labels[100:]).predict, rows[:100]
    )
    flat = faiss.IndexFlatL2(64)
    flat.add(rows[100:])
    theirs = median_time(lambda row: flat.search(row, 5), rows[:100])
    cells = (f"{ours * 1e6:,.0f}", f"{theirs * 1e6:,.0f} FAISS flat", f"{theirs / ours:.1f}×")
    print_row(["1,000,000 × 64", *cells])


def memory() -> None:
    """Kernels allocate nothing, so tracing NumPy's allocations sees all of it."""
    print_header("examples, queries", "peak extra MB", "allowed MB")
    for count, width, queries, dtype, metric in [
        (5_000_000, 3, 200_000, "float64", "euclidean"),
        (1_000_000, 64, 2_000, "float64", "euclidean"),
        (1_000_000, 64, 2_000, "float64", "chebyshev"),
        (1_000_000, 64, 2_000, "float32", "cosine"),
        (20_000, 16, 1_000_000, "float32", "euclidean"),
    ]:
        rows, labels = clustered(count + queries, width)
        rows = rows.astype(dtype)
        model = nearkin.KNeighborsClassifier(metric=metric)
        model.fit(rows[:20_000], labels[:20_000]).predict(rows[:20_000])
        tracemalloc.start()
        answers = model.fit(rows[:count], labels[:count]).predict(rows[count:])
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        allowed = 1.5 * 8 * count * width + 1e8 + answers.nbytes
        name = f"{count:,} × {width} {dtype}, {queries:,}, {metric}"
        print_row([name, f"{peak / 1e6:.0f}", f"{allowed / 1e6:.0f}"])


def copies() -> None:
    print_header("a million rows, 10,000 queries", "identical, ms", "distinct, ms")
    for width in (3, 16, 64):
        rows, labels = clustered(1_010_000, width)
        queries, rows, labels = rows[:10_000], rows[10_000:], labels[10_000:]

        def classify(examples: np.ndarray) -> str:
            model = nearkin.KNeighborsClassifier()
            seconds, _ = best_time(lambda: model.fit(examples, labels).predict(queries))  # noqa: B023
            return f"{seconds * 1e3:.0f}"

        print_row([f"{width} columns", classify(np.ones_like(rows)), classify(rows)])


_PROGRAM = """
import numpy, nearkin.search
rows = numpy.random.default_rng(0).normal(size=({count}, {width}))
index = nearkin.search.Index(rows)
index.search(rows[:5000], 5)
print(flush=True)
"""


def compiling() -> None:
    print_header("a whole program", "first ever, s", "cached, s")
    for route, width in (("tree", 3), ("scan, after trying trees", 24)):
        command = [sys.executable, "-c", _PROGRAM.format(count=100_000, width=width)]
        with tempfile.TemporaryDirectory() as cache:
            settings = os.environ | {"NUMBA_CACHE_DIR": cache}
            times = [
                best_time(lambda: subprocess.check_output(command, env=settings), most=1)[0]  # noqa: B023
                for _ in range(2)
            ]
        print_row([route, *(f"{seconds:.1f}" for seconds in times)])


def interrupting() -> None:
    program = _PROGRAM.format(count=500_000, width=128) + "index.search(rows, 5)"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as search:
        search.stdout.readline()
        time.sleep(1)
        search.send_signal(signal.SIGINT)
        seconds, _ = best_time(search.wait, most=1)
    print(f"\nCtrl-C ends a long search, and its process, in {seconds:.2f} s.")


@emit.emitted(numba.void)
def _only_multiply(emitter: emit.Emitter, cells: emit.Memory, count: emit.Value) -> None:
    """The tile's own instruction, on as many totals, with no loads and no comparisons."""
    builder, lanes = emitter.builder, PROCESSOR.vector_bytes // 4
    vectors = [
        cells.load(emit.I64(number), ir.VectorType(emit.I32, lanes))
        for number in range(tile.QUERIES * tile.VECTORS + 1)
    ]
    totals = [emitter.variable(vector) for vector in vectors[1:]]
    step = tile.integer_step(emitter, "int8")
    with emitter.loop(count):
        for total in totals:
            builder.store(step(builder.load(total), vectors[0], vectors[0]), total)
    for number, total in enumerate(totals):
        cells.store(emit.I64(64 * number), builder.load(total))


def peak() -> None:
    examples, _, queries = MNIST.load()
    if dtypes_for(2, examples.shape[1])[0] != "int8":
        return
    multiply, turns = numba.njit(lambda cells, count: _only_multiply(cells, count)), 10_000_000
    cells = np.random.default_rng(0).integers(-128, 128, 4096, np.int8)
    seconds, _ = best_time(lambda: multiply(cells, turns), budget=2)
    most = 2 * turns * tile.QUERIES * tile.VECTORS * PROCESSOR.vector_bytes / seconds
    index = Index(examples, threads=1)
    seconds, _ = best_time(lambda: index.search(queries, 5), budget=3)
    reached = 2 * examples.size * len(queries) / seconds
    print(
        f"\nOn one core, the whole search of MNIST runs at {reached / 1e9:.0f} Gop/s: "
        f"{reached / most:.0%} of the {most / 1e9:.0f} of its instruction alone."
    )


def main() -> None:
    parts = (one_query, memory, copies, compiling, interrupting, peak)
    for part in parts:
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()


if __name__ == "__main__":
    main()
