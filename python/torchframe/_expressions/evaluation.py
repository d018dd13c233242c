"""From an expression and a frame to a value.

Operations that the machine has become the clauses of one calculation (csrc/vm/calculation.h). Any
other call is made when it is met, and its result is one more operand. So `a - a.mean()` is a
reduction and then a program, and a tree without such calls leaves a plan that serves any frame.
A plan is a recipe (csrc/python/recipes.c), to which a call that has a kernel can add a step.

The walk is written as recursion, but through generators, so a tree may be of any depth:
`yield step` stands for the call of a step.
"""

import re
import sys
from collections.abc import Callable, Generator
from contextlib import suppress
from functools import partial
from operator import getitem
from types import GeneratorType
from typing import Any

import numpy as np

from torchframe import dtypes as dt
from torchframe._core import (
    Column,
    DataFrame,
    blank_nulls,
    calculate,
    follow_recipe,
    merge,
    prepare,
)
from torchframe._expressions import nested
from torchframe._expressions.tree import Expression
from torchframe._expressions.verbs import FIELD, FUSED, Verb
from torchframe._operators import NO_CLAUSE, Operand, as_operand, clause, is_scalar, is_sequence

__all__ = ["KERNELS", "evaluate"]

_Step = Generator["_Step | Callable[[], Any]", Any, Any]

_UNKNOWN = object()
_MOST_REPEATS = 100_000  # of operations, for other branches; nested ones can double them each time
_REPEATS_A_CALL = 50  # what one that is not fused counts as
_LONGEST_CHAIN = 32  # of calls, which are followed by recursion
_PLAIN = {bool, int, float}
_MOVING = {"cast", "fill_null", "if_else"}  # what the machine can do only for types that it holds

# By a verb's function. From the arguments of a call that went well, it gives a step of a recipe
# that does the same for any column, or refuses it; or it gives None.
KERNELS: dict[object, Callable[..., tuple[Any, ...] | None]] = {}


def evaluate(value: object, frame: DataFrame) -> Any:
    """What an expression gives for a frame, usually a column. Anything else is its own value."""
    if not isinstance(value, Expression):
        return value
    if value._plan and (column := follow_recipe(value._plan, frame)) is not None:
        return column
    if value._verb.style == "column":
        value._plan = ((getitem, sys.intern(str.__str__(value._verb.name))),)
        return frame[value._verb.name]
    if _is_link(value):
        return _call_link(value, frame)
    walk = _Walk(frame)
    result = _drive(walk.visit(value, _Program(walk.names, frame, None), None))
    if type(result) is not _Clause:
        return result
    plan = result.plan()
    column = calculate(*plan, frame)
    if walk.is_reusable:
        step, prepared = partial(calculate, *plan), prepare(*plan, frame)
        value._plan = ((step,) if prepared is None else (step, prepared),)
    return column


def _is_link(node: Expression) -> bool:
    """A call on one expression and some constants shares nothing, so it needs no walk."""
    if not 0 < node._depth <= _LONGEST_CHAIN:
        return False
    first, *rest = node._arguments
    if any(type(x) is Expression for x in rest):
        return False
    if not node._verb.fuses:
        return True
    # A column's fill_null("") shares its text, where a program would copy it.
    is_blank = node._verb == FUSED["fill_null"] and type(rest[0]) is str and not rest[0]
    return is_blank and first._verb.style == "column"


def _call_link(node: Expression, frame: DataFrame) -> Any:
    verb, (first, *rest) = node._verb, node._arguments
    values = [evaluate(first, frame), *rest]
    result = verb.perform(values)
    if first._plan and verb.fuses:
        node._plan = (*first._plan, (blank_nulls,))
    elif first._plan and verb.function in KERNELS:
        step = verb._replace(function=KERNELS[verb.function]).perform(values)
        node._plan = step and (*first._plan, step)
    return result


def _drive(step: _Step) -> Any:
    """A plain callable is called from here, where a user's StopIteration stays what it is."""
    stack, value = [step], None
    while stack:
        try:
            inner = stack[-1].send(value)
        except StopIteration as end:
            stack.pop()
            value = end.value
            continue
        if isinstance(inner, GeneratorType):
            stack.append(inner)
            value = None
        else:
            value = inner()  # type: ignore[operator]
    return value


# ---- Programs ----


