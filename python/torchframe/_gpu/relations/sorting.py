"""sort_rows."""

from typing import Any

from torchframe._core import frame_from_parts, sort_rows
from torchframe._gpu.data import (
    GpuFrame,
    cells_of,
    fetch,
    frame_of,
    is_long,
    parts_of,
    suits_device,
)
from torchframe._gpu.diversion import instead_of
from torchframe._gpu.relations import radix
from torchframe._gpu.runtime import Vector
from torchframe._gpu.subsets import take
from torchframe._parts import row_numbers

__all__: list[str] = []


@instead_of(sort_rows)
def _sort_rows(frame: GpuFrame, keys: GpuFrame, descending: bytes, nulls_first: bool) -> Any:
    parts, columns = parts_of(frame), parts_of(keys).columns.values()
    if not is_long(len(frame)) or not any(suits_device(c.dtype) for c in parts.columns.values()):
        return NotImplemented
    if not all(suits_device(column.dtype) for column in columns):
        return take(frame, _order_on_host(keys, descending, nulls_first))
    directed = zip(map(cells_of, columns), map(bool, descending), strict=True)
    words = radix.encode(directed, nulls_first)
    return take(frame, radix.sort_by(words, len(frame))[0]) if words else frame_of(parts)


def _order_on_host(keys: GpuFrame, descending: bytes, nulls_first: bool) -> Vector:
    """Only the keys are fetched, and only the order is sent back."""
    rows = frame_from_parts({"row": row_numbers(len(keys))}, len(keys))
    return cells_of(sort_rows(rows, fetch(keys), descending, nulls_first)["row"]).values
