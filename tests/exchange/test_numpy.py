"""NumPy arrays and DLPack tensors, in and out."""

import sys
from datetime import UTC, date, datetime, timedelta

import numpy as np
import pyarrow as pa
import pytest

import torchframe as ta
from support.allocation import survives_failed_allocations
from support.arrays import Tensor, unaligned
from support.arrow_samples import INTEGERS, NATIVE
from torchframe import _exchange
from torchframe import dtypes as dt

NUMBERS = ["bool", *INTEGERS, "float16", "float32", "float64"]


def layouts(array):
    swapped = array.astype(array.dtype.newbyteorder())
    repeated = np.broadcast_to(array[1], 9)
    return [array, array[:0], array[3::2], array[::-1], swapped, unaligned(array), repeated]


@pytest.mark.parametrize("copy", [True, False])
@pytest.mark.parametrize("dtype", [*NUMBERS, "M8[D]", "M8[s]", "M8[us]", "m8[ms]"])
def test_round_trip_in_every_layout(dtype, copy):
    for array in layouts((np.arange(70) % 3 * 50).astype(dtype)):
        column = _exchange.import_column(array, copy)
        assert column.to_pylist() == array.tolist()
        back = column.to_numpy()
        assert back.dtype == ("float32" if dtype == "float16" else dtype)
        np.testing.assert_array_equal(back, array)


@pytest.mark.parametrize("dtype", NUMBERS)
def test_matrices(dtype):
    matrix = (np.arange(900).reshape(300, 3) % 101).astype(dtype)
    for source in (matrix, np.asfortranarray(matrix), matrix[::-2, ::-1], matrix[:0]):
        for copy in (True, False):
            df = _exchange.import_frame(source, copy)
            assert df.to_pydict() == {str(k): source[:, k].tolist() for k in range(3)}
            np.testing.assert_array_equal(df.to_numpy(), source)
    assert ta.DataFrame(matrix[:, :0]).to_numpy().shape == (300, 0)


def test_large_arrays(threads):
    matrix = np.random.default_rng(0).random((300_001, 3))
    np.testing.assert_array_equal(ta.DataFrame(matrix), matrix)
    np.testing.assert_array_equal(ta.Column(matrix.ravel()), matrix.ravel())


def test_input_is_copied_unless_asked():
    array = np.arange(5)
    references = sys.getrefcount(array)
    copied, shared = ta.Column(array), ta.Column(array, copy=False)
    assert not np.shares_memory(copied.to_numpy(), array)
    assert shared.to_numpy().ctypes.data == array.ctypes.data
    del shared
    assert sys.getrefcount(array) == references
    matrix = np.zeros((4, 2), order="F")
    assert np.shares_memory(ta.DataFrame(matrix, copy=False)["1"].to_numpy(), matrix)
    assert not np.shares_memory(ta.DataFrame(matrix)["1"].to_numpy(), matrix)


def test_a_view_cannot_be_made_writable():
    view = ta.Column([1, 2, 3])[1:].to_numpy()
    with pytest.raises(ValueError, match="WRITEABLE"):
        view.flags.writeable = True
    assert view.tolist() == [2, 3]


def test_nan_stays_but_masks_and_nat_are_null():
    assert ta.Column(np.array([np.nan])).null_count == 0
    for values in ([1, 2], [True, False], ["a", "b"], np.array([1, 2], "m8[s]")):
        masked = np.ma.array(values, mask=[True, False])
        assert ta.Column(masked).to_pylist() == masked.tolist()
        assert masked.data.tolist() == np.array(values).tolist()
    matrix = np.ma.array([[1, 2], [3, 4]], mask=[[0, 1], [0, 0]])
    assert ta.DataFrame(matrix).to_pylist() == [(1, None), (3, 4)]
    assert ta.Column(matrix).to_pylist() == [[1, None], [3, 4]]
    assert ta.Column(np.array(["NaT", "2020"], "M8[Y]")).to_pylist() == [None, date(2020, 1, 1)]
    assert ta.Column(np.array(["NaT", 3], "m8[h]")).to_pylist() == [None, timedelta(hours=3)]


def test_any_nonzero_byte_is_true():
    assert ta.Column(np.array([0, 2, 255], np.uint8).view(bool)).to_pylist() == [False, True, True]


