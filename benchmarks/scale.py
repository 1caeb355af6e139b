"""Examples beyond one process's memory: a memory map under a cap, and a Dask cluster.

It writes about 7 GB to the user's cache folder, and removes it. The cap needs Linux.
Pass `disk` or `cluster` to run one half.
"""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
import tracemalloc
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs

import nearkin
from benchmarks.common import best_time, clustered, print_header, print_row

WIDTH, PART_ROWS = 32, 1_000_000
DISK_PARTS, CLUSTER_PARTS = 16, 4

# Each job has a process of its own, which reports its seconds, peak private memory and result.
_CHILD = """
import pickle, resource, sys, threading, time
cap = int(sys.argv[1])
if cap:
    resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
import numpy as np, nearkin
peak = 0
def watch():
    global peak
    while True:
        with open("/proc/self/status") as status:
            peak = max(peak, *(int(l.split()[1]) for l in status if l.startswith("RssAnon")))
        time.sleep(0.02)
threading.Thread(target=watch, daemon=True).start()
started = time.perf_counter()
result = eval(sys.argv[2])
sys.stdout.buffer.write(pickle.dumps((time.perf_counter() - started, peak * 1024, result)))
"""


def part(number: int, count: int = PART_ROWS) -> tuple[np.ndarray, np.ndarray]:
    """Rows around the same ten centres in every part."""
    centres = clustered(10, WIDTH)[0] / 2
    rng = np.random.default_rng(number + 1)
    labels = rng.integers(0, 10, count)
    return centres[labels] + rng.standard_normal((count, WIDTH), np.float32), labels


def in_child(folder: str, expression: str, cap: int = 0) -> tuple[float, int, Any]:
    command = [sys.executable, "-c", _CHILD, str(cap), expression]
    return pickle.loads(
        subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True).stdout
    )


def on_disk(folder: str) -> None:
    import polars as pl

    (parquet := Path(folder, "rows")).mkdir()
    for number in range(DISK_PARTS):
        rows, labels = part(number)
        frame = pl.from_numpy(rows).with_columns(label=labels)
        frame.write_parquet(parquet / f"{number}.parquet", compression="lz4")
    np.save(Path(folder, "queries.npy"), part(DISK_PARTS, 1000)[0])
    size = DISK_PARTS * PART_ROWS * WIDTH * 4
    title = f"{DISK_PARTS * PART_ROWS:,} × {WIDTH}, {size / 1e9:.1f} GB as float32"
    print_header(title, "seconds", "peak private MB", "same answers")

    def report(name: str, seconds: float, peak: int, same: object = "") -> None:
        print_row([name, f"{seconds:.1f}", f"{peak / 1e6:.0f}", same])

    fit = "nearkin.fit('rows', label='label', on_disk='.').save('model.kin')"
    report("fit from Parquet, and save", *in_child(folder, fit)[:2])
    ask = "nearkin.load('model.kin', on_disk={}).predict(np.load('queries.npy')[:{}]).probabilities"
    *figures, expected = in_child(folder, ask.format(False, 1000))
    report("1,000 queries, with on_disk=False", *figures)
    for count, cap in ((1000, 0), (1, 0), (1000, size // 4)):
        seconds, peak, answers = in_child(folder, ask.format(None, count), cap)
        same = np.allclose(answers, expected[:count], rtol=1e-12, atol=0)
        capped = f", capped at {cap / 1e6:.0f} MB" * bool(cap)
        report(f"{count:,}, by default{capped}", seconds, peak, same)


def rows_of(number: int) -> np.ndarray:
    return part(number)[0]


def labels_of(number: int) -> np.ndarray:
    return part(number)[1]


def on_a_cluster() -> None:
    import dask
    import dask.array as da
    from distributed import Client, LocalCluster

    def lazily(make: Any, shape: tuple[int, ...], dtype: type) -> Any:
        parts = [dask.delayed(make)(number) for number in range(CLUSTER_PARTS)]
        return da.concatenate([da.from_delayed(each, shape, dtype) for each in parts])

    X = lazily(rows_of, (PART_ROWS, WIDTH), np.float32)
    y = lazily(labels_of, (PART_ROWS,), np.int64)
    queries = part(CLUSTER_PARTS, 10_000)[0]
    whole = nearkin.KNeighborsClassifier(n_jobs=1).fit(*dask.compute(X, y))
    whole.predict_proba(queries)
    alone, expected = best_time(lambda model=whole: model.predict_proba(queries), most=1)
    del whole
    title = f"{len(X):,} × {WIDTH} ({X.nbytes / 1e6:.0f} MB), {len(queries):,} queries"
    print_header(title, "search seconds", "against one worker", "client's peak MB", "same answers")
    print_row(["one thread, without Dask", f"{alone:.2f}", "", "", ""])
    times = []
    for workers in (1, 2):
        local = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
        with (
            LocalCluster(n_workers=workers, threads_per_worker=1, **local) as cluster,
            Client(cluster) as client,
        ):
            tracemalloc.start()
            model = nearkin.KNeighborsClassifier().fit(X, y)
            model.predict_proba(queries)
            peak = f"{tracemalloc.get_traced_memory()[1] / 1e6:.0f}"
            tracemalloc.stop()
            seconds, answers = best_time(lambda m=model: m.predict_proba(queries), budget=6, most=3)
            times.append(seconds)
            same = np.array_equal(answers, expected)
            name = ["one worker of one thread", "two such workers"][workers - 1]
            print_row([name, f"{seconds:.2f}", f"{times[0] / seconds:.2f}×", peak, same])
            if workers == 2:
                victim = min(client.run(os.getpid).values())
                threading.Timer(seconds / 3, os.kill, (victim, signal.SIGKILL)).start()
                started = time.perf_counter()
                same = np.array_equal(model.predict_proba(queries), expected)
                print_row(
                    ["two, one killed midway", f"{time.perf_counter() - started:.2f}", "", "", same]
                )


def main() -> None:
    if sys.argv[1:] != ["cluster"]:
        cache = platformdirs.user_cache_path("nearkin", ensure_exists=True)
        with tempfile.TemporaryDirectory(dir=cache) as folder:
            on_disk(folder)
    if sys.argv[1:] != ["disk"]:
        on_a_cluster()


if __name__ == "__main__":
    main()
