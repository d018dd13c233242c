"""Making frames, and reading and rebinding their parts."""

import contextlib
import gc
import itertools
import math
import re
import sys
from collections import OrderedDict
from datetime import date, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

import torchframe as ta
from support.allocation import survives_failed_allocations
from support.samples import DTYPES, sample
from torchframe import _core
from torchframe import dtypes as dt

SCORES = {"国語": [60, 40, 50, 60], "Math": [90, 10, None, 40]}
ROWS = list(zip(*SCORES.values(), strict=True))
LABELS = ["佐藤", "田中", "鈴木", "高橋"]
NARROW = dt.Struct([("国語", dt.int8), ("Math", dt.float32)])


@pytest.fixture
def df():
    return ta.DataFrame(SCORES, index=LABELS)


def raises(error, message):
    return pytest.raises(error, match=re.escape(message))


def test_attributes(df):
    assert (df.shape, len(df), df.columns, df.device) == ((4, 2), 4, ["国語", "Math"], "cpu")
    assert df.dtypes == {"国語": dt.int64, "Math": dt.int64}
    assert df.dtype == dt.Struct(df.dtypes.items())
    assert (df.null_count, df["Math"].null_count, df["Math"].shape) == (1, 1, (4,))
    assert df.to_pylist() == ROWS == list(df) == list(reversed(df))[::-1]
    assert "Math" in df and 90 not in df and [] not in df
    assert 90 in df["Math"] and 91 not in df["Math"]
    assert (ta.dataframe, ta.column) == (ta.DataFrame, ta.Column)


@pytest.mark.parametrize(
    "make",
    [
        lambda **options: ta.DataFrame(SCORES, **options),
        lambda **options: ta.DataFrame(OrderedDict(SCORES), **options),
        lambda **options: ta.DataFrame({k: iter(v) for k, v in SCORES.items()}, **options),
        lambda **options: ta.DataFrame({k: ta.Column(v) for k, v in SCORES.items()}, **options),
        lambda **options: ta.DataFrame(ROWS, columns=SCORES, **options),
        lambda **options: ta.DataFrame(map(list, ROWS), columns=SCORES, **options),
        lambda **options: ta.DataFrame([dict(r) for r in ta.DataFrame(SCORES)], **options),
        lambda **options: ta.DataFrame(list(ta.DataFrame(SCORES)), **options),
        lambda **options: ta.DataFrame(ta.DataFrame(SCORES), **options),
        lambda **options: ta.DataFrame(ta.Column(ta.DataFrame(SCORES)), **options),
        lambda **options: ta.DataFrame.__new__(ta.DataFrame, SCORES, **options),
    ],
)
def test_every_way_in(make):
    assert make().to_pydict() == SCORES
    assert make(dtype=NARROW).dtype == NARROW
    assert make(dtype=NARROW).to_pydict() == SCORES
    assert make(dtype=dt.uint8).dtypes == dict.fromkeys(SCORES, dt.uint8)
    assert make(index=LABELS).index.to_pylist() == LABELS
    survives_failed_allocations(lambda: make(dtype=NARROW, index=LABELS))
    survives_failed_allocations(lambda: make().dtype)


def test_columns_names_what_has_no_names_and_chooses_among_what_has():
    assert ta.DataFrame([(1, 2)]).columns == ["0", "1"]
    assert ta.DataFrame(ROWS, NARROW).to_pydict() == SCORES
    assert ta.DataFrame(np.eye(2), columns=["1", "b"]).to_pydict() == {"1": [1, 0], "b": [0, 1]}
    record = {"a": 1, "b": 2, "c": 3}
    structured = np.array([(1, 2, 3)], [(name, int) for name in record])
    for data in ([record], {k: [v] for k, v in record.items()}, pd.DataFrame([record]), structured):
        assert ta.DataFrame(data, columns=["c", "a"]).to_pylist() == [(3, 1)]


@pytest.mark.parametrize("dtype", [None, dt.int8, dt.Struct([("b", dt.int8), ("a", dt.int8)])])
@pytest.mark.parametrize("kind", [dict, OrderedDict, pd.Series])
def test_values_that_columns_leaves_out_need_fit_no_type(dtype, kind):
    rows = [kind({"a": 1, "odd": "text", "b": 2}), None, kind({"odd": object(), "b": 4})]
    frame = ta.DataFrame(rows, dtype, columns=["b", "a"])
    assert frame.to_pylist() == [(2, 1), (None, None), (4, None)]
    survives_failed_allocations(lambda: ta.DataFrame(rows, dtype, columns=["b", "a"]))
    again = ta.DataFrame(list(frame.assign(s="text")), dtype, columns=["b", "a"])
    assert again.to_pydict() == frame.to_pydict()


