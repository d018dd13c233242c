"""Whichever allocation fails, the call raises MemoryError, leaks nothing and spoils nothing."""

import ast
import gc
import itertools
import re
import resource
import sys
from functools import partial
from importlib.util import find_spec

import numpy as np
import pytest

import torchframe as ta
from support import calls, scenes
from support.allocation import audited, freeze_heap, survives_failed_allocations
from support.processes import is_sanitized, run_fresh
from support.results import plain
from support.scenes import LARGE, ROUNDS, SUBJECTS, Scene, naming
from torchframe import _core

pytestmark = pytest.mark.usefixtures("eager")

# Other libraries' C; a generator; and rows that give much of CPython a chance to fail.
NOT_OUR_C = r'pandas|pd\.|csv|lazy|repr|pickle|np\.|for n in \(|(strftime|f"|sorted|re\.sub).*never'


def fail_ours(scene, sources, most=None):
    before, failures = scene.state(), 0
    for source in sources:
        with naming(source):
            call = scene.call(source)
            call()
            freeze_heap()
            if audited(call)[0]:
                failures += survives_failed_allocations(
                    call, describe=plain, most=most, cycles=True
                )
    assert scene.state() == before
    assert failures >= len(sources)
    print(failures, "failures")


@pytest.mark.parametrize("subject", SUBJECTS)
def test_each_of_our_allocations(scene, subject):
    is_slow = subject in ("files", "profiles")
    fail_ours(scene, calls.SUBJECTS[subject], most=20 * ROUNDS if is_slow else None)


def test_allocations_on_the_pool_and_of_mapped_buffers(large_scene, pool):
    fail_ours(large_scene, calls.MAJOR, most=12 * ROUNDS)


def test_a_failed_assignment_leaves_the_frame_as_it_was(scene):
    frame = scene.names["df"].copy()
    before = plain(frame)
    for assignment in [("new", "text"), ("i", scene.names["words"])]:
        for earlier in range(audited(partial(frame.copy().__setitem__, *assignment))[0]):
            with pytest.raises(MemoryError):
                audited(partial(frame.__setitem__, *assignment), earlier + 1)
            assert plain(frame) == before


@pytest.mark.skipif(not find_spec("_testcapi"), reason="this Python has no _testcapi")
def test_each_of_cpythons_allocations_in_our_c():
    print(run_fresh(fail_cpythons).splitlines()[-1])


def runs_only_c(call):
    """CPython itself may crash, or lose an exception, if an allocation fails in Python code."""
    files = set()
    sys.setprofile(lambda frame, event, _: event == "call" and files.add(frame.f_code.co_filename))
    try:
        call()
    finally:
        sys.setprofile(None)
    return files <= {"<call>", scenes.__file__}


def with_lambdas_made(source, scene):
    """CPython 3.13.0 releases a code object twice if it cannot make a function of it."""

    class Hoisting(ast.NodeTransformer):
        def visit_Lambda(self, node):
            name = f"function_{len(scene.names)}"
            scene.provide(ast.unparse(node))
            scene.names[name] = eval(compile(ast.Expression(node), "<call>", "eval"), scene.names)
            return ast.Name(name, ast.Load())

    body = Hoisting().visit(ast.parse(source)).body
    return scene.function("; ".join(map(ast.unparse, body)))


def outcome(function, fail_at):
    from _testcapi import remove_mem_hooks, set_nomemory

    sys._getframe()  # CPython drops an exception if it cannot make this object while unwinding
    gc.collect()  # empties the free lists, from which nothing would fail
    set_nomemory(fail_at, fail_at + 1)
    try:
        try:
            return function()
        finally:
            remove_mem_hooks()
    except Exception as error:
        return error.with_traceback(None)


def fail_each_of_cpythons(function):
    """The hook has no counter, so the call is past its last once many in a row change nothing."""
    outcome(function, 2**30)  # compiles
    expected, failures, unharmed = outcome(function, 2**30), 0, 0
    for fail_at in itertools.count():
        result = outcome(function, fail_at)
        if isinstance(result, MemoryError):
            failures, unharmed = failures + 1, 0
            continue
        if isinstance(expected, Exception):  # its message may have lost a detail
            assert type(result) is type(expected), f"allocation {fail_at}: {result!r}"
        else:
            assert plain(result) == plain(expected), f"allocation {fail_at}: {result!r}"
        if (unharmed := unharmed + 1) == 20:
            return failures


def fail_to_read_an_attribute():
    """An object's own attributes are put in a dict when a guard first looks for one."""

    class Holder:
        offset = 1

    def shift():
        return column.map(add)[0]

    def add(value):
        return value + holder.offset

    column, holder = ta.Column([1000]), Holder()
    assert shift() == 1001
    for fail_at in range(10):
        holder = Holder()
        holder.offset = 2
        result = outcome(shift, fail_at)
        assert isinstance(result, MemoryError) or result == 1002


def fail_cpythons():
    _core.swap_rows_worth_compiling(0)
    scene, functions = Scene(), {}
    for subject in ("making", "access", "rows", "errors"):
        for source in calls.SUBJECTS[subject]:
            if not re.search(NOT_OUR_C, source):
                scene.call(source)()
                if runs_only_c(scene.call(source)):
                    functions[source] = with_lambdas_made(source, scene)
    before, failures = scene.state(), 0
    freeze_heap()
    fail_to_read_an_attribute()
    for source, function in functions.items():
        print(source, flush=True)  # in case it crashes
        with naming(source):
            # A plan that could not be checked is compiled again, until the cache is full.
            for _ in range(10):
                _core.audit_start(0)
                count = fail_each_of_cpythons(function)
                gc.collect()
                if not (outstanding := _core.audit_stop()[1]):
                    break
            assert outstanding == 0
            failures += count
    assert scene.state() == before
    assert len(functions) > 100 and failures > 1000
    print(len(functions), "calls", failures, "failures")


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.skipif(is_sanitized(), reason="a sanitizer cannot go without address space")
def test_when_the_system_refuses_memory_and_threads():
    print(run_fresh(run_within_limits))


def run_within_limits():
    """The room grows from none until each call fits. The pool's threads need some too."""
    ta.set_num_threads(1)
    scene = Scene(LARGE)
    # pyarrow may end the process when it runs out.
    operations = {source: scene.call(source) for source in calls.MAJOR if "arrow" not in source}
    expected = {source: plain(call()) for source, call in operations.items()}
    ta.set_num_threads(3)
    unlimited, refusals = resource.getrlimit(resource.RLIMIT_AS), 0
    for source, call in operations.items():
        for room in itertools.count(1):
            with pytest.raises(MemoryError):  # which gives up the buffers kept for reuse
                ta.Column(np.zeros(1, np.int8)).sample(2**50, replace=True)
            with open("/proc/self/statm") as sizes:
                size = int(sizes.read().split()[0]) * resource.getpagesize()
            resource.setrlimit(resource.RLIMIT_AS, (size + (room**2 << 19), unlimited[1]))
            try:
                result = call()
                break
            except MemoryError:
                refusals += 1
            finally:
                resource.setrlimit(resource.RLIMIT_AS, unlimited)
        assert plain(result) == expected[source], source
    assert refusals >= 10
    print(refusals)
