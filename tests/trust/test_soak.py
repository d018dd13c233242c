"""Repeating a call changes no count: of our blocks, of Python's, or of references.

TORCHFRAME_TEST_SEEDS multiplies the repeats.
"""

import gc
import itertools
import re
import sys
import weakref
from datetime import datetime, timedelta, timezone

import numpy as np
import pytest

import torchframe as ta
from support import calls
from support.allocation import audited, freeze_heap
from support.scenes import ROUNDS, SUBJECTS, naming
from torchframe import dtypes as dt

pytestmark = pytest.mark.usefixtures("eager")

COUNTS = ["our blocks", "Python's blocks"]
clear_type_cache = getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache


def watched(scene):
    """The inputs and what they hold, the functions, types and dtypes, and the shared constants."""
    found = [None, True, False, ..., NotImplemented, (), "", b"", *range(-1, 9)]
    found += [*scene.names.values(), *vars(dt).values(), ta.Column, ta.DataFrame, ta.Row]
    found += [*scene.names["df"].columns]
    found += [TypeError, ValueError, KeyError, scene.names["moments"][0].tzinfo]
    for value in scene.inputs.values():
        if isinstance(value, list | set | dict):
            found += [*value, *value.values()] if isinstance(value, dict) else value
    return list({id(each): each for each in found}.values())


def growth(call, repeats, objects):
    """How much each of COUNTS grew, and then each object's references."""
    counts = np.zeros((2, len(COUNTS) + len(objects)), np.int64)  # holds no small ints

    def count(into):
        gc.collect()
        clear_type_cache()  # which holds names, and None in their stead
        into[1] = sys.getallocatedblocks()
        into[2:] = np.fromiter(map(sys.getrefcount, objects), np.int64)

    def repeat():
        for _ in itertools.repeat(None, repeats):
            call()
        gc.collect()

    before, after = counts
    count(before)
    after[0] = audited(repeat)[1]
    count(after)
    return after - before


def assert_flat(call, objects, repeats):
    """A leak grows with every call, at each attempt. A cache stops growing."""
    call()
    freeze_heap()
    for attempt in range(7):
        grown = growth(call, repeats << attempt, objects)
        grown[2:] = np.abs(grown[2:])  # a reference may also be dropped too often
        growing = grown >= (repeats << attempt) / 2
        growing[0] = grown[0] > 0
        if not growing.any():
            return
    names = COUNTS + [f"references to {each!r:.60}" for each in objects]
    changes = {names[at]: int(grown[at]) for at in np.flatnonzero(growing)}
    raise AssertionError(f"{repeats << attempt} calls changed {changes}")


def soak(scene, sources, repeats):
    functions = {source: scene.call(source) for source in sources}
    objects = watched(scene)
    for source, call in functions.items():
        with naming(source):
            constants = scene.function(source).__code__.co_consts
            # pandas' own apply keeps a reference to float64 at each call.
            dtypes = [] if "ta.apply" in source else map(np.dtype, "dl?")
            assert_flat(call, [*objects, *constants, *dtypes], repeats * ROUNDS)


@pytest.mark.parametrize("subject", SUBJECTS)
def test_every_call(scene, subject):
    soak(scene, calls.SUBJECTS[subject], 4 if subject in ("files", "profiles") else 12)


def test_profilers(scene):
    soak(scene, calls.ALONE, 4)


def test_large_calls(large_scene, pool):
    for source in calls.MAJOR:
        call = large_scene.call(source)
        call()
        for _ in range(ROUNDS):
            assert audited(lambda call=call: call() is None)[1] == 0, source


WATCHED = object()


@pytest.mark.parametrize(
    ("leak", "count"),
    [(lambda: ta.Column([1]), "our blocks"), (object, "Python's"), (lambda: WATCHED, "references")],
    ids=["column", "object", "reference"],
)
def test_the_soak_sees_a_leak(leak, count):
    if leak is object and not sys.getallocatedblocks():
        pytest.skip("Python's blocks are not counted with PYTHONMALLOC=malloc")
    kept = []
    with pytest.raises(AssertionError, match=count):
        assert_flat(lambda: kept.append(leak()), [WATCHED], 4)


NUMBERS, WORDS = ta.Column([1, 2, 3]), ta.Column(["a1", "b22"])
FRAME = ta.DataFrame({"a": NUMBERS})


def new_function(n):
    NUMBERS.map(eval(f"lambda x: x * {n} + 1"), compile="always")


def new_closure(n):
    NUMBERS.map(lambda x: x + n, compile="always")


def new_class(n):
    error = type(f"Error{n}", (Exception,), {})

    def checked(x):
        try:
            if x > 2:
                raise error()
        except error:
            return 0
        return x

    assert NUMBERS.map(checked).to_pylist() == [1, 2, 0]


def new_annotation(n):
    def function(x):
        return x

    function.__annotations__["return"] = f"Name{n}"
    NUMBERS.map(function, compile="never")


def new_pattern(n):
    WORDS.str.contains(f"(?i)[a-f]{n}+")
    re.purge()


def new_expression(n):
    FRAME.assign(**{f"c{n % 10}": ta.me["a"] * n + 1}).where(ta.me["a"] > n)


def new_zone(n):
    zone = timezone(timedelta(minutes=n % 1400))
    ta.Column([datetime(2024, 1, 1, tzinfo=zone)]).to_pylist()


def new_dtype(n):
    dtype = dt.Struct([dt.Field(f"f{n}", dt.List(dt.Carried(f"d:38,{n % 30}")))])
    assert ta.Column([None], dtype).dtype == dtype


def new_missing_name(n):
    with pytest.raises(KeyError):
        FRAME[f"absent {n}"]


@pytest.mark.parametrize(
    ("use", "capacity"),
    [
        (new_function, 256),
        (new_closure, 8),
        (new_class, 64),
        (new_annotation, 256),
        (new_pattern, 128),
        (new_expression, 8),
        (new_zone, 1400),
        (new_dtype, 30),
        (new_missing_name, 32),
    ],
    ids=lambda value: getattr(value, "__name__", None),
)
def test_caches_are_bounded(use, capacity):
    numbers = itertools.count(1000)
    for n in itertools.islice(numbers, capacity + 10):
        use(n)
    freeze_heap()
    repeats = 50 * ROUNDS
    # What a full cache drops may be larger or smaller than what it takes.
    attempts = (growth(lambda: use(next(numbers)), repeats, []) for _ in range(4))
    assert any(grown.max() < repeats / 2 for grown in attempts)


def test_no_cache_keeps_what_a_function_read():
    class Table(dict):
        pass

    def run():
        table, array = {1: 2, "held": Table()}, np.arange(3)
        column = ta.Column(array, copy=False)
        assert column.map(lambda x: x in table, compile="always").to_pylist() == [
            False,
            True,
            False,
        ]
        return weakref.ref(table["held"]), weakref.ref(array)

    references = run()
    gc.collect()
    assert [reference() for reference in references] == [None, None]


@pytest.mark.parametrize(
    "make",
    [lambda: timedelta(hours=1), lambda: datetime(2024, 1, 1), lambda: datetime(2024, 1, 1).date()],
    ids=["timedelta", "datetime", "date"],
)
def test_an_equal_moment_needs_no_new_plan(make):
    column = ta.Column([make()])

    def count(moment):
        result = column.map(lambda value: value == moment, compile="always")
        return result.to_pylist().count(True)

    assert count(make()) == 1
    assert audited(lambda: count(make()))[1] == 0
    assert count(make() + timedelta(1)) == 0
