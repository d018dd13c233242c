"""Ctrl-C stops every long operation, wherever it comes, and leaves everything usable.

`_core.interrupt_at_look(n)` has every chance to look for a signal taken, and sends SIGINT just
before the n-th. How far apart those chances are in time is measured by benchmarks/interrupts.py.
"""

import copy
import gc
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import torchframe as ta
from torchframe import _core, functional, me
from torchframe import dtypes as dt

ROWS = 70_000  # more than one task, and one stretch, of every kernel
FEW = 9_000  # enough for the loops that hold the GIL
NEVER = 2**62


def lists_of(items, size):
    return ta.Column(pa.LargeListArray.from_arrays(np.arange(0, len(items) + 1, size), items))


def make_inputs():
    random = np.random.default_rng(0)
    order = random.permutation(ROWS)
    words = pa.array(order).cast(pa.string())
    frame = ta.DataFrame(
        {
            "id": order,
            "key": order % 7,
            "x": random.random(ROWS),
            "gaps": pa.array(order, mask=order % 5 == 0),
            "text": words,
        }
    )
    return SimpleNamespace(
        frame=frame,
        pair=frame[["id", "x"]],
        order=ta.Column(order),
        mask=ta.Column(order % 2 == 0),
        lists=lists_of(pa.array(order), 2),
        long_lists=lists_of(pa.array(np.ones(4_400_000, np.int8)), 1_100_000),
        long_texts=ta.Column(["x" * 1_100_000] * 5),
        few=frame.head(FEW),
        values=list(range(FEW)),
    )


@pytest.fixture(scope="module")
def data():
    """The inputs, which must come out of every test as they went in."""
    inputs = make_inputs()
    yield inputs
    for name, fresh in vars(make_inputs()).items():
        assert plain(getattr(inputs, name)) == plain(fresh)


@contextmanager
def routing():
    before = _core.swap_rows_worth_routing(1)
    try:
        yield
    finally:
        _core.swap_rows_worth_routing(before)


def routed_take(data):
    with routing():
        return data.frame[["x", "text"]].take(data.order)


def cross_join(data):
    keys = ta.DataFrame({"key": np.zeros(2100, np.int8)})
    return len(keys.join(keys, "key"))


def with_scalar(frame):
    frame["scalar"] = "text"
    assert frame["scalar"][-1] == "text"
    return frame


def failing_sum(data):
    """The clause to blame is found by running the others again."""
    with pytest.raises(OverflowError, match="overflows") as caught:
        data.frame.select(y=(me["id"] + 1) * 2**62)
    return str(caught.value)


def apply_to_objects(data):
    series = pytest.importorskip("pandas").Series([*data.values, "a"] * 2, dtype=object)
    return ta.apply(series, lambda value: (value, 1)).tolist()


