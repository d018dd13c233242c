"""pandas objects, in and out."""

from datetime import date, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import torchframe as ta
from support.allocation import survives_failed_allocations
from support.arrow_samples import NATIVE, SLICES, assert_same
from torchframe import dtypes as dt

STAMPS = pd.Series(pd.to_datetime(["2021-11-07 05:30", None, "2021-11-07 06:30"]))

# What comes back just as it went in.
STABLE = {
    "int8": pd.Series([1, -2, 3], dtype="int8"),
    "uint64": pd.Series([0, 2**64 - 1, 1], dtype="uint64"),
    "bool": pd.Series([True, False, True]),
    "float32": pd.Series([0.5, np.nan, np.inf], dtype="float32"),
    "Int64": pd.Series([2**63 - 1, None, 2**53 + 1], dtype="Int64"),
    "UInt8": pd.Series([255, None, 0], dtype="UInt8"),
    "boolean": pd.Series([True, None, False], dtype="boolean"),
    "text": pd.Series(["国語", None, ""]),
    "bytes": pd.Series([b"\xff", None, b""]),
    "dates": pd.Series([date(1, 1, 1), None, date(2020, 2, 29)]),
    "lists": pd.Series([[1, 2], None, []]),
    "dicts": pd.Series([{"a": 1}, None, {"a": None}]),
    "seconds": STAMPS.dt.as_unit("s"),
    "nanoseconds": STAMPS.dt.as_unit("ns") + pd.Timedelta(1),
    "zoned": STAMPS.dt.tz_localize("UTC").dt.tz_convert("America/New_York"),
    "offset": STAMPS.dt.tz_localize(timezone(timedelta(hours=5, minutes=30))),
    "spans": STAMPS - STAMPS[0],
}

OTHERS = {
    "Float64": pd.Series([0.5, None, 1], dtype="Float64"),
    "python strings": pd.Series(["a", None, "é"], dtype="string[python]"),
    "arrow strings": pd.Series(["a", None, "é"], dtype="string[pyarrow]"),
    "arrow ints": pd.Series([1, None, 3], dtype="int16[pyarrow]"),
    "categories": pd.Series(["b", None, "a"], dtype="category"),
    "int categories": pd.Series(pd.Categorical([7, None, 9])),
    "no categories": pd.Series([None] * 3, dtype="category"),
    "objects": pd.Series([np.nan, "a", pd.NA, None, pd.NaT], dtype=object),
    "object ints": pd.Series([2**60 + 1, np.nan, 1], dtype=object),
    "decimals": pd.Series([Decimal("1.5"), None], dtype=pd.ArrowDtype(pa.decimal128(5, 1))),
    "sparse": pd.Series(pd.arrays.SparseArray([1.0, np.nan, np.nan])),
    "float16": pd.Series([0.5, np.nan], dtype="float16"),
}


@pytest.mark.parametrize("copy", [True, False])
@pytest.mark.parametrize("series", (STABLE | OTHERS).values(), ids=STABLE | OTHERS)
def test_missing_values_become_nulls(series, copy):
    for part in (series, series[1:], series[::-1], series[:0], series[1:2]):
        expected = [None if gone else v for v, gone in zip(part, part.isna(), strict=True)]
        for source in (part, part.array):
            assert ta.from_pandas(source, copy=copy).to_arrow().to_pylist() == expected


@pytest.mark.parametrize("dtype", ["float32", "float64", "M8[ns]", "m8[s]"])
def test_missing_values_among_many(dtype, simd, threads):
    missing = np.random.default_rng(0).random(140_001) < 0.1
    series = pd.Series(np.arange(len(missing)).astype(dtype)).mask(missing)
    assert_same(ta.from_pandas(series), pa.array(series.to_numpy(), mask=missing))


def test_round_trip():
    pdf = pd.DataFrame(STABLE)
    pd.testing.assert_frame_equal(ta.from_pandas(pdf).to_pandas(), pdf)
    pd.testing.assert_frame_equal(ta.DataFrame(pdf).to_pandas(), pdf)
    pd.testing.assert_frame_equal(ta.DataFrame(STABLE).to_pandas(), pdf)
    assert ta.from_pandas(pdf[[]]).to_pandas().shape == (3, 0)


