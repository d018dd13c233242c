"""The verifier and the machine, on graphs of instructions chosen at random.

A sound graph must be accepted, write valid columns, and give each row the same result on every SIMD
variant and whatever rows are beside it. After one fault is put in, it must be refused or still run
without a memory error.

vm/graph.h leaves some promises to a graph's maker, which `Maker` keeps. A fault that might break
one is only verified and given registers, on no rows.
"""

from unittest import mock

import torchframe as ta
from fuzz.graph_maker import FRAME, IMMEDIATES, Maker, samples
from fuzz.inputs import Choices, noise
from support.oracle import bits
from torchframe import _compiler, _core

_PROMISED = (
    "LOAD_",
    "LIST_LIKE",
    "LIST_ORDER",
    "LIST_DISTINCT",
    "CONST_TEXT",
    "CONST_BIT",
    "STORE_",
)


def seeds():
    return noise(60, 256)


def run(compilation, *frames):
    """The rows that it gives for each frame. One that is handed back is all None."""
    handed_back = (None,) * len(compilation.outputs)

    def function(row):
        return handed_back

    function.__code__ = function.__code__.replace()  # so that no cached plan applies
    with mock.patch.object(_compiler, "compile_function", return_value=compilation):
        results = [frame.map(function, compile="always") for frame in frames]
    for result in results:
        if isinstance(result, ta.DataFrame):
            result.to_arrow().validate(full=True)
    return [row for result in results for row in result.to_pylist()]


def damage(nodes, choices):
    """Puts in a fault, and tells whether it leaves every text and list where it was computed."""
    at = len(nodes) - 1 - choices.below(len(nodes))
    op, mask, arguments, immediate = nodes[at]
    other, fault = choices.below(len(nodes) + 2) - 1, choices.below(8)
    if fault == 0:
        op = choices.pick(list(_core.OPCODES))
    elif fault == 1:
        mask = other
    elif fault == 2:
        place = choices.below(len(arguments) + 1)
        arguments = (*arguments[:place], other, *arguments[place + 1 :])
    elif fault == 3:
        nodes.append(nodes[at])
        return op.startswith("STORE_")
    elif fault == 4:
        nodes[at] = ("CONST_BIT", 0, (), 0)
        return op.startswith("STORE_")
    else:
        tables = [table for each in samples().values() for table in each]
        immediate = choices.pick(choices.pick([IMMEDIATES, tables]))
        if isinstance(immediate, bytes) and choices.below(2):
            immediate = immediate[: choices.below(len(immediate) + 1)]
    nodes[at] = (op, mask, arguments, immediate)
    return fault > 4 and not op.startswith(_PROMISED)


def check(data):
    faults, choices = Choices(data[:8]), Choices(data[8:])
    only_numbers = choices.rarely(4)
    compilation = Maker(choices, only_numbers).compilation()
    if faults.below(2):
        is_safe = damage(compilation.nodes, faults)
        has_addresses = any(node[0].startswith("OBJECT_") for node in compilation.nodes)
        try:
            run(
                compilation, FRAME if is_safe or (only_numbers and not has_addresses) else FRAME[:0]
            )
        except ValueError as error:
            assert "program" in str(error) or "malformed" in str(error), error
        return

    whole, before = run(compilation, FRAME), _core.get_simd()
    _core.set_simd(faults.pick(_core.simd_variants()))
    try:
        cut = 16 + faults.below(len(FRAME) - 32)  # the plan is for columns that have nulls
        pieces = run(compilation, FRAME[:cut], FRAME[cut:])
    finally:
        _core.set_simd(before)
    assert bits(whole) == bits(pieces)
