"""A profile's frames and cuts, against sums over its stacks taken one by one."""

import pickle
from collections import Counter

import pytest

from support.recordings import THREADS, nested, random_recording, record, stacks_of, tally
from torchframe.prof._model import MEASURES, Function, Node, Recording
from torchframe.prof._profile import Profile

SEEDS = range(8)


def rows(frame):
    return [dict(zip(frame.columns, row, strict=True)) for row in frame.to_pylist()]


def assert_well_formed(recording):
    nodes = recording.nodes
    assert len({node[:4] for node in nodes}) == len(nodes)
    for i, node in enumerate(nodes):
        assert node.parent == -1 or (node.parent < i and nodes[node.parent].thread == node.thread)


def test_lines_of_nested_calls():
    lines = Profile(nested()).lines()
    assert lines.columns == "file line function time self_time cpu_time alloc release dups".split()
    of_f = {row["line"]: row["time"] for row in rows(lines) if row["function"] == "f"}
    assert of_f == pytest.approx({2: 0.5, 3: 0.35, 4: 0.1})
    times = lines["time"].to_pylist()
    assert times == sorted(times, reverse=True)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("asked", "threads"),
    [
        ({}, {0, 1, 2}),
        ({"thread": "worker"}, {1}),
        ({"thread": 200}, {2}),
        ({"process": 100}, {0, 1}),
        ({"process": 100, "thread": "MainThread"}, {0}),
    ],
)
def test_lines_count_each_stack_once(seed, asked, threads):
    recording = random_recording(seed)
    expected = Counter()
    for stack, node in stacks_of(recording):
        if node.thread in threads:
            expected[stack[-1], "self_time"] += node.time
            for frame in set(stack):
                expected.update({(frame, name): getattr(node, name) for name in MEASURES})
    found = {
        ((row["function"], row["line"]), name): row[name]
        for row in rows(Profile(recording).lines(**asked))
        for name in ("self_time", *MEASURES)
    }
    assert Counter(found) == expected


def test_idle_threads_rank_low():
    stacks = [
        ("main:1", {"time": 1.0}),
        ("idle:2", {"thread": 1, "time": 9.0}),
        ("busy:3", {"thread": 2, "time": 0.5, "cpu_time": 0.5, "alloc": 7}),
    ]
    profile = Profile(record(stacks, THREADS))
    assert profile.lines()["function"].to_pylist() == ["main", "busy", "idle"]
    assert profile.threads().columns == ["process", "thread", "name", *MEASURES]
    assert profile.threads().to_pylist() == [
        (100, 100, "MainThread", 1.0, 0.0, 0, 0, 0),
        (200, 200, "child", 0.5, 0.5, 7, 0, 0),
        (100, 101, "worker", 9.0, 0.0, 0, 0, 0),
    ]
    assert profile.summary().by_total["function"].to_pylist() == ["main"]
    assert profile.summary(process=200).by_total["function"].to_pylist() == ["busy"]


def test_bytes_stay_exact():
    profile = Profile(record([("f:1", {"alloc": 2**60}), ("f:1 g:2", {"alloc": 1})]))
    assert profile.lines()["alloc"].to_pylist() == [2**60 + 1, 1]


def test_code_compiled_twice_is_one_function():
    twice = [Function("f", "a.py", 1, False)] * 2
    nodes = [Node(-1, 0, 0, 2, time=1.0), Node(0, 0, 1, 2, time=2.0)]
    profile = Profile(Recording(twice, THREADS[:1], nodes, {}))
    assert profile.lines()[["time", "self_time"]].to_pylist() == [(3.0, 3.0)]


def test_summary_of_nested_calls():
    summary = Profile(nested()).summary()
    totals = {row["function"]: row["total_time"] for row in rows(summary.by_total)}
    assert totals == pytest.approx(
        {"<module>": 0.95, "f": 0.95, "pause": 0.95, "g": 0.35, "h": 0.2}
    )
    assert summary.by_self["function"].to_pylist() == ["pause"]
    assert (summary.sample_interval, summary.sampling_time) == pytest.approx((0.002, 0.95))
    assert "calls" not in summary.by_total.columns
    assert "0.350 36.8 0.000 0.0 main.py:1 g" in " ".join(repr(summary).split())


@pytest.mark.parametrize("seed", SEEDS)
def test_summary_counts_each_stack_once(seed):
    recording = random_recording(seed)
    own, total = Counter(), Counter()
    for stack, node in stacks_of(recording):
        if node.thread == 0:
            own[stack[-1][0]] += node.time
            total.update({name: node.time for name, _ in stack})
    summary = Profile(recording).summary()
    for frame, kind, times in ((summary.by_self, "self", own), (summary.by_total, "total", total)):
        assert dict(frame[["function", f"{kind}_time"]].to_pylist()) == times
        shares = [100 * time / own.total() for _, time in times.most_common()]
        assert frame[f"{kind}_pct"].to_pylist() == pytest.approx(shares)