def test_a_table_has_names_though_its_class_is_no_arrow_exporter(monkeypatch):
    class Proxy:
        def __getattr__(self, name):
            return getattr(table, name)

    table = ta.DataFrame({"a": [1], "b": [2]}).to_arrow()
    monkeypatch.delattr(pd.DataFrame, "__arrow_c_stream__")  # as before pandas 2.2
    for data in Proxy(), pd.DataFrame({"a": [1], "b": [2]}):
        assert ta.DataFrame(data, columns=["b", "a"]).to_pydict() == {"b": [2], "a": [1]}


def test_series_as_rows_go_by_their_labels():
    rows = [pd.Series({"a": 1, "b": 2}), pd.Series({"b": 4, "a": 3})]
    assert ta.DataFrame(rows).to_pydict() == {"a": [1, 3], "b": [2, 4]}


def test_frames_without_rows_or_columns():
    assert ta.DataFrame().shape == ta.DataFrame({}).shape == ta.DataFrame([]).shape == (0, 0)
    assert ta.DataFrame([], columns=["a"]).dtypes == {"a": dt.null}
    assert ta.DataFrame([], NARROW).dtype == ta.DataFrame(dtype=NARROW).dtype == NARROW
    assert ta.DataFrame(index=LABELS).shape == (4, 0)
    assert ta.DataFrame([{}, {}]).to_pylist() == [(), ()]
    assert ta.DataFrame([None, (1, 2)]).to_pylist() == [(None, None), (1, 2)]


@pytest.mark.parametrize(
    ("data", "options", "error", "message"),
    [
        ({"a": [1], "b": [1, 2]}, {}, ValueError, "'a' has 1 values and 'b' has 2"),
        ({"a": [1, "x"]}, {}, TypeError, "column 'a', row 1: 'x'"),
        ({"a": "text"}, {}, TypeError, "column 'a' needs a list, an array or a Column, not str"),
        ({"a": {1}}, {}, TypeError, "not set"),
        ({"a": 1}, {}, TypeError, "not int"),
        ({1: [1]}, {}, TypeError, "name must be a str, not 1"),
        ({"\ud800": [1]}, {}, UnicodeEncodeError, "surrogates"),
        ([1, 2], {}, TypeError, "row 0 must be a tuple, a list or a dict, not int"),
        (["ab"], {}, TypeError, "not str"),
        ([[1], [1, 2]], {}, TypeError, "row 1: (1, 2) (tuple) has length 2"),
        ([{"a": 1}, (2,)], {"columns": ["a"]}, TypeError, "row 1: some rows have names"),
        ("a.csv", {}, TypeError, "not from str"),
        (ROWS, {"columns": ["a", "a"]}, ValueError, "duplicate column name 'a'"),
        (ROWS, {"columns": ["a"]}, ValueError, "the data has 2 columns, but columns= names 1"),
        (ROWS, {"columns": "ab"}, TypeError, "write ['ab']"),
        (ROWS, {"columns": {"a", "b"}}, TypeError, "a list of column names"),
        (ROWS, {"columns": ["a", "b"], "dtype": NARROW}, ValueError, "but dtype has the fields"),
        (SCORES, {"columns": ["Maths"]}, KeyError, "did you mean 'Math'?"),
        ([{"Math": 1}], {"columns": ["Maths"]}, KeyError, "did you mean 'Math'?"),
        ([{"a": 1}, {"a": "x"}], {"columns": ["a"]}, TypeError, "row 1, at ['a']: 'x'"),
        ({**SCORES, "x": []}, {"dtype": NARROW}, ValueError, "no field for column 'x'"),
        (SCORES, {"dtype": "int8"}, TypeError, "from torchframe.dtypes"),
        (SCORES, {"index": [1]}, ValueError, "1 labels, but there are 4 rows"),
        (SCORES, {"index": "Math"}, TypeError, "use set_index"),
        (SCORES, {"device": "tpu"}, ValueError, "'cpu' or 'gpu'"),
    ],
)
def test_bad_data(data, options, error, message):
    with raises(error, message):
        ta.DataFrame(data, **options)


