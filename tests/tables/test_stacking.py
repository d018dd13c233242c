"""concat and append, against pyarrow, pandas and NumPy."""

import itertools
from collections import namedtuple
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import torchframe as ta
from support.allocation import survives_failed_allocations
from support.arrow_samples import INTEGERS, NATIVE, SLICES, assert_same
from torchframe import dtypes as dt


@pytest.mark.parametrize("name", NATIVE)
def test_every_type(name):
    array = NATIVE[name]
    column = ta.Column(array)
    expected = pa.concat_arrays([array[cut] for cut in SLICES])
    assert_same(ta.concat(column[cut] for cut in SLICES), expected)
    nulls = pa.concat_arrays([array[3:], pa.nulls(2, array.type)])
    assert_same(column[3:].append(ta.Column([None, None])), nulls)


def test_numbers_promote_as_in_numpy():
    for a, b in itertools.product(["bool", *INTEGERS, "float32", "float64"], repeat=2):
        arrays = [np.array([0, 1], a), np.array([1, 100], b)]
        expected = np.concatenate(arrays)
        if {array.dtype.kind for array in arrays} == {"i", "u"} and expected.dtype.kind == "f":
            expected = expected.astype(np.int64)
        result = ta.concat(map(ta.Column, arrays)).to_numpy()
        np.testing.assert_array_equal(result, expected, strict=True)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ([[], None], [[1]]),
        ([[[1]]], [[[0.5, None]]]),
        ([{"a": 1, "b": None}], [{"b": "x", "a": 0.5}, None]),
        ([timedelta(1)], [pd.Timedelta(1001, "ns")]),
        ([datetime(2020, 1, 1, tzinfo=UTC)], [pd.Timestamp(1001, tz="Asia/Tokyo")]),
    ],
)
def test_parts_give_what_their_values_would(a, b):
    assert_same(ta.concat([ta.Column(a), ta.Column(b)]), ta.Column(a + b).to_arrow())
    assert ta.Column(a).append(b).to_pylist() == ta.Column(a + b).to_pylist()


def test_maps_widen():
    narrow = ta.Column([{"a": 1}], dt.Map(dt.string, dt.int8))
    both = narrow.append(ta.Column([{"b": 300}], dt.Map(dt.string, dt.int16)))
    assert (both.dtype.value, both.to_pylist()) == (dt.int16, [{"a": 1}, {"b": 300}])


@pytest.mark.parametrize("join", ["inner", "outer"])
@pytest.mark.parametrize("ignore_index", [False, True])
def test_frames_as_pandas(join, ignore_index):
    parts = [
        pd.DataFrame({"a": [1, 2], "b": [0.5, None]}, index=["x", "y"]),
        pd.DataFrame({"c": ["u"], "b": [2], "a": [3]}, index=["x"]),
        pd.DataFrame({"a": [4], "c": ["v"]}, index=["z"]),
    ]
    result = ta.concat(map(ta.from_pandas, parts), join=join, ignore_index=ignore_index)
    expected = pd.concat(parts, join=join, ignore_index=ignore_index)
    pd.testing.assert_frame_equal(result.to_pandas(), expected)


def test_frames_that_are_nearly_alike():
    first = ta.DataFrame({"a": [1], "b": ["x"]})
    for second, a in [(first, 1), (first[["b", "a"]], 1), (first.assign(a=0.5), 0.5)]:
        for parts in [first, second], [first, first[:0], second]:
            assert ta.concat(parts).to_pydict() == {"a": [1, a], "b": ["x", "x"]}
    assert len(ta.concat([first[[]], first[[]]])) == 2


def test_labels_keep_a_name_that_they_share():
    df = ta.DataFrame({"k": [1], "j": [1]})
    by_k, by_j = df.set_index("k").drop("j"), df.set_index("j").drop("k")
    assert ta.concat([by_k, by_k]).reset_index().to_pydict() == {"k": [1, 1]}
    assert ta.concat([by_k, by_j]).reset_index().to_pydict() == {"index": [1, 1]}


