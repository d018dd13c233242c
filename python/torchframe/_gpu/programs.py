"""Runs a printed graph on columns: what row functions and calculations have in common."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from torchframe import dtypes as dt
from torchframe._compiler.graph import Node
from torchframe._core import Column
from torchframe._gpu import cells, runtime
from torchframe._gpu.cells import Cells
from torchframe._gpu.data import GpuColumn, cells_of
from torchframe._gpu.printing import Port, Unprintable, print_kernel
from torchframe._gpu.runtime import Kernels, Vector, blocks_for
from torchframe._types import Array

__all__ = ["Output", "Program"]

_WAVE = 1 << 22  # rows in a launch of a program that loops; Ctrl-C is heard between launches


class Output(NamedTuple):
    """Cells that are still being written."""

    dtype: dt.DType
    values: Vector
    valid: Vector | None


class Program:
    """Raises Unprintable for a graph that needs the CPU."""

    def __init__(
        self,
        nodes: Sequence[Node],
        inputs: Sequence[GpuColumn | Column],
        outputs: Sequence[dt.DType],
    ) -> None:
        ports = [Port(cells.layout_of(_storage(x.dtype)), x.null_count > 0) for x in inputs]
        self._outputs = [(dtype, _storage(dtype)) for dtype in outputs]
        layouts = [cells.layout_of(storage) for _, storage in self._outputs]
        self.printed = print_kernel(nodes, ports, layouts)

    def run(
        self, inputs: Sequence[GpuColumn | Column], n_rows: int, room: int
    ) -> tuple[list[Output], Array] | None:
        """The outputs, and in order the rows handed back; None if those are more than `room`."""
        printed, kernels = self.printed, Kernels(self.printed.source)
        read = [cells_of(inputs[k]) for k in printed.reads]
        outputs = [
            Output(
                dtype,
                runtime.empty(n_rows, storage),
                runtime.empty(n_rows, bool) if k in printed.nullable else None,
            )
            for k, (dtype, storage) in enumerate(self._outputs)
        ]
        columns: list[Cells | Output] = [*read, *outputs]
        vectors = [vector for x in columns for vector in (x.values, x.valid)]
        listed = runtime.zeros(1 + room, np.int64)  # the count, and then the rows
        wave, count = _WAVE if printed.loops else n_rows, 0
        for start in range(0, n_rows, wave):
            end = min(start + wave, n_rows)
            n_blocks = blocks_for(-(-(end - start) // printed.at_once))
            kernels.launch(
                "run_rows", n_blocks, start, end, listed, room, *vectors, *printed.constants
            )
            count = int(runtime.download(listed[:1])[0])
            if count > room:
                return None
        rows = runtime.download(listed[1 : 1 + count]) if count else np.empty(0, np.int64)
        return outputs, np.sort(rows)


def _storage(dtype: dt.DType) -> np.dtype[np.generic]:
    storage = cells.storage_of(dtype)
    if storage is None:
        raise Unprintable(f"reads a column of {dtype}, which stays on the host")
    return storage