class _Program:
    """The clauses written so far, for the rows of `scope`."""

    __slots__ = ("base", "clauses", "frame", "names", "operands", "reads", "scope")

    def __init__(self, names: dict[int, str], frame: DataFrame, scope: "_Scope | None") -> None:
        self.names, self.frame, self.scope = names, frame, scope
        self.clauses: list[bytes] = []
        self.operands: list[Operand | str] = []
        self.reads: dict[int, tuple[int, object]] = {}  # by id, which the object held here keeps
        self.base = NO_CLAUSE
        if scope:
            self.base = self.add("is_true", [scope.mask()], scope).number

    def add(self, name: str, values: list[Any], scope: "_Scope | None") -> "_Clause":
        arguments = [x.number if type(x) is _Clause else self._read(name, x) for x in values]
        rows = self.base if scope is None or scope is self.scope else scope.clause.number
        self.clauses.append(clause(name, rows, *arguments))
        return _Clause(self, len(self.clauses) - 1)

    def _read(self, name: str, value: object) -> int:
        if id(value) not in self.reads:
            column_name = self.names.get(id(value))
            self.operands.append(as_operand(name, value) if column_name is None else column_name)
            self.reads[id(value)] = len(self.clauses), value
            self.clauses.append(clause("read", NO_CLAUSE, len(self.operands) - 1))
        return self.reads[id(value)][0]


class _Clause:
    """A column that a program can compute, but that need never exist."""

    __slots__ = ("number", "program")

    def __init__(self, program: _Program, number: int) -> None:
        self.program, self.number = program, number

    def plan(self) -> tuple[bytes, tuple[Operand | str, ...]]:
        return b"".join(self.program.clauses[: self.number + 1]), tuple(self.program.operands)

    def compute(self) -> Column:
        column = calculate(*self.plan(), self.program.frame)
        assert column is not None
        return column


def _computed(value: Any) -> Any:
    return value.compute() if type(value) is _Clause else value


# ---- Branches ----


class _Scope:
    """The rows that take a branch of `if_else`. None stands for all rows."""

    __slots__ = ("_mask", "clause", "parent")

    def __init__(self, parent: "_Scope | None", rows: _Clause) -> None:
        self.parent, self.clause = parent, rows
        self._mask: Column | None = None

    def mask(self) -> Column:
        if self._mask is None:
            self._mask = self.clause.compute().fill_null(False)
        return self._mask


def _encloses(outer: _Scope | None, inner: _Scope | None) -> bool:
    while outer and inner and inner is not outer:
        inner = inner.parent
    return outer is None or inner is outer


def _perform_in(scope: _Scope | None, verb: Verb, values: list[Any]) -> Any:
    """A call by rows sees only those of its scope. Its result is null in the others."""
    rows = [k for k in range(verb.by_row) if scope and is_sequence(values[k])]
    if not scope or not rows or verb == FIELD:
        return verb.perform(values)
    mask, values = scope.mask(), values.copy()
    for k in rows:
        whole = values[k] if isinstance(values[k], DataFrame) else Column(values[k], copy=False)
        values[k] = whole[mask]
    try:
        return _spread(verb.perform(values), mask)
    except Exception as error:
        _locate(error, mask)
        raise


def _spread(result: Any, mask: Column) -> Any:
    if isinstance(result, tuple):
        return tuple(_spread(part, mask) for part in result)
    if isinstance(result, DataFrame):
        return DataFrame({name: _spread(result[name], mask) for name in result.columns})
    column = Column(result, copy=False)
    return merge(mask, column, Column([None], column.dtype))


def _locate(error: Exception, mask: Column) -> None:
    """The call named a row among those that it saw, and the caller knows only the frame's."""
    named = re.search(r"\brow (\d+)", " ".join(getattr(error, "__notes__", [str(error)])))
    rows = np.flatnonzero(mask.to_numpy())
    if named and (position := int(named[1])) < len(rows):
        error.add_note(
            f"Row {position} of this branch of if_else is row {rows[position]} of the frame."
        )


# ---- The walk ----


