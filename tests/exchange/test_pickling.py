"""Pickles and copies."""

import copy
import gc
import io
import pickle
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import torchframe as ta
from support.allocation import survives_failed_allocations
from support.arrow_samples import NATIVE, SLICES, assert_same
from torchframe import dtypes as dt
from torchframe._exchange.pickling import load_column, load_frame

TABLE = pa.table(NATIVE)
DTYPES = [
    *(dt.null, dt.boolean, dt.float32, dt.float64, dt.string, dt.binary, dt.date),
    *(dt.int8, dt.int16, dt.int32, dt.int64, dt.uint8, dt.uint16, dt.uint32, dt.uint64),
    *(dt.Timestamp("s"), dt.Timestamp("ns", "Asia/Tokyo"), dt.Duration("ms"), dt.Carried("d:9,2")),
    dt.Field("f", dt.Map(dt.string, dt.List(dt.int8))),
    dt.Struct([dt.Field("名", dt.string)]),
]


def address(column):
    return column.to_numpy().ctypes.data


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_every_type_and_slice(protocol):
    df = ta.from_arrow(TABLE)
    for rows in SLICES:
        frame, column = pickle.loads(pickle.dumps((df[rows], df["map"][rows]), protocol))
        assert_same(frame, TABLE[rows])
        assert_same(column, NATIVE["map"][rows])


def test_labels_odd_names_and_rows_without_columns():
    df = ta.DataFrame({"a\0b": [1, 2], "": [3, 4], "k": ["p", "q"]}).set_index("k")
    for duplicate in (pickle.loads(pickle.dumps(df)), copy.copy(df), copy.deepcopy(df)):
        assert duplicate.reset_index().to_pydict() == df.reset_index().to_pydict()
    assert pickle.loads(pickle.dumps(ta.from_arrow(TABLE.select([])))).shape == (len(TABLE), 0)


def test_version_1_still_opens():
    """Never regenerate this file. A new version of the format gets a file of its own."""
    directory = Path(__file__).parent
    frame, column = pickle.loads((directory / "version_1.pickle").read_bytes())
    expected = pa.ipc.open_file(directory / "version_1.arrow").read_all()
    assert_same(frame, expected)
    assert frame.index.to_pylist() == expected["labels"].to_pylist()
    assert column.to_pylist() == ["国語", None]


def test_version_1_of_other_objects_still_opens():
    """Never regenerate this file either."""
    saved = pickle.loads(Path(__file__).with_name("version_1_objects.pickle").read_bytes())
    assert saved["frame"].reset_index().to_pydict() == {"k": ["p", "q"], "n": [1, None]}
    assert saved["unnamed"].reset_index().to_pydict() == {"index": [7], "n": [1]}
    assert saved["no columns"].shape == (2, 0)
    assert saved["row"].items() == [("k", "q"), ("n", None)]
    assert ta.functional.encode(ta.Column(["b", "c"]), saved["vocabulary"]).to_pylist() == [1, None]
    assert saved["dtypes"] == DTYPES


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_a_pickle_for_storage_names_only_what_will_not_move(protocol):
    named = set()

    class Recorder(pickle.Unpickler):
        def find_class(self, module, name):
            named.add(f"{module}.{name}")
            return super().find_class(module, name)

    df = ta.from_arrow(TABLE)
    Recorder(io.BytesIO(pickle.dumps((df, df["map"], df[0], DTYPES), protocol))).load()
    ours = {name for name in named if name.startswith("torchframe")}
    assert ours - {f"torchframe.dtypes.{name}" for name in dt.__all__} == {
        "torchframe._exchange.pickling.load_column",
        "torchframe._exchange.pickling.load_frame",
    }
    packages = {name.partition(".")[0] for name in named - ours}
    assert packages - {"__builtin__", "copy_reg"} <= sys.stdlib_module_names  # Python 2's names


@pytest.mark.parametrize("version", [0, "1", True, None])
def test_what_is_no_version_is_damage(version):
    with pytest.raises(ValueError, match=r"damaged: .* is not a format version"):
        load_column(version, ONE)


@pytest.mark.parametrize("load", [load_column, load_frame])
def test_a_newer_version_is_refused(load):
    with pytest.raises(ValueError, match=r"version 2, .* upgrade"):
        load(2, "whatever", "it holds")


def test_a_slice_pickles_only_its_rows():
    rows = [{"s": f"word {i}", "l": [[i], None], "b": i % 2 == 0} for i in range(20_000)]
    df = ta.DataFrame({"nested": pa.array(rows), "n": np.arange(len(rows))})
    assert len(pickle.dumps(df[9_999:10_002])) < 1000


def test_buffers_travel_out_of_band_without_copies():
    column = ta.Column(np.arange(10_000))
    buffers = []
    data = pickle.dumps(column, 5, buffer_callback=buffers.append)
    assert len(data) < 200
    assert address(pickle.loads(data, buffers=buffers)) == address(column)
    received = bytes(buffers[0])
    loaded = pickle.loads(data, buffers=[received])
    assert address(loaded) == np.frombuffer(received, np.uint8).ctypes.data
    shifted = memoryview(b"\0" + received)[1:]
    assert pickle.loads(data, buffers=[shifted]).to_pylist() == column.to_pylist()


