"""Other tools' formats, read back as those tools read them."""

import cProfile
import io
import json
import pstats
import re
import sys
from collections import Counter

import pytest

from support.recordings import THREADS, nested, random_recording, record, stacks_of
from torchframe.prof._model import Function, Node, Recording
from torchframe.prof._profile import Profile

SEEDS = range(4)


def saved(recording, path):
    Profile(recording).save(path)
    return path


def times_by_stack(recording):
    return {
        (recording.threads[node.thread].name, stack): node.time
        for stack, node in stacks_of(recording)
        if node.time
    }


def replay(document):
    """Times by stack, by the rules of speedscope's file-format-spec.ts."""
    assert document["$schema"] == "https://www.speedscope.app/file-format-schema.json"
    frames, times = document["shared"]["frames"], Counter()
    for profile in document["profiles"]:
        assert (profile["type"], profile["unit"]) == ("evented", "seconds")
        stack, now = [], profile["startValue"]
        for event in profile["events"]:
            assert now <= event["at"] <= profile["endValue"]
            if event["at"] > now:
                places = tuple((frames[i]["name"], frames[i]["line"]) for i in stack)
                times[profile["name"].split()[0], places] += event["at"] - now
            now = event["at"]
            if event["type"] == "O":
                stack.append(event["frame"])
            else:
                assert (event["type"], event["frame"]) == ("C", stack.pop())
        assert stack == []
    return times


@pytest.mark.parametrize("recording", [*map(random_recording, SEEDS), record([])])
def test_speedscope(tmp_path, recording):
    document = json.loads(saved(recording, tmp_path / "p.speedscope.json").read_bytes())
    assert replay(document) == times_by_stack(recording)
    assert document["profiles"][document["activeProfileIndex"]]["name"].startswith("MainThread")


@pytest.mark.parametrize("seed", SEEDS)
def test_folded(tmp_path, seed):
    recording, times = random_recording(seed), {}
    for line in saved(recording, tmp_path / "p.folded").read_text().splitlines():
        stack, microseconds = line.rsplit(" ", 1)
        thread, *frames = stack.split(";")
        places = (re.fullmatch(r"(\S+) \(/.*\.py:(\d+)\)", frame) for frame in frames)
        times[thread.split()[0], tuple((p[1], int(p[2])) for p in places)] = int(microseconds) / 1e6
    assert times == times_by_stack(recording)


def test_folded_spells_out_its_separators(tmp_path):
    functions = [Function("f", "a;b\n\udcff.py", 1, False), Function("len", "", 0, True)]
    nodes = [Node(-1, 0, 0, 2), Node(0, 0, 1, 0, time=0.25)]
    path = saved(Recording(functions, THREADS[:1], nodes, {}), tmp_path / "p.folded")
    assert path.read_text() == r"f (a\x3bb\n\udcff.py:2);len 250000" + "\n"


def test_deep_stacks(tmp_path):
    recording = record([("f:2 " * 5000, {"time": 1.0})])
    assert saved(recording, tmp_path / "p.folded").read_text().count(";") == 4999
    document = json.loads(saved(recording, tmp_path / "p.speedscope.json").read_bytes())
    assert replay(document) == {("MainThread", (("f", 2),) * 5000): 1.0}


def test_pstats_of_samples(tmp_path):
    stats = pstats.Stats(str(saved(nested(), tmp_path / "p.pstats")), stream=io.StringIO())
    *tally, callers = stats.stats["/app/main.py", 1, "h"]
    assert tally == pytest.approx([100, 100, 0, 0.2])
    assert {name: edge[3] for (_, _, name), edge in callers.items()} == {"f": 0.1, "g": 0.1}
    stats.sort_stats("cumulative").print_stats().print_callers().print_callees()
    assert "in 0.950 seconds" in stats.stream.getvalue()


def test_pstats_of_nothing(tmp_path):
    assert pstats.Stats(str(saved(record([]), tmp_path / "p.pstats"))).total_tt == 0


def even(n):
    return n == 0 or (odd(n - 1) and (n % 4 or even(n - 2)))


def odd(n):
    return n != 0 and even(n - 1)


def test_pstats_counts_calls_as_cprofile_does(tmp_path):
    stack, stacks = [], []

    def hook(frame, event, _):
        if event == "call":
            stack.append(f"{frame.f_code.co_name}:1")
            stacks.append((" ".join(stack), {"calls": 1, "time": 1.0}))
        elif event == "return":
            stack.pop()

    sys.setprofile(hook)
    even(12)
    sys.setprofile(None)
    ours = pstats.Stats(str(saved(record(stacks, mode="calls"), tmp_path / "p.pstats")))
    with cProfile.Profile() as theirs:
        even(12)

    def counts(stats):
        return {
            name: (entry[:2], {caller[2]: edge[:2] for caller, edge in entry[4].items()})
            for (_, _, name), entry in stats.stats.items()
            if name in ("even", "odd")
        }

    assert counts(ours) == counts(pstats.Stats(theirs))
    assert ours.stats["/app/main.py", 1, "even"][3] == len(stacks)
