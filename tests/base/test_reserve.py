"""What a process keeps of the large buffers that it has freed."""

import os
import subprocess
import sys

import pytest

from support.processes import is_sanitized

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="reads /proc"),
    pytest.mark.skipif(is_sanitized(), reason="a sanitizer holds memory of its own"),
]

# Makes and frees 800 MB. `held` is how many more megabytes are resident than before.
PRELUDE = """
import os, time
import torchframe as ta
resident = lambda: int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
column = ta.Column(range(5_000_000))
before = resident()
held = lambda: (resident() - before) >> 20
def churn():
    results = [column + i for i in range(20)]
    assert [result[-1] for result in results] == [4_999_999 + i for i in range(20)]
churn()
"""
LASTING = 256 + 16


def measure(code, threads=2):
    environment = os.environ | {"TORCHFRAME_NUM_THREADS": str(threads)}
    output = subprocess.check_output([sys.executable, "-c", PRELUDE + code], env=environment)
    return [int(word) for word in output.split()]


def test_a_surplus_is_used_again_and_then_goes_back():
    code = f"""
churn()
print(held())
deadline = time.monotonic() + 60
while held() > {LASTING} and time.monotonic() < deadline:
    time.sleep(0.2)
    column[:500_000] + 1  # small work goes on
print(held())
churn()
"""
    busy, idle = measure(code)
    assert busy < 900
    assert idle <= LASTING


def test_one_thread_keeps_no_surplus():
    assert measure("print(held())", threads=1)[0] <= LASTING


def test_a_forked_child_keeps_nothing():
    code = """
if os.fork() == 0:
    print(held(), flush=True)
    churn()
    os._exit(0)
print(os.wait()[1])
"""
    in_child, status = measure(code)
    assert in_child < 16
    assert status == 0
