"""Python values to columns: the types that they imply, and the ones that they fit."""

import enum
import itertools
import math
import random
import re
from collections import OrderedDict, namedtuple
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from types import MappingProxyType
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import torchframe as ta
from support.allocation import survives_failed_allocations
from support.samples import DTYPES, sample
from torchframe import dtypes as dt

Point = namedtuple("Point", "x y")
Colour = enum.IntEnum("Colour", "RED GREEN")
NOON = datetime(2020, 6, 1, 12)
PARIS = NOON.replace(tzinfo=ZoneInfo("Europe/Paris"))
WEST = NOON.replace(tzinfo=timezone(-timedelta(hours=3, minutes=30)))


def struct(**fields):
    return dt.Struct(fields.items())


@pytest.mark.parametrize("dtype", DTYPES, ids=repr)
def test_values_are_stored_as_pyarrow_stores_them(dtype):
    values = sample(dtype, 300)
    for data in (values, tuple(values), (value for value in values)):
        column = ta.Column(data, dtype)
        assert column.to_pylist() == values == list(column)
        array = pa.array(column)
        array.validate(full=True)
        assert array.equals(pa.array(values, array.type))


INFERRED = [
    ([], dt.null, []),
    ([None, pd.NA, pd.NaT, np.datetime64("NaT", "s")], dt.null, [None] * 4),
    ([True, None, np.False_], dt.boolean, [True, None, False]),
    ([True, None, -(2**63), Colour.GREEN], dt.int64, [1, None, -(2**63), 2]),
    ([True, 2**53 + 1, None, -0.0], dt.float64, [1.0, 2.0**53, None, -0.0]),
    ([False, 0.5], dt.float64, [0.0, 0.5]),
    ([2**63, 1.5, True, -(10**30)], dt.float64, [2.0**63, 1.5, 1.0, -1e30]),
    ([np.int8(-3), np.uint64(7)], dt.int64, [-3, 7]),
    ([np.float32(0.1), np.float16(2), np.longdouble(3)], dt.float64, [13421773 / 2**27, 2.0, 3.0]),
    (["a", np.str_("é"), None, ""], dt.string, ["a", "é", None, ""]),
    ([b"a", bytearray(b"\xff"), np.bytes_(b"c")], dt.binary, [b"a", b"\xff", b"c"]),
    ([date.min, np.datetime64("9999-12-31")], dt.date, [date.min, date.max]),
    ([NOON, pd.Timestamp(NOON), np.datetime64(NOON, "ns")], dt.Timestamp("us"), [NOON] * 3),
    ([NOON, None, pd.Timestamp(NOON) + pd.Timedelta(1)], dt.Timestamp("ns"), [NOON, None, NOON]),
    ([PARIS, pd.Timestamp(PARIS)], dt.Timestamp("us", "Europe/Paris"), [PARIS] * 2),
    ([WEST, None], dt.Timestamp("us", "-03:30"), [WEST, None]),
    ([PARIS, WEST], dt.Timestamp("us", "UTC"), [PARIS.astimezone(UTC), WEST.astimezone(UTC)]),
    ([timedelta(-1), np.timedelta64(2, "D")], dt.Duration("us"), [timedelta(-1), timedelta(2)]),
    ([time(1, 2, 3, 4), None], dt.Carried("ttu"), [time(1, 2, 3, 4), None]),
    ([Decimal("-1E2"), Decimal(".25")], dt.Carried("d:38,2"), [Decimal("-100.00"), Decimal(".25")]),
    ([[], None], dt.List(dt.null), [[], None]),
    ([[1], [], [None, 0.5], np.ones(1)], dt.List(dt.float64), [[1.0], [], [None, 0.5], [1.0]]),
    ([{}, None], struct(), [{}, None]),
    (
        [(1, "a"), None, (0.5, None)],
        dt.Struct([("0", dt.float64), ("1", dt.string)]),
        [{"0": 1.0, "1": "a"}, None, {"0": 0.5, "1": None}],
    ),
    (
        [Point(1, [2]), OrderedDict(x=3), MappingProxyType({"x": 4, "y": []}), {}],
        struct(x=dt.int64, y=dt.List(dt.int64)),
        [{"x": 1, "y": [2]}, {"x": 3, "y": None}, {"x": 4, "y": []}, {"x": None, "y": None}],
    ),
    ([ta.DataFrame({"a": [1]})[0], {"a": True}], struct(a=dt.int64), [{"a": 1}] * 2),
]


