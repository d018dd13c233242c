import contextlib
import io
import os
import subprocess
import sys

import pytest

from support.recordings import THREADS, nested, record
from torchframe.prof._layout import size
from torchframe.prof._model import Function, Node, Recording, Thread
from torchframe.prof._profile import Profile
from torchframe.prof._report import print_report


@pytest.fixture(autouse=True)
def terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)


def report(recording, **options):
    """Its lines, with single spaces."""
    return [" ".join(line.split()) for line in Profile(recording).report(**options).splitlines()]


def table_after(lines, title):
    start = next(i for i, line in enumerate(lines) if line.startswith(title)) + 2
    return lines[start : [*lines, ""].index("", start)]


def test_nested_calls():
    profile = Profile(nested())
    assert str(profile) == repr(profile) == profile.report()
    assert profile.report().splitlines() == [
        "Profile of main.py: 0.950 s, sampled every 2 ms, memory sampled",
        "",
        "MainThread: 0.950 s, with 0.000 s of CPU time",
        "Zooming to main.py:10 (100% of the time)",
        "Reducing depth to 2 (from 3)",
        " time  alloc  release  dups  ref        src",
        "0.500      0        0     0  main.py:2  f: pause(0.5)",
        "0.350      0        0     0  main.py:3  f: g()",
        "0.250      0        0     0  main.py:6    g: pause(0.25)",
        "0.100      0        0     0  main.py:7    g: h()",
        "0.100      0        0     0  main.py:4  f: h()",
        "0.100      0        0     0  main.py:9    h: pause(0.1)",
        "",
        "Hottest lines, by their own time",
        " time  alloc  release  dups  ref        src",
        "0.500      0        0     0  main.py:2  f: pause(0.5)",
        "0.250      0        0     0  main.py:6  g: pause(0.25)",
        "0.200      0        0     0  main.py:9  h: pause(0.1)",
    ]


def test_depth():
    assert "Reducing depth to 1 (from 3)" in report(nested(), depth=1)
    deep = report(nested(), depth=3)
    assert not any(line.startswith("Reducing") for line in deep)
    assert deep.count("0.100 0 0 0 main.py:9 h: pause(0.1)") == 2


def test_heading():
    lines = report(nested(mode="calls", memory="off", notes=["The hook was displaced."]))
    assert lines[0].startswith("Lines are approximate")
    assert "Note: The hook was displaced." in lines
    assert "time ref src" in lines
    assert not any("alloc" in line for line in lines)


def test_library_frames_fold_into_the_line_that_called_them():
    stacks = [
        ("lib.run:1 f:2 lib.sort:3 lib.merge:4", {"time": 1, "alloc": 2_000_000}),
        ("lib.run:1 f:2 lib.sort:3 key:7", {"time": 2}),
        ("lib.run:1 f:2 lib.sort:5 key:7", {"time": 3}),
        ("lib.run:2 f:3", {"time": 4}),
    ]
    lines = report(record(stacks))
    assert table_after(lines, "MainThread") == [
        "6.000 2.0 MB 0 0 main.py:2 f",
        "5.000 0 0 0 main.py:7 key",
        "4.000 0 0 0 main.py:3 f",
    ]
    assert table_after(lines, "Hottest")[-1] == "1.000 2.0 MB 0 0 main.py:2 f"


def test_library_frames_show_where_there_are_no_others():
    stacks = [
        ("lib.run:1 lib.main:5 lib.parse:8", {"time": 3}),
        ("lib.run:1 lib.main:6", {"time": 1}),
    ]
    assert table_after(report(record(stacks, memory="off")), "Zooming to lib.py:1 ") == [
        "3.000 lib.py:5 main",
        "3.000 lib.py:8 parse",
        "1.000 lib.py:6 main",
    ]


def test_the_zoom_stops_ahead_of_a_recursion():
    stacks = [("main:1 " + "fib:3 " * depth + "fib:2", {"time": 1}) for depth in range(30, 40)]
    assert "Zooming to main.py:1 (100% of the time)" in report(record(stacks))


@pytest.mark.parametrize("measure", ["alloc", "release", "dups"])
@pytest.mark.parametrize("stack", ["main:500", "main:1 f:500", "main:1 f:1 g:1 h:500"])
def test_a_line_with_memory_and_no_time_shows(measure, stack):
    busy = [(f"main:1 f:{line}", {"time": 1.0}) for line in range(1, 100)]
    hottest = table_after(report(record([*busy, (stack, {measure: 80_000_000})])), "Hottest")
    assert "80.0 MB" in hottest[-1]
    assert "main.py:500" in hottest[-1]


def test_rows_left_out_are_counted():
    lines = report(record([(f"f:{line}", {"time": 1.0}) for line in range(100)]))
    *shown, rest = table_after(lines, "MainThread")
    assert rest == f"and {100 - len(shown)} smaller lines"


