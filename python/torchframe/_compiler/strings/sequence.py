"""A str as a sequence of characters: len, indexes, slices, `+`, `*`, ord and chr."""

from operator import getitem, mul

from torchframe._compiler.choices import each
from torchframe._compiler.coercions import fold, is_outside
from torchframe._compiler.graph import EMPTY, Graph
from torchframe._compiler.rules import function, operator
from torchframe._compiler.strings.arguments import (
    ABSENT,
    FAR,
    bound,
    integer,
    refuse,
    require_character,
    text,
)
from torchframe._compiler.values import (
    NUMPY,
    UNBOUND,
    Choice,
    Collection,
    Constant,
    Raises,
    Scalar,
    Unsupported,
    Value,
    describe,
)

__all__ = ["concatenate", "seek", "window"]

_MOST_PARTS = 4
_MOST_FOLDED = 4096  # characters: the product may be on a path that no row takes
_MOST_JOINED = 1_000_000  # characters of constants, which each line could double
_MOST_SCANNED = 16_384  # bytes of a constant, which Python would index at once
_NO_HINT, _IN_LOOP, _ASCII = range(3)  # as tf_text_hint


def seek(graph: Graph, op: str, node: int, *arguments: int) -> int:
    """Emits an instruction that must find indexes in the text at `node`."""
    source, _, _, constant = graph.nodes[node]
    if source == "CONST_TEXT" and constant.isascii():
        return graph.emit(op, node, *arguments, immediate=_ASCII)
    if source == "CONST_TEXT" and len(constant) > _MOST_SCANNED:
        raise Unsupported("a position in a long text that is not ASCII")
    return graph.emit(op, node, *arguments, immediate=_IN_LOOP if graph.in_loop else _NO_HINT)


@operator("len", str)
def _length(graph: Graph, s: Value) -> Value:
    if isinstance(s, Constant):
        return Constant(len(s.value))
    return Scalar(int, seek(graph, "TEXT_LENGTH", text(graph, s)))


@operator("[]", str, object)
def _item(graph: Graph, s: Value, index: Value) -> Value:
    nodes = text(graph, s), integer(graph, index)
    if isinstance(s, Constant) and isinstance(index, Constant):
        return fold(getitem, s, index)
    if graph.catching:
        graph.throw(IndexError, graph.negate(seek(graph, "TEXT_HAS_INDEX", *nodes)))
    return Scalar(str, seek(graph, "TEXT_AT", *nodes))


def window(graph: Graph, node: int, start: Value, stop: Value) -> int:
    """text[start:stop]"""
    if start.type is ABSENT and stop.type is ABSENT:
        return node
    return seek(graph, "TEXT_SLICE", node, bound(graph, start, 0), bound(graph, stop, FAR))


@operator("[]", str, slice)
def _slice(graph: Graph, s: Value, key: Collection) -> Value:
    return each(graph, lambda *parts: _stride(graph, s, *parts), *key.items)


def _stride(graph: Graph, s: Value, start: Value, stop: Value, step: Value) -> Value:
    constants = [part for part in (s, start, stop, step) if isinstance(part, Constant)]
    if len(constants) == 4:
        return fold(lambda whole, *parts: whole[slice(*parts)], *constants)
    node, stride = text(graph, s), bound(graph, step, 1)
    if stride == graph.integer(1):
        return Scalar(str, window(graph, node, start, stop))
    if isinstance(step, Constant):
        if not step.value:
            raise Raises(ValueError)
        first, last = (graph.integer(end if step.value > 0 else -end) for end in (-FAR, FAR))
    else:
        graph.throw(ValueError, graph.emit("INT_EQUAL", stride, graph.integer(0)))
        backward = graph.emit("INT_LESS", stride, graph.integer(0))
        first, last = (
            graph.emit("SELECT_INT", graph.integer(-end), graph.integer(end), backward)
            for end in (-FAR, FAR)
        )
    first = first if start.type is ABSENT else bound(graph, start, 0)
    last = last if stop.type is ABSENT else bound(graph, stop, 0)
    source, _, _, constant = graph.nodes[node]
    if source == "CONST_TEXT" and len(constant) > _MOST_SCANNED:
        raise Unsupported("a slice with a step of a long text", "slice it without, and then with")
    return Scalar(str, graph.emit("TEXT_STRIDE", node, first, last, stride))


@operator("concatenate")
def concatenate(graph: Graph, *texts: Value) -> Value:
    parts: list[Value] = []
    for part in texts:
        if graph.mask == EMPTY:
            return UNBOUND
        if isinstance(part, Choice):  # of constants, whose products would be too many
            parts.append(each(graph, lambda case: Scalar(str, text(graph, case)), part))
        elif isinstance(part, Constant) and parts and isinstance(parts[-1], Constant):
            if len(parts[-1].value) + len(part.value) > _MOST_JOINED:
                raise Unsupported(f"a constant text of more than {_MOST_JOINED:,} characters")
            parts[-1] = Constant(parts[-1].value + part.value)
        elif not isinstance(part, Constant) or part.value:
            parts.append(part)
    hint = _IN_LOOP if graph.in_loop else _NO_HINT
    while len(parts) > 1:
        nodes = [text(graph, part) for part in parts[:_MOST_PARTS]]
        joined = graph.emit(f"TEXT_CONCATENATE_{len(nodes)}", *nodes, immediate=hint)
        parts[:_MOST_PARTS] = [Scalar(str, joined)]
    return parts[0] if parts else Constant("")


@operator("+", str, object)
def _add(graph: Graph, a: Value, b: Value) -> Value:
    if b.type in NUMPY:
        raise Unsupported(f"'+' of str and {describe(b)}")  # which NumPy gets to decide
    if b.type is not str:
        refuse(b, "a str")
    return concatenate(graph, a, b)


@operator("*", str, (int, bool))
def _repeat(graph: Graph, s: Value, count: Value) -> Value:
    nodes = text(graph, s), integer(graph, count)
    if (
        isinstance(s, Constant)
        and isinstance(count, Constant)
        and len(s.value) * count.value <= _MOST_FOLDED
    ):
        return fold(mul, s, count)
    return Scalar(str, graph.emit("TEXT_REPEAT", *nodes))


@operator("*", (int, bool), str)
def _repeat_reflected(graph: Graph, count: Value, s: Value) -> Value:
    return _repeat(graph, s, count)


@function(ord)
def _ord(graph: Graph, character: Value, /) -> Value:
    if isinstance(character, Constant):
        return fold(ord, character)
    node = text(graph, character)
    require_character(graph, node)
    return Scalar(int, graph.emit("TEXT_ORD", node))


@function(chr)
def _chr(graph: Graph, point: Value, /) -> Value:
    node = integer(graph, point)
    if isinstance(point, Constant):
        return fold(chr, point)
    if graph.catching:
        graph.hand_back(is_outside(graph, node, -(2**31), 2**31 - 1))  # whose error varies
        graph.throw(ValueError, is_outside(graph, node, 0, 0x10FFFF))
    return Scalar(str, graph.emit("TEXT_CHR", node))
