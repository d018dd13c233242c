"""A fused tree against the same operations made one by one, which tests/vm checks against NumPy."""

import operator
import pickle
from datetime import UTC, date, datetime, timedelta
from functools import reduce
from random import Random

import numpy as np
import pytest

import torchframe as ta
from support.allocation import survives_failed_allocations
from support.generate import FLOATS, INTS
from support.oracle import bits
from support.texts import SEEDS
from torchframe import _core, me
from torchframe import dtypes as dt
from torchframe._operators import NO_CLAUSE, clause

VALUES = {
    "p": (dt.boolean, [True, False]),
    "i8": (dt.int8, [*range(-5, 9), 127]),
    "u16": (dt.uint16, range(1, 9)),
    "i32": (dt.int32, range(-90, 90)),
    "i64": (dt.int64, range(1, 900)),
    "big": (dt.int64, INTS),
    "u64": (dt.uint64, [1, 2, 7, 2**63 + 5]),
    "f32": (dt.float32, [0.0, 0.1, -2.5, 3.0, 1e30]),
    "f64": (dt.float64, FLOATS),
    "none": (dt.null, [None]),
    "text": (dt.string, ["", "12", "-3", "é" * 40]),
    "day": (dt.date, [date(1969, 12, 31), date(2021, 3, 4)]),
    "time": (dt.Timestamp("ms"), [datetime(2021, 3, 4), datetime(1960, 1, 1, 5)]),
    "span": (dt.Duration("us"), [timedelta(1), timedelta(0, -3)]),
}
SCALARS = [0, 1, 2, -3, 300, 0.5, 2.0, True, None, np.float32(1.5), np.int8(3), "5", timedelta(2)]
BINARY = "add sub mul truediv floordiv mod pow rshift and_ or_ xor lt le eq ne gt ge".split()
UNARY = "abs ceil floor log round is_null".split()


def random_frame(random, length):
    def column(dtype, values):
        share = random.choice([0, 0, 0.1, 0.9, 1])
        values = [None if random.random() < share else random.choice(values) for _ in range(99)]
        return ta.Column(values, dtype).take(np.random.default_rng(0).integers(0, 99, length + 3))

    return ta.DataFrame({name: column(*entry) for name, entry in VALUES.items()})[3:]


def random_step(random, count):
    """A function of the results so far."""
    x, y, z = (random.choice([random.randrange(count), count - 1]) for _ in range(3))
    scalar, binary = random.choice(SCALARS), getattr(operator, random.choice(BINARY))
    unary, sign = random.choice(UNARY), random.choice([operator.neg, operator.invert])
    dtype = random.choice(list(VALUES.values()))[0]
    return random.choice(
        [
            *[lambda v: binary(v[x], v[y])] * 4,
            lambda v: binary(v[x], scalar),
            lambda v: binary(scalar if scalar != "5" else 5, v[x]),
            lambda v: getattr(v[x], unary)(),
            lambda v: sign(v[x]),
            lambda v: v[x].round(-1),
            lambda v: v[x].fill_null(v[y]),
            lambda v: v[x].fill_null(scalar),
            lambda v: v[x].clip(v[y], v[z]),
            lambda v: v[x].clip(upper=scalar),
            lambda v: v[x].cast(dtype),
            lambda v: ta.if_else(v[z].is_null(), v[x], v[y]),
            lambda v: ta.if_else(v[z] > v[y], scalar, v[x]),
        ]
    )


def outcome(function):
    try:
        column = function()
    except (ArithmeticError, TypeError, ValueError) as error:
        return type(error), str(error)
    if isinstance(column.dtype, dt.Timestamp | dt.Duration) or column.dtype == dt.date:
        return column.dtype, column.cast(dt.int64).to_pylist()  # some lie beyond Python's
    return column.dtype, bits(column.to_pylist())


@pytest.mark.parametrize("length", [0, 1, 64, 513])
def test_random_trees_give_the_eager_results_and_errors(simd, length):
    for seed in range(3 * len(SEEDS)):
        random = Random(f"{simd} {length} {seed}")
        frame = random_frame(random, length)
        columns, trees = [frame[name] for name in VALUES], [me[name] for name in VALUES]
        for _ in range(150):
            step = random_step(random, len(trees))
            tree = step(trees)
            expected = outcome(lambda: step(columns))  # noqa: B023
            assert outcome(lambda: frame.select(x=tree)["x"]) == expected, tree  # noqa: B023
            if not isinstance(expected[0], type):
                columns.append(step(columns))
                trees.append(tree)