def test_other_threads_rank_by_cpu_time():
    threads = [*THREADS, *(Thread(100, 300 + i, "idle") for i in range(20))]
    stacks = [
        ("main:1", {"time": 1}),
        ("work:2", {"thread": 1, "time": 1, "cpu_time": 0.25}),
        ("lib.boot:1 load:3", {"thread": 2, "time": 0.5, "cpu_time": 0.5}),
        *(("lib.wait:9", {"thread": 3 + i, "time": 60}) for i in range(20)),
    ]
    recording = record(stacks, threads, memory="off")
    lines = report(recording)
    assert table_after(lines, "MainThread") == ["1.000 main.py:1 main"]
    others = table_after(lines, "Other threads")
    assert others[:2] == ["0.500 0.500 200 200 child", "0.250 1.000 100 101 worker"]
    assert others[-1] == "and 20 quieter threads"
    hottest = ["0.500 0.500 main.py:3 load", "0.250 1.000 main.py:2 work"]
    assert table_after(lines, "Their hottest") == hottest

    child = ["0.500 main.py:3 load"]
    assert table_after(report(recording, process=200), "child of process 200") == child
    assert table_after(report(recording, thread="idle"), "20 threads") == ["1200.000 lib.py:9 wait"]
    assert "child of process 200: 0.500 s" in Profile(recording).focus("load").report()


def test_a_thread_is_idle_unless_it_works_or_waits_in_the_users_code():
    def others(stack, **measures):
        stacks = [("main:1", {"time": 1}), (stack, {"thread": 1, "time": 1, **measures})]
        return report(record(stacks, THREADS, duration=1.0))[-1]

    assert others("lib.poll:9", cpu_time=0.002, alloc=500) == "Idle threads left out: 1"
    assert others("lib.poll:9", cpu_time=0.5) == "0.500 1.000 0 0 0 lib.py:9 poll"
    assert others("lib.read:9", alloc=5_000_000) == "0.000 1.000 5.0 MB 0 0 lib.py:9 read"
    assert others("fetch:4 lib.poll:9") == "0.000 1.000 0 0 0 main.py:4 fetch"


@pytest.mark.parametrize("stacks", [[], [("f:1", {})]])
def test_nothing_recorded(stacks):
    assert report(record(stacks))[-1].startswith("Nothing was recorded in MainThread")


def test_text_stays_text():
    odd = "[bold]:smile:\x1b[2J\udcff\u202e"
    functions = [Function(odd, odd, 1, False)]
    nodes = [Node(-1, thread, 0, 1, time=1.0, cpu_time=1.0) for thread in (0, 1)]
    threads = [Thread(1, 1, odd), Thread(1, 2, odd)]
    profile = Profile(Recording(functions, threads, nodes, {odd: odd}, title=odd, notes=[odd]))
    for text in (profile.report(), repr(profile.summary())):
        assert text.replace("\n", "").isprintable()
        assert r"[bold]:smile:\x1b[2J\udcff\u202e" in text
    assert profile.lines()["file"][0] == odd.replace("\udcff", r"\udcff")


def test_a_form_feed_does_not_end_a_line():
    recording = record([("f:2", {"time": 1})], sources={"/app/main.py": "\f# one\ntwo()\n"})
    assert report(recording)[-1].endswith("f: two()")


@pytest.mark.parametrize("columns", [20, 80])
def test_a_long_line_gives_way_to_the_numbers(monkeypatch, columns):
    monkeypatch.setenv("COLUMNS", str(columns))
    measures = {"time": 1234.5, "alloc": 123_400_000, "release": 5000, "dups": 999}
    recording = record([("f:1", measures)], sources={"/app/main.py": "x = '" + "語" * 10**5})
    last = Profile(recording).report().splitlines()[-1]
    assert last.startswith("1234.500  123.4 MB   5.0 kB  999 B  main.py:1  f: x = '語")
    assert len(last) + last.count("語") <= 80


@pytest.mark.parametrize(
    ("count", "text"),
    [(0, "0"), (999, "999 B"), (1000, "1.0 kB"), (999_960, "1.0 MB"), (2**63, "9.2 EB")],
)
def test_sizes(count, text):
    assert size(count) == text


def test_colour_only_on_a_terminal(monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    print_report(nested(), plain := io.StringIO())
    assert plain.getvalue() == Profile(nested()).report() + "\n"
    assert "\x1b" not in plain.getvalue()

    screen, keyboard = os.openpty()
    with open(keyboard, "w") as file, contextlib.closing(open(screen, "rb", 0)) as shown:
        print_report(record([]), file)
        assert b"\x1b[1mProfile" in shown.read(4096)


def test_a_stream_that_is_not_unicode():
    file = io.TextIOWrapper(io.BytesIO(), "ascii")
    print_report(nested(title="語.py"), file)
    assert rb"Profile of \u8a9e.py" in file.buffer.getvalue()


def test_rich_waits_until_something_is_drawn():
    code = "import sys, torchframe.prof._magics; print({'rich', 'IPython'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
