"""CPython's bytecode as neutral instructions. No other file knows the versions apart.

The bytes are read directly, which is ten times as fast as `dis`; the tests hold the two together.
"""

import opcode
import sys
from collections.abc import Callable
from types import CodeType
from typing import Any

from torchframe._compiler.values import Unsupported

__all__ = ["Instruction", "decode", "local_count"]

# (offset, line, name, argument). Each name is a method of flow.Frame, and a jump's argument is
# the offset of its target. One opcode may become several instructions with the same offset.
Instruction = tuple[int, int, str, Any]

_Steps = list[tuple[str, Any]]
_Decoder = Callable[[CodeType, int, int], _Steps]  # the code, the argument, the next offset

_VERSION = sys.version_info[:2]
_KNOWN = sys.implementation.name == "cpython" and (3, 11) <= _VERSION <= (3, 15)

_ARITHMETIC = ("+", "&", "//", "<<", "@", "*", "%", "|", "**", ">>", "-", "/", "^")
_SUBSCRIPT = 2 * len(_ARITHMETIC)  # from 3.14, after the in-place forms
_COMPARISONS = ("<", "<=", "==", "!=", ">", ">=")
_COMPARISON_SHIFT = {(3, 11): 0, (3, 12): 4}.get(_VERSION, 5)
_INTRINSICS: dict[int, _Steps] = {5: [("unary", "+")], 6: [("to_tuple", None)]}
_NULL: _Steps = [("push_null", None)]

_REASONS = {
    "a loop": "FOR_ITER GET_ITER JUMP_BACKWARD JUMP_BACKWARD_NO_INTERRUPT LOAD_FAST_AND_CLEAR",
    "string formatting": "FORMAT_VALUE FORMAT_SIMPLE FORMAT_WITH_SPEC CONVERT_VALUE BUILD_STRING",
    "a slice": "BINARY_SLICE BUILD_SLICE",
    "a side effect": "STORE_GLOBAL STORE_ATTR STORE_SUBSCR STORE_SLICE DELETE_SUBSCR DELETE_ATTR",
    "a nested function or comprehension": "MAKE_FUNCTION LOAD_CLOSURE",
    "an import": "IMPORT_NAME",
    "a with statement": "BEFORE_WITH LOAD_SPECIAL",
    "unpacking with * or **": "CALL_FUNCTION_EX UNPACK_EX DICT_MERGE",
}


def local_count(code: CodeType) -> int:
    """How many variables are the function's own. Its free variables are numbered after them."""
    return len({*code.co_varnames, *code.co_cellvars}) if code.co_cellvars else code.co_nlocals


def _load(code: CodeType, index: int) -> tuple[str, Any]:
    # No closure is ever made in compiled code, so a function's own cells are plain locals.
    free = index - local_count(code)
    return ("load_local", index) if free < 0 else ("load_cell", free)


def _store_cell(code: CodeType, index: int, _: int) -> _Steps:
    own = index < local_count(code)
    return [("store_local", index) if own else ("refuse", "a side effect")]


def _load_global(code: CodeType, arg: int, _: int) -> _Steps:
    load, null = ("load_global", code.co_names[arg >> 1]), _NULL * (arg & 1)
    return [*null, load] if _VERSION < (3, 13) else [load, *null]


def _load_attribute(code: CodeType, arg: int, _: int) -> _Steps:
    index, is_method = (arg, 0) if _VERSION == (3, 11) else divmod(arg, 2)
    return [("load_attribute", code.co_names[index]), *_NULL * is_method]


def _binary(_code: CodeType, arg: int, _: int) -> _Steps:
    # Only immutable values compile, and for those `x += y` is `x = x + y`.
    return [
        ("subscript", None)
        if arg == _SUBSCRIPT
        else ("binary", _ARITHMETIC[arg % len(_ARITHMETIC)])
    ]


def _compare(_code: CodeType, arg: int, _: int) -> _Steps:
    steps: _Steps = [("compare", _COMPARISONS[arg >> _COMPARISON_SHIFT])]
    return [*steps, ("to_bool", None)] if _VERSION >= (3, 13) and arg & 16 else steps


def _common_constant(_code: CodeType, arg: int, _: int) -> _Steps:
    return [("load_constant", getattr(opcode, "_common_constants")[arg])]  # noqa: B009


def _fixed(*steps: tuple[str, Any]) -> _Decoder:
    return lambda code, arg, after: list(steps)


def _with_argument(name: str) -> _Decoder:
    return lambda code, arg, after: [(name, arg)]


def _negatable(name: str) -> _Decoder:
    return lambda code, arg, after: [(name, None), *[("negate", None)] * arg]


def _jump(name: str, *before: tuple[str, Any], then: str | None = None) -> _Decoder:
    tail: _Steps = [(then, None)] if then else []
    return lambda code, arg, after: [*before, (name, after + 2 * arg), *tail]


def _build(kind: type) -> _Decoder:
    return lambda code, arg, after: [("build", (kind, arg))]


_IS_NONE = (("load_constant", None), ("identical", None))

