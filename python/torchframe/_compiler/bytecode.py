"""CPython's bytecode as neutral instructions. No other file knows the versions apart.

The bytes are read directly, which is ten times as fast as `dis`; the tests hold the two together.
"""

import opcode
import sys
from collections.abc import Callable
from itertools import compress, pairwise
from types import CodeType
from typing import Any

from torchframe._compiler.values import NULL, Unsupported, Value

__all__ = ["ITERATOR_SLOTS", "Instruction", "decode", "exhausted", "handlers", "local_count"]

# (offset, line, name, argument). Each name is a method of flow.Frame, and a jump's argument is
# the offset of its target. One opcode may become several instructions with the same offset.
Instruction = tuple[int, int, str, Any]

_Steps = list[tuple[str, Any]]
_Decoder = Callable[[CodeType, int, int], _Steps]  # the code, the argument, the next offset

_VERSION = sys.version_info[:2]
_KNOWN = sys.implementation.name == "cpython" and (3, 11) <= _VERSION <= (3, 15)

ITERATOR_SLOTS = 2 if _VERSION >= (3, 15) else 1  # on the stack, the iterator being the lowest

_ARITHMETIC = ("+", "&", "//", "<<", "@", "*", "%", "|", "**", ">>", "-", "/", "^")
_SUBSCRIPT = 2 * len(_ARITHMETIC)  # from 3.14, after the in-place forms
_COMPARISONS = ("<", "<=", "==", "!=", ">", ">=")
_COMPARISON_SHIFT = {(3, 11): 0, (3, 12): 4}.get(_VERSION, 5)
_INTRINSICS: dict[int, _Steps] = {5: [("unary", "+")], 6: [("builtin", (tuple, 1))]}
_NULL: _Steps = [("push_null", None)]
_POP = ("pop", None)
_CONVERSIONS = (None, str, repr, ascii)
_FUNCTION_PARTS = {16: "", 8: "cells", 4: "", 2: "keyword_defaults", 1: "defaults"}

_REASONS = {
    "a change to a slice": "STORE_SLICE",
    "a with statement": "BEFORE_WITH LOAD_SPECIAL",
    "yield from": "GET_YIELD_FROM_ITER SEND",
    "a class definition": "LOAD_BUILD_CLASS",
    "super()": "LOAD_SUPER_ATTR",
    "a match on a structure": "MATCH_CLASS MATCH_MAPPING MATCH_SEQUENCE",
}


def local_count(code: CodeType) -> int:
    """How many variables are the function's own. Its free variables are numbered after them."""
    return len({*code.co_varnames, *code.co_cellvars}) if code.co_cellvars else code.co_nlocals


def exhausted(stack: list[Value]) -> list[Value]:
    """The stack with which a `for` loop ends. From 3.12, the code there pops an item too."""
    return stack[:-1] if _VERSION == (3, 11) else [*stack, NULL]


def _load_global(code: CodeType, arg: int, _: int) -> _Steps:
    load, null = ("load_global", code.co_names[arg >> 1]), _NULL * (arg & 1)
    return [*null, load] if _VERSION < (3, 13) else [load, *null]


def _load_attribute(code: CodeType, arg: int, _: int) -> _Steps:
    index, is_method = (arg, 0) if _VERSION == (3, 11) else divmod(arg, 2)
    return [("load_attribute", code.co_names[index]), *_NULL * is_method]


def _binary(_code: CodeType, arg: int, _: int) -> _Steps:
    if arg == _SUBSCRIPT:
        return [("binary", "[]")]
    in_place, index = divmod(arg, len(_ARITHMETIC))
    return [("in_place" if in_place else "binary", _ARITHMETIC[index])]


def _format_value(_code: CodeType, arg: int, _: int) -> _Steps:
    swap: _Steps = [("swap", 2)] if arg & 4 else []
    convert = [*swap, ("builtin", (_CONVERSIONS[arg & 3], 1)), *swap] if arg & 3 else []
    return [*convert, ("builtin", (format, 1 + len(swap)))]


