"""one_hot."""

import pytest

import torchframe as ta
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
