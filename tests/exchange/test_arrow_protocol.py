"""Frames through the PyCapsule protocol: pyarrow, Polars, labels and lifetimes."""

import ctypes
import subprocess
import sys
import threading
import time
import weakref

import numpy as np
import polars as pl
import pyarrow as pa
import pytest

import torchframe as ta
from support.allocation import survives_failed_allocations
from support.arrow_samples import NATIVE, SLICES, TEXT, assert_same
from support.arrow_structs import Array, capsule_pointer
from torchframe import _core, _exchange

TABLE = pa.table(NATIVE)


@pytest.mark.parametrize("rows", SLICES, ids=str)
def test_tables_batches_and_readers(rows):
    expected = TABLE[rows]
    batch = pa.record_batch(NATIVE)[rows]
    for source in (expected, batch, expected.to_reader(7), ta.from_arrow(TABLE)[rows]):
        df = ta.from_arrow(source)
        assert df.shape == expected.shape
        assert_same(df, expected)
    assert pa.schema(df) == expected.schema
    assert pa.table(df).equals(expected)
    assert pa.RecordBatchReader.from_stream(df).read_all().equals(expected)


def test_constructors_take_exporters():
    assert_same(ta.DataFrame(TABLE), TABLE)
    assert_same(ta.DataFrame(NATIVE), TABLE)
    assert_same(ta.Column(TABLE["string"]), NATIVE["string"])
    with pytest.raises(TypeError, match="is one column of int64"):
        ta.DataFrame(NATIVE["int64"])
    with pytest.raises(TypeError, match="not list"):
        ta.from_arrow([1])


def test_rows_without_columns():
    df = ta.from_arrow(TABLE.select([]))
    assert df.shape == df.to_arrow().shape == (len(TABLE), 0)


def test_a_null_struct_is_a_row_of_nulls():
    structs = pa.StructArray.from_arrays([pa.array([1, 2])], ["a"], mask=pa.array([True, False]))
    assert ta.DataFrame(structs).to_pydict() == {"a": [None, 2]}
    assert ta.from_arrow(structs).to_pylist() == [None, {"a": 2}]


def test_labels_travel_in_a_marked_column():
    df = ta.DataFrame({"index": [1, 2], "k": ["p", "q"]}, index=["佐藤", "田中"])
    table = df.to_arrow()
    assert table.to_pydict() == {"index_": ["佐藤", "田中"], "index": [1, 2], "k": ["p", "q"]}
    assert table.schema.field(0).metadata == {b"torchframe:index": b"unnamed"}
    for source in (df, table, table.select([1, 2, 0])):
        back = ta.from_arrow(source)
        assert back.to_pydict() == df.to_pydict()
        assert back.index.to_pylist() == ["佐藤", "田中"]
        assert back.to_pandas().index.name is None


def test_labels_keep_their_name_among_other_metadata():
    table = ta.DataFrame({"a": [1, 2], "k": ["p", "q"]}).set_index("k").to_arrow()
    field = table.schema.field("k")
    schema = table.schema.set(0, field.with_metadata({"other": "named", **field.metadata}))
    back = ta.from_arrow(pa.Table.from_arrays(table.columns, schema=schema))
    assert back.columns == ["a"]
    assert back.reset_index().to_pydict() == {"k": ["p", "q"], "a": [1, 2]}


def test_what_arrow_cannot_carry():
    with pytest.raises(ValueError, match="NUL"):
        ta.DataFrame({"a\0b": [1]}).__arrow_c_stream__()
    fields = {"key": ta.Column([None, 1]), "value": ta.Column([1, 2])}
    entries = {"entries": _core.column_from_parts("+s", 2, None, None, None, fields)}
    maps = _core.column_from_parts("+m", 2, None, np.arange(3), None, entries)
    with pytest.raises(ValueError, match=r"column 'm': .*null key"):
        ta.DataFrame({"m": maps}).to_arrow()
    assert maps[1:].to_arrow().to_pylist() == [[(1, 2)]]


def test_requested_schemas():
    df = ta.DataFrame({"a": [1], "s": ["x"]})
    schema = pa.schema({"a": pa.int8(), "s": pa.string()})
    assert pa.table(df, schema=schema).equals(pa.table(df.to_pydict(), schema=schema))
    assert pa.array(df["s"], type=pa.string()).equals(pa.array(["x"]))
    assert pa.record_batch(df, schema=schema).schema == schema
    with pytest.raises(ValueError, match="1 fields, but the data has 2"):
        df.__arrow_c_stream__(schema.remove(0).__arrow_c_schema__())
    with pytest.raises(TypeError, match="PyCapsule"):
        df["a"].__arrow_c_array__(schema)


