"""Whether a profiler gives time to the lines that took it.

The truth comes from no profiler: from the length of a pause, from a clock read around a long call,
or from the time that a loop saves when a line is taken out of it.
"""

import re
import statistics
import time
from functools import cache, partial
from pathlib import Path
from timeit import timeit
from typing import Any, NamedTuple

from harness import Report
from profiled import known_lines
from profilers import OURS, CannotRun, launch
from readings import READERS

SCRIPT = known_lines.__file__
SOURCE = Path(SCRIPT).read_text().splitlines()
LINES = {  # their numbers by name
    match[1]: number
    for number, text in enumerate(SOURCE, 1)
    if (match := re.search(r"# line: (.+)", text))
}
PAUSES = {"f pauses": 0.5, "f calls g": 0.35, "f calls h": 0.1}
LOOPS = {
    "no calls, light line's share": ("no_calls", "light", "heavy"),
    "tiny call, its line's share": ("tiny_calls", "calling", "inline"),
}


class Finding(NamedTuple):
    case: str
    read: float
    true: float
    tolerance: float
    unit: str


def loop_without(function: str, line: str | None) -> Any:
    source = list(SOURCE)
    if line:
        source[LINES[line] - 1] = re.sub(r"\S.*", "pass", source[LINES[line] - 1])
    namespace: dict[str, Any] = {"__name__": "variant"}
    exec("\n".join(source), namespace)
    return namespace[function]


@cache
def true_share(function: str, line: str, other: str) -> float:
    """The line's percentage of the two lines' time, in CPU time, which other work leaves alone."""
    loops = [partial(loop_without(function, gone), 10_000) for gone in (line, None, other)]
    rounds = [
        [timeit(loop, timer=time.thread_time, number=1) for loop in loops] for _ in range(301)
    ]
    cost = statistics.median(1 - without / whole for without, whole, _ in rounds)
    other_cost = statistics.median(1 - without / whole for _, whole, without in rounds)
    return 100 * cost / (cost + other_cost)


def examine(profiler: str) -> list[Finding]:
    with launch(profiler, SCRIPT) as script:
        clocked = script.answer()
        reading = READERS[profiler](script.profile(), SCRIPT)
    read = {name: reading.lines[number] for name, number in LINES.items()}
    wall = clocked.pop("all")

    findings = [
        Finding(f"lineprof example, {name}", read[name], seconds, 0.01, "s")
        for name, seconds in PAUSES.items()
    ]
    for case, (function, line, other) in LOOPS.items():
        # A profiler that gave neither line any time reads "nan".
        share = 100 * read[line] / (read[line] + read[other] or float("nan"))
        findings.append(Finding(case, share, true_share(function, line, other), 5, "%"))
    for name, seconds in clocked.items():
        findings.append(Finding(f"long C call, {name}", read[name], seconds, 0.02, "s"))
    return [*findings, Finding("wall time on a line", 100 * reading.attributed / wall, 100, 1, "%")]


def print_findings(report: Report, profiler: str, *, judge: bool) -> None:
    findings = examine(profiler)
    report.line(f"\n{profiler:<44}{'reads':>11}{'truth':>11}{'error':>11}", None)
    for case, read, true, tolerance, unit in findings:
        digits = 3 if unit == "s" else 1
        cells = "".join(f"{value:>9.{digits}f} {unit}" for value in (read, true, read - true))
        target = f"±{tolerance} {unit}", abs(read - true) <= tolerance
        report.line(f"{case:<44}{cells}", target if judge else None)


def profiler_accuracy(report: Report) -> None:
    print_findings(report, OURS, judge=True)


def profiler_accuracy_of_peers(report: Report) -> None:
    for profiler in [name for name in READERS if name != OURS]:
        try:
            print_findings(report, profiler, judge=False)
        except CannotRun as error:
            report.line(f"\n{profiler:<44}cannot run here: {error}", None)