# Names on one line mean the same. Each version has only some of them.
_DECODERS: dict[str, _Decoder] = {
    "NOP RESUME PRECALL NOT_TAKEN COPY_FREE_VARS MAKE_CELL": _fixed(),
    "POP_TOP": _fixed(("pop", None)),
    "PUSH_NULL": _fixed(*_NULL),
    "COPY": _with_argument("copy"),
    "SWAP": _with_argument("swap"),
    "LOAD_CONST KW_NAMES": lambda code, arg, after: [("load_constant", code.co_consts[arg])],
    "LOAD_SMALL_INT": _with_argument("load_constant"),
    "LOAD_COMMON_CONSTANT": _common_constant,
    "LOAD_ASSERTION_ERROR": _fixed(("load_constant", AssertionError)),
    "LOAD_FAST LOAD_FAST_CHECK LOAD_FAST_BORROW LOAD_DEREF": (
        lambda code, arg, after: [_load(code, arg)]
    ),
    "LOAD_FAST_LOAD_FAST LOAD_FAST_BORROW_LOAD_FAST_BORROW": (
        lambda code, arg, after: [_load(code, arg >> 4), _load(code, arg & 15)]
    ),
    "STORE_FAST": _with_argument("store_local"),
    "STORE_FAST_LOAD_FAST": (
        lambda code, arg, after: [("store_local", arg >> 4), _load(code, arg & 15)]
    ),
    "STORE_FAST_STORE_FAST": (
        lambda code, arg, after: [("store_local", arg >> 4), ("store_local", arg & 15)]
    ),
    "STORE_DEREF": _store_cell,
    "LOAD_GLOBAL": _load_global,
    "LOAD_ATTR": _load_attribute,
    "LOAD_METHOD": lambda code, arg, after: [("load_attribute", code.co_names[arg]), *_NULL],
    "BINARY_SUBSCR": _fixed(("subscript", None)),
    "BINARY_OP": _binary,
    "UNARY_POSITIVE": _fixed(("unary", "+")),
    "UNARY_NEGATIVE": _fixed(("unary", "-")),
    "UNARY_INVERT": _fixed(("unary", "~")),
    "UNARY_NOT": _fixed(("negate", None)),
    "TO_BOOL": _fixed(("to_bool", None)),
    "CALL_INTRINSIC_1": (
        lambda code, arg, after: _INTRINSICS.get(arg, [("refuse", "unpacking with * or **")])
    ),
    "COMPARE_OP": _compare,
    "IS_OP": _negatable("identical"),
    "CONTAINS_OP": _negatable("contains"),
    "BUILD_TUPLE": _build(tuple),
    "BUILD_LIST": _build(list),
    "LIST_EXTEND DICT_UPDATE": _with_argument("extend"),
    "LIST_APPEND": lambda code, arg, after: [("build", (tuple, 1)), ("extend", arg)],
    "LIST_TO_TUPLE": _fixed(("to_tuple", None)),
    "BUILD_MAP": _with_argument("build_dict"),
    "BUILD_CONST_KEY_MAP": _with_argument("build_dict_from_keys"),
    "MAP_ADD": lambda code, arg, after: [("build_dict", 1), ("extend", arg)],
    "UNPACK_SEQUENCE": _with_argument("unpack"),
    "CALL": _with_argument("call"),
    "CALL_KW": _with_argument("call_with_keywords"),
    "JUMP_FORWARD": _jump("jump"),
    "POP_JUMP_IF_TRUE POP_JUMP_FORWARD_IF_TRUE": _jump("jump_if"),
    "POP_JUMP_IF_FALSE POP_JUMP_FORWARD_IF_FALSE": _jump("jump_unless"),
    "POP_JUMP_IF_NONE POP_JUMP_FORWARD_IF_NONE": _jump("jump_if", *_IS_NONE),
    "POP_JUMP_IF_NOT_NONE POP_JUMP_FORWARD_IF_NOT_NONE": _jump("jump_unless", *_IS_NONE),
    "JUMP_IF_TRUE_OR_POP": _jump("jump_if", ("copy", 1), then="pop"),
    "JUMP_IF_FALSE_OR_POP": _jump("jump_unless", ("copy", 1), then="pop"),
    "RETURN_VALUE": _fixed(("leave", None)),
    "RETURN_CONST": (
        lambda code, arg, after: [("load_constant", code.co_consts[arg]), ("leave", None)]
    ),
    "RAISE_VARARGS": _fixed(("throw", None)),
    **{names: _fixed(("refuse", reason)) for reason, names in _REASONS.items()},
}

_BY_NUMBER = {
    opcode.opmap[name]: decoder
    for names, decoder in _DECODERS.items()
    for name in names.split()
    if name in opcode.opmap
}
_CACHE, _CALL = opcode.opmap["CACHE"], opcode.opmap["CALL"]
_KW_NAMES = opcode.opmap.get("KW_NAMES")


def _unknown(number: int) -> _Steps:
    name = opcode.opname[number]
    return [("refuse", "a loop" if "BACKWARD" in name else f"the bytecode {name}")]


def decode(code: CodeType) -> list[Instruction]:
    """All of `code`. Exception handlers are included, though nothing jumps to them."""
    if not _KNOWN:
        raise Unsupported("this version of Python")
    raw = code.co_code
    instructions: list[Instruction] = []
    line, extension, has_keywords = code.co_firstlineno, 0, False
    for start, end, span_line in code.co_lines():
        line = span_line or line
        for offset in range(start, end, 2):
            number = raw[offset]
            if number == _CACHE:
                continue
            arg = extension | raw[offset + 1]
            extension = arg << 8 if number == opcode.EXTENDED_ARG else 0
            if number == opcode.EXTENDED_ARG:
                continue
            after = offset + 2
            while after < len(raw) and raw[after] == _CACHE:
                after += 2

            # Before 3.13, the keywords of a call are announced by an earlier opcode.
            if number == _CALL and has_keywords:
                steps: _Steps = [("call_with_keywords", arg)]
            else:
                decoder = _BY_NUMBER.get(number)
                steps = decoder(code, arg, after) if decoder else _unknown(number)
            has_keywords = number == _KW_NAMES or (has_keywords and number != _CALL)
            for name, argument in steps:
                instructions.append((offset, line, name, argument))
    return instructions