class _Walk:
    """One evaluation. A part that occurs twice is computed once, if for enough rows."""

    __slots__ = ("columns", "frame", "is_reusable", "known", "names", "repeats")

    def __init__(self, frame: DataFrame) -> None:
        self.frame = frame
        self.columns: dict[str, Column] = {}
        self.names: dict[int, str] = {}  # of those columns, by id
        self.known: dict[int, tuple[Any, _Scope | None]] = {}  # by the id of a node
        self.is_reusable = True  # while the clauses depend on nothing but the tree
        self.repeats = 0

    def find(self, part: object, program: _Program | None, scope: _Scope | None) -> Any:
        """A value, or a clause of `program`, if that takes no walking; else _UNKNOWN."""
        if type(part) is not Expression:
            return part
        if part._verb.style == "column":
            return self._column(part._verb.name)
        if part._verb.style == "frame":
            return self.frame
        value, rows = self.known.get(id(part), (_UNKNOWN, None))
        if not _encloses(rows, scope):
            return _UNKNOWN
        return value if type(value) is _Clause and value.program is program else _computed(value)

    def _column(self, name: str) -> Column:
        if name not in self.columns:
            self.columns[name] = self.frame[name]
            self.names[id(self.columns[name])] = name
        return self.columns[name]

    def visit(self, node: Expression, program: _Program, scope: _Scope | None) -> _Step:
        """A value or a clause, for a part that may not be known yet."""
        result = self.find(node, program, scope)
        if result is not _UNKNOWN:
            return result
        verb = node._verb
        if id(node) in self.known:
            self._count_repeat(verb)
        if verb.fuses:
            values = yield from self._operands(node, program, scope)
            result = self._operate(verb, values, program, scope)
        else:
            scope = scope if verb.by_row else None
            values = []
            for k, part in enumerate(node._arguments):
                values.append((yield self._value(part, scope if k < verb.by_row else None)))
        if result is _UNKNOWN:
            self.is_reusable = False
            result = yield partial(_perform_in, scope, verb, [_computed(x) for x in values])
        self.known[id(node)] = result, scope
        return result

    def _count_repeat(self, verb: Verb) -> None:
        self.repeats += 1 if verb.fuses else _REPEATS_A_CALL
        if self.repeats > _MOST_REPEATS:
            raise ValueError(
                "the expression is too large for one program; assign parts of it first, as the "
                f"branches of if_else() repeat more than {_MOST_REPEATS:,} shared operations"
            )

    def _value(self, part: Any, scope: _Scope | None) -> _Step:
        value = self.find(part, None, scope)
        if value is _UNKNOWN:
            program = _Program(self.names, self.frame, scope)
            value = _computed((yield self.visit(part, program, scope)))
            if part._verb.fuses:
                self.known[id(part)] = value, scope
        return value

    def _operands(self, node: Expression, program: _Program, scope: _Scope | None) -> _Step:
        values: list[Any] = []
        for k, part in enumerate(node._arguments):
            is_branch = k > 0 and node._verb.name == "if_else"
            for shared in node._shared if k == 1 else ():
                yield self.visit(shared, program, scope)
            value, rows = self.find(part, program, scope), scope
            if value is _UNKNOWN:
                if is_branch:
                    test = "is_true" if k == 1 else "is_not_true"
                    rows = _Scope(scope, program.add(test, values[:1], scope))
                value = yield self.visit(part, program, rows)
            values.append(value)
        return values

    def _operate(
        self, verb: Verb, values: list[Any], program: _Program, scope: _Scope | None
    ) -> Any:
        """A clause, as a rule; _UNKNOWN if the operation must be called instead."""
        has_column = False
        for value in values:
            if type(value) is _Clause:
                has_column = True
            elif isinstance(value, Column | dt.DType):
                has_column = True
                dtype = value.dtype if isinstance(value, Column) else value
                if verb.name in _MOVING and isinstance(dtype, nested.TYPES):
                    return _UNKNOWN
            elif not is_scalar(value):
                self.is_reusable = False  # a list or an array may change
                if verb.name in _MOVING or isinstance(value, DataFrame):
                    return _UNKNOWN
        if not has_column and _suits_python(verb, values):
            with suppress(ArithmeticError, ValueError):  # only a clause may raise, for its rows
                return verb.perform(values)
        return program.add(verb.name, values, scope)


def _suits_python(verb: Verb, values: list[Any]) -> bool:
    """`a.max() - a.min()` is a plain number, as it is eagerly.

    But `~True` must not be -2, None must give null, and NumPy's integers must not wrap.
    """
    is_operator = verb.style == "operator" and verb.name != "invert"
    return is_operator and all(type(x) in _PLAIN for x in values)
