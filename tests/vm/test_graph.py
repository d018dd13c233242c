"""The verifier stands between the compiler, which is Python, and memory."""

import pytest

import torchframe as ta
from torchframe import _compiler

START = [("CONST_BIT", 0, (), 1), ("LOAD_INT", 0, (), 0)]
STORE, TEXT = ("STORE_INT", 0, (1,), 0), ("INT_TO_TEXT", 0, (1,), 0)
MISFITS = [
    [("ZONE_OFFSET", 0, (1,), b"")],
    [("MOMENT_TO_TEXT", 0, (1, 1), b"\xff")],
    [("MOMENT_STAMP", 0, (1,), bytes(40))],
    [("MOMENT_STAMP", 0, (1,), b"\xff" * 41)],
    [("TEXT_TO_MOMENT", 0, (2,), bytes(75) + b"\1\0\0")],
    [("TEXT_TO_MOMENT", 0, (2,), bytes(75) + b"\1\0\0" + b"\2\xff\1\1\0\0\x09\0")],
    [("TEXT_TRANSLATE", 0, (2,), bytes(4096))],
    [("TEXT_PART", 0, (2, 2, 1), 0)],
    [("TEXT_PARTITION", 0, (2, 2), 0), ("TEXT_PART", 0, (2, 2, 3), 3)],
    [("TEXT_JUSTIFY", 0, (2, 1, 2), 3)],
    [("TEXT_STRIP_SPACE", 0, (2,), 0)],
    [("PATTERN_COUNT", 0, (2, 2), 0)],
    [("CONST_LIST", 0, (), 0), ("MATCH_HAS", 0, (3,), -1)],
    [("SPELL_TIMESTAMP", 0, (1, 1, 1), 0)],
    [("CONST_INT", 0, (), 0), ("PARSE_TIMESTAMP", 0, (2, 3, 3), 0)],
]


def substitute(monkeypatch, nodes):
    compile_function = _compiler.compile_function

    def corrupted(*arguments):
        return compile_function(*arguments)._replace(nodes=nodes)

    monkeypatch.setattr(_compiler, "compile_function", corrupted)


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
        ([*START, ("INT_ADD", 0, (1,) * 5, 0)], "malformed node"),
        (START, "each output once"),
        ([*START, STORE, STORE], "each output once"),
        ([*START, ("HOST_INT", 0, (1,), b"not a host"), STORE], "malformed immediate"),
        ([*START, ("ZONE_OFFSET", 0, (1,), 0), STORE], "malformed immediate"),
        ([*START, ("INT_ABS", 0, (1,), b""), STORE], "malformed immediate"),
        *(([*START, TEXT, *nodes, STORE], "cannot take") for nodes in MISFITS),
    ],
)
def test_unsound_graphs_are_refused(monkeypatch, nodes, message):
    substitute(monkeypatch, nodes)
    with pytest.raises(ValueError, match=message):
        ta.Column([1]).explain(lambda x: x)


def test_a_walk_from_within_a_character_is_handed_back(monkeypatch):
    walk = [("CONST_TEXT", 0, (), "é".encode()), ("WALK_CHARACTER", 0, (2, 1), 0)]
    substitute(monkeypatch, [*START, *walk, ("WALK_SIZE", 0, (3,), 0), ("STORE_INT", 0, (4,), 0)])
    assert ta.Column([0, 1]).map(lambda x: -x, compile="always").to_pylist() == [2, -1]


@pytest.mark.parametrize(
    "write",
    [
        ("MOMENT_TO_TEXT", 0, (1, 1), b"%4"),
        ("MOMENT_STAMP", 0, (1,), b"0000".ljust(32) + bytes([0, 2, 4, 4, 4, 4, 4, 4, 0])),
    ],
    ids=lambda node: node[0],
)
def test_a_moment_beyond_the_calendar_is_handed_back(monkeypatch, write):
    substitute(monkeypatch, [*START, write, ("WALK_SIZE", 0, (2,), 0), ("STORE_INT", 0, (3,), 0)])
    moments = ta.Column([0, 2**62, -(2**62)])
    assert moments.map(lambda x: x, compile="always").to_pylist() == [4, 2**62, -(2**62)]
