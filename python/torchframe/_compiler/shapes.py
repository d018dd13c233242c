"""Any value as a few nodes, so that it can be an item of a list or a variable of a loop.

A *shape* says what a value may be: for each case, the shapes of its parts. A value of that shape
is *packed* into one node for each *leaf*, which is a number or a text, or a flag that says which
case holds. `(n, s or None)` has three leaves, and a list of such tuples is three lists.
"""

from collections.abc import Callable
from typing import Any

from torchframe._compiler.graph import ALL, EMPTY, Graph
from torchframe._compiler.registers import Cases, cases_of, fits_register, node_of, select, union
from torchframe._compiler.values import (
    ANY,
    CLASSES,
    NONE,
    STALE,
    Box,
    Choice,
    Collection,
    Constant,
    Handle,
    Known,
    Made,
    Scalar,
    Unsupported,
    Value,
    Vector,
)

__all__ = [
    "FLAG",
    "NULL_KEY",
    "VALUE",
    "Key",
    "Leaves",
    "Packer",
    "Shape",
    "Unpackable",
    "item_leaves",
    "join",
    "leaves_of",
    "merge_vectors",
    "only_type",
    "unpack",
]

# ("atom", type), ("handle", type, sample), ("constant", type, value), ("fixed", Value),
# ("record", type, length, keys), ("vector", type) or ("box", type).
Key = tuple[Any, ...]
Shape = dict[Key, tuple["Shape", ...]]

# A leaf's path is a key and a part's position for each level, and then a key and one of these.
FLAG, VALUE = "flag", "value"
Leaves = dict[tuple[Any, ...], int]

NULL_KEY: Key = ("constant", type(None), None)
_COUNT = ("count",)  # the leaf of a list whose items have none


class Unpackable(Unsupported):
    def __init__(self) -> None:
        super().__init__("a function or an iterator kept in a list")


def join(a: Shape, b: Shape) -> Shape:
    joined = dict(a)
    for key, parts in b.items():
        joined[key] = tuple(map(join, a[key], parts)) if key in a else parts
    return joined


def only_type(shape: Shape) -> type | None:
    """The type of a shape that is one Scalar."""
    key = next(iter(shape)) if len(shape) == 1 else ("",)
    return key[1] if key[0] == "atom" else None


def leaves_of(shape: Shape) -> dict[tuple[Any, ...], str]:
    """The register class of each leaf. None has no flag: it is the case when no other is."""
    leaves: dict[tuple[Any, ...], str] = {}
    for key, parts in shape.items():
        if len(shape) > 1 and key != NULL_KEY:
            leaves[key, FLAG] = "BIT"
        if key[0] in ("atom", "handle"):
            leaves[key, VALUE] = CLASSES[key[1]] if key[0] == "atom" else "INT"
        elif key[0] == "vector":
            leaves |= {(key, 0, *path): "LIST" for path in item_leaves(parts[0])}
        else:
            for i, part in enumerate(parts):
                leaves |= {(key, i, *path): each for path, each in leaves_of(part).items()}
    return leaves


def item_leaves(shape: Shape) -> dict[tuple[Any, ...], str]:
    return leaves_of(shape) or {_COUNT: "BIT"}


