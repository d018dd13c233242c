"""Compiles a row function's bytecode to a graph for the machine in csrc/vm.

bytecode    CPython's opcodes to neutral instructions
flow        runs those on the abstract values of `values`, adding to a `graph` as it goes
choices     splits and merges values whose type depends on the row; `formulas` prunes dead cases
guards      records what was read from the function's surroundings
inputs      the columns read          results   the outputs written
operators, containers, calls, library, numpy_scalars, coercions: what each operation means
"""

from typing import Any

from torchframe._compiler.choices import each
from torchframe._compiler.flow import Tracer
from torchframe._compiler.graph import ALL, EMPTY, Graph, Node
from torchframe._compiler.guards import Guard, Guards
from torchframe._compiler.inputs import Inputs
from torchframe._compiler.results import Item, Results, Target
from torchframe._compiler.values import ROW, TooComplex

__all__ = ["Compilation", "compile_function"]

# What csrc/python/rows/plan.c builds a plan from. There are no items if no row can finish compiled.
Compilation = tuple[
    list[Guard],
    list[int],  # the column behind each input
    list[Node],
    list[int],  # the type of each output
    list[Item],
    bool,  # whether the outputs have the target's types
    dict[int, str],  # the lines that need the interpreter, and why
    list[int],  # the line of each node
]


def compile_function(
    function: Any,
    mode: str,
    names: tuple[str, ...] | None,
    schema: bytes,
    skip_nulls: bool,
    target: Target,
) -> Compilation:
    """The function gets a row of columns called `names`, or else every column as an argument."""
    graph = Graph()
    guards = Guards(graph, function)
    inputs = Inputs(graph, names or (), schema)
    tracer = Tracer(graph, inputs, guards)
    results = Results(graph, mode, target)
    graph.line = first_line = getattr(getattr(function, "__code__", None), "co_firstlineno", 0)

    def call() -> Any:
        given = [ROW] if names is not None else [inputs.cell(i) for i in range(len(schema))]
        return tracer.call(guards.function, given, {}, results.accept)

    try:
        for position in range(len(schema) if skip_nulls else 0):
            graph.mask = graph.both(graph.mask, inputs.valid(position))
        complete = graph.mask == ALL
        value = each(graph, call)
        if graph.refusals:
            tracer.blame()
        entries = guards.entries(graph.mask)
        if graph.mask != EMPTY:
            results.store(value, complete)
    except TooComplex:
        entries = guards.entries(ALL)
        results.items.clear()
        tracer.interpreted_lines = {first_line: "a function too large to compile"}
    return (
        entries,
        inputs.positions,
        graph.nodes,
        results.outputs,
        results.items,
        results.typed,
        tracer.interpreted_lines,
        graph.lines,
    )
