"""Expressions as users build them: immutable trees, whose parts may be shared.

A tree may be deeper than Python's stack, so nothing here recurses.
"""

import functools
import heapq
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, NoReturn, TypeVar, final

import numpy as np

from torchframe._arguments import as_dtype, as_integer, misfit, repeatable
from torchframe._core import Column, DataFrame, DType
from torchframe._expressions.columns import choose
from torchframe._expressions.verbs import FIELD, FUSED, Verb, spell_constant
from torchframe._first_use import import_part
from torchframe._operators import BY_UFUNC, Deferred, add_operators

__all__ = [
    "Expression",
    "bottom_up",
    "deferrable",
    "fused",
    "if_else",
    "me",
    "refuse_callable",
    "rowwise",
]

_Function = TypeVar("_Function", bound=Callable[..., Any])

_ACCESSORS = {
    "dt": "dates.DateMethods",
    "list": "lists.ListMethods",
    "str": "strings.StringMethods",
}
_BY_ROW = {"isin", "map"}  # of the methods that are not fused
_IF_ELSE = FUSED["if_else"]


@final
class Expression(Deferred):
    """A column that is computed once there is a frame, by `assign`, `select` or `where`.

    It starts from `me["name"]`, and has every operator, method and accessor that a Column has.
    """

    __module__ = "torchframe"
    __slots__ = ("_arguments", "_depth", "_plan", "_shared", "_verb")
    __hash__ = None  # type: ignore[assignment]

    def __init__(self, verb: Verb, arguments: tuple[Any, ...]) -> None:
        self._verb, self._arguments = verb, arguments
        self._plan: Any = None  # left by the first evaluation, if it can serve others
        self._shared = _in_both(*arguments[1:]) if verb == _IF_ELSE else ()
        self._depth: int = 0
        for argument in arguments:
            if type(argument) is Expression and argument._depth >= self._depth:
                self._depth = argument._depth + 1

    # ---- What fuses with the operators ----

    def abs(self) -> "Expression":
        """`Column.abs`, deferred."""
        return fused("abs", self)

    def ceil(self) -> "Expression":
        """`Column.ceil`, deferred."""
        return fused("ceil", self)

    def floor(self) -> "Expression":
        """`Column.floor`, deferred."""
        return fused("floor", self)

    def round(self, decimals: int = 0) -> "Expression":
        """`Column.round`, deferred."""
        return fused("round", self, as_integer("decimals", decimals))

    def log(self) -> "Expression":
        """`Column.log`, deferred."""
        return fused("log", self)

    def clip(self, lower: object = None, upper: object = None) -> "Expression":
        """`Column.clip`, deferred."""
        return fused("clip", self, lower, upper)

    def is_null(self) -> "Expression":
        """`Column.is_null`, deferred."""
        return fused("is_null", self)

    def fill_null(self, value: object) -> "Expression":
        """`Column.fill_null`, deferred."""
        return fused("fill_null", self, value)

    def cast(self, dtype: DType) -> "Expression":
        """`Column.cast`, deferred."""
        return fused("cast", self, as_dtype(dtype))

    if TYPE_CHECKING:

        def _binary(self, other: object, /) -> "Expression": ...

        __add__ = __sub__ = __mul__ = __truediv__ = __floordiv__ = __mod__ = __pow__ = _binary
        __radd__ = __rsub__ = __rmul__ = __rtruediv__ = __rfloordiv__ = __rmod__ = _binary
        __lshift__ = __rshift__ = __and__ = __or__ = __xor__ = __rpow__ = _binary
        __rlshift__ = __rrshift__ = __rand__ = __ror__ = __rxor__ = _binary
        __lt__ = __le__ = __gt__ = __ge__ = _binary
        __eq__ = __ne__ = _binary  # type: ignore[assignment]
        __neg__ = __pos__ = __abs__ = __invert__ = abs

    # ---- Everything else ----

    def __getitem__(self, key: object) -> "Expression":
        if self._verb.style == "frame" and isinstance(key, str):
            return Expression(Verb("column", key), ())
        return Expression(
            FIELD if isinstance(key, str) else Verb("item", "__getitem__"), (self, key)
        )

    def __getattr__(self, name: str) -> Any:
        is_frame = not name.startswith("_") and self._verb.style == "frame"
        if name in _ACCESSORS and not is_frame:
            return _Accessor(self, name)
        for owner in (DataFrame,) if is_frame else (Column, DataFrame):
            if name in vars(owner) and not name.startswith("_"):
                return _member(self, name, vars(owner)[name], name in _BY_ROW)
        if name == "cumcount" and not is_frame:  # which no column or frame has
            return _member(self, name, None, False)
        hint = f"; for a column, write me[{name!r}]" if is_frame else ""
        if not (is_frame or name.startswith("_")):
            hint = import_part("_habits").hint_for("Column", name)
        raise AttributeError(f"an Expression has no attribute {name!r}{hint}")

    def __dir__(self) -> list[str]:
        owner = DataFrame if self._verb.style == "frame" else Column
        return sorted({*dir(Expression), *(name for name in vars(owner) if name[0] != "_")})

    def __array_ufunc__(self, ufunc: np.ufunc, how: str, *inputs: Any, **options: Any) -> Any:
        if "out" in options or how == "at":
            raise TypeError("an Expression cannot be written to, nor to out=")
        if how != "__call__":
            name = f"np.{ufunc.__name__}.{how}"
            return _call(Verb("function", name, getattr(ufunc, how)), inputs, options)
        if ufunc in BY_UFUNC and not options:
            return fused(BY_UFUNC[ufunc], *inputs)
        by_row = 0 if ufunc.signature or "where" in options else len(inputs)
        call = _call(
            Verb("function", f"np.{ufunc.__name__}", ufunc, by_row=by_row), inputs, options
        )
        if ufunc.nout == 1:
            return call
        return tuple(Expression(FIELD, (call, k)) for k in range(ufunc.nout))

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        if not _any_deferred(arguments, options):  # it is inside a list, say
            return NotImplemented
        return _call(Verb("function", f"np.{function.__name__}", function), arguments, options)

    # ---- As an object ----

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "an Expression has no truth value; combine conditions with &, | and ~, in brackets, "
            "as in (me['a'] > 0) & (me['a'] < 9), and choose with ta.if_else()"
        )

    def __iter__(self) -> NoReturn:
        raise TypeError("an Expression has no values yet; give it to assign(), select() or where()")

    def __repr__(self) -> str:
        texts: dict[int, str] = {}
        for node in bottom_up(self):
            parts = [texts.get(id(x)) or spell_constant(x) for x in node._arguments]
            loose = [_is_loose(x) for x in node._arguments]
            texts[id(node)] = node._verb.spell(parts, loose)
        return texts[id(self)]

    def __reduce__(self) -> tuple[Any, ...]:
        nodes = list(bottom_up(self))
        links = {id(node): _Link(position) for position, node in enumerate(nodes)}
        return _rebuild, ([(x._verb, [links.get(id(y), y) for y in x._arguments]) for x in nodes],)