@pytest.mark.parametrize(("values", "dtype", "expected"), INFERRED)
def test_inference_in_every_order(values, dtype, expected):
    for order in itertools.permutations(range(len(values))):
        column = ta.Column([values[i] for i in order])
        assert column.dtype == dtype
        assert repr(column.to_pylist()) == repr([expected[i] for i in order])


def test_widening_keeps_the_values_so_far():
    values = [None] * 70 + [True, False, None] * 50 + list(range(-200, 200)) + [2**64, 0.5, 3]
    assert ta.Column(iter(values)).to_pylist() == values
    assert ta.Column(v for v in values[:-3]).dtype == dt.int64


def test_fields_come_in_the_order_first_seen():
    moved = OrderedDict(a=1, b=2)
    moved.move_to_end("a")
    assert ta.Column([moved, {"c": 3}]).to_pylist() == [
        {"b": 2, "a": 1, "c": None},
        {"b": None, "a": None, "c": 3},
    ]
    assert [field.name for field in ta.Column([moved]).dtype.fields] == ["b", "a"]


def test_subclasses_count_as_their_plain_values():
    class Int(int):
        __index__ = __float__ = __sub__ = lambda *_: 1 / 0

    class Float(float):
        __float__ = Int.__float__

    class Str(str):
        __str__ = __eq__ = Int.__float__
        __hash__ = object.__hash__

    assert ta.Column([Int(2**70), Float(0.5)], dt.float32).to_pylist() == [2.0**70, 0.5]
    assert ta.Column([{Str("a"): Str("b")}, {"a": "c"}]).to_pylist() == [{"a": "b"}, {"a": "c"}]
    with pytest.raises(TypeError, match="names two fields"):
        ta.Column([{Str("a"): 1, Str("a"): 2}])


@pytest.mark.parametrize(
    ("values", "dtype", "expected"),
    [
        ([True, 2], dt.uint8, [1, 2]),
        ([True, 2, math.inf, 1e-60], dt.float32, [1.0, 2.0, math.inf, 0.0]),
        ([3.4028235e38], dt.float32, [float(np.finfo("float32").max)]),
        ([(1, 2), np.array([3])], dt.List(dt.int8), [[1, 2], [3]]),
        (
            [Point(1, 2), {"b": 3}],
            struct(a=dt.int8, b=dt.int8),
            [{"a": 1, "b": 2}, {"a": None, "b": 3}],
        ),
        ([WEST], dt.Timestamp("s", "Europe/Paris"), [WEST.astimezone(PARIS.tzinfo)]),
        (
            [7, Decimal("1.500"), Decimal("0E9")],
            dt.Carried("d:2,1,32"),
            [Decimal(x) for x in ("7.0", "1.5", "0.0")],
        ),
        ([timedelta.min], dt.Duration("s"), [timedelta.min]),
    ],
)
def test_values_that_fit_a_given_type(values, dtype, expected):
    assert repr(ta.Column(values, dtype).to_pylist()) == repr(expected)


def test_an_int_rounds_to_float32_once():
    r = random.Random(0)
    for bits in range(25, 127):
        step = 2 ** (bits - 24)
        tie = r.randrange(2**23, 2**24) * step + step // 2
        values = [sign * (tie + nudge) for sign in (1, -1) for nudge in (-1, 0, 1)]
        expected = [round(Fraction(value, step)) * step for value in values]
        assert ta.Column(values, dt.float32).to_pylist() == expected


