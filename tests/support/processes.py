"""Runs a function of a test file in a fresh interpreter."""

import os
import subprocess
import sys
from pathlib import Path

_START = """
import faulthandler, runpy, sys
faulthandler.enable()
faulthandler.dump_traceback_later(300 * {rounds}, exit=True)
sys.path.insert(0, {tests!r})
runpy.run_path({file!r})[{name!r}](*{arguments!r})
"""


def run_fresh(function, *arguments):
    """Asserts that it returns, and gives what it printed. A hang ends with each thread's stack."""
    code = _START.format(
        rounds=int(os.environ.get("TORCHFRAME_TEST_SEEDS", "1")),
        tests=str(Path(__file__).parents[1]),
        file=function.__code__.co_filename,
        name=function.__name__,
        arguments=arguments,
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, f"{done.stdout[-1000:]}\n{done.stderr}"
    return done.stdout


def without_sanitizers():
    """The environment for a program that is not ours. Chromium hangs with their runtime loaded."""
    return {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}


def is_sanitized():
    """Whether a sanitizer's runtime is loaded, with its own allocator and address space."""
    maps = Path("/proc/self/maps")
    loaded = maps.read_text() if maps.exists() else os.environ.get("DYLD_INSERT_LIBRARIES", "")
    return any(name in loaded for name in ("libasan", "libtsan", "libclang_rt."))
