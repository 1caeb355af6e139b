"""Build plus search beside every peer, with our answers checked against float64 differences.

python -m benchmarks.search [SUITE ...] [--only TEXT] [--rows FILE.npy] [--chart FILE.png]
"""

import argparse
import math
import time
from pathlib import Path

import numpy as np

import nearkin
import nearkin.search.compiled.choosing  # as in a process that has already done some searching
from benchmarks import workloads
from benchmarks.common import best_time, geometric_mean, print_header, print_row
from benchmarks.peers import PEERS, Peer
from benchmarks.workloads import Workload
from tests import oracle

SUITES = {
    "seven": workloads.SEVEN,
    "variants": workloads.VARIANTS,
    "broad": workloads.BROAD,
    "random": workloads.RANDOM,
}
CHECKED_QUERIES = 6
# A peer is not run in full once a part of the work shows it this many times behind another.
HOPELESS = 2.0
TRIAL_SECONDS = 0.08
SHORTEST_SECONDS = 0.01
# Long enough for the last library's threads to stop spinning.
REST_SECONDS = 0.15


def time_peer(
    peer: Peer, examples: np.ndarray, queries: np.ndarray, work: Workload, best: float
) -> tuple[float, bool]:
    """Seconds, and whether they were measured in full rather than extrapolated."""
    if work.metric not in peer.metrics or (peer.name == "pykdtree" and examples.shape[1] > 127):
        return math.inf, False
    peer.build(examples[: 64 + work.k], work.metric, work.k)(queries[:8])
    time.sleep(REST_SECONDS)
    building, search = best_time(lambda: peer.build(examples, work.metric, work.k), most=1)
    size, seconds = 8 if peer.is_tree else 256, 0.0
    while size * 2 < len(queries) and seconds < TRIAL_SECONDS:
        seconds = best_time(lambda: search(queries[:size]), most=1)[0]  # noqa: B023
        estimate, size = building + seconds * len(queries) / size, size * 4
    if seconds >= TRIAL_SECONDS and estimate > HOPELESS * best:
        return estimate, False
    return best_time(lambda: peer.build(examples, work.metric, work.k)(queries))[0], True


def check(examples: np.ndarray, queries: np.ndarray, work: Workload, found: tuple) -> None:
    distances, rows = found
    for query in np.linspace(0, len(queries) - 1, CHECKED_QUERIES).astype(int):
        apart = oracle.distances(examples, queries[query], work.metric)
        np.testing.assert_allclose(distances[query], np.sort(apart)[: work.k], 1e-9, 1e-20)
        assert set(rows[query]) == set(oracle.shares(apart, work.k, "first")), work.name


def measure(work: Workload) -> tuple[float, float, dict[str, tuple[float, bool]]]:
    """Our seconds to find the neighbours, and to classify, and each peer's to find them."""
    examples, labels, queries = work.load()
    examples, queries = examples.astype(work.dtype), queries.astype(work.dtype)
    ours = nearkin.KNeighborsClassifier(work.k, metric=work.metric)
    ours.fit(examples, labels).kneighbors(queries)  # loads or compiles the kernels
    time.sleep(REST_SECONDS)
    searching, found = best_time(lambda: ours.fit(examples, labels).kneighbors(queries))
    classifying, _ = best_time(lambda: ours.fit(examples, labels).predict(queries), budget=0.5)
    check(examples, queries, work, found)
    peers: dict[str, tuple[float, bool]] = {}
    best = math.inf
    for peer in sorted(PEERS, key=lambda peer: peer.is_tree != (examples.shape[1] < 10)):
        peers[peer.name] = time_peer(peer, examples, queries, work, best)
        best = min(best, peers[peer.name][0])
    return searching, classifying, peers


def milliseconds(seconds: float, measured: bool = True) -> str:
    if seconds == math.inf:
        return ""
    return ("" if measured else "~") + f"{1e3 * seconds:,.{int(seconds < 0.1)}f}"


def run_suite(suite: list[Workload], every_peer: bool) -> dict[str, float]:
    """Print a table, and return each workload's ratio to its fastest peer."""
    names = [peer.name for peer in PEERS] if every_peer else ["fastest peer"]
    print_header("rows × columns, queries", "ratio", "nearkin, ms", "with the vote", *names)
    ratios, timed = {}, []
    for work in suite:
        searching, classifying, peers = measure(work)
        fastest = min(peers, key=peers.__getitem__)
        ratios[work.name] = peers[fastest][0] / searching
        if peers[fastest][0] > SHORTEST_SECONDS:
            timed.append(ratios[work.name])
        if every_peer:
            cells = [milliseconds(*peers[name]) for name in names]
        else:
            cells = [f"{milliseconds(*peers[fastest])} {fastest}"]
        ours = map(milliseconds, (searching, classifying))
        print_row([work.name, f"{ratios[work.name]:.1f}×", *ours, *cells])
    least, mean = min(ratios.values()), geometric_mean(ratios.values())
    print(f"\nLeast ratio {least:.1f}×, geometric mean {mean:.1f}×.")
    reached = sum(ratio >= 2 for ratio in timed)
    print(f"Of the {len(timed)} that take every peer over 10 ms, {reached} are at 2× or more.")
    return ratios


def draw(ratios: dict[str, float], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7.5, 1 + 0.36 * len(ratios)), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh(list(ratios), list(ratios.values()), color="#0072b2", height=0.65)
    axes.bar_label(bars, fmt="{:.1f}×", padding=4)
    axes.axvline(1, color="white", linewidth=1.2)
    axes.set_title("Times faster than the fastest peer, build plus search", loc="left")
    axes.set_ylabel("rows × columns, queries")
    axes.set_xticks([1], ["fastest peer"])
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    figure.savefig(path, dpi=120)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(SUITES))
    parser.add_argument("--only", default="", metavar="TEXT", help="workloads named with this")
    parser.add_argument(
        "--rows", type=Path, metavar="FILE.npy", help="search your own rows instead"
    )
    parser.add_argument("--chart", type=Path, metavar="FILE.png", help="draw the ratios")
    options = parser.parse_args()
    suites = [SUITES[name] for name in options.suites or ["seven"]]
    if options.rows:
        own = workloads.from_file(options.rows)
        suites = [[own, own.but("cosine", metric="cosine")]]
    ratios: dict[str, float] = {}
    for suite in suites:
        chosen = [work for work in suite if options.only in work.name]
        ratios |= run_suite(chosen, every_peer=suite is workloads.SEVEN)
    if options.chart:
        draw(ratios, options.chart)


if __name__ == "__main__":
    main()
