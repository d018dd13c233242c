"""Operations on whole tables, and the steps of `functional`, beside Polars or NumPy."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from polars.testing import assert_series_equal

import torchframe as ta
from harness import Report, race, take_turns
from torchframe import functional

ROWS = 10_000_000
WITHIN = 1 / 1.5

Work = Callable[[], Any]


def _compare(
    report: Report,
    work: str,
    ours: Work,
    polars: Work,
    numpy: Work | None = None,
    *,
    tolerance: float | None = 0,
) -> None:
    """Without a tolerance the results differ by design, as random rows do, and are only timed."""
    peers = {"Polars": polars} | ({"NumPy": numpy} if numpy else {})
    if tolerance is None:
        times = race({"ours": lambda: len(ours())}, yardsticks=peers)
    else:
        times = race({"ours": ours} | peers, tolerance=tolerance)
    fastest = min(peers, key=times.__getitem__)
    report.ratio(work, times["ours"], fastest, times[fastest], WITHIN)


def _both(columns: dict[str, Any]) -> tuple[ta.DataFrame, pl.DataFrame]:
    table = pa.table(columns)
    return ta.DataFrame(table), pl.DataFrame(table)


def _data() -> tuple[ta.DataFrame, pl.DataFrame]:
    random = np.random.default_rng(0)
    ids = random.integers(0, 100_000, ROWS)
    return _both(
        {
            "id": ids,
            "x": random.random(ROWS),
            "gaps": pa.array(random.random(ROWS), mask=random.random(ROWS) < 0.1),
            "user": pa.array([f"user_{n}" for n in range(100_000)], pa.large_string()).take(ids),
        }
    )


def _lists(least: int) -> tuple[ta.DataFrame, pl.DataFrame]:
    random = np.random.default_rng(0)
    offsets = np.cumsum([0, *random.integers(least, 11 - least, ROWS // 5)])
    lists = pa.LargeListArray.from_arrays(offsets, random.integers(0, 100_000, offsets[-1]))
    return _both({"row": np.arange(len(lists)), "ids": lists})


def table_operations(report: Report) -> None:
    ours, theirs = _data()
    numbers = ["id", "x", "gaps"]
    for kind, names in ("numbers", numbers), ("with text", ours.columns):
        _rows(report, kind, ours[names], theirs[names])
    _stacks(report, ours[numbers], theirs[numbers])
    _compare(
        report,
        "describe, numbers",
        ours[numbers].describe,
        theirs[numbers].describe,
        tolerance=None,
    )
    _explode(report, "explode, lists of 1 to 9", *_lists(1))
    _explode(report, "explode, lists of 0 to 10", *_lists(0))
    for name in "id", "x":
        sums = ours[name].cumsum, theirs[name].cum_sum, theirs[name].to_numpy().cumsum
        _compare(report, f"cumsum, {ours[name].dtype}", *sums, tolerance=1e-4)
    gaps = ours["gaps"].cumsum, theirs["gaps"].cum_sum
    _compare(report, "cumsum, with nulls", *gaps, tolerance=None)


def reductions(report: Report) -> None:
    ours, theirs = _data()
    for name, kind in ("id", "int64"), ("x", "float64"), ("gaps", "with nulls"):
        for how in "sum", "min", "std", "median":
            calls = getattr(ours[name], how), getattr(theirs[name], how)
            _compare(report, f"{how}, {kind}", *calls, tolerance=1e-6)
    for name, kind in ("id", "int64"), ("user", "text"):
        _compare(report, f"nunique, {kind}", ours[name].nunique, theirs[name].n_unique)
        some = ours[name][:1000].to_pylist()
        masks = partial(ours[name].isin, some), partial(theirs[name].is_in, some)
        _compare(report, f"isin, {kind}", *masks)


def windows(report: Report) -> None:
    ours, theirs = _data()
    steps: dict[str, tuple[Callable[[Any], Any], pl.Expr]] = {
        "shift": (lambda x: x.shift(), pl.col("x").shift()),
        "diff": (lambda x: x.diff(), pl.col("x").diff()),
        "cummax": (lambda x: x.cummax(), pl.col("x").cum_max()),
        "rank": (lambda x: x.rank(), pl.col("x").rank()),
        "rolling mean": (lambda x: x.rolling(20).mean(), pl.col("x").rolling_mean(20)),
        "rolling std": (lambda x: x.rolling(20).std(), pl.col("x").rolling_std(20)),
        "rolling max": (lambda x: x.rolling(20).max(), pl.col("x").rolling_max(20)),
    }
    for name, (step, expression) in steps.items():
        calls = partial(step, ours["x"]), partial(theirs.select, expression)
        _compare_windows(report, name, *calls)
    for name in "shift", "rank", "rolling mean":
        step, expression = steps[name]
        _compare_windows(
            report,
            f"{name}, within 100,000 groups",
            lambda step=step: step(ours.groupby("id")["x"]),
            partial(theirs.select, expression.over("id")),
        )


def _compare_windows(report: Report, work: str, ours: Work, polars: Work) -> None:
    """Polars' shift gives two chunks and copies nothing, so it is asked for one, as ours is."""

    def theirs() -> pl.Series:
        return polars().to_series().rechunk()

    assert_series_equal(
        pl.Series(ours()), theirs(), check_names=False, check_dtypes=False, abs_tol=1e-9
    )
    times = take_turns({"ours": ours, "Polars": theirs}, rounds=3)
    report.ratio(work, times["ours"], "Polars", times["Polars"], None)


