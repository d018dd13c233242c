"""The result type that a row function's annotation asks for."""

import sys
from functools import lru_cache, partial
from types import FunctionType, MethodType, UnionType
from typing import Any, Union, get_args, get_origin

from torchframe import dtypes as dt

__all__ = ["result_dtype"]

_DTYPES = {"bool": dt.boolean, "int": dt.int64, "float": dt.float64, "str": dt.string}


def result_dtype(function: Any) -> dt.DType | None:
    """For int, float, bool or str, each alone or with None. Any other annotation is ignored."""
    while isinstance(function, partial | MethodType):
        function = function.func if isinstance(function, partial) else function.__func__
    if hasattr(function, "__wrapped__") and not isinstance(function, FunctionType):
        function = function.__wrapped__  # functools.cache, say
    elif not isinstance(function, FunctionType | type):
        function = type(function).__call__
    if not isinstance(function, FunctionType):
        return None

    annotation = _annotations(function).get("return")
    if isinstance(annotation, str):
        return _from_text(annotation)
    if get_origin(annotation) in (Union, UnionType):
        others = [member for member in get_args(annotation) if member is not type(None)]
        annotation = others[0] if len(others) == 1 else None
    builtin = any(annotation is kind for kind in (float, int, bool, str))
    return _DTYPES[annotation.__name__] if builtin and annotation else None


def _annotations(function: FunctionType) -> dict[str, Any]:
    if sys.version_info >= (3, 14):
        try:
            return function.__annotations__
        except Exception:  # evaluated only now, they may name what was never imported
            from annotationlib import Format, get_annotations

            return get_annotations(function, format=Format.STRING)
    return function.__annotations__


@lru_cache(maxsize=256)
def _from_text(annotation: str) -> dt.DType | None:
    """Reads a postponed annotation without evaluating it."""
    text = annotation.replace(" ", "").strip("'\"")
    outer, bracket, inner = text.partition("[")
    if bracket and outer.rpartition(".")[2] in ("Optional", "Union"):
        text = inner.removesuffix("]").replace(",", "|")
    members = set(text.split("|")) - {"None"}
    return _DTYPES.get(members.pop()) if len(members) == 1 else None