@pytest.mark.parametrize(
    "wrap",
    [
        lambda memory: memory,
        lambda memory: memoryview(memory).toreadonly(),
        lambda memory: pickle.PickleBuffer(memoryview(memory).toreadonly()),
        lambda memory: np.frombuffer(memoryview(memory).toreadonly(), np.uint8),
    ],
)
def test_a_later_write_to_a_buffer_changes_nothing(wrap):
    buffers = []
    data = pickle.dumps(ta.from_arrow(TABLE), 5, buffer_callback=buffers.append)
    memories = [bytearray(buffer) for buffer in buffers]
    df = pickle.loads(data, buffers=map(wrap, memories))
    for memory in memories:
        memory[:] = b"\xff" * len(memory)
    assert_same(df, TABLE)


def i64(*values):
    return np.array(values, np.int64).tobytes()


ONE = ("l", 1, None, i64(7), None, {})


@pytest.mark.parametrize(
    ("node", "message"),
    [
        (("l", 2, None, i64(7), None, {}), "has 8 bytes, but needs 16"),
        (("l", -1, None, i64(7), None, {}), "cannot have -1 rows"),
        (("l", 2**61, None, i64(7), None, {}), "cannot have"),
        (("l", 1, None, None, None, {}), "values buffer is missing"),
        (("l", 1, b"", i64(7), None, {}), "validity buffer has 0 bytes"),
        (("l", 1, None, i64(7), b"x", {}), "too many buffers"),
        (("b", 9, None, b"\0", None, {}), "needs 2"),
        (("U", 1, None, i64(0, 2), b"a", {}), "outside 0 to 1"),
        (("U", 1, None, i64(0), b"a", {}), "offsets buffer has 8 bytes"),
        (("U", 1, None, i64(0, 1), None, {}), "data buffer is missing"),
        (("U", 1, None, i64(0, 1), b"\xff", {}), "UTF-8"),
        (("u", 1, None, i64(0, 1), b"a", {}), "not the layout"),
        (("+r", 1, None, i64(7), None, {"ends": ONE, "values": ONE}), "not the layout"),
        (("+L", 2, None, i64(0, 1, 0), None, {"item": ONE}), "decrease"),
        (("+L", 1, None, i64(0, 2), None, {"item": ONE}), "outside 0 to 1"),
        (("+L", 1, None, i64(0, 0), None, {}), "takes 1 children"),
        (("+s", 2, None, None, None, {"a": ONE}), "'a' has 1 rows, but needs 2"),
        (("+s", 1, None, None, None, [ONE]), "damaged"),
        (ONE[:5], "damaged"),
        (("?", *ONE[1:]), "damaged: .*format '\\?'"),
        (("l", 2**64, *ONE[2:]), "damaged"),
        (("l", 1, None, "12345678", None, {}), "damaged"),
        (("l", 1, None, memoryview(bytes(16))[::2], None, {}), "damaged"),
    ],
)
def test_a_damaged_column_is_refused(node, message):
    with pytest.raises(ValueError, match=message):
        load_column(1, node)


def test_a_damaged_frame_is_refused():
    for payload in [({"a": ONE}, 2, None, None), ({}, 2, ONE, None), ({}, -1, None, None)]:
        with pytest.raises(ValueError, match="rows"):
            load_frame(1, *payload)
    with pytest.raises(ValueError, match=r"damaged: .*must be a str"):
        load_frame(1, {0: ONE}, 1, None, None)


def test_copies():
    df = ta.DataFrame({"a": [1, 2]})
    shallow, deep = copy.copy(df), copy.deepcopy(df)
    shallow["b"] = [3, 4]
    assert df.to_pydict() == deep.to_pydict() == {"a": [1, 2]}
    assert address(shallow["a"]) == address(copy.copy(df["a"])) == address(df["a"])
    assert address(df["a"]) not in (address(deep["a"]), address(copy.deepcopy(df["a"])))
    assert_same(copy.deepcopy(ta.from_arrow(TABLE)[3:]), TABLE[3:])


def test_failed_allocations():
    df = ta.from_arrow(TABLE.select(["bool", "list of maps", "zoned"])).set_index("zoned")[3:9]
    survives_failed_allocations(lambda: pickle.loads(pickle.dumps(df, 5)))
    survives_failed_allocations(lambda: copy.deepcopy(df))


def test_no_python_object_leaks():
    df = ta.DataFrame({"a": [1, None], "l": [["x"], None]}, index=["p", "q"])

    def blocks_after(repeats):
        for _ in range(repeats):
            ta.from_arrow(pickle.loads(pickle.dumps(df, 5))).to_numpy(fill=None)
            ta.DataFrame(np.ones((2, 2))).__arrow_c_stream__()
        gc.collect()
        return sys.getallocatedblocks(), sys.getrefcount(df.columns[1])

    before, after = blocks_after(100), blocks_after(1000)
    assert after[0] - before[0] < 300
    assert after[1] == before[1]