def _rows(report: Report, kind: str, ours: ta.DataFrame, theirs: pl.DataFrame) -> None:
    half = ROWS // 2
    _compare(
        report,
        f"concat, {kind}",
        lambda: ta.concat([ours[half:], ours[:half]])["x"],
        lambda: pl.concat([theirs[half:], theirs[:half]], rechunk=True)["x"],
    )
    _compare(
        report,
        f"drop_null, {kind}",
        lambda: ours.drop_null()["x"],
        lambda: theirs.drop_nulls()["x"],
    )
    for count in ROWS, ROWS // 100:
        _compare(
            report,
            f"{'shuffle' if count == ROWS else 'sample of 1%'}, {kind}",
            lambda count=count: ours.sample(count, seed=0),
            lambda count=count: theirs.sample(count, shuffle=True, seed=0),
            tolerance=None,
        )


def _stacks(report: Report, ours: ta.DataFrame, theirs: pl.DataFrame) -> None:
    starts = range(0, 100_000, 100)
    our_parts, their_parts = ([df[at : at + 100] for at in starts] for df in (ours, theirs))
    _compare(
        report,
        "concat, 1,000 frames of 100 rows",
        lambda: ta.concat(our_parts)["x"],
        lambda: pl.concat(their_parts, rechunk=True)["x"],
    )
    arrays = [theirs["id"].to_numpy()[: ROWS // 2].astype(name) for name in ("int32", "int64")]
    columns, frames = [ta.Column(a) for a in arrays], [pl.DataFrame({"id": a}) for a in arrays]
    _compare(
        report,
        "concat, int32 with int64",
        lambda: ta.concat(columns),
        lambda: pl.concat(frames, how="vertical_relaxed", rechunk=True)["id"],
        lambda: np.concatenate(arrays),
    )


def _explode(report: Report, work: str, ours: ta.DataFrame, theirs: pl.DataFrame) -> None:
    _compare(
        report,
        work,
        lambda: ours.explode("ids")["row"],
        lambda: theirs.explode("ids", empty_as_null=True, keep_nulls=True)["row"],
    )


def feature_steps(report: Report) -> None:
    ours, theirs = _data()
    for count in 10, 1000:
        borders = np.linspace(0, 1, count)
        _compare(
            report,
            f"bucketize, {count} borders",
            lambda borders=borders: functional.bucketize(ours["x"], borders),
            lambda borders=borders: pl.Series(borders).search_sorted(theirs["x"], side="left"),
            lambda borders=borders: borders.searchsorted(theirs["x"].to_numpy()),
        )
    for name, kind in ("id", "int64"), ("user", "text"):
        _compare(
            report,
            f"hash_bucket, {kind}",
            lambda name=name: functional.hash_bucket(ours[name], 1_000_003),
            lambda name=name: theirs.select(pl.col(name).hash() % 1_000_003),
            tolerance=None,
        )
    _scaling(report, ours["x"], theirs["x"])
    _codes(report, ours["user"], theirs["user"])
    our_lists, their_lists = (frame["ids"] for frame in _lists(0))
    _compare(
        report,
        "firstx, 3 of up to 10",
        lambda: functional.firstx(our_lists, 3),
        lambda: their_lists.list.head(3),
        tolerance=None,
    )


def _scaling(report: Report, ours: ta.Column, theirs: pl.Series) -> None:
    def to_0_1(x: Any) -> Any:
        low = x.min()
        return (x - low) / (x.max() - low)

    def standardize(x: Any) -> Any:
        return (x - x.mean()) / x.std(ddof=1)

    for step, formula in (functional.scale_to_0_1, to_0_1), (functional.standardize, standardize):
        calls = partial(step, ours), partial(formula, theirs), partial(formula, theirs.to_numpy())
        _compare(report, step.__name__, *calls, tolerance=1e-9)


def _codes(report: Report, ours: ta.Column, theirs: pl.Series) -> None:
    def positions(among: pl.Series) -> pl.Series:  # sooner than a cast to Enum, or a join
        return theirs.replace_strict(among, np.arange(len(among)))

    known, their_known = functional.vocabulary(ours), theirs.unique().sort()
    _compare(
        report,
        "encode, 100,000 known texts",
        lambda: functional.encode(ours, known),
        lambda: positions(their_known),
    )
    _compare(
        report,
        "encode, finding the vocabulary",
        lambda: functional.encode(ours),
        lambda: positions(theirs.unique().sort()),
    )
