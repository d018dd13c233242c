"""Arrow structs that are odd or wrong: each is read rightly or refused, and nothing leaks."""

import ctypes
import errno
import itertools
import struct

import numpy as np
import pytest

import torchframe as ta
from support.arrays import unaligned
from support.arrow_structs import Array, Chunks, Node, Release, Schema, Stream
from torchframe import _core


def i32(*values):
    return np.array(values, np.int32)


def i64(*values):
    return np.array(values, np.int64)


def ints(*values, **fields):
    return Node("l", len(values), [None, i64(*values)], **fields)


def text(offsets, data, validity=None):
    return Node("U", len(offsets) - 1, [validity, i64(*offsets), data])


def view(size, buffer, start):
    return Node("vu", 1, [None, i32(size, 0, buffer, start), b"x" * 20, i64(20)])


def runs(ends, values, rows):
    return Node("+r", rows, [], [ends, values])


def nested(depth):
    node = ints(1)
    for _ in range(depth):
        node = Node("+l", 1, [None, i32(0, 1)], [node])
    return node


def with_schema(node, **fields):
    for field, value in fields.items():
        setattr(node.schema, field, value)
    return node


def cycle():
    node = nested(1)
    node.schema.children[0] = ctypes.addressof(node.schema)
    return node


def pair():
    return [ints(1, name=b"k"), ints(2, name=b"v")]


MALFORMED = [
    (text([0, 2, 1, 3], b"abc"), "offsets decrease at row 1"),
    (text([0, 2**62, 3], b"abc"), "offsets decrease at row 1"),
    (text([1, -(2**63), 3], b"abc"), "offsets decrease at row 0"),
    (text([-1, 2], b"abc"), "offsets cannot run from -1"),
    (text([2, 1], b"abc"), "offsets cannot run from 2 to 1"),
    (text([0, 1], None), "buffer .* is missing"),
    (text([0, 1, 2], b"a\xff"), "row 1 is not valid UTF-8"),
    (text([0, 1, 2], "é".encode()), "row 0 is not valid UTF-8"),
    (text([0, 1, 2], b"\xff\xff", b"\2"), "row 1 is not valid UTF-8"),
    (Node("u", 2, [None, i32(0, 9, 3), b"abc"]), "offsets decrease at row 1"),
    (Node("+l", 1, [None, i32(0, 3)], [ints(1, 2)]), "has 2 rows, but needs 3"),
    (Node("+L", 1, [None, i64(1, 2**63 - 1)], [ints(1)]), "has 1 rows, but needs"),
    (Node("+L", 2, [None, i64(1, -(2**63), 2)], [ints(1, 2)]), "offsets decrease"),
    (Node("+w:2", 2, [None], [ints(1, 2, 3)]), "has 3 rows, but needs 4"),
    (Node("+w:2147483647", 2**50, [None], [ints(1)]), "cannot have length"),
    (Node("+w:-1", 1, [None], [ints(1)]), "bad size"),
    (Node("w:", 1, [None, b"a"]), "bad size"),
    (Node("+s", 2, [None], [ints(1, 2)], offset=1), "column 'x': .* has 2 rows, but needs 3"),
    (Node("+s", 1, [None], [ints(1), ints(2)]), "duplicate name 'x'"),
    (Node("+s", 1, [None], [ints(1, name=b"\xff")]), "name .* not valid UTF-8"),
    (Node("+s", 1, [None], [ints(1)], n_children=0), "has 0 children, but its schema has 1"),
    (Node("+s", 1, [None], [ints(1, release=Release())]), "already released"),
    (Node("+l", 1, [None, i32(0, 0)]), "takes 1 children, not 0"),
    (Node("l", 1, [None, i64(1)], [ints(1)]), "takes 0 children, not 1"),
    (Node("+m", 1, [None, i32(0, 1)], [ints(1)]), "struct of keys and values"),
    (Node("+m", 1, [None, i32(0, 1)], [Node("+s", 1, [b"\0"], pair())]), "entry of a map is null"),
    (Node("+vl", 1, [None, i32(1), i32(2)], [ints(1, 2)]), "row 0 points outside"),
    (Node("+vL", 1, [None, i64(-1), i64(1)], [ints(1, 2)]), "row 0 points outside"),
    (Node("+vL", 1, [None, i64(0), i64(-1)], [ints(1, 2)]), "row 0 points outside"),
    (Node("+vl", 1, [None, i32(0), None], [ints(1)]), "buffer .* is missing"),
    *[(view(*v), "row 0 points outside") for v in [(-1, 0, 0), (13, 1, 0), (13, -1, 0)]],
    *[(view(*v), "row 0 points outside") for v in [(13, 0, 8), (13, 0, -1), (2**31 - 1, 0, 9)]],
    (Node("vu", 1, [None, struct.pack("i12s", 1, b"\xff"), None]), "not valid UTF-8"),
    (Node("vu", 1, [None, i32(13, 0, 0, 0), b"x" * 20, None]), "buffer .* is missing"),
    (Node("i", 2, [None, i32(0, 2)], dictionary=ints(7, 8)), "row 1 is outside its dictionary"),
    (Node("i", 1, [None, i32(-1)], dictionary=ints(7)), "row 0 is outside its dictionary"),
    (Node("L", 1, [None, i64(-1)], dictionary=ints(7)), "row 0 is outside its dictionary"),
    (Node("i", 2, [None, i32(0, 1)], dictionary=text([0, 1], b"a")), "row 1 is outside its dict"),
    (Node("i", 2, [b"\2", i32(9, -1)], dictionary=text([0, 1], b"a")), "row 1 is outside its dic"),
    (Node("l", 1, [None, i64(-(2**63))], dictionary=text([0], b"")), "dictionary of 0 values"),
    (Node("g", 1, [None, i64(0)], dictionary=ints(7)), "indices must be integers"),
    (with_schema(ints(0, dictionary=ints(7)), dictionary=None), "only one .* has a dictionary"),
    (runs(ints(2, 2, 3), ints(7, 8, 9), 3), "run 1 is null or out of order"),
    (runs(ints(2), ints(7), 3), "runs end before row 2"),
    (runs(ints(1, 2), ints(7), 2), "runs end before row 1"),
    (runs(text([0, 1], b"a"), ints(7), 1), "run ends must be signed"),
    (Node("l", 1, [None]), "takes 2 buffers, not 1"),
    (Node("u", 1, [None, i32(0, 0)]), "takes 3 buffers, not 2"),
    (Node("l", 1, [None, None]), "buffer .* is missing"),
    (ints(1, null_count=1), "nulls but no validity"),
    (ints(1, length=-1), "cannot have length -1"),
    (ints(1, offset=-1), "at offset -1"),
    (ints(1, offset=2**63 - 1), "cannot have length"),
    (with_schema(ints(1), format=None), "no format"),
    (with_schema(nested(1), children=None), "lacks its 1 children"),
    (Node("d:99,2", 1, [None, i64(0, 0)]), "decimal"),
    (Node("tsu:\xff", 1, [None, i64(0)]), "time zone"),
    (nested(65), "at most 64 levels"),
    (cycle(), "at most 64 levels"),
]

