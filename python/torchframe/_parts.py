"""The columns and frames that operations build on their way to a result."""

from collections.abc import Callable, Mapping

import numpy as np

from torchframe._core import Column, DataFrame, column_from_parts, frame_from_parts
from torchframe._types import Data

__all__ = ["nulls", "on_rows", "row_numbers", "side_by_side", "with_columns"]


def nulls(length: int) -> Column:
    """Of the null type, which takes no memory."""
    return column_from_parts("n", length, None, None)


def row_numbers(length: int) -> Column:
    return Column(np.arange(length, dtype=np.int64), copy=False)


def side_by_side(*columns: Column) -> DataFrame:
    """Columns named by their positions."""
    named = {str(position): column for position, column in enumerate(columns)}
    return frame_from_parts(named, len(columns[0]))


def with_columns(frame: DataFrame, columns: Mapping[str, Column]) -> DataFrame:
    """Other columns for the same rows and labels."""
    return frame_from_parts(dict(columns), len(frame), frame.index, frame._index_name)


def on_rows(data: Data, operation: Callable[[DataFrame], DataFrame]) -> Data:
    """Applies an operation on a frame's rows to a frame or to a column."""
    if isinstance(data, DataFrame):
        return operation(data)
    return operation(frame_from_parts({"": data}, len(data)))[""]
