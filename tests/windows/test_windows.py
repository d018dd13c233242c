"""Lags, running totals, ranks and rolling windows, against pandas and against exact arithmetic."""

import math
import pickle
import statistics
from datetime import date, datetime, timedelta

import numpy as np
import pytest

import torchframe as ta
from support.allocation import survives_failed_allocations
from torchframe import dtypes as dt
from torchframe import me

pd = pytest.importorskip("pandas")

CALLS = """shift() shift(-2) shift(0) shift(10**6) diff() diff(-3) ffill() bfill() ffill(limit=1)
    bfill(limit=2) cumsum() cummin() cummax() rank() rank(method='min') rank(method='max',pct=True)
    rank(method='first',ascending=False) rank(method='dense',pct=True) rank(method='dense')
    rolling(3).sum() rolling(1).mean() rolling(7,min_periods=2).mean() rolling(4).min()
    rolling(5,min_periods=1).max() rolling(6,min_periods=1).var() rolling(3).std(ddof=0)
    rolling(3000,min_periods=9).sum() rolling(10**15,min_periods=1).max()""".split()


def table(n_rows, n_keys, dtype):
    """A slice, so that its columns have an offset."""
    random = np.random.default_rng(n_rows)
    columns = {"k": random.integers(0, n_keys, n_rows + 3), "v": random.integers(0, 99, n_rows + 3)}
    df = ta.DataFrame(
        {name: ta.if_else(random.random(len(x)) < 0.2, None, x) for name, x in columns.items()}
    )
    return df.cast({"v": dtype})[3:]


def floats(column):
    return column.cast(dt.float64).to_numpy(fill=np.nan)


@pytest.mark.parametrize(
    ("n_rows", "n_keys", "dtype"),
    [(1, 1, dt.int64), (300, 9, dt.uint8), (300, 200, dt.float32), (40_000, 2, dt.float64)],
    ids=str,
)
@pytest.mark.parametrize("drop_null", [None, False, True])
def test_against_pandas(n_rows, n_keys, dtype, drop_null):
    df = table(n_rows, n_keys, dtype)
    ours, theirs = df["v"], pd.Series(floats(df["v"]))
    if drop_null is not None:
        ours = df.groupby("k", drop_null=drop_null)["v"]
        theirs = theirs.groupby(floats(df["k"]), dropna=drop_null)
    for call in CALLS + ["cumcount()"] * (drop_null is not None):
        if drop_null and call == "shift(0)":
            continue  # for which alone pandas keeps the rows without a key
        expected = eval(f"x.{call}", {"x": theirs})
        if expected.index.nlevels > 1:
            expected = expected.droplevel(0).reindex(range(n_rows))
        found = floats(eval(f"x.{call}", {"x": ours}))
        np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-5, err_msg=call)


@pytest.mark.parametrize("dtype", [dt.null, dt.boolean, dt.int8, dt.float32], ids=str)
@pytest.mark.parametrize("n_rows", [0, 3])
def test_without_values(dtype, n_rows):
    df = ta.DataFrame({"k": [1, 2, 1], "v": ta.Column([None] * 3, dtype)})[:n_rows]
    for call in CALLS:
        for x in df["v"], df.groupby("k")["v"]:
            assert eval(f"x.{call}", {"x": x}).to_pylist() == [None] * n_rows, call
    assert df.groupby("k").cumcount().to_pylist() == [0, 0, 1][:n_rows]


@pytest.mark.parametrize("pair", [("b", "a"), ([2], [1, 5]), (True, False)], ids=str)
def test_any_type_is_moved_and_ranked(pair):
    high, low = pair
    groups = ta.DataFrame({"k": list("xyxxx"), "v": [high, low, None, low, high]}).groupby("k")["v"]
    assert groups.shift().to_pylist() == [None, None, high, None, low]
    assert groups.ffill().to_pylist() == [high, low, high, low, high]
    assert groups.rank().to_pylist() == [2.5, 1, None, 1, 2.5]


def test_times():
    days = [date(2024, 3, 1), date(2024, 2, 28), date(2024, 3, 4)]
    df = ta.DataFrame({"k": [1] * 3, "v": days})
    gaps = df["v"].cast(dt.Timestamp("us")).diff()
    assert gaps.to_pylist() == df["v"].diff().to_pylist() == [None, timedelta(-2), timedelta(5)]
    assert gaps.rolling(2).mean()[2] == timedelta(1.5)
    assert df.assign(v=gaps).groupby("k")["v"].cumsum()[2] == timedelta(3)
    assert df["v"].cummax().to_pylist() == [days[0], days[0], days[2]]
    assert df["v"].rolling(2).min().to_pylist() == [None, days[1], days[1]]


def test_a_value_leaves_no_trace_once_out_of_the_window():
    windows = ta.Column([1e300, math.inf, math.nan, 1.0, 2.0, 2.0]).rolling(2)
    for name, last in {"sum": [3, 4], "var": [0.5, 0], "min": [1, 2], "max": [2, 2]}.items():
        found = getattr(windows, name)().to_pylist()
        assert all(map(math.isnan, found[2:4]))
        assert found[4:] == last
    assert windows.sum()[1] == math.inf