ODD = {
    "unknown null count": (Node("l", 2, [b"\1", i64(5, 6)], null_count=-1), [5, None]),
    "null count too low": (Node("l", 2, [b"\1", i64(5, 6)], null_count=0), [5, None]),
    "null count too high": (Node("l", 2, [b"\3", i64(5, 6)], null_count=2), [5, 6]),
    "unknown count, no bitmap": (ints(5, null_count=-1), [5]),
    "no buffers": (Node("u", 0, [None] * 3), []),
    "no data": (text([0, 0], None), [""]),
    "no items": (Node("+l", 1, [None, i32(0, 0)], [Node("l", 0, [None] * 2)]), [[]]),
    "nulls with a buffer": (Node("n", 2, [None]), [None, None]),
    "unaligned values": (Node("l", 2, [None, unaligned(i64(5, 6))]), [5, 6]),
    "unaligned offsets": (Node("U", 1, [None, unaligned(i64(0, 2)), b"ab"]), ["ab"]),
    "unaligned narrow offsets": (Node("u", 1, [None, unaligned(i32(1, 2)), b"ab"]), ["b"]),
    "unaligned views": (Node("vu", 1, [None, unaligned(i32(1, 97, 0, 0)), None]), ["a"]),
    "bytes under a null": (text([0, 1, 3], b"\xff" + "é".encode(), b"\2"), [None, "é"]),
    "view under a null": (Node("vu", 1, [b"\0", i32(99, 0, 9, 9), None]), [None]),
    "index under a null": (Node("i", 2, [b"\2", i32(99, 0)], dictionary=ints(7)), [None, 7]),
    "list view under a null": (Node("+vl", 1, [b"\0", i32(9), i32(9)], [ints(1)]), [None]),
}


