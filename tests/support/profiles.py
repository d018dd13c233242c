"""Reading profiles by the text of their lines, and running scripts under the profiler."""

import collections
import linecache
import subprocess
import sys
import textwrap

import pytest

from torchframe import _core

sampling = pytest.mark.skipif(not _core.prof_can_sample(), reason="only the calls mode works here")
both_modes = pytest.mark.parametrize("mode", ["sample", "calls"])


def by_text(profile, measure="time", **whose):
    """The measure of each line, by its source. A line with none reads 0."""
    found = collections.Counter()
    for row in profile.lines(**whose):
        source = profile._recording.sources.get(row.file, "").split("\n")
        text = (
            source[row.line - 1]
            if 0 < row.line <= len(source)
            else linecache.getline(row.file, row.line)
        )
        found[text.partition("  #")[0].strip()] += row[measure] or 0
    return found


def run(folder, source, *options, arguments=(), profiled=True):
    """Runs script.py in `folder`, which gets `source` unless that is None."""
    if source is not None:
        (folder / "script.py").write_text(textwrap.dedent(source))
    profiler = ["-m", "torchframe.prof", *options] if profiled else []
    command = [sys.executable, *profiler, *(arguments or ["script.py"])]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)
