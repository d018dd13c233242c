"""Reads each profiler's file into the seconds that it gives to the lines of one script."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from profilers import OURS
from torchframe.prof import load

PY_SPY_RATE = 100  # its default, in samples a second


@dataclass
class Reading:
    """Seconds by line, with what the line called, and in all the script's functions together."""

    lines: dict[int, float] = field(default_factory=lambda: defaultdict(float))
    attributed: float = 0


def read_ours(file: Path, script: str) -> Reading:
    reading = Reading()
    rows = load(file).lines()[["file", "function", "line", "time", "self_time"]].to_pylist()
    for path, function, line, time, self_time in rows:
        if path == script and function != "<module>" and line > 0:
            reading.lines[line] += time
            reading.attributed += self_time
    return reading


def read_line_profiler(file: Path, script: str) -> Reading:
    from line_profiler import load_stats

    reading, stats = Reading(), load_stats(file)
    for (path, _, function), rows in stats.timings.items():
        for line, _, ticks in rows if path == script else ():
            reading.lines[line] += ticks * stats.unit
            reading.attributed += ticks * stats.unit * (function == "main")
    return reading


def read_py_spy(file: Path, script: str) -> Reading:
    frame = re.compile(rf"(?<!<module>) \({re.escape(script)}:(\d+)\)")
    rows = [row.rpartition(" ") for row in file.read_text().splitlines()]
    return _of_stacks((frame.findall(stack), int(count) / PY_SPY_RATE) for stack, _, count in rows)


def read_pyinstrument(file: Path, script: str) -> Reading:
    """Its reports are by function, but its saved samples have the lines."""
    frame = re.compile(rf"(?<!<module>)\x00{re.escape(script)}\x00[^\n]*?\x01l(\d+)")
    records = json.loads(file.read_text())["frame_records"]
    return _of_stacks((frame.findall("\n".join(stack)), seconds) for stack, seconds in records)


def read_scalene(file: Path, script: str) -> Reading:
    """Its table has each line's own share of the run. What a line called is in its stacks."""
    profile = json.loads(file.read_text())
    elapsed = profile["elapsed_time_sec"]
    frame = re.compile(rf"{re.escape(script)} \w+:(\d+);")
    stacks = [(frame.findall("".join(stack)), taken) for stack, taken in profile["stacks"]]
    callers = _of_stacks((lines[:-1], taken["cpu_samples"] * elapsed) for lines, taken in stacks)
    reading, table = Reading(callers.lines), profile["files"][script]
    first = min(function["lineno"] for function in table["functions"])  # past the imports
    for row in table["lines"][first - 1 :]:
        percent = row["n_cpu_percent_python"] + row["n_cpu_percent_c"] + row["n_sys_percent"]
        reading.lines[row["lineno"]] += percent / 100 * elapsed
        reading.attributed += percent / 100 * elapsed
    return reading


def _of_stacks(stacks: Iterable[tuple[list[str], float]]) -> Reading:
    reading = Reading()
    for lines, seconds in stacks:
        for line in set(lines):
            reading.lines[int(line)] += seconds
        reading.attributed += seconds * bool(lines)
    return reading


READERS: dict[str, Callable[[Path, str], Reading]] = {
    OURS: read_ours,
    "Scalene --cpu-only": read_scalene,
    "py-spy": read_py_spy,
    "line_profiler": read_line_profiler,
    "pyinstrument": read_pyinstrument,
}
