"""Arrow import, export and concatenation of sound data, compared with pyarrow."""

import gc

import numpy as np
import pyarrow as pa
import pytest

import torchframe as ta
from support.allocation import survives_failed_allocations
from support.arrow_samples import LENGTH, NATIVE, SAMPLES, SLICES, TEXT, assert_same
from torchframe import _core

every_type = pytest.mark.parametrize(("array", "type"), SAMPLES.values(), ids=SAMPLES)


def addresses(array):
    return [buffer and buffer.address for buffer in array.buffers()]


@every_type
def test_slices_cut_by_either_side(array, type):
    expected = pa.array(array.to_pylist(), type)
    whole = ta.from_arrow(array)
    for rows in SLICES:
        column = ta.from_arrow(array[rows])
        assert column.null_count == expected[rows].null_count
        assert_same(column, expected[rows])
        assert_same(whole[rows], expected[rows])
        assert_same(ta.from_arrow(whole[rows]), expected[rows])


@every_type
def test_chunks_are_joined(array, type):
    for slices in ([], SLICES[1:2] * 2, SLICES[1:3], SLICES, SLICES[::-1] * 3):
        chunked = pa.chunked_array([array[rows] for rows in slices], array.type)
        assert_same(ta.from_arrow(chunked), pa.array(chunked.to_pylist(), type))


@every_type
def test_all_null(array, type):
    assert_same(ta.from_arrow(pa.nulls(9, array.type)), pa.nulls(9, type))


@every_type
def test_failed_allocations(array, type):
    chunked = pa.chunked_array([array[3:20], array[8:30]])
    survives_failed_allocations(lambda: ta.from_arrow(chunked))
    column = ta.from_arrow(array)[3:]
    survives_failed_allocations(column.__arrow_c_array__)
    survives_failed_allocations(column.__arrow_c_stream__)


@pytest.mark.parametrize("type", [pa.string(), pa.large_string(), pa.string_view()], ids=str)
def test_chunks_larger_than_a_task(type, threads):
    words = pa.array([*TEXT, *map(str, range(1000))])
    text = words.take(np.random.default_rng(0).integers(len(words), size=700_000))
    numbers = pa.array(np.arange(len(text)), mask=np.arange(len(text)) % 7 == 0)
    table = pa.table({"text": pa.array(text.to_pylist(), type), "n": numbers})
    parts = [table[:3], table[3:400_001], table[:0], table[400_001:]]
    expected = pa.table({"text": text.cast(pa.large_string()), "n": numbers})
    assert_same(ta.from_arrow(pa.concat_tables(parts)), expected)


@pytest.mark.parametrize("name", [n for n in NATIVE if n != "null" and "map" not in n])
def test_buffers_are_shared_both_ways(name):
    array = NATIVE[name]
    assert addresses(ta.from_arrow(array).to_arrow()) == addresses(array)
    table = ta.from_arrow(pa.table({"x": array})).to_arrow()
    assert addresses(table["x"].chunk(0)) == addresses(array)


def test_slices_and_narrow_strings_share_their_values():
    numbers, text = NATIVE["int64"], SAMPLES["string32"][0]
    assert addresses(ta.from_arrow(numbers[3:]).to_arrow())[1] == addresses(numbers)[1] + 24
    assert addresses(ta.from_arrow(text[3:]).to_arrow())[2] == addresses(text)[2]


def test_memory_lives_as_long_as_any_user_and_no_longer():
    gc.collect()
    before = pa.total_allocated_bytes()
    exported = ta.from_arrow(pa.array(range(10_000)))[5:].to_arrow()
    assert pa.total_allocated_bytes() >= before + 80_000
    assert exported.to_pylist() == list(range(5, 10_000))
    del exported
    assert pa.total_allocated_bytes() == before


def test_every_float16():
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    floats = ta.from_arrow(pa.array(halves)).to_numpy()
    assert floats.dtype == np.float32
    np.testing.assert_array_equal(np.isnan(floats), np.isnan(halves))
    numbers = ~np.isnan(halves)
    assert floats[numbers].tobytes() == halves[numbers].astype(np.float32).tobytes()


@pytest.mark.parametrize("milliseconds", [1, -1, 86_400_000 * 2**32])
def test_a_date64_is_never_cut(milliseconds):
    buffer = pa.py_buffer(np.array([0, milliseconds]))
    with pytest.raises(ValueError, match="date64 in row 1"):
        ta.from_arrow(pa.Array.from_buffers(pa.date64(), 2, [None, buffer]))


def test_extension_types_give_their_storage():
    tensors = pa.FixedShapeTensorArray.from_numpy_ndarray(np.arange(6).reshape(3, 2))
    assert ta.from_arrow(tensors).to_pylist() == [[0, 1], [2, 3], [4, 5]]


def test_rows_of_no_bytes_or_items():
    assert ta.from_arrow(pa.array([b"", None], pa.binary(0))).to_pylist() == [b"", None]
    assert ta.from_arrow(pa.array([[], None], pa.list_(pa.int8(), 0))).to_pylist() == [[], None]


@pytest.mark.parametrize(
    ("array", "kind"),
    [
        (pa.UnionArray.from_sparse(pa.array([0], pa.int8()), [pa.array([1])]), "unions"),
        (pa.array([(1, 2, 3)], pa.month_day_nano_interval()), "intervals"),
    ],
)
def test_unsupported_types_name_their_column(array, kind):
    with pytest.raises(TypeError, match=f"column 'odd': .*{kind}"):
        ta.from_arrow(pa.table({"fine": [1], "odd": array}))
    nested = pa.StructArray.from_arrays([array], ["inner"])
    with pytest.raises(TypeError, match=f"column 'odd': field 'inner': .*{kind}"):
        ta.from_arrow(pa.table({"odd": nested}))


def test_a_slice_of_a_map_with_too_many_entries_for_arrow():
    count = 2**31 + 1
    keys = _core.column_from_parts("+s", count, None, None)
    fields = {"key": keys, "value": _core.column_from_parts("n", count, None, None)}
    entries = _core.column_from_parts("+s", count, None, None, None, fields)
    offsets = np.array([0, count - 1, count])
    maps = _core.column_from_parts("+m", 2, None, offsets, None, {"entries": entries})
    with pytest.raises(OverflowError, match="export fewer rows"):
        maps.to_arrow()
    assert maps[1:].to_arrow().offsets.to_pylist() == [0, 1]


def test_a_sliced_struct_column_reads_as_a_table():
    structs = NATIVE["struct"].drop_null()
    assert pa.table(ta.from_arrow(structs)[3:LENGTH]).to_pylist() == structs[3:].to_pylist()


@pytest.mark.parametrize("index_type", [pa.int8(), pa.int32(), pa.uint64()], ids=str)
@pytest.mark.parametrize("last", ["", "x" * 33, "x" * 200, None], ids=["0", "33", "200", "null"])
@pytest.mark.parametrize("null_share", [0, 0.3])
def test_a_long_column_of_categories(threads, index_type, last, null_share):
    random, length = np.random.default_rng(0), 140_000
    indices = pa.array(random.integers(4, size=length), mask=random.random(length) < null_share)
    words = pa.array(["unused", "", "é", "word", last])[1:]
    coded = pa.DictionaryArray.from_arrays(indices.cast(index_type), words)[3:]
    assert ta.from_arrow(coded).to_arrow().equals(coded.cast(pa.large_string()))


def test_categories_survive_failed_allocations():
    coded = pa.array(["a", None, "bc", "a"]).dictionary_encode()
    survives_failed_allocations(lambda: ta.from_arrow(coded))
