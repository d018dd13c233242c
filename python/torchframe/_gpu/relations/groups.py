"""Groups and group_and_reduce."""

from typing import Any

from torchframe._cached import cached_property
from torchframe._core import DataFrame, Groups, frame_from_parts, group_and_reduce
from torchframe._gpu.data import (
    GpuColumn,
    GpuFrame,
    cells_of,
    fetch,
    frame_of,
    is_long,
    on_host,
    parts_of,
    suits_device,
)
from torchframe._gpu.diversion import instead_of
from torchframe._gpu.relations.reductions import Request, has_kernel, reduce
from torchframe._gpu.relations.segments import find_segments, ids_by_row
from torchframe._gpu.relations.tallies import Segments
from torchframe._gpu.runtime import Vector
from torchframe._gpu.subsets import take
from torchframe._parts import row_numbers

__all__: list[str] = []


@instead_of(Groups)
class GpuGroups:
    """Stands for Groups. Each side finds them when it first needs them, and both number them alike.

    Keys that a device cannot hold are grouped on the host, and the groups' numbers are its key.
    """

    def __init__(self, keys: GpuFrame | DataFrame) -> None:
        self._keys = parts_of(keys)
        self._is_long = is_long(len(keys))
        self._needs_host = not all(suits_device(key.dtype) for key in self._keys.columns.values())

    @cached_property
    def _on_host(self) -> Groups:
        return Groups(frame_from_parts(fetch(self._keys.columns), self._keys.n_rows))

    @cached_property
    def _on_device(self) -> tuple[Segments, Vector]:
        keys: list[Any] = list(self._keys.columns.values())
        if self._needs_host:
            numbers = DataFrame({"id": row_numbers(len(self))})
            keys = [self._on_host.spread(numbers)["id"]]
        return find_segments([cells_of(key) for key in keys], self._keys.n_rows)

    def __len__(self) -> int:
        if self._is_long and not self._needs_host:
            return self._on_device[0].n_groups
        return len(self._on_host)

    def _takes_on_host(self, frame: GpuFrame) -> bool:
        """Where the host has the groups anyway, it has the work too, unless that needs a fetch."""
        columns = parts_of(frame).columns.values()
        return not self._is_long or (self._needs_host and all(c._host is not None for c in columns))

    def firsts(self, frame: GpuFrame) -> Any:
        if self._takes_on_host(frame):
            return on_host(self._on_host.firsts, frame)
        whole = frame_of(parts_of(frame))
        return whole if len(self) == len(frame) else take(whole, self._on_device[1])

    def spread(self, frame: GpuFrame) -> Any:
        if self._takes_on_host(frame):
            return on_host(self._on_host.spread, frame)
        return take(frame_of(parts_of(frame)), ids_by_row(self._on_device[0]))

    def gather(self, frame: GpuFrame) -> Any:
        return on_host(self._on_host.gather, frame)

    def merge_moments(self, moments: GpuColumn) -> Any:
        return on_host(self._on_host.merge_moments, moments)

    def reduce(self, *requests: Request) -> list[GpuColumn]:
        """After a fault the CPU does them all, and so words the error, if it is one."""
        ours = {i: r for i, r in enumerate(requests) if self._is_long and has_kernel(r)}
        made = reduce(self._on_device[0], list(ours.values())) if ours else None
        results = dict(zip(ours, made, strict=True)) if made else {}
        if rest := {i: r for i, r in enumerate(requests) if i not in results}:
            results.update(zip(rest, on_host(self._on_host.reduce, *rest.values()), strict=True))
        return [results[i] for i in range(len(requests))]


@instead_of(group_and_reduce)
def _group_and_reduce(
    keys: GpuFrame | DataFrame, requests: tuple[Request, ...]
) -> tuple[GpuGroups, list[GpuColumn]]:
    groups = GpuGroups(keys)
    return groups, groups.reduce(*requests)
