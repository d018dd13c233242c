"""Where time lands. Lines are compared with the clock, as a busy machine stretches them."""

import asyncio
import contextlib
import ctypes
import gc
import itertools
import signal
import sys
import threading
import time
import weakref

import pytest

from support.profiles import both_modes, by_text, sampling
from torchframe import _core
from torchframe.prof import Profiler, lineprof, pause

SLACK = 0.04  # seconds


def h():
    pause(0.1)


def g():
    time.sleep(0.25)
    h()  # from g


def f():
    start = time.perf_counter()
    pause(0.5)
    g()
    h()
    return time.perf_counter() - start


def spin(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sum(range(500))


@both_modes
@pytest.mark.parametrize("options", [{}, {"memory": False}, {"torture": True}])
def test_the_lineprof_example(mode, options):
    profile = lineprof(f, mode=mode, **options)
    slack = SLACK + profile.result - 0.95
    lines = {
        row.line - f.__code__.co_firstlineno: row.time
        for row in profile.lines()
        if row.function == "f"
    }
    assert [lines[2], lines[3], lines[4]] == pytest.approx([0.5, 0.35, 0.1], abs=slack)
    totals = {row[0]: row.total_time for row in profile.summary().by_total}
    assert [totals[name] for name in "fgh"] == pytest.approx([0.95, 0.35, 0.2], abs=slack)
    assert by_text(profile, "cpu_time")["time.sleep(0.25)"] < 0.02
    assert {row.file for row in profile.lines()} <= {__file__, ""}


@sampling
def test_a_loop_without_calls():
    def loop():
        x = 3
        for _ in range(4_000_000):
            a = x * x + x - x * x + x - x * x + x - x
            b = x * x + x - x * x + x - x * x + x - x; b = x * x + x - x * x + x - x * x + x - x; b = x * x + x - x * x + x - x * x + x - x  # fmt: skip  # noqa: E501, E702
        return a, b

    def repeat():
        start = time.thread_time()
        while time.thread_time() - start < 4:
            loop()

    times = by_text(lineprof(repeat), "cpu_time")
    one, three = (
        sum(t for text, t in times.items() if text.startswith(name)) for name in ("a =", "b =")
    )
    assert three / (one + three) == pytest.approx(0.75, abs=0.06)


@sampling
def test_long_calls_land_on_their_own_lines():
    with_gil, clock = ctypes.PyDLL(None), time.perf_counter
    with Profiler() as p:
        marks = [clock()]
        sum(range(20_000_000))
        marks.append(clock())
        with_gil.usleep(200_000)
        marks.append(clock())
        pause(0.2)
        marks.append(clock())
    times = by_text(p.profile)
    found = [
        times[text] for text in ("sum(range(20_000_000))", "with_gil.usleep(200_000)", "pause(0.2)")
    ]
    assert found == pytest.approx([b - a for a, b in itertools.pairwise(marks)], abs=SLACK)
    assert sum(found) == pytest.approx(marks[-1] - marks[0], abs=SLACK)


@sampling
def test_short_sleeps_between_short_work():
    def alternate():
        slept = 0
        for _ in range(600):
            pause(0.0005)
            start = time.perf_counter()
            time.sleep(0.0015)
            slept += time.perf_counter() - start
        return slept

    def error():
        profile = lineprof(alternate)
        return abs(by_text(profile)["time.sleep(0.0015)"] / profile.result - 1)

    # On a busy machine the ticker may wake late for a while. A bias would show every time.
    assert any(error() <= 0.2 for _ in range(3))


@sampling
def test_the_hook_identifies_code_in_bursts():
    namespace = {}
    exec("def late():\n    return sum(range(2000))", namespace)
    with Profiler(memory=False):
        spin(0.1)
        first, end = _core.prof_identified(), time.monotonic() + 20
        while _core.prof_identified() == first and time.monotonic() < end:
            namespace["late"]()
            assert sys.getprofile() is None
    assert 0 < first < _core.prof_identified()


def test_the_hook_counts_calls():
    def fib(n):
        return len(str(n)) if n < 2 else fib(n - 1) + fib(n - 2)

    profile = lineprof(lambda: [].append(fib(10)), mode="calls")
    calls = {row[0].rpartition("<locals>.")[2]: row.calls for row in profile.summary().by_total}
    assert calls == {"<lambda>": 1, "fib": 177, "len": 89, "list.append": 1}
    assert "approximate" in str(profile).splitlines()[0]
    assert sys.getprofile() is None and threading.getprofile() is None


@both_modes
def test_threads_old_and_new(mode):
    go = threading.Event()

    def old():
        go.wait()
        spin(0.1)

    threads = [
        threading.Thread(target=old, name="old"),
        threading.Thread(target=spin, args=[0.3], name="新"),
    ]
    threads[0].start()
    with Profiler(mode=mode) as p:
        go.set()
        threads[1].start()
        for thread in threads:
            thread.join()
    for name, seconds in [("old", 0.1), ("新", 0.3)]:
        cpu = sum(row.cpu_time for row in p.profile.lines(thread=name) if row.function == "spin")
        assert cpu == pytest.approx(seconds, abs=SLACK)
    assert by_text(p.profile, thread="MainThread")["thread.join()"] > 0.25


@both_modes
def test_short_threads_keep_their_cpu_time(mode):
    with Profiler(mode=mode) as p:
        for _ in range(200):
            thread = threading.Thread(target=spin, args=[0.001])
            thread.start()
            thread.join()
    assert 0.18 < sum(row.cpu_time for row in p.profile.threads()[1:]) < 0.4


@both_modes
def test_generators_and_coroutines(mode):
    def produce():
        for _ in range(4):
            pause(0.05)
            yield

    async def task():
        for _ in produce():
            await asyncio.sleep(0.025)

    async def main():
        await asyncio.gather(task(), task())

    times = by_text(lineprof(lambda: asyncio.run(main()), mode=mode))
    assert times["pause(0.05)"] == pytest.approx(0.4, abs=0.1)
    assert times["for _ in produce():"] == pytest.approx(times["pause(0.05)"], abs=SLACK)


@both_modes
@pytest.mark.parametrize("memory", [False, True])
def test_code_that_is_freed_and_whose_address_is_used_again(mode, memory):
    def churn():
        for k in range(60):
            code = compile("\n" * k + "pause(0.01)", f"made-{k}-é\U0001f600\udc80", "exec")
            exec(code)
        return weakref.ref(code)

    profile = lineprof(churn, mode=mode, memory=memory)
    made = {
        (row.file, row.line) for row in profile._recording.functions if row.file.startswith("made")
    }
    nodes = [
        (profile._recording.functions[n.function].file, n.line)
        for n in profile._recording.nodes
        if n.time > 0.003
    ]
    assert len(made) > 40
    assert all(
        file.startswith(f"made-{line - 1}-é\U0001f600\udc80")
        for file, line in nodes
        if file.startswith("made")
    )
    gc.collect()
    assert profile.result() is None


@sampling
def test_every_instruction_has_its_line():
    """Lines far apart, and going back, take the longer forms of CPython's table."""
    source = "for _ in range(3):\n" + "".join(
        "\n" * gap + f" x = (pause(\n0.02), {gap})\n" for gap in (0, 1, 40, 5000)
    )
    with Profiler() as p:
        exec(compile(source, "gaps", "exec"))
    calls = {i for i, text in enumerate(source.split("\n"), 1) if "pause" in text}
    assert {
        row.line for row in p.profile.lines() if row.file == "gaps" and row.time > 0.015
    } == calls


@sampling
def test_a_deep_stack_and_a_long_run_of_one_stack():
    def descend(depth):
        return descend(depth - 1) if depth else pause(0.3)

    profile = lineprof(lambda: descend(700), memory=False)
    assert 700 < len(profile._recording.nodes) < 720
    assert max(row.time for row in profile.lines()) == pytest.approx(0.3, abs=0.1)


@sampling
def test_a_thread_that_blocks_signals():
    before = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    try:
        times = by_text(lineprof(f))
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
    assert times["pause(0.5)"] == pytest.approx(0.5, abs=0.1)


@sampling
def test_a_script_that_takes_the_signal():
    received = []
    with Profiler() as p:
        before = signal.signal(signal.SIGURG, lambda *_: received.append(1))
        pause(0.4)
    signal.signal(signal.SIGURG, before)
    assert len(received) < 20 and "SIGURG" in str(p.profile)
    assert by_text(p.profile)["pause(0.4)"] == pytest.approx(0.4, abs=0.1)


@sampling
def test_another_profile_hook_is_left_alone():
    events = []

    def hook(frame, event, argument):
        events.append((frame.f_code.co_name, event))

    with Profiler(memory=False) as p:
        sys.setprofile(hook)
        for _ in range(4):
            h()
        kept = sys.getprofile()
        sys.setprofile(None)
    assert kept is hook and events.count(("h", "call")) == 4
    assert by_text(p.profile)["pause(0.1)"] == pytest.approx(0.4, abs=0.1)


def test_the_calls_mode_needs_the_hook():
    sys.setprofile(lambda *_: None)
    try:
        with pytest.raises(RuntimeError, match="another tool"):
            lineprof(h, mode="calls")
    finally:
        sys.setprofile(None)
    assert "replaced the profile hook" in str(lineprof(lambda: sys.setprofile(None), mode="calls"))


def test_without_sampling_the_calls_mode_takes_over(monkeypatch):
    monkeypatch.setattr(_core, "prof_can_sample", lambda: False)
    report = str(lineprof(h))
    assert "approximate" in report.splitlines()[0] and "cannot be sampled" in report


@both_modes
def test_an_exception_leaves_a_profile_and_nothing_else(mode, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    delete = threading.Thread._delete
    with pytest.raises(ZeroDivisionError), contextlib.ExitStack() as stack:
        p = stack.enter_context(Profiler(mode=mode))
        with pytest.raises(RuntimeError, match="ready when"):
            _ = p.profile
        with pytest.raises(RuntimeError, match="cannot be nested"):
            lineprof(h)
        h()
        _ = 1 / 0
    assert by_text(p.profile)["h()"] == pytest.approx(0.1, abs=0.1)
    assert not list(tmp_path.iterdir()) and threading.Thread._delete is delete


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: lineprof(None), TypeError, "needs a function"),
        (lambda: Profiler(mode="lines"), ValueError, "'sample' or 'calls'"),
        (lambda: Profiler(interval=0), ValueError, "interval must be from"),
        (lambda: Profiler(interval="1"), TypeError, "interval must be a number"),
        (lambda: Profiler(memory=False, torture=True), ValueError, "torture"),
        (lambda: pause(-1), ValueError, "cannot pause"),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call()