def _attach(_code: CodeType, arg: int, _: int) -> _Steps:
    return [("attach", part) for flag, part in _FUNCTION_PARTS.items() if arg & flag]


def _make_function(code: CodeType, arg: int, after: int) -> _Steps:
    return [("make_function", None), *_attach(code, arg * (_VERSION < (3, 13)), after)]


def _call_unpacked(_code: CodeType, arg: int, _: int) -> _Steps:
    return [*_NULL * (_VERSION < (3, 14) and not arg & 1), ("call_unpacked", None)]


def _import(code: CodeType, arg: int, _: int) -> _Steps:
    return [("import_module", code.co_names[arg >> 2 if _VERSION >= (3, 15) else arg])]


def _compare(_code: CodeType, arg: int, _: int) -> _Steps:
    steps: _Steps = [("compare", _COMPARISONS[arg >> _COMPARISON_SHIFT])]
    return [*steps, ("to_bool", None)] if _VERSION >= (3, 13) and arg & 16 else steps


def _common_constant(_code: CodeType, arg: int, _: int) -> _Steps:
    return [("load_constant", getattr(opcode, "_common_constants")[arg])]  # noqa: B009


def _fixed(*steps: tuple[str, Any]) -> _Decoder:
    listed = list(steps)
    return lambda code, arg, after: listed


def _with_argument(name: str) -> _Decoder:
    return lambda code, arg, after: [(name, arg)]


def _negatable(name: str) -> _Decoder:
    return lambda code, arg, after: [(name, None), *[("negate", None)] * arg]


def _jump(name: str, sign: int, *before: tuple[str, Any], then: str | None = None) -> _Decoder:
    tail: _Steps = [(then, None)] if then else []
    return lambda code, arg, after: [*before, (name, after + 2 * sign * arg), *tail]


def _build(kind: type) -> _Decoder:
    return lambda code, arg, after: [("build", (kind, arg))]


def _add_to(name: str, count: int = 1) -> _Decoder:
    return lambda code, arg, after: [("add_to", (name, count, arg))]


_IS_NONE = (("load_constant", None), ("identical", None))

