"""The bounds, the choice of route, and the code for other processors."""

import math
import os
import platform
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

from nearkin.search import Index
from nearkin.search.batches import search_in_batches
from nearkin.search.compiled import best, terms
from nearkin.search.compiled.building import Builder
from nearkin.search.compiled.choosing import Chooser
from nearkin.search.compiled.processor import PROCESSOR, describe
from nearkin.search.planning import Planner
from nearkin.search.route import Want

ROOT = Path(__file__).resolve().parents[2]


def test_the_power_polynomials_are_within_their_stated_error():
    mantissas = (1 + np.arange(2**23) / 2**23).astype(np.float32)
    log = np.abs(np.polyval(np.float32(terms.LOG2), mantissas) - np.log2(mantissas, dtype=float))
    power = np.polyval(np.float32(terms.EXP2), mantissas - 1) / np.exp2(mantissas - 1, dtype=float)
    # Float32 also rounds the logarithm and the exponent, which are below 256.
    rounding = 3 * 256 * 2.0**-24
    assert 2 ** (log.max() + rounding) * np.maximum(power, 1 / power).max() < 1 + terms.POWER_ERROR


@numba.njit
def cut_back(scores, count, k):
    return best.cut_back(scores, 0, count, k, True)


@pytest.mark.parametrize("spread", [2, 50, 2**30])
def test_cutting_back_keeps_the_k_best(spread):
    rng = np.random.default_rng(spread)
    for k in (17, 40, 300):
        scores = rng.integers(-spread, spread, best.places_for(k), np.int32)
        count = k + k // 2 + 5
        ordered = np.sort(scores[:count])
        kept, bound = cut_back(scores, count, k)
        assert k <= kept <= k + k // 16 + 2
        assert np.sort(scores[:kept]).tolist() == ordered[:kept].tolist()
        assert bound >= ordered[kept - 1]


def route_for(examples, queries):
    return Chooser(examples, None, 2.0, "auto").choose(queries, Want(5), 1)[0].name


def test_the_route_follows_the_data_and_not_only_its_shape():
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(60_000, 40))
    assert route_for(noise, noise) == "scan"
    thin = noise * 0.3 ** np.arange(40)
    assert route_for(thin, thin) == "tree"


def test_a_long_tail_gets_a_finer_code_and_the_same_neighbours():
    rows = np.random.default_rng(0).lognormal(sigma=1.2, size=(3400, 400))
    route, _ = Chooser(rows[400:], None, 2.0, "scan").choose(rows[:400], Want(5), 1)
    assert route.coding.dtype == ("int16" if PROCESSOR.short_products else "float32")
    found = Index(rows[400:], route="scan").search(rows[:400], 5).table()
    expected = Index(rows[400:], route="plain").search(rows[:400], 5).table()
    np.testing.assert_array_equal(found, expected)


def far_clusters(count, width):
    rng = np.random.default_rng(0)
    centres = 300 * rng.normal(size=(20, width))
    return centres[rng.integers(20, size=count)] + rng.normal(size=(count, width))


def test_a_sample_shows_that_bytes_are_too_coarse_before_all_rows_are_packed(monkeypatch):
    rows, packed, build = far_clusters(100_100, 40), [], Builder.scan

    def watched(builder, *arguments):
        scan = build(builder, *arguments)
        packed.append((scan.coding.dtype, len(scan)))
        return scan

    monkeypatch.setattr(Builder, "scan", watched)
    Chooser(rows[100:], None, 2.0, "scan").choose(rows[:100], Want(5), 1)
    assert [dtype for dtype, size in packed if size == 100_000] in (["int16"], ["float32"])


def test_a_few_wide_rows_in_far_clusters_get_a_tree():
    rows = far_clusters(30_800, 300)
    assert route_for(rows[:800], rows[800:]) == "tree"


@pytest.mark.skipif(not PROCESSOR.short_products, reason="needs an integer code")
def test_a_few_queries_that_a_code_gives_up_need_no_second_scan():
    rows = np.random.default_rng(0).normal(size=(30_400, 50))
    rows[:3] *= 1e4
    chooser = Chooser(rows[400:], None, 2.0, "auto")
    scan, _ = chooser.choose(rows[:400], Want(5), 1)
    given_up = scan.search(rows[:400], Want(5), 0, 1)[1]
    assert chooser.replace(scan, rows[:400][given_up], 400, Want(5), 1).name == "direct"
    found = Index(rows[400:]).search(rows[:400], 5).table()
    expected = Index(rows[400:], route="plain").search(rows[:400], 5).table()
    np.testing.assert_array_equal(found, expected)


