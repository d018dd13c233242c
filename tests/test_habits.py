"""A habit from pandas gets an error that says what to write instead."""

import re
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest

import torchframe as ta
from torchframe import _habits, me
from torchframe._windows.groups import GroupWindows

df = ta.DataFrame({"n": [1, None], "s": ["a b", "c"], "day": [date(2024, 1, 1)] * 2})
OWNERS = {
    "DataFrame": df,
    "Column": df["n"],
    "GroupBy": df.groupby("s"),
    "StringMethods": df["s"].str,
    "DateMethods": df["day"].dt,
    "Stream": ta.stream(df),
    "StreamGroupBy": ta.stream(df).groupby("s"),
    "torchframe": ta,
}


@pytest.mark.parametrize("kind", OWNERS)
def test_every_hint_is_for_a_name_that_is_absent(kind):
    for name in " ".join(_habits._HINTS[kind]).split():
        with pytest.raises(AttributeError, match=f"has no attribute '{name}'; ."):
            getattr(OWNERS[kind], name)


@pytest.mark.parametrize(
    ("habit", "advice"),
    [
        ("df.day", "as in ['day']"),
        ("df.groupby('s').n", "as in ['n']"),
        ("df.shift()", "df['a'].shift(...)"),
        ("me['n'].fillna(0)", "use fill_null()"),
        ("df['s'].str.split().str[0]", "lists have .list"),
        ("df.groupby('s')['n'].agg(['min', 'max'])", "give each reduction a name"),
        ("df.groupby('s').agg({'n': ['min', 'max']})", "give each reduction a name"),
        ("df.groupby('s')['n'].transform('cumsum')", "['n'].cumsum()"),
        ("df.groupby(df['day'].dt.month)", "assign() the key first"),
        ("df['n'].value_counts(normalize=True)", "Column.value_counts() got an unexpected"),
        ("np.where(df['n'] > 0, 1, 0)", "ta.if_else takes nulls"),
        ("df['s'] + '-'", "f-string"),
        ("df['day'] < '2024-06-01'", "write a date or a datetime"),
        ("df['n'].idxmax()", "ascending=False"),
        ("df.groupby('s').nlargest(1)", "ascending=False"),
        ("df['s'].str.get_dummies()", "split('|')"),
        ("ta.to_timedelta(df['n'])", "for integers"),
        ("ta.stream(df).sort('n')", "collect() the stream first"),
        ("ta.stream(df).groupby('s').transform('n', 'sum')", "join() that frame"),
        ("ta.stream(df).nonsense", "'Stream' object has no attribute 'nonsense'"),
        ("df.nonsense", "has no attribute 'nonsense'"),
    ],
)
def test_advice(habit, advice):
    with pytest.raises((AttributeError, TypeError, ValueError), match=re.escape(advice)):
        eval(habit, {"df": df, "me": me, "np": np, "ta": ta})


@pytest.mark.parametrize("kind", ["Stream", "StreamGroupBy"])
def test_a_stream_refuses_every_window_with_advice_that_runs(kind):
    for name in (name for name in vars(GroupWindows) if not name.startswith("_")):
        with pytest.raises(AttributeError, match="needs all rows at once") as caught:
            getattr(OWNERS[kind], name)
        advice = re.search("; write (.*), or use map_batches", str(caught.value))[1]
        advice = advice.replace("groupby(...)", "groupby('s')").replace("['a']", "['n']")
        advice = advice.replace("rolling(...)", "rolling(2).sum()").replace("...", "")
        assert len(eval(advice, {"stream": ta.stream(df)})) == len(df)


def test_an_attribute_error_of_a_streams_source_arrives_as_it_is():
    def frames():
        yield df.nonsense

    with pytest.raises(AttributeError, match="'nonsense'"):
        _ = ta.stream(frames()).columns


def test_the_accessors_of_an_expression():
    with pytest.raises(AttributeError, match=r"\.str has no attribute 'pad'; use ljust"):
        ta.me["a"].str.pad(3)
    with pytest.raises(AttributeError, match=r"\.list has no attribute 'pad'$"):
        ta.me["a"].list.pad(3)


def test_the_advice_for_a_months_end_holds_when_the_clocks_change():
    zone = ZoneInfo("Europe/Berlin")
    times = [datetime(2024, 3, 30, 23, 30, tzinfo=zone), datetime(2021, 10, 31, 0, 30, tzinfo=zone)]
    advice = _habits.hint_for("DateMethods", "is_month_end").removeprefix("; write ")
    for col in ta.Column(times), ta.Column([time.date() for time in times]):
        assert eval(advice, {"col": col, "timedelta": timedelta}).to_pylist() == [False, True]
