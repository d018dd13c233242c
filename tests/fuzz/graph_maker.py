"""Graphs for the machine, from choices, that keep the promises of vm/graph.h.

A value's kind is the letter of its register class, after an "l" for each list around it. The bare
"l" is a match. Lookups in containers are left out: their integers are addresses.
"""

import functools
import math
import re
from datetime import datetime
from typing import NamedTuple
from unittest import mock
from zoneinfo import ZoneInfo

import torchframe as ta
from torchframe import _compiler, _core
from torchframe import dtypes as dt

INTS = [0, 1, -1, 2, 3, 10, -7, 64, 300, 2**40, 2**53 + 1, -(2**62), 2**63 - 1, -(2**63)]
FLOATS = [0.0, -0.0, 0.5, -2.5, 10.0, 1e15, 2.0**63, 1e308, 5e-324, math.inf, math.nan]
TEXTS = ["", "a", " ", "ß İ,ΑΣ\t🙂", "-12", "1e3", ">9,.2f", "2021-03-04 05:06:07", "a b,\n" * 30]
IMMEDIATES = [0, 1, 3, 4, -1, 200, 2**40, -(2**63), 2**64, 0.5, None, "", b"", b"\xff" * 48]

_ROWS = 75
_COLUMNS = {
    "b": ([True, False, False, None], dt.boolean),
    "i": ([*INTS, None], dt.int64),
    "f": (FLOATS, dt.float64),
    "t": (TEXTS, dt.string),
    "li": ([[], [2, 0, 1], None, INTS], dt.List(dt.int64)),
    "lt": ([TEXTS, [], ["x"]], dt.List(dt.string)),
    "llf": ([[FLOATS, []], []], dt.List(dt.List(dt.float64))),
}
FRAME = ta.DataFrame(
    {kind: ta.Column((values * _ROWS)[:_ROWS], dtype) for kind, (values, dtype) in _COLUMNS.items()}
)

_LEAF, _RECORD, _LIST = range(3)
_CLASSES = {"b": "BIT", "i": "INT", "f": "FLOAT", "t": "TEXT", "l": "LIST"}
_TYPES = {"b": "boolean", "i": "int64", "f": "float64", "t": "string"}
_LEFT_OUT = re.compile(
    "CONST|ROOT|OBJECT|STORE|LOOP|REPEAT|CARRY|ASSIGN|LOAD_(?!VALID|SIZE|ITEM)"
    "|PATTERN_(NEXT|REPLACE|TEST)|MATCH_(START|END|GAP)"
)
_OPS = [op for op in _core.OPCODES if not _LEFT_OUT.match(op)]
_NUMBER_OPS = [op for op in _OPS if not set("tl") & set(_core.OPCODES[op][1]) and "LOAD" not in op]
_GROWING = re.compile("FORMAT|.*_(REPEAT|JUSTIFY|ZFILL|EXPANDTABS)")  # by their second argument
_SMALL_IMMEDIATES = {
    **dict.fromkeys(["TEXT_STRIP", "TEXT_STRIP_SPACE"], (1, 2, 3)),
    **dict.fromkeys(["TEXT_PART", "TEXT_JUSTIFY", "MATCH_HAS", "MATCH_GROUP"], (0, 1, 2)),
}


def _compiled(column, function):
    compile_function, made = _compiler.compile_function, []

    def record(*arguments):
        made.append(compile_function(*arguments))
        return made[-1]

    with mock.patch.object(_compiler, "compile_function", record):
        column.explain(function)
    return made[0]


@functools.cache
def samples():
    """Tables, patterns and hosts as the compiler makes them, by the instruction that takes them."""
    zone, found = ZoneInfo("Europe/Paris"), {}
    for function in [
        lambda s: (s.upper(), s.isidentifier(), s.translate({97: "語", 0xDF: None})),
        lambda s: datetime.strptime(s, "%Y-%m-%d %H:%M:%S").strftime("%d.%m.%Y"),
        lambda s: datetime.strptime(s, "%b %Y%z").strftime("%A %B %G-%V é %z"),
        lambda s: datetime(2020, 1, len(s), tzinfo=zone).timestamp(),
        lambda s: (math.gamma(len(s)), math.hypot(len(s), 2.0)),
        lambda s: re.search(r"(\w)(,)?", s)[1],
        lambda s: (re.findall(r"\d+", s), re.split(r"\s|,", s), len(re.findall("a.", s))),
    ]:
        nodes = _compiled(FRAME["t"], function).nodes
        for op, _, arguments, immediate in nodes:
            if op.startswith("PATTERN"):
                found.setdefault(op, []).append(nodes[arguments[1]][3])
            elif not op.startswith("CONST") and not isinstance(immediate, int):
                found.setdefault(op, []).append(immediate)
    return found


