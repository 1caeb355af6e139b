"""The search as a guest in someone's process: threads, forks, limits, Ctrl-C and the cache."""

import os
import pty
import signal
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import joblib
import numpy as np
import pytest
import threadpoolctl

from nearkin import progress
from nearkin.search import Index
from nearkin.search.blas import one_blas_thread
from nearkin.search.threads import allowed_threads, run

ROWS = np.random.default_rng(0).normal(size=(20_000, 10))


def run_program(program, **options):
    command = [sys.executable, "-c", textwrap.dedent(program)]
    return subprocess.run(
        command, check=True, stdout=subprocess.PIPE, text=True, timeout=120, **options
    ).stdout


def test_a_small_job_needs_numpy_alone():
    output = run_program("""
        import sys, numpy, nearkin.search, nearkin.vote
        rows = numpy.random.default_rng(0).normal(size=(1000, 8))
        nearkin.search.Index(rows).search(rows, 5)
        print({"numba", "sklearn", "scipy", "joblib"} & set(sys.modules))
    """)
    assert output == "set()\n"


@pytest.mark.parametrize("route", ["scan", "tree"])
def test_threads_can_share_an_index_from_its_first_search(route):
    expected = Index(ROWS, route="scan").search(ROWS[:4000], 3).rows
    index = Index(ROWS, route=route)
    with ThreadPoolExecutor(8) as pool:
        found = pool.map(lambda part: index.search(part, 3).rows, np.split(ROWS[:4000], 16))
    np.testing.assert_array_equal(np.concatenate(list(found)), expected)


def test_a_forked_child_can_search():
    output = run_program("""
        import multiprocessing, numpy, nearkin.search
        rows = numpy.random.default_rng(0).normal(size=(20_000, 10))
        index = nearkin.search.Index(rows, route="scan", threads=2)
        def total(_):
            return index.search(rows[:5000], 3).rows.sum()
        before = total(0)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(pool.map(total, range(2)) == [before, before])
    """)
    assert output == "True\n"


def test_the_limits_that_users_set_are_kept(monkeypatch):
    with threadpoolctl.threadpool_limits(1):
        assert allowed_threads() == 1
    with joblib.parallel_config(n_jobs=1):
        assert allowed_threads() == 1
    workers = joblib.Parallel(2, prefer="threads")
    assert workers(joblib.delayed(allowed_threads)() for _ in range(2)) == [1, 1]
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert allowed_threads() == 1


def test_all_cores_are_used_by_default():
    unlimited = {name: text for name, text in os.environ.items() if "NUM_THREADS" not in name}
    program = "import nearkin.search.threads as threads; print(threads.allowed_threads())"
    assert int(run_program(program, env=unlimited)) == joblib.cpu_count()


def test_a_failure_on_any_thread_reaches_the_caller():
    meeting = threading.Barrier(2, timeout=30)

    def work(_):
        meeting.wait()
        if threading.current_thread() is not caller:
            raise ZeroDivisionError

    caller = threading.current_thread()
    with pytest.raises(ZeroDivisionError):
        run(work, range(2), 2)


def test_ctrl_c_abandons_the_batches_left():
    answered = []

    def interrupt(found):
        answered.append(len(found))
        if len(answered) == 3:
            signal.raise_signal(signal.SIGINT)
        return (found.nearest,)

    index = Index(ROWS, route="scan", threads=2)
    with pytest.raises(KeyboardInterrupt):
        index.answer(interrupt, np.tile(ROWS, (10, 1)), 3)
    assert sum(answered) < 5 * len(ROWS)
    assert index.search(ROWS[:1], 1).rows.tolist() == [0]


def test_progress_adds_up_to_the_queries():
    steps = []
    with progress.shown_by(lambda title, total: nullcontext(steps.append)):
        Index(ROWS, route="scan").search(ROWS[:5000], 3)
    assert len(steps) > 1
    assert sum(steps) == 5000


SEARCH = """
from nearkin.search import Index
print(Index([[1.0], [5.0]], route="scan").search([[4.0]], 1).rows)
"""


