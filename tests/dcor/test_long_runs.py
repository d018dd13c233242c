"""Progress, Ctrl-C, other threads, and running out of memory."""

import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest

import torchframe as ta
from support.allocation import survives_failed_allocations
from support.notebook import run_notebook
from torchframe import _core

RANDOM = np.random.default_rng(0)
POINTS = RANDOM.normal(size=(1_000_000, 2))
X, Y = POINTS.T

# Each would take from minutes to years.
ENDLESS = {
    "space": lambda **options: ta.dcor(POINTS, POINTS, **options),
    "lines": lambda **options: ta.dcor_test(X[:99], Y[:99], permutations=10**12, **options),
    "long lines": lambda **options: ta.dcor_test(X, Y, permutations=10**9, **options),
    "screen": lambda **options: ta.dcor_test(
        POINTS[:999], POINTS[-999:], permutations=10**9, **options
    ),
    "sweeps": lambda **options: ta.dcor_test(
        POINTS[:5000], Y[:5000], z=X[:5000], permutations=10**9, **options
    ),
    "pairs": lambda **options: ta.DataFrame(np.tile(POINTS[:2000], 1500)).dcor(**options),
    "screening": lambda **options: ta.DataFrame(POINTS).dcor("0", exponent=0.5, **options),
}


@contextmanager
def nothing_leaks():
    _core.audit_start(0)
    try:
        yield
    finally:
        assert _core.audit_stop()[1] == 0


@pytest.mark.parametrize("work", ENDLESS)
def test_ctrl_c(work, threads):
    """The signal comes from another thread, which can run only if the GIL is released."""
    started = threading.Event()
    sender = threading.Thread(
        target=lambda: started.wait(60) and os.kill(os.getpid(), signal.SIGINT)
    )
    sender.start()
    with pytest.raises(KeyboardInterrupt):
        ENDLESS[work](progress=lambda fraction: started.set())
    sender.join()
    assert ta.dcor(X[:9999], X[:9999]) == 1


def test_ctrl_c_needs_no_progress_function():
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        ENDLESS["space"]()


@pytest.mark.parametrize("work", ENDLESS)
def test_a_failing_progress_function_stops_the_work(work):
    with nothing_leaks():
        try:
            ENDLESS[work](progress=lambda fraction: 1 / 0)
        except ZeroDivisionError:
            return
    pytest.fail("the exception was lost")


@pytest.mark.large
def test_progress_rises_to_one():
    fractions = []
    points = POINTS[:70_000]
    assert ta.dcor(points, points, progress=fractions.append) == 1
    assert fractions == sorted(fractions) and 0 < fractions[0] < fractions[-2] < fractions[-1] == 1


@pytest.mark.large
def test_a_progress_function_may_use_the_library_and_change_the_frame():
    df = ta.DataFrame(POINTS[:60_000])
    expected = ta.dcor(df["0"], df["1"])

    def meddle(fraction):
        df["0"] = df["1"] = np.zeros(len(df))
        assert ta.dcor(X[:9999], X[:9999]) == 1

    wide = np.column_stack([Y[:60_000], np.zeros(60_000)])
    del df["1"]
    assert ta.dcor(df, wide, progress=meddle) == pytest.approx(expected, abs=1e-12)


def test_a_bar_goes_to_stderr(capsys):
    assert ta.distance_matrix([0, 2], progress=True)[0, 1] == 2
    printed = capsys.readouterr()
    assert "100%" in printed.err and not printed.out


def test_a_bar_in_a_notebook(tmp_path):
    (outputs,) = run_notebook(
        ["import torchframe as ta; ta.dcor([1, 2], [3, 4], progress=True);"], tmp_path
    )
    assert len(outputs) == 1 and "100%" in outputs[0]["data"]["text/html"]


def test_python_threads_may_compute_at_once():
    def compute(seed):
        points = POINTS[seed::2000]
        return ta.dcor_test(points, points[::-1], seed=seed), ta.bcdcor(X[seed::9], Y[seed::9])

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(compute, range(8))) == list(map(compute, range(8)))


GAPPY = np.where(POINTS[:200] > 2, np.nan, POINTS[:200])
GIVEN = ta.distance_matrix(POINTS[:40].round())
FRAME = ta.DataFrame({"a": GAPPY[:, 0], "b": GAPPY[:, 1], "c": X[:200]})


@pytest.mark.parametrize(
    "operation",
    [
        lambda: ta.dcor(X[:200_000], np.where(Y > 0, Y, 1e9 + Y)[:200_000]),
        lambda: ta.pdcor(GAPPY, X[:200].tolist(), FRAME, nan_policy="omit"),
        lambda: ta.dcor_test(X[:999], Y[:999], permutations=20, seed=0),
        lambda: ta.dcor_test(X[:99], POINTS[:99], permutations=3, seed=0),
        lambda: ta.dcor_test(
            GIVEN, GIVEN, permutations=16, seed=0, precomputed=True, nan_policy="omit"
        ),
        lambda: ta.distance_matrix(GAPPY, nan_policy="omit"),
        lambda: ta.distance_matrix([1e300, 0]),
        lambda: FRAME.dcor(),
        lambda: FRAME.dcor("a"),
        lambda: FRAME.dcor(exponent=0.5),
    ],
)
def test_failed_allocations(operation, threads):
    survives_failed_allocations(operation)


def test_references_are_returned():
    x, report = X[:50].copy(), [].append
    before = sys.getrefcount(x), sys.getrefcount(report)
    ta.dcor(x, x, progress=report)
    with pytest.raises(TypeError):
        ta.pdcor(x, x, ["a"], progress=report)
    assert (sys.getrefcount(x), sys.getrefcount(report)) == before
