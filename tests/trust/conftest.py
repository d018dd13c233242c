import pytest

from support.scenes import LARGE, Scene
from torchframe import _core


@pytest.fixture(scope="package")
def scene(tmp_path_factory):
    return Scene(folder=tmp_path_factory.mktemp("calls"))


@pytest.fixture(scope="package")
def large_scene():
    return Scene(LARGE)


@pytest.fixture
def eager():
    """Compiles at a function's first call, so that every later call takes the same way."""
    before = _core.swap_rows_worth_compiling(0)
    yield
    _core.swap_rows_worth_compiling(before)


def _on_threads(count):
    before = _core.get_num_threads()
    _core.set_num_threads(count)
    yield
    _core.set_num_threads(before)


@pytest.fixture
def pool():
    yield from _on_threads(3)


@pytest.fixture
def one_thread():
    yield from _on_threads(1)
