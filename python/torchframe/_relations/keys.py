"""Columns as keys."""

from collections.abc import Iterable, Mapping, Set
from typing import Any

from torchframe._arguments import misfit
from torchframe._core import Column, DataFrame
from torchframe._operators import Deferred
from torchframe._types import Names

__all__ = ["keys_of", "listed_names"]


def keys_of(frame: DataFrame, names: Names, parameter: str) -> DataFrame:
    """The named columns, at least one, without the labels."""
    if isinstance(names, Deferred):
        raise TypeError(f"{parameter} takes names, not expressions; assign() the key first")
    if isinstance(names, Column):
        raise TypeError(
            f"{parameter} must be a column's name or a list of names, not Column; "
            "assign() the key first"
        )
    if isinstance(names, Mapping | Set) or not isinstance(names, Iterable):
        raise misfit(parameter, "a column's name or a list of names", names)
    listed = [names] if isinstance(names, str) else list(names)
    if not listed:
        raise ValueError(f"{parameter} must name at least one column")
    for name in listed:
        if not isinstance(name, str):
            raise misfit(f"each of {parameter}", "a column's name", name)
    return frame[listed].reset_index(drop=True)


def listed_names(names: Names, parameter: str) -> list[str]:
    """For a stream, whose columns may not be known yet."""
    several = isinstance(names, Iterable) and not isinstance(
        names, str | Mapping | Set | Column | Deferred
    )
    listed: list[Any] = list(names) if several else [names]
    if not all(isinstance(name, str) for name in listed):
        raise misfit(parameter, "a column's name or a list of names", names)
    return listed
