"""Parts that several threads read ahead come in order, and so do their errors."""

import threading

import pytest

import torchframe as ta
from torchframe._streams.ahead import read_ahead


def readers():
    return [thread for thread in threading.enumerate() if "torchframe-reader" in thread.name]


def part(items):
    for item in items:
        if isinstance(item, Exception):
            raise item
        yield item


@pytest.mark.parametrize("count", [1, 2, 3, 9])
def test_the_order_is_that_of_the_parts(count):
    parts = [[0], [], [1, 2, 3, 4, 5, 6], [7, 8], [], [], [9]]
    assert list(read_ahead([part(items) for items in parts], count)) == list(range(10))


def test_an_error_waits_for_its_turn_and_ends_the_threads():
    before = readers()
    items = read_ahead([part([1, 2, 3, 4, 5]), part([6, KeyError()]), part([ValueError()])], 3)
    assert [next(items) for _ in range(6)] == [1, 2, 3, 4, 5, 6]
    with pytest.raises(KeyError):
        next(items)
    assert set(readers()) <= set(before)


def test_short_row_groups_are_read_side_by_side(tmp_path, threads):
    before, frame = readers(), ta.DataFrame({"n": range(1000)})
    frame.to_parquet(tmp_path / "t.parquet", row_group_size=100)
    parts = ta.stream(tmp_path / "t.parquet", batch_size=100)._settled()._only([7, 2, 9, 0, 4])
    firsts, most = [], 0
    for batch in parts:
        firsts.append(batch["n"][0])
        most = max(most, len(set(readers()) - set(before)))
    assert (firsts, most) == ([700, 200, 900, 0, 400], threads)
