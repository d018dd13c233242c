"""Arrow import, against pyarrow's import of the same C structs.

What passes pyarrow's full validation must come in with the same values. Anything else may be
refused or, since only the rows in use are read, give a usable column. Each buffer has just the size
that its array claims, because the interface takes sizes on trust.
"""

import struct

import numpy as np
import pyarrow as pa

import torchframe as ta
from fuzz.inputs import Choices, noise
from fuzz.usable import check_usable, values_of
from support.arrow_structs import Node

WIDTHS = {
    **dict.fromkeys(["c", "C"], 1),
    **dict.fromkeys(["s", "S", "e"], 2),
    **dict.fromkeys(["i", "I", "f", "tdD", "tts", "d:9,2,32"], 4),
    **dict.fromkeys(["l", "L", "g", "tdm", "tsn:", "tss:Asia/Tokyo", "tDm", "ttn"], 8),
    **{"d:38,-3": 16, "d:76,2,256": 32, "w:0": 0, "w:3": 3},
}
LEAVES = [*WIDTHS, "n", "b", "u", "U", "z", "Z", "vu", "vz"]
NESTED = ["+l", "+L", "+vl", "+vL", "+w:0", "+w:2", "+s", "+m", "+r", "dictionary"]
TEXT = "ab国語é🙂 twelve bytes, and then some more of them".encode()


def seeds():
    return noise(60, 160)


class Maker:
    def __init__(self, data):
        self.choices = Choices(data)
        self.harms_pyarrow = False  # which reads through a negative offset, or absent sizes

    def nudged(self, value):
        return value + self.choices.pick([1, -1, 5, -9]) if self.choices.rarely(64) else value

    def integers(self, values, width):
        return np.array([self.nudged(value) for value in values]).astype(f"i{width}")

    def offsets(self, count, format):
        steps = [self.choices.pick([0, 2, 3, 1, 6]) for _ in range(count + 1)]
        return self.integers(np.cumsum(steps), 8 if format[-1].isupper() else 4)

    def text(self, size):
        text = b"a" * size if self.choices.below(4) else (TEXT * size)[:size]
        return self.choices.take(size) if self.choices.rarely() else text

    def byte_views(self, count):
        buffers = [self.text(self.choices.below(100)) for _ in range(self.choices.below(3))]
        views = b""
        for _ in range(count):
            size, which, start = (self.choices.below(n) for n in (60, len(buffers) or 1, 20))
            value = buffers[which][start : start + size] if buffers else self.text(size % 13)
            places = struct.pack("4sii", value, self.nudged(which), self.nudged(start))
            size = self.nudged(len(value))
            views += struct.pack("i12s", size, value if len(value) <= 12 else places)
        return [views, *buffers, np.array([len(buffer) for buffer in buffers], "i8")]

    def layout(self, format, count, depth):
        """The buffers after the validity, and the children."""
        choices = self.choices
        if format in WIDTHS:
            if format == "tdm":
                return [self.integers([86_400_000 * (i - 3) for i in range(count)], 8)], []
            return [(choices.take(WIDTHS[format] + 1) * count)[: WIDTHS[format] * count]], []
        if format == "b":
            return [choices.take((count + 7) // 8)], []
        if format in ("vu", "vz"):
            return self.byte_views(count), []
        if format == "+s":
            names = [b"a", "名".encode(), b""][: choices.below(4)]
            return [], [self.node(count, depth, name=name) for name in names]
        if format.startswith("+w"):
            return [], [self.node(count * int(format[3:]), depth)]
        if format.startswith("+v"):
            width = 8 if format[-1].isupper() else 4
            spans = [[choices.below(4) for _ in range(count)] for _ in range(2)]
            return [self.integers(each, width) for each in spans], [self.node(6, depth)]
        offsets = self.offsets(count, format)
        size = max(int(offsets.max()), 0)
        if format == "+m":
            keys = Node("c", size, [None, bytes(size)], name=b"key")
            entries = Node("+s", self.nudged(size), [None], [keys, self.node(size, depth)])
            return [offsets], [entries]
        return (
            ([offsets], [self.node(size, depth)])
            if "+" in format
            else ([offsets, self.text(size)], [])
        )

    def node(self, rows, depth=0, name=b"x"):
        choices = self.choices
        format = choices.pick(NESTED if depth < 3 and rows < 40 and choices.below(2) else LEAVES)
        rows, offset = max(self.nudged(rows), 0), choices.pick([0, 0, 1, 8, 11])
        count, dictionary = offset + rows, None
        validity = choices.take((count + 7) // 8) if choices.below(2) else None
        if format == "n":
            return Node(format, rows, [], name=name, offset=offset, null_count=rows)
        if format == "+r":
            kind, stops = choices.pick("sil"), [*range(1, count, 1 + choices.below(5)), count or 1]
            ends = Node(kind, len(stops), [None, self.integers(stops, WIDTHS[kind])])
            children = [ends, self.node(len(stops), depth + 1)]
            return Node(format, rows, [], children, name=name, offset=offset)
        if format == "dictionary":
            format, dictionary = choices.pick("cCsSiIlL"), self.node(4, depth + 1)
            indices = [choices.below(4) for _ in range(count)]
            buffers, children = [self.integers(indices, WIDTHS[format])], []
        else:
            buffers, children = self.layout(format, count, depth + 1)
        fields = {"offset": offset, "null_count": -1 if validity else 0}
        if choices.rarely(64):
            fault = choices.pick(["offset", "length", "null_count", "n_buffers", "n_children"])
            fields[fault] = choices.pick([-2, -(2**63), 1 if fault == "null_count" else 0])
        buffers = [None if choices.rarely(128) else self.placed(buffer) for buffer in buffers]
        lacks_sizes = format in ("vu", "vz") and len(buffers) > 2 and buffers[-1] is None
        self.harms_pyarrow |= lacks_sizes or min(fields["offset"], fields.get("length", 0)) < 0
        return Node(format, rows, [validity, *buffers], children, dictionary, name, **fields)

    def placed(self, buffer):
        """In an allocation of its own, and sometimes not aligned."""
        shift = int(self.choices.rarely())
        return np.frombuffer(bytes(shift) + bytes(buffer), "u1").copy()[shift:]


def make(data):
    """An array, and whether pyarrow would survive it."""
    maker = Maker(data)
    return maker.node(maker.choices.pick([3, 0, 1, 9, 70])), not maker.harms_pyarrow


def check(data):
    (ours, _), (theirs, is_safe) = make(data), make(data)
    try:
        column = ta.Column(ours)
    except (ValueError, TypeError) as error:
        column, refusal = None, str(error)
    wanted = _read_by_pyarrow(theirs) if is_safe else None
    if column is None:
        assert wanted is None, refusal
    else:
        check_usable(column)
        assert wanted is None or values_of(column.to_arrow()) == wanted
    del column
    assert ours.accounted_for()


def _read_by_pyarrow(node):
    try:
        array = pa.array(node)
        array.validate(full=True)
    except pa.ArrowException:
        return None
    return values_of(array)
