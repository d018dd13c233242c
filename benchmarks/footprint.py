"""What a new process pays: the time to import, and the memory of a large map."""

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

# The inputs are shared with arrays made in place, so the peak before the map is the level then.
MEMORY = """
import resource, sys
import numpy as np
import torchframe as ta
peak = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
df = ta.DataFrame({"a": np.arange(10**7), "b": np.arange(10**7)}, copy=False)
before = peak()
result = df.map(lambda a, b: (a + b) / 2, columns=["a", "b"])
print((peak() - before) * (1 if sys.platform == "darwin" else 1024) - 8 * len(result))
"""


def measure(code: str) -> list[float]:
    # By way of a shell that forks: Linux counts a parent's peak memory as its child's own.
    command = ["sh", "-c", '"$@"; :', "sh", sys.executable, "-c", code]
    return [float(word) for word in subprocess.check_output(command).split()]


def import_time(report: Report) -> None:
    ours, numpy = median_pair([measure(IMPORT) for _ in range(21)])
    report.ratio("import", ours, "import numpy", numpy, 1 / 1.2)


def memory(report: Report) -> None:
    extra = measure(MEMORY)[0] / 1e6
    report.line(
        f"{'10M-row map, memory beyond the output':<44}{extra:>8.1f} MB", ("10 MB", extra <= 10)
    )