# Names on one line mean the same. Each version has only some of them.
_DECODERS: dict[str, _Decoder] = {
    "NOP RESUME PRECALL NOT_TAKEN COPY_FREE_VARS": _fixed(),
    "POP_TOP POP_EXCEPT": _fixed(_POP),
    "PUSH_NULL RETURN_GENERATOR": _fixed(*_NULL),
    "COPY": _with_argument("copy"),
    "SWAP": _with_argument("swap"),
    # Names
    "LOAD_CONST KW_NAMES": lambda code, arg, after: [("load_constant", code.co_consts[arg])],
    "LOAD_SMALL_INT": _with_argument("load_constant"),
    "LOAD_COMMON_CONSTANT": _common_constant,
    "LOAD_ASSERTION_ERROR": _fixed(("load_constant", AssertionError)),
    "LOAD_FAST LOAD_FAST_CHECK LOAD_FAST_BORROW LOAD_CLOSURE": _with_argument("load_local"),
    "LOAD_FAST_LOAD_FAST LOAD_FAST_BORROW_LOAD_FAST_BORROW": (
        lambda code, arg, after: [("load_local", arg >> 4), ("load_local", arg & 15)]
    ),
    "LOAD_FAST_AND_CLEAR": lambda code, arg, after: [("save_local", arg), ("clear_local", arg)],
    "STORE_FAST": _with_argument("store_local"),
    "STORE_FAST_LOAD_FAST": (
        lambda code, arg, after: [("store_local", arg >> 4), ("load_local", arg & 15)]
    ),
    "STORE_FAST_STORE_FAST": (
        lambda code, arg, after: [("store_local", arg >> 4), ("store_local", arg & 15)]
    ),
    "DELETE_FAST": lambda code, arg, after: [("load_local", arg), _POP, ("clear_local", arg)],
    "MAKE_CELL": (
        lambda code, arg, after: [("save_local", arg), ("make_cell", None), ("store_local", arg)]
    ),
    "LOAD_DEREF": lambda code, arg, after: [("load_local", arg), ("load_cell", None)],
    "STORE_DEREF": lambda code, arg, after: [("load_local", arg), ("store_cell", None)],
    "LOAD_GLOBAL": _load_global,
    "LOAD_ATTR": _load_attribute,
    "LOAD_METHOD": lambda code, arg, after: [("load_attribute", code.co_names[arg]), *_NULL],
    "IMPORT_NAME": _import,
    "IMPORT_FROM": lambda code, arg, after: [("copy", 1), ("load_attribute", code.co_names[arg])],
    # Operators
    "BINARY_SUBSCR": _fixed(("binary", "[]")),
    "BINARY_SLICE": _fixed(("build_slice", 2), ("binary", "[]")),
    "STORE_SUBSCR": _fixed(("store_item", None)),
    "DELETE_SUBSCR": _fixed(("delete_item", None)),
    "BINARY_OP": _binary,
    "UNARY_POSITIVE": _fixed(("unary", "+")),
    "UNARY_NEGATIVE": _fixed(("unary", "-")),
    "UNARY_INVERT": _fixed(("unary", "~")),
    "UNARY_NOT": _fixed(("negate", None)),
    "TO_BOOL": _fixed(("to_bool", None)),
    "CALL_INTRINSIC_1": lambda code, arg, after: _INTRINSICS.get(arg, [("refuse", "an intrinsic")]),
    "COMPARE_OP": _compare,
    "IS_OP": _negatable("identical"),
    "CONTAINS_OP": _negatable("contains"),
    # Displays
    "BUILD_TUPLE": _build(tuple),
    "BUILD_LIST": _build(list),
    "BUILD_SET": _with_argument("build_set"),
    "BUILD_MAP": _with_argument("build_dict"),
    "BUILD_CONST_KEY_MAP": _with_argument("build_dict_from_keys"),
    "BUILD_SLICE": _with_argument("build_slice"),
    "BUILD_STRING": _with_argument("build_string"),
    "LIST_APPEND": _add_to("append"),
    "LIST_EXTEND": _add_to("extend"),
    "SET_ADD": _add_to("add"),
    "SET_UPDATE": _add_to("update"),
    "MAP_ADD": _add_to("__setitem__", 2),
    "DICT_UPDATE": _add_to("**"),
    "DICT_MERGE": _add_to("** in a call"),
    "LIST_TO_TUPLE": _fixed(*_INTRINSICS[6]),
    "UNPACK_SEQUENCE": lambda code, arg, after: [("unpack", (arg, None))],
    "UNPACK_EX": lambda code, arg, after: [("unpack", (arg & 255, arg >> 8))],
    "FORMAT_VALUE": _format_value,
    "CONVERT_VALUE": lambda code, arg, after: [("builtin", (_CONVERSIONS[arg], 1))],
    "FORMAT_SIMPLE": _fixed(("builtin", (format, 1))),
    "FORMAT_WITH_SPEC": _fixed(("builtin", (format, 2))),
    # Functions
    "MAKE_FUNCTION": _make_function,
    "SET_FUNCTION_ATTRIBUTE": _attach,
    "CALL": _with_argument("call"),
    "CALL_KW": _with_argument("call_with_keywords"),
    "CALL_FUNCTION_EX": _call_unpacked,
    "YIELD_VALUE": _fixed(("give", None)),
    "RETURN_VALUE": _fixed(("leave", None)),
    "RETURN_CONST": (
        lambda code, arg, after: [("load_constant", code.co_consts[arg]), ("leave", None)]
    ),
    # Control
    "JUMP_FORWARD": _jump("jump", 1),
    "JUMP_BACKWARD JUMP_BACKWARD_NO_INTERRUPT": _jump("jump", -1),
    **{
        f"{prefix}_IF_{test}": _jump(name, -1 if "BACKWARD" in prefix else 1, *before)
        for prefix in ("POP_JUMP", "POP_JUMP_FORWARD", "POP_JUMP_BACKWARD")
        for test, name, before in (
            ("TRUE", "jump_if", ()),
            ("FALSE", "jump_unless", ()),
            ("NONE", "jump_if", _IS_NONE),
            ("NOT_NONE", "jump_unless", _IS_NONE),
        )
    },
    "JUMP_IF_TRUE_OR_POP": _jump("jump_if", 1, ("copy", 1), then="pop"),
    "JUMP_IF_FALSE_OR_POP": _jump("jump_unless", 1, ("copy", 1), then="pop"),
    "GET_ITER": _fixed(("check_iterable", None), *_NULL * (ITERATOR_SLOTS - 1)),
    "FOR_ITER": _jump("for_each", 1),
    "END_FOR": _fixed(*[_POP] * (2 if _VERSION == (3, 12) else 1)),
    "POP_ITER": _fixed(*[_POP] * ITERATOR_SLOTS),
    "RAISE_VARARGS": _with_argument("throw"),
    "RERAISE": _fixed(("rethrow", None)),
    "PUSH_EXC_INFO": _fixed(("catch", None)),
    "CHECK_EXC_MATCH": _fixed(("match_exception", None)),
    "STORE_GLOBAL DELETE_GLOBAL": lambda code, arg, after: [
        ("refuse_store", f"the global {code.co_names[arg]}")
    ],
    "STORE_ATTR DELETE_ATTR": lambda code, arg, after: [
        ("refuse_store", f"the attribute {code.co_names[arg]}")
    ],
    **{names: _fixed(("refuse", reason)) for reason, names in _REASONS.items()},
}