def test_compiling_is_announced_on_a_terminal_and_happens_once(tmp_path):
    def on_terminal():
        screen, terminal = pty.openpty()
        run_program(SEARCH, stderr=terminal, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)})
        os.write(terminal, b".")
        shown = os.read(screen, 1000)
        os.close(screen), os.close(terminal)
        return shown

    assert on_terminal().count(b"compiling") == 1
    assert on_terminal() == b"."


def test_cached_kernels_run_without_readying_the_compiler():
    program = """
        import sys, numpy, nearkin.search
        rows = numpy.random.default_rng(0).normal(size=(3000, 20))
        for route in "direct", "scan", "tree":
            index = nearkin.search.Index(rows, route=route)
            index.answer(lambda found: (found.sizes,), rows[:9], radius=1, by_row=True)
            print(index.search(rows[7:8], 1).rows, end=" ")
        print("numba.np.arraymath" in sys.modules)
    """
    run_program(program)  # fills the cache
    assert run_program(program) == "[7] [7] [7] False\n"


def test_a_foreseen_job_starts_numba_with_its_first_search():
    output = run_program("""
        import sys, numpy
        from nearkin.search import Index, planning
        rows = numpy.random.default_rng(0).normal(size=(500, 8))
        for cost in 0.9, 0.9, 1.1:
            planning.foresee(cost * planning.STARTUP_COST)
            Index(rows).search(rows, 5)
            print("numba" in sys.modules, end=" ")
    """)
    assert output == "False False True "


def test_an_install_with_nowhere_to_cache_still_works():
    # File modes do not stop root, so the refusal is made where Numba would meet it.
    refuse = "import tempfile, unittest.mock as mock\n"
    refuse += "tempfile.TemporaryFile = mock.Mock(side_effect=PermissionError)"
    cache = "\nfrom nearkin.search.compiled import scanning\n"
    cache += "print(type(scanning.scan_part._cache).__name__)"
    assert run_program(refuse + SEARCH + cache) == "[1]\nNullCache\n"


def blas_threads():
    pools = threadpoolctl.ThreadpoolController().select(user_api="blas").info()
    return [pool["num_threads"] for pool in pools]


def test_blas_is_held_to_one_thread_until_the_first_holder_leaves():
    with threadpoolctl.threadpool_limits(2):
        allowed = allowed_threads()
        with one_blas_thread():
            with one_blas_thread():
                assert allowed_threads() == allowed
            assert min(blas_threads()) == 1
        assert set(blas_threads()) == {2}


@pytest.mark.parametrize("first_to_leave", [0, 1])
def test_holders_on_other_threads_leave_blas_as_it_was_and_in_the_users_hands(first_to_leave):
    before = blas_threads()
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other:
        holders = [(one, one_blas_thread()), (other, one_blas_thread())]
        for thread, holder in holders:
            thread.submit(holder.__enter__).result()
        assert min(blas_threads()) == 1
        for thread, holder in holders[first_to_leave], holders[1 - first_to_leave]:
            thread.submit(holder.__exit__, None, None, None).result()
        assert blas_threads() == before
        for limit in 1, 2:
            with threadpoolctl.threadpool_limits(limit):
                assert set(blas_threads()) == {limit}


def test_a_child_forked_while_blas_is_held_gets_its_threads_back():
    output = run_program("""
        import multiprocessing, concurrent.futures, numpy, threadpoolctl
        from nearkin.search.blas import one_blas_thread
        def threads():
            return threadpoolctl.threadpool_info()[0]["num_threads"]
        before, holder = threads(), one_blas_thread()
        with concurrent.futures.ThreadPoolExecutor(1) as thread:
            thread.submit(holder.__enter__).result()
            with multiprocessing.get_context("fork").Pool(1) as pool:
                print(threads(), pool.apply(threads) == before)
            thread.submit(holder.__exit__, None, None, None).result()
    """)
    assert output == "1 True\n"