def fused(name: str, *arguments: object) -> Expression:
    """An operation of the machine."""
    return Expression(FUSED[name], arguments)


add_operators(Expression, fused)

me = Expression(Verb("frame", "me"), ())


# ---- Calls that are not fused ----


def _call(verb: Verb, arguments: tuple[Any, ...], options: dict[str, Any]) -> Expression:
    verb = verb._replace(by_row=min(verb.by_row, len(arguments)), keywords=tuple(options))
    values = (*arguments, *options.values())
    for value in values:  # iterators are rare, and looking for one is quicker than converting
        if type(value) is not Expression and hasattr(value, "__next__"):
            return Expression(verb, tuple(map(repeatable, values)))
    return Expression(verb, values)


def _any_deferred(arguments: tuple[Any, ...], options: dict[str, Any]) -> bool:
    return any(isinstance(x, Expression) for x in (*arguments, *options.values()))


def _member(receiver: Expression, path: str, definition: object, by_row: bool) -> Any:
    """A property's expression, or a function that gives a method's."""
    if hasattr(definition, "__set__"):
        return Expression(Verb("attribute", path, by_row=by_row), (receiver,))
    verb = Verb("method", path, by_row=by_row)
    return lambda *arguments, **options: _call(verb, (receiver, *arguments), options)


class _Accessor:
    """`.str`, `.list` or `.dt` of an expression."""

    __slots__ = ("_members", "_name", "_receiver")
    __iter__ = None  # or __getitem__ would make it an endless sequence

    def __init__(self, receiver: Expression, name: str) -> None:
        module, _, owner = _ACCESSORS[name].partition(".")
        self._members = vars(getattr(import_part(f"_accessors.{module}"), owner))
        self._receiver, self._name = receiver, name

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # which may be a slot that is not filled yet
            raise AttributeError(f"this accessor has no attribute {name!r}")
        if name not in self._members:
            hint = import_part("_habits").hint_for(_ACCESSORS[self._name].partition(".")[2], name)
            raise AttributeError(f"an Expression's .{self._name} has no attribute {name!r}{hint}")
        return _member(self._receiver, f"{self._name}.{name}", self._members[name], name != "vmap")

    def __getitem__(self, key: object) -> Expression:
        return Expression(
            Verb("item", f"{self._name}.__getitem__", by_row=1), (self._receiver, key)
        )

    def __dir__(self) -> list[str]:
        return [name for name in self._members if not name.startswith("_")]