@pytest.mark.parametrize("axis", [0, 1])
def test_a_blank_frame_fits_any(axis):
    df = ta.DataFrame({"a": [1]}, index=["x"])
    both = ta.concat([ta.DataFrame(), df], axis=axis)
    assert both.reset_index().to_pydict() == {"index": ["x"], "a": [1]}
    assert ta.concat([ta.DataFrame()] * 2, axis=axis).shape == (0, 0)


def test_side_by_side():
    parts = [ta.DataFrame({"a": [1, 2]}), ta.DataFrame({"b": [3, 4]}, index=["y", "x"])]
    assert ta.concat(parts, axis=1).reset_index().to_pylist() == [("y", 1, 3), ("x", 2, 4)]


def test_appended_values_take_the_type_if_they_fit():
    column = ta.Column([1], dt.int8)
    assert [column.append(more).dtype for more in ([2], iter([300]), [0.5], [])] == [
        *(dt.int8, dt.int64, dt.float64, dt.int8)
    ]
    df = ta.DataFrame({"a": column, "b": ["x"]})
    for rows in [(2, "y")], [{"b": "y", "a": 2}], [ta.DataFrame({"b": ["y"], "a": [2]})[0]]:
        assert (df.append(rows).dtype, df.append(rows)[1]) == (df.dtype, (2, "y"))
    for rows in [(0.5, "y")], [{"b": "y", "a": 0.5}], {"b": ["y"], "a": [0.5]}:
        assert df.append(rows).to_pylist() == [(1.0, "x"), (0.5, "y")]
    assert len(df) == len(df.append([])) == 1


A, B = ta.DataFrame({"a": [1]}), ta.DataFrame({"b": [1, 2]})
NAIVE, AWARE = (ta.Column([datetime(2020, 1, 1, tzinfo=zone)]) for zone in (None, UTC))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: ta.concat([]), ValueError, "at least one"),
        (lambda: ta.concat(A), TypeError, "a list of frames or of columns, not DataFrame"),
        (lambda: ta.concat([A, A["a"]]), TypeError, "DataFrame, not torchframe.Column"),
        (lambda: ta.concat([A, A.to_pandas()]), TypeError, "part 1 .* not pandas.DataFrame"),
        (lambda: A.append(A[0]), TypeError, "a frame or a list of rows, not Row"),
        (lambda: ta.concat([A, B]), ValueError, "part 0 has no column 'b', which part 1 has"),
        (lambda: ta.concat([A], join="left"), ValueError, "not 'left'"),
        (lambda: ta.concat([A], axis=2), ValueError, "axis must be 0 or 1"),
        (lambda: ta.concat([A, B], axis=1), ValueError, "part 1 has 2 rows"),
        (lambda: ta.concat([A, A], axis=1), ValueError, "part 1 repeats column 'a'"),
        (lambda: ta.concat([NAIVE, AWARE]), TypeError, "part 1 is Timestamp"),
        (lambda: A.append([("x",)]), TypeError, "column 'a': part 1 is string, but .* int64"),
        (lambda: A.append([{"a": 1, "b": 2}]), ValueError, "part 0 has no column 'b'"),
        (lambda: A.append(ta.DataFrame(A, index=[7])), ValueError, "part 0 has no row labels"),
        (lambda: A["a"].append("ab"), TypeError, "not str"),
        (lambda: A["a"].append(ta.Column([2**63], dt.uint64)), OverflowError, "part 1, row 0"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_failed_allocations():
    df = ta.DataFrame({"a": NATIVE["list of structs"]}, index=NATIVE["string"])
    survives_failed_allocations(lambda: ta.concat([df, df[3:]]))


@pytest.mark.parametrize("a", [10, 1.5])
def test_appended_rows_go_by_their_names(a):
    frame = ta.DataFrame({"a": [1], "b": [2]})
    assert tuple(frame.append([namedtuple("Pair", "b a")(b=20, a=a)])[1]) == (a, 20)
    assert tuple(frame.append([{"a": a}])[1]) == (a, None)
