"""A child works, whatever another thread of its parent was doing at the fork."""

import faulthandler
import os
import signal
import sys
import threading
import traceback
import warnings
from contextlib import contextmanager

import pytest

import torchframe as ta
from support import calls
from support.processes import is_sanitized, run_fresh
from support.results import plain
from support.scenes import ROUNDS, Scene

pytestmark = pytest.mark.skipif(is_sanitized(), reason="a sanitizer's locks do not survive a fork")

PATIENCE = 60


def in_child(check):
    """Asserts that `check` gives true in a forked child."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # about forking with threads
        child = os.fork()
    if child == 0:
        status = 1
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            faulthandler.register(signal.SIGALRM, sys.__stderr__, chain=True)
            signal.alarm(PATIENCE)
            status = 0 if check() else 2
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(status)
    assert os.waitpid(child, 0)[1] == 0


@contextmanager
def stopped_at(is_place, work, *, at_most=None):
    """Another thread does `work`, and stands still at the first call whose frame `is_place`."""
    arrived, released, results = threading.Event(), threading.Event(), []

    def watch(frame, event, _):
        if event == "call" and is_place(frame):
            sys.setprofile(None)
            arrived.set()
            released.wait(at_most)

    def run():
        sys.setprofile(watch)
        results.append(work())

    thread = threading.Thread(target=run)
    thread.start()
    try:
        assert arrived.wait(PATIENCE)
        yield
    finally:
        released.set()
        thread.join()
    assert results


def test_during_kernels(large_scene, pool):
    sources = [source for source in calls.MAJOR if source.startswith(("flat.", "s.", "ta.dcor"))]
    for source in calls.MAJOR * ROUNDS if ROUNDS > 1 else sources:
        call, done, begun = large_scene.call(source), threading.Event(), threading.Event()
        expected = plain(call())

        def keep_busy(call=call, done=done, begun=begun):
            while not done.is_set():
                begun.set()
                call()

        busy = threading.Thread(target=keep_busy)
        busy.start()
        try:
            begun.wait()  # this thread runs again when the other lets go of the GIL
            in_child(lambda call=call, expected=expected: plain(call()) == expected)
        finally:
            done.set()
            busy.join()


@pytest.mark.parametrize(
    ("source", "place"),
    [
        ("k.explain(lambda v: collatz(v) + 1).compiled", "emit"),
        ("df.groupby('s', drop_null=True).size()", "drop_null"),
        ("ta.apply(longer.to_pandas(), lambda r: r['k'] + 1)", "parts"),
        ("ta.read_csv(io.StringIO(csv_text))", "n_filled"),
    ],
)
def test_during_python_code(scene, one_thread, eager, source, place):
    call = scene.call(source)
    expected = plain(call())
    with stopped_at(lambda frame: frame.f_code.co_name == place, call):
        in_child(lambda: plain(call()) == expected)


def test_during_first_uses():
    run_fresh(fork_during_imports)


def fork_during_imports():
    ta.set_num_threads(1)
    scene = Scene()

    def fork_during(source, module, at_most=0.05):
        def is_place(frame):
            return frame.f_code.co_name == "<module>" and frame.f_globals["__name__"] == module

        call = scene.call(source)
        with stopped_at(is_place, call, at_most=at_most):
            in_child(lambda: plain(call()) == plain(call()))

    fork_during("df.sort('s')", "torchframe._relations.joining")
    fork_during(
        "s.map(lambda v: v and v.upper(), compile='always')", "torchframe._compiler.strings"
    )
    fork_during("ta.dcor(k, y)", "torchframe._dcor")
    sys.modules.pop("difflib", None)
    fork_during('df["absent"]', "difflib")
