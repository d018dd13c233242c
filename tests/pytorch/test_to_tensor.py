import datetime
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest
import torch

import torchframe as ta
from support.allocation import survives_failed_allocations
from torchframe import dtypes as dt

TYPES = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64".split()


def values_of(name, n, seed=0):
    random = np.random.default_rng(seed)
    if name == "bool":
        return random.random(n) < 0.5
    if "float" in name:
        return random.normal(size=n).astype(name)
    return random.integers(np.iinfo(name).min, np.iinfo(name).max, n, name, endpoint=True)


def assert_same(tensor, array):
    assert tensor.is_contiguous()
    np.testing.assert_array_equal(tensor.numpy(), array, strict=True)


@pytest.mark.parametrize("name", TYPES)
def test_a_column_keeps_its_type(name):
    values = values_of(name, 700)
    assert_same(ta.Column(values).to_tensor(), values)
    assert_same(ta.Column(values)[3:600].to_tensor(), values[3:600])
    assert_same(ta.Column(values)[:0].to_tensor(), values[:0])


@pytest.mark.parametrize("name", ["bool", "int16", "float32", "int64"])
@pytest.mark.parametrize("shape", [(0, 3), (1, 1), (257, 2), (513, 15), (9000, 37)])
def test_a_frame_is_row_major(name, shape, threads):
    values = values_of(name, shape[0] * shape[1]).reshape(shape)
    assert_same(ta.DataFrame(values).to_tensor(), values)


@pytest.mark.parametrize("target", ["float32", "float64"])
def test_every_type_rounds_as_in_numpy(target, simd):
    columns = {name: values_of(name, 1000) for name in TYPES}
    columns["int64"][5] = 2**60 + 2**36 + 1  # which a stop at float64 would round down
    holes = np.random.default_rng(1).random(1000) < 0.3
    holes[5] = False
    frame = ta.DataFrame(pa.table({k: pa.array(v, mask=holes) for k, v in columns.items()}))
    frame["nothing"] = None
    expected = np.column_stack([*(v.astype(target) for v in columns.values()), holes * 0 - 1])
    expected[holes] = -1
    tensor = frame[5:].to_tensor(dtype=getattr(torch, target), fill=-1)
    assert_same(tensor, expected[5:].astype(target))


@pytest.mark.parametrize("fill", [..., 1, 0.5])
@pytest.mark.parametrize("types", ["bool int8", "uint8 int8", "int16 float32", "int32 float32"])
def test_the_common_type_is_that_of_to_numpy(types, fill):
    last = 1 if fill is ... else None
    frame = ta.DataFrame({name: pa.array([0, last]).cast(name) for name in types.split()})
    assert_same(frame.to_tensor(fill=fill), frame.to_numpy(fill=fill))


def test_frames_without_values():
    assert ta.DataFrame().to_tensor().shape == (0, 0)
    assert ta.DataFrame({"a": [1, 2]}).drop("a").to_tensor().shape == (2, 0)
    assert_same(ta.Column([None, None]).to_tensor(fill=7), np.array([7, 7]))


def test_lists_of_one_length_are_a_matrix():
    assert ta.Column([[1, 2], [3, 4], [5, 6]])[1:].to_tensor().tolist() == [[3, 4], [5, 6]]
    assert ta.Column([[[1], [None]]]).to_tensor(fill=0).tolist() == [[[1], [0]]]
    with pytest.raises(ValueError, match="lists of 1 to 2 items"):
        ta.Column([[1], [2, 3]]).to_tensor()
    with pytest.raises(ValueError, match="first in row 1"):
        ta.Column([[1], None]).to_tensor(fill=0)


def test_writing_leaves_the_frame_alone():
    frame = ta.DataFrame({"a": [1.0, 2.0], "b": [[1], [2]]})
    for data in frame["a"], frame[["a"]], frame["b"]:
        data.to_tensor().zero_()
    assert frame.to_pylist() == [(1.0, [1]), (2.0, [2])]


def test_no_finite_value_becomes_infinite(threads, simd):
    values = np.zeros((100_000, 3))
    values[:3, 0] = np.inf, -np.inf, np.nan
    values[3, 0] = np.nextafter(float(np.finfo(np.float32).max), np.inf)
    assert_same(ta.DataFrame(values).to_tensor(dtype=dt.float32), values.astype(np.float32))
    values[[70_001, 70_002, 99_000], [2, 1, 0]] = -1e39
    with pytest.raises(OverflowError, match=r"column '2': the value -1e\+39, in row 70001,"):
        ta.DataFrame(values).to_tensor(dtype=torch.float32)
    hidden = ta.Column(pa.array(np.array([1e39]), mask=np.array([True])))
    assert hidden.to_tensor(dtype=torch.float32, fill=0).tolist() == [0]


@pytest.mark.parametrize(
    ("values", "options", "error", "message"),
    [
        ([1.0, None], {}, ValueError, r"(?s)'b': 1 of 2 .* row 1.* fill="),
        (["x", "y"], {}, TypeError, "'b': a tensor holds numbers, not string; use functional"),
        ([datetime.date.min] * 2, {}, TypeError, "'b': a tensor holds numbers, not date; cast"),
        ([[1], [2]], {}, TypeError, "'b'.* lists need a field"),
        ([0, 2**53 + 1], {}, ValueError, r"(?s)row 1.*'b'"),
        ([0, 1.5], {"dtype": torch.int64}, ValueError, r"(?s)row 1.*'b'"),
        ([0, 300], {"dtype": torch.int8}, OverflowError, r"(?s)row 1.*'b'"),
        ([0, 1], {"dtype": torch.bfloat16}, TypeError, "not torch.bfloat16"),
        ([0, 1], {"dtype": "float32"}, TypeError, "such as torch.float32"),
        ([0, None], {"fill": None}, TypeError, "fill must be a number"),
        ([0, None], {"fill": "0"}, TypeError, "fill"),
        ([0, None], {"fill": 300, "dtype": dt.int8}, ValueError, "does not fit"),
        ([0, None], {"fill": 0.5, "dtype": dt.int8}, ValueError, "is a float"),
        ([0, None], {"fill": 1e39, "dtype": dt.float32}, ValueError, "does not fit"),
    ],
)
def test_refusals(values, options, error, message):
    with pytest.raises(error, match=message):
        ta.DataFrame({"a": [0.0, 1.0], "b": values}).to_tensor(**options)


def test_failed_allocations():
    frame = ta.DataFrame({"a": [1, None], "b": [0.5, 1.5]})
    survives_failed_allocations(lambda: frame.to_tensor(fill=0))


def test_without_torch():
    code = """
import sys
sys.modules["torch"] = None
import torchframe as ta
for use in ta.Column([1]).to_tensor, lambda: __import__("torchframe.pytorch"):
    try:
        use()
    except ImportError as error:
        print(error)
"""
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert printed.count("pip install torch") == 2