_BY_NUMBER = {
    opcode.opmap[name]: decoder
    for names, decoder in _DECODERS.items()
    for name in names.split()
    if name in opcode.opmap
}
_CALL, _KW_NAMES = opcode.opmap["CALL"], opcode.opmap.get("KW_NAMES")


def handlers(code: CodeType) -> list[tuple[int, int, int, int, int]]:
    """The exception table: start, end and target as offsets; the depth of the stack that is kept;
    and how many values are pushed on it before the exception.
    """
    numbers, number = [], 0
    for byte in code.co_exceptiontable:  # six bits in each, and a seventh if more follow
        number = number << 6 | byte & 63
        if not byte & 64:
            numbers.append(number)
            number = 0
    return [
        (2 * start, 2 * (start + length), 2 * target, depth >> 1, depth & 1)
        for start, length, target, depth in zip(*[iter(numbers)] * 4, strict=True)
    ]


def decode(code: CodeType) -> list[Instruction]:
    if not _KNOWN:
        raise Unsupported("this version of Python")
    raw, spans = code.co_code, code.co_lines()
    offsets = [*compress(range(0, len(raw), 2), raw[::2]), len(raw)]  # a cache's opcode is 0
    instructions: list[Instruction] = []
    line, span_end, extension, has_keywords = code.co_firstlineno, 0, 0, False
    for offset, after in pairwise(offsets):
        while span_end <= offset:
            _, span_end, span_line = next(spans)
            line = span_line or line
        number, arg, extension = raw[offset], extension | raw[offset + 1], 0
        decoder = _BY_NUMBER.get(number)
        if number == _KW_NAMES:  # before 3.13, it announces the keywords of the next call
            has_keywords = True
        elif has_keywords and number == _CALL:
            decoder, has_keywords = _DECODERS["CALL_KW"], False
        if decoder:
            for name, argument in decoder(code, arg, after):
                instructions.append((offset, line, name, argument))
        elif number == opcode.EXTENDED_ARG:
            extension = arg << 8
        else:
            instructions.append((offset, line, "refuse", f"the bytecode {opcode.opname[number]}"))
    return instructions
