"""Just within each limit of docs/limits.md things work, and just beyond it they are refused."""

import pickle
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

import torchframe as ta
from torchframe import _core, me
from torchframe import dtypes as dt
from torchframe._compiler import graph
from torchframe._expressions import evaluation

ROOT = Path(__file__).parents[2]
NUMBERS = ta.Column([1, 2, 3])
FRAME = ta.DataFrame({"a": NUMBERS})
TOO_WIDE = "at most 1000000 columns and fields"


def repeat(times, wrap, value):
    for _ in range(times):
        value = wrap(value)
    return value


def define(source):
    names = {"re": re}
    exec(source, names)
    return names["f"]


# ---- The page ----

COMPILER = "python/torchframe/_compiler/"
SOURCES = {
    "Columns of a frame": ("csrc/column/type.h", "TF_TYPE_MOST_FIELDS"),
    "Fields of a type": ("csrc/column/type.h", "TF_TYPE_MOST_FIELDS"),
    "Levels of a type": ("csrc/column/type.h", "TF_TYPE_MOST_DEPTH"),
    "Levels of a Python value": ("csrc/python/builder/nested.c", "MOST_DEPTH"),
    "Machine instructions": ("csrc/vm/graph.h", "TF_MOST_NODES"),
    "Shared operations": ("python/torchframe/_expressions/evaluation.py", "_MOST_REPEATS"),
    "Stages": ("python/torchframe/_streams/plan.py", "_MOST_STAGES"),
    "Operations, with": (COMPILER + "graph.py", "_MOST_NODES"),
    "Bytecode instructions": (COMPILER + "tracer.py", "_MOST_INSTRUCTIONS"),
    "Steps of the compiler": (COMPILER + "graph.py", "_MOST_STEPS"),
    "Items of a container": (COMPILER + "values.py", "_MOST_WEIGHT"),
    "Combinations of types": (COMPILER + "choices.py", "_MOST_CASES"),
    "Conditions that": ("csrc/python/rows/formulas.c", "MOST_DEPTH"),
    "Nested calls": (COMPILER + "flow.py", "_MOST_DEPTH"),
    "Lists within lists": (COMPILER + "results.py", "_MOST_LISTS"),
    "Characters of constants": (COMPILER + "strings/sequence.py", "_MOST_JOINED"),
    "Steps of a pattern": (COMPILER + "regex/steps.py", "_MOST_STEPS"),
    "Levels of a pattern": (COMPILER + "regex/steps.py", "_MOST_DEPTH"),
    "Groups of a pattern": (COMPILER + "regex/__init__.py", "_MOST_GROUPS"),
    "Operations of a GPU": ("python/torchframe/_gpu/printing.py", "_MOST_NODES"),
    "Columns that a GPU": ("python/torchframe/_gpu/printing.py", "_MOST_COLUMNS"),
    "Threads of the pool": ("csrc/base/pool.h", "TF_POOL_MOST_THREADS"),
}


def constant(path, name):
    spelling = re.search(rf"\b{name} = ([\w <-]+)", (ROOT / path).read_text("utf-8"))[1]
    known = {} if path.endswith("type.h") else {"TF_TYPE_MOST_DEPTH": level_limit()}
    return eval(spelling, known)


def level_limit():
    return constant(*SOURCES["Levels of a type"])


def test_the_page_has_the_numbers_of_the_code():
    page = (ROOT / "docs/limits.md").read_text("utf-8")
    for words, source in SOURCES.items():
        (number,) = re.findall(rf"^\| {words}[^|]*\| ([\d,]+) \|", page, re.MULTILINE)
        assert int(number.replace(",", "")) == constant(*source), words


# ---- Types and values ----


def struct_of(count, dtype):
    return dt.Struct((str(k), dtype) for k in range(count))


