import copy
import math
import pickle

import pytest

import torchframe as ta


@pytest.fixture
def row():
    return ta.DataFrame({"Math": [0, 90], "a b": ["", "x"], "none": [1.5, None]})[1]


def test_reading(row):
    assert row["Math"] == row.Math == row[0] == row[-3] == row.get("Math") == 90
    assert row["".join(["a", " b"])] == "x"
    assert (row.get("x"), row.get("x", default=1), row.get("none", 1), row.get([])) == (
        None,
        1,
        None,
        None,
    )
    assert [*row] == list(reversed(row))[::-1] == list(row.values()) == [90, "x", None]
    assert (len(row), row[1:]) == (3, ("x", None))
    assert "a b" in row and "x" not in row
    assert dict(row) == dict(row.items()) == {**row} == {"Math": 90, "a b": "x", "none": None}
    assert repr(row) == "Row({'Math': 90, 'a b': 'x', 'none': None})"


@pytest.mark.parametrize("width", [0, 100])
def test_a_column_wins_over_a_method(width):
    row = ta.DataFrame({"keys": [1], **{f"c{i}": [i] for i in range(width)}, "get": [2]})[0]
    assert (row.keys, row.get, row.values()[-1]) == (1, 2, 2)
    assert repr(row).startswith("Row({'keys': 1, ")


def test_errors(row):
    with pytest.raises(KeyError) as caught:
        row["Maths"]
    assert str(caught.value) == "no column 'Maths'; did you mean 'Math'?"
    with pytest.raises(AttributeError, match="did you mean 'Math'"):
        _ = row.math
    with pytest.raises(IndexError, match="position -4 is out of range for 3 columns"):
        row[-4]
    with pytest.raises(TypeError, match="not float"):
        row[1.0]
    with pytest.raises(AttributeError):
        row.Math = 1
    with pytest.raises(TypeError):
        ta.Row()


def test_rows_compare_and_hash_as_tuples(row):
    assert row == (90, "x", None) and row != (90, "x") and row != [90, "x", None]
    assert row in {(90, "x", None)}
    df = ta.DataFrame({"a": [2, 1, 2]})
    assert sorted(df) == [(1,), (2,), (2,)]
    assert len(set(df)) == 2


def test_a_row_with_a_nan_keeps_its_hash():
    row = ta.DataFrame({"a": [math.nan]})[0]
    rows, value = {row}, row.a
    assert row in rows and math.isnan(value)


def test_copying_and_pickling(row):
    for other in (copy.copy(row), copy.deepcopy(row), pickle.loads(pickle.dumps(row))):
        assert type(other) is ta.Row
        assert other.items() == row.items()