def test_units_convert_exactly_or_raise():
    assert ta.Column(np.array([3], "m8[10ms]")).to_pylist() == [timedelta(milliseconds=30)]
    assert ta.Column(np.array([2000], "m8[ps]")).to_numpy()[0] == np.timedelta64(2, "ns")
    for array in (np.array([1], "m8[ps]"), np.array([2**62], "M8[h]"), np.array([2**40], "M8[D]")):
        with pytest.raises((ValueError, OverflowError)):
            ta.Column(array)
    with pytest.raises(TypeError, match="no fixed length"):
        ta.Column(np.array([1], "m8[M]"))


def test_text_and_objects():
    words = ["", "国語🙂", "a\0b"]
    for dtype in ("U", ">U5", "T", object):
        assert ta.Column(np.array(words, dtype)[::-1]).to_pylist() == words[::-1]
    for missing in (None, np.nan):
        array = np.array(["a", missing], np.dtypes.StringDType(na_object=missing))
        assert ta.Column(array).to_pylist() == ["a", None]
    assert ta.Column(np.array([], "U1")).dtype == dt.string
    assert ta.Column(np.array([b"a", b"\xff\0b"])).to_pylist() == [b"a", b"\xff\0b"]


def test_objects_are_read_as_the_type_asked_for():
    dicts = [{"a": 2**63}, {"b": 1}]
    assert ta.Column(np.array(dicts), dt.Map(dt.string, dt.uint64)).to_pylist() == dicts


def test_structured_arrays():
    dtype = [("n", "i1"), ("x", ">f8"), ("s", "U2"), ("v", "i2", 2), ("p", [("q", "?")])]
    array = np.array([(1, 0.5, "ab", [1, 2], (True,))], dtype)
    expected = {"n": 1, "x": 0.5, "s": "ab", "v": [1, 2], "p": {"q": True}}
    assert ta.Column(array).to_pylist() == [expected]
    assert ta.DataFrame(array.view(np.recarray)).to_pylist() == [tuple(expected.values())]
    masked = np.ma.array([(1, 2.0)], mask=[(0, 1)], dtype=[("a", int), ("b", float)])
    assert ta.DataFrame(masked).to_pylist() == [(1, None)]


def test_what_cannot_come_in():
    with pytest.raises(TypeError, match=r"column 'z': .*complex128"):
        ta.DataFrame(np.zeros(1, [("z", complex)]))
    with pytest.raises(TypeError, match="scalar"):
        ta.Column(np.array(1))
    with pytest.raises(ValueError, match=r"shape \(1, 2, 3\)"):
        ta.DataFrame(np.zeros((1, 2, 3)))


@pytest.mark.parametrize("array", NATIVE.values(), ids=NATIVE)
def test_nulls_raise_unless_filled(array):
    column = ta.from_arrow(array)[3:]
    for convert in (column.to_numpy, column.__array__, column.__dlpack__):
        with pytest.raises(ValueError, match=r"are null .* pass fill="):
            convert()
    assert column.to_numpy(fill=None).tolist() == column.to_pylist()
    assert column[:0].to_numpy().shape == (0,)


@pytest.mark.parametrize(
    ("value", "dtype", "fill", "expected"),
    [
        (1, dt.int8, -1, np.array([1, -1], "i1")),
        (1, dt.uint64, 2**64 - 1, np.array([1, 2**64 - 1], "u8")),
        (1, dt.int64, np.nan, np.array([1, np.nan])),
        (True, dt.boolean, False, np.array([True, False])),
        (None, dt.null, 7, np.array([7, 7])),
        (1.0, dt.float32, 0.1, np.array([1, 0.1], "f4")),
        ("a", dt.string, "", np.array(["a", ""], object)),
        (date(1970, 1, 2), dt.date, np.datetime64("NaT", "s"), np.array([1, "NaT"], "M8[D]")),
        (timedelta(0), dt.Duration("ms"), timedelta(seconds=1), np.array([0, 1000], "m8[ms]")),
        (
            datetime(1970, 1, 1, tzinfo=UTC),
            dt.Timestamp("s", "Asia/Tokyo"),
            datetime(1970, 1, 1, 0, 1, tzinfo=UTC),
            np.array([0, 60], "M8[s]"),
        ),
    ],
)
def test_fill(value, dtype, fill, expected):
    column = ta.Column([value, None], dtype)
    np.testing.assert_array_equal(column.to_numpy(fill=fill), expected, strict=True)
    np.testing.assert_array_equal(column[:1].to_numpy(fill=fill), expected[:1], strict=True)


