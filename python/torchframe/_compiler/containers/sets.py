"""Sets. One that the function makes is a list of all that was added to it, repeats included.

That cannot tell the order in which Python would give its members, so nothing here depends on it.
"""

from functools import partial

from torchframe._compiler.choices import each, node_of
from torchframe._compiler.coercions import truth
from torchframe._compiler.containers import sequences
from torchframe._compiler.containers.changes import change
from torchframe._compiler.containers.iterators import filtered
from torchframe._compiler.graph import Graph
from torchframe._compiler.iteration import collect, search
from torchframe._compiler.lists import appended, as_vector, extended, view
from torchframe._compiler.rules import function, method, operator
from torchframe._compiler.shapes import Packer, only_type
from torchframe._compiler.slots import contents
from torchframe._compiler.tables import KEYS
from torchframe._compiler.values import (
    CLASSES,
    NONE,
    NUMBERS,
    NUMPY,
    UNBOUND,
    Collection,
    Constant,
    Handle,
    Known,
    Lazy,
    Scalar,
    Unsupported,
    Value,
    Vector,
    describe,
    ours,
    thaw,
)

__all__ = ["LETTERS", "hashable", "members"]

_SETS = (set, frozenset)
_MOST_SCANNED = 200
_EMPTY = Collection(tuple, [])
LETTERS = {"BIT": "i", "INT": "i", "FLOAT": "f", "TEXT": "t"}  # how LIST_ opcodes name a class


def hashable(graph: Graph, value: Value) -> Value:
    """Refuses what hashing would tell apart though it is equal, or could not take."""
    if isinstance(value, Collection) and value.type is tuple:
        return Collection(tuple, [each(graph, partial(hashable, graph), x) for x in value.items])
    is_scalar = value.type in CLASSES.keys() - NUMPY and isinstance(value, Scalar | Constant)
    if not is_scalar and value.type is not NONE.type:
        raise Unsupported(f"a {describe(value)} as a key")
    return value


def _added(graph: Graph, iterable: Value) -> Value:
    """The contents of a list of the members, in any order and perhaps repeated."""
    if iterable.type in _SETS and not isinstance(iterable, Known | Handle):
        return sequences.remade(graph, tuple, contents(graph, iterable))

    def checked(held: Value) -> Value:
        if isinstance(held, Vector) and only_type(held.shape) in CLASSES.keys() - NUMPY:
            return held
        if isinstance(held, Collection):
            return hashable(graph, Collection(tuple, held.items))
        return collect(graph, held, partial(each, graph, partial(hashable, graph)))

    return each(graph, checked, collect(graph, iterable))


def _scanned(graph: Graph, value: Value) -> Value:
    """`_added`, to be gone through. Doing so in each turn of a loop is slower than hashing is."""

    def limited(held: Value) -> Value:
        if graph.in_loop and isinstance(held, Vector):
            size = node_of(graph, view(graph, held).size)
            graph.hand_back(graph.emit("INT_LESS", graph.integer(_MOST_SCANNED), size))
        return held

    return each(graph, limited, _added(graph, value))


def _distinct(graph: Graph, held: Value) -> Value:
    if isinstance(held, Collection) and thaw(Collection(tuple, held.items)) is not UNBOUND:
        values = [thaw(item) for item in held.items]
        if all(value == value for value in values):
            return Collection(tuple, [ours(value) for value in dict.fromkeys(values)])
    vector = as_vector(graph, held)
    kind = only_type(vector.shape)
    if not vector.shape:
        return _EMPTY
    if not kind:
        raise Unsupported("a set of tuples, or of values of several types")
    ((path, node),) = vector.leaves.items()
    distinct = graph.emit("LIST_DISTINCT", node, immediate=ord(LETTERS[CLASSES[kind]]))
    return Vector(tuple, vector.shape, {path: distinct})


@operator("members")
def members(graph: Graph, value: Value) -> Value:
    """A set's members as a sequence, for uses in which their order does not matter."""
    if isinstance(value, Known | Handle):
        return value
    if isinstance(value, Collection) and value.type is frozenset:
        return value
    distinct = each(graph, partial(_distinct, graph), _added(graph, value))

    def of_one_type(held: Value) -> Value:
        if isinstance(held, Collection) and len({item.type for item in held.items}) > 1:
            raise Unsupported("a set of values of several types")
        return held

    return each(graph, of_one_type, distinct)


@function(set)
@method(set, "copy")
def _set(graph: Graph, iterable: Value = _EMPTY, /) -> Value:
    return sequences.remade(graph, set, _added(graph, iterable))


@function(frozenset)
def _frozenset(graph: Graph, iterable: Value = _EMPTY, /) -> Value:
    return _like(graph, frozenset, _added(graph, iterable))


def _like(graph: Graph, kind: type, held: Value) -> Value:
    """A frozenset that is a Collection is a constant, whose order is known. This one is not."""
    held = each(graph, partial(as_vector, graph), held) if kind is frozenset else held
    return sequences.remade(graph, kind, held)


@operator("len", _SETS)
def _length(graph: Graph, value: Value) -> Value:
    if isinstance(value, Known):
        return Constant(graph.guards.length(value))
    if isinstance(value, Handle):
        return view(graph, value).size
    return each(graph, lambda x: view(graph, _distinct(graph, x)).size, _scanned(graph, value))


