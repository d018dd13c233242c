"""The frames that go into `df.dcor` and come out of it."""

import operator
import warnings
from functools import reduce
from typing import Any

import numpy as np

from torchframe import _core, dtypes
from torchframe._core import Column, DataFrame, DType
from torchframe._exchange import numpy_in
from torchframe._types import FLOATS, Array

__all__ = ["as_matrix", "as_ranking", "split", "warn_of_scarce"]

_FEW_VALUES = 50  # independent normal samples of this size have a dcor of about 0.25
_NOT_NUMERIC = (dtypes.Carried, dtypes.List, dtypes.Map, dtypes.Struct)


def split(frame: DataFrame, target: Any, numeric_only: bool) -> tuple[Any, ...]:
    """The columns to correlate, and then the target, if there is one."""
    frame = DataFrame(frame)  # on the host, where samples are checked
    named = [target] if isinstance(target, str) else target
    if isinstance(named, list | tuple) and named and all(isinstance(name, str) for name in named):
        target = frame[target if isinstance(target, str) else list(named)]
    else:
        named = ()
    kinds = {name: dtype for name, dtype in frame.dtypes.items() if name not in named}
    for name, dtype in kinds.items():
        if not (numeric_only or _is_numeric(dtype)):
            held = "text" if dtype == dtypes.string else dtype
            raise TypeError(
                f"column {name!r} of the frame holds {held}, but distances need numbers; "
                "pass numeric_only=True to leave such columns out"
            )
    names = [name for name, dtype in kinds.items() if _is_numeric(dtype)]
    if not names:
        raise ValueError("the frame has no columns to correlate")
    return (frame[names],) if target is None else (frame[names], target)


def as_matrix(names: list[str], correlations: Array) -> DataFrame:
    rows = correlations.reshape(len(names), len(names))
    columns = {name: _column(row) for name, row in zip(names, rows, strict=True)}
    return _core.frame_from_parts(columns, len(names), Column(names))


def as_ranking(names: list[str], correlations: Array) -> DataFrame:
    order = np.argsort(-correlations, stable=True)  # which puts NaN last
    return DataFrame({"column": names, "dcor": _column(correlations)}).take(order)


def warn_of_scarce(frame: DataFrame, target: Any, correlations: Array) -> None:
    """A handful of values correlate by chance, and a ranking does not show how many there were."""
    rows = _complete_rows(target)
    usable = frame if rows is None else frame[rows]
    limit = min(_FEW_VALUES, len(frame) / 10, len(usable))  # a scarce target favours no column
    scarce = []
    for name, correlation in zip(frame.columns, correlations, strict=True):
        if correlation > 0 and (count := _is_present(usable[name]).sum()) < limit:
            scarce.append(f"{name!r} has {count}")
    if scarce:
        more = f", and {len(scarce) - 5} more columns as few" if len(scarce) > 5 else ""
        among = f"{len(usable)} rows" + ("" if rows is None else " that have a target")
        warnings.warn(
            f"column {', '.join(scarce[:5])} values in {among}{more}; so few can rank "
            "high by chance. Drop such columns, or confirm them with dcor_test",
            stacklevel=3,
        )


def _is_present(column: Column) -> Column:
    return (column == column).fill_null(False) if column.dtype in FLOATS else ~column.is_null()


def _complete_rows(target: Any) -> Column | None:
    """A mask, if the target is a column or a frame with gaps."""
    if not isinstance(target, Column | DataFrame):
        return None
    parts = DataFrame({"": target} if isinstance(target, Column) else target)  # on the host
    rows: Column = reduce(operator.and_, (_is_present(parts[name]) for name in parts.columns))
    return None if rows.all() else rows


def _column(correlations: Array) -> Column:
    return numpy_in.column(correlations, False, np.isnan(correlations))


def _is_numeric(dtype: DType) -> bool:
    return dtype not in (dtypes.string, dtypes.binary) and not isinstance(dtype, _NOT_NUMERIC)
