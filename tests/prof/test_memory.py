"""Where allocations, releases and copies land."""

import contextlib
import gc
import sys
import threading
import tracemalloc

import numpy as np
import pytest

import torchframe as ta
from support.profiles import both_modes, by_text
from torchframe.prof import Profiler, lineprof

MB = 10**6


def megabytes(profile, measure):
    """The lines of this file with half a megabyte or more."""
    rounded = {text: round(size / MB) for text, size in by_text(profile, measure).items()}
    with open(__file__) as file:
        own = {line.strip() for line in file} - {""}
    return {text: size for text, size in rounded.items() if size and text in own}


@both_modes
@pytest.mark.parametrize("torture", [False, True])
def test_arrays(mode, torture):
    older = np.arange(2 * MB)
    with Profiler(mode=mode, torture=torture) as p:
        a = np.ones(10**7)
        again = np.ones(10**7)
        b = a.copy()
        b += 1
        c = np.array(a)
        d = a + 1
        view = again[::2].reshape(-1, 5)
        part = older[MB:].copy()
        zeros = np.zeros(MB)
        zeros.resize(3 * MB, refcheck=False)
        del a
        del older
    assert len({id(x) for x in (b, c, d, view, part)}) == 5
    assert megabytes(p.profile, "alloc") == {
        "a = np.ones(10**7)": 80,
        "again = np.ones(10**7)": 80,
        "b = a.copy()": 80,
        "c = np.array(a)": 80,
        "d = a + 1": 80,
        "part = older[MB:].copy()": 8,
        "zeros = np.zeros(MB)": 8,
        "zeros.resize(3 * MB, refcheck=False)": 16,
    }
    assert megabytes(p.profile, "release") == {"del a": 80, "del older": 16}
    if sys.platform == "linux":
        assert megabytes(p.profile, "dups") == {
            "b = a.copy()": 80,
            "c = np.array(a)": 80,
            "part = older[MB:].copy()": 8,
        }


@both_modes
def test_copies_of_lists_and_bytes(mode):
    older, n = [str(i) for i in range(MB)], MB
    with Profiler(mode=mode) as p:
        kept = [older[:]]
        big_list = [i for i in range(n)]
        kept.append(big_list[:])
        kept.append(big_list.copy())
        big_list[:].clear()
        kept.append(list(map(float, big_list)))
        kept.append(big_list[::-1])
        zeros = [0] * n
        kept.append([0] * n)
        kept.append(list(zeros))
        kept += bytearray(4 * n), bytearray(4 * n), set(big_list), set(range(1, n))
        data = bytearray(b"abc") * n
        kept.append(data[:])
    assert megabytes(p.profile, "dups") == {
        "kept = [older[:]]": 8,
        "kept.append(big_list[:])": 8,
        "kept.append(big_list.copy())": 8,
        "big_list[:].clear()": 8,
        "kept.append(list(zeros))": 8,
        "kept.append(data[:])": 3,
    }


@both_modes
def test_our_own_buffers(mode):
    values = np.arange(5 * MB)
    with Profiler(mode=mode) as p:
        column = ta.Column(values)
        shared = ta.Column(values, copy=False)[1:]
        doubled = column * 2
        del column
    assert len(doubled) == len(shared) + 1
    assert megabytes(p.profile, "alloc") == {
        "column = ta.Column(values)": 40,
        "doubled = column * 2": 40,
    }
    assert megabytes(p.profile, "release") == {"del column": 40}
    assert (
        by_text(p.profile, "dups").total()
        >= by_text(p.profile, "dups")["column = ta.Column(values)"]
        == 40 * MB
    )
    assert list(megabytes(p.profile, "dups")) == ["column = ta.Column(values)"]


@both_modes
@pytest.mark.parametrize(("torture", "tolerance"), [(False, 0.04), (True, 0.001)])
def test_small_objects(mode, torture, tolerance):
    with Profiler(mode=mode, torture=torture) as p:
        blocks = list(map(bytes, [300] * 200_000))
        size = 200_000 * (sys.getsizeof(blocks[0]) + 8) + sys.getsizeof(blocks)
        del blocks
    line = "blocks = list(map(bytes, [300] * 200_000))"
    assert by_text(p.profile, "alloc")[line] == pytest.approx(size, rel=tolerance)
    assert by_text(p.profile, "release")["del blocks"] == pytest.approx(
        size - 8 * 200_000, rel=tolerance
    )


@both_modes
def test_another_thread(mode):
    kept = []

    def work():
        kept.append(np.ones(2 * MB))

    with Profiler(mode=mode) as p:
        thread = threading.Thread(target=work)
        thread.start()
        thread.join()
        kept.clear()
    assert megabytes(p.profile, "alloc") == {"kept.append(np.ones(2 * MB))": 16}
    assert megabytes(p.profile, "release") == {"kept.clear()": 16}


@both_modes
def test_a_profiler_inside_a_context_manager(mode):
    @contextlib.contextmanager
    def profiling():
        with Profiler(mode=mode) as p:
            yield p

    with profiling() as p:
        a = np.empty(10**7)
        Knot()
        del a
    assert megabytes(p.profile, "alloc").items() >= {("a = np.empty(10**7)", 80), ("Knot()", 9)}
    assert megabytes(p.profile, "release")["del a"] == 80


class Knot:
    def __init__(self):
        self.load, self.itself = bytes(9 * MB), self


@both_modes
def test_torture_puts_the_release_of_a_cycle_on_its_line(mode):
    gc.unfreeze()  # what the suite has frozen would pass for the script's, and stay so

    def forget():
        local = Knot()
        return len(local.load)

    def work():
        knot = Knot()
        del knot
        forget()
        return [[] for _ in range(5000)]

    if sys.gettrace():
        pytest.skip("another tool is tracing")
    profile = lineprof(work, mode=mode, torture=True)
    assert megabytes(profile, "release") == {"del knot": 9, "forget()": 9}
    assert sys.gettrace() is None and gc.get_freeze_count() < 1000


def test_torture_leaves_another_tracer_alone():
    def tracer(*_):
        return None

    before = sys.gettrace()
    sys.settrace(tracer)
    try:
        profile = lineprof(Knot, torture=True)
        assert sys.gettrace() is tracer
    finally:
        sys.settrace(before)
    assert "trace hook" in str(profile)


def test_without_memory_nothing_is_counted():
    assert not megabytes(lineprof(Knot, memory=False), "alloc")


def test_tracemalloc_in_any_order():
    def measured(action):
        with Profiler() as p:
            action()
            block = bytes(3 * MB)
        return megabytes(p.profile, "alloc").get("block = bytes(3 * MB)"), len(block), p.profile

    try:
        assert measured(tracemalloc.start)[0] == 3
        assert tracemalloc.get_traced_memory()[1] >= 3 * MB
        assert measured(list)[0] == measured(tracemalloc.stop)[0] == 3
        tracemalloc.start()
        assert "removed the allocator hooks" in str(measured(tracemalloc.stop)[2])
        assert measured(list)[0] == 3
    finally:
        tracemalloc.stop()
