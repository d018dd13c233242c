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


@pytest.mark.parametrize("missing", [None, np.nan], ids=str)
def test_only_rows_that_have_the_target_count(missing):
    early, late = ta.if_else(X < 200, X, missing), ta.if_else(X >= 196, X, missing)
    df = ta.DataFrame({"early": early, "wave": np.sin(X), "y": late})
    for frame, target in (df, "y"), (df, ["y", "wave"]), (df.drop("y"), late):
        with pytest.warns(UserWarning, match="'early' has 4 values in 204 rows that have a target"):
            frame.dcor(target=target)


def test_a_scarce_target_is_no_fault_of_a_full_column():
    df = ta.DataFrame({"x": X, "y": ta.if_else(X < 8, X, None)})
    assert df.dcor(target="y").to_pylist() == [("x", pytest.approx(1))]
