"""A profile grows with its distinct stacks, and not with the length of the run."""

import subprocess
import sys
import tempfile
from pathlib import Path

from harness import Report
from overhead import repeats_for
from profiled import workloads
from profilers import OURS, command
from torchframe.prof import load

SHORT = 0.4  # seconds

# A small go-between, since Linux counts a parent's peak memory as its child's own.
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
unit = 1 if sys.platform == "darwin" else 1024
print(unit * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def sizes(requests: str) -> dict[str, float]:
    """Of one profiled run. Its peak includes making the report and the file."""
    with tempfile.TemporaryDirectory() as folder:
        words = [sys.executable, "-c", PEAK, *command(OURS, workloads.__file__)]
        run = subprocess.run(words, input=requests, cwd=folder, capture_output=True, text=True)
        if run.returncode:
            raise RuntimeError(f"the profiled script failed:\n{run.stderr}")
        file, folded = Path(folder, "profile.json"), Path(folder, "stacks.folded")
        load(file).save(folded)
        return {
            "stacks with time": len(folded.read_text().splitlines()),
            "profile, kB": file.stat().st_size / 1e3,
            "peak memory, MB": int(run.stdout) / 1e6,
        }


def profiler_growth(report: Report) -> None:
    """The recursion has tens of thousands of stacks to find, so it may grow, and has no target.

    Nor has the file, whose size is mostly the sources that samples happened to fall in.
    """
    cases = [
        ("few stacks", ["methods", "objects", "strings", "arrays"], 1.1),
        ("recursion", ["recursion"], None),
    ]
    report.line(f"\n{'growth':<44}{f'{SHORT:g} s':>11}{f'{10 * SHORT:g} s':>11}{'ratio':>11}", None)
    repeats = repeats_for(SHORT)
    for case, names, most in cases:
        requests = "".join(f"{name} {max(1, repeats[name] // len(names))}\n" for name in names)
        short, long = sizes(requests), sizes(10 * requests)
        for measure in short:
            ratio = long[measure] / short[measure]
            cells = f"{short[measure]:>11,.1f}{long[measure]:>11,.1f}{ratio:>10.2f}x"
            target = (f"{most}x", ratio <= most) if most and measure == "peak memory, MB" else None
            report.line(f"{f'{case}, {measure}':<44}{cells}", target)