def test_a_few_wild_queries_leave_the_scan_its_code():
    rows = np.random.default_rng(0).normal(size=(62_000, 64))
    rows[100:110, 3] = 1e9
    planner, searched = Planner(rows[2000:], None, 2.0, "scan"), []
    before = planner.plan(rows[:2000], Want(5), 1).route
    search_in_batches(planner, rows[:2000], Want(5), lambda at, *_: searched.extend(at), 1)
    assert sorted(searched) == [*range(2000)]
    assert planner.plan(rows[:9], Want(5), 1).route is before


def test_nothing_is_built_until_queries_keep_coming():
    rows = np.random.default_rng(0).normal(size=(60_000, 40))
    chooser = Chooser(rows, None, 2.0, "auto")
    names = [chooser.choose(rows[:1], Want(5), 1)[0].name for _ in range(10)]
    assert names[0] == "direct"
    assert names[-1] == "scan"


@pytest.mark.parametrize("size", [1e-200, 1e200])
def test_a_few_queries_beyond_the_range_of_float32_are_still_exact(size):
    rows = np.random.default_rng(2).normal(size=(20_008, 30)) * size
    found = Index(rows[8:]).search(rows[:8], 5).table()
    expected = Index(rows[8:], route="plain").search(rows[:8], 5).table()
    np.testing.assert_allclose(found, expected, rtol=1e-14)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("tail", [1.0, 2.5])
def test_queries_that_integer_codes_give_up_are_still_exact(metric, tail):
    rows = np.random.default_rng(1).standard_t(tail, (12_300, 24))
    found = Index(rows[300:], metric, route="scan").search(rows[:300], 5).table()
    expected = Index(rows[300:], metric, route="plain").search(rows[:300], 5).table()
    np.testing.assert_array_equal(found[1], expected[1])


@pytest.mark.parametrize("route", ["direct", "scan", "tree"])
@pytest.mark.parametrize("crowd", [20, 200, 900])
@pytest.mark.parametrize("spread", [0, 1e-7])
def test_lengths_that_share_a_bucket_are_sorted(route, crowd, spread):
    rng = np.random.default_rng(crowd)
    turns = rng.permutation(crowd) * 2 * np.pi / crowd
    ring = np.c_[np.cos(turns), np.sin(turns)] * (1 + spread * rng.random((crowd, 1)))
    rows = np.vstack([rng.random((40, 2)) / 2, ring, rng.random((300, 2)) + 2])
    for k in (45, crowd + 50):
        expected = Index(rows, route="plain").search([[0, 0]], k).table()
        np.testing.assert_array_equal(
            Index(rows, route=route).search([[0, 0]], k).table(), expected
        )


def test_a_tree_survives_values_that_split_unevenly():
    values = np.c_[2.0 ** np.linspace(-900, 900, 3000)]
    distances, _ = Index(values, route="tree").search(values[::50], 2).table()
    assert (distances[:, 0] == 0).all()
    assert distances[1, 1] == values[50, 0] - values[49, 0] < math.inf


def test_each_processor_gets_its_own_instructions():
    assert describe("x86_64-linux", "haswell", "").vector_bytes == 32
    assert describe("x86_64-linux", "generic", "")[:3] == (16, 16, None)
    assert "sdot" in describe("arm64-apple-darwin", "apple-m1", "+neon,+dotprod").byte_products
    assert describe("aarch64-linux", "cortex-a53", "+neon,-dotprod").byte_products is None


def run_module(module, tmp_path, *arguments, **settings):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)} | settings
    command = [sys.executable, "-m", module, *arguments]
    done = subprocess.run(command, env=environment, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="names an x86 processor")


@pytest.mark.parametrize(
    ("name", "register", "checked"),
    [pytest.param("haswell", "ymm", "0", marks=on_x86), ("generic", None, "1")],
)
def test_other_processors_agree_with_the_oracle(name, register, checked, tmp_path):
    settings = {"NUMBA_CPU_NAME": name, "NUMBA_CPU_FEATURES": "", "NUMBA_BOUNDSCHECK": checked}
    assembly = run_module("tests.search.elsewhere", tmp_path, **settings)
    if platform.machine() == "x86_64":
        assert "zmm" not in assembly
        for instruction in ("pmaddwd", "psadbw", "subps"):
            lines = [line for line in assembly.splitlines() if instruction in line]
            assert sum((register or "xmm") in line for line in lines) >= 12


def test_the_scan_is_vectorised_for_arm(tmp_path):
    assembly = run_module("tests.search.elsewhere", tmp_path, "arm", NUMBA_BOUNDSCHECK="0")
    assert assembly.count("sdot\tv") >= 24
    assert assembly.count("fmla\tv") >= 24