def test_subscripts(df):
    assert df[-1] == df[np.int8(3)] == df[np.array(3)] == ROWS[3]
    assert df["Math"][-4] == 90
    assert df[["Math", "国語"]].to_pylist() == [row[::-1] for row in ROWS]
    assert df[np.array(["Math"])].columns == ["Math"]
    assert df[[]].shape == (4, 0)
    assert df[:0][[]].shape == df[[None] * 4].shape == (0, 2)
    mask = [False, True, None, True]
    for key in (
        slice(1, None, 2),
        mask,
        ta.Column(mask),
        np.array(mask, bool),
        [1, -1],
        np.array([1, 3], "u1"),
    ):
        assert df[key].to_pylist() == ROWS[1::2]
        assert df[key].index.to_pylist() == LABELS[1::2]
        assert df["Math"][key].to_pylist() == [10, 40]


@pytest.mark.parametrize("n", [-9, -1, 0, 2, 9])
def test_head_and_tail(df, n):
    other = pd.DataFrame(index=LABELS)
    assert df.head(n).index.to_pylist() == list(other.head(n).index)
    assert df.index.tail(n=n).to_pylist() == list(other.tail(n).index)


@pytest.mark.parametrize(
    ("key", "error", "message"),
    [
        ("Maths", KeyError, "no column 'Maths'; did you mean 'Math'?"),
        ("MATH", KeyError, "did you mean 'Math'?"),
        (["zzz"], KeyError, "the columns are '国語', 'Math'"),
        (["Math", "Math"], ValueError, "duplicate column name"),
        (4, IndexError, "position 4 is out of range for 4 rows"),
        (-5, IndexError, "position -5"),
        (2**70, IndexError, "cannot fit"),
        ([0, -5], IndexError, "position -5"),
        (ta.Column([2**64 - 1], dt.uint64), IndexError, "position 18446744073709551615"),
        ([0, None], ValueError, "must not be null"),
        ([0.0], TypeError, "must be integers, not float64"),
        ([True], ValueError, "the mask has 1 values, but there are 4 rows"),
        (True, TypeError, "not bool"),
        (None, TypeError, "not NoneType"),
        ((0, "Math"), TypeError, "not tuple"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_bad_subscripts(df, key, error, message):
    with raises(error, message):
        df[key]


def test_truth_and_hashing_are_refused(df):
    for value in (df, df["Math"]):
        with raises(ValueError, "ambiguous"):
            bool(value)
        with raises(TypeError, "unhashable"):
            hash(value)


def test_rebinding_touches_one_frame_only(df):
    copy, again, row, rows, math_ = df.copy(), ta.DataFrame(df), df[0], iter(df), df["Math"]
    df["Math"] = np.arange(4)
    df["x"] = math_
    del df["国語"]
    assert df.to_pydict() == {"Math": [0, 1, 2, 3], "x": SCORES["Math"]}
    assert df.index.to_pylist() == LABELS
    assert copy.to_pydict() == again.to_pydict() == SCORES
    assert (row, list(rows)) == (ROWS[0], ROWS)


@pytest.mark.parametrize("value", [None, 1, "text", b"x", date.min, np.float32(2), np.array(5)])
def test_a_scalar_fills_a_column(df, value):
    df["x"] = value
    assert df["x"].to_pylist() == [value] * 4


def test_bad_assignments_leave_the_frame_as_it_was(df):
    with raises(ValueError, "column 'x' has 1 values, but the frame has 4 rows"):
        df["x"] = [1]
    with raises(TypeError, "use map()"):
        df["x"] = lambda row: 1
    with raises(TypeError, "only a whole column"):
        df[0] = 1
    with raises(KeyError, "no column 'x'"):
        del df["x"]
    with pytest.raises(TypeError):
        df["Math"][0] = 1
    assert df.to_pydict() == SCORES


def test_a_frame_changed_while_a_key_or_a_value_is_read(df):
    def meddle(name):
        del df[name]
        yield from range(4)

    assert df[meddle("国語")].to_pydict() == SCORES
    df["x"] = meddle("Math")
    assert df.to_pydict() == {"x": [0, 1, 2, 3]}


def test_a_wide_frame_built_a_column_at_a_time():
    df, names, kept = ta.DataFrame(), [f"c{i}" for i in range(3000)], []
    for i, name in enumerate(names):
        df[name] = [i, -i]
        if i % 500 == 0:
            kept.append((df.copy(), df[:1], df.columns))
    assert [df[name][1] for name in names] == [-i for i in range(3000)]
    assert df[names[::-1]][0] == tuple(range(3000))[::-1]
    for copy, part, columns in kept:
        assert [n for n in names if n in copy] == [n for n in names if n in part] == columns


def test_loc(df):
    assert df.loc["鈴木"] == ROWS[2]
    assert df.loc[["高橋", "佐藤"]].to_pylist() == [ROWS[3], ROWS[0]]
    assert ta.DataFrame(SCORES).loc[1] == ROWS[1]
    assert ta.DataFrame({"a": [1, 2]}, index=[math.nan, -0.0]).loc[[0, math.nan]].to_pylist() == [
        (2,),
        (1,),
    ]
    for frame, label in itertools.product((df, df.reset_index()), ("x", -1, 4, None, 2**70)):
        with raises(KeyError, "no row is labelled"):
            frame.loc[label]
    with raises(ValueError, "the label 60 is repeated, at positions 0 and 3"):
        df.set_index("国語").loc[60]
    with raises(TypeError, "write df.loc[label][name]"):
        df.loc["佐藤", "Math"]
    for key in (slice(1), [True] * 4, ta.Column([True] * 4)):
        with raises(TypeError, "masks and slices go in df[...]"):
            df.reset_index().loc[key]


@pytest.mark.parametrize("dtype", DTYPES, ids=repr)
def test_labels_of_every_type(dtype):
    labels = sample(dtype, 12)
    df = ta.DataFrame({"a": range(12)}, index=ta.Column(labels, dtype))[1:]
    for position, label in enumerate(labels[1:], 1):
        if labels[1:].count(label) == 1:
            assert df.loc[[label]].to_pylist() == [(position,)]
        else:
            with raises(ValueError, "is repeated"):
                df.loc[[label]]


def test_set_and_reset_index(df):
    by_math = df.set_index("Math")
    assert (by_math.columns, by_math.index.to_pylist()) == (["国語"], SCORES["Math"])
    assert by_math[:].reset_index().to_pylist() == [row[::-1] for row in ROWS]
    assert by_math.reset_index().columns == ["Math", "国語"]
    assert df.reset_index().to_pydict() == {"index": LABELS, **SCORES}
    assert df.reset_index(name="who").columns[0] == "who"
    assert df.reset_index(drop=True).index is None
    assert df.reset_index(drop=True).reset_index().columns == df.columns
    with raises(ValueError, "already a column 'Math'"):
        df.reset_index(name="Math")


def test_failed_allocations(df):
    def operations():
        copy = df.copy()
        copy["x"], copy["Math"] = "text", [{"a": [1]}, None, {"b": 2}, None]
        return (
            ta.DataFrame(copy["Math"][1:]),
            df.loc[LABELS],
            df.head(2),
            ta.DataFrame([None], columns=["a"]),
        )

    survives_failed_allocations(operations)


def test_nothing_leaks():
    name, text, zone = sys.intern("leak probe"), "語" * 9, ZoneInfo("Asia/Tokyo")
    record = {name: [text], "when": datetime(2020, 1, 1, tzinfo=zone), "sum": Decimal("1.5")}
    data = {name: [text, None], "b": [record, None], "c": [(2**64, True), (0.5, np.int8(1))]}
    wanted = dt.List(dt.int8)

    def exercise():
        df = ta.DataFrame(data, index=data[name])
        df["d"] = text
        del df["d"]
        row = df.loc[text]
        df.to_pydict(), df.to_pylist(), list(df), df.dtypes, df.dtype.fields, df[[name]], df[::-1]
        df.set_index(name).reset_index(), df[[True, False]], ta.DataFrame([row], columns=[name])
        dict(row), row.items(), row.get("x", text), row == df[1], row[1:], row.__reduce__()
        for fail in (
            lambda: ta.Column([record, text]),
            lambda: ta.Column([[2**64]]),
            lambda: ta.Column([record], wanted),
            lambda: ta.DataFrame(data, index=[text]),
            lambda: ta.DataFrame([record], columns=[name, text]),
            lambda: df.loc[record],
            lambda: df.reset_index(name=name),
        ):
            with contextlib.suppress(TypeError, OverflowError, ValueError, KeyError):
                fail()

    def counts():
        gc.collect()
        watched = (name, text, zone, record, data, wanted, ta.DataFrame, ta.Column, ta.Row, dt.List)
        return sys.getallocatedblocks(), [sys.getrefcount(value) for value in watched]

    for _ in range(300):
        exercise()
    blocks, references = counts()
    _core.audit_start(0)
    for _ in range(2000):
        exercise()
    _, outstanding = _core.audit_stop()
    assert outstanding == 0
    assert counts()[1] == references
    assert counts()[0] - blocks < 1000  # the interpreter's caches come and go
