"""How much a profiler slows a script, once both are under way.

Copies of one script run side by side, one without a profiler. They take short turns at a workload,
each timing itself, and the slowdown is the median ratio of neighbouring turns. Every turn spans a
dozen or more of our samples. The garbage collector stays on.
"""

import math
import signal
import statistics
import time
from collections.abc import Sequence
from contextlib import ExitStack

from harness import Report
from profiled import workloads
from profiled.workloads import WORKLOADS
from profilers import COMMANDS, OURS, OURS_CALLS, OURS_TIME, PLAIN, CannotRun, Script, launch
from torchframe.prof import Profile, load

TURN = 0.05  # seconds, without a profiler
LONGEST_TURN = 0.25  # with one
TARGETS = {OURS_TIME: (1.05, 1.10), OURS: (1.25, 1.45)}  # geometric mean and worst

Ratios = dict[str, list[float]]  # by workload


def repeats_for(seconds: float) -> dict[str, int]:
    """How many times each workload runs in that time."""
    with launch(PLAIN, workloads.__file__) as script:
        once = {name: min(script.ask(f"{name} 1") for _ in range(5)) for name in WORKLOADS}
    return {name: max(1, round(seconds / once[name])) for name in WORKLOADS}


def take_turn(profiler: str, script: Script, request: str) -> float:
    """Between turns ours is stopped, lest its thread slow the plain copy and flatter the ratio."""
    if profiler not in TARGETS:
        return script.ask(request)
    script.signal(signal.SIGCONT)
    seconds = script.ask(request)
    script.signal(signal.SIGSTOP)
    return seconds


def slowdowns(
    order: Sequence[str], repeats: dict[str, int], rounds: int, patience: float = math.inf
) -> dict[str, Ratios]:
    """The ratios of each profiler in `order`, which has the plain copy next to each of them.

    No round begins after `patience` seconds.
    """
    turns: dict[str, dict[str, list[float]]] = {p: {name: [] for name in WORKLOADS} for p in order}
    with ExitStack() as stack:
        scripts = {p: stack.enter_context(launch(p, workloads.__file__)) for p in order}
        repeats = dict(repeats)
        for name in WORKLOADS:  # a warm-up, which also shortens the turns of a very slow profiler
            slowest = max(take_turn(p, script, f"{name} 1") for p, script in scripts.items())
            repeats[name] = max(1, min(repeats[name], int(LONGEST_TURN / slowest)))
        end = time.perf_counter() + patience
        for round_ in range(rounds):
            if time.perf_counter() > end:
                break
            for name in WORKLOADS:
                for profiler in reversed(order) if round_ % 2 else order:
                    seconds = take_turn(profiler, scripts[profiler], f"{name} {repeats[name]}")
                    turns[profiler][name].append(seconds)
        plain = turns.pop(PLAIN)
        for profiler in turns:
            scripts[profiler].signal(signal.SIGCONT)
            file = scripts[profiler].profile()
            if profiler in TARGETS:
                check_sampled(load(file), turns[profiler])
    return {
        profiler: {
            name: [slow / fast for slow, fast in zip(times[name], plain[name], strict=True)]
            for name in WORKLOADS
        }
        for profiler, times in turns.items()
    }


def check_sampled(profile: Profile, turns: dict[str, list[float]]) -> None:
    """A profiler that had stopped sampling would look fast."""
    totals = profile.summary().by_total
    seen = dict(zip(totals["function"].to_pylist(), totals["total_time"].to_pylist(), strict=True))
    for name, seconds in turns.items():
        if seen.get(name, 0) < sum(seconds) / 2:
            raise AssertionError(f"{name} ran {sum(seconds)} s; the profile has {seen.get(name)}")


def print_heading(report: Report) -> None:
    names = "".join(f"{name:>10}" for name in (*WORKLOADS, "geo. mean"))
    report.line(f"\n{'slowdown':<24}{names}", None)


def print_row(report: Report, profiler: str, ratios: Ratios) -> list[float]:
    medians = [statistics.median(ratios[name]) for name in WORKLOADS]
    cells = "".join(f"{ratio:>10.2f}" for ratio in (*medians, statistics.geometric_mean(medians)))
    report.line(f"{profiler:<24}{cells}", None)
    return medians


def profiler_overhead(report: Report) -> None:
    """In several launches, since a process's layout in memory alone is worth a few percent."""
    repeats = repeats_for(TURN)
    launches = [slowdowns((OURS_TIME, PLAIN, OURS), repeats, rounds=4) for _ in range(7)]
    print_heading(report)
    medians = {}
    for profiler in TARGETS:
        ratios = {name: [r for run in launches for r in run[profiler][name]] for name in WORKLOADS}
        medians[profiler] = print_row(report, profiler, ratios)
    for profiler, targets in TARGETS.items():
        measures = {"geometric mean": statistics.geometric_mean, "worst": max}
        for (name, measure), most in zip(measures.items(), targets, strict=True):
            value = measure(medians[profiler])
            text = f"{f'{profiler}, {name}':<44}{value:>10.3f}x"
            report.line(text, (f"{most:.2f}x", value <= most))


def profiler_overhead_of_peers(report: Report) -> None:
    """And of our calls mode, which has no target."""
    repeats = repeats_for(TURN)
    print_heading(report)
    for profiler in [name for name in COMMANDS if name not in (PLAIN, *TARGETS)]:
        try:
            ratios = slowdowns((PLAIN, profiler), repeats, rounds=5, patience=4)
            print_row(report, profiler, ratios[profiler])
        except CannotRun as error:
            if profiler == OURS_CALLS:
                raise
            report.line(f"{profiler:<24}cannot run here: {error}", None)
