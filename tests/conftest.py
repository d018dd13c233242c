import signal
from importlib.util import find_spec

import pytest

from support.allocation import freeze_heap
from support.browser import PROGRAM, Browser
from torchframe import _core

# The tests that cannot even be imported without an optional package.
_NEEDING = {
    "torch": ["pytorch", "gpu/test_tensors.py", "docs/test_tutorial.py"],
    "distributed": ["streams/test_cluster.py"],
}
_MISSING = [package for package in _NEEDING if not find_spec(package)]
collect_ignore = [path for package in _MISSING for path in _NEEDING[package]]

# A shell's background job inherits an ignored SIGINT, and the tests of Ctrl-C would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)

# So that a frame of a few blocks is compiled without being told to.
_ROWS_WORTH_COMPILING = _core.swap_rows_worth_compiling(2000)


def pytest_terminal_summary(terminalreporter):
    for package in _MISSING:
        terminalreporter.line(f"left out, for want of {package}: {', '.join(_NEEDING[package])}")


@pytest.fixture(autouse=True)
def young_heap():
    """Else each collection would go through PyTorch and all that earlier tests left, for 0.1 s."""
    freeze_heap()


@pytest.fixture
def usual_patience():
    """Compiles no sooner than for users."""
    before = _core.swap_rows_worth_compiling(_ROWS_WORTH_COMPILING)
    yield
    _core.swap_rows_worth_compiling(before)


@pytest.fixture(params=_core.simd_variants())
def simd(request):
    """Runs the test on every SIMD variant that this processor has."""
    before = _core.get_simd()
    _core.set_simd(request.param)
    yield request.param
    _core.set_simd(before)


@pytest.fixture(params=[1, 3], ids="{}-threads".format)
def threads(request):
    """Runs the test on one thread and on several."""
    before = _core.get_num_threads()
    _core.set_num_threads(request.param)
    yield request.param
    _core.set_num_threads(before)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if PROGRAM is None:
        pytest.skip("no Chromium on PATH")
    browser = Browser(tmp_path_factory.mktemp("chromium"))
    yield browser
    browser.close()
