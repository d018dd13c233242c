"""The methods that stand-ins have from Column and DataFrame.

As a rule a method is called on the host copy. Those named below are called on the stand-in itself:
they are written in Python, and reach the data only through indexing and through functions of _core,
which divert. So each argument is checked, and each error worded, in one place for both devices.
"""

from collections.abc import Callable
from functools import wraps
from types import FunctionType
from typing import Any

from torchframe._core import Column, DataFrame
from torchframe._gpu.data import GpuColumn, GpuFrame, adopt, fetch, is_long, is_stand_in
from torchframe._methods import with_hints
from torchframe._operators import BY_UFUNC

__all__ = ["borrow_methods", "call_on_host"]

# What these give is for the caller, as it is.
_PLAIN = {*"batch dcor dt groupby list rolling str to to_tensor __repr__ _repr_html_".split()}
_ALWAYS_SHARED = _PLAIN | {"transform", "__copy__"}
_SHARED_IF_LONG = {
    *"abs cast ceil clip fill_null floor is_null log round __array_ufunc__".split(),
    *"apply assign drop drop_null rename reorder select where".split(),
    *"all any count max mean min nunique std sum var".split(),
    *"drop_duplicates random_split sort unique value_counts".split(),
    *(f"__{side}{name}__" for name in [*BY_UFUNC.values(), "divmod"] for side in ("", "r")),
}
_NOT_METHODS = {"__new__", "__getattribute__", "__doc__", "__module__", "__vectorcalloffset__"}


def call_on_host(name: str, data: Any, /, *arguments: object, **options: object) -> Any:
    """Calls a method of the host copy."""
    arguments = tuple(fetch(x) if is_stand_in(x) else x for x in arguments)
    return _claim(getattr(fetch(data), name)(*arguments, **options))


def _claim(result: Any) -> Any:
    """Unlike `adopt`, this does not search through what may be a list of all the rows."""
    items = result if type(result) in (tuple, list) else (result,)
    return adopt(result) if items and type(items[0]) in (Column, DataFrame) else result


def _wrap(name: str, original: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(original)
    def method(self: Any, /, *arguments: object, **options: object) -> Any:
        if name in _ALWAYS_SHARED or (name in _SHARED_IF_LONG and is_long(len(self))):
            return _claim(original(self, *arguments, **options))
        return call_on_host(name, self, *arguments, **options)

    return original if name in _PLAIN else method


class _Borrowed:
    """Stands for a method until its first use, since looking one up may import its module."""

    def __init__(self, owner: type, name: str) -> None:
        self.owner, self.name = owner, name

    def __get__(self, instance: object, stand_in: type) -> Any:
        method = _wrap(self.name, getattr(self.owner, self.name))
        setattr(stand_in, self.name, method)
        return method.__get__(instance, stand_in)


def borrow_methods() -> None:
    """Gives the stand-ins whatever they do not have by now, docstrings included."""
    for stand_in, owner in ((GpuColumn, Column), (GpuFrame, DataFrame)):
        with_hints(stand_in)
        for name, member in vars(owner).items():
            if isinstance(own := vars(stand_in).get(name), FunctionType):
                own.__doc__ = own.__doc__ or member.__doc__
            elif name not in vars(stand_in) and name not in _NOT_METHODS:
                is_method = hasattr(member, "__get__")
                setattr(stand_in, name, _Borrowed(owner, name) if is_method else member)