OPERATIONS = {
    "take": lambda d: d.frame[["x", "gaps", "text"]].take(d.order),
    "take by a route": routed_take,
    "take lists": lambda d: d.lists[::-1],
    "take long lists": lambda d: d.long_lists.take([1, 0, 1, 2]),
    "take long texts": lambda d: d.long_texts[::-1],
    "slice with a step": lambda d: d.frame["x"][::-1],
    "mask": lambda d: d.frame[d.mask],
    "mask lists": lambda d: d.lists[d.mask[: len(d.lists)]],
    "mask long texts": lambda d: d.long_texts[np.arange(len(d.long_texts)) > 0],
    "drop_null": lambda d: d.frame[["gaps"]].drop_null(),
    "concat": lambda d: ta.concat([d.frame[["x", "text"]]] * 2),
    "a scalar in every row": lambda d: with_scalar(d.pair.copy()),
    "shuffle": lambda d: d.pair.shuffle(seed=1),
    "sample": lambda d: ta.concat([d.mask] * 16).sample(66_000, seed=1),
    "sample with replacement": lambda d: d.order.sample(ROWS, replace=True, seed=1),
    "explode": lambda d: ta.DataFrame({"a": d.lists, "b": d.lists, "c": 1 * d.order[::2]}).explode(
        ["a", "b"]
    ),
    "explode long lists": lambda d: len(
        ta.DataFrame({"a": d.long_lists, "b": [None] * 4}).explode("a")
    ),
    "list.get": lambda d: d.lists.list.get(1),
    "list.len": lambda d: d.lists.list.len(),
    "firstx": lambda d: functional.firstx(d.lists, 1),
    "cumsum": lambda d: d.frame[["x", "gaps"]].cumsum(),
    "bucketize": lambda d: functional.bucketize(d.frame["x"], [0.2, 0.7]),
    "hash_bucket": lambda d: functional.hash_bucket(d.frame["text"], 10),
    "standardize": lambda d: functional.standardize(d.frame["x"]),
    "encode": lambda d: functional.encode(d.frame["key"], [1, 2], unknown=0),
    "operators": lambda d: d.frame["x"] * d.frame["gaps"],
    "an expression": lambda d: d.frame.select(y=ta.if_else(me["x"] > 0.5, me["text"], "low")),
    "an expression that fails": failing_sum,
    "if_else of lists": lambda d: ta.if_else(d.mask[: len(d.lists)], d.lists, d.lists),
    "cast": lambda d: d.frame["id"].cast(dt.string),
    "map": lambda d: d.pair.map(lambda row: row["x"] * row["id"]),
    "map texts": lambda d: d.frame["text"].map(lambda text: text + "!"),
    "map in the interpreter": lambda d: d.few["id"].map(abs, compile="never"),
    "reduce": lambda d: d.few["id"].reduce(max),
    "filter": lambda d: d.pair.filter(lambda row: row["x"] > 0.5),
    "sum": lambda d: d.frame["x"].sum(),
    "std": lambda d: d.frame["gaps"].std(),
    "median": lambda d: d.frame["x"].median(),
    "nunique": lambda d: d.frame["text"].nunique(),
    "value_counts": lambda d: d.frame["key"].value_counts(),
    "drop_duplicates": lambda d: d.frame[["gaps"]].drop_duplicates(),
    "isin": lambda d: d.order.isin([1, 2, 3]),
    "few groups": lambda d: d.frame.groupby("key").agg(a=("x", "var"), b=("id", "list")),
    "many groups": lambda d: d.frame.groupby("id").agg(a=("x", "median"), b=("text", "first")),
    "one large group": lambda d: d.frame.assign(key=me["id"] > 9).groupby("key")["x"].median(),
    "transform": lambda d: d.frame.groupby("key").transform("x", "mean"),
    "a stream's groups": lambda d: (
        ta.stream(d.pair, batch_size=ROWS).groupby("id").agg(a=("x", "mean"))
    ),
    "join": lambda d: d.pair.join(d.frame[["gaps"]].rename({"gaps": "id"}), "id"),
    "cross join": cross_join,
    "sort": lambda d: d.pair.sort("x"),
    "sort with ties": lambda d: d.frame[["key", "x"]].sort(["key", "x"]),
    "dcor": lambda d: ta.dcor(d.frame["x"], d.order),
    "from NumPy": lambda d: ta.DataFrame(np.ones((ROWS, 2))),
    "from Arrow texts": lambda d: ta.Column(pa.array(["é", None] * (ROWS // 2))),
    "from Arrow views": lambda d: ta.Column(pa.array(["a"] * ROWS, pa.string_view())),
    "from an Arrow dictionary": lambda d: ta.Column(d.order.to_arrow().dictionary_encode()),
    "from Arrow's date64": lambda d: ta.Column(pa.array(np.zeros(ROWS, np.int64), pa.date64())),
    "from Arrow's float16": lambda d: ta.Column(pa.array(np.ones(ROWS, np.float16))),
    "from Arrow runs": lambda d: ta.Column(pa.RunEndEncodedArray.from_arrays([ROWS], [1])),
    "from an Arrow stream": lambda d: ta.Column(pa.chunked_array([[1]] * 9)),
    "from a list": lambda d: ta.Column(d.values),
    "from an iterator": lambda d: ta.Column(iter(d.values)),
    "from an iterator of rows": lambda d: ta.DataFrame(zip(d.values), columns=["a"]),
    "from short lists": lambda d: ta.Column([[1, 2, 3]] * (FEW // 3)),
    "from a long dict": lambda d: ta.Column(
        [dict.fromkeys(d.values, 1)], dtype=dt.Map(dt.int64, dt.int64)
    ),
    "from another type": lambda d: ta.Column(d.few["id"], dtype=dt.int32),
    "to_pylist": lambda d: d.few["text"].to_pylist(),
    "to_pylist of short lists": lambda d: d.lists.head(FEW // 3).to_pylist(),
    "to_pylist of rows": lambda d: d.few.to_pylist(),
    "to_pydict": lambda d: d.few[["x"]].to_pydict(),
    "iteration in C": lambda d: sum(d.few["id"]),
    "iteration over rows in C": lambda d: len(list(d.few)),
    "loc": lambda d: tuple(d.few.set_index("id").loc[d.few["id"][10]]),
    "deepcopy": lambda d: copy.deepcopy(d.frame[["x", "text"]][1:]),
    "apply": apply_to_objects,
    "stacking": lambda d: _core.stack_columns(d.pair, dt.float32, bytes(8)),
    "a batch": lambda d: _core.gather_batch((np.arange(ROWS), d.order), ROWS, 1, 0, ROWS),
    "a batch in order": lambda d: _core.gather_batch((np.arange(ROWS),), ROWS, None, 0, ROWS),
    "padding": lambda d: _core.pad_lists(d.lists, np.arange(ROWS), 3, bytes(8)),
    "shift": lambda d: d.frame["text"].shift(),
    "bfill": lambda d: d.frame["gaps"].bfill(),
    "rank": lambda d: d.frame["key"].rank(),
    "rolling": lambda d: d.frame["x"].rolling(ROWS - 9, min_periods=1).max(),
    "cumsum of groups": lambda d: d.frame.groupby("key")["gaps"].cumsum(),
}


def plain(result):
    """Something that == compares."""
    if isinstance(result, ta.DataFrame | ta.Column):
        return result.to_arrow()
    if isinstance(result, np.ndarray):
        return result.tobytes()
    is_batch = isinstance(result, list) and result and isinstance(result[0], np.ndarray)
    return [plain(part) for part in result] if is_batch else result


def interrupt(operation, look):
    """Whether the operation came to that look. It must then have stopped, and leaked nothing."""
    _core.audit_start(0)
    _core.interrupt_at_look(look)
    try:
        operation()
        stopped = False
    except KeyboardInterrupt:
        stopped = True
    finally:
        looks = _core.interrupt_at_look(0)
        gc.collect(0)
        _, outstanding = _core.audit_stop()
    assert outstanding == 0, f"stopping at look {look} leaked {outstanding} blocks"
    assert looks == look if stopped else looks < look, f"look {look} went unheeded"
    return stopped


@pytest.fixture
def no_collections():
    """So that all that an operation leaves in cycles is young, and nothing older is freed."""
    gc.disable()
    yield
    gc.enable()


@pytest.mark.parametrize("name", OPERATIONS)
def test_each_look_stops_an_operation(data, threads, no_collections, name):
    def operation():
        return OPERATIONS[name](data)

    expected = plain(operation())
    gc.collect(0)
    # How many tasks the calling thread gets varies, so only one thread tries them all.
    look, step = 1, 1 if threads == 1 else 3
    while interrupt(operation, look):
        look += step * (1 + look // 50)
    assert look > 1, "it never looks for a signal"
    assert plain(operation()) == expected


def looks_of(operation):
    _core.interrupt_at_look(NEVER)
    try:
        operation()
    finally:
        looks = _core.interrupt_at_look(0)
    return looks


@pytest.mark.parametrize("threads", [1], indirect=True)
def test_a_comparison_sort_stops_in_its_last_merge(data, threads, no_collections):
    def operation():
        return keys.sort()

    keys = lists_of(data.order.to_arrow(), 1)
    looks = looks_of(operation)
    gc.collect(0)
    assert all(interrupt(operation, look) for look in range(looks - 20, looks, 7))
    assert plain(operation().explode()) == plain(data.order.sort())


def test_other_threads_never_look(data):
    with ThreadPoolExecutor(1) as executor:
        assert looks_of(lambda: executor.submit(data.pair.take, data.order).result()) == 0


@contextmanager
def handling(handler, look):
    before = signal.signal(signal.SIGINT, lambda number, frame: handler())
    _core.interrupt_at_look(look)
    try:
        yield
    finally:
        _core.interrupt_at_look(0)
        signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize("name", ["take", "sort", "many groups", "map texts", "to_pylist"])
def test_a_handler_may_use_frames_and_let_the_work_go_on(data, threads, name):
    expected, seen = plain(OPERATIONS[name](data)), []
    with handling(lambda: seen.append(plain(OPERATIONS[name](data))), look=2):
        assert plain(OPERATIONS[name](data)) == expected
    assert seen == [expected]


def test_the_handlers_own_exception_is_raised(data, threads):
    def time_out():
        raise TimeoutError("too slow")

    with handling(time_out, look=2), pytest.raises(TimeoutError, match="too slow"):
        data.pair.shuffle()


@pytest.mark.parametrize("error", [TimeoutError, ValueError])
@pytest.mark.parametrize("method", ["select", "assign"])
def test_an_expression_that_kept_its_plan_raises_the_handlers_exception(data, method, error):
    def fail():
        raise error("from the handler")

    doubled = me["x"] * 2
    getattr(data.pair, method)(y=doubled)
    with handling(fail, look=1), pytest.raises(error, match="from the handler"):
        getattr(data.pair, method)(y=doubled)


@pytest.mark.parametrize("error", [TimeoutError, ValueError])
def test_the_compiler_lets_the_handlers_exception_pass(error):
    def fail():
        raise error("from the handler")

    objects = pd.Series(range(ROWS), dtype=object)  # converted once the compiler reads it
    with handling(fail, look=1), pytest.raises(error, match="from the handler"):
        ta.apply(objects, lambda x: x + 1)


def test_a_handler_may_empty_the_list_being_read():
    values = list(range(FEW))
    with handling(values.clear, look=1), pytest.raises(RuntimeError, match="list changed"):
        ta.Column(values)


def test_an_iterator_goes_on_from_where_it_was_stopped():
    iterator, seen = iter(ta.Column(range(FEW))), []
    with handling(lambda: 1 / 0, look=1), pytest.raises(ZeroDivisionError):
        seen.extend(iterator)
    assert 0 < len(seen) < FEW
    assert [*seen, *iterator] == list(range(FEW))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_that_a_handler_forks_cannot_finish_the_work(data, threads):
    children = []
    try:
        with handling(lambda: children.append(os.fork()), look=2):
            result = data.pair.take(data.order)
    except RuntimeError as error:
        if children == [0]:
            os._exit(0 if "forked" in str(error) and data.order.sort()[5] == 5 else 1)
        raise
    finally:
        if children == [0]:
            os._exit(2)
    assert os.waitpid(children[0], 0)[1] == 0
    assert plain(result) == plain(data.pair.take(data.order))


ENDLESS = """
import os, signal, subprocess, torchframe as ta
signal.signal(signal.SIGINT, signal.default_int_handler)
ta.set_num_threads(3)
nulls = ta._core.column_from_parts("n", 2**42, None, None)  # hours of rows, in no memory
for work in (lambda: any(nulls), nulls.max):
    try:
        subprocess.Popen(["sh", "-c", f"sleep 0.1; kill -INT {os.getpid()}"])
        work()
    except KeyboardInterrupt:
        print(ta.Column(range(100_000)).sum())
"""


def test_a_real_signal_ends_hours_of_work():
    done = subprocess.run([sys.executable, "-c", ENDLESS], capture_output=True, timeout=120)
    assert done.stdout.split() == [b"4999950000"] * 2, done.stderr