class Packer:
    """Without `since`, packs items of a list: a Box is copied, and sealed.

    With it, packs the variables of the loop that has this serial. What was made before the loop
    needs no node. A Box made within it is made again from its contents, so one holder may have it.
    """

    def __init__(self, graph: Graph, since: int | None = None) -> None:
        self._graph = graph
        self._since = since
        self._moved: set[Box] = set()

    def _under(self, rows: int, compute: Callable[[], Any]) -> Any:
        mask, self._graph.mask = self._graph.mask, rows
        try:
            return compute()
        finally:
            self._graph.mask = mask

    def _cases(self, value: Value, rows: int) -> Cases:
        return [case for case in cases_of(self._graph, value, rows) if case[1] is not ANY]

    def _split(self, value: Value, rows: int) -> tuple[Key, Value]:
        """A case's key, and the value that has its parts."""
        if isinstance(value, Scalar) or (isinstance(value, Constant) and fits_register(value)):
            return ("atom", value.type), value
        if isinstance(value, Constant):
            return ("constant", value.type, value.value), value
        if isinstance(value, Vector) or (
            isinstance(value, Collection) and value.type in (list, set)
        ):
            return ("vector", value.type), value
        if isinstance(value, Collection) and value.type is not frozenset:
            return ("record", value.type, len(value.items), value.keys), value
        if isinstance(value, Handle):
            return ("handle", value.type, value.sample), value
        older = isinstance(value, Made) and self._since is not None and value.serial < self._since
        if older or isinstance(value, Known) or (type(value) is Value and value is not STALE):
            return ("fixed", value), value
        if not isinstance(value, Box):
            raise Unpackable
        contents = self._under(rows, lambda: value.slot.read(self._graph))
        if self._since is not None and not value.sealed:
            return ("box", value.type), contents
        if not value.sealed:
            value.sealed = True
            for turn in self._graph.turns:  # an earlier line may change it on the next turn
                turn.unsettled |= value.serial < turn.serial
        return self._split(contents, rows)

    def shape_of(self, value: Value, rows: int) -> Shape:
        shape: Shape = {}
        for where, case in self._cases(value, rows):
            key, whole = self._split(case, where)
            parts: tuple[Shape, ...] = ()
            if isinstance(case, Box) and key[0] == "box":
                if case in self._moved:
                    raise Unpackable
                self._moved.add(case)
                parts = (self.shape_of(whole, where),)
            elif key[0] == "vector":
                parts = (Packer(self._graph).item_shape(whole, where),)
            elif isinstance(whole, Collection):
                parts = tuple(self.shape_of(item, where) for item in whole.items)
            shape = join(shape, {key: parts})
        return shape

    def item_shape(self, container: Value, rows: int) -> Shape:
        if isinstance(container, Vector):
            return container.shape
        assert isinstance(container, Collection)
        shape: Shape = {}
        for item in container.items:
            shape = join(shape, self.shape_of(item, rows))
        return shape

    def pack(self, value: Value, shape: Shape, rows: int) -> Leaves:
        """`shape` must include the value's own."""
        graph = self._graph
        found: dict[tuple[Any, ...], list[tuple[int, int]]] = {}
        for where, case in self._cases(value, rows):
            key, whole = self._split(case, where)
            found.setdefault((key, FLAG), []).append((where, ALL))
            for path, node in self._pack_case(key, whole, shape[key], where).items():
                found.setdefault((key, *path), []).append((where, node))
        leaves = {}
        for path, register in leaves_of(shape).items():
            cases = found.get(path, [])
            if path[1:] == (FLAG,) or register == "LIST":  # these are read in any case
                rest = graph.without(rows, union(graph, [where for where, _ in cases]))
                cases = cases + [(rest, graph.zero(register))] * (rest != EMPTY)
            leaves[path] = select(graph, register, cases) if cases else graph.zero(register)
        return leaves

    def _pack_case(self, key: Key, whole: Value, parts: tuple[Shape, ...], rows: int) -> Leaves:
        if key[0] in ("atom", "handle"):
            node = whole.node if isinstance(whole, Handle) else node_of(self._graph, whole)
            return {(VALUE,): node}
        if key[0] == "vector":
            packed = [Packer(self._graph).vector(whole, parts[0], rows).leaves]
        else:
            items = whole.items if isinstance(whole, Collection) and key[0] == "record" else [whole]
            packed = [self.pack(item, part, rows) for item, part in zip(items, parts, strict=False)]
        return {(i, *path): node for i, part in enumerate(packed) for path, node in part.items()}

    def vector(self, container: Value, shape: Shape, rows: int) -> Vector:
        """A Collection or a Vector as a Vector whose items have `shape`."""
        if isinstance(container, Vector):
            leaves = {
                path: container.leaves.get(path) or self._fill(container, path, rows)
                for path in item_leaves(shape)
            }
            return Vector(container.type, shape, leaves)
        assert isinstance(container, Collection)
        empty = self._graph.zero("LIST")
        vector = Vector(container.type, shape, dict.fromkeys(item_leaves(shape), empty))
        for item in container.items:
            vector = self.put(vector, item, rows, None)
        return vector

    def put(self, vector: Vector, item: Value, rows: int, position: int | None) -> Vector:
        """At a position, or else after the end. The vector's shape must include the item's."""
        packed = self.pack(item, vector.shape, rows)
        op, where = ("LIST_APPEND", ()) if position is None else ("LIST_WITH", (position,))
        leaves = {
            path: self._graph.emit(
                f"{op}_{register}", vector.leaves[path], *where, packed.get(path, EMPTY), mask=rows
            )
            for path, register in item_leaves(vector.shape).items()
        }
        return Vector(vector.type, vector.shape, leaves)

    def _fill(self, vector: Vector, path: tuple[Any, ...], rows: int) -> int:
        """A leaf that the vector lacks: zeros; or ones, for the flag of what was its only case."""
        shape, scope, depth, fill = vector.shape, 0, 1, 0
        for level in range(0, len(path) - 1, 2):
            key, part = path[level : level + 2]
            if key not in shape or part == FLAG:
                fill = int(key in shape)
                break
            if key[0] == "vector":
                scope, depth = level + 2, depth + 1
            shape = shape[key][part]
        like = next(node for its, node in vector.leaves.items() if its[:scope] == path[:scope])
        return self._graph.emit(
            "LIST_LIKE", like, self._graph.integer(fill), immediate=depth, mask=rows
        )


