"""one_hot."""

import pytest

import torchframe as ta
from torchframe import me
from torchframe.functional import one_hot


@pytest.mark.parametrize("values", [["b", None, "a", "b"], [2.5, 1.0, None], [3, 1, 3]], ids=str)
@pytest.mark.parametrize("prefix", [None, "c"])
def test_against_pandas(values, prefix):
    pd = pytest.importorskip("pandas")
    expected = pd.get_dummies(pd.Series(values), prefix=prefix).rename(columns=str)
    found = one_hot(ta.Column(values), prefix=prefix).to_pydict()
    assert list(found.items()) == list(expected.to_dict("list").items())


def test_a_vocabulary_fixes_the_columns():
    found = one_hot(ta.Column(["a", "new", None]), iter(["z", "a"]))
    assert found.columns == ["z", "a"]
    assert found.to_pylist() == [(False, True), (False, False), (False, False)]


def test_no_categories_keep_the_rows():
    assert one_hot(ta.Column([None, None])).shape == (2, 0)


def test_lists_are_refused():
    with pytest.raises(TypeError, match="explode"):
        one_hot(ta.Column([["a"]]))


def test_in_an_expression():
    df = ta.DataFrame({"x": ["b", None, "a"], "n": [0, 1, 2]})
    known = one_hot(me["x"], iter(["a", "z"]), prefix="x")
    for _ in range(2):
        found = df.select(whole=known, a=known["x_a"]).to_pydict()
        assert found["a"] == [False, False, True]
        assert found["whole"] == [{"x_a": a, "x_z": False} for a in found["a"]]
    assert df.where(one_hot(me["x"])["b"])["n"].to_pylist() == [0]
    # A branch does not narrow the column's own vocabulary.
    branch = ta.if_else(me["n"] > 0, one_hot(me["x"])["b"], None)
    assert df.select(b=branch)["b"].to_pylist() == [None, False, False]


def test_a_stream_does_not_learn_the_vocabulary_from_each_batch():
    with pytest.raises(TypeError, match="needs all rows"):
        ta.stream({"x": ["a", "b"]}).assign(hot=one_hot(me["x"]))