def test_only_a_function_that_stays_keeps_its_calls():
    stacks = [("f:1", {"calls": 1, "time": 1}), ("f:2 g:1", {"calls": 1500, "time": 2})]
    profile = Profile(record([*stacks, ("f:3 g:1", {"calls": 4})], mode="calls"))

    def calls(part):
        return part.summary().by_total[["function", "calls"]].to_pylist()

    assert calls(profile) == [("f", 1), ("g", 1504)]
    assert calls(profile.focus("g")) == [("g", 1504)]
    assert calls(profile.reduce_depth(1)) == [("f", 1)]
    assert "1,504" in repr(profile.summary())


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("target", "matches"),
    [
        ("g", lambda name, line: name == "g"),
        ("run", lambda name, line: name == "A.run"),
        ("A.run", lambda name, line: name == "A.run"),
        ("main.py:2", lambda name, line: name != "sort" and line == 2),
        ("/usr/lib/lib.py:1", lambda name, line: name == "sort" and line == 1),
    ],
)
def test_focus_roots_each_stack_at_its_first_match(seed, target, matches):
    def cut(stack):
        return next((stack[i:] for i, frame in enumerate(stack) if matches(*frame)), ())

    recording = random_recording(seed)
    focused = Profile(recording).focus(target)._recording
    assert tally(focused) == tally(recording, cut)
    assert_well_formed(focused)


def test_focus_prefers_the_whole_name():
    profile = Profile(record([("run:1", {"time": 1}), ("A.run:2", {"time": 2})]))
    assert profile.focus("run").lines()["function"].to_pylist() == ["run"]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("depth", [1, 2, 5, 10**30])
def test_reduce_depth_cuts_each_stack(seed, depth):
    recording = random_recording(seed)
    reduced = Profile(recording).reduce_depth(depth)._recording
    assert tally(reduced) == tally(recording, lambda stack: stack[:depth])
    assert_well_formed(reduced)


@pytest.mark.parametrize(
    ("ask", "error", "message"),
    [
        (lambda p: p.lines(thread="Worker"), ValueError, "names are 'MainThread', 'worker', 'chi"),
        (lambda p: p.summary(thread=7), ValueError, "no thread 7 .* ids are 100, 101, 200"),
        (lambda p: p.report(process=7), ValueError, "no process 7 .* are 100, 200"),
        (lambda p: p.lines(thread="worker", process=200), ValueError, "in process 200"),
        (lambda p: p.lines(thread=1.0), TypeError, "thread must be a name or an id, not float"),
        (lambda p: p.lines(process="100"), TypeError, "process must be a pid, not str"),
        (lambda p: p.focus("srot"), ValueError, "no function 'srot' .* did you mean 'sort'"),
        (lambda p: p.focus(""), ValueError, "its functions are"),
        (lambda p: p.focus("ain.py:1"), ValueError, "no file 'ain.py' .* did you mean 'main.py'"),
        (lambda p: p.focus("main.py:9"), ValueError, "line 9 of 'main.py' .* nearest are 1, 2"),
        (lambda p: p.focus(len), TypeError, "a function's name"),
        (lambda p: p.reduce_depth(0), ValueError, "depth must be at least 1"),
        (lambda p: p.report(depth=True), TypeError, "depth must be an int"),
    ],
)
def test_errors(ask, error, message):
    with pytest.raises(error, match=message):
        ask(Profile(random_recording(0)))


def test_an_empty_profile_has_empty_frames_of_the_same_types():
    empty, full = Profile(record([])), Profile(nested())
    assert len(empty.lines()) == len(empty.reduce_depth(1).lines()) == 0
    assert empty.lines().dtypes == full.lines().dtypes
    assert empty.summary().by_self.dtypes == full.summary().by_self.dtypes
    assert empty.summary().sampling_time == 0


def test_stacks_deeper_than_the_recursion_limit():
    tower = " ".join(["f:2", "g:3"] * 2500)
    profile = Profile(record([(f"a:1 {tower}", {"time": 1.0}), (f"b:1 {tower}", {"time": 2.0})]))
    focused = profile.focus("g")
    assert len(focused._recording.nodes) == 4999
    assert focused.lines()["time"].to_pylist() == [3.0, 3.0]
    assert "Reducing depth to 2 (from 5001)" in profile.report()


def test_pickles_with_its_result():
    profile = Profile(nested(), result=[1, 2]).focus("g")
    copy = pickle.loads(pickle.dumps(profile))
    assert (copy.result, copy._recording) == ([1, 2], profile._recording)
