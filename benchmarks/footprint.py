"""What a new process pays: the time to import, and the memory of large work."""

import subprocess
import sys

from harness import Report, median_pair

# torchframe imports NumPy, so one process times both, and the noise between processes cancels.
IMPORT = """
import time
start = time.perf_counter()
import numpy
middle = time.perf_counter()
import torchframe
print(time.perf_counter() - start, middle - start)
"""

PEAK = """
import resource, sys
import numpy as np
import torchframe as ta
unit = 1 if sys.platform == "darwin" else 1024
peak = lambda: unit * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
"""

# The inputs are shared with arrays made in place, so the peak before the map is the level then.
MEMORY = """
df = ta.DataFrame({"a": np.arange(10**7), "b": np.arange(10**7)}, copy=False)
before = peak()
result = df.map(lambda a, b: (a + b) / 2, columns=["a", "b"])
print(peak() - before - 8 * len(result))
"""

DCOR_MEMORY = """
x, y = np.random.default_rng(0).normal(size=(2, 100_000, 5))
before = peak()
ta.bcdcor(x, y)
print(peak() - before)
"""


def measure(code: str) -> list[float]:
    # By way of a shell that forks: Linux counts a parent's peak memory as its child's own.
    command = ["sh", "-c", '"$@"; :', "sh", sys.executable, "-c", code]
    return [float(word) for word in subprocess.check_output(command).split()]


def import_time(report: Report) -> None:
    ours, numpy = median_pair([measure(IMPORT) for _ in range(21)])
    report.ratio("import", ours, "import numpy", numpy, 1 / 1.2)


def memory(report: Report) -> None:
    _report_memory(report, "10M-row map, memory beyond the output", MEMORY, 10)


def dcor_memory(report: Report) -> None:
    _report_memory(report, "bcdcor, n = 100,000, d = 5, extra memory", DCOR_MEMORY, 50)


def _report_memory(report: Report, work: str, code: str, most: int) -> None:
    extra = measure(PEAK + code)[0] / 1e6
    report.line(f"{work:<44}{extra:>8.1f} MB", (f"{most} MB", extra <= most))
