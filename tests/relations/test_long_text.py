"""More text in a column than 32-bit offsets reach."""

import pytest

import torchframe as ta


@pytest.mark.large
def test_keys_and_results_past_2_gib():
    filler = ["b" * 2**21, "a" * 2**21]
    lookup = ta.DataFrame({"k": range(4), "text": [*filler, "z", None]})
    frame = ta.DataFrame({"k": [0, 1] * 513 + [2, 3, 2]}).join(lookup, "k")
    assert frame["text"][-3:].to_pylist() == ["z", None, "z"]
    assert frame.groupby("text").size()["size"].to_pylist() == [513, 513, 2, 1]
    assert frame.join(lookup, "text", how="anti")["k"].to_pylist() == [3]
    assert frame["text"][frame["k"] != 3][-3:].to_pylist() == [filler[1], "z", "z"]
    ordered = frame.sort("text")
    assert ordered["k"].to_pylist() == [1] * 513 + [0] * 513 + [2, 2, 3]
    assert ordered["text"][-4:].to_pylist() == [filler[0], "z", "z", None]