def refused(obj, error, message):
    _core.audit_start(0)
    try:
        with pytest.raises(error, match=message):
            ta.from_arrow(obj)
    finally:
        _, outstanding = _core.audit_stop()
    assert outstanding == 0


@pytest.mark.parametrize(("node", "message"), MALFORMED, ids=[m for _, m in MALFORMED])
def test_malformed_arrays_are_refused(node, message):
    refused(node, ValueError, message)
    assert node.accounted_for()


@pytest.mark.parametrize(("node", "expected"), ODD.values(), ids=ODD)
def test_odd_arrays_are_read(node, expected):
    column = ta.from_arrow(node)
    assert column.to_pylist() == expected
    assert column.null_count == expected.count(None)
    column.to_arrow().validate(full=True)
    del column
    assert sorted(node.released, key=str) == [Array, Schema]


def test_an_array_is_released_with_its_last_user():
    node = ints(1, 2, 3)
    tail = ta.from_arrow(node)[1:]
    assert node.released == [Schema]
    del tail
    assert node.released == [Schema, Array]


def test_consumed_structs_are_refused():
    node = ints(1)
    chunks = Chunks([ints(1)])
    assert ta.from_arrow(node).to_pylist() == ta.from_arrow(chunks).to_pylist() == [1]
    refused(node, ValueError, "already released")
    refused(chunks, ValueError, "already consumed")
    refused(ints(1, release=Release()), ValueError, "already released")


def test_unknown_formats_are_refused():
    for format in ("", "ll", "tsu", "_pli128", "\xff"):
        refused(Node(format, 1, [None, i64(1)]), TypeError, "unknown type")


def test_wrong_capsules_are_refused():
    node = ints(1)
    schema, array = node.__arrow_c_array__()
    for method, result in [
        ("__arrow_c_array__", (array, schema)),
        ("__arrow_c_array__", (schema, 1)),
        ("__arrow_c_array__", array),
        ("__arrow_c_stream__", array),
        ("__arrow_c_stream__", None),
    ]:
        exporter = type("Exporter", (), {method: lambda self, _, result=result: result})()
        refused(exporter, TypeError, "[Cc]apsule")
    assert node.released == []


@pytest.mark.parametrize(
    ("n_chunks", "code", "message", "error", "expected"),
    [
        (2, errno.EIO, b"disk on fire", ValueError, "after 2 chunks: disk on fire"),
        (1, errno.EINVAL, None, ValueError, "after 1 chunks: Invalid argument"),
        (1, errno.ENOMEM, b"full", MemoryError, "full"),
        (0, errno.EIO, b"no schema", ValueError, "no schema"),
    ],
)
def test_a_stream_that_fails(n_chunks, code, message, error, expected):
    nodes = [ints(1, 2) for _ in range(n_chunks)]
    chunks = Chunks(nodes, code, message)
    refused(chunks, error, expected)
    assert chunks.released == [Stream]
    assert all(Array in node.released and node.accounted_for() for node in nodes)


def test_a_stream_with_a_bad_chunk():
    nodes = [text([0, 1], b"a"), text([0, 1], b"\xff")]
    chunks = Chunks(nodes)
    refused(chunks, ValueError, "UTF-8")
    assert chunks.released == [Stream]
    assert all(Array in node.released and node.accounted_for() for node in nodes)


def test_the_deepest_type_is_read():
    node = nested(64)
    assert str(ta.from_arrow(node).to_pylist()) == "[" * 65 + "1" + "]" * 65


def accepts(data):
    try:
        _core.column_from_parts("U", 1, None, i64(0, len(data)), data)
    except ValueError:
        return False
    return True


def test_utf8_is_what_python_decodes(simd):
    leads = bytes.fromhex("41 80 c0 c1 c2 df e0 e1 ed ef f0 f1 f4 f5 ff")
    others = bytes.fromhex("7f 80 8f 90 9f a0 bf c2")
    for count in range(4):
        for k, rest in enumerate(itertools.product(leads, *[others] * count)):
            for data in (bytes(rest), b"a" * (k % 70) + bytes(rest) + b"z" * (k % 67)):
                assert accepts(data) == (data.decode(errors="ignore").encode() == data), data


def test_the_first_bad_row_is_named_among_many(threads):
    data = np.full(200_000, ord("a"), np.uint8)
    data[[70_001, 150_000]] = 0xFF
    refused(Node("U", len(data), [None, np.arange(len(data) + 1), data]), ValueError, "row 70001 ")