@pytest.mark.parametrize(
    ("wrap", "most"),
    [(dt.List, 64), (lambda x: struct_of(1, x), 64), (lambda x: dt.Map(dt.int8, x), 32)],
    ids=["list", "struct", "map"],
)
def test_levels_of_a_type(wrap, most):
    deepest = repeat(most, wrap, dt.int8)
    assert pickle.loads(pickle.dumps(ta.Column([None], deepest))).dtype == deepest
    with pytest.raises(ValueError, match="at most 64 levels"):
        wrap(deepest)


def test_levels_of_an_arrow_schema():
    pa = pytest.importorskip("pyarrow")
    deepest = repeat(64, pa.list_, pa.int8())
    assert ta.from_arrow(pa.nulls(1, deepest)).dtype == repeat(64, dt.List, dt.int8)
    with pytest.raises(ValueError, match="at most 64 levels"):
        ta.from_arrow(pa.nulls(1, pa.list_(deepest)))


@pytest.mark.parametrize("wrap", [lambda x: [x], lambda x: {"a": x}], ids=["list", "dict"])
def test_levels_of_a_value(wrap):
    deepest = repeat(63, wrap, 1)
    assert ta.from_arrow(ta.DataFrame({"a": [deepest]})).to_pylist() == [(deepest,)]
    with pytest.raises(TypeError, match="more than 63 levels"):
        ta.Column([wrap(deepest)])


def test_a_value_that_contains_itself():
    value = []
    value.append({"a": value})
    with pytest.raises(TypeError, match="or contains itself"):
        NUMBERS.map(lambda _: value)


def test_fields_of_a_type():
    widest = struct_of(1000, struct_of(999, dt.int8))
    assert len(widest.fields) == 1000
    with pytest.raises(ValueError, match=TOO_WIDE):
        dt.List(widest)


def test_shared_parts_count_each_time():
    with pytest.raises(ValueError, match=TOO_WIDE):
        repeat(60, lambda x: struct_of(2, x), dt.int8)
    with pytest.raises(ValueError, match=TOO_WIDE):
        repeat(60, lambda x: ta.Column(ta.DataFrame({"a": x, "b": x})), NUMBERS)


def test_fields_of_a_value():
    with pytest.raises(ValueError, match=TOO_WIDE):
        ta.Column([repeat(10, lambda x: (x,) * 100, None)])


def test_columns_of_a_frame():
    widest = ta.DataFrame(dict.fromkeys(map(str, range(1_000_000)), NUMBERS))
    with pytest.raises(ValueError, match=TOO_WIDE):
        widest["more"] = 0
    assert widest.shape == (3, 1_000_000)
    assert widest["999999"].to_pylist() == [1, 2, 3]


def test_a_matrix_is_refused_before_it_is_read():
    with pytest.raises(ValueError, match=TOO_WIDE):
        ta.DataFrame(np.broadcast_to(0.0, (2, 10**12)))


# ---- Expressions and streams ----


def test_an_expression_may_share_its_parts():
    doubled = repeat(60, lambda x: x + x, me["a"])
    assert FRAME.select(x=doubled)["x"].to_pylist() == [2**60, 2**61, 3 * 2**60]
    assert len(repr(doubled)) < 3000


def test_repeated_operations(monkeypatch):
    def chain(n_branches):
        shared = me["a"] * 10
        tree = ta.if_else(me["a"] == 0, shared, -1)
        for k in range(1, n_branches):
            tree = ta.if_else(me["a"] == k, shared, ta.if_else(me["a"] > 0, tree, -2))
        return tree

    monkeypatch.setattr(evaluation, "_MOST_REPEATS", 100)
    assert FRAME.select(x=chain(101))["x"].to_pylist() == [10, 20, 30]
    with pytest.raises(ValueError, match="repeat more than 100 shared operations"):
        FRAME.select(x=chain(102))