@functools.cache
def _template():
    """Its inputs are the columns of FRAME, in order."""
    made = _compiled(FRAME, lambda row: (row.b, row.i, row.f, row.t, row.li, row.lt, row.llf))
    return made._replace(inputs=sorted(each for each in made.inputs if not each[1]))


class Value(NamedTuple):
    node: int
    kind: str
    mask: int  # the rows that have it


class Maker:
    def __init__(self, choices, only_numbers):
        self.choices, self.nodes, self.values = choices, [], []
        self.ops = _NUMBER_OPS if only_numbers else _OPS
        self.within = {0: {0}}  # of each mask, those that have all its rows
        self.add("CONST_BIT", 0, (), 1, "b")
        self.inputs = [(kind, i) for i, kind in enumerate(_COLUMNS)][: 3 if only_numbers else None]
        for kind, i in self.inputs:
            self.add(f"LOAD_{_CLASSES[kind[0]]}", 0, (), i, kind)

    def add(self, op, mask, arguments, immediate=0, kind=""):
        node = len(self.nodes)
        self.nodes.append((op, mask, tuple(each.node for each in arguments), immediate))
        if kind == "b":
            narrows = op in ("BIT_AND", "BIT_AND_NOT", "CARRY_BIT")
            above = arguments[0].node if narrows else 0 if op[:4] in ("BIT_", "LOAD") else mask
            self.within[node] = self.within[above] | {node}
        if kind:
            self.values.append(Value(node, kind, 0 if kind == "b" else mask))
            return self.values[-1]

    def constant(self, kind, value=None):
        if value is None:
            value = self.choices.pick({"i": INTS, "f": FLOATS, "t": TEXTS}[kind])
        value = value.encode() if isinstance(value, str) else value
        return self.add(f"CONST_{_CLASSES[kind]}", 0, (), value, kind)

    def value(self, kind, mask):
        """A recent one of a kind, or for "l?" any list, that the rows of the mask have."""
        if kind in ("i", "f", "t") and self.choices.rarely(4):
            return self.constant(kind)
        fitting = [
            each
            for each in reversed(self.values)
            if (each.kind == kind or (kind == "l?" and len(each.kind) > 1))
            and each.mask in self.within[mask]
        ]
        return self.choices.pick(fitting[: self.choices.pick([2, 50])] or [None])

    def mask(self, outer):
        if not self.choices.rarely(4):
            return outer
        masks = [each.node for each in self.values if outer in self.within.get(each.node, ())]
        return self.choices.pick(masks)

    def instruction(self, mask):
        op = self.choices.pick(self.ops)
        letters, result = _core.OPCODES[op][1].split(":")
        immediate = self.choices.pick(_SMALL_IMMEDIATES.get(op, (0, 1)))
        if op in samples():
            immediate = self.choices.pick(samples()[op])
        elif op.startswith(("HOST", "PATTERN")):
            return
        if letters == "*":
            letters = "f" * (1 + samples()[op].index(immediate))
        given = [self.value("l?" if letter == "l" else letter, mask) for letter in letters]
        if _GROWING.match(op):
            given[1] = self.constant(letters[1])
        if op.startswith("PATTERN"):
            given[1], immediate = self.constant("t", immediate), 0
            self.values.pop()
            result = "lt" if result == "l" and op != "PATTERN_FIND" else result
        elif op.startswith("MATCH"):
            given[0] = self.value("l", mask)
        elif op == "TEXT_PART":
            cut = self.choices.pick(["TEXT_PARTITION", "TEXT_RPARTITION"])
            given[2] = self.add(cut, mask, given[:2], 0, "i")
        elif op.endswith("_TIMESTAMP"):
            given[1] = self.constant("i", 1000 ** self.choices.below(4))
        elif op.startswith("LOAD"):
            kind, immediate = self.choices.pick(self.inputs[4:])
            if "ITEM" in op:
                op, result = f"LOAD_ITEM_{_CLASSES[kind[1]]}", kind[1:]
        elif "l" in letters:
            op, given, immediate, result = self.on_lists(op, given, result, mask)
        elif result == "l":
            result = "lt"
        if None not in given:
            self.add(op, mask, given, immediate, result)

    def on_lists(self, op, given, result, mask):
        """The instruction, its arguments, its immediate and its result, made to suit the items."""
        if op in ("TEXT_JOIN", "LIST_TAKE"):
            given[1] = self.value("lt" if op == "TEXT_JOIN" else "li", mask)
        kind, family = given[0].kind, op.rpartition("_")[0]
        item = kind[1:]
        if family in ("LIST_ITEM", "LIST_APPEND", "LIST_WITH", "LIST_FIND"):
            op = f"{family}_{_CLASSES[item[0]]}"
            if family == "LIST_ITEM":
                return op, given, 0, item
            given[-1] = self.value(item, mask) if op in _core.OPCODES else None
        elif op in ("LIST_EXTEND", "SELECT_LIST"):
            given[1] = self.value(kind, mask)
        elif op == "LIST_LIKE":
            depth = 1 + self.choices.below(len(item))
            return op, given, depth, "l" * depth + "i"
        elif op in ("LIST_ORDER", "LIST_DISTINCT"):
            given = given if item in ("i", "f", "t") else [None]
            return op, given, ord(item[0]), "li" if op == "LIST_ORDER" else kind
        return op, given, 0, kind if result == "l" else result

    def loop(self, mask, depth):
        """Of up to four turns, as many as each row has bits in a number."""
        first = self.choices.pick([each for each in self.values if each.mask in self.within[mask]])
        name = _CLASSES[first.kind[0]]
        variable = self.add(f"CARRY_{name}", mask, [first], 0, first.kind)
        self.within.pop(variable.node, None)  # a bit that changes is no mask
        if first.kind == "b":
            self.values.pop()
        count = self.add("INT_AND", mask, [self.value("i", mask), self.constant("i", 15)], 0, "i")
        count = self.add("CARRY_INT", mask, [count], 0, "i")
        n_outside = len(self.values)
        rows = self.add("CARRY_BIT", 0, [Value(mask, "b", 0)], 0, "b")
        self.add("LOOP", rows.node, ())
        self.block(rows.node, depth + 1)
        last = self.value(first.kind, rows.node)
        rest = self.add("INT_SHIFT_RIGHT", rows.node, [count, self.constant("i", 1)], 0, "i")
        goes_on = self.add("INT_LESS", rows.node, [self.constant("i", 0), rest], 0, "b")
        if last != variable:
            self.add(f"ASSIGN_{name}", rows.node, [variable, last])
        self.add("ASSIGN_INT", rows.node, [count, rest])
        self.add("ASSIGN_BIT", rows.node, [rows, goes_on])
        self.add("REPEAT", 0, ())
        del self.values[n_outside:]

    def block(self, mask, depth):
        for _ in range(1 + self.choices.below(4 if depth else 12)):
            if depth < 2 and self.choices.rarely(12):
                self.loop(self.mask(mask), depth)
            else:
                self.instruction(self.mask(mask))

    def compilation(self):
        """Its outputs are the last few values that were computed."""
        self.block(0, 0)
        computed = [each for each in self.values if "CONST" not in self.nodes[each.node][0]]
        kept = [each for each in computed if each.kind != "l" and len(each.kind) < 4][-6:]
        outputs, fields = [], []
        for i, each in enumerate(kept):
            self.add("STORE_VALID", each.mask, (), i)
            self.add(f"STORE_{_CLASSES[each.kind[0]]}", each.mask, [each], i)
            outputs.append((_core.TYPE_NAMES.index(_TYPES[each.kind[-1]]), len(each.kind) - 1))
            field = (_LEAF, i, -1, (-1, -1), None, (), [])
            for _ in each.kind[1:]:
                field = (_LIST, i, -1, (-1, -1), None, (), [field])
            fields.append(field)
        names = tuple(map(str, range(len(kept))))
        layout = (_RECORD, -1, -1, (-1, -1), tuple, names, fields)
        return _template()._replace(guards=[], nodes=self.nodes, outputs=outputs, layout=layout)
