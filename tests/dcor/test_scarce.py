"""A column that is nearly all missing must not top a ranking unremarked."""

import numpy as np
import pytest

import torchframe as ta

X = np.arange(400.0)


@pytest.mark.parametrize("missing", [None, np.nan], ids=str)
def test_a_scarce_column_is_named(missing):
    df = ta.DataFrame({"rare": ta.if_else(X < 4, X, missing), "wave": np.sin(X), "y": X})
    with pytest.warns(UserWarning, match=r"'rare' has 4 values in 400 rows") as caught:
        assert df.dcor(target="y")[0].column == "rare"
    assert caught[0].filename == __file__


def test_one_without_a_result_or_with_enough_rows_is_not():
    df = ta.DataFrame({"one": ta.if_else(X < 1, X, None), "half": ta.if_else(X < 200, X, None)})
    assert df.dcor(target=X).to_pylist() == [("half", 1.0), ("one", None)]
