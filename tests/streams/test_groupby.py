"""A stream's group-by gives the frame's, however the rows are cut."""

import inspect
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pyarrow as pa
import pytest

import torchframe as ta
from support.allocation import survives_failed_allocations
from support.arrow_samples import NATIVE
from support.keys import assert_agree, keyed
from support.pipelines import assert_same, table
from torchframe import me

REDUCTIONS = "sum mean min max std var median count nunique first last size list".split()
EVERY = {f"{how} {name}": (name, how) for how in REDUCTIONS for name in ("whole", "real")}
EVERY |= {"q": ("real", "quantile", 0.3), "biased": ("whole", "var", 0), "n": "size"}


def check(frame, keys, batch_size, asked, **options):
    result = ta.stream(frame, batch_size=batch_size).groupby(keys, **options).agg(**asked)
    expected = frame.groupby(keys, **options).agg(**asked)
    assert result.dtypes == expected.dtypes
    assert_agree(result, pl.DataFrame(expected), 1e-14)


@pytest.mark.parametrize("nulls", [0, 0.4, 1])
@pytest.mark.parametrize("distinct", [1, 30, None])
@pytest.mark.parametrize(("length", "batch_size"), [(0, 5), (300, 1), (2000, 300)])
def test_every_reduction(length, batch_size, distinct, nulls):
    frame = ta.from_arrow(keyed(["floats"], length, distinct, 1, nulls))
    check(frame, "k0", batch_size, EVERY)


@pytest.mark.parametrize("options", [{}, {"sort": True}, {"drop_null": True}])
def test_several_keys_and_several_merges(options):
    frame = ta.from_arrow(keyed(["long text", "dense"], 200_000, 400, 2, 0.1))
    check(frame, ["k0", "k1"], 30_000, EVERY, **options)


@pytest.mark.parametrize("name", NATIVE)
def test_every_type_as_key_and_value(name):
    frame = ta.from_arrow(pa.table({"v": NATIVE[name], "k": np.arange(150) % 4}))
    stream = ta.stream(frame, batch_size=7)
    assert_same(stream.groupby("v").size(), frame.groupby("v").size())
    for how in "count nunique first last min max any all".split():
        try:
            expected = getattr(frame.groupby("k"), how)()
        except TypeError:
            with pytest.raises(TypeError, match=f"has no {how}"):
                getattr(stream.groupby("k"), how)()
        else:
            assert_same(getattr(stream.groupby("k"), how)(), expected)


@pytest.mark.parametrize(
    "values",
    [
        [1e16, 1.0, 1.0, -1e16, 1.0],
        [1e9 + n / 1000 for n in range(40)],
        [2**62 + n for n in (0, 1, 5)] + [-(2**62)] * 3,
        [float("inf"), 1.0, 2.0],
        [1.0, float("nan"), 2.0],
        [timedelta(microseconds=n) for n in (1, 2, 4)],
    ],
)
@pytest.mark.parametrize("batch_size", [1, 2])
def test_cutting_costs_no_accuracy(values, batch_size):
    frame = ta.DataFrame({"v": values}).assign(k=0)
    hows = ["sum", "mean"] + ["var"] * (not isinstance(values[0], timedelta))
    check(frame, "k", batch_size, {how: ("v", how) for how in hows})


def test_sums_beyond_64_bits():
    times = [datetime(2200, 1, day) for day in range(1, 9)]
    frame = ta.DataFrame(
        {"v": [2**62 + n for n in range(8)], "t": pa.array(times, pa.timestamp("ns"))}
    )
    frame = frame.assign(k=0)
    check(frame, "k", 3, {"v": ("v", "mean"), "t": ("t", "mean"), "s": ("v", "std")})
    with pytest.raises(OverflowError, match="the sum of column 'v' overflows"):
        ta.stream(frame, batch_size=1).groupby("k").agg(s=("v", "sum"))


def test_the_methods():
    frame = table(500)
    ours, theirs = ta.stream(frame, batch_size=64).groupby("user"), frame.groupby("user")
    assert_same(ours.sum(numeric_only=True), theirs.sum(numeric_only=True))
    assert_same(ours["x"].quantile(0.2), theirs["x"].quantile(0.2))
    assert_same(ours[["x", "row"]].list(), theirs[["x", "row"]].list())
    assert_same(ours.agg({"x": "max"}, client="size"), theirs.agg({"x": "max"}, client="size"))
    assert_same(ours.agg(), theirs.agg())
    assert_agree(ours["y"].std(ddof=0), pl.DataFrame(theirs["y"].std(ddof=0)), 1e-14)


def test_errors_come_before_the_work():
    seen = []
    stream = ta.stream(table(500), batch_size=10).filter(lambda row: not seen.append(1))
    with pytest.raises(ValueError, match="no reduction 'total'"):
        stream.groupby("user").agg(n=("x", "total"))
    with pytest.raises(ValueError, match="'user' is a key already"):
        stream.groupby("user").agg(user="size")
    assert not seen
    with pytest.raises(TypeError, match="column 'city' is string, which has no sum"):
        stream.groupby("user").sum()
    assert len(seen) == 10


def test_failed_allocations():
    groups = ta.stream(table(40), batch_size=20).where(me["row"] > 1).groupby("city")
    survives_failed_allocations(lambda: groups.agg(a=("x", "sum"), b=("y", "var")))


@pytest.mark.parametrize("name", [name for name in vars(ta.StreamGroupBy) if name[0] != "_"])
def test_a_method_has_the_parameters_of_the_frames(name):
    def defaults(owner):
        parameters = inspect.signature(getattr(owner, name)).parameters.values()
        return [(p.name, p.kind, p.default) for p in parameters]

    own = [p for p in defaults(ta.StreamGroupBy) if p[0] not in ("progress", "client")]
    assert own == defaults(ta.GroupBy)


@pytest.mark.parametrize("selection", [5, me["x"], {"x"}, ["x", 5]], ids=repr)
def test_a_selection_is_of_names(selection):
    with pytest.raises(TypeError, match="the selection must be a column's name"):
        ta.stream(table(5)).groupby("user")[selection]
