"""Operators and expressions. A row that fails sends all to the CPU, which finds the cause."""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

from torchframe import _core
from torchframe._core import Column
from torchframe._gpu import cells, subsets
from torchframe._gpu.data import (
    GpuColumn,
    GpuFrame,
    adopt,
    column_of,
    is_long,
    on_host,
    parts_of,
    suits_device,
)
from torchframe._gpu.diversion import instead_of
from torchframe._gpu.printing import Unprintable
from torchframe._gpu.programs import Program

__all__: list[str] = []


@instead_of(_core.calculate)
def _calculate(clauses: bytes, given: tuple[Any, ...], frame: Any) -> Any:
    # Only the columns that are named are worth fetching, should it come to that.
    operands = tuple(frame[x] if isinstance(x, str) else x for x in given)
    lengths = {len(x) for x in operands if isinstance(x, Column)}
    if len(lengths) == 1 and is_long(n_rows := lengths.pop()):
        result = _on_device(clauses, operands, n_rows)
        if result is not None:
            return result
    rows = None if frame is None else _core.frame_from_parts({}, len(frame))
    return on_host(_core.calculate, clauses, operands, rows)


def _on_device(clauses: bytes, operands: tuple[Any, ...], n_rows: int) -> GpuColumn | None:
    columns = {id(x): x for x in operands if isinstance(x, Column)}
    if not all(suits_device(x.dtype) for x in columns.values()):
        return None
    models = {key: cells.model_of(x.dtype, x.null_count > 0) for key, x in columns.items()}
    try:
        graph = _core.calculation_graph(
            clauses, tuple(models.get(id(x), x) for x in operands), None
        )
    except (TypeError, ValueError, OverflowError):  # an earlier clause's row might fail first
        return None
    if not isinstance(graph, tuple):
        is_column = graph is not None and isinstance(operands[graph], Column)
        return adopt(operands[graph or 0]) if is_column else None
    nodes, numbers, dtype = graph
    inputs = [operands[number] for number in numbers]
    try:
        outcome = Program(nodes, inputs, [dtype]).run(inputs, n_rows, room=0)
    except Unprintable:
        return None
    return outcome and column_of(subsets.with_validity(*outcome[0][0]))


@instead_of(_core.rows_present)
def _rows_present(frame: Any, in_all: bool) -> Any:
    columns = parts_of(frame).columns.values()
    deciding = [x for x in columns if x.null_count] if in_all else list(columns)
    if not deciding or not is_long(len(frame)):
        return NotImplemented
    return ~reduce(operator.or_ if in_all else operator.and_, (x.is_null() for x in deciding))


# ---- Recipes, which only save time on small batches ----


@instead_of(_core.prepare)
def _prepare(clauses: bytes, operands: tuple[Any, ...], frame: Any) -> None:
    return None


@instead_of(_core.follow_recipe)
def _follow_recipe(recipe: object, frame: GpuFrame) -> None:
    return None


@instead_of(_core.follow_recipes)
def _follow_recipes(
    values: dict[str, object], frame: Any, planned: type, compute: Callable[..., Any]
) -> Any:
    """The result is on the frame's device."""
    columns = {name: compute(name, value, frame) for name, value in values.items()}
    result = _core.frame_from_parts(columns, *_core.frame_parts(frame)[1:])
    return adopt(result) if isinstance(frame, GpuFrame) else result
