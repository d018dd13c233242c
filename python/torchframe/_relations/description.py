"""describe."""

from collections.abc import Iterable
from typing import Any, Literal

from torchframe import dtypes as dt
from torchframe._arguments import as_real, misfit
from torchframe._core import Column, DataFrame, frame_from_parts, frame_parts
from torchframe._methods import method
from torchframe._relations.reductions import ask, run
from torchframe._types import FLOATS, INTEGERS, is_time

__all__: list[str] = []

_QUARTILES = (0.25, 0.5, 0.75)
_MEASURES = INTEGERS | FLOATS


@method(DataFrame)
def describe(
    self: DataFrame,
    *,
    percentiles: Iterable[float] = _QUARTILES,
    include: Literal["all"] | None = None,
) -> DataFrame:
    """Statistics of the columns of numbers, as float64, in rows labelled by their names.

    The other columns are described too, as text, with `include="all"` or if there are no numbers.
    """
    if include not in (None, "all"):
        raise ValueError(f"include must be None or 'all', not {include!r}; select columns with []")
    quantiles = _quantiles(percentiles)
    columns = frame_parts(self)[0]
    if not include:
        columns = {name: c for name, c in columns.items() if c.dtype in _MEASURES} or columns
    found = {
        name: _of_numbers(column, quantiles) if column.dtype in _MEASURES else _of_others(column)
        for name, column in columns.items()
    }
    order = ["count", "unique", "top", "freq", "mean", "std", "min", *quantiles, "max"]
    metrics = [metric for metric in order if any(metric in some for some in found.values())]
    described = {
        name: Column(
            [found[name].get(metric) for metric in metrics],
            dt.float64 if column.dtype in _MEASURES else dt.string,
        )
        for name, column in columns.items()
    }
    return frame_from_parts(described, len(metrics), Column(metrics, dt.string), "metric")


@method(Column, name="describe")
def describe_values(self: Column, *, percentiles: Iterable[float] = _QUARTILES) -> DataFrame:
    """What `DataFrame.describe` gives for this column, under the name "value"."""
    return describe(DataFrame({"value": self}), percentiles=percentiles)


def _quantiles(percentiles: Iterable[float]) -> dict[str, float]:
    """By label, in ascending order."""
    if not isinstance(percentiles, Iterable):
        raise misfit("percentiles", "a list such as [0.1, 0.9]", percentiles)
    fractions = sorted(as_real("a percentile", fraction) for fraction in percentiles)
    if not all(0 <= fraction <= 1 for fraction in fractions):
        raise ValueError(f"percentiles must lie between 0 and 1, but they are {fractions}")
    return {f"{100 * fraction:.15g}%": fraction for fraction in fractions}


def _of_numbers(column: Column, quantiles: dict[str, float]) -> dict[str, Any]:
    requests = {how: ask(how, column, None) for how in ("count", "mean", "std", "min", "max")}
    requests |= {label: ask("quantile", column, None, q) for label, q in quantiles.items()}
    _, results = run(frame_from_parts({}, len(column)), requests.values())
    return {metric: result[0] for metric, result in zip(requests, results, strict=True)}


def _of_others(column: Column) -> dict[str, Any]:
    found: dict[str, Any] = {"count": column.count()}
    if is_time(column.dtype):
        found |= {"min": column.min(), "max": column.max()}
    else:
        counts = column.value_counts(drop_null=True)
        top, freq = counts[0] if len(counts) else (None, None)
        found |= {"unique": len(counts), "top": top, "freq": freq}
    return {metric: None if value is None else str(value) for metric, value in found.items()}
