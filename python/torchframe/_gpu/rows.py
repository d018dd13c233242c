"""map and filter.

A kernel runs every row, and the host then interprets, in order, those that it handed back, as
csrc/python/rows/execute.c does for the CPU. Kernels have no side effects, so until the first such
row is interpreted the whole call can still be left to the CPU.
"""

from typing import Any, NamedTuple

import numpy as np

from torchframe import _core
from torchframe import dtypes as dt
from torchframe._compiler import Compilation
from torchframe._compiler.outputs import LEAF, Layout
from torchframe._core import Column
from torchframe._explain import Explanation
from torchframe._gpu import cells, runtime, subsets
from torchframe._gpu.cells import Cells
from torchframe._gpu.data import (
    GpuColumn,
    GpuFrame,
    Parts,
    adopt,
    column_of,
    fetch,
    frame_of,
    is_long,
    parts_of,
    suits_device,
)
from torchframe._gpu.indexing import choose
from torchframe._gpu.methods import call_on_host
from torchframe._gpu.printing import Unprintable
from torchframe._gpu.programs import Output, Program
from torchframe._gpu.runtime import Vector
from torchframe._methods import method
from torchframe._parts import nulls
from torchframe._types import NUMBERS, Array

__all__: list[str] = []

_Data = GpuColumn | GpuFrame

_TIMES = {"date": dt.date, "Timestamp": dt.Timestamp("us"), "Duration": dt.Duration("us")}
_RESULT_TYPES = {str(dtype): dtype for dtype in NUMBERS} | _TIMES

# If more rows than these are handed back, interpreting them takes longer than moving all would.
_LEAST_ROOM, _SHARE_OF_ROOM = 1024, 32


class _Call(NamedTuple):
    data: _Data
    filters: bool
    function: Any
    columns: Any = None
    na_action: Any = None
    dtype: Any = None
    compile: Any = "auto"


# ---- The methods ----


@method(GpuColumn)
def map(self: _Data, fn: Any, **options: Any) -> Any:
    result = _attempt(self, False, fn, options)
    if result is None:
        return call_on_host("map", _narrow(self, options.get("columns")), fn, **options)
    return result


@method(GpuFrame, name="map")
def _map_frame(self: GpuFrame, fn: Any, **options: Any) -> Any:
    # A short cut for the smallest calls, in which every step counts.
    table = self._table
    if table.n_rows >= runtime.least_rows or table.host is None:
        return map(self, fn, **options)
    result = table.host.map(fn, **options)
    return GpuColumn(result) if type(result) is Column else adopt(result)


@method(GpuColumn, GpuFrame)
def filter(self: _Data, fn: Any, **options: Any) -> Any:
    result = None if "dtype" in options else _attempt(self, True, fn, options)
    return call_on_host("filter", self, fn, **options) if result is None else result


@method(GpuColumn, GpuFrame)
def explain(self: Any, fn: Any, columns: Any = None, **options: Any) -> Explanation:
    explanation: Explanation = call_on_host("explain", self[:0], fn, columns, **options)  # checks
    try:
        job = _Job(_Call(self, False, fn, columns, **options))
        outcome = job.program.run(job.inputs, len(self), job.room)
        if outcome is None:
            raise Unprintable("hands too many rows back to the interpreter")
        explanation = Explanation(fn, job.compilation, len(outcome[1]), len(self))
        explanation._place("gpu", "It runs on the GPU, as one kernel.")
    except Unprintable as reason:
        explanation = call_on_host("explain", _narrow(self, columns), fn, columns, **options)
        explanation._place("cpu", f"It runs on the CPU, because it {reason}.")
    return explanation


def _narrow(data: Any, columns: Any) -> Any:
    """Without the columns that a function is not given, so that those need not be fetched."""
    is_listed = isinstance(data, GpuFrame) and isinstance(columns, list | tuple) and columns
    if is_listed and all(name in data for name in columns):
        return data[list(dict.fromkeys(columns))]
    return data


def _attempt(data: _Data, filters: bool, function: Any, options: dict[str, Any]) -> Any:
    """None leaves the call to the host, and so does an option that is at fault."""
    is_wanted = is_long(len(data)) and options.get("compile") != "never"
    if not is_wanted or options.keys() - _Call._field_defaults:
        return None
    call = _Call(data, filters, function, **options)
    try:
        job = _Job(call)
    except Unprintable:
        return None
    is_allowed = call.compile == "auto" or (
        call.compile == "always" and not job.compilation.interpreted_lines
    )
    return job.run() if is_allowed else None


# ---- One call ----


def _model(column: GpuColumn) -> Column:
    """One that compiles the same. No kernel reads a host's column, so any part of one will do."""
    if suits_device(column.dtype):
        return cells.model_of(column.dtype, column.null_count > 0)
    model: Column = fetch(column).take([0, 0])
    return model


def _leaves(layout: Layout) -> list[Layout]:
    leaves: list[Layout] = [layout] if layout[0] == LEAF else layout[6]
    if any(leaf[0] != LEAF for leaf in leaves):
        raise Unprintable("returns nested values")
    return leaves


