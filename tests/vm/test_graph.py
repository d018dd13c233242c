"""The verifier stands between the compiler, which is Python, and memory."""

import pytest

import torchframe as ta
from torchframe import _compiler

START = [("CONST_BIT", 0, (), 1), ("LOAD_INT", 0, (), 0)]


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ([("LOAD_INT", 0, (), 0)], "node 0 .* not the mask of all rows"),
        ([*START, ("INT_ADD", 0, (1,), 0)], "wrong arguments"),
        ([*START, ("INT_ADD", 0, (1, 2), 0)], "wrong arguments"),
        ([*START, ("FLOAT_ADD", 0, (1, 1), 0)], "wrong arguments"),
        ([*START, ("INT_ABS", 1, (1,), 0)], "no mask"),
        ([*START, ("LOAD_INT", 0, (), 1)], "no column"),
        ([*START, ("LOAD_TEXT", 0, (), 0)], "no column"),
        ([*START, ("STORE_INT", 0, (1,), -1)], "no column"),
        ([*START, ("STORE_BIT", 0, (0,), 0)], "no column"),
        ([*START, ("JUMP", 0, (), 0)], "malformed node"),
    ],
)
def test_unsound_graphs_are_refused(monkeypatch, nodes, message):
    compile_function = _compiler.compile_function

    def corrupted(*arguments):
        guards, inputs, _, *rest = compile_function(*arguments)
        return (guards, inputs, nodes, *rest)

    monkeypatch.setattr(_compiler, "compile_function", corrupted)
    with pytest.raises(ValueError, match=message):
        ta.Column([1]).explain(lambda x: x)