def test_branches_that_double_the_work():
    def turn(x):
        x, a = x.map(abs), me["a"]
        return ta.if_else(a > 1, ta.if_else(a > 2, x, 0), ta.if_else(a > 0, x, 0))

    assert FRAME.select(x=repeat(5, turn, me["a"]))["x"].to_pylist() == [1, 0, 3]
    with pytest.raises(ValueError, match="repeat more than 100,000 shared operations"):
        FRAME.select(x=repeat(60, turn, me["a"]))


@pytest.mark.parametrize(
    ("step", "most"),
    [
        (lambda s: s.map_batches(ta.DataFrame.copy), 99),
        (lambda s: s.where(me["a"] > 0).shuffle(2, seed=1), 199),
        (lambda s: s.assign(a=me["a"].map(abs)), 199),
        (lambda s: s.join(FRAME, "a"), 199),
    ],
    ids=["map_batches", "shuffle", "assign", "join"],
)
def test_stages_of_a_stream(step, most):
    longest = repeat(most, step, ta.stream(FRAME))
    assert sorted(longest.collect()["a"]) == [1, 2, 3]
    with pytest.raises(ValueError, match="at most 200 stages"):
        step(longest)


def test_other_steps_may_be_of_any_number():
    stream = repeat(2000, lambda s: s.assign(a=me["a"] + 1), ta.stream(FRAME, batch_size=2))
    assert stream.collect()["a"].to_pylist() == [2001, 2002, 2003]
    functions = {f"x{k}": me["a"].map(k.__add__) for k in range(500)}
    last = ta.stream(FRAME).assign(**functions, y=me["x499"] * 2).collect()
    assert last["y"].to_pylist() == [1000, 1002, 1004]


# ---- Row functions ----


def lines(line, count, first="pass", result="x"):
    return f"def f(x):\n {first}\n" + f" {line}\n" * count + f" return {result}"


def calls(depth):
    helpers = "".join(f"def f{k + 1}(x): return f{k}(x) + 1\n" for k in range(1, depth))
    return f"def f1(x): return x\n{helpers}f = f{depth}"


def search(pattern, use="is None"):
    return f"def f(x): return re.search({pattern!r}, str(x)) {use}"