@pytest.mark.parametrize("array", NATIVE.values(), ids=NATIVE)
def test_every_type_goes_out_and_comes_from_arrow_backing(array):
    column = ta.from_pandas(pd.Series(pd.arrays.ArrowExtensionArray(array)))
    assert_same(column, array)
    for rows in SLICES:
        series = column[rows].to_pandas()
        assert series.isna().tolist() == array[rows].is_null().to_pylist()
        assert series.dropna().tolist() == [v for v in column[rows].to_pylist() if v is not None]


@pytest.mark.parametrize(
    "index",
    [
        pd.Index(["佐藤", "田中", "佐藤"]),
        pd.Index([0, 1, 2], name="a"),
        pd.Index([0.5, np.nan, 1]),
        pd.DatetimeIndex(STABLE["zoned"], name="when"),
        pd.MultiIndex.from_arrays([["x", "x", "y"], [1, 2, 1]], names=["k", None]),
    ],
    ids=lambda index: str(index.dtype),
)
def test_an_index_becomes_labels_and_back(index):
    pdf = pd.DataFrame({"a": [1, 2, 3]}, index=index)
    df = ta.from_pandas(pdf)
    assert df.columns == ["a"]
    pd.testing.assert_frame_equal(df.to_pandas(), pdf)


def test_a_range_index_is_dropped():
    assert ta.from_pandas(pd.DataFrame({"a": [1, 2, 3]})[1:]).index is None


def test_names_become_text():
    assert ta.from_pandas(pd.DataFrame([[1, 2]], columns=[0, ("a", 1)])).columns == [
        "0",
        "('a', 1)",
    ]
    for names in (["a", "a"], [1, "1"]):
        with pytest.raises(ValueError, match="duplicate name"):
            ta.from_pandas(pd.DataFrame([[1, 2]], columns=names))


def test_input_is_copied_unless_asked():
    memory = np.arange(3)
    backed = pd.arrays.ArrowExtensionArray(pa.array(memory))
    masked = pd.arrays.IntegerArray(memory, np.zeros(3, bool))
    pdf = pd.DataFrame({"plain": memory, "backed": backed, "masked": masked}, copy=False)
    for name in pdf:
        assert not np.shares_memory(ta.from_pandas(pdf)[name].to_numpy(), memory)
        assert np.shares_memory(ta.from_pandas(pdf, copy=False)[name].to_numpy(), memory)


def test_neither_side_sees_the_others_writes():
    source = pd.DataFrame(STABLE)
    df = ta.from_pandas(source)
    before = ta.from_pandas(source.copy(deep=True)).to_arrow()
    for pdf in (source, df.to_pandas(), df[::2].to_pandas()):
        for k in range(pdf.shape[1]):
            pdf.iat[0, k] = pdf.iat[-1, k]
    assert_same(df, before)


def test_errors_name_their_column():
    for values in (pd.period_range("2020", periods=2), [1j, 2j], [1, "a"]):
        with pytest.raises(TypeError, match="column 'odd'"):
            ta.from_pandas(pd.DataFrame({"fine": [1, 2], "odd": values}))
    with pytest.raises(TypeError, match="in the index"):
        ta.from_pandas(pd.DataFrame({"a": [1]}, index=pd.interval_range(0, 1)))
    with pytest.raises(TypeError, match="not dict"):
        ta.from_pandas({"a": [1]})


def test_failed_allocations():
    pdf = pd.DataFrame({name: (STABLE | OTHERS)[name] for name in ("Int64", "text", "categories")})
    pdf.index = [5, 6, 7]
    survives_failed_allocations(lambda: ta.from_pandas(pdf))
    survives_failed_allocations(ta.from_pandas(pdf).to_pandas)


@pytest.mark.parametrize(
    ("values", "dtype"),
    [([{"a": 1}, {"b": 2}], dt.Map(dt.string, dt.int64)), ([2**63, 1], dt.uint64)],
)
def test_objects_are_read_as_the_type_asked_for(values, dtype):
    series = pd.Series(values, dtype=object)
    matrix, fields = series.to_numpy()[:, None], dt.Struct([("x", dtype)])
    for data in (series, series.to_numpy(), np.ma.array(series.to_numpy())):
        assert ta.Column(data, dtype).to_pylist() == values
    assert ta.Column(matrix, dt.List(dtype)).to_pylist() == [[value] for value in values]
    for data in (series.to_frame("x"), series.to_frame("x").to_records(index=False), matrix):
        assert ta.DataFrame(data, fields)["x"].to_pylist() == values
        assert ta.DataFrame(data, dtype).to_pylist() == [(value,) for value in values]