@pytest.mark.parametrize("name", [f"{u}int{n}" for u in ("", "u") for n in (8, 16, 32, 64)])
def test_one_past_the_range_of_an_integer_type(name):
    for value in (np.iinfo(name).min - 1, np.iinfo(name).max + 1):
        with pytest.raises(OverflowError, match=rf"row 1: {value} \(int\) does not fit {name}; "):
            ta.Column([0, value], getattr(dt, name))


MISFITS = [
    ([2**63, 1], None, OverflowError, "row 0: 9223372036854775808 (int) does not fit int64; pass"),
    ([{"a": [1, 2**64]}], None, OverflowError, "row 0, at ['a'][1]: "),
    ([0.5, 10**5000], None, OverflowError, "row 1: the int does not fit float64"),
    ([1e39], dt.float32, OverflowError, "does not fit float32; choose the dtype float64"),
    ([2**128], dt.float32, OverflowError, "does not fit float32"),
    ([1, 2.0], dt.int32, TypeError, "row 1: 2.0 (float) does not fit int32; convert it with int()"),
    ([1], dt.boolean, TypeError, "row 0: 1 (int) does not fit boolean"),
    ([None, 1], dt.null, TypeError, "row 1: 1 (int) does not fit null"),
    ([1, None, "a"], None, TypeError, "row 2: 'a' (str) does not fit among the int64 values"),
    (["a", 1], None, TypeError, "among the string values"),
    (["a", b"a"], None, TypeError, "among the string values"),
    ([{1}], None, TypeError, "row 0: {1} (set) is of no type that a column holds"),
    ([1j], None, TypeError, "is of no type"),
    ([np.clongdouble(1)], None, TypeError, "is of no type"),
    ([np.timedelta64(1, "Y")], None, TypeError, "is of no type"),
    (["a\ud800"], None, TypeError, "lone surrogate"),
    ([{"\ud800": 1}], None, TypeError, "lone surrogate"),
    ([[[1]], [[], [2, "x"]]], None, TypeError, "row 1, at [1][1]: 'x'"),
    ([[1], (1,)], None, TypeError, "among the List values"),
    ([(1, 2), (1, 2, 3)], None, TypeError, "has length 3, but the tuples before it have length 2"),
    ([(1, 2)], struct(a=dt.int8), TypeError, "has length 2, but the Struct has 1 fields"),
    ([{"b": 1}], struct(a=dt.int8), TypeError, "'b' (str) is not a field"),
    ([{1: 2}], None, TypeError, "use str keys, or the dtype dt.Map"),
    ([{None: 2}], dt.Map(dt.int8, dt.int8), TypeError, "which a Map's key may not be"),
    ([{1: 2, 3: 999}], dt.Map(dt.int8, dt.int8), OverflowError, "row 0, at [entry 1].value: 999"),
    ([NOON, PARIS], None, TypeError, "has a time zone, but those before it have none"),
    ([NOON], dt.Timestamp("us", "UTC"), TypeError, "has no time zone, but the dtype has one"),
    ([NOON, NOON.date()], None, TypeError, "among the Timestamp values"),
    ([NOON], dt.date, TypeError, "does not fit date"),
    ([datetime.max], dt.Timestamp("s"), TypeError, "is finer than the dtype's unit"),
    ([datetime.max], dt.Timestamp("ns"), OverflowError, "coarser"),
    ([datetime.max, pd.Timestamp(1)], None, OverflowError, "has nanoseconds"),
    ([timedelta.max], None, OverflowError, "coarser"),
    ([time(tzinfo=UTC)], None, TypeError, "has a time zone"),
    ([time(), Decimal(1)], None, TypeError, "row 1"),
    ([Decimal(1), time()], None, TypeError, "row 1"),
    ([Decimal("NaN")], None, TypeError, "is not finite"),
    ([Decimal("1E30"), Decimal("1E-9")], None, OverflowError, "past 38 digits"),
    ([Decimal("1.25")], dt.Carried("d:3,1"), TypeError, "round it first"),
    ([Decimal("1E999999999")], dt.Carried("d:3,1"), OverflowError, "3 digits"),
]