@pytest.mark.parametrize(
    "formula",
    [
        lambda f: f["a"] * 2**62 + 1 // f["b"],  # the first operation fails in a later row
        lambda f: 1 // f["b"] + f["a"] * 2**62,
        lambda f: (1 // f["b"]) + "text",  # a row fails before the types are refused
        lambda f: (f["a"] + 1) ** (f["b"] - 1),
        lambda f: (f["a"] * 100).cast(dt.int8).cast(dt.string),
        lambda f: (f["a"] / 4).cast(dt.int32) + 1,
    ],
)
@pytest.mark.parametrize("length", [9, 300_000])
def test_the_first_operation_to_fail_is_reported(formula, length, threads):
    a, b = np.zeros(length, np.int64), np.ones(length, np.int64)
    a[-2:], b[-5] = 2, 0
    frame = ta.DataFrame({"a": a, "b": b})
    expected = outcome(lambda: formula(frame))
    assert "at row" in expected[1]
    assert outcome(lambda: frame.select(x=formula(me))["x"]) == expected


def runs(function):
    before = _core.count_runs()
    result = function()
    return _core.count_runs() - before, result


@pytest.mark.parametrize("length", [511, 512, 32_769, 131_073])
def test_one_program_and_no_columns_between(length, threads):
    a, b = np.random.default_rng(0).integers(1, 99, (2, length))
    frame = ta.DataFrame({"a": a, "b": b})
    x, y = me["a"], me["b"]
    tree = ta.if_else(x > y, (x / y).round(1), (x - y).abs().clip(3, 50)).fill_null(0) * 2
    expected = np.where(a > b, (a / b).round(1), abs(a - b).clip(3, 50)) * 2
    for _ in range(2):  # the second time by its plan
        count, result = runs(lambda: frame.assign(c=tree))
        assert count == 1
        assert np.array_equal(result["c"].to_numpy(), expected)
    count, result = runs(lambda: frame.where(x > 9, y < 50, x != y))
    assert (count, len(result)) == (1, np.sum((a > 9) & (b < 50) & (a != b)))


def test_what_follows_a_call_still_fuses():
    frame = ta.DataFrame({"a": [1.0, 2.0, 6.0]})
    low, high = np.minimum.reduce(me["a"]), np.maximum.reduce(me["a"])
    count, result = runs(lambda: frame.select(x=((me["a"] - low) / (high - low)).round(1) * 10))
    assert (count, result["x"].to_pylist()) == (1, [0, 2, 10])


@pytest.mark.parametrize("leans_left", [True, False])
def test_a_tree_deeper_than_the_stack(leans_left):
    terms = [me["a"] * k for k in range(20_000)]
    tree = reduce(operator.add if leans_left else lambda total, term: term + total, terms)
    frame = ta.DataFrame({"a": [1, None, 3]})
    count, result = runs(lambda: frame.select(x=tree))
    assert (count, result["x"].to_pylist()) == (1, [199_990_000, None, 599_970_000])


def test_a_deep_tree_prints_and_pickles():
    tree = reduce(lambda total, k: total + k, range(3000), me["a"])
    assert len(repr(tree)) < 2100 and repr(tree).endswith(") + 2999")
    copy = pickle.loads(pickle.dumps(tree))
    assert ta.DataFrame({"a": [0]}).select(x=copy)["x"][0] == sum(range(3000))


def test_a_long_chain_of_cases():
    tree = reduce(lambda rest, k: ta.if_else(me["a"] == k, me["a"] * k, rest), range(2000), -1)
    count, result = runs(lambda: ta.DataFrame({"a": [0, 77, 1999, 2000]}).select(x=tree))
    assert (count, result["x"].to_pylist()) == (1, [0, 77**2, 1999**2, -1])


@pytest.mark.parametrize(
    "turn",
    [
        lambda a, x, choose: (x + x) % 1009,
        lambda a, x, choose: choose(x % 2 == 0, x // 2, 3 * x + 1),
        lambda a, x, choose: choose(a > 50, x + 1, x),
        lambda a, x, choose: choose(a > 50, np.maximum(x, 99) + 1, x),
    ],
)
def test_shared_parts_do_not_multiply(turn):
    a = np.array([27, 97, 871])
    tree, expected = me["a"], a
    for _ in range(60):
        tree, expected = turn(me["a"], tree, ta.if_else), turn(a, expected, np.where)
    assert ta.DataFrame({"a": a}).select(x=tree)["x"].to_pylist() == expected.tolist()


def test_the_limit_of_a_program():
    clauses = [clause("read", NO_CLAUSE, 0), *[clause("invert", NO_CLAUSE, 0)] * 2**19]
    with pytest.raises(ValueError, match="too large for one program; assign parts"):
        _core.calculate(b"".join(clauses), (ta.Column([1]),), None)
    for malformed in (
        b"",
        clause("read", NO_CLAUSE, 1),
        clauses[1],
        clauses[0] + clause("neg", 0, 0),
    ):
        with pytest.raises(ValueError, match="malformed"):
            _core.calculate(malformed, (ta.Column([1]),), None)


def test_a_plan_serves_frames_of_other_types():
    tree = me["a"].fill_null(me["b"])
    for a, b in [(1, 2.5), ("x", "y"), ([1], [2]), (True, False)]:
        frame = ta.DataFrame({"b": [b, b], "a": [a, None]})
        assert frame.select(x=tree)["x"].to_pylist() == [a, b]
    with pytest.raises(KeyError, match="no column 'b'"):
        frame[["a"]].select(x=tree)


def test_a_kept_program_tells_apart_names_that_once_shared_a_column():
    tree, same = me["a"] - 2 * me["b"], ta.Column([1, 2])
    assert ta.DataFrame({"a": same, "b": same}).select(x=tree)["x"].to_pylist() == [-1, -2]
    assert ta.DataFrame({"a": same, "b": [5, 6]}).select(x=tree)["x"].to_pylist() == [-9, -10]


@pytest.mark.parametrize("first", range(7))
def test_a_kept_program_serves_only_its_own_types_and_nulls(first):
    noon = datetime(2021, 1, 1, 12, tzinfo=UTC)
    columns = [
        ta.Column([1, 2, 3]),
        ta.Column([4, None]),
        ta.Column([1, 2], dt.int8),
        ta.Column([], dt.int64),
        ta.Column([noon, None], dt.Timestamp("s", "UTC")),
        ta.Column([noon, None], dt.Timestamp("ms", "Asia/Tokyo")),
        ta.Column([b"x", None]),
    ]
    tree = ta.if_else(me["a"] == me["a"], me["a"], None)
    for column in [columns[first], *columns]:
        result = ta.DataFrame({"a": column}).select(x=tree)["x"]
        assert (result.dtype, result.to_pylist()) == (column.dtype, column.to_pylist())


def test_a_kept_program_names_the_row_that_fails():
    tree = me["a"] * 2 + 1
    assert ta.DataFrame({"a": [1]}).select(x=tree)["x"].to_pylist() == [3]
    with pytest.raises(OverflowError, match=r"'\*' overflows int64 at row 1"):
        ta.DataFrame({"a": [1, 2**62]}).select(x=tree)


def test_an_array_in_a_tree_is_read_at_each_use():
    offsets, frame = [1, 2], ta.DataFrame({"a": [10, 20]})
    tree = me["a"] + offsets
    assert frame.select(x=tree)["x"].to_pylist() == [11, 22]
    offsets[0] = 5
    assert frame.select(x=tree)["x"].to_pylist() == [15, 22]


def test_failed_allocations():
    frame = ta.DataFrame({"a": [1, None, 0], "l": [[1], None, []], "t": [date(2021, 1, 1)] * 3})

    def work():
        x = reduce(operator.add, [me["a"]] * 100)
        frame.select(
            a=ta.if_else(me["a"] != 0, (7 // x).cast(dt.string), "none"),
            b=ta.if_else(me["a"] > 0, np.sqrt(me["a"]), 0),
            c=me["l"].fill_null([2]).cast(dt.List(dt.int8)),
            d=(me["t"] + timedelta(1)).clip(datetime(2021, 1, 1, 5)),
        )
        for failing, error in [(7 // x + 1, ZeroDivisionError), (x + 1 + "", TypeError)]:
            with pytest.raises(error):
                frame.select(x=failing)

    survives_failed_allocations(work)
