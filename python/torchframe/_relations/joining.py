"""join."""

from typing import Literal

from torchframe._arguments import as_text, misfit
from torchframe._core import (
    Column,
    DataFrame,
    contains,
    convert_keys,
    frame_from_parts,
    frame_parts,
    join_rows,
)
from torchframe._methods import method
from torchframe._parts import with_columns
from torchframe._relations.keys import keys_of
from torchframe._tables import concat
from torchframe._tables.promotion import common_type, conversion_advice
from torchframe._types import Names

__all__: list[str] = []

_KINDS = ("inner", "left", "outer", "semi", "anti")
_LOPSIDED = 8  # with so many times the left rows, the right ones are first thinned out


@method(DataFrame)
def join(
    self: DataFrame,
    other: DataFrame,
    on: Names,
    *,
    how: Literal["inner", "left", "outer", "semi", "anti"] = "inner",
    suffix: str = "_right",
    right_on: Names | None = None,
) -> DataFrame:
    """This frame's rows, each beside every row of `other` that has the same keys.

    "left" keeps a row without a match, beside nulls, and "outer" then adds those of `other`.
    "semi" and "anti" only choose the rows with a match, or those without. The rows keep their
    order and their labels. A null key matches nothing. `right_on` names the keys of `other` if
    they are called differently, and `suffix` is added to its names that this frame has too.
    """
    if not isinstance(other, DataFrame):
        raise misfit("other", "a torchframe DataFrame", other)
    if how not in _KINDS:
        raise ValueError(f"how must be one of {', '.join(map(repr, _KINDS))}, not {how!r}")
    left = self.copy()
    left_keys = keys_of(left, on, "on")
    right_keys = _right_keys(other, left_keys.columns, right_on)
    _check_types(left_keys, right_keys)
    if how in ("semi", "anti"):
        found = _has_match(left_keys, _convert(right_keys, left_keys))
        return left[found if how == "semi" else ~found]

    right = _added_columns(left, other, right_keys, as_text("suffix", suffix))
    if how == "outer":
        return _outer(left, left_keys, right, right_keys)
    return _pair(left, left_keys, right, _convert(right_keys, left_keys), how == "left")


def _right_keys(other: DataFrame, names: list[str], right_on: Names | None) -> DataFrame:
    try:
        keys = keys_of(other, names if right_on is None else right_on, "right_on")
    except KeyError as error:
        message = error.args[0]
        raise KeyError(type(message)(f"the right frame has {message}")) from None
    if keys.shape[1] != len(names):
        raise ValueError(f"on has {len(names)} names, but right_on has {keys.shape[1]}")
    return keys


def _each_pair(left: DataFrame, right: DataFrame) -> list[tuple[str, Column, Column]]:
    names = zip(left.columns, right.columns, strict=True)
    return [(name, left[name], right[right_name]) for name, right_name in names]


def _check_types(left_keys: DataFrame, right_keys: DataFrame) -> None:
    for name, left, right in _each_pair(left_keys, right_keys):
        if convert_keys(right[:0], left) is None:
            raise TypeError(
                f"cannot join on {name!r}: it is {left.dtype} on the left and {right.dtype} on "
                f"the right; {conversion_advice(left.dtype, right.dtype)}"
            )


def _convert(keys: DataFrame, model: DataFrame) -> DataFrame:
    """In the names and types of `model`. What those cannot hold is null, and matches nothing."""
    columns = {name: convert_keys(column, like) for name, like, column in _each_pair(model, keys)}
    return DataFrame(columns)


def _added_columns(left: DataFrame, other: DataFrame, keys: DataFrame, suffix: str) -> DataFrame:
    columns: dict[str, Column] = {}
    for name, column in frame_parts(other)[0].items():
        if name in keys:
            continue
        new_name = name + suffix if name in left else name
        if new_name in left or new_name in columns:
            raise ValueError(
                f"this join would have two columns {new_name!r}; pass another suffix, or rename one"
            )
        columns[new_name] = column
    return frame_from_parts(columns, len(other))


def _has_match(keys: DataFrame, among: DataFrame) -> Column:
    if len(among) > _LOPSIDED * len(keys):
        among = among[contains(among, keys)]
    return contains(keys, among)


def _pair(
    left: DataFrame, left_keys: DataFrame, right: DataFrame, right_keys: DataFrame, keep_left: bool
) -> DataFrame:
    if len(right) > _LOPSIDED * len(left):
        wanted = contains(right_keys, left_keys)
        right, right_keys = right[wanted], right_keys[wanted]
    left, right = join_rows(left, left_keys, right, right_keys, keep_left)
    return with_columns(left, frame_parts(left)[0] | frame_parts(right)[0])


def _widen(name: str, column: Column, model: Column) -> Column:
    widened = convert_keys(column, model)
    if widened is None or widened.null_count > column.null_count:
        raise OverflowError(
            f"an outer join holds both sides' {name!r} as {model.dtype}, which would change some "
            f"of the {column.dtype} values; cast both to one type"
        )
    return widened


def _outer(
    left: DataFrame, left_keys: DataFrame, right: DataFrame, right_keys: DataFrame
) -> DataFrame:
    right_columns = {}
    for name, ours, theirs in _each_pair(left_keys, right_keys):
        model = Column([], common_type(ours.dtype, theirs.dtype))
        left[name] = left_keys[name] = _widen(name, ours, model)
        right_columns[name] = _widen(name, theirs, model)
    right_keys = DataFrame(right_columns)
    paired = _pair(left, left_keys, right, right_keys, keep_left=True)
    alone = ~_has_match(right_keys, left_keys)
    # Paired with none of the left rows, these gain the left columns and labels as nulls.
    rest, nulls = join_rows(
        DataFrame(right_columns | frame_parts(right)[0])[alone],
        right_keys[alone],
        left[:0],
        left_keys[:0],
        True,
    )
    tail = with_columns(nulls, frame_parts(nulls)[0] | frame_parts(rest)[0])
    return concat([paired, tail]) if len(tail) else paired
