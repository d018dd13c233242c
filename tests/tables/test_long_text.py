"""More text in a column than 32-bit offsets reach."""

import pytest

import torchframe as ta
from torchframe import functional


@pytest.mark.large
def test_rows_past_2_gib():
    filler, last = ta.Column(["x" * 2**24]), ta.Column(["佐藤", None, "user_123456"])
    column = ta.concat([filler] * 2**7 + [last])
    far = column[-3:]
    assert far.to_pylist() == last.to_pylist()
    for step in (
        lambda values: values.drop_null(),
        lambda values: values.shuffle(seed=1),
        lambda values: values.append(values),
        lambda values: functional.hash_bucket(values, 2**62),
        lambda values: functional.encode(values),
    ):
        assert step(far).to_pylist() == step(last).to_pylist()