@pytest.mark.parametrize(
    ("dtype", "fill"),
    [
        (dt.uint8, -1),
        (dt.uint64, -1),
        (dt.int64, 2**63),
        (dt.int64, 2**70),
        (dt.boolean, 2),
        (dt.float32, 1e300),
        (dt.int64, "7"),
        (dt.int64, [1]),
        (dt.date, 0),
        (dt.date, datetime(2020, 1, 1, 12)),
    ],
)
def test_a_fill_that_does_not_fit(dtype, fill):
    with pytest.raises((TypeError, ValueError), match="fill="):
        ta.Column([None], dtype).to_numpy(fill=fill)


def test_no_value_is_changed_on_the_way_out():
    for big in (2**53 + 1, 2**63 - 1):
        with pytest.raises(ValueError, match=f"column 'a': float64 cannot hold the value {big}"):
            ta.DataFrame({"a": [big], "b": [0.5]}).to_numpy()
        with pytest.raises(ValueError, match="exactly"):
            ta.Column([big, None]).to_numpy(fill=np.nan)
    assert ta.DataFrame({"a": [2**60], "b": [0.5]}).to_numpy().tolist() == [[2.0**60, 0.5]]
    nanoseconds = pa.array([1], pa.timestamp("ns"))
    with pytest.raises(OverflowError, match="NaT"):
        ta.from_arrow(pa.array([-(2**63)], nanoseconds.type)).to_numpy()
    with pytest.raises(ValueError, match="nanoseconds"):
        ta.DataFrame({"t": nanoseconds, "n": [1]}).to_numpy()
    with pytest.raises((ValueError, OverflowError), match="column 'd'"):
        ta.DataFrame({"t": nanoseconds, "d": [date(1, 1, 1)]}).to_numpy()


def test_a_fill_never_wraps_around():
    with pytest.raises(OverflowError):
        ta.Column([None], dt.Duration("us")).to_numpy(fill=timedelta.max)


def test_a_column_of_no_type_takes_the_others():
    matrix = ta.DataFrame({"a": [None], "b": np.ones(1, "f4")}).to_numpy(fill=0)
    np.testing.assert_array_equal(matrix, np.array([[0, 1]], "f4"), strict=True)


def test_mixed_columns_give_objects():
    df = ta.DataFrame({"n": [2**60 + 1, None], "s": ["a", "b"], "l": [[1, 2], None]})
    assert df.to_numpy(fill=[0]).tolist() == [[2**60 + 1, "a", [1, 2]], [[0], "b", [0]]]


def test_the_array_protocol():
    column = ta.Column([1, 2])
    assert np.shares_memory(np.asarray(column, copy=False), column.to_numpy())
    assert np.asarray(column, np.float32).dtype == np.float32
    np.array(column)[0] = 9
    assert column.to_pylist() == [1, 2]
    for obj in (ta.Column([True]), ta.DataFrame({"a": [1]})):
        with pytest.raises(ValueError, match="without a copy"):
            np.asarray(obj, copy=False)


def test_dlpack_in():
    matrix = np.arange(6, dtype=np.float32).reshape(3, 2)
    assert ta.DataFrame(Tensor(matrix)).to_pydict() == {"0": [0, 2, 4], "1": [1, 3, 5]}
    assert not np.shares_memory(ta.Column(Tensor(matrix[0])).to_numpy(), matrix)
    assert np.shares_memory(ta.Column(Tensor(matrix[0]), copy=False).to_numpy(), matrix)
    with pytest.raises(TypeError, match="DLPack"):
        ta.Column(Tensor(np.array(["text"])))


def test_dlpack_out():
    df = ta.DataFrame({"a": [1, 2], "b": [0.5, None], "s": ["x", "y"]})
    tensor = np.from_dlpack(df["a"])
    assert tensor.tolist() == [1, 2]
    assert not np.shares_memory(tensor, df["a"].to_numpy())
    filled = Tensor(df[["a", "b"]], fill=-1)
    assert np.from_dlpack(filled).tolist() == [[1, 0.5], [2, -1]]
    assert df.__dlpack_device__() == tensor.__dlpack_device__()
    for name, options in [("s", {}), ("a", {"copy": False}), ("a", {"dl_device": (2, 0)})]:
        with pytest.raises(BufferError):
            df[name].__dlpack__(**options)


def test_failed_allocations():
    masked = np.ma.array([1.0, 2.0], mask=[True, False])
    df = ta.DataFrame({"a": masked, "b": [True, False]})[1:]
    survives_failed_allocations(lambda: ta.Column(masked))
    survives_failed_allocations(lambda: ta.Column(np.ones((2, 2)), copy=False))
    survives_failed_allocations(lambda: ta.DataFrame(np.ones((2, 2))))
    survives_failed_allocations(df.to_numpy)
