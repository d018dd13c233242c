"""What to write instead of the names that users bring with them from pandas, or from a frame."""

import sys
import warnings
from typing import Any

from torchframe._core import DataFrame

__all__ = ["hint_for", "raise_hint", "warn_of_type_name"]

# For each kind of object, from pandas' names to what follows "has no attribute 'name'; ".
_EITHER = {
    "astype": "use cast(), with a type such as dt.float32",
    "dropna": "use drop_null()",
    "fillna": "use fill_null()",
    "isna isnull": "use is_null()",
    "iloc iat at": "[] goes by position, as in x[0], x[2:5] or df['a'][0]",
    "values": "use to_numpy()",
    "tolist to_list": "use to_pylist()",
    "sort_values": "use sort()",
    "nlargest": "use sort() with ascending=False, and head()",
    "nsmallest": "use sort() and head()",
    "empty": "test len(x) == 0",
    "size": "use len() or shape",
    "duplicated": "use drop_duplicates(), or df.groupby(names).cumcount() > 0 for the mask",
    "corr": "dcor measures any dependence; for Pearson's r, use np.corrcoef or to_pandas()",
    "agg aggregate": "call each reduction, such as mean(), or use describe()",
    "ewm interpolate plot hist to_excel to_json to_sql": "go through to_pandas()",
}
_FRAME = {
    "merge": "use join(other, on, how=...)",
    "query": "use where(), as in df.where(me['a'] > 1)",
    "eval": "use assign(), as in df.assign(c=me['a'] + me['b'])",
    "insert": "set df[name], and then reorder()",
    "pop": "read df[name], and then del df[name]",
    "info": "see dtypes, shape, count() and describe()",
    "to_dict": "use to_pydict(), or [dict(row) for row in df]",
    "iterrows itertuples": "iterating over a frame gives its rows, but map() is much faster",
    "items keys": "loop over df.columns",
    "applymap": "call map() on each column",
    "select_dtypes": "write df[[n for n, t in df.dtypes.items() if t != dt.string]]",
    "sort_index": "use reset_index() and sort()",
    "resample": "assign() a key such as me['t'].dt.floor('h'), and groupby() that",
    "melt": "concat() a select(variable=name, value=me[name]) for each column",
    "pivot pivot_table stack unstack T transpose": "go through to_pandas()",
    "notna notnull": "work on one column, as in ~df['a'].is_null()",
    "bfill cummax cummin diff ffill isin rank rolling shift unique": (
        "it is a method of columns, as in df['a'].{name}(...)"
    ),
}
_COLUMN = {
    "apply": "use map()",
    "notna notnull": "write ~col.is_null()",
    "between": "write (col >= low) & (col <= high)",
    "where": "write ta.if_else(condition, col, other)",
    "mask": "write ta.if_else(condition, other, col)",
    "replace": "write col.map(lambda v: table.get(v, v)), or use str.replace() within text",
    "combine_first": "use fill_null(other)",
    "cat factorize": "functional.encode() gives category codes, and vocabulary() the categories",
    "pct_change": "write col / col.shift() - 1",
    "expanding": "write rolling(len(col), min_periods=1)",
    "mode": "write col.value_counts(drop_null=True)['value'][0]",
    "idxmin argmin": "sort() the frame by this column, and take its first row",
    "idxmax argmax": "sort() the frame by this column with ascending=False, and take its first row",
    "name rename index reset_index": "a column has neither a name nor labels; its frame has them",
    "to_frame": "write ta.DataFrame({{'name': col}})",
    "groupby": "group the frame, as in df.groupby('key')['a']",
}
_GROUPS = {
    "apply": "use agg() or transform(), or ask for 'list' and map() over the lists",
    "aggregate": "use agg()",
    "filter": "mask the frame with a transform(), as in df[groups.transform('a', 'size') > 5]",
    "head nth": "mask the frame with cumcount(), as in df[groups.cumcount() < 3]",
    "tail": "mask the frame with cumcount(), having reversed it with df[::-1]",
    "idxmin nsmallest": "mask the frame with rank(method='first')",
    "idxmax nlargest": "mask the frame with rank(method='first', ascending=False)",
    "get_group groups": "iterate, for each key and its rows",
    "ngroups": "use len()",
    "pct_change": "divide the column by shift(), and subtract 1",
    "expanding": "write rolling(len(df), min_periods=1)",
    "value_counts": "use the frame's value_counts(), with the keys and the column",
}
_TEXTS = {
    "cat": "join columns in a row function, as in df.map(lambda r: f'{{r.a}}-{{r.b}}')",
    "get_dummies": "split('|') and explode() the text, and then use functional.one_hot()",
    "pad": "use ljust(), rjust() or center()",
}
_DATES = {
    "day_name": "write strftime('%A')",
    "month_name": "write strftime('%B')",
    "normalize": "write floor('D')",
    "to_period": "use strftime(), as with '%Y-%m'",
    "week weekofyear": "write isocalendar()['week']",
    "tz_convert": "cast() the column to dt.Timestamp(unit, zone)",
    "tz_localize": "write col.map(lambda t: t.replace(tzinfo=zone), na_action='ignore')",
    "is_month_start": "write col.dt.day == 1",
    "is_month_end": "write (col.dt.date + timedelta(days=1)).dt.day == 1",
}
_PACKAGE = {
    "Series": "use ta.Column",
    "merge": "use df.join(other, on, how=...)",
    "get_dummies": "use ta.functional.one_hot(col)",
    "factorize Categorical": "use ta.functional.encode(col)",
    "cut": "use ta.functional.bucketize(col, borders)",
    "qcut": "write ta.functional.bucketize(col, col.quantile([0.25, 0.5, 0.75]))",
    "to_datetime": "cast() ISO text to dt.Timestamp('us'), or map() a call of datetime.strptime",
    "to_timedelta": "write col * timedelta(minutes=1) for integers, or else map() a timedelta()",
    "to_numeric": "use col.cast(dt.float64)",
    "isna isnull": "use col.is_null()",
    "NA NaT": "a missing value is None",
    "read_feather": "use ta.read_ipc",
    "read_excel read_json read_sql": "read it with pandas, and call ta.from_pandas",
}
_WINDOWS = "bfill cummax cummin cumsum diff ffill rank rolling shift"
_NEEDS_ALL = "it needs all rows at once, and a stream has one batch at a time; "
_OR_BY_BATCH = ", or use map_batches() if each batch on its own is what you mean"
_STREAM = {
    _WINDOWS: _NEEDS_ALL + "write stream.collect()['a'].{name}(...)" + _OR_BY_BATCH,
    "cumcount": _NEEDS_ALL + "write stream.collect().groupby(...).cumcount()" + _OR_BY_BATCH,
    "dropna": _EITHER["dropna"],
    "fillna": _EITHER["fillna"],
    "merge": _FRAME["merge"],
    "query": "use where(), as in stream.where(me['a'] > 1)",
    "apply map": "use assign() with ta.rowwise(fn), or map_batches()",
    "head": "next(iter(stream)) gives the first batch",
}
_STREAM_GROUPS = {
    _WINDOWS: _NEEDS_ALL + "write stream.collect().groupby(...)['a'].{name}(...)" + _OR_BY_BATCH,
    "cumcount": _STREAM["cumcount"],
    "transform": _NEEDS_ALL + "agg() first, and join() that frame to the stream",
    "aggregate": _GROUPS["aggregate"],
}
_HINTS = {
    "DataFrame": _EITHER | _FRAME,
    "Column": _EITHER | _COLUMN,
    "GroupBy": _GROUPS,
    "StringMethods": _TEXTS,
    "DateMethods": _DATES,
    "Stream": _STREAM,
    "StreamGroupBy": _STREAM_GROUPS,
    "torchframe": _PACKAGE,
}
# From a type's name in NumPy or pandas, in lower case and without its [...], to what to test.
_TYPES = {
    "int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64": "dtype == dt.{name}",
    "binary boolean date null string": "dtype == dt.{name}",
    "str object o category utf8 large_string": "dtype == dt.string",
    "bool": "dtype == dt.boolean",
    "int": "dtype == dt.int64",
    "float double": "dtype == dt.float64",
    "bytes": "dtype == dt.binary",
    "date32": "dtype == dt.date",
    "datetime datetime64 timestamp": "isinstance(dtype, dt.Timestamp)",
    "timedelta timedelta64 duration": "isinstance(dtype, dt.Duration)",
    "list": "isinstance(dtype, dt.List)",
    "map": "isinstance(dtype, dt.Map)",
    "struct": "isinstance(dtype, dt.Struct)",
}


