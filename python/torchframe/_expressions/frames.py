"""The methods of a frame that take expressions, and its element-wise functions."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import reduce
from typing import Any

from torchframe import dtypes as dt
from torchframe._arguments import as_dtype
from torchframe._core import Column, DataFrame, follow_recipes, frame_from_parts, frame_parts
from torchframe._expressions.evaluation import evaluate
from torchframe._expressions.tree import Expression, fused, refuse_callable
from torchframe._methods import method
from torchframe._operators import is_scalar

__all__: list[str] = []

# ---- Expressions ----


@method(DataFrame)
def assign(self: DataFrame, /, **columns: object) -> DataFrame:
    """A frame with these columns added or replaced: each an expression, a column or a scalar.

    An expression may use the columns assigned before it.
    """
    result = self.copy()
    for name, value in columns.items():
        result[name] = _column(name, value, result)
    return result


@method(DataFrame)
def select(self: DataFrame, /, *names: str, **columns: object) -> DataFrame:
    """SQL's SELECT: the named columns, and then new ones, all computed from this frame.

    "*" stands for every column, and with it "-name" leaves one out.
    """
    self = self.copy()  # another thread may rebind a column between two reads
    kept = _chosen(self, names)
    if kept and not columns:
        return self[kept]
    new = follow_recipes(columns, self, Expression, _new_column)
    if not kept:
        return new
    old, *rest = frame_parts(self[kept])
    return frame_from_parts(old | frame_parts(new)[0], *rest)  # type: ignore[arg-type]


def _new_column(name: str, value: object, frame: DataFrame) -> Column:
    """The column that assigning `value` would make."""
    values = _column(name, value, frame)
    if isinstance(values, Column) and len(values) == len(frame) and values.device == frame.device:
        return values
    holder = frame_from_parts({}, len(frame))
    holder[name] = values
    if len(holder) != len(frame):  # a frame without rows or columns takes any length
        raise ValueError(f"column {name!r} has {len(holder)} values, but the frame has 0 rows")
    return holder[name]


@method(DataFrame)
def where(self: DataFrame, *conditions: object) -> DataFrame:
    """SQL's WHERE, not pandas': the rows in which all the conditions are true."""
    for condition in conditions:
        refuse_callable("a condition of where()", condition)
        if len(conditions) > 1 and is_scalar(condition):
            raise TypeError(
                "where() keeps the rows that meet its conditions, and takes no replacement as "
                "pandas' does; choose between values with ta.if_else()"
            )
    self = self.copy()
    if not conditions:
        return self
    if len(conditions) == 1:  # a lone expression keeps its plan
        conditions = (evaluate(conditions[0], self),)
        if isinstance(conditions[0], Column) and conditions[0].dtype == dt.boolean:
            return self[conditions[0]]
    truths = [fused("is_true", _as_condition(condition)) for condition in conditions]
    mask: Column = evaluate(reduce(Expression.__and__, truths), self)
    return self[mask]


def _as_condition(value: object) -> object:
    if isinstance(value, str | DataFrame):
        raise TypeError(
            f"a condition must be an expression such as me['a'] > 1, or a boolean column, "
            f"not a {type(value).__name__}"
        )
    return value


def _column(name: str, value: object, frame: DataFrame) -> object:
    if not isinstance(value, Expression):
        refuse_callable(f"the value for column {name!r}", value)
        return value
    try:
        return evaluate(value, frame)
    except Exception as error:
        error.add_note(f"In the expression for column {name!r}.")
        raise


def _chosen(frame: DataFrame, names: tuple[str, ...]) -> list[str]:
    """The columns that select() keeps. One that is itself called "-a" wins over leaving out "a"."""
    listed: list[str] = []
    left_out: set[str] = set()
    for name in names:
        if not isinstance(name, str):
            hint = "write select(*names)" if isinstance(name, list | tuple) else "write name=value"
            raise TypeError(f"select() takes names by position, not {type(name).__name__}; {hint}")
        if name.startswith("-") and name not in frame:
            frame[name[1:]]  # a KeyError, if there is none
            left_out.add(name[1:])
        elif name != "*":
            listed.append(name)
    if len(set(names)) < len(names):
        repeated = next(name for name, count in Counter(names).items() if count > 1)
        raise ValueError(f"select() got {repeated!r} twice")
    if "*" not in names:
        if left_out:
            raise ValueError('select() leaves columns out of "*"; write select("*", "-name")')
        return listed
    if listed:
        raise ValueError(f'select() got {listed[0]!r} beside "*", which already includes it')
    return [name for name in frame.columns if name not in left_out]


# ---- Column by column ----

_WITHOUT_DIGITS = (dt.string, dt.binary, dt.date)


def _each(
    frame: DataFrame, function: Callable[[Column, str], Column], names: Iterable[str] | None = None
) -> DataFrame:
    """The frame with the named columns, or all, passed through `function`."""
    frame = frame.copy()
    columns, *rest = frame_parts(frame)
    for name in list(columns if names is None else names):
        column = frame[name]
        try:
            columns[name] = function(column, name)
        except (TypeError, ValueError, OverflowError) as error:
            error.add_note(f"In column {name!r}.")
            raise
    return frame_from_parts(columns, *rest)  # type: ignore[arg-type]


@method(DataFrame)
def abs(self: DataFrame) -> DataFrame:
    """`Column.abs` of every column."""
    return _each(self, lambda column, _: column.abs())


@method(DataFrame)
def ceil(self: DataFrame) -> DataFrame:
    """`Column.ceil` of every column but those of text and times."""
    self = self.copy()
    return _each(self, lambda column, _: column.ceil(), _with_digits(self))


@method(DataFrame)
def floor(self: DataFrame) -> DataFrame:
    """`Column.floor` of every column but those of text and times."""
    self = self.copy()
    return _each(self, lambda column, _: column.floor(), _with_digits(self))


@method(DataFrame)
def round(self: DataFrame, decimals: int = 0) -> DataFrame:
    """`Column.round` of every column but those of text and times."""
    self = self.copy()
    return _each(self, lambda column, _: column.round(decimals), _with_digits(self))


def _with_digits(frame: DataFrame) -> list[str]:
    return [
        name
        for name, dtype in frame.dtypes.items()
        if dtype not in _WITHOUT_DIGITS and not isinstance(dtype, dt.Timestamp | dt.Duration)
    ]


@method(DataFrame)
def log(self: DataFrame) -> DataFrame:
    """`Column.log` of every column."""
    return _each(self, lambda column, _: column.log())


@method(DataFrame)
def clip(self: DataFrame, lower: object = None, upper: object = None) -> DataFrame:
    """`Column.clip` of every column. The bounds may be expressions."""
    self = self.copy()
    bounds = evaluate(lower, self), evaluate(upper, self)
    return _each(self, lambda column, _: column.clip(*bounds))


@method(DataFrame)
def is_null(self: DataFrame) -> DataFrame:
    """`Column.is_null` of every column."""
    return _each(self, lambda column, _: column.is_null())


@method(DataFrame)
def fill_null(self: DataFrame, value: object) -> DataFrame:
    """Nulls replaced: by one value, in the columns that have any, or by a dict from name to value.

    A value may be a scalar, a column or an expression.
    """
    self = self.copy()
    if isinstance(value, Mapping):
        values: Mapping[str, Any] = value
        return _each(self, lambda x, name: x.fill_null(evaluate(values[name], self)), values)
    filler = evaluate(value, self)
    return _each(self, lambda x, _: x.fill_null(filler) if x.null_count else x)


@method(DataFrame)
def cast(self: DataFrame, dtype: dt.DType | Mapping[str, dt.DType]) -> DataFrame:
    """`Column.cast` of every column to one type, or of those that a dict or a Struct names."""
    self = self.copy()
    if isinstance(dtype, dt.Struct):
        dtypes = dict(dtype.fields)
    elif isinstance(dtype, Mapping):
        dtypes = dict(dtype)
    else:
        dtypes = dict.fromkeys(self.columns, as_dtype(dtype))
    return _each(self, lambda column, name: column.cast(dtypes[name]), dtypes)
