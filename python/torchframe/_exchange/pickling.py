"""Pickling and copying, in the format that docs/exchange.md describes.

Pickles refer to `load_column` and `load_frame` by name, so neither may ever move.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, SupportsIndex

import numpy as np

from torchframe import _core
from torchframe._core import Column, DataFrame
from torchframe._methods import method

__all__ = ["copy_column", "load_column", "load_frame"]

_VERSION = 1

# (format, length, validity, values, data, {name: node})
_Node = tuple[Any, ...]


def load_column(version: int, *payload: Any) -> Column:
    _check_version(version)
    with _reading():
        (node,) = payload
        return _assemble(node)


def load_frame(version: int, *payload: Any) -> DataFrame:
    _check_version(version)
    with _reading():
        nodes, n_rows, index, index_name = payload
        labels = None if index is None else _assemble(index)
        return _core.frame_from_parts(_assemble_all(nodes), n_rows, labels, index_name)


def copy_column(column: Column) -> Column:
    """The same values in memory of their own."""
    return _assemble(_describe(column, _copy_buffer))


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, OverflowError, BufferError, RecursionError) as error:
        raise ValueError(f"this pickle is damaged: {error}") from None


def _check_version(version: object) -> None:
    if type(version) is not int or version < 1:
        raise ValueError(f"this pickle is damaged: {version!r:.40} is not a format version")
    if version > _VERSION:
        raise ValueError(
            f"this pickle has format version {version!r}, but this torchframe reads only version "
            f"{_VERSION}; upgrade torchframe"
        )


def _describe(column: Column, wrap: Callable[[Any], object]) -> _Node:
    format, length, *buffers, children = _core.column_parts(column)
    wrapped = (None if buffer is None else wrap(buffer) for buffer in buffers)
    return format, length, *wrapped, {name: _describe(c, wrap) for name, c in children.items()}


def _assemble(node: _Node) -> Column:
    if not isinstance(node, tuple) or len(node) != 6:
        raise ValueError("a column must be a tuple of 6 items")
    format, length, validity, values, data, children = node
    return _core.column_from_parts(
        format, length, _frozen(validity), _frozen(values), _frozen(data), _assemble_all(children)
    )


def _assemble_all(nodes: dict[str, _Node]) -> dict[str, Column]:
    if not isinstance(nodes, dict):
        raise ValueError("named columns must be in a dict")
    return {name: _assemble(node) for name, node in nodes.items()}


def _frozen(buffer: Any) -> Any:
    """The buffer if nothing can write to it, else a copy.

    Its read-only flag proves nothing: pickle sets it on a view of whatever the caller passed.
    """
    if buffer is None:
        return None
    owner: object = memoryview(buffer)
    while isinstance(owner, memoryview):
        owner = owner.obj
    return buffer if type(owner) in (bytes, _core.Buffer) else _copy_buffer(buffer)


def _copy_buffer(buffer: Any) -> _core.Buffer:
    return _core.copy_columns(np.frombuffer(buffer, np.uint8))[0]


@method(DataFrame, Column)
def __reduce_ex__(self: DataFrame | Column, protocol: SupportsIndex) -> tuple[Any, ...]:
    """Support for pickle. From protocol 5 on, the buffers may travel out of band."""
    from pickle import PickleBuffer

    wrap: Callable[[Any], object] = PickleBuffer if protocol.__index__() >= 5 else bytes
    if isinstance(self, Column):
        return load_column, (_VERSION, _describe(self, wrap))
    columns, n_rows, index, index_name = _core.frame_parts(self)
    nodes = {name: _describe(column, wrap) for name, column in columns.items()}
    labels = None if index is None else _describe(index, wrap)
    return load_frame, (_VERSION, nodes, n_rows, labels, index_name)


@method(DataFrame, Column)
def __copy__(self: DataFrame | Column) -> DataFrame | Column:
    """A frame over the same columns. A column never changes, so it is its own copy."""
    return self if isinstance(self, Column) else _core.frame_from_parts(*_core.frame_parts(self))


@method(DataFrame, Column)
def __deepcopy__(self: DataFrame | Column, memo: object) -> DataFrame | Column:
    """A copy that holds its own rows alone, and shares no memory."""
    if isinstance(self, Column):
        return copy_column(self)
    columns, n_rows, index, index_name = _core.frame_parts(self)
    copies = {name: copy_column(column) for name, column in columns.items()}
    labels = None if index is None else copy_column(index)
    return _core.frame_from_parts(copies, n_rows, labels, index_name)
