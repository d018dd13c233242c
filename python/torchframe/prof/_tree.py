"""A recording's nodes as one array, with the sums and cuts that every view of them is made from.

Nothing here walks the tree. Each pass goes by pointer jumping (Wyllie, 1979): round k links every
node to its ancestor 2**k calls up, so a stack 4,000 deep takes 12 rounds of array arithmetic.
"""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from torchframe._cached import cached_property
from torchframe.prof._model import MEASURES, Node, Recording

__all__ = ["NODE", "Array", "Tree", "group", "sum_by"]

Array: TypeAlias = NDArray[Any]

NODE = np.dtype(list(Node.__annotations__.items()))


def group(*keys: Array) -> tuple[Array, Array]:
    """Group equal rows of `keys`. Gives the first row of each group, and each row's group."""
    order = np.lexsort(keys[::-1])
    starts = np.zeros(len(order), bool)
    starts[:1] = True
    for key in keys:
        ordered = key[order]
        starts[1:] |= ordered[1:] != ordered[:-1]
    groups = np.empty_like(order)
    groups[order] = np.cumsum(starts) - 1
    return order[starts], groups


def sum_by(groups: Array, values: Array, count: int = 0) -> Array:
    """The sum of `values` in each of at least `count` groups. Integers stay exact."""
    sums = np.zeros(max(count, groups.max(initial=-1) + 1), values.dtype)
    np.add.at(sums, groups, values)
    return sums


class Tree:
    """`tree["time"]` is that field of every node. A parent comes before its children."""

    def __init__(self, nodes: Array) -> None:
        self.nodes = nodes

    @classmethod
    def of(cls, recording: Recording) -> "Tree":
        nodes = np.fromiter(recording.nodes, NODE, len(recording.nodes))
        # Code that is compiled twice is still one function to its reader.
        seen: dict[object, int] = {}
        first = [seen.setdefault(function[:3], i) for i, function in enumerate(recording.functions)]
        nodes["function"] = np.array(first, int)[nodes["function"]]
        return cls(nodes)

    def __len__(self) -> int:
        return len(self.nodes)

    def __getitem__(self, field: str) -> Array:
        return self.nodes[field]

    def to_list(self) -> list[Node]:
        return list(map(Node._make, self.nodes.tolist()))

    def _jumps(self) -> Iterator[tuple[Array, Array]]:
        """For 1, 2, 4... calls up: the nodes with an ancestor that far up, and those ancestors."""
        above = self["parent"].copy()
        while len(below := np.flatnonzero(above >= 0)):
            ancestors = above[below]
            yield below, ancestors
            above[below] = above[ancestors]

    def sum_below(self, values: Array) -> Array:
        """For each node, the sum of `values` over it and all that it called."""
        sums = values.copy()
        for below, ancestors in self._jumps():
            np.add.at(sums, ancestors, sums[below])
        return sums

    def sum_above(self, values: Array) -> Array:
        """For each node, the sum of integer or boolean `values` over it and its callers."""
        sums = values.astype(int)
        for below, ancestors in self._jumps():
            sums[below] += sums[ancestors]
        return sums

    @cached_property
    def depth(self) -> Array:
        """1 for a root."""
        return self.sum_above(np.ones(len(self), int))

    @cached_property
    def span(self) -> tuple[Array, Array]:
        """Each node's place in depth-first order, and the place after its last descendant."""
        size = self.sum_below(np.ones(len(self), int))
        order = np.argsort(self["parent"], stable=True)
        parents = self["parent"][order]
        before = np.cumsum(size[order]) - size[order]
        elder_siblings = np.empty_like(size)
        elder_siblings[order] = before - before[np.searchsorted(parents, parents)]
        start = self.sum_above(elder_siblings + 1) - 1
        return start, start + size

    def outermost(self, groups: Array) -> Array:
        """Which nodes have no caller in their own group. Summing these counts a stack once."""
        start, end = (groups * len(self) + place for place in self.span)
        order = np.argsort(start)
        outer = np.ones(len(self), bool)
        outer[order[1:]] = start[order[1:]] >= np.maximum.accumulate(end[order[:-1]])
        return outer

    def of_threads(self, threads: Array) -> "Tree":
        """The nodes of the threads for which `threads` is true."""
        keep = threads[self["thread"]]
        return self if keep.all() else self._take(keep, np.cumsum(keep) - 1)

    def as_one_thread(self) -> "Tree":
        if len(np.unique(self["thread"])) <= 1:
            return self
        nodes = self.nodes.copy()
        nodes["thread"] = 0
        return Tree(nodes)._merged()

    def fold(self, keep: Array) -> "Tree":
        """The nodes in `keep`. Any other gives its measures and callees to its nearest kept caller.

        Without such a caller, its measures are left out and its callees become roots.
        """
        heir = np.where(keep, np.arange(len(self)), self["parent"])
        while len(unsettled := np.flatnonzero((heir >= 0) & ~keep[heir])):
            heir[unsettled] = heir[heir[unsettled]]
        counted = heir >= 0
        places = np.where(counted, (np.cumsum(keep) - 1)[heir], -1)
        folded = self._take(keep, places)
        for measure in MEASURES:
            folded.nodes[measure] = sum_by(places[counted], self[measure][counted])
        return folded._merged()

    def _merged(self) -> "Tree":
        """One node for each chain of calls. Each round compares chains twice as long."""
        firsts, chains = group(self["thread"], self["function"], self["line"])
        for below, ancestors in self._jumps():
            if len(firsts) == len(self):
                break
            earlier = np.full(len(self), -1)
            earlier[below] = chains[ancestors]
            firsts, chains = group(chains * (len(self) + 1) + earlier)
        keep = np.zeros(len(self), bool)
        keep[firsts] = True
        places = (np.cumsum(keep) - 1)[firsts[chains]]
        merged = self._take(keep, places)
        for field in (*MEASURES, "calls"):
            merged.nodes[field] = sum_by(places, self[field])
        return merged

    def _take(self, keep: Array, places: Array) -> "Tree":
        """The nodes in `keep`, with each parent moved to its entry in `places`."""
        nodes = self.nodes[keep]
        nodes["parent"] = np.where(nodes["parent"] >= 0, places[nodes["parent"]], -1)
        return Tree(nodes)
