"""Column operators against NumPy for types and floats, and against Python for integers."""

import itertools
import math
import operator
from datetime import UTC, date, datetime, timedelta
from random import Random

import numpy as np
import pytest

import torchframe as ta
from support.generate import FLOATS, INTS
from support.oracle import bits
from torchframe import dtypes as dt

TYPES = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64".split()
COMPARISONS = "lt le eq ne gt ge".split()
BINARY = "add sub mul truediv floordiv mod pow lshift rshift and_ or_ xor".split() + COMPARISONS


def sample(name, random, small=False):
    if name == "bool":
        values = [True, False]
    elif name.startswith("float"):
        values = [x for x in FLOATS if name == "float64" or not 1e6 < abs(x) < math.inf]
    else:
        info = np.iinfo(name)
        edges = [] if small else [*INTS, info.min, info.max, info.max - 1]
        values = [x for x in [*range(-3, 9), *edges] if info.min <= x <= info.max]
    with np.errstate(all="ignore"):
        return np.array(random.choices(values, k=150), name)


def check(function, *operands):
    """NumPy says the type. Where an integer result differs from Python's, we must raise."""

    def ours(rows):
        return function(*[ta.Column(x[rows]) if np.ndim(x) else x for x in operands])

    try:
        with np.errstate(all="ignore"):
            dtype = function(*[np.ones_like(x) if np.ndim(x) else x for x in operands]).dtype
    except (TypeError, OverflowError) as error:
        with pytest.raises(TypeError if isinstance(error, TypeError) else OverflowError):
            ours(slice(None))
        return

    if dtype.kind in "fb":
        with np.errstate(all="ignore"):
            expected = function(*operands)
        result = ours(slice(None)).to_numpy()
        assert result.dtype == dtype
        if function is operator.pow or (function is operator.floordiv and dtype == "float32"):
            np.testing.assert_allclose(result, expected, rtol=4 * np.finfo(dtype).eps, atol=1e-44)
        else:
            assert bits(result.tolist()) == bits(expected.tolist())
        return

    good, expected, info = [], [], np.iinfo(dtype)
    for i in range(150):
        values = [int(x[i] if np.ndim(x) else x) for x in operands]
        try:
            value = function(*values)
            value += (info.max + 1) * (function is operator.invert and dtype.kind == "u")
            error = ValueError if isinstance(value, float) else OverflowError
        except (ZeroDivisionError, ValueError) as raised:
            value, error = None, ValueError if function is operator.pow else type(raised)
        if isinstance(value, int) and info.min <= value <= info.max:
            good.append(i)
            expected.append(value)
        else:
            with pytest.raises(error, match=f"at row {len(good)}"):
                ours([*good, i])
    result = ours(good).to_numpy()
    assert (result.dtype, result.tolist()) == (dtype, expected)


@pytest.mark.parametrize("name", BINARY)
def test_every_pair_of_types(simd, name):
    random = Random(name + simd)
    for left, right in itertools.product(TYPES, repeat=2):
        right_values = sample(right, random, small=name in ("pow", "lshift"))
        check(getattr(operator, name), sample(left, random), right_values)


@pytest.mark.parametrize("name", BINARY)
def test_scalars_on_either_side(name):
    random, function = Random(name), getattr(operator, name)
    scalars = [True, 2, 3, 0.1, np.int16(3), np.float32(1.5), np.float64(0.1), np.uint64(5)]
    if name not in ("pow", "lshift"):
        scalars += [0, -1, 300, 2**63, -0.0, math.nan]
    for kind, scalar in itertools.product(TYPES, scalars):
        if (kind, name) == ("bool", "pow") or (kind == "bool" and scalar == 2**63):
            continue  # NumPy's own answers here depend on its version
        check(function, sample(kind, random), scalar)
        check(function, scalar, sample(kind, random, small=name in ("pow", "lshift")))


@pytest.mark.parametrize("name", ["neg", "pos", "abs", "invert"])
def test_unary(simd, name):
    for kind in TYPES:
        if (name, kind) != ("pos", "bool"):
            check(getattr(operator, name), sample(kind, Random(kind)))


def test_a_boolean_has_no_sign():
    """NumPy's versions differ on this."""
    with pytest.raises(TypeError, match="not defined for boolean"):
        operator.pos(ta.Column([True]))


def test_integers_beyond_64_bits():
    column = ta.Column([2**64 - 1, 0], dt.uint64)
    assert (column < 2**64).to_pylist() == (column > -(10**400)).to_pylist() == [True, True]
    assert (ta.Column([1.0]) * 2**70).to_pylist() == [2.0**70]
    with pytest.raises(OverflowError, match="does not fit uint64"):
        column + 2**64