class _Job:
    """Raises Unprintable for a call that needs the CPU."""

    def __init__(self, call: _Call) -> None:
        self.call, data = call, call.data
        if not is_long(len(data)):
            raise Unprintable(f"has fewer than {runtime.least_rows:,} rows to work on")
        if isinstance(data, GpuColumn):
            model, arguments = _model(data), [data]
        else:
            parts = parts_of(data)._replace(labels=None, labels_name=None)
            model = _core.frame_from_parts(*parts.convert(_model, 2))  # type: ignore[assignment]
        found = _core.plan_rows(model, *call[1:6])
        if not found:
            raise Unprintable("reads something that keeps changing")
        self.plan, compilation, needs_builder = found
        if isinstance(data, GpuFrame):
            names = parts.columns if call.columns is None else call.columns
            arguments = [parts.columns[name] for name in names]
        self.inputs = [arguments[position] for position, _, _ in compilation.inputs]
        self.program = self._print(compilation)
        if needs_builder:
            raise Unprintable("returns values that must be converted to the dtype")
        self.compilation: Compilation = compilation
        self.layout: Layout = compilation.layout
        can_patch = all(_core.TYPE_NAMES[x] not in _TIMES for x, _ in compilation.outputs)
        self.room = _LEAST_ROOM + len(data) // _SHARE_OF_ROOM if can_patch else 0

    def _print(self, compilation: Compilation) -> Program:
        if not compilation.printed:
            if compilation.layout is None:
                raise Unprintable("needs the interpreter for every row")
            names = [("List" if depth else _core.TYPE_NAMES[x]) for x, depth in compilation.outputs]
            if not _RESULT_TYPES.keys() >= set(names):
                raise Unprintable("returns text or lists")
            _leaves(compilation.layout)
            types = [_RESULT_TYPES[name] for name in names]
            compilation.printed.append(Program(compilation.nodes, self.inputs, types))
        program: Program = compilation.printed[0]
        return program

    def run(self) -> Any:
        call = self.call
        data = call.data if isinstance(call.data, GpuColumn) else GpuFrame(call.data._table)
        outcome = self.program.run(self.inputs, len(data), self.room)
        if outcome is None:
            return None
        outputs, rows = outcome
        if len(rows):
            positions = runtime.upload(rows)
            patches, (n_done, stand, pending) = _core.patch_rows(
                self.plan,
                fetch(subsets.take(data, positions)),
                call.function,
                call.columns,
                Column(rows),
            )
            outputs = self._patch(outputs, patches, positions)
            if not stand:
                row = rows[n_done] if pending else rows[n_done - 1] + 1
                return self._resume(data, outputs, int(row), pending)
        return self._finish(data, outputs)

    def _patch(self, outputs: list[Output], patches: list[Column], rows: Vector) -> list[Output]:
        for output, patch in zip(outputs, patches, strict=True):
            subsets.scatter(cells.upload(patch).values, rows, output.values)
        for _, k, *_ in _leaves(self.layout):  # the other outputs are flags, which have no nulls
            if outputs[k].valid is None and patches[k].null_count:
                valid = subsets.spaced(runtime.upload(np.ones(1, bool)), 0, len(outputs[k].values))
                outputs[k] = outputs[k]._replace(valid=valid)
            if outputs[k].valid is not None:
                present: Array = ~patches[k].is_null().to_numpy()
                subsets.scatter(runtime.upload(present), rows, outputs[k].valid)
        return outputs

    def _resume(self, data: _Data, outputs: list[Output], row: int, pending: Any) -> Any:
        """From `row` on the kernel's results are of no use, and the host interprets the rest."""
        columns = tuple(cells.download(Cells(*output)) for output in outputs)
        call = self.call
        return adopt(
            _core.resume_rows(
                self.plan, fetch(data), call.function, call.columns, columns, row, *pending
            )
        )

    # ---- As csrc/python/rows/finish.c ----

    def _finish(self, data: _Data, outputs: list[Output]) -> Any:
        form, values, present, _, _, names, children = self.layout
        if self.call.filters:
            return choose(data, column_of(Cells(dt.boolean, outputs[values].values)))
        if form == LEAF:
            return self._finish_leaf(self.layout, outputs)
        if not self.compilation.typed and not subsets.count_flags(outputs[present].values):
            return GpuColumn(nulls(len(data)))
        columns = [self._finish_leaf(child, outputs) for child in children]
        labels = parts_of(data)[2:] if isinstance(data, GpuFrame) else ()
        return frame_of(Parts(dict(zip(names, columns, strict=True)), len(data), *labels))

    def _finish_leaf(self, leaf: Layout, outputs: list[Output]) -> Any:
        """Its type goes by the values that there were, not by those that there might have been."""
        wide: Any = column_of(subsets.with_validity(*outputs[leaf[1]]))
        bools, ints = (0 if k < 0 else subsets.count_flags(outputs[k].values) for k in leaf[3])
        n_values = len(wide) - wide.null_count
        if self.compilation.typed or n_values > bools + ints:
            return wide
        if n_values == 0:
            return GpuColumn(nulls(len(wide)))
        return wide.cast(dt.int64) if ints else wide != 0
