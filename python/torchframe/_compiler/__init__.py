"""Compiles a row function's bytecode to a graph for the machine in csrc/vm.

bytecode, structure      CPython's opcodes to neutral instructions, in blocks and loops
flow, instructions       run those on the abstract `values`, adding to a `graph` as they go
choices, formulas        split and merge values whose type depends on the row
slots, shapes, loops     variables, and how they last from one turn of a loop to the next
guards, tables           what is read from the function's surroundings
inputs, results, outputs the columns read and written
for_pandas               the row, the values and the results of pandas' apply
rules                    finds what an operation means; the other modules define the meanings
"""

import sys
from collections.abc import Callable
from types import CodeType
from typing import Any, NamedTuple

from torchframe._compiler.calls import call
from torchframe._compiler.choices import each
from torchframe._compiler.graph import ALL, EMPTY, Node
from torchframe._compiler.guards import Guard
from torchframe._compiler.inputs import Description, Input
from torchframe._compiler.outputs import Layout
from torchframe._compiler.results import Results
from torchframe._compiler.tables import MOST_ENTRIES, Root
from torchframe._compiler.tracer import Tracer
from torchframe._compiler.values import Collection, TooComplex, Value, ours
from torchframe._first_use import import_part

__all__ = ["Compilation", "best_trace", "compile_function"]

_MOST_UNROLLED = 6


class Compilation(NamedTuple):
    """What csrc/python/rows/plan.c builds a plan from."""

    guards: list[Guard]
    inputs: list[Input]
    nodes: list[Node]
    roots: list[Root]
    outputs: list[tuple[int, int]]  # a type's number, and how many lists are around it
    layout: Layout | None  # None if no row can finish compiled
    typed: bool  # whether the outputs have the target's types
    interpreted_lines: dict[int, tuple[str, str]]  # the reason, and any advice
    lines: list[int]  # of each node
    code: CodeType | None  # that the lines are of; with none, there is only line 0
    printed: list[Any]  # empty until a GPU is to run it, and then what _gpu made of it


def compile_function(
    function: Any,
    mode: str,
    names: tuple[str, ...] | None,
    schema: list[Description],
    skip_nulls: bool,
    target: Description | None,
    n_rows: int,
) -> Compilation:
    """The function gets a row of columns called `names`, or else every column as an argument."""
    if mode == "flatmap" and target:
        target = ("List", False, "", None, (("item", target),))

    def begin(most_unrolled: int) -> Results:
        return Results(Tracer(function, names or (), schema, n_rows, most_unrolled), mode)

    return best_trace(begin, names is not None, len(schema) * skip_nulls, target)


def best_trace(
    begin: Callable[[int], Results],
    by_row: bool,
    n_required: int = 0,
    target: Description | None = None,
) -> Compilation:
    """`begin` makes a Tracer that unrolls loops up to a length, and gives its Results."""
    attempts = []
    # Unrolling makes a loop's variable a constant, as `row[name]` needs it to be.
    for most_unrolled in (_MOST_UNROLLED, MOST_ENTRIES):
        results = begin(most_unrolled)
        attempts.append(_trace(results, by_row, n_required, target))
        if not (results.graph.could_unroll and attempts[0].interpreted_lines):
            break
    return min(attempts, key=lambda each: (each.layout is None, len(each.interpreted_lines)))


def _is_passing(error: Exception) -> bool:
    """Whether it says more of this call than of the function, so that no plan should keep it."""
    if isinstance(error, RecursionError):
        callers, frame = 0, sys._getframe()
        while frame.f_back:
            callers, frame = callers + 1, frame.f_back
        return 2 * callers > sys.getrecursionlimit()
    return isinstance(error, MemoryError) or import_part("_signals").is_from_handler(error)


def _reason(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "a function too large to compile: nested beyond Python's recursion limit"
    if isinstance(error, TooComplex):  # which comes bare from csrc/python/rows/formulas.c
        return f"a function too large to compile: {str(error) or 'too many dependent conditions'}"
    return f"a fault in the compiler: {error!r}"


def _trace(
    results: Results, by_row: bool, n_required: int, target: Description | None
) -> Compilation:
    graph, mode = results.graph, results.mode
    outputs = None

    def run() -> Value:
        function, given = (
            graph.guards.function,
            [graph.inputs.row] if by_row else graph.inputs.cells(),
        )
        if function.type is dict and not by_row:
            key = given[0] if len(given) == 1 else Collection(tuple, given)
            function, given = ours(dict.get), [function, key]
        return call(graph, function, given, {}, results.accept)

    try:
        for position in range(n_required):
            graph.mask = graph.both(graph.mask, graph.inputs.valid(position))
        started = graph.mask
        value = each(graph, run)
        if graph.refusals:
            graph.blame()
        assert not graph.waiting
        finished, graph.mask = graph.mask, started
        graph.hand_back(graph.negate(finished))  # so that no rule can lose a row
        graph.mask = finished
        guards = graph.guards.entries(graph.mask)
        if graph.mask != EMPTY:
            if mode == "filter":
                results.shape, target = {("atom", bool): ()}, ("boolean", False, "", None, ())
            outputs = results.outputs(target)
            outputs.store(value, complete=started == ALL or mode == "filter")
        reasons = {line: (why.reason, why.advice) for line, why in graph.interpreted_lines.items()}
    except Exception as error:  # the interpreter has the answer, whatever went wrong here
        if _is_passing(error):
            raise
        guards, outputs = graph.guards.entries(None), None
        first_line = graph.code.co_firstlineno if graph.code else 0
        reasons = {first_line: (_reason(error), "")}
    return Compilation(
        guards,
        graph.inputs.entries(),
        graph.nodes,
        graph.tables.roots(),
        outputs.types() if outputs else [],
        outputs.layout() if outputs else None,
        bool(outputs and outputs.typed),
        reasons,
        graph.lines,
        graph.code,
        [],
    )