def _by_name(hints: dict[str, str]) -> dict[str, str]:
    return {name: hint for names, hint in hints.items() for name in names.split()}


_BY_NAME = {kind: _by_name(hints) for kind, hints in _HINTS.items()}
_TYPE_TESTS = _by_name(_TYPES)


def hint_for(kind: str, name: str, instance: Any = None) -> str:
    """To be put after the error's first clause. It is empty if there is nothing to say."""
    frame = instance._frame if kind == "GroupBy" else instance if kind == "DataFrame" else None
    if frame is not None and name in frame:
        return f"; a column is chosen with brackets, as in [{name!r}]"
    hint = _BY_NAME.get(kind, {}).get(name)
    if not hint and kind == "Stream" and name in vars(DataFrame) and not name.startswith("_"):
        hint = "a frame has it, so collect() the stream first" + _OR_BY_BATCH
    return f"; {hint.format(name=name)}" if hint else ""


def raise_hint(instance: object, name: str) -> None:
    """Returns if there is no hint, for the caller to raise Python's own error."""
    kind = instance.__class__.__name__
    if kind in _HINTS and (hint := hint_for(kind, name, instance)):
        raise AttributeError(f"{kind} has no attribute {name!r}{hint}", name=name)


def warn_of_type_name(text: str) -> None:
    """Called when a type is compared with a string, which it cannot equal as they hash apart.

    Other strings, such as a default of "auto", are fair to compare with. So is any string in our
    own checks of arguments, which go on to refuse it.
    """
    name = text.partition("[")[0].partition("(")[0].lower()
    caller = sys._getframe().f_back
    is_ours = caller and str(caller.f_globals.get("__name__")).startswith("torchframe.")
    if name in _TYPE_TESTS and not is_ours:
        warnings.warn(
            f"a torchframe type never equals a string such as {text!r}; write "
            f"{_TYPE_TESTS[name].format(name=name)}, after `from torchframe import dtypes as dt`",
            stacklevel=2,
        )