def deferrable(*, by_row: bool) -> Callable[[_Function], _Function]:
    """Make a function of columns give an expression when one of its arguments is one.

    It is `by_row` if each row of its result depends on that row of its first argument alone. In a
    branch of `if_else` it then sees only the rows that take the branch.
    """

    def decorate(function: _Function) -> Any:
        @functools.wraps(function)
        def wrapper(*arguments: Any, **options: Any) -> Any:
            if _any_deferred(arguments, options):
                return _call(verb, arguments, options)
            return function(*arguments, **options)

        verb = Verb("function", function.__name__, wrapper, by_row=by_row)  # which pickles by name
        return wrapper

    return decorate


def rowwise(
    fn: Callable[..., Any],
    *,
    columns: Sequence[str] | None = None,
    dtype: DType | None = None,
    na_action: Literal["ignore"] | None = None,
) -> Expression:
    """`df.map(fn, ...)`, for the frame that the expression is later given to."""
    if not callable(fn):
        raise misfit("fn", "a function", fn)
    if isinstance(columns, str):
        raise TypeError(f"columns= takes a list of names; write [{columns!r}]")
    names = None if columns is None else list(columns)
    options = {"columns": names, "dtype": dtype, "na_action": na_action}
    given = {name: value for name, value in options.items() if value is not None}
    source = me[list(dict.fromkeys(names))] if names else me  # a branch filters only these
    return _call(Verb("method", "map", by_row=1), (source, fn), given)


def refuse_callable(where: str, value: object) -> None:
    if callable(value):
        raise TypeError(
            f"{where} is a function, and could be meant for each row or for the whole frame; "
            "for each row wrap it in ta.rowwise(), or write an expression such as me['a'] + 1"
        )


# ---- Branches ----


def if_else(condition: object, then: object, otherwise: object) -> Any:
    """`then` where the condition is true, and `otherwise` where it is false or null.

    Each is a column, a scalar or an expression. An expression is computed, and so can raise, only
    in the rows that take it.
    """
    arguments = condition, then, otherwise
    for argument in arguments:
        refuse_callable("an argument of if_else()", argument)
    return fused("if_else", *arguments) if _any_deferred(arguments, {}) else choose(*arguments)


def _in_both(first: object, second: object) -> tuple[Expression, ...]:
    """The largest parts that both branches are sure to compute, and so that every row needs.

    Computing those once, before the branches, keeps a loop of `x = if_else(c, x + 1, x)` from
    doubling the work at each turn. The search goes from the top, as for a merge base.
    """
    if not isinstance(first, Expression) or not isinstance(second, Expression):
        return ()
    sides: dict[int, int] = {}
    queue: list[tuple[int, int, Expression]] = []

    def reach(node: object, side: int) -> None:
        if isinstance(node, Expression) and node._depth:
            if id(node) not in sides:
                heapq.heappush(queue, (-node._depth, len(sides), node))
            sides[id(node)] = sides.get(id(node), 0) | side

    reach(first, 1)
    reach(second, 2)
    shared = []
    while queue:
        node = heapq.heappop(queue)[2]
        if sides[id(node)] == 3:
            shared.append(node)
        else:
            for part in _sure_parts(node):
                reach(part, sides[id(node)])
    return tuple(shared)


def _sure_parts(node: Expression) -> tuple[object, ...]:
    """What a node computes for just the rows that it is itself computed for."""
    if node._verb == _IF_ELSE:
        return node._arguments[0], *node._shared
    return node._arguments if node._verb.fuses else node._arguments[: node._verb.by_row]


# ---- Whole trees ----


def bottom_up(root: Expression) -> Iterator[Expression]:
    """Each node once, after its arguments."""
    nodes, stack = {id(root): root}, [root]
    while stack:
        for part in stack.pop()._arguments:
            if isinstance(part, Expression) and id(part) not in nodes:
                nodes[id(part)] = part
                stack.append(part)
    return iter(sorted(nodes.values(), key=lambda node: node._depth))


def _is_loose(value: object) -> bool:
    return isinstance(value, Expression) and value._verb.style == "operator"


class _Link(NamedTuple):
    """In a pickle, an earlier node."""

    position: int


def _rebuild(entries: list[tuple[Verb, list[Any]]]) -> Expression:
    nodes: list[Expression] = []
    for verb, parts in entries:
        arguments = [nodes[x.position] if isinstance(x, _Link) else x for x in parts]
        nodes.append(Expression(verb, tuple(arguments)))
    return nodes[-1]