@pytest.mark.parametrize(("values", "dtype", "error", "message"), MISFITS, ids=range(len(MISFITS)))
def test_misfits(values, dtype, error, message):
    with pytest.raises(error, match=re.escape(message)):
        ta.Column(values, dtype)


def test_pandas_times_are_kept_exactly():
    for values in ([pd.Timestamp.min, pd.Timestamp.max], [pd.Timedelta.min, pd.Timedelta(-1)]):
        assert pa.array(ta.Column(values)).cast("int64").to_pylist() == [v.value for v in values]
    far = np.datetime64("20000-01-01", "s")
    assert ta.Column([pd.Timestamp(far)], dt.Timestamp("s")).to_numpy()[0] == far


def test_values_that_contain_themselves():
    looped, record, array = [], {}, np.empty((), object)
    looped += [looped, looped]
    record["a"] = record
    array[()] = [array]
    for value in (looped, record, array):
        with pytest.raises(TypeError, match="contains itself"):
            ta.Column([value])


def test_containers_changed_while_they_are_read():
    class Meddler(datetime):
        def utcoffset(self):
            container.clear()
            return timedelta(0)

    container = [Meddler(2020, 1, 1, tzinfo=UTC) for _ in range(3)]
    with pytest.raises(RuntimeError, match="the list changed"):
        ta.Column(container)
    container = {name: Meddler(2020, 1, 1, tzinfo=UTC) for name in "abc"}
    with pytest.raises(RuntimeError, match="the dict changed"):
        ta.Column([container])


def test_an_iterator_that_raises():
    with pytest.raises(ZeroDivisionError):
        ta.Column(1 / x for x in (1, 0))


def test_a_column_converts_by_the_same_rules():
    assert ta.Column(ta.Column([1, None]), dt.float32).to_pylist() == [1.0, None]
    assert ta.Column(ta.Column([2**64 - 1], dt.uint64), dt.float64).to_pylist() == [2.0**64]
    records = ta.Column([{"a": [9]}, {"a": [1, 300]}, None])[1:]
    assert ta.Column(records, struct(b=dt.date, a=dt.List(dt.int16))).to_pylist() == [
        {"b": None, "a": [1, 300]},
        None,
    ]
    with pytest.raises(OverflowError, match=re.escape("row 0, at ['a'][1]: 300")):
        ta.Column(records, struct(a=dt.List(dt.int8)))
    with pytest.raises(TypeError, match="does not fit int64"):
        ta.Column(np.ones(2), dt.int64)


def test_converting_never_drops_nanoseconds():
    column = ta.Column([[pd.Timestamp(1, tz="UTC")]])
    moved = ta.Column(column, dt.List(dt.Timestamp("ns", "Asia/Tokyo")))
    assert pa.array(moved).values.cast("int64").to_pylist() == [1]
    with pytest.raises(TypeError, match="finer"):
        ta.Column(column, dt.List(dt.Timestamp("us", "UTC")))


@pytest.mark.parametrize("dtype", DTYPES, ids=repr)
def test_a_null_column_converts_to_anything(dtype):
    for count in (0, 70):
        column = ta.Column(ta.Column([None] * count), dtype)
        assert (column.dtype, column.null_count) == (dtype, count)
        assert column.to_pylist() == [None] * count


@pytest.mark.parametrize("dtype", DTYPES, ids=repr)
def test_failed_allocations_with_a_type(dtype):
    values = sample(dtype, 40)
    survives_failed_allocations(
        lambda: (ta.Column((v for v in values), dtype), ta.Column([], dtype))
    )


@pytest.mark.parametrize("values", [case[0] for case in INFERRED])
def test_failed_allocations_while_inferring(values):
    survives_failed_allocations(lambda: ta.Column([None, *values * 3]))