def test_an_offset_costs_a_variance_no_digits():
    values = (1e12 + np.random.default_rng(0).random(40)).tolist()
    expected = [statistics.variance(values[end - 7 : end]) for end in range(7, 41)]
    assert ta.Column(values).rolling(7).var()[6:].to_pylist() == pytest.approx(expected, rel=1e-13)


def test_integers_are_exact_or_raise():
    big = ta.Column([2**62 + 1, 2**62 + 1, -(2**62)])
    assert big.rolling(3).sum()[2] == 2**62 + 2
    assert big.rolling(2).mean()[1] == 2.0**62
    assert ta.Column([2**63, 1], dt.uint64).rolling(2).sum()[1] == 2**63 + 1
    with pytest.raises(OverflowError, match="window's sum does not fit int64"):
        big.rolling(2).sum()
    df = ta.DataFrame({"k": [None, None, 1], "v": big})
    with pytest.raises(OverflowError, match="running sum does not fit int64"):
        df.groupby("k")["v"].cumsum()
    assert df.groupby("k", drop_null=True)["v"].cumsum().to_pylist() == [None, None, -(2**62)]


def test_in_expressions_and_not_in_streams():
    df = ta.DataFrame({"k": [1, 2, 1], "v": [1, 2, 4]})
    mean = ta.if_else(me["k"] == 1, me["v"].rolling(2).mean(), 0)
    found = df.select(a=mean, b=me["v"].shift(), c=me.groupby("k")["v"].diff())
    assert found.to_pydict() == {"a": [None, 0, 3], "b": [None, 1, 2], "c": [None, None, 3]}
    for expression in mean, me["v"].shift():
        with pytest.raises(TypeError, match="needs all rows"):
            ta.stream(df).assign(a=expression)


def test_groups_still_pickle():
    groups = ta.DataFrame({"k": [1, 2, 1], "v": [1, 2, 4]}).groupby("k")["v"]
    expected = groups.shift().to_pylist()
    assert pickle.loads(pickle.dumps(groups)).shift().to_pylist() == expected


@pytest.mark.parametrize(
    ("call", "error", "text"),
    [
        ("df['v'].rolling('7D')", TypeError, "number of rows"),
        ("df['v'].rolling(0)", ValueError, "window must be at least 1"),
        ("df['v'].rolling(2, min_periods=3)", ValueError, "only 2 rows"),
        ("df['v'].rolling(2).var(ddof=2)", ValueError, "0 or 1"),
        ("df['v'].shift(1.5)", TypeError, "periods must be an int"),
        ("df['v'].ffill(limit=0)", ValueError, "limit must be at least 1"),
        ("df['v'].rank(method='mean')", ValueError, "one of 'average'"),
        ("df['s'].cummax()", TypeError, "numbers or times, but this column is string"),
        ("df['t'].rolling(2).sum()", TypeError, "numbers or durations"),
        ("df.groupby('s').shift()", TypeError, r"one column, not 2.*\['v'\]\.shift"),
    ],
)
def test_errors(call, error, text):
    df = ta.DataFrame({"v": [1], "s": ["a"], "t": [datetime(2024, 1, 1)]})
    with pytest.raises(error, match=text):
        eval(call, {"df": df})


@pytest.mark.parametrize(
    "call", "shift() cumsum() rank() rolling(2).sum() rolling(2).max()".split()
)
def test_failed_allocations(call):
    df = table(50, 3, dt.int64)
    survives_failed_allocations(lambda: eval(f"df.groupby('k')['v'].{call}", {"df": df}))


@pytest.mark.parametrize(
    ("dtype", "base"), [(dt.int64, 2**62), (dt.int64, -(2**63)), (dt.uint64, 2**63 - 9)]
)
def test_the_variance_of_large_integers_keeps_their_last_digits(dtype, base):
    values = [base + step * step % 23 for step in range(20)] + [0, 2**63 - 1]
    expected = [statistics.variance(values[end - 4 : end]) for end in range(4, 23)]
    found = ta.Column(values, dtype).rolling(4).var()[3:]
    assert found.to_pylist() == pytest.approx(expected, rel=1e-13)


def test_a_difference_of_unsigned_integers_raises_only_if_it_does_not_fit():
    column = ta.Column([2**64 - 1, 2**63 - 1, 2**63 + 4, None, 1, 0], dt.uint64)
    assert column.diff().to_pylist() == [None, -(2**63), 5, None, None, -1]
    with pytest.raises(OverflowError):
        ta.Column([0, 2**63], dt.uint64).diff()


def test_cumcount_in_an_expression():
    df, place = ta.DataFrame({"k": [1, 2, 1]}), me.groupby("k").cumcount()
    assert df.assign(n=place)["n"].to_pylist() == [0, 0, 1]
    with pytest.raises(TypeError, match="needs all rows"):
        ta.stream(df).where(place < 1)
