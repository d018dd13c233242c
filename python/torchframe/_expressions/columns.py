"""The element-wise functions of a column. csrc/vm/functions.c and casts.c do the computing."""

from torchframe import dtypes as dt
from torchframe._arguments import as_dtype, as_integer
from torchframe._core import Column, blank_nulls
from torchframe._expressions import nested
from torchframe._methods import method
from torchframe._operators import apply, is_scalar

__all__ = ["choose"]


@method(Column)
def abs(self: Column) -> Column:
    """The magnitude of each number or duration."""
    return apply("abs", self)


@method(Column)
def ceil(self: Column) -> Column:
    """Each number rounded up, in the same type."""
    return apply("ceil", self)


@method(Column)
def floor(self: Column) -> Column:
    """Each number rounded down, in the same type."""
    return apply("floor", self)


@method(Column)
def round(self: Column, decimals: int = 0) -> Column:
    """Each number rounded to so many decimals, which may be negative. Halves go to even."""
    return apply("round", self, as_integer("decimals", decimals))


@method(Column)
def log(self: Column) -> Column:
    """The natural logarithm: -inf for zero, and NaN below."""
    return apply("log", self)


@method(Column)
def clip(self: Column, lower: object = None, upper: object = None) -> Column:
    """Each value kept within bounds, which are scalars or columns. A null bound does not apply."""
    return apply("clip", self, lower, upper)


@method(Column)
def is_null(self: Column) -> Column:
    """Whether each row is null. NaN is not."""
    return apply("is_null", self)


@method(Column)
def fill_null(self: Column, value: object) -> Column:
    """Nulls replaced by a scalar, or by the same rows of a column. Types promote as for `+`."""
    if type(value) is str and not value and (blanked := blank_nulls(self)) is not None:
        return blanked
    if branches := nested.branches("fill_null", self, value):
        return nested.choose(~is_null(self), *branches)
    return apply("fill_null", self, value)


@method(Column)
def cast(self: Column, dtype: dt.DType) -> Column:
    """The same values as another type. Any that would change raises, but for a float's rounding."""
    return nested.cast(self, as_dtype(dtype))


def choose(condition: object, then: object, otherwise: object) -> object:
    """`if_else` on values that are at hand."""
    if branches := nested.branches("if_else", then, otherwise):
        return nested.choose(condition, *branches)
    result = apply("if_else", condition, then, otherwise)
    return result[0] if all(map(is_scalar, (condition, then, otherwise))) else result