def merge_vectors(graph: Graph, group: Cases) -> Vector:
    """One Vector from containers of one type on disjoint rows."""
    packer = Packer(graph)
    shape: Shape = {}
    for where, container in group:
        shape = join(shape, packer.item_shape(container, where))
    vectors = [(where, packer.vector(container, shape, where)) for where, container in group]
    leaves = {
        path: select(graph, "LIST", [(where, vector.leaves[path]) for where, vector in vectors])
        for path in item_leaves(shape)
    }
    return Vector(group[0][1].type, shape, leaves)


def unpack(
    graph: Graph, shape: Shape, leaves: Leaves, box: Callable[[Value], Value] | None = None
) -> Value:
    """`box` makes a Box of its contents."""
    cases, rest = [], ALL
    keys = sorted(shape, key=lambda key: key == NULL_KEY)
    by_part: dict[tuple[Any, ...], Leaves] = {}
    for path, node in leaves.items():
        by_part.setdefault(path[:2], {})[path[2:]] = node
    for key in keys:
        where = rest if key is keys[-1] else graph.both(rest, leaves[key, FLAG])
        rest = graph.without(rest, where)
        parts = [by_part.get((key, i), {}) for i in range(len(shape[key]))]
        if key[0] == "vector":
            value: Value = Vector(key[1], shape[key][0], parts[0])
        elif key[0] in ("record", "box"):
            items = [unpack(graph, *pair, box) for pair in zip(shape[key], parts, strict=True)]
            value = box(items[0]) if box and key[0] == "box" else Collection(key[1], items, key[3])
        else:
            value = _unpack_whole(key, leaves)
        cases.append((where, value))
    return cases[0][1] if len(cases) == 1 else Choice(cases)


def _unpack_whole(key: Key, leaves: Leaves) -> Value:
    if key[0] == "atom":
        return Scalar(key[1], leaves[key, VALUE])
    if key[0] == "handle":
        return Handle(key[1], leaves[key, VALUE], key[2])
    return key[1] if key[0] == "fixed" else NONE if key == NULL_KEY else Constant(key[2])