def test_a_reader_that_raises():
    def batches():
        yield pa.record_batch({"a": [1]})
        raise RuntimeError("the source went away")

    reader = pa.RecordBatchReader.from_batches(pa.schema({"a": pa.int64()}), batches())
    with pytest.raises(ValueError, match="the source went away"):
        ta.from_arrow(reader)


def test_polars_round_trip():
    theirs = pl.from_arrow(TABLE.drop_columns(["decimal256", "map", "list of maps"]))
    chunked = pl.concat([theirs[3:70], theirs[:0], theirs[9:]], rechunk=False)
    for source in (theirs, theirs[67:], theirs[:0], chunked):
        df = ta.DataFrame(source)
        assert df.to_pydict() == source.to_dict(as_series=False)
        back = pl.DataFrame(df)
        assert back.schema == source.schema
        assert back.equals(source)
    assert (
        pl.Series(ta.from_arrow(theirs["string"])[3:]).to_list() == theirs["string"][3:].to_list()
    )


def test_polars_own_types():
    words = ["b", None, "a", "b"]
    for dtype in (pl.Categorical, pl.Enum(["a", "b"])):
        assert ta.from_arrow(pl.Series(words, dtype=dtype)).to_pylist() == words
    pairs = pl.Series([[1, 2], None, [3, None]], dtype=pl.Array(pl.Int8, 2))
    assert ta.from_arrow(pairs[1:]).to_pylist() == [None, [3, None]]
    views = pl.Series(TEXT * 50).gather(np.random.default_rng(0).permutation(500))
    assert ta.from_arrow(views).to_pylist() == views.to_list()
    with pytest.raises(TypeError, match=r"column 'o': .*Object"):
        ta.from_arrow(pl.DataFrame({"o": pl.Series([object()], dtype=pl.Object)}))


def test_polars_numbers_are_shared():
    series = pl.Series(range(1000))
    column = ta.from_arrow(series)
    assert np.shares_memory(column.to_numpy(), series.to_numpy())
    assert np.shares_memory(pl.Series(column).to_numpy(), series.to_numpy())


def test_failed_allocations():
    df = ta.DataFrame({"a": [1, None], "s": ["x", "y"]}, index=[5, 6])
    table = df.to_arrow()
    survives_failed_allocations(df.__arrow_c_schema__)
    survives_failed_allocations(df.to_arrow)
    survives_failed_allocations(lambda: ta.from_arrow(table))
    survives_failed_allocations(lambda: ta.from_arrow(df))


def test_a_thread_without_the_gil_may_release_python_memory():
    array = np.arange(100)
    alive = weakref.ref(array)
    _, capsule = _exchange.import_column(array, False).__arrow_c_array__()
    del array
    assert alive() is not None
    address = capsule_pointer(capsule, b"arrow_array")
    release = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(  # called without the GIL
        ctypes.cast(Array.from_address(address).release, ctypes.c_void_p).value
    )
    thread = threading.Thread(target=release, args=(address,))
    thread.start()
    thread.join()
    for _ in range(1000):
        if alive() is not None:
            time.sleep(0.005)
    assert alive() is None


def test_a_release_after_the_interpreter_has_gone():
    script = """
import ctypes, sys
import numpy as np
from torchframe import _exchange
assert not {"pandas", "polars", "pyarrow", "torch", "numpy.ma"} & set(sys.modules)
_, capsule = _exchange.import_column(np.arange(100), False).__arrow_c_array__()
assert _exchange.import_frame(object(), True) is None
assert not {"pandas", "polars", "pyarrow", "torch", "numpy.ma"} & set(sys.modules)
api = ctypes.pythonapi
api.Py_IncRef(ctypes.py_object(capsule))
api.PyCapsule_GetPointer.restype = ctypes.c_void_p
address = api.PyCapsule_GetPointer(ctypes.py_object(capsule), b"arrow_array")
release = ctypes.c_void_p.from_address(address + 64)
assert ctypes.CDLL(None)["__cxa_atexit"](release, ctypes.c_void_p(address), None) == 0
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
