"""Threads, fork, Ctrl-C and the settings that the environment gives."""

import ctypes.util
import math
import os
import platform
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import torchframe as ta
from torchframe import _core

VALUES = np.arange(300_000)
COLUMN = ta.Column(VALUES)


def is_right(factor=3):
    result = COLUMN.map(lambda x: x * factor + 1).to_numpy()
    return np.array_equal(result, VALUES * factor + 1)


def run(code, **environment):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("TORCHFRAME_", "OMP_"))}
    command = [sys.executable, "-c", f"import torchframe as ta; {code}"]
    return subprocess.run(command, env=inherited | environment, capture_output=True, text=True)


def test_python_threads_share_the_pool(threads):
    with ThreadPoolExecutor(4) as executor:
        assert all(executor.map(is_right, [1, 2, 3, 4] * 25))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_while_the_pool_is_busy(threads):
    done = threading.Event()

    def keep_busy():
        while not done.is_set():
            is_right()

    busy = threading.Thread(target=keep_busy)
    busy.start()
    try:
        for _ in range(10):
            if (child := os.fork()) == 0:
                signal.alarm(60)
                os._exit(0 if is_right() else 1)
            assert os.waitpid(child, 0)[1] == 0
    finally:
        done.set()
        busy.join()


@pytest.mark.skipif(sys.platform != "linux", reason="counts threads in /proc")
def test_workers_start_on_first_use_and_again_after_a_fork():
    code = """import os
def started():
    before = len(os.listdir('/proc/self/task'))
    ta.Column(range(10**6)) + 1
    return len(os.listdir('/proc/self/task')) - before
print(started(), started(), flush=True)
if os.fork() == 0: print(started(), flush=True); os._exit(0)
os.wait()"""
    assert run(code, TORCHFRAME_NUM_THREADS="3").stdout.split() == ["2", "0", "2"]


@pytest.mark.parametrize("tier", ["always", "never"])
@pytest.mark.parametrize("error", [KeyboardInterrupt, ValueError])
@pytest.mark.parametrize("function", [math.lgamma, lambda x: pow(x, 65537, 2**61 - 1)])
def test_a_signal_ends_a_long_map(tier, error, function):
    def interrupt(number, frame):
        raise error

    column = ta.Column(np.full(20_000_000, 3, np.int8))
    before = signal.signal(signal.SIGVTALRM, interrupt)
    try:
        with pytest.raises(error):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
            column.map(function, compile=tier)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
    assert is_right()


def test_the_environment_sets_threads_and_simd():
    show = "ta.show_config()"
    assert "threads     1 " in run(show, OMP_NUM_THREADS="1,4").stdout
    report = run(show, OMP_NUM_THREADS="1", TORCHFRAME_NUM_THREADS="5", TORCHFRAME_SIMD="baseline")
    assert "threads     5 " in report.stdout
    assert "SIMD        baseline" in report.stdout
    assert f"SIMD        {_core.simd_variants()[-1]}" in run(show).stdout
    assert "TORCHFRAME_SIMD is 'mmx'" in run(show, TORCHFRAME_SIMD="mmx").stderr
    assert "TORCHFRAME_NUM_THREADS is '0'" in run(show, TORCHFRAME_NUM_THREADS="0").stderr
    with pytest.raises(ValueError, match="from 1 to"):
        ta.set_num_threads(0)


def test_importing_loads_no_heavy_library():
    heavy = "{'pandas', 'pyarrow', 'polars', 'wcwidth'}"
    assert run(f"import sys; print(sorted({heavy} & set(sys.modules)))").stdout == "[]\n"


@pytest.mark.skipif(platform.machine() != "x86_64", reason="uses x86's value of FE_UPWARD")
def test_workers_take_the_callers_floating_point_mode(threads):
    libm, column = ctypes.CDLL(ctypes.util.find_library("m")), ta.Column(np.ones(2_000_000))
    nearest = (column / 3)[0]
    libm.fesetround(0x800)
    try:
        upward = column / 3
    finally:
        libm.fesetround(0)
    assert np.all(upward.to_numpy() == math.nextafter(nearest, 1))
