"""describe, against pandas."""

from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import torchframe as ta
from support.allocation import survives_failed_allocations
from support.arrow_samples import INTEGERS, NATIVE


@pytest.mark.parametrize("length", [0, 1, 2, 1000, 40_000])
@pytest.mark.parametrize("nulls", [0, 0.3, 1])
def test_numbers_as_pandas(length, nulls):
    random = np.random.default_rng(length)
    columns = {
        name: pa.array((random.random(length + 3) * 100).astype(name), mask=mask)
        for name in [*INTEGERS, "float32", "float64"]
        for mask in [random.random(length + 3) < nulls]
    }
    table = pa.table(columns | {"text": ["a"] * (length + 3)})[3:]
    expected = table.drop_columns("text").to_pandas().astype(float).describe()
    described = ta.DataFrame(table).describe().to_pandas()
    pd.testing.assert_frame_equal(described, expected.rename_axis("metric"), rtol=1e-12)


def test_percentiles():
    described = ta.Column(range(1001)).describe(percentiles=iter([0.999, 0.07, 1, 0.07]))
    assert described.reset_index()[3:].to_pydict() == {
        "metric": ["min", "7%", "99.9%", "100%", "max"],
        "value": pytest.approx([0, 70, 999, 1000, 1000]),
    }


def test_other_types_as_text():
    days = [date(2020, 1, 2), date(1999, 1, 1), None, None, None, None]
    df = ta.DataFrame({"n": [1] * 6, "s": ["a", None, None, None, "b", "b"], "d": days})
    assert df.describe(percentiles=[], include="all").reset_index().to_pylist() == [
        ("count", 6, "3", "2"),
        ("unique", None, "2", None),
        ("top", None, "b", None),
        ("freq", None, "2", None),
        ("mean", 1, None, None),
        ("std", 0, None, None),
        ("min", 1, None, "1999-01-01"),
        ("max", 1, None, "2020-01-02"),
    ]
    assert df.describe().columns == ["n"]
    assert df.drop("n").describe().columns == ["s", "d"]
    assert ta.DataFrame().describe().shape == (0, 0)


@pytest.mark.parametrize("name", NATIVE)
def test_every_type_is_counted(name):
    for array in NATIVE[name][3:], NATIVE[name][:0]:
        count = ta.Column(array).describe().loc["count"].value
        assert float(count) == len(array) - array.null_count


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"percentiles": [25]}, ValueError, "between 0 and 1"),
        ({"percentiles": 0.5}, TypeError, "a list such as"),
        ({"percentiles": ["50%"]}, TypeError, "a percentile must be a number"),
        ({"include": "number"}, ValueError, "None or 'all'"),
    ],
)
def test_refusals(options, error, message):
    with pytest.raises(error, match=message):
        ta.DataFrame({"a": [1]}).describe(**options)


def test_failed_allocations():
    df = ta.DataFrame({"a": [1, None, 3], "b": ["x", "x", None]})
    survives_failed_allocations(lambda: df.describe(percentiles=[0.5], include="all"))