def test_nulls_propagate_and_hide_faults(simd, threads):
    values = np.arange(100_003) % 5
    divisor = ta.Column(np.ma.array(values, mask=values == 0))[3:]
    assert (60 // divisor).to_pylist() == [60 // x if x else None for x in values[3:].tolist()]
    assert (
        (divisor + None).null_count == (divisor > ta.Column([None] * 100_000)).null_count == 100_000
    )


def test_logic_is_three_valued():
    pairs = list(itertools.product([True, False, None], repeat=2)) * 20
    a, b = ta.Column([x for x, _ in pairs]), ta.Column([y for _, y in pairs])
    assert (a & b).to_pylist() == [
        False if False in p else None if None in p else True for p in pairs
    ]
    assert (a | b).to_pylist() == [
        True if True in p else None if None in p else False for p in pairs
    ]
    assert (a ^ b).to_pylist() == [None if None in p else p[0] != p[1] for p in pairs]
    assert (~a | None).to_pylist() == [True if x is False else None for x, _ in pairs]


def test_masks_select_rows():
    frame = ta.DataFrame({"a": [1, None, 3, 4], "s": ["x", "x", "x", "y"]})
    assert frame[(frame["a"] > 1) & (frame["s"] == "x")].to_pylist() == [(3, "x")]


@pytest.mark.parametrize("name", COMPARISONS)
def test_text_and_time_compare_as_in_python(name):
    function = getattr(operator, name)
    for values in (
        ["", "a", "a\0", "ab", "é", "\uffff", "😀"],
        [b"", b"\x00", b"\xff"],
        [date(1969, 12, 31), date(2021, 1, 1)],
        [datetime(2021, 1, 1, tzinfo=UTC), datetime(2021, 1, 1, 0, 0, 0, 1, tzinfo=UTC)],
        [timedelta(-1), timedelta(0, 1)],
    ):
        pairs = list(itertools.product(values, repeat=2))
        a, b = ta.Column([x for x, _ in pairs]), ta.Column([y for _, y in pairs])
        assert function(a, b).to_pylist() == [function(*pair) for pair in pairs]
        assert function(values[1], b).to_pylist() == [function(values[1], y) for _, y in pairs]


def test_time_arithmetic():
    noon, hour = datetime(2021, 3, 4, 12), timedelta(hours=1)
    seconds = ta.Column([noon, None], dt.Timestamp("s"))
    assert (seconds + hour).to_pylist() == [noon + hour, None]
    assert (seconds - ta.Column([date(2021, 3, 4)] * 2)).dtype == dt.Duration("s")
    assert ((noon + 3 * hour - seconds) * 2 / hour).to_pylist() == [6.0, None]
    assert (seconds < np.datetime64("2021-03-04T12:00:00.000000001")).to_pylist() == [True, None]
    with pytest.raises(TypeError, match="Timestamp with a zone"):
        _ = seconds < noon.replace(tzinfo=UTC)


def test_bad_operands():
    column = ta.Column([1, 2])
    with pytest.raises(ValueError, match="not 2 and 3"):
        column + ta.Column([1, 2, 3])
    with pytest.raises(TypeError, match="not defined for int64 and string"):
        _ = column == "1"
    with pytest.raises(TypeError, match="not defined for List and int64"):
        ta.Column([[1]]) + 1
    with pytest.raises(TypeError, match="cannot compare a Column with a set"):
        _ = column == {1}


def test_ufuncs_accept_columns():
    column = ta.Column([4.0, None, 9.0])
    assert np.sqrt(column).to_pylist() == [2.0, None, 3.0]
    assert np.maximum(column, np.array([5, 5, 5])).to_pylist() == [5.0, None, 9.0]
    assert (
        (np.array([1, 2, 3]) + column).to_pylist()
        == (range(1, 4) + column).to_pylist()
        == [5, None, 12]
    )
    assert [half.to_pylist() for half in np.divmod(column, 2)] == [[2, None, 4], [0, None, 1]]
    assert np.log(ta.Column([None, 1], dt.int64)).to_pylist() == [None, 0.0]
    assert np.add.reduce(column) == np.sum(column) == 13.0
    with pytest.raises(TypeError, match="cannot be written"):
        np.sqrt(np.ones(3), out=column)
    with pytest.raises(ValueError, match="3 rows"):
        np.hypot(column, [1, 2])


@pytest.mark.parametrize("dtype", ["float64", "float32", "int16"])
def test_outputs_large_enough_to_bypass_the_cache(simd, dtype):
    values = (np.arange((17 << 20) // np.dtype(dtype).itemsize + 37) % 1000).astype(dtype)
    for column in (ta.Column(values), ta.Column(np.ma.array(values, mask=values == 7))):
        expected = np.where((values == 7) & (column.null_count > 0), -1, values * 3)
        assert np.array_equal((column * 3).to_numpy(fill=-1), expected)


@pytest.mark.parametrize("name", COMPARISONS)
def test_times_compare_beyond_the_range_of_the_finer_unit(name):
    function = getattr(operator, name)
    days = [date.min, date(1970, 1, 1), date(2020, 1, 1), date.max] * 20
    for moment in (datetime(2020, 1, 1), datetime(1700, 1, 1, 12)):
        nanoseconds = ta.Column([moment] * 80, dt.Timestamp("ns"))
        expected = [function(datetime(day.year, day.month, day.day), moment) for day in days]
        assert function(ta.Column(days), nanoseconds).to_pylist() == expected
        assert function(nanoseconds, datetime.max)[0] == function(moment, datetime.max)


def test_ufuncs_on_integers_do_not_wrap():
    large = ta.Column([2**62, None, 2**62, -(2**62)])
    assert np.sum(large) == 2**62
    assert np.square(ta.Column([3037000499, None])).to_pylist() == [3037000499**2, None]
    for wraps in (lambda: np.square(large), lambda: np.sum(large[:3]), lambda: np.prod(large)):
        with pytest.raises(OverflowError, match="overflows int64"):
            wraps()
    with pytest.raises(ZeroDivisionError):
        np.divmod(large, 0)


def test_a_series_on_the_left():
    pandas = pytest.importorskip("pandas")
    assert (pandas.Series([1, 2]) + ta.Column([1, None])).to_pylist() == [2, None]


def test_frames_refuse_to_compare():
    frame = ta.DataFrame({"a": [1]})
    for function in (operator.eq, operator.ne):
        with pytest.raises(TypeError, match="compare their columns"):
            function(frame, frame.copy())