PROGRAMS = {
    "instructions": (lambda n: lines("y = -x", n, "x = 1"), 16_000, 17_000, "50,000 bytecode"),
    "items": (lambda n: lines("y = y, y", n, "y = x", "len(y)"), 14, 15, "50,000 items"),
    "length": (lambda n: lines("y = y + y", n, "y = x,", "len(y)"), 15, 16, "50,000 items"),
    "calls": (calls, 16, 17, "more than 16 deep"),
    "lists": (lambda n: lines("x = [x]", n), 3, 4, "a result of type list"),
    "text": (lambda n: lines("y += y", n, "y = 'a'", "len(y)"), 19, 20, "1,000,000 characters"),
    "pattern": (lambda n: search(f"(?:1?2){{{n}}}"), 2499, 2501, "a pattern this large"),
    "levels": (lambda n: search("(" * n + "2" + ")" * n), 40, 41, "nested too deeply"),
    "groups": (lambda n: search("(2?)" * n, f"[{n}]"), 63, 64, "this many groups"),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_size_of_a_row_function(name):
    write, within, beyond, reason = PROGRAMS[name]
    function = define(write(within))
    assert NUMBERS.map(function, compile="always").to_pylist() == [function(x) for x in NUMBERS]
    function = define(write(beyond))
    assert reason in " ".join(NUMBERS.explain(function).interpreted_lines.values())
    assert map_eagerly(function) == [function(x) for x in NUMBERS]


def map_eagerly(function):
    before = _core.swap_rows_worth_compiling(0)
    try:
        return NUMBERS.map(function).to_pylist()
    finally:
        _core.swap_rows_worth_compiling(before)


@pytest.mark.parametrize(
    ("line", "count", "reason"),
    [
        ("x = x, x", 60, "items in one container"),
        ("x = [x, x]", 60, "items in one container"),
        ("x = {'a': x, 'b': x}", 60, "items in one container"),
        ("x = (x,)", 3000, "recursion limit"),
    ],
)
def test_a_huge_value_on_a_path_that_no_row_takes(line, count, reason):
    function = define(lines(line, count, "if x < 9: return None"))
    (found,) = NUMBERS.explain(function).interpreted_lines.values()
    assert found.startswith("a function too large to compile")
    assert reason in found
    assert map_eagerly(function) == [None] * 3


def test_operations_of_a_row_function():
    frame = ta.DataFrame(dict.fromkeys(map(str, range(25_100)), NUMBERS))
    (reason,) = frame.explain(lambda row: sum(row)).interpreted_lines.values()
    assert "more than 50,000 operations" in reason
    within = frame[frame.columns[:24_000]].map(lambda row: sum(row), compile="always")
    assert within.to_pylist() == [24_000, 48_000, 72_000]


@pytest.mark.parametrize(
    ("function", "na_action", "within", "beyond", "reason"),
    [
        (lambda *x: sum(1 for _ in zip(*x)), None, 8, 9, "256 combinations"),  # noqa: B905
        (lambda *x: x[0], "ignore", 990, 1010, "too many dependent conditions"),
    ],
    ids=["types", "conditions"],
)
def test_many_columns_with_nulls(function, na_action, within, beyond, reason):
    def reasons(width):
        frame = ta.DataFrame(dict.fromkeys(map(str, range(width)), ta.Column([1, None])))
        explained = frame.explain(function, frame.columns, na_action=na_action)
        return " ".join(explained.interpreted_lines.values())

    assert not reasons(within)
    assert reason in reasons(beyond)


def test_steps_of_the_compiler(monkeypatch):
    monkeypatch.setattr(graph, "_MOST_STEPS", 5000)
    assert NUMBERS.explain(define(lines("z = y == y", 1, "y = (x,) * 200"))).compiled
    function = define(lines("z = y == y", 50, "y = (x,) * 200"))
    (reason,) = NUMBERS.explain(function).interpreted_lines.values()
    assert "more than 5,000 steps" in reason


def test_threads():
    with pytest.raises(ValueError, match="from 1 to 1024"):
        ta.set_num_threads(1025)


# ---- The C stack ----

ON_A_SMALL_STACK = """
    import pickle, sys, threading
    import torchframe as ta
    from torchframe import me

    def repeat(times, wrap, value):
        for _ in range(times):
            value = wrap(value)
        return value

    def work():
        column = ta.Column([1, 2, 3])
        frame = ta.DataFrame({"a": column})
        for share in ta.from_arrow, lambda x: ta.Column(x.to_numpy(), copy=False):
            assert repeat(20_000, share, column).to_pylist() == [1, 2, 3]

        value = repeat(63, lambda x: [x], 1)
        deep = ta.from_arrow(pickle.loads(pickle.dumps(ta.DataFrame({"a": [value] * 2}))))
        assert "List(List(" in repr(deep)
        assert deep.sort("a").drop_duplicates().map(lambda row: row.a).to_pylist() == [value]

        tree = repeat(10_000, lambda x: x + 1, me["a"])
        assert frame.select(x=tree)["x"].to_pylist() == [10_001, 10_002, 10_003]

        stream = repeat(199, lambda s: s.where(me["a"] > 0).shuffle(2), ta.stream(frame))
        assert stream.collect()["a"].sum() == 6

    # Python 3.13 itself takes more than 1 MB to free any objects that are nested so deep.
    threading.stack_size((2 if sys.version_info[:2] == (3, 13) else 1) << 20)
    thread = threading.Thread(target=lambda: print(work()))
    thread.start()
    thread.join()
"""


def test_the_deepest_things_fit_a_small_stack():
    script = textwrap.dedent(ON_A_SMALL_STACK)
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "None\n"), done.stderr