@operator("bool", _SETS)
def _truth(graph: Graph, value: Value) -> Value:
    if isinstance(value, Known | Handle):
        return _length(graph, value)
    return each(graph, lambda held: view(graph, held).size, _added(graph, value))


@operator("in", _SETS, object)
@method(set, "__contains__")
@method(frozenset, "__contains__")
def _contains(graph: Graph, value: Value, wanted: Value, /) -> Value:
    if isinstance(value, Known | Handle):
        return Scalar(bool, truth(graph, Scalar(int, graph.tables.find(value, wanted))))
    return sequences.contains(graph, _scanned(graph, value), hashable(graph, wanted))


@method(set, "add")
def _add(graph: Graph, box: Value, value: Value, /) -> Value:
    member = hashable(graph, value)
    return change(graph, box, lambda held: appended(graph, held, member))


@method(set, "update")
def _update(graph: Graph, box: Value, iterable: Value, /) -> Value:
    return change(graph, box, partial(extended, graph), _added(graph, iterable))


# ---- Two sets ----


def _as_set(graph: Graph, iterable: Value) -> Value:
    if iterable.type in _SETS:
        return iterable
    return _set(graph, iterable)


def _is_in(graph: Graph, container: Value, wanted: Value) -> int:
    return truth(graph, each(graph, partial(_contains, graph), container, wanted))


def _kept(graph: Graph, source: Value, other: Value, wanted: bool) -> Value:
    """The members of `source` that are in `other`, or that are not."""

    def test(member: Value) -> int:
        found = _is_in(graph, other, member)
        return found if wanted else graph.negate(found)

    items = source if isinstance(source, Known | Handle) else _added(graph, source)
    return collect(graph, filtered(graph, items, test))


def _number_types(graph: Graph, value: Value) -> set[type]:
    if isinstance(value, Known | Handle):
        return set(graph.tables.handle(value).sample.part(KEYS)) & NUMBERS
    shape = Packer(graph).shape_of(_added(graph, value), graph.mask)
    return {key[1] for parts in shape.values() for part in parts for key in part} & NUMBERS


def _intersection(graph: Graph, a: Value, other: Value, /) -> Value:
    b = _as_set(graph, other)
    kinds = _number_types(graph, a) | _number_types(graph, b)
    if len({CLASSES[kind] for kind in kinds}) > 1:  # of 1 and 1.0, Python keeps the smaller set's
        raise Unsupported("an intersection of sets with numbers of several types")
    source, against = (b, a) if isinstance(a, Known | Handle) else (a, b)
    return _like(graph, a.type, _kept(graph, source, against, True))


def _difference(graph: Graph, a: Value, other: Value, /) -> Value:
    return _like(graph, a.type, _kept(graph, a, _as_set(graph, other), False))


def _union(graph: Graph, a: Value, other: Value, /) -> Value:
    both = each(graph, partial(extended, graph), _added(graph, a), _added(graph, other))
    return _like(graph, a.type, both)


def _symmetric_difference(graph: Graph, a: Value, other: Value, /) -> Value:
    b = _as_set(graph, other)
    halves = _kept(graph, a, b, False), _kept(graph, b, a, False)
    return _like(graph, a.type, each(graph, partial(extended, graph), *halves))


def _none_is(graph: Graph, source: Value, other: Value, inside: bool) -> Value:
    def test(member: Value) -> tuple[int, Value]:
        found = _is_in(graph, other, member)
        return found if inside else graph.negate(found), Constant(False)

    items = source if isinstance(source, Known | Handle) else _added(graph, source)
    return search(graph, items, test, lambda: Constant(True))


def _is_subset(graph: Graph, a: Value, other: Value, /) -> Value:
    return _none_is(graph, a, _as_set(graph, other), False)


def _is_superset(graph: Graph, a: Value, other: Value, /) -> Value:
    return _none_is(graph, _eager(other), a, False)


def _is_disjoint(graph: Graph, a: Value, other: Value, /) -> Value:
    return _none_is(graph, _eager(other), a, True)


def _eager(iterable: Value) -> Value:
    if isinstance(iterable, Lazy):
        raise Unsupported("comparing a set with an iterator", "make it a set")
    return iterable


def _equal(wanted: bool, graph: Graph, a: Value, b: Value) -> Value:
    same = graph.both(truth(graph, _is_subset(graph, a, b)), truth(graph, _is_subset(graph, b, a)))
    return Scalar(bool, same if wanted else graph.negate(same))


for _symbol, _name, _rule in (
    ("&", "intersection", _intersection),
    ("-", "difference", _difference),
    ("|", "union", _union),
    ("^", "symmetric_difference", _symmetric_difference),
    ("<=", "issubset", _is_subset),
    (">=", "issuperset", _is_superset),
    ("", "isdisjoint", _is_disjoint),
):
    operator(_symbol, _SETS, _SETS)(_rule)
    method(set, _name)(method(frozenset, _name)(_rule))
operator("==", _SETS, _SETS)(partial(_equal, True))
operator("!=", _SETS, _SETS)(partial(_equal, False))
